"""The other pages of a list. They show whether the list has shrunk or one of its pages is broken."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import func, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.archive.reading import Archive
from webharvest.store.archive.totals import totals_of
from webharvest.store.changes.refetched import Refetched, entries_of
from webharvest.store.changes.work import Work
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.history_schema import list_pages
from webharvest.store.schema import contents, items, visits


class LaterPage(NamedTuple):
    has_entries: bool
    # Whether it answered in this run.
    is_checked: bool


def pages_after(work: Work, page: Refetched, outlinks: Outlinks) -> Iterator[LaterPage]:
    """The later pages that these links of the page lead to, nearest first. Other branches of a tree do not count."""
    has_rows = select(items.c.visit).where(items.c.visit == visits.c.key).exists()
    query = (
        select(visits.c.key, contents.c.outlinks, has_rows, work.checked)
        .join(contents, contents.c.visit == visits.c.key)
        .join(list_pages, list_pages.c.visit == visits.c.key)
        .where(visits.c.live, list_pages.c.part > (page.part or 0))
    )
    seen: set[bytes] = set()
    nearest = [outlinks]
    while keys := {spec.key for links in nearest for spec in links.requests if spec.paging} - seen:
        seen |= keys
        nearest = []
        for _, packed, with_rows, is_checked in work.connection.execute(query.where(visits.c.key.in_(keys))).all():
            nearest.append(Outlinks.unpack(packed))
            yield LaterPage(bool(with_rows or entries_of(nearest[-1])), bool(is_checked))


def is_still_linked(work: Work, page: Refetched) -> bool:
    """Whether the page before was read in this run. Otherwise it may no longer lead to this page."""
    before = select(visits.c.key).join(list_pages, list_pages.c.visit == visits.c.key)
    before = before.where(list_pages.c.list == page.list, list_pages.c.part == (page.part or 0) - 1, work.checked)
    return work.connection.scalar(before.limit(1)) is not None


def is_linked_but_missing(work: Work, page: Refetched) -> bool:
    """Whether a link, and not a counter, has led to a page that does not exist."""
    row = work.connection.execute(select(*visits.c["context", "outline"]).where(visits.c.key == page.key)).one()
    return row.outline is None and not RequestSpec.decode(page.key, page.url, row.context).state.counters


def leads_to_missing_page(work: Work, page: Refetched) -> bool:
    """Whether the page's only links to further pages are new, and those pages do not exist."""
    keys = {spec.key for spec in page.new_outlinks.requests if spec.paging}
    # An alarm has put the new links among the old ones.
    if not keys or (not page.alarmed and keys & {spec.key for spec in page.old_outlinks.requests}):
        return False
    return keys == set(work.connection.scalars(select(visits.c.key).where(visits.c.key.in_(keys), visits.c.gone)))


class Size(NamedTuple):
    """The number of entries that a list's first page gives now and gave before, or 0, and how many were found."""

    total: int
    earlier_total: int
    found: int

    @property
    def has_shrunk(self) -> bool:
        return self.earlier_total > self.total <= self.found


def size_of(work: Work, name: str | None, last_part: int | None = None) -> Size:
    """Counts the entries up to the page `last_part`. All is 0 unless this run has read the first page."""
    pages = select(visits.c.key).join(list_pages, list_pages.c.visit == visits.c.key)
    pages = pages.where(list_pages.c.list == name, work.reached)
    first = pages.add_columns(*visits.c["url", "context"]).where(list_pages.c.part == 0, work.checked)
    starts = work.connection.execute(first.limit(2)).all()
    totals = totals_of(Archive(work.connection), RequestSpec.decode(*starts[0])) if len(starts) == 1 else []
    if not any(totals[-1:]):
        return Size(0, 0, 0)
    pages = pages if last_part is None else pages.where(list_pages.c.part <= last_part)
    rows = work.connection.execute(select(func.count(items.c.key.distinct())).where(items.c.visit.in_(pages)))
    count = rows.scalar_one()
    packed = work.connection.scalars(select(contents.c.outlinks).where(contents.c.visit.in_(pages)))
    links = {spec.key for each in packed for spec in entries_of(Outlinks.unpack(each))}
    return Size(totals[-1], totals[0], max(count, len(links)))
