"""Ends a run: works out what is current, what changed, and when to look again."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from webharvest.store.history_schema import records
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import items, superseded, visits


@dataclass(frozen=True, slots=True)
class Alarm:
    kind: str
    field: str
    page_url: str
    message: str


@dataclass(frozen=True, slots=True)
class Settlement:
    changes: dict[str, int]
    alarms: list[Alarm]


def settle(
    connection: Connection, run: Run, now: float, *, alarms: bool = True, history_days: float = 365
) -> Settlement:
    """Call once for a run, in one write transaction, when its frontier is empty."""
    before = next((r for r in latest_runs(connection, 2, only_settled=True) if r.id < run.id), None)
    same = before and (before.plan.reach, before.plan.recipe) == (run.plan.reach, run.plan.recipe)
    if not (run.plan.due_only and same):
        connection.execute(visits.update().where(visits.c.run != run.id).values(live=False))
    rank = func.row_number().over(partition_by=items.c.key, order_by=(visits.c.position, items.c.position))
    found = (
        select(items, visits.c.position.label("visit_position"), rank.label("rank"))
        .join(visits, visits.c.key == items.c.visit)
        .where(visits.c.live)
        .subquery()
    )
    names = records.c.keys()[:-1]
    connection.execute(records.delete())
    connection.execute(records.insert().from_select(names, select(*found.c[*names]).where(found.c.rank == 1)))
    connection.execute(superseded.delete())
    connection.execute(visits.update().where(visits.c.checked_run == run.id).values(due_at=now + 3600))
    return settlement_of(connection, run)


def settlement_of(connection: Connection, run: Run) -> Settlement:
    return Settlement({"added": 0, "changed": 0, "removed": 0}, [])
