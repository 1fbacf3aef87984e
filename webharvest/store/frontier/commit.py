"""Writes a batch: a page becomes done in the transaction that holds its items and the links found on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, fields
from typing import NamedTuple

from sqlalchemy import Connection, Insert, bindparam, func, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.items import File
from webharvest.store import schema
from webharvest.store.archive.writing import keep_pages
from webharvest.store.bulk import BulkInsert
from webharvest.store.codec import to_json
from webharvest.store.database import WriteLock, take_turn, upsert
from webharvest.store.frontier import paging, queue
from webharvest.store.frontier.entries import ENTRY_COLUMNS, Entry
from webharvest.store.frontier.estimated_dates import keep_earlier_dates
from webharvest.store.frontier.inherited_fields import InheritedFields
from webharvest.store.frontier.outcome import Batch, Outcome, Progress, Result
from webharvest.store.item_rows import add_items, replace_items
from webharvest.store.schema import EntryState, contents, files, frontier, key_of, progress, superseded, visits

_REACHED = [*ENTRY_COLUMNS, "position", "rule", "live", "run", "gone"]
_FAILED = ["error", "blocked", "body_id"]
_CHECKED = [*_FAILED, "checked_run", "checked_at"]
_FETCHED = ["first_run", "fetched_run", "problems", "fingerprint", "etag", "last_modified", "outline"]
_FILE = [field.name for field in fields(File)]


def _visit_writer(names: list[str], *, keep: Sequence[str] = ()) -> BulkInsert:
    def build(connection: Connection) -> Insert:
        insert = upsert(connection, visits)
        values = {name: insert.excluded[name] for name in names[1:] if name not in keep}
        first = {"first_run": func.coalesce(visits.c.first_run, insert.excluded.first_run)}
        return insert.on_conflict_do_update(index_elements=["key"], set_={**values, **first})

    return BulkInsert(visits, names, build)


_write_kept = _visit_writer(_REACHED, keep=["gone"])
_write_failed = _visit_writer(_REACHED + _FAILED, keep=["gone"])
_write_unchanged = _visit_writer(_REACHED + _CHECKED)
_write_fetched = _visit_writer(_REACHED + _CHECKED + _FETCHED)
_add_contents = BulkInsert(contents, ["visit", "pages", "outlinks"])
_add_files = BulkInsert(files, ["visit", "address", *_FILE])

_CLOSE = (
    frontier.update()
    .where(frontier.c.id.in_(bindparam("ids", expanding=True)), frontier.c.worker == bindparam("holder"))
    .values(state=bindparam("to"), worker=None)
    .returning(frontier.c.id, frontier.c.depth, frontier.c.context)
)
_HELD = select(frontier.c.id).where(queue.LEASED, frontier.c.worker == bindparam("holder"))
_KEYS = bindparam("keys", expanding=True, type_=visits.c.key.type)
_HARVESTED = select(visits.c.key).where(visits.c.key.in_(_KEYS), visits.c.first_run.is_not(None))
_ADVANCE = progress.update().values({c: c + bindparam(f"more_{c.name}") for c in progress.c}).returning(*progress.c)


class QueueRules(NamedTuple):
    """How a run queues the entries that it finds."""

    by_depth: bool
    incremental: bool
    # None if no template has inherited fields.
    inherited: InheritedFields | None = None
    keeps_pages: bool = True


def lock_for(batch: Batch) -> WriteLock:
    """A redirect can end at another worker's entry, and any page can have a record whose dates are being estimated."""
    reaches_others = any(redirected or outcome.estimates for _, outcome, redirected in batch.outcomes)
    return "exclusive" if reaches_others else "shared"


def commit(connection: Connection, run: int, worker: int, batch: Batch, rules: QueueRules) -> Progress:
    """Writes the batch and returns the run's totals. Entries that `worker` no longer holds are left out.

    The transaction must hold `lock_for(batch)`. Workers write their results side by side, and the queue in turns.
    """
    held = set(connection.scalars(_HELD, {"holder": worker})) if batch.outcomes else set()
    outcomes = [each for each in batch.outcomes if each[0].id in held]
    done: dict[int, Outcome] = {}
    for lease, outcome, _ in outcomes:
        done.setdefault(lease.id, outcome)
    _write(connection, run, done)
    take_turn(connection)
    totals = Counter(requests=batch.requests)
    closed = _close(connection, worker, batch)
    ends: dict[int, Outcome] = {}
    for lease, outcome, redirected in outcomes:
        totals["queued"] -= 1
        if redirected is None:
            _count(totals, outcome)
        elif (position := _claim_redirect_end(connection, redirected, totals, rules.inherited)) is not None:
            ends[position] = redirected
        entry, (depth, encoded) = lease.entry, closed[lease.id]
        if depth < entry.depth or RequestSpec.decode(entry.key, entry.url, encoded) != entry.spec:
            queue.requeue(connection, frontier.c.id == lease.id)
            totals["queued"] += 1
    _write(connection, run, ends)
    keep_pages(connection, run, batch.responses, enabled=rules.keeps_pages)
    totals["queued"] += _queue(connection, run, batch.entries, rules)
    if batch.seed_redirects:
        connection.execute(schema.seed_redirects.insert(), [each._asdict() for each in batch.seed_redirects])
    if batch.extra_fields:
        insert = upsert(connection, schema.extra_fields).on_conflict_do_nothing()
        connection.execute(insert, [{"kind": kind, "name": name} for kind, name in batch.extra_fields])
    return Progress(*connection.execute(_ADVANCE, {f"more_{c.name}": totals[c.name] for c in progress.c}).one())


def _close(connection: Connection, worker: int, batch: Batch) -> dict[int, tuple[int, bytes | None]]:
    """Marks the leases done. Returns, for those still held, the depth and encoded spec that their entry has now."""
    ids: dict[EntryState, list[int]] = {}
    for lease, outcome, _ in batch.outcomes:
        state = EntryState.UNREACHABLE if outcome.result is Result.UNREACHABLE else EntryState.DONE
        ids.setdefault(state, []).append(lease.id)
    return {
        row.id: (row.depth, row.context)
        for state, some in ids.items()
        for row in connection.execute(_CLOSE, {"ids": some, "holder": worker, "to": state.value})
    }


def _queue(connection: Connection, run: int, entries: list[Entry], rules: QueueRules) -> int:
    """Queues the entries, or if nothing is left, what the checks at a run's end find. Returns how many."""
    requeued = renewed = 0
    if rules.inherited:
        entries, requeued = rules.inherited.reconcile(connection, entries)
    if rules.incremental:
        entries, renewed = paging.keep_positions(connection, entries)
    added = requeued + renewed + queue.add(connection, entries, by_depth=rules.by_depth)
    if queue.is_open(connection):
        return added
    return (
        paging.reread_shifted(connection, run)
        or (0 if rules.incremental else paging.queue_behind_stop(connection))
        or (rules.inherited.check_candidates(connection) if rules.inherited else 0)
    )


def _claim_redirect_end(
    connection: Connection, redirected: Outcome, totals: Counter[str], inherited: InheritedFields | None
) -> int | None:
    """Takes the entry that a redirect ended at, and returns its id.

    Returns None if the run has already done it, or if it inherits its fields from another page.
    """
    (entry,), again = inherited.reconcile(connection, [redirected.entry]) if inherited else ([redirected.entry], 0)
    totals["queued"] += again + queue.add(connection, [entry])
    if entry.spec != redirected.entry.spec:
        return None
    claim = frontier.update().where(frontier.c.key == entry.key, frontier.c.state != EntryState.DONE)
    position: int | None = connection.scalar(claim.values(state=EntryState.DONE, worker=None).returning(frontier.c.id))
    if position is not None:
        totals["queued"] -= 1
        _count(totals, redirected)
    return position


def _count(totals: Counter[str], outcome: Outcome) -> None:
    if outcome.result is Result.FETCHED:
        totals["pages"] += len(outcome.pages) or bool(outcome.rows)
        totals["files"] += outcome.file is not None
        totals["errors"] += len(outcome.problems)
    elif outcome.error:
        totals["errors"] += outcome.result is not Result.UNREACHABLE
    elif outcome.known:
        totals["files" if outcome.known.path else "pages"] += 1
        totals["unchanged"] += outcome.result is Result.UNCHANGED


def _write(connection: Connection, run: int, done: dict[int, Outcome]) -> None:
    rows: dict[BulkInsert, list[tuple[object, ...]]] = {}
    replaced = []
    for position, outcome in done.items():
        result = outcome.result
        row = (*outcome.entry.columns(), position, outcome.rule, True, run, result is Result.GONE)
        failed = (outcome.error, outcome.blocked, outcome.body_id)
        checked = (*failed, run, outcome.checked_at)
        if result is Result.FETCHED or result is Result.GONE:
            replaced.append(outcome)
            problems = to_json(outcome.problems) if outcome.problems else None
            fetched = run if result is Result.FETCHED else None
            validators = (outcome.fingerprint, outcome.etag, outcome.last_modified, outcome.outline)
            rows.setdefault(_write_fetched, []).append((*row, *checked, fetched, fetched, problems, *validators))
        elif result is Result.UNCHANGED:
            rows.setdefault(_write_unchanged, []).append((*row, *checked))
        elif result is Result.KEPT:
            rows.setdefault(_write_kept, []).append(row)
        else:
            rows.setdefault(_write_failed, []).append((*row, *failed))
    known = _supersede(connection, [outcome.entry.key for outcome in replaced])
    for write, some in rows.items():
        write(connection, some)
    _add_contents(connection, [(o.entry.key, *o.contents) for o in replaced if o.contents])
    keep_earlier_dates(connection, replaced)
    rows_of = {outcome.entry.key: outcome.rows for outcome in replaced}
    replace_items(connection, {key: rows_of.pop(key) for key in known})
    add_items(connection, [(key, n, *row) for key, rows in rows_of.items() for n, row in enumerate(rows)])
    _add_files(connection, [(o.entry.key, key_of(o.file.url), *astuple(o.file)) for o in replaced if o.file])


def _supersede(connection: Connection, keys: list[bytes]) -> Sequence[bytes]:
    """Moves the visits' pages and files aside, to be compared with the new ones. Returns the visits that had any."""
    if not keys or not (earlier := connection.scalars(_HARVESTED, {"keys": keys}).all()):
        return []
    for source, names in ((contents, ["visit", "pages", "outlinks"]), (files, ["visit", "sha256"])):
        rows = select(*(source.c[name] for name in names)).where(source.c.visit.in_(earlier))
        connection.execute(upsert(connection, superseded).from_select(names, rows).on_conflict_do_nothing())
        connection.execute(source.delete().where(source.c.visit.in_(earlier)))
    return earlier
