"""Starts, resumes and ends runs."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from sqlalchemy import Connection, func, select, true

from webharvest.errors import StoreError
from webharvest.store import schema
from webharvest.store.codec import to_json
from webharvest.store.database import Store, count_workers, database_time, upsert
from webharvest.store.frontier import queue
from webharvest.store.frontier.entries import Entry
from webharvest.store.frontier.outcome import Progress
from webharvest.store.frontier.worker import remove_workers
from webharvest.store.item_rows import set_key_index
from webharvest.store.plan import Plan
from webharvest.store.run import Run, latest_runs
from webharvest.store.schedule.due import apply_budgets, queue_due
from webharvest.store.schema import EntryState, RunState, hosts, progress, runs, visits

_SEEDS_AT_A_TIME = 10_000


def begin(store: Store, plan: Plan, seeds: Iterable[Entry], now: float) -> tuple[Run, bool]:
    """Joins the unfinished run with the same seeds and templates, or starts a run. Also returns whether it joined."""
    with store.write() as connection:
        connection.execute(upsert(connection, schema.places).values(name=store.place).on_conflict_do_nothing())
        if not store.shared:
            # The caller has locked the folder, so any worker on record is dead.
            remove_workers(connection, true(), database_time(connection))
        last = next(iter(latest_runs(connection)), None)
        if last and last.state in (RunState.CRAWLING, RunState.FINALIZED):
            if _continues(plan, last.plan):
                return _resume(connection, last, plan), True
            if count_workers(connection):
                raise StoreError(f"{store.name} is in use by a run with other seeds or templates; let it end first")
            if last.state is RunState.CRAWLING:
                set_state(connection, last, RunState.ABANDONED)
        return _start(connection, plan, last, seeds, now), False


def _continues(plan: Plan, earlier: Plan) -> bool:
    return plan.fingerprints == earlier.fingerprints and plan.due_only >= earlier.due_only


def _resume(connection: Connection, run: Run, plan: Plan) -> Run:
    run = replace(run, plan=replace(plan, due_only=run.plan.due_only))
    connection.execute(runs.update().where(runs.c.id == run.id).values(plan=to_json(run.plan)))
    if run.state is RunState.CRAWLING and not count_workers(connection):
        queue.requeue(connection, schema.frontier.c.state == EntryState.UNREACHABLE)
        connection.execute(progress.update().values(queued=queue.count_open(connection)))
    return run


def _start(connection: Connection, plan: Plan, last: Run | None, seeds: Iterable[Entry], now: float) -> Run:
    for table in (schema.frontier, schema.field_candidates, schema.workers, schema.host_slots, progress):
        connection.execute(table.delete())
    # A host that asked for a pause keeps it.
    connection.execute(hosts.delete().where(hosts.c.ready_at < database_time(connection)))
    if not last or last.plan.scope_fingerprint != plan.scope_fingerprint:
        connection.execute(schema.seed_redirects.delete())
    set_key_index(connection, wanted=last is not None)
    number = last.id + 1 if last else 1
    connection.execute(runs.insert().values(id=number, state=RunState.CRAWLING, started_at=now, plan=to_json(plan)))
    run = Run(number, RunState.CRAWLING, now, None, plan, None)
    seeds = iter(seeds)
    while some := list(islice(seeds, _SEEDS_AT_A_TIME)):
        queue.add(connection, some)
    if continues_last_run(connection, run) and plan.depth_limited:
        apply_budgets(connection, run, now)
    elif is_incremental(connection, run) and queue_due(connection, run, now):
        names = connection.execute(select(schema.frontier.c.host).where(queue.QUEUED).distinct()).scalars()
        queue.mark_pending(connection, list(names))
    connection.execute(progress.insert().values(queued=queue.count_open(connection)))
    return run


def is_incremental(connection: Connection, run: Run) -> bool:
    """Whether the run can start from what is due, and need not walk the links of the pages that are not.

    Only that walk shows how far a page now is from the seeds.
    """
    return not run.plan.depth_limited and continues_last_run(connection, run)


def continues_last_run(connection: Connection, run: Run) -> bool:
    """Whether the run visits only what is due, with the seeds and templates of the last finalized run."""
    earlier = latest_runs(connection, only_finalized=True)
    return run.plan.due_only and bool(earlier) and _continues(run.plan, earlier[0].plan)


def set_state(connection: Connection, run: Run, state: RunState) -> None:
    connection.execute(runs.update().where(runs.c.id == run.id).values(state=state))


def record_summary(connection: Connection, run: Run, summary: dict[str, Any], now: float) -> None:
    connection.execute(runs.update().where(runs.c.id == run.id).values(summary=to_json(summary), finished_at=now))


def progress_of(connection: Connection) -> Progress:
    """The run's totals, with an exact count of the queued entries, and with the unreachable ones among the errors."""
    totals = Progress(*connection.execute(select(progress)).one())
    unreachable = select(func.count()).where(schema.frontier.c.state == EntryState.UNREACHABLE)
    errors = totals.errors + connection.execute(unreachable).scalar_one()
    return replace(totals, queued=queue.count_open(connection), errors=errors)


def first_error(connection: Connection, run: Run) -> str | None:
    """The URL and the error of the run's first failed visit."""
    failed = select(visits.c.url, visits.c.error).where(visits.c.run == run.id, visits.c.error.is_not(None))
    row = connection.execute(failed.order_by(visits.c.position).limit(1)).first()
    return f"{row.url}: {row.error}" if row else None
