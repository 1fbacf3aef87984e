"""What `scrapy status` shows of the coming visits. Each answer has the same size however large the store is."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from webharvest.revisit.policy import Reason
from webharvest.store.history_schema import visit_history
from webharvest.store.schedule.due import DUE_AT
from webharvest.store.schema import visits
from webharvest.template.model import DAY, HOUR

_HORIZONS = {
    "now": 0,
    "within an hour": HOUR,
    "within a day": DAY,
    "within a week": 7 * DAY,
    "within 30 days": 30 * DAY,
}


class PlannedVisit(NamedTuple):
    url: str
    due_at: float
    wait: float | None
    why: str
    changes: int
    changed_at: float | None
    rate: float | None


def due_counts(connection: Connection, now: float) -> list[tuple[str, int, int]]:
    """The pages and the files that are due by each of some times, and in all."""
    horizons: dict[str, ColumnElement[bool]] = {name: now + ahead >= DUE_AT for name, ahead in _HORIZONS.items()}
    horizons["in all"] = visits.c.live
    counts = [func.count().filter(due, file) for due in horizons.values() for file in (~visits.c.file, visits.c.file)]
    row = connection.execute(select(*counts).where(visits.c.live)).one()
    return list(zip(horizons, row[::2], row[1::2], strict=True))


def soonest(connection: Connection, most: int) -> list[PlannedVisit]:
    return _planned(connection, visits.c.live, DUE_AT, most)


def busiest(connection: Connection, most: int) -> list[PlannedVisit]:
    """Of the pages that have been seen to change, those with the highest estimated rate."""
    return _planned(connection, visits.c.live & (visit_history.c.changes > 0), visit_history.c.rate.desc(), most)


def _planned(
    connection: Connection, which: ColumnElement[bool], order: ColumnElement[float], most: int
) -> list[PlannedVisit]:
    query = (
        select(visits.c.url, DUE_AT, *visit_history.c["wait", "reason", "changes", "changed_at", "rate"])
        .join(visit_history, visit_history.c.visit == visits.c.key)
        .where(which)
        .order_by(order, visits.c.position)
        .limit(most)
    )
    return [
        PlannedVisit(url, due_at, wait, Reason[reason] if reason else "never checked", *more)
        for url, due_at, wait, reason, *more in connection.execute(query)
    ]
