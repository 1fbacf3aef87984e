"""What must be known of a past run to repeat it on the kept pages."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from webharvest.store.history_schema import run_checks
from webharvest.store.results.downloads import stream
from webharvest.store.run import Run
from webharvest.store.schema import key_of, runs, visits

_DIGEST_BYTES = 8


def check_digest(url: str) -> bytes:
    return key_of(url)[:_DIGEST_BYTES]


def note_run(connection: Connection, run: Run, since: int, now: float, *, accepted: bool) -> None:
    """Notes when the run was finalized and, for a run of what is due, which pages it checked since run `since`."""
    urls = select(visits.c.url).where(visits.c.checked_run > since, ~visits.c.file)
    digests: Iterable[bytes] = (check_digest(url) for (url,) in stream(connection, urls)) if run.plan.due_only else ()
    row = {"run": run.id, "finalized_at": now, "accepted": accepted, "checked": b"".join(digests)}
    connection.execute(run_checks.insert(), row)
    connection.execute(run_checks.delete().where(run_checks.c.run.not_in(select(runs.c.id))))


def ending_of(connection: Connection, run: Run) -> tuple[float, bool]:
    """When the run was finalized, and whether its alarms were accepted."""
    row = connection.execute(select(*run_checks.c["finalized_at", "accepted"]).filter_by(run=run.id)).first()
    return (row.finalized_at, row.accepted) if row else (run.finished_at or run.started_at, False)


def checked_in(connection: Connection, run: int) -> set[bytes]:
    """The `check_digest` of each page that a run of what is due checked."""
    joined = connection.scalar(select(run_checks.c.checked).filter_by(run=run)) or b""
    return {joined[start : start + _DIGEST_BYTES] for start in range(0, len(joined), _DIGEST_BYTES)}
