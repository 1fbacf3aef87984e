"""Brings `records` up to date from `items`, and reports the differences."""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import Row, func, select

from webharvest.store.bulk import BulkInsert
from webharvest.store.changes import lists
from webharvest.store.changes.work import Work, pending, touched
from webharvest.store.history_schema import list_pages, past_records, records
from webharvest.store.item_rows import delete_records, make_first_records, make_records
from webharvest.store.record_keys import site_name, without_site
from webharvest.store.schema import IS_ITEM, IS_RECORD, item_rows, items, visits

_Row = Row[*tuple[Any, ...]]
_add_past = BulkInsert(past_records, ["kind", "label", "data", "since", "until", "key"])


def first_records(work: Work) -> None:
    """Every item of a live visit becomes a record. Only where several have one key must one be chosen."""
    rows = item_rows.c
    of_dead_visit = rows.visit.in_(select(visits.c.key).where(~visits.c.live))
    make_first_records(work.connection, work.history_time, but=of_dead_visit)
    work.analyze(item_rows)
    work.collect(pending, select(rows.key).where(rows.key.is_not(None)).group_by(rows.key).having(func.count() > 1))
    _update(work)


def later_records(work: Work) -> None:
    """Looks only at the items that are not records and the records that are not items, on the touched visits."""
    rows = item_rows.c
    of_touched = select(rows.key).join(touched, touched.c.key == rows.visit)
    of_touched = of_touched.where(rows.visit.in_(select(touched.c.key)))
    work.collect(pending, of_touched.where(~IS_RECORD).order_by(touched.c.id, rows.position))
    unmatched = of_touched.join(visits, visits.c.key == touched.c.key).where(IS_RECORD, ~(IS_ITEM & visits.c.live))
    work.collect(pending, unmatched.order_by(visits.c.position, rows.position))
    _update(work)


def _update(work: Work) -> None:
    # A record that a change of template has added or dropped altogether is no change to the site.
    plans = (work.previous or work.run).plan, work.run.plan
    old_kinds, new_kinds = ({table.name for table in plan.tables} for plan in plans)
    unsynced = set(work.connection.scalars(lists.unsynced_lists(work)))
    for batch in work.batches(select(pending.c.key).order_by(pending.c.id)):
        keys = [key for (key,) in batch]
        preferred, stored = _preferred_items(work, keys), _stored_records(work, keys)
        shared = _shared_with_other_sites(work, keys) if work.previous else set()
        written, past, held, outdated = [], [], [], []
        for key in keys:
            old, new = stored.get(key), preferred.get(key)
            if old and not new and old.list in unsynced:
                held.append((key, old.list))
            elif either := old or new:
                reported = work.previous is not None and (either.kind in old_kinds) == (either.kind in new_kinds)
                changes = _differences(work, either.kind, old, new)
                for change, *values in changes if reported else ():
                    work.report(change, either.kind, _label(work, either, with_site=key in shared), *values, record=key)
                differs = bool(changes)
                if old:
                    outdated.append(key)
                    if differs and work.previous:
                        past.append((old.kind, old.label, old.data, old.since, work.history_time, key))
                if new:
                    written.append((old.since if old and not differs else work.history_time, new.visit, new.position))
        delete_records(work.connection, item_rows.c.key.in_(outdated))
        make_records(work.connection, written)
        _add_past(work.connection, past)
        lists.hold(work, held)


def _preferred_items(work: Work, keys: Sequence[bytes]) -> dict[bytes, _Row]:
    """For each key, the item that becomes the record: that of the first page by URL, and in a list the one read last.

    The order of discovery would differ from run to run, and with it the record.
    """
    name = func.coalesce(list_pages.c.list, visits.c.url)
    order = (name, visits.c.checked_run.desc(), list_pages.c.part, visits.c.url, visits.c.key, items.c.position)
    ranked = (
        select(items, func.row_number().over(partition_by=items.c.key, order_by=order).label("rank"))
        .join(visits, visits.c.key == items.c.visit)
        .outerjoin(list_pages, list_pages.c.visit == items.c.visit)
        .where(items.c.key.in_(keys), visits.c.live)
        .subquery()
    )
    query = select(ranked).where(ranked.c.rank == 1)
    return {row.key: row for row in work.connection.execute(query)}


def _stored_records(work: Work, keys: Sequence[bytes]) -> dict[bytes, _Row]:
    query = select(records, list_pages.c.list).outerjoin(list_pages, list_pages.c.visit == records.c.visit)
    return {row.key: row for row in work.connection.execute(query.where(records.c.key.in_(keys)))}


def _shared_with_other_sites(work: Work, keys: Sequence[bytes]) -> set[bytes]:
    """The keys for which another site has a record of the same kind and own key. Those sort next to each other."""
    after = (items.c.key > func.substr(pending.c.key, 1, len(without_site(keys[0])))) & (items.c.key != pending.c.key)
    neighbour = select(items.c.key).where(after).order_by(items.c.key).limit(1).scalar_subquery()
    pairs = work.connection.execute(select(pending.c.key, neighbour).where(pending.c.key.in_(keys)))
    return {key for key, other in pairs if other and without_site(other) == without_site(key)}


def _label(work: Work, record: _Row, *, with_site: bool) -> str:
    """The record's key for changes.tsv."""
    label: str = orjson.loads(record.label)
    url = orjson.loads(record.data).get("page_url") if with_site else None
    return f"{label} ({site_name(url, work.run.plan.roots) or url})" if url else label


def _differences(work: Work, kind: str, old: _Row | None, new: _Row | None) -> list[tuple[str, str, Any, Any]]:
    """Each change, with its field and the old and new values. If there is any, the record has a new version."""
    if not (old and new):
        return [("added", "", None, new.data.decode())] if new else [("removed", "", old and old.data.decode(), None)]
    if old.data == new.data:
        return []
    before, after = orjson.loads(old.data), orjson.loads(new.data)
    # A declared field is in every row, so one that comes or goes does so with the template.
    return [
        ("changed", name, before.get(name), after.get(name))
        for name in {**after, **before}
        if before.get(name) != after.get(name)
        and name != "page_url"
        and name not in work.volatile.get(kind, ())
        and ((name in before and name in after) or (kind, name) in work.extra_fields)
    ]
