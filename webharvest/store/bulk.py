"""Runs one statement for many rows."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Insert, Table, Update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class _Bulk:
    """A statement that SQLAlchemy compiles once for each dialect, and the driver runs on plain tuples.

    SQLAlchemy's own handling of parameters costs more for each row than SQLite takes to write it.
    """

    def __init__(self, names: Sequence[str], build: Callable[[Connection], Insert | Update]) -> None:
        self._names = list(names)
        self._build = build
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

        def by_name(row: Sequence[Any]) -> dict[str, Any]:
            return dict(zip(names, row, strict=True))

        arrange: Any = by_name if not order else tuple if order == names else itemgetter(*map(names.index, order))
        options = {"preserve_rowcount": True}
        return lambda connection, rows: connection.exec_driver_sql(sql, list(map(arrange, rows)), options).rowcount


class BulkInsert(_Bulk):
    """`build` makes the statement if it is no plain INSERT. For a plain one, PostgreSQL gets the faster COPY."""

    def __init__(self, table: Table, names: Sequence[str], build: Callable[[Connection], Insert] | None = None) -> None:
        super().__init__(names, build or (lambda _: table.insert()))
        columns = ", ".join(f'"{name}"' for name in names)
        self._copy = None if build else f'COPY "{table.name}" ({columns}) FROM STDIN'

    def __call__(self, connection: Connection, rows: Sequence[Sequence[Any]]) -> int:
        if not (rows and self._copy and connection.dialect.name == "postgresql"):
            return super().__call__(connection, rows)
        failure = connection.dialect.loaded_dbapi.Error
        driver: Any = connection.connection.driver_connection
        try:
            with driver.cursor() as cursor, cursor.copy(self._copy) as copy:
                for row in rows:
                    copy.write_row(tuple(row))
        except failure as error:
            raise DBAPIError.instance(self._copy, None, error, failure) from error
        return len(rows)


class BulkUpdate(_Bulk):
    """`names` are the columns to set, and the bound parameters of `where`."""

    def __init__(self, table: Table, names: Sequence[str], *where: ColumnElement[bool]) -> None:
        super().__init__(names, lambda _: table.update().where(*where))


class RowAddress(FunctionElement[Any]):
    """The fastest way back to a row within one transaction: its rowid in SQLite, and else its primary key."""

    inherit_cache = True

    def __init__(self, table: Table) -> None:
        super().__init__(*table.primary_key)


@compiles(RowAddress)
def _compile_address(address: RowAddress, compiler: SQLCompiler, **options: Any) -> str:
    (key,) = address.clauses
    return f"{key.table.name}.rowid" if compiler.dialect.name == "sqlite" else compiler.process(key, **options)
