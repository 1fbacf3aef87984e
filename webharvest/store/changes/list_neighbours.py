"""The pages before and after one page of a list. They show whether the list has shrunk or the page is broken."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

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
