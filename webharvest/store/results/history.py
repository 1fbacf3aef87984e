"""Every version of the records that the store still has."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Double, cast, func, null, select, union_all

from webharvest.store.history_schema import past_records, records
from webharvest.store.record_keys import SITE_BYTES
from webharvest.store.schema import items, runs


class Version(NamedTuple):
    key: str
    since: float
    until: float | None  # None for the current version
    data: dict[str, Any]
    site: bytes  # the part of its stored key that stands for its site


def versions(connection: Connection, kind: str) -> Iterator[Version]:
    """Each record's versions together, the oldest first. Times are those of the runs that saw the change."""
    past = select(*past_records.c["label", "since", "until", "data", "key"]).where(past_records.c.kind == kind)
    current = select(records.c.label, records.c.since, cast(null(), Double), records.c.data, records.c.key)
    both = union_all(past, current.where(records.c.kind == kind)).subquery()
    query = select(both).order_by(both.c.label, both.c.key, both.c.since, both.c.until.nulls_last())
    for label, since, until, data, key in connection.execute(query.execution_options(yield_per=1000)):
        yield Version(orjson.loads(label), since, until, orjson.loads(data), key[-SITE_BYTES:])


def versions_of(connection: Connection, key: bytes, most: int) -> tuple[str, list[Version]]:
    """The kind of one record and its latest versions, the oldest first. One that is new to this run has one."""
    past = select(*past_records.c["kind", "label", "since", "until", "data"]).where(past_records.c.key == key)
    rows: list[Any] = list(connection.execute(past.order_by(past_records.c.since.desc()).limit(most)))[::-1]
    current = select(*records.c["kind", "label", "since"], null(), records.c.data).where(records.c.key == key)
    rows += connection.execute(current)
    if not rows:
        began_at = select(func.max(runs.c.started_at)).scalar_subquery()
        new = select(items.c.kind, items.c.label, began_at, null(), items.c.data).where(items.c.key == key)
        rows += connection.execute(new.limit(1))
    found = [
        Version(orjson.loads(label), since, until, orjson.loads(data), key[-SITE_BYTES:])
        for _, label, since, until, data in rows[-most:]
    ]
    return rows[0].kind if rows else "", found
