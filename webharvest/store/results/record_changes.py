"""A run's changes, record by record, for showing them to people."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import orjson
from sqlalchemy import Connection, select

from webharvest.store.history_schema import changes, records
from webharvest.store.results.downloads import stream

_NAME_FIELDS = ("name", "title", "headline", "subject", "名称", "标题", "商品名", "タイトル", "件名")


@dataclass(frozen=True, slots=True)
class RecordChange:
    change: str  # added, changed or removed
    kind: str
    key: str
    # The record as it is now, or as it was before it was removed.
    fields: dict[str, Any]
    # The old and the new text of each field that changed.
    differences: dict[str, tuple[str, str]]
    record: bytes | None = None  # its key in the store

    @property
    def name(self) -> str:
        return record_name(self.fields, self.key)


def record_name(fields: Mapping[str, Any], key: str) -> str:
    """What a person would call the record: its name or title, or else its key."""
    names = (fields.get(name) for name in _NAME_FIELDS)
    return next((name for name in names if name and isinstance(name, str)), key)


def record_changes(connection: Connection, run: int) -> Iterator[RecordChange]:
    """The changes of the run with this number, in the order of changes.tsv."""
    query = select(changes.c.record, changes.c.row, records.c.data).outerjoin(
        records, records.c.key == changes.c.record
    )
    query = query.where(changes.c.run == run, changes.c.record.is_not(None)).order_by(changes.c.id)
    for record, group in groupby(stream(connection, query), key=lambda row: row.record):
        stored = list(group)
        rows = [orjson.loads(each.row) for each in stored]
        change, kind, key, _, old, new = rows[0]
        fields = orjson.loads(stored[0].data or b"{}" if change == "changed" else old or new)
        yield RecordChange(change, kind, key, fields, {row[3]: (row[4], row[5]) for row in rows if row[3]}, record)
