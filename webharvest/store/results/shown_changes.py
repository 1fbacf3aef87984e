"""All of a run's changes as the report and the dashboard show them: records first, with their pictures."""

from collections.abc import Iterator

import orjson
from sqlalchemy import select

from webharvest.store.history_schema import changes
from webharvest.store.results import pictures
from webharvest.store.results.downloads import stream
from webharvest.store.results.record_changes import RecordChange, record_changes
from webharvest.store.results.snapshot import Results


def shown_changes(results: Results, run: int) -> Iterator[RecordChange]:
    """Pages, links, images and files follow the records. They have no `fields` and no `record`."""
    yield from record_changes(results.connection, run)
    query = select(changes.c.row).where(changes.c.run == run, changes.c.record.is_(None)).order_by(changes.c.id)
    for (row,) in stream(results.connection, query):
        change, kind, key, field, old, new = orjson.loads(row)
        yield RecordChange(change, kind, key, {}, {field: (old, new)} if field else {})


def picture_of(results: Results, change: RecordChange) -> str | None:
    """Fills in the paths of the record's files, and returns that of its first picture."""
    for table in results.record_tables:
        if table.name == change.kind:
            results.fill_paths(table, [change.fields])
            return next((picture.path for picture in pictures.of_record(table, change.fields)), None)
    return None
