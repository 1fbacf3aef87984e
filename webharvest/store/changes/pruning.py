"""Deletes the versions, runs and visits that are older than the history that the user keeps."""

from math import inf

from sqlalchemy import literal_column, select

from webharvest.store import history_schema as history
from webharvest.store import schema
from webharvest.store.archive.writing import forget_pages, prune_versions
from webharvest.store.changes.work import Work
from webharvest.store.history_schema import visit_history
from webharvest.store.item_rows import delete_items
from webharvest.store.schema import runs, visits
from webharvest.template.model import DAY

# Changes that the webhook has not accepted are kept this long, even if the history is shorter.
_OUTBOX_LASTS = 30 * DAY


def prune(work: Work, history_days: float) -> None:
    execute, cutoff = work.connection.execute, work.now - history_days * DAY
    execute(history.past_records.delete().where(history.past_records.c.until <= cutoff))

    undelivered = select(history.outbox).where(history.outbox.c.run <= runs.c.id).exists()
    old = (runs.c.started_at < cutoff) & (runs.c.id < work.since)
    old &= ~undelivered | (runs.c.started_at < work.now - _OUTBOX_LASTS)
    for table in (history.changes, history.run_changes):
        execute(table.delete().where(table.c.run.in_(select(runs.c.id).where(old))))
    execute(runs.delete().where(old))

    dead = (visit_history.c.left_at > literal_column("0")) & (visit_history.c.left_at <= cutoff)
    keys = select(visit_history.c.visit).where(dead)
    forget_pages(work.connection, visits.c.key.in_(keys))
    prune_versions(work.connection, inf if work.run.plan.archive == "latest" else cutoff)
    for table in (schema.contents, schema.files, history.list_pages):
        execute(table.delete().where(table.c.visit.in_(keys)))
    delete_items(work.connection, schema.item_rows.c.visit.in_(keys))
    execute(visits.delete().where(visits.c.key.in_(keys)))
    execute(visit_history.delete().where(dead))
