"""What is due."""

from sqlalchemy import Connection, func, literal, or_, select

from webharvest.store.database import upsert
from webharvest.store.entries import Urgency
from webharvest.store.run import Run
from webharvest.store.schema import frontier, visits


def queue_due(connection: Connection, run: Run, now: float) -> int:
    """Adds the live visits that are due to the frontier, and returns how many it added."""
    names = ["key", "url", "host", "file", "depth", "source", "context"]
    due = select(*visits.c[*names], literal(int(Urgency.FORCED))).where(
        visits.c.live, or_(visits.c.due_at.is_(None), visits.c.due_at <= now)
    )
    insert = upsert(connection, frontier).from_select([*names, "urgency"], due).on_conflict_do_nothing()
    return connection.execute(insert.execution_options(preserve_rowcount=True)).rowcount


def next_due(connection: Connection) -> float | None:
    """When the next page or file is due, or None if there is none."""
    return connection.scalar(select(func.min(func.coalesce(visits.c.due_at, 0))).where(visits.c.live))


def intervals(connection: Connection) -> list[tuple[str, int]]:
    """How many pages have each length of revisit interval: (label, pages), the shortest first."""
    return []
