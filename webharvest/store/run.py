"""A run: one pass over the seeds, however many processes and restarts it takes."""

from dataclasses import dataclass
from typing import Any

from msgspec.json import decode
from sqlalchemy import Connection, select

from webharvest.store.plan import Plan
from webharvest.store.schema import RunState, runs


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    state: RunState
    started_at: float
    finished_at: float | None
    plan: Plan
    summary: dict[str, Any] | None


def latest_runs(connection: Connection, limit: int = 1, *, only_finalized: bool = False) -> list[Run]:
    """Up to `limit` runs, the newest first."""
    query = select(*runs.c["id", "state", "started_at", "finished_at", "plan", "summary"]).order_by(runs.c.id.desc())
    if only_finalized:
        query = query.where(runs.c.state.in_([RunState.FINALIZED, RunState.FINISHED]))
    return [
        Run(number, RunState(state), started, finished, decode(plan, type=Plan), summary and decode(summary))
        for number, state, started, finished, plan, summary in connection.execute(query.limit(limit))
    ]


def previous_run(connection: Connection, run: Run) -> Run | None:
    """The last finalized run before `run`."""
    return next((found for found in latest_runs(connection, 2, only_finalized=True) if found.id < run.id), None)
