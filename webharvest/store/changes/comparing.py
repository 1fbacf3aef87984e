"""Works out which of the pages that were read anew have other records or links, and what they no longer lead to."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import orjson
from sqlalchemy import bindparam, select

from webharvest.store.changes.lists import hold, list_by_address
from webharvest.store.changes.refetched import SHORTEST_LIST, Reading, entries_of, readings
from webharvest.store.changes.work import Work, dropped
from webharvest.store.codec import to_json
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import evidence, records
from webharvest.store.schema import visits


def compare_readings(work: Work) -> None:
    note = evidence.update().where(evidence.c.visit == bindparam("key"))
    for batch in readings(work, work.replaced):
        notes, changed, held = [], [], []
        let_go: list[bytes] = []
        for reading in batch:
            if reading.suspect:
                continue
            digest, scrolled = _digest(work, reading.new_rows), 0.0
            if reading.known:
                old, new = set[bytes](), set[bytes]()
                if reading.old_packed != reading.new_packed:
                    old, new = set(reading.old_trail.keys()), set(reading.new_trail.keys())
                if old - new and (name := list_by_address(work, reading)):
                    held += [(key, name) for key in old - new]
                elif work.incremental:
                    let_go += old - new
                old_digest = _digest(work, reading.old_rows) if reading.digest is None else reading.digest
                if old != new or digest != old_digest:
                    changed.append(reading.key)
                    scrolled = _scrolled(reading)
                    _carry_over(work, reading)
            if scrolled or digest != (reading.digest or 0):
                notes.append({"key": reading.key, "digest": digest, "scrolled": scrolled})
        if notes:
            work.connection.execute(note, notes)
        mark_changed(work, changed)
        hold(work, held)
        work.add(dropped, let_go)


def mark_changed(work: Work, keys: list[bytes]) -> None:
    if not keys:
        return
    run, at = (
        select(c).where(visits.c.key == evidence.c.visit).scalar_subquery()
        for c in visits.c["checked_run", "checked_at"]
    )
    values: dict[str, Any] = {"changed_run": run}
    if work.same_recipe:
        values |= {"changed_at": at, "changes": evidence.c.changes + 1}
    unmarked = evidence.c.visit.in_(keys) & evidence.c.changed_run.is_distinct_from(run)
    work.connection.execute(evidence.update().where(unmarked).values(values))


def _digest(work: Work, rows: Sequence[ItemRow]) -> int:
    """0 for no rows."""
    stable = {}
    for kind, key, _, data in rows:
        if key not in stable:
            if volatile := work.volatile.get(kind):
                data = to_json({name: value for name, value in orjson.loads(data).items() if name not in volatile})
            stable[key] = data
    return int.from_bytes(blake2b(b"".join(sorted(stable.values())), digest_size=7).digest()) if rows else 0


def _scrolled(reading: Reading) -> float:
    """The share of a list's entries that new ones have pushed off it. Only its first page counts."""
    trails = (reading.old_trail, reading.new_trail)
    links: list[set[Any]] = [{target.key for target in entries_of(trail)} or {*trail.urls} for trail in trails]
    rows = [{row.key for row in rows} for rows in (reading.old_rows, reading.new_rows)]
    pairs: list[list[set[Any]]] = [] if reading.part else [links, rows]
    return max((min(len(a - b), len(b - a)) / len(a) for a, b in pairs if len(a) >= SHORTEST_LIST), default=0.0)


def _carry_over(work: Work, reading: Reading) -> None:
    """Gives their new keys to the records that only a change to the template has renamed.

    A row with no `key` is known by its values, so another field makes another key of the same row.
    """
    old_keys, new_keys = ({row.key for row in rows} for rows in (reading.old_rows, reading.new_rows))
    for kind in {row.kind for row in reading.old_rows}:
        gone = [row for row in reading.old_rows if row.kind == kind and row.key not in new_keys]
        came = [row for row in reading.new_rows if row.kind == kind and row.key not in old_keys]
        if not (gone and came):
            continue
        old_names, new_names = (orjson.loads(rows[0].data).keys() for rows in (gone, came))
        names = sorted((old_names & new_names) - {"page_url", *work.volatile.get(kind, ())})
        if not names or (work.same_recipe and old_names == new_names):
            continue
        heirs = {_values(row, names): row for row in came}
        for row in gone:
            if heir := heirs.get(_values(row, names)):
                taken = work.connection.scalar(select(records.c.key).where(records.c.key == heir.key))
                change = records.delete() if taken else records.update().values(key=heir.key, label=heir.label)
                work.connection.execute(change.where(records.c.key == row.key))


def _values(row: ItemRow, names: list[str]) -> bytes:
    return to_json(list(map(orjson.loads(row.data).get, names)))
