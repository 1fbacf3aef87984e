"""Forgets what is older than the history that the user keeps."""

from sqlalchemy import literal_column, select

from webharvest.store import history_schema as history
from webharvest.store import schema
from webharvest.store.changes.work import Work
from webharvest.store.history_schema import evidence
from webharvest.store.schema import runs, visits
from webharvest.template.model import DAY

# However short the history, a webhook that is down has this long to come back.
_OUTBOX_LASTS = 30 * DAY


def prune(work: Work, history_days: float) -> None:
    execute, cutoff = work.connection.execute, work.now - history_days * DAY
    execute(history.past_records.delete().where(history.past_records.c.until <= cutoff))

    owed = select(history.outbox).where(history.outbox.c.run <= runs.c.id).exists()
    old = (runs.c.started_at < cutoff) & (runs.c.id < work.since)
    old &= ~owed | (runs.c.started_at < work.now - _OUTBOX_LASTS)
    for table in (history.changes, history.settlements):
        execute(table.delete().where(table.c.run.in_(select(runs.c.id).where(old))))
    execute(runs.delete().where(old))

    dead = (evidence.c.left_at > literal_column("0")) & (evidence.c.left_at <= cutoff)
    keys = select(evidence.c.visit).where(dead)
    for table in (schema.contents, schema.items, schema.files, history.list_pages):
        execute(table.delete().where(table.c.visit.in_(keys)))
    execute(visits.delete().where(visits.c.key.in_(keys)))
    execute(evidence.delete().where(dead))
