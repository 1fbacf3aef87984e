"""Runs one statement for many rows."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Insert, Table


class BulkInsert:
    """An INSERT that SQLAlchemy compiles once for each dialect, and the driver runs on plain tuples.

    SQLAlchemy's own handling of parameters costs more for each row than SQLite takes to write it.
    """

    def __init__(self, table: Table, names: Sequence[str], build: Callable[[Connection], Insert] | None = None) -> None:
        self._names = list(names)
        self._build = build or (lambda _: table.insert())
        self._compiled: dict[str, Callable[[Connection, Sequence[Sequence[Any]]], int]] = {}

    def __call__(self, connection: Connection, rows: Sequence[Sequence[Any]]) -> int:
        """Returns how many rows were written."""
        if not rows:
            return 0
        dialect = connection.dialect.name
        if dialect not in self._compiled:
            self._compiled[dialect] = self._compile(connection)
        return self._compiled[dialect](connection, rows)

    def _compile(self, connection: Connection) -> Callable[[Connection, Sequence[Sequence[Any]]], int]:
        compiled = self._build(connection).inline().compile(dialect=connection.dialect, column_keys=self._names)
        sql, names, order = str(compiled), self._names, getattr(compiled, "positiontup", None)
        arrange: Callable[[Sequence[Any]], Any] = (
            itemgetter(*map(names.index, order)) if order else lambda row: dict(zip(names, row, strict=True))
        )
        options = {"preserve_rowcount": True}
        return lambda connection, rows: connection.exec_driver_sql(sql, list(map(arrange, rows)), options).rowcount
