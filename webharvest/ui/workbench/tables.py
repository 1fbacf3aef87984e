"""A table as the results pane shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from webharvest.extraction.records.values import as_text

MAX_ROWS = 200

_MAX_CELL = 2000


@dataclass(frozen=True, slots=True)
class ColumnView:
    name: str
    type: str | None = None
    rule: str | None = None


@dataclass(frozen=True, slots=True)
class TableView:
    id: str
    name: str
    columns: list[ColumnView]
    rows: list[list[str]]
    total: int
    # For each row, the request that opens its page, if a GET does.
    targets: list[dict[str, Any] | None] | None = None
    # The row, the column and what it seems to read instead, for each doubtful cell.
    doubts: Sequence[tuple[int, int, str]] = ()


def cell_text(value: Any) -> str:
    text = as_text(value)
    return text if len(text) <= _MAX_CELL else f"{text[:_MAX_CELL]}…"


def table_of(key: str, name: str, columns: list[ColumnView], rows: Sequence[Mapping[str, Any]]) -> TableView:
    cells = [[cell_text(row.get(column.name)) for column in columns] for row in rows[:MAX_ROWS]]
    return TableView(key, name, columns, cells, len(rows))
