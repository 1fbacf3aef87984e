"""How each seed of a run is doing: the rows of seeds.tsv."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    Insert,
    Subquery,
    bindparam,
    case,
    cast,
    func,
    select,
)

from webharvest.store import codec
from webharvest.store.bulk import BulkInsert
from webharvest.store.database import upsert
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.history_schema import alarmed_visits, records
from webharvest.store.results.downloads import stream_batches
from webharvest.store.results.left_families import LeftFamilies
from webharvest.store.run import Run
from webharvest.store.schedule.due import DUE_AT
from webharvest.store.schema import EntryState, contents, files, frontier, items, seeds, visits
from webharvest.values.tables import WISHES

State = Literal["failed", "blocked", "empty", "partial", "ok"]
# The worst comes first.
STATES: tuple[State, ...] = ("failed", "blocked", "empty", "partial", "ok")

_BATCH = 10_000
# How much of a seed's part of the site is searched for records that another seed found first.
_MOST_SEARCHED = 50


class Seed(NamedTuple):
    key: bytes
    url: str
    name: str = ""
    wants_records: bool = False


class SeedRow(NamedTuple):
    """A row of seeds.tsv."""

    seed: str
    name: str
    state: State
    reason: str
    pages: int = 0
    records: int = 0
    files: int = 0
    errors: int = 0
    last_success: str | None = None


@dataclass(slots=True)
class _Troubles:
    """What went wrong on the pages and files that one seed led to."""

    errors: int = 0
    first: str = ""
    own_failure: str = ""
    is_blocked: bool = False
    failed_pages: int = 0
    blocked_pages: int = 0
    first_block: str = ""


def _upsert_seed(connection: Connection) -> Insert:
    insert = upsert(connection, seeds)
    return insert.on_conflict_do_update(index_elements=["key"], set_={n: insert.excluded[n] for n in _GIVEN[1:]})


def _upsert_state(connection: Connection) -> Insert:
    insert = upsert(connection, seeds)
    success = func.coalesce(insert.excluded.last_success, seeds.c.last_success)
    values = {**{name: insert.excluded[name] for name in _FOUND + _TIMES}, "last_success": success}
    return insert.on_conflict_do_update(index_elements=["key"], set_=values)


_GIVEN = (*Seed._fields, "run", "position")
_FOUND = SeedRow._fields[2:]
_TIMES = ("oldest_check", "next_visit")
_write_seeds = BulkInsert(seeds, _GIVEN, _upsert_seed)
_write_states = BulkInsert(seeds, _GIVEN + _FOUND + _TIMES, _upsert_state)
_FIND = select(seeds.c.url, seeds.c.name).where(seeds.c.key == bindparam("key"))


def register(connection: Connection, run: Run, given: Iterable[Seed]) -> None:
    """Notes the seeds of a run that starts or resumes."""
    rows = ((*seed, run.id, position) for position, seed in enumerate(given))
    while some := list(islice(rows, _BATCH)):
        _write_seeds(connection, some)


def find(connection: Connection, key: bytes) -> tuple[str, str]:
    """The URL and the label of a seed. Both are empty if there is no such seed."""
    url, name = connection.execute(_FIND, {"key": key}).first() or ("", "")
    return url, name


def update(connection: Connection, run: Run, *, finalized: bool) -> None:
    """Works out the state and the counts of each seed. Call it whenever a run stops."""
    if finalized:
        connection.execute(seeds.delete().where(seeds.c.run != run.id))
    current = visits.c.live | (visits.c.run == run.id)
    troubles = _troubles(connection, current)

    def row_of(row: Any) -> tuple[Any, ...]:
        seed, (pages, rows, stored, alarmed, waiting, last_check, *times) = row[: len(_GIVEN)], row[len(_GIVEN) :]
        key, _, _, wants_records, *_ = seed
        trouble = troubles.get(key) or _Troubles()
        state, reason = _judge(trouble, pages, alarmed, waiting)
        lacks_records = wants_records and not (rows or waiting) and state in ("ok", "partial")
        if lacks_records and not _shares_records(connection, key):
            state, reason = "empty", reason or "no page gave a record; check the seed's address and the template"
        success = last_check if state in ("ok", "partial") else None
        return *seed, state, reason, pages, rows, stored, trouble.errors, success, *times

    totals = _totals(current, records if finalized else items)
    is_open = frontier.c.state.in_([EntryState.QUEUED, EntryState.LEASED])
    queued = select(frontier.c.seed, func.count().label("waiting")).where(is_open).group_by(frontier.c.seed).subquery()
    counts = (func.coalesce(count, 0) for count in (*totals.c["pages", "rows", "files", "alarms"], queued.c.waiting))
    query = (
        select(*seeds.c[_GIVEN], *counts, *totals.c["last", "oldest", "next"])
        .outerjoin(totals, totals.c.seed == seeds.c.key)
        .outerjoin(queued, queued.c.seed == seeds.c.key)
        .where(seeds.c.run == run.id)
    )
    for some in stream_batches(connection, query):
        _write_states(connection, list(map(row_of, some)))


def rows_of(connection: Connection, run: Run, *, only_not_ok: bool = False) -> Iterator[SeedRow]:
    """The unusable lines of the seed list, then the seeds in the list's order. With `only_not_ok`, the worst first."""
    for problem in run.plan.problems:
        if not problem.page_url:
            yield SeedRow(problem.url, "", "failed", problem.reason, errors=1)
    query = select(*seeds.c["url", "name", *_FOUND]).where(seeds.c.run == run.id, seeds.c.state.is_not(None))
    if only_not_ok:
        rank = case({state: number for number, state in enumerate(STATES)}, value=seeds.c.state)
        query = query.where(seeds.c.state != "ok").order_by(rank)
    for *cells, at in connection.execute(query.order_by(seeds.c.position).execution_options(yield_per=_BATCH)):
        yield SeedRow._make([*cells, at and datetime.fromtimestamp(int(at), UTC).isoformat()])


def count_states(connection: Connection, run: Run) -> dict[str, int]:
    """How many rows of seeds.tsv have each state."""
    counts = _count(connection, seeds.c.state, seeds.c.run == run.id)
    counts["failed"] += sum(not problem.page_url for problem in run.plan.problems)
    return {state: counts[state] for state in reversed(STATES)}


def _count(connection: Connection, by: ColumnElement[Any], *where: ColumnElement[bool]) -> Counter[Any]:
    query = select(by, func.count()).where(*where).group_by(by)
    return Counter(dict(connection.execute(query).all()))


def _totals(current: ColumnElement[bool], found: Subquery) -> Subquery:
    """For each seed: its counts, its last good fetch, the oldest check of a page with results, and its next visit."""

    def total(table: FromClause, *where: ColumnElement[bool]) -> ColumnElement[int]:
        of_visit = select(func.count()).select_from(table).where(table.c.visit == visits.c.key, *where)
        return cast(func.sum(of_visit.scalar_subquery()), BigInteger)

    has_results = (~visits.c.file, ~visits.c.gone, visits.c.first_run.is_not(None))
    query = select(
        visits.c.seed,
        # The visit of a URL that redirects holds no page.
        total(contents, func.length(contents.c.pages) > len(codec.pack([]))).label("pages"),
        total(found, found.c.kind != WISHES.name).label("rows"),
        total(files).label("files"),
        total(alarmed_visits).label("alarms"),
        func.max(visits.c.checked_at).filter(visits.c.error.is_(None)).label("last"),
        func.min(visits.c.checked_at).filter(*has_results).label("oldest"),
        func.min(DUE_AT).label("next"),
    )
    return query.where(current).group_by(visits.c.seed).subquery()


def _troubles(connection: Connection, current: ColumnElement[bool]) -> dict[bytes, _Troubles]:
    troubles: defaultdict[bytes, _Troubles] = defaultdict(_Troubles)
    query = select(*visits.c["seed", "key", "url", "file", "error", "problems", "blocked"]).order_by(visits.c.position)
    query = query.where(current, visits.c.error.is_not(None) | visits.c.problems.is_not(None))
    families = LeftFamilies()
    for seed, key, url, is_file, error, encoded, blocked in connection.execute(
        query.execution_options(yield_per=_BATCH)
    ):
        trouble, problems = troubles[seed], orjson.loads(encoded or b"[]")
        trouble.errors += bool(error and families.add(key, url, "", error) <= 1) + len(problems)
        reason = error or (problems[0][2] if problems else "")
        reason = reason if key == seed or not reason else f"{url}: {reason}"
        trouble.first = trouble.first or reason
        if error and key == seed:
            trouble.own_failure, trouble.is_blocked = error, bool(blocked)
        if error and not is_file:
            trouble.failed_pages += 1
            if blocked:
                trouble.blocked_pages += 1
                trouble.first_block = trouble.first_block or reason
    return dict(troubles)


def _judge(trouble: _Troubles, pages: int, alarmed: int, waiting: int) -> tuple[State, str]:
    """`pages` counts the pages with results, which a failed page keeps from earlier runs."""
    if trouble.own_failure:
        return "blocked" if trouble.is_blocked else "failed", trouble.own_failure
    others = f" (and {trouble.errors - 1:,} more in errors.tsv)" if trouble.errors > 1 else ""
    if trouble.blocked_pages * 2 > pages:
        return "blocked", trouble.first_block + others
    if alarmed:
        return "partial", "an alarm stands on its pages, so they keep their earlier results"
    if waiting:
        return "partial", f"the run is not finished: {waiting:,} queued"
    return ("partial", trouble.first + others) if trouble.errors else ("ok", "")


def _shares_records(connection: Connection, seed: bytes) -> bool:
    """Whether the seed has records that are counted for another seed, which came to them or their pages first."""
    keys, seen = [seed], {seed}
    for _ in range(3):
        has_items = select(items.c.visit).where(items.c.visit.in_(keys), items.c.kind != WISHES.name).exists()
        if connection.scalar(select(has_items)):
            return True
        own = select(contents.c.outlinks).join(visits, visits.c.key == contents.c.visit)
        packed = connection.scalars(own.where(visits.c.key.in_(keys), visits.c.seed == seed))
        reached = dict.fromkeys(key for outlinks in packed for key in Outlinks.unpack(outlinks).keys())  # noqa: SIM118
        if not (keys := [key for key in reached if key not in seen][:_MOST_SEARCHED]):
            break
        seen.update(keys)
    return False
