"""The problems that an <alert> reports when they begin and when they end: failing and silent sites."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from webharvest.store import seed_states
from webharvest.store.history_schema import records
from webharvest.store.run import Run
from webharvest.store.schema import seeds, visits


class Problem(NamedTuple):
    # The same for as long as the problem lasts, whatever its text says.
    id: str
    text: str
    url: str = ""


def failures(connection: Connection, run: Run, summary: dict[str, Any]) -> Iterator[Problem]:
    """Seeds that failed, were blocked or gave nothing, alarms, and a run that failed for another cause."""
    bad = [row for row in seed_states.rows_of(connection, run, only_not_ok=True) if row.state != "partial"]
    for row in bad:
        yield Problem(f"seed {row.seed}", f"{row.name or row.seed} ({row.state}): {row.reason}", row.seed)
    for alarm in summary["alarms"]:
        yield Problem(f"alarm {alarm['id']}", alarm["message"], alarm["page_url"])
    if not bad and not summary["alarms"]:
        yield from run_failure(summary)


def run_failure(summary: dict[str, Any]) -> Iterator[Problem]:
    if summary["outcome"] == "failed":
        yield Problem("run", f"The run failed: {summary['reason']}")


def silences(connection: Connection, run: Run, seconds: float, now: float) -> Iterator[Problem]:
    """Seeds that have given no new or changed record for so many seconds."""
    latest = func.max(records.c.since)
    query = (
        select(seeds.c.url, seeds.c.name, latest)
        .where(records.c.visit == visits.c.key, visits.c.seed == seeds.c.key, seeds.c.run == run.id)
        .group_by(seeds.c.url, seeds.c.name)
        .having(latest < now - seconds)
    )
    for url, name, since in connection.execute(query.order_by(seeds.c.url)):
        day = datetime.fromtimestamp(since, UTC).date()
        yield Problem(f"silent {url}", f"{name or url} has had no new or changed record since {day}", url)
