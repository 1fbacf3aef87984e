"""Brings a user's database up to date with the results."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path

import orjson
import sqlalchemy as sql

from webharvest.errors import ArgumentError
from webharvest.export import database_schema as schema
from webharvest.export.column_types import TypedColumn, column_types
from webharvest.export.database_catalog import Catalog
from webharvest.export.database_loaders import LOADERS
from webharvest.export.database_url import open_engine, reporting
from webharvest.export.staging import writing
from webharvest.store.database import FILE_NAME
from webharvest.store.results.snapshot import VERSION_KEY, Results, TableBatch
from webharvest.values.tables import CHANGES, ERRORS, FILES, IMAGES, LINKS, PAGES, Table

# How many leading columns tell apart the rows of one page. Any other table has one row for each owner.
_IDENTIFYING = {LINKS.name: 3, IMAGES.name: 2}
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


def write_database(results: Results, address: str, home: Path, harvest: str) -> dict[str, int]:
    """Upserts every row in one transaction, and returns the numbers of rows.

    Rows that an earlier export of the same `harvest` wrote, and this one did not, stay but are no longer current.
    """
    engine = open_engine(address, home)
    loader = LOADERS[engine.dialect.name]
    stamp = (True, harvest, datetime.now(UTC))
    tables = results.tables()
    with _transaction(engine) as connection:
        catalog = Catalog(connection, harvest)
        names = dict(zip((t.name for t in tables), schema.identifiers(t.name for t in tables), strict=True))
        loaders = {}
        # MySQL commits at every change of a table's shape, so all of those precede the first row.
        for table in tables:
            columns = schema.prepare(connection, catalog, names[table.name], column_types(results, table))
            loaders[table.name] = loader(connection, names[table.name], columns, stamp)
        counts = dict.fromkeys(names, 0)
        for batch in results.batches(tables):
            if batch.rows:
                loaders[batch.table.name].load(batch.rows, _keys(batch, results.run.plan.spider))
                counts[batch.table.name] += len(batch.rows)
        for each in loaders.values():
            each.finish()
        for identifier in (*names.values(), *_dropped_tables(connection, catalog, names.values())):
            _mark_not_current(connection, identifier, harvest, loader.adapt(stamp[-1]))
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


def _keys(batch: TableBatch, spider: str) -> list[str]:
    """The key of each row. A link or image keeps its key when others come or go; a page's keys sort together."""
    width = _IDENTIFYING.get(batch.table.name)
    if width is None:
        return [_digest(spider.encode() + owner, 16) for owner in batch.owners]
    pages = {owner: _digest(spider.encode() + owner, 8) for owner in set(batch.owners)}
    seen: Counter[str] = Counter()
    keys = []
    for owner, row in zip(batch.owners, batch.rows, strict=True):
        key = pages[owner] + _digest(orjson.dumps(row[1:width]), 8)
        repeats = seen[key] = seen.get(key, 0) + 1
        keys.append(key if repeats == 1 else pages[owner] + _digest(f"{key} {repeats}".encode(), 8))
    return keys


def _digest(identity: bytes, size: int) -> str:
    return blake2b(identity, digest_size=size).hexdigest()


def _mark_not_current(connection: sql.Connection, table: str, harvest: str, now: str) -> None:
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    connection.exec_driver_sql(
        f"UPDATE {schema.quoted(connection, table)} SET {schema.CURRENT} = false "
        f"WHERE {schema.CURRENT} AND {schema.EXPORTED_AT} <> {mark} AND {schema.HARVEST} = {mark}",
        (now, harvest),
    )
