"""Makes and extends the tables of a result database. Nothing here drops a table, a column or a row."""

import itertools
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import mysql, postgresql
from sqlalchemy.types import TypeEngine

from webharvest.errors import ExportError
from webharvest.export.column_types import DECIMAL_DIGITS, DECIMAL_SCALE, Kind, TypedColumn
from webharvest.export.database_catalog import Catalog
from webharvest.export.database_url import name_of
from webharvest.store.schema import key_of

logger = logging.getLogger(__name__)

KEY, CURRENT, HARVEST, EXPORTED_AT = "_key", "_current", "_harvest", "_exported_at"
# Every table has these after its own columns, and then the key.
STAMP = (TypedColumn(CURRENT, "bool"), TypedColumn(HARVEST, "text"), TypedColumn(EXPORTED_AT, "instant"))

# A row of MySQL holds 8,126 bytes, and each text or JSON column can take 41 of them. So in a table with many such
# columns, the later ones are virtual: their values are kept together in this one JSON column.
OVERFLOW = "_overflow"
_MOST_STORED_TEXTS = 150

_NAME_BYTES = 56  # PostgreSQL allows 63, and a column that is set aside gets a suffix
# Drivers take % for a placeholder, SQLAlchemy misreads a backtick, and MySQL refuses the others.
_NOT_IN_NAME = re.compile("[%`\0\U00010000-\U0010ffff]| $|^$")
_SYSTEM_COLUMNS = {
    "postgresql": ("tableoid", "xmin", "xmax", "cmin", "cmax", "ctid"),
    "mysql": ("db_row_id", "db_trx_id", "db_roll_ptr"),
}
_KEY_TYPE = (
    sql.String(32)
    .with_variant(sql.String(32, collation="C"), "postgresql")
    .with_variant(mysql.CHAR(32, charset="ascii"), "mysql")
)
_TYPES: dict[Kind, TypeEngine[Any]] = {
    "text": sql.Text().with_variant(mysql.LONGTEXT(), "mysql"),
    "int": sql.BigInteger(),
    "float": sql.Double(),
    "decimal": sql.Numeric().with_variant(sql.Numeric(DECIMAL_DIGITS, DECIMAL_SCALE), "mysql"),
    "date": sql.Date(),
    "datetime": sql.DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql"),
    "instant": sql.DateTime(timezone=True).with_variant(mysql.DATETIME(fsp=6), "mysql"),
    "bool": sql.Boolean(),
    "json": sql.JSON().with_variant(postgresql.JSONB(), "postgresql"),
}
# The kinds that an existing column can take, by the first class that its type is of.
_HOLDS: tuple[tuple[type | tuple[type, ...], set[Kind]], ...] = (
    ((sql.Boolean, mysql.TINYINT), {"bool"}),
    (sql.Integer, {"int"}),
    (sql.Float, {"float"}),
    (sql.Numeric, {"decimal", "int"}),
    (sql.Date, {"date"}),
    (sql.DateTime, {"datetime", "instant"}),
    (sql.JSON, {"json"}),
    (sql.String, {"text", "json"}),
)


def identifiers(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Names that all three databases accept and tell apart. One that is too long or taken ends in a digest."""
    used = {name.lower() for name in taken}
    chosen = []
    for original in names:
        name = _NOT_IN_NAME.sub("_", original)
        if name.lower() in used or len(name.encode()) > _NAME_BYTES:
            name = f"{name.encode()[: _NAME_BYTES - 7].decode(errors='ignore')}_{key_of(original).hex()[:6]}"
        used.add(name.lower())
        chosen.append(name)
    return chosen


def quoted(connection: sql.Connection, name: str) -> str:
    return connection.dialect.identifier_preparer.quote_identifier(name)


def existing_columns(connection: sql.Connection, table: str) -> dict[str, TypeEngine[Any]]:
    """Empty if there is no such table. Raises ExportError if the table is not one of ours."""
    inspector = sql.inspect(connection)
    if not inspector.has_table(table):
        return {}
    columns = {column["name"]: column["type"] for column in inspector.get_columns(table)}
    if KEY not in columns:
        raise ExportError(
            f'the database {name_of(connection.engine)} has a table "{table}" that webharvest did not make; '
            "rename it, or name another database"
        )
    return columns


def virtual_columns(connection: sql.Connection, table: str) -> set[str]:
    """The names, in lower case, of a MySQL table's columns whose values are kept in OVERFLOW."""
    query = (
        "SELECT lower(column_name) FROM information_schema.columns "
        "WHERE table_schema = database() AND table_name = %s AND instr(generation_expression, %s)"
    )
    return set(connection.exec_driver_sql(query, (table, OVERFLOW)).scalars())


def overflow_key(column: TypedColumn) -> str:
    """The key in OVERFLOW that holds a virtual column's value."""
    return "c" + key_of(f"{column.name.lower()} {_kind(column)}").hex()[:12]


def prepare(
    connection: sql.Connection, catalog: Catalog, table: str, fields: Sequence[TypedColumn]
) -> list[TypedColumn]:
    """Gives `table` a column for each field, and our own. Returns the fields under the names of their columns."""
    reserved = (KEY, OVERFLOW, *(column.name for column in STAMP), *_SYSTEM_COLUMNS.get(connection.dialect.name, ()))
    names = identifiers((field.name for field in fields), reserved)
    columns = [replace(field, name=name) for field, name in zip(fields, names, strict=True)]
    if not (existing := existing_columns(connection, table)):
        first = columns[:_MOST_STORED_TEXTS] if connection.dialect.name == "mysql" else columns
        declared = (sql.Column(column.name, _TYPES[_kind(column)], quote=True) for column in (*first, *STAMP))
        key = sql.Column(KEY, _KEY_TYPE, primary_key=True)
        sql.Table(table, sql.MetaData(), *declared, key, quote=True, mysql_charset="utf8mb4").create(connection)
        existing = existing_columns(connection, table) if first != columns else {}
    if existing:
        placer = _ColumnPlacer(connection, catalog, table, existing, names)
        columns = list(map(placer.place, columns))
        for column in STAMP:
            if column.name not in existing:
                placer.add(column)
    catalog.record(table, {name: column.name for name, column in zip(names, columns, strict=True)})
    return columns


class _ColumnPlacer:
    """Finds or adds a column for each field, in a table that exists."""

    def __init__(
        self,
        connection: sql.Connection,
        catalog: Catalog,
        table: str,
        existing: dict[str, TypeEngine[Any]],
        fields: Sequence[str],
    ) -> None:
        self._connection = connection
        self._table = table
        self._harvest = catalog.harvest
        self._fold: Callable[[str], str] = str if connection.dialect.name == "postgresql" else str.lower
        self._types = {self._fold(name): found for name, found in existing.items()}
        self._ours = set(map(self._fold, catalog.columns(table)))
        self._places = catalog.column_of_field(table)
        self._fields = set(map(self._fold, fields))
        self._texts = sum(isinstance(found, sql.Text | mysql.LONGTEXT | sql.JSON) for found in existing.values())

    def place(self, field: TypedColumn) -> TypedColumn:
        """Returns the field under its column's name. It avoids columns that hold other people's values."""
        numbered = (f"{field.name}_{number}" for number in itertools.count(2))
        others = (name for name in numbered if self._fold(name) not in self._fields)
        usual = self._places.get(field.name, field.name)
        if usual != field.name and self._fold(usual) in self._fields:
            usual = field.name
        name = next(name for name in itertools.chain([usual], others) if self._make_room(replace(field, name=name)))
        if name != usual:
            logger.warning("%s.%s holds other values; the field goes to the column %s", self._table, usual, name)
        return replace(field, name=name)

    def add(self, column: TypedColumn) -> None:
        kind = _TYPES[_kind(column)].compile(self._connection.dialect)
        if self._connection.dialect.name == "mysql" and _kind(column) in ("text", "json") and column not in STAMP:
            self._texts += 1
            if self._texts > _MOST_STORED_TEXTS:
                if OVERFLOW not in self._types:
                    self._alter(f"ADD COLUMN {OVERFLOW} JSON")
                    self._types[OVERFLOW] = sql.JSON()
                value = f"JSON_UNQUOTE(JSON_EXTRACT({OVERFLOW}, '$.{overflow_key(column)}'))"
                kind += f" GENERATED ALWAYS AS ({value}) VIRTUAL"
        self._alter(f"ADD COLUMN {quoted(self._connection, column.name)} {kind}")

    def _make_room(self, column: TypedColumn) -> bool:
        """Adds or frees a column of this name and kind. Returns False if the name is in use for other values."""
        name = column.name
        if (found := self._types.get(self._fold(name))) is not None:
            if self._fold(name) not in self._ours and self._has_values(name):
                return False
            if column.empty or _holds(found, _kind(column)):
                return True
            if self._has_values(name, sql.column(CURRENT, sql.Boolean), sql.column(HARVEST) != self._harvest):
                return False
            aside = next(free for n in itertools.count(1) if self._fold(free := f"{name}_old{n}") not in self._types)
            self._alter(f"RENAME COLUMN {quoted(self._connection, name)} TO {quoted(self._connection, aside)}")
            logger.warning("%s.%s has a new type; its earlier values are in the column %s", self._table, name, aside)
        self.add(column)
        return True

    def _has_values(self, name: str, *among: sql.ColumnElement[bool]) -> bool:
        table, column = (sql.quoted_name(each, quote=True) for each in (self._table, name))
        rows = sql.select(1).select_from(sql.table(table)).where(sql.column(column).is_not(None), *among)
        return self._connection.scalar(rows.limit(1)) is not None

    def _alter(self, change: str) -> None:
        self._connection.exec_driver_sql(f"ALTER TABLE {quoted(self._connection, self._table)} {change}")


def _kind(column: TypedColumn) -> Kind:
    return "json" if column.many else column.kind


def _holds(found: TypeEngine[Any], kind: Kind) -> bool:
    if isinstance(found, postgresql.TIMESTAMP):
        return kind == ("instant" if found.timezone else "datetime")
    # MariaDB's JSON is text of this collation, with a constraint that refuses any other.
    if isinstance(found, mysql.LONGTEXT) and found.collation == "utf8mb4_bin":
        return kind == "json"
    return kind in next((kinds for classes, kinds in _HOLDS if isinstance(found, classes)), ())
