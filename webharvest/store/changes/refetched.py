"""Reads the pages that have a new body, each with its results from the last finalized run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.changes.work import Work
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import alarmed_visits, list_pages, visit_history
from webharvest.store.schema import IS_ITEM, IS_RECORD, contents, item_rows, superseded, visits

# Fewer rows or links than this on a page are not taken for a list.
SHORTEST_LIST = 3
_ROWS_AT_A_TIME = 5000

_OF_VISITS = item_rows.c.visit.in_(bindparam("visits", expanding=True))
_COUNTS = select(item_rows.c.visit, func.count()).where(_OF_VISITS).group_by(item_rows.c.visit)
_ROWS = (
    select(item_rows.c.visit, IS_ITEM, IS_RECORD, *item_rows.c[ItemRow._fields])
    .where(_OF_VISITS)
    .order_by(item_rows.c.visit, item_rows.c.position)
)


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

    @cached_property
    def old_entries(self) -> set[bytes]:
        """The keys of the pages that it listed, or else of its rows."""
        return {spec.key for spec in entries_of(self.old_outlinks)} or {row.key for row in self.old_rows}

    @cached_property
    def new_entries(self) -> set[bytes]:
        return {spec.key for spec in entries_of(self.new_outlinks)} or {row.key for row in self.new_rows}

    @property
    def has_become_repeat(self) -> bool:
        """Whether a counter's page had entries of its own, and now gives nothing new."""
        was, is_now = (
            any(spec.paging and spec.state.counters and spec.state.empty for spec in each.requests)
            for each in (self.old_outlinks, self.new_outlinks)
        )
        return is_now and not was and bool(self.old_entries - self.new_entries)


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
    for pages in work.batches(query, 100):
        for batch in _with_few_rows(work, pages):
            old, new = rows_of_visits(work, [row.key for row in batch])
            yield [Refetched(*row, tuple(old[row.key]), tuple(new[row.key])) for row in batch]  # type: ignore[call-arg]


def _with_few_rows(work: Work, pages: Sequence[Any]) -> Iterator[list[Any]]:
    """Splits the pages, so that long lists do not fill the memory."""
    counts: dict[bytes, int] = dict(work.connection.execute(_COUNTS, {"visits": [page.key for page in pages]}).all())
    batch, rows = [], 0
    for page in pages:
        batch.append(page)
        rows += counts.get(page.key, 0)
        if rows >= _ROWS_AT_A_TIME or page is pages[-1]:
            yield batch
            batch, rows = [], 0


def rows_of_visits(work: Work, keys: list[bytes]) -> tuple[dict[bytes, list[ItemRow]], dict[bytes, list[ItemRow]]]:
    """The records and the items of each visit."""
    records, items = defaultdict(list), defaultdict(list)
    for visit, is_item, is_record, *values in work.connection.execute(_ROWS, {"visits": keys}).all():
        row = ItemRow._make(values)
        if is_item:
            items[visit].append(row)
        if is_record:
            records[visit].append(row._replace(equal_key=None) if row.equal_key else row)
    return records, items
