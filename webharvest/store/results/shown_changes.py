"""All of a run's changes as the report and the dashboard show them: records first, with their pictures."""

from collections.abc import Iterator

import orjson
from sqlalchemy import Connection, select

from webharvest.store.history_schema import changes, run_changes
from webharvest.store.results import pictures
from webharvest.store.results.downloads import stream
from webharvest.store.results.record_changes import RecordChange, record_changes
from webharvest.store.results.snapshot import Results
from webharvest.store.schema import runs


def runs_with_changes(connection: Connection, latest: int | None = None) -> Iterator[tuple[int, float, dict[str, int]]]:
    """The number and the time of each such run, and how many changes of each sort it has, the newest first."""
    has_changes = select(changes.c.id).where(changes.c.run == runs.c.id).exists()
    query = select(*runs.c["id", "started_at", "finished_at"], run_changes.c.changes).order_by(runs.c.id.desc())
    query = query.where(run_changes.c.run == runs.c.id, has_changes)
    for run, started_at, finished_at, stored in stream(
        connection, query.where(runs.c.id <= latest) if latest else query
    ):
        yield run, finished_at or started_at, orjson.loads(stored)["changes"]


def shown_changes(results: Results, run: int) -> Iterator[RecordChange]:
    """Pages, links, images and files follow the records. They have no `fields` and no `record`."""
    yield from record_changes(results.connection, run)
    query = select(changes.c.row).where(changes.c.run == run, changes.c.record.is_(None)).order_by(changes.c.id)
    for (row,) in stream(results.connection, query):
        change, kind, key, field, old, new = orjson.loads(row)
        yield RecordChange(change, kind, key, {}, {field: (old, new)} if field else {})


def picture_of(results: Results, change: RecordChange) -> pictures.Picture | None:
    """Fills in the paths of the record's files, and returns its first picture."""
    for table in results.record_tables:
        if table.name == change.kind:
            results.fill_paths(table, [change.fields])
            return next(pictures.of_record(table, change.fields), None)
    return None
