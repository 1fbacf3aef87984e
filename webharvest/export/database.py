"""Brings a user's database up to date with the results."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sql

from webharvest.errors import ArgumentError
from webharvest.export import database_schema as schema
from webharvest.export.column_types import TypedColumn, column_types
from webharvest.export.database_catalog import Catalog
from webharvest.export.database_keys import RecordKeys, row_keys
from webharvest.export.database_loaders import LOADERS
from webharvest.export.database_url import open_engine, reporting
from webharvest.export.staging import writing
from webharvest.store.database import FILE_NAME
from webharvest.store.results.snapshot import VERSION_KEY, Results
from webharvest.values.tables import CHANGES, ERRORS, FILES, IMAGES, LINKS, PAGE_URL, PAGES, Table

_LOCK = "SELECT pg_advisory_xact_lock(hashtext('webharvest export'))"


def check_database(address: str, out: Path, home: Path, records: Sequence[Table]) -> None:
    """Raises ArgumentError or ExportError unless tables can be made. The test makes the table `errors`."""
    engine = open_engine(address, home)
    if engine.dialect.name == "sqlite" and Path(str(engine.url.database)).resolve() == (out / FILE_NAME).resolve():
        raise ArgumentError(f"db names the store itself, {out / FILE_NAME}; choose another file")
    with _transaction(engine) as connection:
        for name in schema.identifiers(table.name for table in (PAGES, LINKS, IMAGES, FILES, CHANGES, *records)):
            schema.existing_columns(connection, name)
        columns = [TypedColumn(name, "text") for name in ERRORS.names]
        schema.prepare(connection, Catalog(connection, ""), ERRORS.name, columns)


def write_database(
    results: Results, address: str, home: Path, harvest: str, former: Sequence[str] = ()
) -> dict[str, int]:
    """Upserts every row in one transaction, and returns the numbers of rows.

    Rows that an earlier export of the same `harvest` wrote, and this one did not, stay but are no longer current.
    `former` has the names that the harvest had before its folder was moved.
    """
    engine = open_engine(address, home)
    loader = LOADERS[engine.dialect.name]
    stamp = (True, harvest, datetime.now(UTC))
    tables = results.tables()
    with _transaction(engine) as connection:
        catalog = Catalog(connection, harvest)
        names = dict(zip((t.name for t in tables), schema.identifiers(t.name for t in tables), strict=True))
        loaders, record_keys = {}, {}
        # MySQL commits at every change of a table's shape, so all of those precede the first row.
        for table in tables:
            columns = schema.prepare(connection, catalog, names[table.name], column_types(results, table))
            loaders[table.name] = loader(connection, names[table.name], columns, stamp)
            if results.holds_records(table) and PAGE_URL.name in table.names:
                url_column = columns[table.names.index(PAGE_URL.name)].name
                record_keys[table.name] = RecordKeys(
                    connection, names[table.name], url_column, results.run.plan, (harvest, *former)
                )
        counts = dict.fromkeys(names, 0)
        for batch in results.batches(tables):
            if batch.rows:
                keys = row_keys(batch, results.run.plan.spider)
                if batch.table.name in record_keys:
                    keys = record_keys[batch.table.name].replace(keys, batch.owners)
                loaders[batch.table.name].load(batch.rows, keys)
                counts[batch.table.name] += len(batch.rows)
        for each in loaders.values():
            each.finish()
        for identifier in (*names.values(), *_dropped_tables(connection, catalog, names.values())):
            for name in (harvest, *former):
                _mark_not_current(connection, identifier, name, loader.adapt(stamp[-1]))
    return counts


@contextmanager
def _transaction(engine: sql.Engine) -> Iterator[sql.Connection]:
    if engine.dialect.name == "sqlite":
        with writing(folder := Path(str(engine.url.database)).parent):
            folder.mkdir(parents=True, exist_ok=True)
    with reporting(engine), engine.begin() as connection:
        if engine.dialect.name == "postgresql":
            connection.exec_driver_sql(_LOCK)
        elif engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


def _dropped_tables(connection: sql.Connection, catalog: Catalog, written: Iterable[str]) -> list[str]:
    """The tables of records that the harvest no longer has. A history is written only on request, and stays."""
    earlier = (table for table in catalog.tables() - set(written) if VERSION_KEY not in catalog.column_of_field(table))
    inspector = sql.inspect(connection)
    return [
        table
        for table in sorted(earlier)
        if inspector.has_table(table) and any(column["name"] == schema.KEY for column in inspector.get_columns(table))
    ]


def _mark_not_current(connection: sql.Connection, table: str, harvest: str, now: str) -> None:
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    connection.exec_driver_sql(
        f"UPDATE {schema.quoted(connection, table)} SET {schema.CURRENT} = false "
        f"WHERE {schema.CURRENT} AND {schema.EXPORTED_AT} <> {mark} AND {schema.HARVEST} = {mark}",
        (now, harvest),
    )
