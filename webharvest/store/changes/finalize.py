"""Ends a run: works out what is current, what changed, and when to look again."""

from dataclasses import dataclass
from math import inf

from msgspec.json import decode
from sqlalchemy import Connection, Double, case, func, literal, select

from webharvest.store.accepted import forget_accepted
from webharvest.store.archive.runs import note_run
from webharvest.store.changes import lists
from webharvest.store.changes.alarms import Alarm, check_drift, standing_alarms
from webharvest.store.changes.comparing import compare_refetched
from webharvest.store.changes.empty_fields import report_empty_fields
from webharvest.store.changes.equal_rows import number_equal_rows
from webharvest.store.changes.failures import host_alarms, keep_vanished_hosts, reject_copies
from webharvest.store.changes.key_conflicts import report_key_conflicts
from webharvest.store.changes.page_changes import report_pages_and_files
from webharvest.store.changes.pruning import prune
from webharvest.store.changes.reachability import retire_unreached
from webharvest.store.changes.record_changes import first_records, later_records
from webharvest.store.changes.unmatched import unmatched_alarms
from webharvest.store.changes.work import CHANGE_NAMES, Work, touched, working
from webharvest.store.codec import to_json
from webharvest.store.database import upsert
from webharvest.store.frontier.estimated_dates import forget_unused_dates
from webharvest.store.history_schema import run_changes, visit_history
from webharvest.store.item_rows import set_key_index
from webharvest.store.run import Run
from webharvest.store.schedule import update
from webharvest.store.schema import superseded, visits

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
    set_key_index(connection, wanted=True)
    with working(connection, run, now, accepts_all=not alarms) as work:
        reject_copies(work)
        keep_vanished_hosts(work)
        if work.previous:
            _finalize_later(work)
        else:
            _finalize_first(work)
        report_key_conflicts(work)
        connection.execute(superseded.delete())
        result = RunChanges(dict(work.counts), _alarms(work))
        update.schedule_run(work)
        prune(work, history_days)
        forget_unused_dates(connection)
        note_run(work)
    connection.execute(run_changes.insert().values(run=run.id, changes=to_json(result)))
    return result


def changes_of(connection: Connection, run: Run) -> RunChanges:
    """A run that is not finalized has no changes and no alarms."""
    stored = connection.scalar(select(run_changes.c.changes).where(run_changes.c.run == run.id))
    return decode(stored, type=RunChanges) if stored else RunChanges(dict.fromkeys(CHANGE_NAMES, 0), [])


def _alarms(work: Work) -> list[Alarm]:
    (of_hosts, failing), unmatched = host_alarms(work), unmatched_alarms(work)
    report_empty_fields(work, (alarm.field for alarm in unmatched))
    forget_accepted(work.connection, {*failing, *(alarm.id for alarm in unmatched)})
    of_templates = [alarm for alarm in unmatched if not (work.accepts_all or alarm.id in work.accepted)]
    return [*of_hosts, *of_templates, *standing_alarms(work)]


def _finalize_first(work: Work) -> None:
    work.connection.execute(visits.update().where(visits.c.run != work.run.id).values(live=False))
    update.schedule_first_run(work, _HAS_RESULTS)
    _add_new_visits(work)
    lists.number_pages(work)
    _keep_order(work)
    check_drift(work)
    number_equal_rows(work)
    first_records(work)
    _note_results(work)


def _finalize_later(work: Work) -> None:
    _add_new_visits(work)
    lists.number_pages(work)
    _keep_order(work)
    check_drift(work)
    compare_refetched(work)
    lists.release(work)
    retire_unreached(work)
    number_equal_rows(work)
    later_records(work)
    report_pages_and_files(work)
    _note_results(work)


def _add_new_visits(work: Work) -> None:
    """Gives the run's visits a row of `visit_history`, and finds those that have new results or are live again."""
    lacks_results = visit_history.c.had_results.is_not(True)
    news = lacks_results | work.replaced if work.previous else lacks_results
    found = select(visits.c.key).outerjoin(visit_history, visit_history.c.visit == visits.c.key)
    work.collect(touched, found.where(visits.c.run > work.since, news).order_by(visits.c.position))
    keys = select(touched.c.key).where(touched.c.id > 0).order_by(touched.c.id)
    insert = upsert(work.connection, visit_history).from_select(["visit"], keys, include_defaults=False)
    work.connection.execute(insert.on_conflict_do_nothing())


def _keep_order(work: Work) -> None:
    """Sets the order of exports. In a run of what is due, known pages keep their places and new ones follow."""
    execute, same_visit = work.connection.execute, visits.c.key == visit_history.c.visit
    if work.incremental:
        last = execute(select(func.max(visit_history.c.position))).scalar_one() or 0
        known = select(visit_history.c.position).where(same_visit).scalar_subquery()
        position = func.coalesce(known, visits.c.position + last)
        execute(visits.update().where(visits.c.run > work.since).values(position=position))
    only_new = work.incremental or not work.previous
    which = visit_history.c.visit.in_(select(touched.c.key)) if only_new else visits.c.run > work.since
    moved = visits.c.position.is_distinct_from(visit_history.c.position)
    execute(visit_history.update().where(same_visit, which, moved).values(position=visits.c.position))


def _note_results(work: Work) -> None:
    """Notes which visits have results now, for the next run to compare with."""
    left_at = case((visits.c.live, None), else_=literal(work.now, Double))
    which = (visits.c.key == visit_history.c.visit) & visit_history.c.visit.in_(select(touched.c.key))
    work.connection.execute(visit_history.update().where(which).values(had_results=_HAS_RESULTS, left_at=left_at))
