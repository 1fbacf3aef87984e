"""Finds the type that holds every value of each column, for the outputs whose columns have types.

The type in the template is not enough: a user's pipeline can put anything in a field, and Parquet must know the
scale of its decimals before the first row.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Literal

from webharvest.export.cells import as_json, as_text
from webharvest.store.results.snapshot import Results
from webharvest.values.tables import Column, Table

# An `instant` is a date and time with a zone.
Kind = Literal["text", "int", "float", "decimal", "date", "datetime", "instant", "bool", "json"]

DECIMAL_DIGITS, DECIMAL_SCALE = 38, 18
_DECIMAL = re.compile(rf"-?[0-9]{{1,{DECIMAL_DIGITS - DECIMAL_SCALE}}}(\.[0-9]{{1,{DECIMAL_SCALE}}})?")


@dataclass(frozen=True, slots=True)
class TypedColumn:
    name: str
    kind: Kind
    many: bool = False
    scale: int = 0
    empty: bool = False  # no value confirmed the kind

    def convert(self, value: Any) -> Any:
        """A JSON value as the Python value of the column's kind. The kind `json` gives JSON text."""
        if value is None:
            return None
        convert = _CONVERTERS[self.kind]
        return [None if part is None else convert(part) for part in value] if self.many else convert(value)

    def convert_all(self, values: Sequence[Any]) -> Sequence[Any]:
        if self.kind == "text" and set(map(type, values)) <= {str, type(None)}:
            return values
        return list(map(self.convert if self.many or None in values else _CONVERTERS[self.kind], values))


def _exactly(wanted: type, holds: Callable[[Any], bool] = lambda _: True) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if type(value) is not wanted or not holds(value):
            raise ValueError(value)
        return value

    return check


def _float(value: Any) -> float:
    if type(value) not in (int, float) or float(value) != value:
        raise ValueError(value)
    return float(value)


def _decimal(value: Any) -> Decimal:
    if not _DECIMAL.fullmatch(digits := as_text(value)):
        raise ValueError(value)
    return Decimal(digits)


def _datetime(value: Any) -> datetime:
    if (moment := datetime.fromisoformat(value)).tzinfo:
        raise ValueError(value)
    return moment


def _instant(value: Any) -> datetime:
    if not (moment := datetime.fromisoformat(value)).tzinfo:
        raise ValueError(value)
    return moment.astimezone(UTC)


_CONVERTERS: dict[Kind, Callable[[Any], Any]] = {
    "text": as_text,
    "int": _exactly(int, lambda value: -(2**63) <= value < 2**63),
    "float": _float,
    "decimal": _decimal,
    "date": date.fromisoformat,
    "datetime": _datetime,
    "instant": _instant,
    "bool": _exactly(bool),
    "json": as_json,
}
# The kinds to try for a column's type, the best first.
_CANDIDATES: dict[str, tuple[Kind, ...]] = {
    "int": ("int",),
    "decimal": ("decimal",),
    "price": ("decimal",),
    "date": ("date",),
    "datetime": ("instant", "datetime"),
    "bool": ("bool",),
    "json": ("text", "bool", "int", "float"),
}


class _TypeCheck:
    """Narrows the kinds that a column may have, as its values are added."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._kinds = _CANDIDATES.get(column.type, ("text",))
        self._scale = 0
        self._empty = True
        self._lists = column.many

    def add(self, values: Iterable[Any]) -> None:
        present = [value for value in values if value is not None]
        self._empty &= not present
        self._lists &= all(isinstance(value, list) for value in present)
        if self._lists:
            present = [part for value in present for part in value if part is not None]
        self._kinds = tuple(kind for kind in self._kinds if _fits(kind, present))
        if "decimal" in self._kinds:
            self._scale = max([self._scale, *(len(as_text(value).partition(".")[2]) for value in present)])

    def result(self) -> TypedColumn:
        column = self._column
        if self._lists != column.many or (column.type == "json" and not self._kinds):
            return TypedColumn(column.name, "json")
        return TypedColumn(column.name, (*self._kinds, "text")[0], column.many, self._scale, self._empty)


def _fits(kind: Kind, values: list[Any]) -> bool:
    if kind == "text":
        return set(map(type, values)) <= {str}
    try:
        list(map(_CONVERTERS[kind], values))
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def column_types(results: Results, table: Table) -> Sequence[TypedColumn]:
    """The type of each column. One with a value that its declared type cannot hold becomes text."""
    checks = {n: _TypeCheck(c) for n, c in enumerate(table.columns) if c.many or c.type in _CANDIDATES}
    if checks:
        for batch in results.batches([table]):
            for number, check in checks.items():
                check.add(row[number] for row in batch.rows)
    return [checks[n].result() if n in checks else TypedColumn(name, "text") for n, name in enumerate(table.names)]
