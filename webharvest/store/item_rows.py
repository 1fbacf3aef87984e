"""Writes the table `item_rows`, which is read as `items` and as `records`.

An item that is also the current record is stored once. Changing one of the two must leave the other as it is, so every
write goes through this module. A condition named `which` is on the columns of `item_rows`.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, false, func, null, select, true
from sqlalchemy.schema import CreateIndex, DropIndex

from webharvest.store.bulk import BulkInsert, BulkUpdate
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.results.downloads import batched
from webharvest.store.schema import IS_ITEM, IS_RECORD, SINCE, first_records, item_rows

_SHARED = ("visit", "position", "kind", "key", "label", "data")
_ITEM = ("visit", "position", *ItemRow._fields)
RECORD_COLUMNS = (*_SHARED, "since")

AT_PLACE = (item_rows.c.visit == bindparam("page")) & (item_rows.c.position == bindparam("at")) & IS_ITEM

# Each row has the columns of `items`.
add_items = BulkInsert(item_rows, _ITEM)
_add_records = BulkInsert(item_rows, (*RECORD_COLUMNS, "is_item", "is_record"))
_set_record = BulkUpdate(item_rows, ["is_record", "since", "page", "at"], AT_PLACE)
_set_item = BulkUpdate(item_rows, ["is_item", "page", "at"], AT_PLACE)
_OF_VISITS = item_rows.c.visit.in_(bindparam("visits", expanding=True))
_ITEMS = select(*item_rows.c[_ITEM]).where(_OF_VISITS, IS_ITEM)
_DELETE_UNUSED = item_rows.delete().where(_OF_VISITS, item_rows.c.is_item.is_(None), ~IS_RECORD)


def set_key_index(connection: Connection, *, wanted: bool) -> None:
    """A first run looks up no key until it ends, and SQLite builds an index at once much faster than row by row."""
    if connection.dialect.name == "sqlite":
        (index,) = (index for index in item_rows.indexes if index.name == "item_rows_key")
        connection.execute(CreateIndex(index, if_not_exists=True) if wanted else DropIndex(index, if_exists=True))


def replace_items(connection: Connection, rows_of: Mapping[bytes, Sequence[ItemRow]]) -> None:
    """Gives each visit these items. One that the visit already has, at the same position, is not written again."""
    for visits in batched(rows_of):
        new = [(visit, position, *row) for visit in visits for position, row in enumerate(rows_of[visit])]
        old = set(map(tuple, connection.execute(_ITEMS, {"visits": visits}).all()))
        if outdated := old.difference(new):
            _set_item(connection, [(None, visit, position) for visit, position, *_ in outdated])
            connection.execute(_DELETE_UNUSED, {"visits": visits})
        add_items(connection, [row for row in new if row not in old])


def delete_items(connection: Connection, which: ColumnElement[bool]) -> None:
    connection.execute(item_rows.delete().where(which, ~IS_RECORD))
    connection.execute(item_rows.update().where(which, IS_ITEM).values(is_item=None))


def delete_records(connection: Connection, which: ColumnElement[bool]) -> None:
    connection.execute(item_rows.delete().where(which, item_rows.c.is_item.is_(None)))
    connection.execute(item_rows.update().where(which, IS_RECORD).values(is_record=False))


def change_records(connection: Connection, which: ColumnElement[bool], **values: object) -> None:
    separate(connection, which)
    connection.execute(item_rows.update().where(which, IS_RECORD).values(values))


def separate(connection: Connection, which: ColumnElement[bool]) -> None:
    """Gives each of these records a row of its own, so that it or its item can be changed alone."""
    both = (which, IS_ITEM, IS_RECORD)
    copies = select(*item_rows.c[_SHARED], SINCE, null(), true()).where(*both)
    connection.execute(item_rows.insert().from_select([*RECORD_COLUMNS, "is_item", "is_record"], copies))
    connection.execute(item_rows.update().where(*both).values(is_record=false()))


def make_first_records(connection: Connection, since: float, but: ColumnElement[bool]) -> None:
    """Makes records of all items, `but` those that the condition names. The store must have no records yet."""
    connection.execute(item_rows.update().where(but).values(is_record=False))
    last_id = connection.scalar(select(func.max(item_rows.c.id))) or 0
    connection.execute(first_records.insert().values(last_id=last_id, since=since))


def make_records(connection: Connection, places: Collection[tuple[float, bytes, int]]) -> None:
    """Makes items the records of their keys, which must have none. Each is given as `since`, visit and position."""
    _set_record(connection, [(True, *place) for place in places])


def add_records(connection: Connection, rows: Sequence[Sequence[Any]]) -> None:
    """Adds the records of keys that have none. Each row has RECORD_COLUMNS."""
    same = select(*item_rows.c[_SHARED]).where(item_rows.c.key.in_([row[3] for row in rows]), IS_ITEM)
    stored = set(map(tuple, connection.execute(same.where(item_rows.c.visit.in_({row[0] for row in rows})))))
    make_records(connection, [(row[-1], row[0], row[1]) for row in rows if row[:-1] in stored])
    _add_records(connection, [(*row, None, True) for row in rows if row[:-1] not in stored])
