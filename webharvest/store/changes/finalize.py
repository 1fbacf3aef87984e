"""Ends a run: works out what is current, what changed, and when to look again."""

from dataclasses import dataclass
from math import inf

import orjson
from sqlalchemy import Connection, Double, case, func, literal, select

from webharvest.store.changes import lists
from webharvest.store.changes.alarms import Alarm, check_drift, standing_alarms
from webharvest.store.changes.comparing import compare_readings
from webharvest.store.changes.page_changes import report_pages_and_files
from webharvest.store.changes.pruning import prune
from webharvest.store.changes.reachability import retire_unreached
from webharvest.store.changes.record_changes import first_records, later_records
from webharvest.store.changes.work import CHANGE_NAMES, Work, touched, working
from webharvest.store.codec import to_json
from webharvest.store.database import upsert
from webharvest.store.history_schema import evidence, settlements
from webharvest.store.run import Run
from webharvest.store.schedule import update
from webharvest.store.schema import INDEX_ITEMS, superseded, visits

_HAS_RESULTS = visits.c.live & ~visits.c.gone & visits.c.first_run.is_not(None)


@dataclass(frozen=True, slots=True)
class RunChanges:
    # How many rows of changes.tsv say "added", "changed" and "removed".
    changes: dict[str, int]
    alarms: list[Alarm]


def finalize(
    connection: Connection, run: Run, now: float, *, alarms: bool = True, history_days: float = inf
) -> RunChanges:
    """Call once for a run, in one write transaction, when its frontier is empty.

    Without `alarms`, whatever the templates now extract is accepted as right.
    """
    with working(connection, run, now) as work:
        if work.previous:
            _settle_later(work, accept=not alarms)
        else:
            _settle_first(work)
        connection.execute(superseded.delete())
        settlement = RunChanges(dict(work.counts), standing_alarms(work))
        update.schedule(work)
        prune(work, history_days)
    connection.execute(settlements.insert().values(run=run.id, settlement=to_json(settlement)))
    return settlement


def changes_of(connection: Connection, run: Run) -> RunChanges:
    """A run that is not settled has no changes and no alarms."""
    stored = connection.scalar(select(settlements.c.settlement).where(settlements.c.run == run.id))
    if stored is None:
        return RunChanges(dict.fromkeys(CHANGE_NAMES, 0), [])
    found = orjson.loads(stored)
    return RunChanges(found["changes"], [Alarm(**alarm) for alarm in found["alarms"]])


def _settle_first(work: Work) -> None:
    work.connection.execute(INDEX_ITEMS)
    work.connection.execute(visits.update().where(visits.c.run != work.run.id).values(live=False))
    update.schedule_alike(work, _HAS_RESULTS)
    _admit(work)
    lists.number_pages(work)
    _keep_order(work)
    check_drift(work, accept=False)
    first_records(work)
    _note_results(work)


def _settle_later(work: Work, *, accept: bool) -> None:
    _admit(work)
    lists.number_pages(work)
    _keep_order(work)
    check_drift(work, accept=accept)
    compare_readings(work)
    lists.release(work)
    retire_unreached(work)
    later_records(work)
    report_pages_and_files(work)
    _note_results(work)


def _admit(work: Work) -> None:
    """Gives the run's visits a row of `evidence`, and finds those that have new results or are live again."""
    of_run = select(visits.c.key).where(visits.c.run > work.since)
    insert = upsert(work.connection, evidence).from_select(["visit"], of_run, include_defaults=False)
    work.connection.execute(insert.on_conflict_do_nothing())
    news = ~evidence.c.shown | work.replaced if work.previous else ~evidence.c.shown
    found = of_run.join(evidence, evidence.c.visit == visits.c.key).where(news)
    work.collect(touched, found.order_by(visits.c.position))


def _keep_order(work: Work) -> None:
    """A run of what is due finds its pages in no useful order, so known ones keep their places and new ones follow."""
    execute = work.connection.execute
    moved = (visits.c.key == evidence.c.visit, visits.c.position.is_distinct_from(evidence.c.position))
    of_run = select(visits.c.key).where(visits.c.run > work.since).correlate(None)
    if not work.previous:
        of_run = select(touched.c.key)
    if work.incremental:
        last = execute(select(func.max(evidence.c.position))).scalar_one() or 0
        position = func.coalesce(evidence.c.position, visits.c.position + last)
        execute(visits.update().where(*moved, visits.c.key.in_(of_run)).values(position=position))
    execute(evidence.update().where(*moved, evidence.c.visit.in_(of_run)).values(position=visits.c.position))


def _note_results(work: Work) -> None:
    left_at = case((visits.c.live, None), else_=literal(work.now, Double))
    which = (visits.c.key == evidence.c.visit) & evidence.c.visit.in_(select(touched.c.key))
    work.connection.execute(evidence.update().where(which).values(shown=_HAS_RESULTS, left_at=left_at))


settlement_of = changes_of
