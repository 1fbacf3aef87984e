"""Reads a new list a second time if its entries may have shifted while it was read.

A list that is read for the first time has no known entries, so a missing one leaves no trace.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.archive.reading import Archive
from webharvest.store.archive.totals import totals_of
from webharvest.store.frontier.entries import Outlinks, Urgency
from webharvest.store.problems import add_problem
from webharvest.store.run import latest_runs
from webharvest.store.schema import contents, frontier, items, visits

# A list that took so many seconds is read again, if each of its pages leads to so many others that this costs little.
_LONG_TIME = 60
_MANY_ENTRIES = 5


class _Page(NamedTuple):
    checked_at: float
    spec: RequestSpec
    is_reread: bool


def doubted_pages(connection: Connection, run: int) -> list[bytes]:
    """The pages to read again. Reports a list that has changed during its second reading too."""
    doubted, archive = [], Archive(connection)
    for pages in _new_lists(connection, run):
        first, *_, last = sorted(pages, key=lambda page: page.checked_at)
        totals = totals_of(archive, first.spec)
        later = totals_of(archive, last.spec) if any(totals) else []
        old, new = (each[-1] if each else 0 for each in (totals, later))
        # A smaller number counts the entries of one page.
        has_changed = old != new and min(old, new) > max(_entries(connection, pages[0].spec.key))
        if any(page.is_reread for page in pages):
            # A number that stays the same on its page is no total.
            if has_changed and any(len(set(each)) > 1 for each in (totals, later)):
                _report(connection, pages[0].spec, old, new)
        elif has_changed or (
            last.checked_at - first.checked_at >= _LONG_TIME
            and _entries(connection, pages[0].spec.key)[0] >= _MANY_ENTRIES
        ):
            doubted += [page.spec.key for page in pages]
    return doubted


def _new_lists(connection: Connection, run: int) -> Iterator[list[_Page]]:
    """The lists of several pages whose first page is new in this run."""
    if not (paged := [name for name, rule in latest_runs(connection)[0].plan.rules.items() if rule.paged]):
        return
    query = (
        select(*visits.c["key", "url", "context", "source", "seed", "checked_at"], frontier.c.urgency)
        .join(frontier, frontier.c.key == visits.c.key)
        .where(visits.c.rule.in_(paged), visits.c.first_run == run, visits.c.error.is_(None))
        .order_by(visits.c.position)
    )
    lists: defaultdict[bytes, list[_Page]] = defaultdict(list)
    # Lists that are read by POST share a URL, and differ in their seed or their fields.
    starts: dict[tuple[bytes, str, str], bytes] = {}
    for row in connection.execute(query).all():
        spec = RequestSpec.decode(row.key, row.url, row.context)
        fields = repr(spec.state.fields)
        if start := starts.get((row.seed, row.source, fields)) if spec.paging and not spec.state.branch else row.key:
            starts[row.seed, row.url, fields] = start
            lists[start].append(_Page(row.checked_at, spec, row.urgency == Urgency.REREAD))
    yield from (pages for pages in lists.values() if len(pages) > 1)


def _entries(connection: Connection, key: bytes) -> tuple[int, int]:
    """How many entries the page leads to, and how many rows it has."""
    outlinks = Outlinks.unpack(connection.scalar(select(contents.c.outlinks).where(contents.c.visit == key)))
    rows = connection.execute(select(func.count()).where(items.c.visit == key)).scalar_one()
    return sum(not spec.paging for spec in outlinks.requests), rows


def _report(connection: Connection, spec: RequestSpec, old: int, new: int) -> None:
    reason = (
        f"the list went from {old:,} to {new:,} entries while it was read a second time, so one may be missing;"
        ' run again, without stop="known"'
    )
    add_problem(connection, spec.key, spec.url, reason)
