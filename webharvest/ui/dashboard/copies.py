"""Reads the copy of a table: an SQLite file in which any column can be sorted and filtered at once.

The store packs its rows, so it cannot do that itself. `copying` makes the copies. They can be deleted at any time.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from msgspec import Struct, msgpack

from webharvest.errors import ArgumentError, StoreError
from webharvest.export.cells import as_text
from webharvest.search.tokens import expression_of, fold, terms_of
from webharvest.store.schema import key_of
from webharvest.values.tables import NUMBER_TYPES, Column, Table

FOLDER = ".dashboard"
# The name under which the gallery is copied. No table can have it.
GALLERY = "<gallery>"

# Raise it with any change to the copies' form.
_FORMAT = 1
_COMPARED_LENGTH = 300
_CONDITION = re.compile(r'(?<!\S)([^\s"<>=!]+) *(<=|>=|!=|<|>|=)(?: *"([^"]*)"| *([^\s"]+)|$)')
# Up to this many matching rows are sorted. With more, it is quicker to go through the index of the sorted column.
_FEW = 10_000
_WITH_WORDS = "SELECT rowid FROM words WHERE words MATCH ?"
_HAS_WORDS = f"id IN ({_WITH_WORDS})"


class About(Struct, frozen=True):
    table: Table
    stamp: bytes  # of the store; empty while the copy has only the first rows
    made_at: float
    rows: int
    filled: list[int]  # how many rows have a value, for each column


class Row(NamedTuple):
    owner: bytes  # as in TableBatch
    cells: list[Any]


class _Test(NamedTuple):
    sql: str  # a condition with one parameter
    value: object


@dataclass(frozen=True, slots=True)
class Selection:
    """`filter` has words, and conditions such as `price<10`. `sort` is a column, with `-` before it to descend."""

    filter: str = ""
    site: str = ""
    sort: str = ""


def file_prefix(name: str) -> str:
    return f"{key_of(name).hex()[:16]}-{_FORMAT}"


def compared_form(column: Column, value: Any) -> float | str | None:
    """What a value is sorted and compared by. A list goes by its first value."""
    if type(value) is list:
        value = value[0] if value else None
    if value is None or value == "":
        return None
    if column.type in NUMBER_TYPES or type(value) in (int, float):
        try:
            return float(value)
        except (ValueError, TypeError):
            pass
    return fold(as_text(value)[:_COMPARED_LENGTH])


@contextmanager
def open_copy(out: Path, name: str) -> Iterator["Copy | None"]:
    """The newest copy of the table, if there is one. Raises StoreError, also from the block."""
    try:
        # A newer copy may replace one between the listing and the opening.
        for _ in range(2):
            if (path := max((out / FOLDER).glob(f"{file_prefix(name)}-*.db"), default=None)) and (
                connection := _connect(path)
            ):
                with closing(connection):
                    yield Copy(connection)
                return
        yield None
    except sqlite3.Error as error:
        raise StoreError(f"the copy of {name} failed: {error}; delete {out / FOLDER}, and it is made anew") from None


def _connect(path: Path) -> sqlite3.Connection | None:
    with suppress(sqlite3.OperationalError):
        return sqlite3.connect(f"{path.as_uri()}?immutable=1&mode=ro", uri=True)
    return None


class Copy:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self.about = msgpack.decode(self._execute("SELECT about FROM about").fetchone()[0], type=About)

    def select(self, selection: Selection, offset: int = 0, limit: int = -1) -> tuple[int, Iterator[Row]]:
        """The number of all the selected rows, and some of them. Raises ArgumentError for a filter with a mistake."""
        tests = self._tests(selection)
        # One row after another is read more quickly than many rows through an index.
        leading = next((test for test in tests if len(tests) == 1 or self._count([test], test, _FEW + 1) <= _FEW), None)
        total = self._count(tests, leading) if tests else self.about.rows
        names, order = self.about.table.names, "1"
        if (name := selection.sort.removeprefix("-")) in names:
            direction = "DESC" if selection.sort.startswith("-") else "ASC"
            order = f"{'+' * (total <= _FEW)}c{names.index(name)} {direction} NULLS LAST, id {direction}"
        if total > _FEW and (order != "1" or not (leading and leading.sql == _HAS_WORDS)):
            leading = None
        query = f"{_ids(tests, leading, alone=order == '1')} ORDER BY {order} LIMIT ? OFFSET ?"
        numbers = self._execute(query, [*(test.value for test in tests), limit, offset]) if total else ()
        return total, (self._row(number) for (number,) in numbers)

    def _row(self, number: int) -> Row:
        owner, cells = self._execute("SELECT owner, cells FROM cells WHERE id = ?", (number,)).fetchone()
        return Row(owner, orjson.loads(cells))

    def _count(self, tests: list[_Test], leading: _Test | None, most: int | None = None) -> int:
        query = f"SELECT count(*) FROM ({_ids(tests, leading, alone=True)}{f' LIMIT {most}' if most else ''})"
        return int(self._execute(query, [test.value for test in tests]).fetchone()[0])

    def _tests(self, selection: Selection) -> list[_Test]:
        tests = [_Test("site = ?", selection.site)] if selection.site else []
        columns = {fold(column.name): (number, column) for number, column in enumerate(self.about.table.columns)}

        def take(found: re.Match[str]) -> str:
            if found[1] not in columns:
                return found[0]
            (number, column), written = columns[found[1]], found[3] or found[4] or ""
            value = compared_form(column, written)
            if column.type in NUMBER_TYPES and isinstance(value, str):
                raise ArgumentError(f'{column.name} holds numbers, and "{written}" is none; write it as in 1200.50')
            operator = {"=": "IS", "!=": "IS NOT"}.get(found[2], found[2])
            tests.append(_Test(f"c{number} {operator} ?", value))
            return " "

        if words := _CONDITION.sub(take, fold(selection.filter)).strip():
            begun = (expression_of([f"{term.rstrip('*')}*"]) for term in terms_of(words))
            tests.append(_Test(_HAS_WORDS, " AND ".join(begun)))
        return tests


def _ids(tests: list[_Test], leading: _Test | None, *, alone: bool) -> str:
    """A query for the rows that pass the tests. With `alone`, it need give no column but their ids.

    Only the `leading` test uses its index. A plus sign keeps SQLite from using the others'.
    """
    if alone and [test.sql for test in tests] == [_HAS_WORDS]:
        return _WITH_WORDS
    conditions = (test.sql if test is leading else f"+{test.sql}" for test in tests)
    return f"SELECT id FROM compared WHERE {' AND '.join(conditions) or 1}"
