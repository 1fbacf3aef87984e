"""Reads the pages that have a new body, each with its results from the last finalized run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import ColumnElement, Subquery, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.changes.work import Work
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import alarmed_visits, list_pages, records, visit_history
from webharvest.store.schema import contents, items, superseded, visits

# Fewer rows or links than this on a page are not taken for a list.
SHORTEST_LIST = 3


def entries_of(outlinks: Outlinks) -> list[RequestSpec]:
    """The requests of located follows, other than the list's next page."""
    return [spec for spec in outlinks.requests if not (spec.paging or spec.redirected)]


@dataclass(frozen=True)
class Refetched:
    key: bytes
    url: str
    host: str
    rule: str
    # Whether it had results at the last finalized run.
    known: bool
    digest: int | None
    alarmed: bool
    list: str | None
    part: int | None
    old_packed: bytes | None
    new_packed: bytes | None
    # The old rows leave out the records that were taken from another page.
    old_rows: tuple[ItemRow, ...]
    new_rows: tuple[ItemRow, ...]

    @cached_property
    def old_outlinks(self) -> Outlinks:
        return Outlinks.unpack(self.old_packed)

    @cached_property
    def new_outlinks(self) -> Outlinks:
        return Outlinks.unpack(self.new_packed)


def refetched_pages(work: Work, which: ColumnElement[bool]) -> Iterator[list[Refetched]]:
    query = (
        select(
            *visits.c["key", "url", "host", "rule"],
            visit_history.c.had_results,
            visit_history.c.digest,
            visits.c.key.in_(select(alarmed_visits.c.visit)),
            *list_pages.c["list", "part"],
            superseded.c.outlinks,
            contents.c.outlinks,
        )
        .outerjoin(visit_history, visit_history.c.visit == visits.c.key)
        .outerjoin(list_pages, list_pages.c.visit == visits.c.key)
        .outerjoin(contents, contents.c.visit == visits.c.key)
        .outerjoin(superseded, superseded.c.visit == visits.c.key)
        .where(which, ~visits.c.file)
    )
    for batch in work.batches(query, 100):
        keys = [row.key for row in batch]
        old, new = rows_of_visits(work, records, keys), rows_of_visits(work, items, keys)
        yield [Refetched(*row, tuple(old[row.key]), tuple(new[row.key])) for row in batch]  # type: ignore[call-arg]


def rows_of_visits(work: Work, table: Subquery, keys: list[bytes]) -> dict[bytes, list[ItemRow]]:
    query = select(table.c.visit, *(table.c[name] for name in ItemRow._fields if name in table.c)).where(
        table.c.visit.in_(keys)
    )
    found = defaultdict(list)
    for visit, *row in work.connection.execute(query.order_by(table.c.visit, table.c.position)).all():
        found[visit].append(ItemRow(*row))
    return found
