"""A run: one pass over the seeds, however many processes and restarts it takes."""

from dataclasses import dataclass
from typing import Any

import orjson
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


def latest_runs(
    connection: Connection, limit: int = 1, *, only_finalized: bool = False, only_settled: bool = False
) -> list[Run]:
    """The newest first."""
    query = select(runs).order_by(runs.c.id.desc()).limit(limit)
    if only_finalized or only_settled:
        query = query.where(runs.c.state.in_([RunState.FINALIZED, RunState.FINISHED]))
    return [
        Run(
            row.id,
            RunState(row.state),
            row.started_at,
            row.finished_at,
            Plan.from_json(orjson.loads(row.plan)),
            orjson.loads(row.summary) if row.summary else None,
        )
        for row in connection.execute(query)
    ]


def previous_run(connection: Connection, run: Run) -> Run | None:
    """The last run before this one that was settled."""
    return next((found for found in latest_runs(connection, 2, only_finalized=True) if found.id < run.id), None)
