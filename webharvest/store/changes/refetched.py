"""The pages that were read anew, each beside what the store had settled for it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import ColumnElement, Table, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.changes.work import Work
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import evidence, list_pages, records, suspects
from webharvest.store.schema import contents, items, superseded, visits

# Fewer rows or links than this on a page are not taken for a list.
SHORTEST_LIST = 3


def entries_of(outlinks: Outlinks) -> list[RequestSpec]:
    """The requests of located follows, other than the list's next page."""
    return [spec for spec in outlinks.requests if not (spec.paging or spec.redirected)]


@dataclass(frozen=True)
class Reading:
    key: bytes
    url: str
    host: str
    rule: str
    # Whether it had results when the store was last settled.
    known: bool
    digest: int | None
    suspect: bool
    list: str | None
    part: int | None
    old_packed: bytes | None
    new_packed: bytes | None
    # The old rows leave out the records that another page had too, and won.
    old_rows: tuple[ItemRow, ...]
    new_rows: tuple[ItemRow, ...]

    @cached_property
    def old_trail(self) -> Outlinks:
        return Outlinks.unpack(self.old_packed)

    @cached_property
    def new_trail(self) -> Outlinks:
        return Outlinks.unpack(self.new_packed)


def readings(work: Work, which: ColumnElement[bool]) -> Iterator[list[Reading]]:
    query = (
        select(
            *visits.c["key", "url", "host", "rule"],
            evidence.c.shown,
            evidence.c.digest,
            visits.c.key.in_(select(suspects.c.visit)),
            *list_pages.c["list", "part"],
            superseded.c.outlinks,
            contents.c.outlinks,
        )
        .join(evidence, evidence.c.visit == visits.c.key)
        .outerjoin(list_pages, list_pages.c.visit == visits.c.key)
        .outerjoin(contents, contents.c.visit == visits.c.key)
        .outerjoin(superseded, superseded.c.visit == visits.c.key)
        .where(which, ~visits.c.file)
    )
    for batch in work.batches(query, 100):
        keys = [row.key for row in batch]
        old, new = _rows(work, records, keys), _rows(work, items, keys)
        yield [Reading(*row, tuple(old[row.key]), tuple(new[row.key])) for row in batch]  # type: ignore[call-arg]


def _rows(work: Work, table: Table, keys: list[bytes]) -> dict[bytes, list[ItemRow]]:
    query = select(table.c.visit, *table.c[ItemRow._fields]).where(table.c.visit.in_(keys))
    found = defaultdict(list)
    for visit, *row in work.connection.execute(query.order_by(table.c.visit, table.c.position)):
        found[visit].append(ItemRow(*row))
    return found
