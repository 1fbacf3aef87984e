"""Finds which refetched pages have other records or links than before, and which links they have dropped."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import orjson
from sqlalchemy import bindparam, select

from webharvest.store.changes.lists import hold, list_by_address
from webharvest.store.changes.refetched import SHORTEST_LIST, Refetched, entries_of, refetched_pages
from webharvest.store.changes.work import Work, dropped, pending
from webharvest.store.codec import to_json
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import past_records, records, visit_history
from webharvest.store.item_rows import change_records, delete_records
from webharvest.store.schema import item_rows, visits


def compare_refetched(work: Work) -> None:
    note = visit_history.update().where(visit_history.c.visit == bindparam("key"))
    for batch in refetched_pages(work, work.replaced):
        notes, changed, held = [], [], []
        unlinked: list[bytes] = []
        for fetched in batch:
            if fetched.alarmed:
                continue
            digest, scrolled = _digest(work, fetched.new_rows), 0.0
            if fetched.known:
                old, new = set[bytes](), set[bytes]()
                if fetched.old_packed != fetched.new_packed:
                    old, new = set(fetched.old_outlinks.keys()), set(fetched.new_outlinks.keys())
                if old - new and (name := list_by_address(work, fetched)):
                    # The end of an earlier redirect is no entry, so it cannot have moved to another page.
                    ends = {spec.key for spec in fetched.old_outlinks.requests if spec.redirected} - new
                    held += [(key, name) for key in old - new - ends]
                    unlinked += ends
                elif work.incremental:
                    unlinked += old - new
                old_digest = _digest(work, fetched.old_rows) if fetched.digest is None else fetched.digest
                if old != new or digest != old_digest:
                    changed.append(fetched.key)
                    scrolled = _scrolled(fetched)
                if fetched.old_rows != fetched.new_rows:
                    _rekey_records(work, fetched)
            if scrolled or digest != (fetched.digest or 0):
                notes.append({"key": fetched.key, "digest": digest, "scrolled": scrolled})
        if notes:
            work.connection.execute(note, notes)
        mark_changed(work, changed)
        hold(work, held)
        work.add(dropped, unlinked)


def mark_changed(work: Work, keys: list[bytes]) -> None:
    """Notes a change of these visits, once a run. After a template's edit it does not count for the change rate."""
    if not keys:
        return
    run, at = (
        select(c).where(visits.c.key == visit_history.c.visit).scalar_subquery()
        for c in visits.c["checked_run", "checked_at"]
    )
    values: dict[str, Any] = {"changed_run": run}
    if work.same_extraction:
        values |= {"changed_at": at, "changes": visit_history.c.changes + 1}
    unmarked = visit_history.c.visit.in_(keys) & visit_history.c.changed_run.is_distinct_from(run)
    work.connection.execute(visit_history.update().where(unmarked).values(values))


def _digest(work: Work, rows: Sequence[ItemRow]) -> int:
    """A digest of the rows, without their order and their volatile fields. It is 0 for no rows."""
    stable = {}
    for kind, key, _, data, _ in rows:
        if key not in stable:
            if volatile := work.volatile.get(kind):
                data = to_json({name: value for name, value in orjson.loads(data).items() if name not in volatile})
            stable[key] = data
    return int.from_bytes(blake2b(b"".join(sorted(stable.values())), digest_size=7).digest()) if rows else 0


def _scrolled(fetched: Refetched) -> float:
    """The share of a list's entries that new ones have pushed off it. Only its first page counts."""
    both = (fetched.old_outlinks, fetched.new_outlinks)
    links: list[set[Any]] = [{spec.key for spec in entries_of(outlinks)} or {*outlinks.urls} for outlinks in both]
    rows = [{row.key for row in rows} for rows in (fetched.old_rows, fetched.new_rows)]
    pairs: list[list[set[Any]]] = [] if fetched.part else [links, rows]
    return max((min(len(a - b), len(b - a)) / len(a) for a, b in pairs if len(a) >= SHORTEST_LIST), default=0.0)


def _rekey_records(work: Work, fetched: Refetched) -> None:
    """Gives their new keys to the records that a change of template or of seeds has renamed.

    A row with no `key` is known by its values, so another field makes another key of the same row. The site of a
    saved page depends on the other seeds.
    """
    old_keys, new_keys = ({row.key for row in rows} for rows in (fetched.old_rows, fetched.new_rows))
    for kind in {row.kind for row in fetched.old_rows}:
        gone = [row for row in fetched.old_rows if row.kind == kind and row.key not in new_keys]
        came = [row for row in fetched.new_rows if row.kind == kind and row.key not in old_keys]
        if not (gone and came):
            continue
        old_names, new_names = (orjson.loads(rows[0].data).keys() for rows in (gone, came))
        names = sorted((old_names & new_names) - {"page_url", *work.volatile.get(kind, ())})
        by_label = {row.label: row for row in came}
        edited = names and not (work.same_extraction and old_names == new_names)
        by_values = {_values(row, names): row for row in came} if edited else {}
        for row in gone:
            if successor := by_label.get(row.label) or (edited and by_values.get(_values(row, names))):
                _rekey(work, row.key, successor)


def _rekey(work: Work, key: bytes, successor: ItemRow) -> None:
    execute, values = work.connection.execute, {"key": successor.key, "label": successor.label}
    if work.connection.scalar(select(records.c.key).filter_by(key=successor.key)):
        delete_records(work.connection, item_rows.c.key == key)
    else:
        change_records(work.connection, item_rows.c.key == key, **values)
        execute(past_records.update().filter_by(key=key).values(values))
    # Another page may have an item with the old key.
    work.add(pending, [key])


def _values(row: ItemRow, names: list[str]) -> bytes:
    return to_json(list(map(orjson.loads(row.data).get, names)))
