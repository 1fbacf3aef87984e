"""The text of the stored files, as far as `documents.reading` has read it."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, or_, select, true

from webharvest.store.codec import pack, to_json, unpack
from webharvest.store.plan import Plan
from webharvest.store.results.downloads import batched, stream, stream_batches
from webharvest.store.schema import document_texts, files, items, visits

# A text can have megabytes.
BATCH_DOCUMENTS = 16

_MEDIA = or_(*(files.c.media_type.startswith(f"{kind}/") for kind in ("image", "audio", "video", "font")))
_DOCUMENTS = files.join(visits, (visits.c.key == files.c.visit) & visits.c.live & ~_MEDIA)
_SAME_CONTENT = document_texts.c.sha256 == files.c.sha256
_TEXTS = select(*document_texts.c["sha256", "text"]).where(
    document_texts.c.sha256.in_(bindparam("digests", expanding=True))
)


def text_row(sha256: str, text: str, problems: Sequence[str], *, retry: bool) -> dict[str, Any]:
    """A row of `document_texts`."""
    return {"sha256": sha256, "text": pack(text) if text else None, "problems": to_json(problems), "retry": retry}


def unread(plan: Plan, *, everything: bool) -> Select[str, str]:
    """The sha256 and path of each document that is still to read."""
    query = select(files.c.sha256, files.c.path).select_from(_DOCUMENTS.outerjoin(document_texts, _SAME_CONTENT))
    return query.where(_wanted(plan, everything), func.coalesce(document_texts.c.retry, true()))


def listed(plan: Plan, *, everything: bool) -> Select[*tuple[Any, ...]]:
    """Each address of a document that was read, once, in the order of discovery. `texts_of` gives its text."""
    rank = func.row_number().over(partition_by=files.c.address, order_by=visits.c.position)
    ranked = (
        select(*files.c["address", "url", "name", "sha256"], visits.c.source, visits.c.position, rank.label("rank"))
        .add_columns(document_texts.c.problems)
        .select_from(_DOCUMENTS.join(document_texts, _SAME_CONTENT))
        .where(_wanted(plan, everything))
        .subquery()
    )
    return select(ranked).where(ranked.c.rank == 1).order_by(ranked.c.position)


def texts_of(connection: Connection, digests: Sequence[str]) -> Iterator[str]:
    """The text for each sha256, in the same order."""
    for some in batched(digests, BATCH_DOCUMENTS):
        packed: dict[str, bytes] = dict(connection.execute(_TEXTS, {"digests": some}).all())
        yield from (unpack(packed[sha256]) if packed.get(sha256) else "" for sha256 in some)


def table_rows(connection: Connection, plan: Plan) -> Iterator[tuple[bytes, tuple[str, str, str]]]:
    """The address and the row of each document that has any text."""
    for rows in stream_batches(connection, listed(plan, everything=True)):
        for file, text in zip(rows, texts_of(connection, [row.sha256 for row in rows]), strict=True):
            if text:
                yield file.address, (file.url, file.name, text)


def error_rows(connection: Connection, plan: Plan, *, everything: bool) -> Iterator[tuple[bytes, tuple[str, ...]]]:
    if everything or plan.main_text_fields:
        for file in stream(connection, listed(plan, everything=everything)):
            for number, problem in enumerate(orjson.loads(file.problems)):
                yield b"%b text %d" % (file.address, number), (file.url, file.source, f"text not read: {problem}")


def texts_of_records(connection: Connection, keys: Sequence[bytes]) -> dict[bytes, str]:
    """For those of the records whose page is a document, its text."""
    source = _DOCUMENTS.join(items, items.c.visit == files.c.visit)
    query = select(items.c.key, files.c.sha256).select_from(source).where(items.c.key.in_(keys))
    digests = dict(connection.execute(query).all()) if keys else {}
    return dict(zip(digests, texts_of(connection, list(digests.values())), strict=True))


def _wanted(plan: Plan, everything: bool) -> ColumnElement[bool]:
    records = select(items.c.visit).where(items.c.visit == files.c.visit, items.c.kind.in_(plan.main_text_fields))
    return true() if everything else records.exists()
