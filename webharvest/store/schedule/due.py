"""Finds the visits that are due, and queues them."""

import os
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, bindparam, case, func, literal, literal_column, select

from webharvest.revisit.budget import urgency
from webharvest.store.database import upsert
from webharvest.store.frontier.entries import ENTRY_COLUMNS, Urgency
from webharvest.store.history_schema import visit_history
from webharvest.store.run import Run, previous_run
from webharvest.store.schedule.schedule import Schedule
from webharvest.store.schema import files, frontier, visits
from webharvest.template.model import DAY, HOUR

DUE_AT = func.coalesce(visits.c.due_at, 0.0)

_DUE = Urgency.DUE.value
_LENGTHS = {
    "up to 2 hours": 2 * HOUR,
    "2 to 12 hours": 12 * HOUR,
    "12 hours to 2 days": 2 * DAY,
    "2 to 10 days": 10 * DAY,
    "10 to 45 days": 45 * DAY,
    "over 45 days": None,
}


def queue_due(connection: Connection, run: Run, now: float) -> int:
    """Puts the live visits that are due on the frontier, and returns their number."""
    apply_budgets(connection, run, now)
    entries = select(*visits.c[ENTRY_COLUMNS], literal(_DUE)).where(visits.c.live, now >= DUE_AT)
    insert = upsert(connection, frontier).from_select([*ENTRY_COLUMNS, "urgency"], entries)
    insert = insert.on_conflict_do_update(index_elements=["key"], set_={"urgency": _DUE})
    return connection.execute(insert.execution_options(preserve_rowcount=True)).rowcount


def apply_budgets(connection: Connection, run: Run, now: float) -> None:
    """Where a budget is too small for all that is due, the most urgent stay due, and the others are put off."""
    schedule = Schedule(connection, run, now)
    if previous := previous_run(connection, run):
        schedule.follow_rules(previous.plan)
    for budget, rules in schedule.budgets.values():
        waiting = visits.c.live & (now >= DUE_AT) & visits.c.rule.in_(rules)
        allowance = budget.allowance(now)
        if connection.scalar(select(visits.c.position).where(waiting).offset(allowance).limit(1)) is None:
            continue
        value: Any = urgency(now, func.coalesce(visit_history.c.seen_at, visits.c.due_at, 0.0), visit_history.c.wait)  # type: ignore[arg-type]
        ranked = select(visits.c.key).outerjoin(visit_history, visit_history.c.visit == visits.c.key).where(waiting)
        chosen = ranked.order_by(value.desc().nulls_first(), visits.c.position).limit(allowance).correlate(None)
        # Finalizing charges the budget; this only finds when it will next allow a fetch.
        budget.spend(allowance, now)
        later = max(budget.next_fetch(), now + min(schedule.revisit(rule).min for rule in rules))
        connection.execute(visits.update().where(waiting, ~visits.c.key.in_(chosen)).values(due_at=later))


def make_overdue(connection: Connection, out: Path, now: float) -> None:
    """Makes two kinds of visit due now: a download whose file is missing, and any that a faster clock has timed."""
    stored = select(visits.c.key, files.c.path).join(files, files.c.visit == visits.c.key).where(visits.c.live)
    rows = connection.execute(stored.where(~files.c.path.contains("://")).execution_options(yield_per=1000))
    if missing := [{"of": key} for key, path in rows if not os.path.isfile(os.path.join(out, path))]:
        # One that cannot be fetched again waits for its next try, as any failed download does.
        overdue = visits.update().where(visits.c.key == bindparam("of"), visits.c.error.is_(None))
        connection.execute(overdue.values(due_at=0.0), missing)
    connection.execute(visits.update().where(visits.c.checked_at > now + HOUR).values(due_at=0.0, checked_at=now))


def next_due(connection: Connection) -> float | None:
    """When the next page or file is due, or None if there is none."""
    due: float | None = connection.scalar(select(func.min(DUE_AT)).where(visits.c.live))
    return due


def intervals(connection: Connection) -> list[tuple[str, int]]:
    """How many pages have each length of revisit interval, the shortest first. Lengths that none has are left out."""
    *bounded, (longest, _) = _LENGTHS.items()
    length = case(*((visit_history.c.wait <= most, name) for name, most in bounded), else_=longest).label("span")
    query = (
        select(length, func.count())
        .join_from(visits, visit_history, visit_history.c.visit == visits.c.key)
        .where(visits.c.live, ~visits.c.file, visit_history.c.wait.is_not(None))
        .group_by(literal_column("span"))
    )
    counts = dict(connection.execute(query).all())
    return [(name, counts[name]) for name in _LENGTHS if name in counts]
