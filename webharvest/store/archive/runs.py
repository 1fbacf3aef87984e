"""What must be known of a past run to repeat it on the kept pages."""

import orjson
from sqlalchemy import Connection, select

from webharvest.store.changes.work import Work
from webharvest.store.codec import to_json
from webharvest.store.history_schema import run_checks
from webharvest.store.results.downloads import stream_batches
from webharvest.store.run import Run
from webharvest.store.schema import key_of, runs, visits

_DIGEST_BYTES = 8


def check_digest(url: str) -> bytes:
    return key_of(url)[:_DIGEST_BYTES]


def note_run(work: Work) -> None:
    """Notes the run's time and accepted alarms and, for a run of what is due, which pages it checked."""
    connection, urls = work.connection, select(visits.c.url).where(work.checked, ~visits.c.file)
    # Joining a million small values at once would take fifteen times their size.
    batches = stream_batches(connection, urls) if work.run.plan.due_only else ()
    checked = b"".join(b"".join([check_digest(url) for (url,) in batch]) for batch in batches)
    accepted = to_json(None if work.accepts_all else sorted(work.accepted))
    row = {"run": work.run.id, "finalized_at": work.history_time, "accepted": accepted, "checked": checked}
    connection.execute(run_checks.insert(), row)
    connection.execute(run_checks.delete().where(run_checks.c.run.not_in(select(runs.c.id))))


def ending_of(connection: Connection, run: Run) -> tuple[float, list[str] | None]:
    """When the run was finalized, and the ids of its accepted alarms. None stands for all."""
    row = connection.execute(select(*run_checks.c["finalized_at", "accepted"]).filter_by(run=run.id)).first()
    return (row.finalized_at, orjson.loads(row.accepted)) if row else (run.finished_at or run.started_at, [])


def checked_in(connection: Connection, run: int) -> set[bytes]:
    """The `check_digest` of each page that a run of what is due checked."""
    joined = connection.scalar(select(run_checks.c.checked).filter_by(run=run)) or b""
    return {joined[start : start + _DIGEST_BYTES] for start in range(0, len(joined), _DIGEST_BYTES)}
