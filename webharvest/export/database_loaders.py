"""The fastest upsert that each kind of database has."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection

from webharvest.export.cells import as_json
from webharvest.export.column_types import TypedColumn
from webharvest.export.database_schema import KEY, OVERFLOW, STAMP, overflow_key, quoted, virtual_columns

# An escaped backslash is matched too, so that the text `\u0000` after one is left alone.
_NUL_IN_JSON = re.compile(r"(\\\\)|\\u0000")


class Loader:
    """Upserts rows into one table, inside the caller's transaction."""

    def __init__(
        self, connection: Connection, table: str, columns: Sequence[TypedColumn], stamp: Sequence[Any]
    ) -> None:
        self._connection = connection
        self._table = quoted(connection, table)
        self._columns = columns
        self._stamp = [self.adapt(value) for value in stamp]
        self._names = [quoted(connection, name) for name in (*(column.name for column in (*columns, *STAMP)), KEY)]

    @property
    def _listed(self) -> str:
        return ", ".join(self._names)

    def load(self, rows: Sequence[Sequence[Any]], keys: Sequence[str]) -> None:
        values = map(self._cells, self._columns, zip(*rows, strict=True))
        self._send(zip(*values, *([value] * len(rows) for value in self._stamp), keys, strict=True))

    def finish(self) -> None:
        """After this the table has every row loaded."""

    @staticmethod
    def adapt(value: Any) -> Any:
        """A Python value as the driver wants it."""
        return value

    def _cells(self, column: TypedColumn, values: Sequence[Any]) -> Sequence[Any]:
        if column.many:
            return [None if value is None else as_json(value) for value in values]
        converted = column.convert_all(values)
        return converted if column.kind == "text" else list(map(self.adapt, converted))

    def _send(self, rows: Iterable[tuple[Any, ...]]) -> None:
        raise NotImplementedError

    def _on_conflict(self) -> str:
        return f"ON CONFLICT ({KEY}) DO UPDATE SET " + ", ".join(f"{n} = excluded.{n}" for n in self._names[:-1])

    def _insert(self, placeholder: str) -> str:
        return f"INSERT INTO {self._table} ({self._listed}) VALUES ({', '.join([placeholder] * len(self._names))})"


class SQLiteLoader(Loader):
    @staticmethod
    def adapt(value: Any) -> Any:
        if isinstance(value, Decimal):
            # SQLite makes a float of any number. It leaves alone the digits that a float would round, given as bytes.
            digits = format(value, "f")
            return digits if Decimal(repr(float(value))) == value else digits.encode()
        return value.isoformat() if isinstance(value, date) else value

    def _send(self, rows: Iterable[tuple[Any, ...]]) -> None:
        self._connection.exec_driver_sql(f"{self._insert('?')} {self._on_conflict()}", list(rows))


class MySQLLoader(Loader):
    """Packs the values of virtual columns into the column OVERFLOW."""

    def __init__(
        self, connection: Connection, table: str, columns: Sequence[TypedColumn], stamp: Sequence[Any]
    ) -> None:
        super().__init__(connection, table, columns, stamp)
        virtual = virtual_columns(connection, table)
        self._packed = {n: overflow_key(column) for n, column in enumerate(columns) if column.name.lower() in virtual}
        self._names = [name for n, name in enumerate(self._names) if n not in self._packed]
        self._updates = [f"{name} = VALUES({name})" for name in self._names[:-1]]
        if self._packed:
            self._names.append(OVERFLOW)
            # The values of fields that the template no longer has stay, as they do in ordinary columns.
            paths = ", ".join(f"'$.{key}'" for key in self._packed.values())
            kept = f"JSON_REMOVE(COALESCE({OVERFLOW}, '{{}}'), {paths})"
            self._updates.append(f"{OVERFLOW} = JSON_MERGE_PATCH({kept}, VALUES({OVERFLOW}))")

    @staticmethod
    def adapt(value: Any) -> Any:
        return value.replace(tzinfo=None).isoformat(" ") if isinstance(value, datetime) else value

    def _send(self, rows: Iterable[tuple[Any, ...]]) -> None:
        statement = f"{self._insert('%s')} ON DUPLICATE KEY UPDATE {', '.join(self._updates)}"
        self._connection.exec_driver_sql(statement, list(map(self._pack, rows) if self._packed else rows))

    def _pack(self, row: tuple[Any, ...]) -> tuple[Any, ...]:
        packed = {key: row[n] for n, key in self._packed.items() if row[n] is not None}
        return *(value for n, value in enumerate(row) if n not in self._packed), as_json(packed)


class PostgreSQLLoader(Loader):
    """COPY cannot upsert, so rows for a table that already has some pass through a temporary one."""

    def __init__(
        self, connection: Connection, table: str, columns: Sequence[TypedColumn], stamp: Sequence[Any]
    ) -> None:
        super().__init__(connection, table, columns, stamp)
        self._target = self._table
        if connection.exec_driver_sql(f"SELECT 1 FROM {self._table} LIMIT 1").first():
            self._target = quoted(connection, f"_new {table}")
            like = f"SELECT {self._listed} FROM {self._table} WITH NO DATA"
            connection.exec_driver_sql(f"CREATE TEMPORARY TABLE {self._target} ON COMMIT DROP AS {like}")

    def finish(self) -> None:
        if self._target != self._table:
            rows = f"SELECT {self._listed} FROM {self._target}"
            self._connection.exec_driver_sql(f"INSERT INTO {self._table} ({self._listed}) {rows} {self._on_conflict()}")

    @staticmethod
    def adapt(value: Any) -> Any:
        return value.isoformat() if isinstance(value, date) else value

    def _cells(self, column: TypedColumn, values: Sequence[Any]) -> Sequence[Any]:
        """PostgreSQL holds NUL in neither text nor JSON. It becomes U+FFFD, as in a browser."""
        cells = super()._cells(column, values)
        if column.many or column.kind == "json":
            return [cell and _NUL_IN_JSON.sub(lambda found: found[1] or "\ufffd", cell) for cell in cells]
        if column.kind == "text" and "\0" in "".join(filter(None, cells)):
            return [cell and cell.replace("\0", "\ufffd") for cell in cells]
        return cells

    def _send(self, rows: Iterable[tuple[Any, ...]]) -> None:
        cursor: Any = self._connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {self._target} ({self._listed}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


LOADERS: dict[str, type[Loader]] = {"sqlite": SQLiteLoader, "mysql": MySQLLoader, "postgresql": PostgreSQLLoader}
