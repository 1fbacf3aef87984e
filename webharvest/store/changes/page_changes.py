"""Reports the pages and files that came, went or changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest
from operator import attrgetter
from typing import Any

from sqlalchemy import Row, select

from webharvest.store.bulk import BulkInsert
from webharvest.store.changes.comparing import mark_changed
from webharvest.store.changes.work import Work, touched, transfers
from webharvest.store.codec import unpack
from webharvest.store.history_schema import visit_history
from webharvest.store.schema import contents, files, key_of, superseded, visits
from webharvest.values.tables import FILES, IMAGES, LINKS, PAGES

# The columns of changes.tsv, of which the last three can be left out.
_Change = tuple[Any, ...]
_Row = Row[*tuple[Any, ...]]
# What a visit holds: packed pages, or a file's checksum.
_Side = bytes | str | None
# A table's name and a URL.
_Name = tuple[str, str]
_TEXTS = {LINKS.name: ("text", "rel"), IMAGES.name: ("alt", "parent_text", "caption")}
_SIDES = (
    select(
        *visits.c["key", "url", "live", "position"],
        visit_history.c.had_results,
        superseded.c.pages.label("old_pages"),
        superseded.c.sha256.label("old_sha256"),
        contents.c.pages,
        files.c.sha256,
    )
    .select_from(touched)
    .join(visits, visits.c.key == touched.c.key)
    .join(visit_history, visit_history.c.visit == touched.c.key)
    .outerjoin(superseded, superseded.c.visit == touched.c.key)
    .outerjoin(contents, contents.c.visit == touched.c.key)
    .outerjoin(files, files.c.visit == touched.c.key)
)
_HOLDERS = (
    select(files.c.url, *visits.c["key", "position"])
    .join(visits, visits.c.key == files.c.visit)
    .join(visit_history, visit_history.c.visit == files.c.visit)
    .where(visits.c.live, visit_history.c.had_results)
)
_add_transfers = BulkInsert(transfers, ["address", "visit", "change", "kind", "url"])


def report_pages_and_files(work: Work) -> None:
    for batch in work.batches(_SIDES.add_columns(work.replaced.label("replaced")).order_by(touched.c.id), 100):
        changed, moves, holders = [], [], _holders(work, batch)
        for row in batch:
            before, after = _sides(row)
            if before == after:
                continue
            old, new = _held(row.url, before), _held(row.url, after)
            found = [change for name in old if name in new for change in _differences(work, name, old[name], new[name])]
            went, came = ([name for name in one if name not in other] for one, other in ((old, new), (new, old)))
            if (found or went or came) and row.had_results and row.replaced:
                changed.append(row.key)
            if twins := [twin.position for twin in holders.get(row.url, ()) if twin.key != row.key]:
                went, came = ([name for name in names if name[0] != FILES.name] for names in (went, came))
                found = [change for change in found if change[1] != FILES.name or row.position < min(twins)]
            for change in found:
                work.report(*change)
            for verb, names in (("removed", went), ("added", came)):
                moves += [(key_of(" ".join(name)), row.key, verb, *name) for name in names]
        mark_changed(work, changed)
        _add_transfers(work.connection, moves)
    _report_transfers(work)


def _sides(row: _Row) -> tuple[_Side, _Side]:
    old = (row.old_pages or row.old_sha256 or row.pages or row.sha256) if row.had_results else None
    return old, (row.pages or row.sha256) if row.live else None


def _held(url: str, side: _Side) -> dict[_Name, Any]:
    """The pages or the file of one side, by name. A URL can give a page in one run and a file in the next."""
    if isinstance(side, str):
        return {(FILES.name, url): side}
    return {(PAGES.name, page["url"]): page for page in unpack(side)} if side else {}


def _holders(work: Work, batch: Sequence[_Row]) -> dict[str, list[_Row]]:
    """For each file's URL, the visits that had it and still do. A file that is also linked as a page has two."""
    holders = defaultdict(list)
    if addresses := [key_of(row.url) for row in batch if row.sha256 or row.old_sha256]:
        for holder in work.connection.execute(_HOLDERS.where(files.c.address.in_(addresses))):
            holders[holder.url].append(holder)
    return holders


def _report_transfers(work: Work) -> None:
    """Reports added and removed URLs. One that a visit lost and another gained is only compared."""
    twin = transfers.alias()
    shared = select(twin.c.id).where(twin.c.address == transfers.c.address, twin.c.id != transfers.c.id).exists()
    alone = select(*transfers.c["change", "kind", "url"]).where(~shared).order_by(transfers.c.id)
    for verb, kind, url in chain.from_iterable(work.batches(alone)):
        work.report(verb, kind, url)
    others = select(transfers).where(shared).order_by(transfers.c.address, transfers.c.id)
    for name, group in groupby(chain.from_iterable(work.batches(others)), attrgetter("kind", "url")):
        rows = list(group)
        # files.tsv has a URL once, and pages.tsv once for each request.
        most = 1 if name[0] == FILES.name else None
        went, came = ([row.visit for row in rows if row.change == verb][:most] for verb in ("removed", "added"))
        for loser, gainer in zip_longest(went, came):
            if not (loser and gainer):
                work.report("removed" if loser else "added", *name)
                continue
            old, new = (work.connection.execute(_SIDES.where(touched.c.key == key)).one() for key in (loser, gainer))
            before, after = _held(old.url, _sides(old)[0])[name], _held(new.url, _sides(new)[1])[name]
            for change in _differences(work, name, before, after):
                work.report(*change)


def _differences(work: Work, name: _Name, old: Any, new: Any) -> Iterator[_Change]:
    """`old` and `new` are a file's checksums or a page's fields."""
    if name[0] == FILES.name:
        if old != new:
            yield "changed", *name, "sha256", old, new
        return
    if old["title"] != new["title"]:
        yield "changed", *name, "title", old["title"], new["title"]
    for kind in _TEXTS:
        # A template that has gained or lost its <links> or <images> says nothing about the page.
        if old[kind] != new[kind] and (work.same_extraction or (old[kind] and new[kind])):
            yield from _of_references(kind, name[1], old[kind], new[kind])


def _of_references(kind: str, page_url: str, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Iterator[_Change]:
    """Links or images, each known by its URL. The texts of several with the same URL count as a set."""
    before, after = _by_url(old), _by_url(new)
    for url in before:
        if url not in after:
            yield "removed", kind, f"{page_url} {url}"
    for url, references in after.items():
        if url not in before:
            yield "added", kind, f"{page_url} {url}"
        elif before[url] != references:
            for name in _TEXTS[kind]:
                if (was := _texts(before[url], name)) != (now := _texts(references, name)):
                    yield "changed", kind, f"{page_url} {url}", name, was, now


def _by_url(references: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    found = defaultdict(list)
    for reference in references:
        found[reference["url"]].append(reference)
    return found


def _texts(references: list[dict[str, Any]], name: str) -> object:
    texts = sorted({reference.get(name) or "" for reference in references})
    return texts[0] if len(texts) == 1 else texts
