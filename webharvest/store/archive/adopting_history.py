"""Joins a draft's history to the part of the real one that the kept pages do not cover."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import inf
from typing import Any

import orjson
from msgspec.json import decode
from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from webharvest.store.archive.draft import Draft
from webharvest.store.archive.reading import Archive
from webharvest.store.bulk import BulkInsert
from webharvest.store.changes.failures import HOST
from webharvest.store.changes.finalize import RunChanges
from webharvest.store.changes.work import CHANGE_NAMES
from webharvest.store.codec import to_json
from webharvest.store.history_schema import changes, outbox, past_records, records, run_changes
from webharvest.store.item_rows import RECORD_COLUMNS, add_records, delete_records
from webharvest.store.record_keys import SITE_BYTES
from webharvest.store.results.downloads import stream_batches
from webharvest.store.schema import item_rows
from webharvest.values.tables import FILES

_PAST = ("key", "kind", "label", "data", "since", "until")
_add_past = BulkInsert(past_records, _PAST)
_add_changes = BulkInsert(changes, ["run", "row", "record"])


def adopt_history(
    connection: Connection,
    source: Connection,
    draft: Draft,
    outdated: ColumnElement[bool],
    readable_since: Mapping[bytes, float],
    *,
    whole: bool,
) -> None:
    """Replaces the records of the `outdated` item_rows, and every version that began after its page was first kept."""
    starts = _Starts(connection, draft, readable_since)
    joins = not whole or bool(readable_since)
    if joins:
        ending = select(*item_rows.c[_PAST[:-1]], bindparam("until", inf, type_=past_records.c.until.type))
        connection.execute(past_records.insert().from_select(_PAST, ending.where(outdated)))
        _cut_old_versions(connection, starts)
    else:
        connection.execute(past_records.delete())
    delete_records(connection, outdated)
    last_old = connection.scalar(select(func.max(past_records.c.id))) or 0
    for table, names, add in ((past_records, _PAST, _add_past), (records, RECORD_COLUMNS, add_records)):
        for batch in stream_batches(source, select(*table.c[tuple(names)])):
            rows: Sequence[Any] = batch
            if joins:
                rows = _joined(connection, batch, starts, last_old)
            if joins and table is records:
                delete_records(connection, item_rows.c.key.in_([row.key for row in batch]))
            add(connection, rows)


class _Starts:
    """When the draft's history of a record begins: once its page is kept, and the templates fit its site."""

    def __init__(self, connection: Connection, draft: Draft, readable_since: Mapping[bytes, float]) -> None:
        self._archive, self._readable_since = Archive(connection), readable_since
        self._ids = [run.id for run in draft.runs]
        self.times = [run.finalized_at for run in draft.runs]

    def of(self, versions: Sequence[Any], *, not_kept: float) -> list[float]:
        """A time for each version. It is `not_kept` if its page has no kept version."""
        urls = [str(orjson.loads(row.data).get("page_url")) for row in versions]
        first_runs, times = self._archive.first_runs(urls), [*self.times, not_kept]
        return [
            max(
                times[bisect_left(self._ids, first_runs.get(url, inf))],
                self._readable_since.get(row.key[-SITE_BYTES:], 0),
            )
            for row, url in zip(versions, urls, strict=True)
        ]


def _cut_old_versions(connection: Connection, starts: _Starts) -> None:
    """Ends each old version when the draft's history of it begins, or deletes it if it began later."""
    query = select(*past_records.c["id", "key", "data", "since", "until"]).where(past_records.c.until > starts.times[0])
    last = 0
    while batch := connection.execute(query.where(past_records.c.id > last).order_by("id").limit(500)).all():
        last, deleted, ended = batch[-1].id, [], []
        # The record of a page that is neither kept nor wanted any more ends with the last run.
        for row, start in zip(batch, starts.of(batch, not_kept=starts.times[-1]), strict=True):
            until = min(row.until, start)
            if row.since >= until:
                deleted.append(row.id)
            elif until < row.until:
                ended.append({"of": row.id, "until": until})
        connection.execute(past_records.delete().where(past_records.c.id.in_(deleted)))
        if ended:
            connection.execute(past_records.update().where(past_records.c.id == bindparam("of")), ended)


def _joined(connection: Connection, versions: Sequence[Any], starts: _Starts, last_old: int) -> list[tuple[Any, ...]]:
    """The draft's versions from when they count. One that begins where an equal old one ends is merged with it."""
    query = select(past_records).where(past_records.c.key.in_({row.key for row in versions}))
    old = {
        (row.key, row.until, row.data): row for row in connection.execute(query.where(past_records.c.id <= last_old))
    }
    rows, taken = [], []
    for version, start in zip(versions, starts.of(versions, not_kept=0), strict=True):
        row = {**version._asdict(), "since": max(version.since, start)}
        if row["since"] < row.get("until", inf):
            if earlier := old.get((row["key"], row["since"], row["data"])):
                row["since"] = earlier.since
                taken.append(earlier.id)
            rows.append(tuple(row.values()))
    connection.execute(past_records.delete().where(past_records.c.id.in_(taken)))
    return rows


def adopt_changes(
    connection: Connection, source: Connection, draft: Draft, readable_since: Mapping[bytes, float]
) -> None:
    """Replaces the changes of each run that the draft could compare with the run before it. Those of files stay."""
    in_delivery = connection.scalar(select(outbox.c.run).where(outbox.c.batches > 0))
    since = max(readable_since.values(), default=0)
    for number, (before, run) in enumerate(pairwise(draft.runs), 2):
        if before.not_kept != run.not_kept or before.finalized_at < since or run.id == in_delivery:
            continue
        counts = Counter(dict.fromkeys(CHANGE_NAMES, 0))
        query, last = select(changes.c.id, changes.c.row).filter_by(run=run.id).order_by(changes.c.id).limit(500), 0
        while batch := connection.execute(query.where(changes.c.id > last)).all():
            last, old = batch[-1].id, {key: orjson.loads(row) for key, row in batch}
            counts.update(change for change, kind, *_ in old.values() if kind == FILES.name)
            others = [key for key, row in old.items() if row[1] != FILES.name]
            connection.execute(changes.delete().where(changes.c.id.in_(others)))
        for rows in stream_batches(
            source, select(*changes.c["row", "record"]).filter_by(run=number).order_by(changes.c.id)
        ):
            new = [(row, record, cells[0]) for row, record in rows if (cells := orjson.loads(row))[1] != FILES.name]
            _add_changes(connection, [(run.id, row, record) for row, record, _ in new])
            counts.update(change for *_, change in new)
        # Failed requests are not kept, so only the real run knows of hosts that failed.
        stored = decode(
            connection.execute(select(run_changes.c.changes).filter_by(run=run.id)).scalar_one(), type=RunChanges
        )
        alarms = [each for each in stored.alarms if each.kind == HOST]
        found = to_json(RunChanges(dict(counts), alarms + [each for each in run.changes.alarms if each.kind != HOST]))
        connection.execute(run_changes.update().filter_by(run=run.id).values(changes=found))
