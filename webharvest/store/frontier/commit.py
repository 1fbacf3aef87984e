"""Writes a batch: a page becomes done in the transaction that holds its items and the links found on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, fields
from typing import NamedTuple

from sqlalchemy import Connection, Insert, bindparam, func, select

from webharvest.items import File
from webharvest.store import schema
from webharvest.store.bulk import BulkInsert
from webharvest.store.codec import to_json
from webharvest.store.database import upsert
from webharvest.store.frontier import paging
from webharvest.store.frontier import queue as frontier
from webharvest.store.frontier.entries import Entry
from webharvest.store.frontier.inherited_fields import Carrying
from webharvest.store.frontier.outcome import Batch, Outcome, Progress, Result, Row
from webharvest.store.schema import EntryState, contents, files, items, key_of, progress, superseded, visits

_entries = schema.frontier
_REACHED = ["key", "url", "host", "file", "depth", "source", "context", "position", "rule", "live", "run", "gone"]
_CHECKED = ["error", "checked_run", "checked_at"]
_FETCHED = ["first_run", "fetched_run", "problems", "fingerprint", "etag", "last_modified"]
_FILE = [field.name for field in fields(File)]


def _visit_writer(names: list[str], *, keep: Sequence[str] = ()) -> BulkInsert:
    def build(connection: Connection) -> Insert:
        insert = upsert(connection, visits)
        values = {name: insert.excluded[name] for name in names[1:] if name not in keep}
        first = {"first_run": func.coalesce(visits.c.first_run, insert.excluded.first_run)}
        return insert.on_conflict_do_update(index_elements=["key"], set_={**values, **first})

    return BulkInsert(visits, names, build)


_write_kept = _visit_writer(_REACHED, keep=["gone"])
_write_failed = _visit_writer([*_REACHED, "error"], keep=["gone"])
_write_unchanged = _visit_writer(_REACHED + _CHECKED)
_write_fetched = _visit_writer(_REACHED + _CHECKED + _FETCHED)
_add_contents = BulkInsert(contents, ["visit", "pages", "outlinks"])
_add_items = BulkInsert(items, ["visit", "position", *Row._fields])
_add_files = BulkInsert(files, ["visit", "address", *_FILE])

_CLOSE = (
    _entries.update()
    .where(_entries.c.id.in_(bindparam("ids", expanding=True)), _entries.c.worker == bindparam("holder"))
    .values(state=bindparam("to"), worker=None)
    .returning(_entries.c.id, _entries.c.depth, _entries.c.context)
)
_KEYS = bindparam("keys", expanding=True, type_=visits.c.key.type)
_HARVESTED = select(visits.c.key).where(visits.c.key.in_(_KEYS), visits.c.first_run.is_not(None))
_ADVANCE = (
    progress.update()
    .values({column: column + bindparam(f"more_{column.name}") for column in progress.c})
    .returning(*progress.c)
)


class Manner(NamedTuple):
    by_depth: bool
    incremental: bool
    # None if no template carries fields.
    carrying: Carrying | None = None


def commit(connection: Connection, run: int, worker: int, batch: Batch, manner: Manner) -> Progress:
    """Outcomes of entries that `worker` no longer holds are left out, so nothing is committed twice."""
    tally = Counter(requests=batch.requests)
    closed = _close(connection, worker, batch)
    done: dict[int, Outcome] = {}
    for lease, outcome, landed in batch.outcomes:
        if lease.id not in closed:
            continue
        tally["queued"] -= 1
        done.setdefault(lease.id, outcome)
        if landed is None:
            _count(tally, outcome)
        elif (position := _claim(connection, landed, tally, manner.carrying)) is not None:
            done[position] = landed
        depth, context = closed[lease.id]
        if depth < lease.entry.depth or context != lease.entry.context:
            frontier.requeue(connection, _entries.c.id == lease.id)
            tally["queued"] += 1
    _write(connection, run, done)
    tally["queued"] += _queue(connection, batch.entries, manner)
    if batch.landings:
        connection.execute(schema.seed_redirects.insert(), [landing._asdict() for landing in batch.landings])
    if batch.extra_fields:
        insert = upsert(connection, schema.extra_fields).on_conflict_do_nothing()
        connection.execute(insert, [{"kind": kind, "name": name} for kind, name in batch.extra_fields])
    return Progress(*connection.execute(_ADVANCE, {f"more_{c.name}": tally[c.name] for c in progress.c}).one())


def _close(connection: Connection, worker: int, batch: Batch) -> dict[int, tuple[int, bytes | None]]:
    """Marks the leases done. Returns, for those still held, the depth and context that their entry has now."""
    ids: dict[EntryState, list[int]] = {}
    for lease, outcome, _ in batch.outcomes:
        state = EntryState.UNREACHABLE if outcome.result is Result.UNREACHABLE else EntryState.DONE
        ids.setdefault(state, []).append(lease.id)
    return {
        row.id: (row.depth, row.context)
        for state, some in ids.items()
        for row in connection.execute(_CLOSE, {"ids": some, "holder": worker, "to": state.value})
    }


def _queue(connection: Connection, entries: list[Entry], manner: Manner) -> int:
    """Returns by how many the queue has grown."""
    reloaded = replaced = 0
    if manner.carrying:
        entries, reloaded = manner.carrying.reconcile(connection, entries)
    if manner.incremental:
        entries, replaced = paging.keep_places(connection, entries)
    added = reloaded + replaced + frontier.add(connection, entries, by_depth=manner.by_depth)
    if manner.carrying and not frontier.is_open(connection):
        added += manner.carrying.hear_rivals(connection)
    return added


def _claim(connection: Connection, landed: Outcome, tally: Counter[str], carrying: Carrying | None) -> int | None:
    """Takes the entry that a redirect ended at, and returns its id.

    It is left if the run has already done it, or if the fields that it is to have come by another way.
    """
    (entry,), again = carrying.reconcile(connection, [landed.entry]) if carrying else ([landed.entry], 0)
    tally["queued"] += again + frontier.add(connection, [entry])
    if entry.context != landed.entry.context:
        return None
    claim = _entries.update().where(_entries.c.key == entry.key, _entries.c.state != EntryState.DONE)
    position: int | None = connection.scalar(claim.values(state=EntryState.DONE, worker=None).returning(_entries.c.id))
    if position is not None:
        tally["queued"] -= 1
        _count(tally, landed)
    return position


def _count(tally: Counter[str], outcome: Outcome) -> None:
    if outcome.result is Result.FETCHED:
        tally["pages"] += len(outcome.pages) or bool(outcome.rows)
        tally["files"] += outcome.file is not None
        tally["errors"] += len(outcome.problems)
    elif outcome.error:
        tally["errors"] += outcome.result is not Result.UNREACHABLE
    elif outcome.known:
        tally["files" if outcome.known.path else "pages"] += 1
        tally["unchanged"] += outcome.result is Result.UNCHANGED


def _write(connection: Connection, run: int, done: dict[int, Outcome]) -> None:
    rows: dict[BulkInsert, list[tuple[object, ...]]] = {}
    replaced = []
    for position, outcome in done.items():
        result = outcome.result
        row = (*outcome.entry[:7], position, outcome.rule, True, run, result is Result.GONE)
        checked = (outcome.error, run, outcome.checked_at)
        if result is Result.FETCHED or result is Result.GONE:
            replaced.append(outcome)
            problems = to_json(outcome.problems) if outcome.problems else None
            fetched = run if result is Result.FETCHED else None
            validators = (outcome.fingerprint, outcome.etag, outcome.last_modified)
            rows.setdefault(_write_fetched, []).append((*row, *checked, fetched, fetched, problems, *validators))
        elif result is Result.UNCHANGED:
            rows.setdefault(_write_unchanged, []).append((*row, *checked))
        elif result is Result.KEPT:
            rows.setdefault(_write_kept, []).append(row)
        else:
            rows.setdefault(_write_failed, []).append((*row, outcome.error))
    _supersede(connection, [outcome.entry.key for outcome in replaced])
    for write, some in rows.items():
        write(connection, some)
    _add_contents(connection, [(o.entry.key, *o.contents) for o in replaced if o.contents])
    _add_items(connection, [(o.entry.key, n, *row) for o in replaced for n, row in enumerate(o.rows)])
    _add_files(connection, [(o.entry.key, key_of(o.file.url), *astuple(o.file)) for o in replaced if o.file])


def _supersede(connection: Connection, keys: list[bytes]) -> None:
    """Clears the visits' earlier results, keeping what settling compares the new ones with."""
    earlier = list(connection.execute(_HARVESTED, {"keys": keys}).scalars()) if keys else []
    if not earlier:
        return
    for source, names in ((contents, ["visit", "pages", "outlinks"]), (files, ["visit", "sha256"])):
        rows = select(*(source.c[name] for name in names)).where(source.c.visit.in_(earlier))
        connection.execute(upsert(connection, superseded).from_select(names, rows).on_conflict_do_nothing())
    for table in (contents, items, files):
        connection.execute(table.delete().where(table.c.visit.in_(earlier)))
