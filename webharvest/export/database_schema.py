"""Makes and extends the tables of a result database. Nothing here drops a table, a column or a row."""

import itertools
import logging
import re
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import mysql, postgresql
from sqlalchemy.types import TypeEngine

from webharvest.errors import ExportError
from webharvest.export.database_url import name_of
from webharvest.export.survey import DECIMAL_DIGITS, DECIMAL_SCALE, Kind, TypedColumn
from webharvest.store.schema import key_of

logger = logging.getLogger(__name__)

KEY, CURRENT, HARVEST, EXPORTED_AT = "_key", "_current", "_harvest", "_exported_at"
# Every table has these after its own columns, and then the key.
STAMP = (TypedColumn(CURRENT, "bool"), TypedColumn(HARVEST, "text"), TypedColumn(EXPORTED_AT, "instant"))

_NAME_BYTES = 56  # PostgreSQL allows 63, and a column that is set aside gets a suffix
# Drivers take % for a placeholder, SQLAlchemy misreads a backtick, and MySQL refuses the others.
_NOT_IN_NAME = re.compile("[%`\0\U00010000-\U0010ffff]| $|^$")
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
# The kinds that an existing column can take, by the first class that its type is of. MariaDB's JSON is text.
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


def prepare(connection: sql.Connection, table: str, columns: Sequence[TypedColumn]) -> None:
    """Gives `table` all of `columns`, whose names are identifiers, and our own."""
    columns = [*columns, *STAMP]
    existing = existing_columns(connection, table)
    if not existing:
        declared = (sql.Column(column.name, _TYPES[_kind(column)], quote=True) for column in columns)
        key = sql.Column(KEY, _KEY_TYPE, primary_key=True)
        sql.Table(table, sql.MetaData(), *declared, key, quote=True, mysql_charset="utf8mb4").create(connection)
        return
    fold = str if connection.dialect.name == "postgresql" else str.lower
    types = {fold(name): found for name, found in existing.items()}
    alter = f"ALTER TABLE {quoted(connection, table)}"
    for column in columns:
        name = quoted(connection, column.name)
        if (found := types.get(fold(column.name))) is not None:
            if column.empty or _holds(found, _kind(column)):
                continue
            aside = next(free for n in itertools.count(1) if fold(free := f"{column.name}_old{n}") not in types)
            connection.exec_driver_sql(f"{alter} RENAME COLUMN {name} TO {quoted(connection, aside)}")
            logger.warning("%s.%s has a new type; its earlier values are in the column %s", table, column.name, aside)
        connection.exec_driver_sql(f"{alter} ADD COLUMN {name} {_TYPES[_kind(column)].compile(connection.dialect)}")


def _kind(column: TypedColumn) -> Kind:
    return "json" if column.many else column.kind


def _holds(found: TypeEngine[Any], kind: Kind) -> bool:
    if isinstance(found, postgresql.TIMESTAMP):
        return kind == ("instant" if found.timezone else "datetime")
    return kind in next((kinds for classes, kinds in _HOLDS if isinstance(found, classes)), ())
