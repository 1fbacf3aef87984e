"""Opens a store: an SQLite file, or one schema of a PostgreSQL database."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.schema import CreateSchema

from webharvest.errors import StoreError
from webharvest.store import history_schema, schema  # noqa: F401 (history_schema adds its tables to the metadata)

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

FILE_NAME = "harvest.db"
_WRITE_LOCK, _FINISH_LOCK = 1, 2


class Store:
    """`shared` is a PostgreSQL URL; without one the store is the SQLite file in `out`.

    Raises StoreError, here and from any block below, when the database fails.
    """

    def __init__(self, out: Path, spider: str, shared: str | None = None, *, create: bool = False) -> None:
        self.shared = shared is not None
        self._schema = f"webharvest_{spider}"
        if shared:
            self.engine = _postgresql(shared, self._schema)
            self.name = self.engine.url.set(drivername="postgresql", query={}).render_as_string()
        else:
            self.name = str(out / FILE_NAME)
            if not create and not (out / FILE_NAME).exists():
                raise StoreError(f"{self.name} does not exist; crawl first, or name the folder with -a out=")
            self.engine = _sqlite(self.name)
        self._check_format(create)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot, which never blocks a crawl."""
        with self._connect() as connection:
            if self.shared:
                connection.execution_options(isolation_level="REPEATABLE READ")
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, *, alone: bool = True, idle_limit: float = 600) -> Iterator[Connection]:
        """One transaction. Those that run `alone` take turns; the others must skip locked rows and never wait.

        A shared store ends a transaction that stays silent for `idle_limit` seconds, or a stopped process would
        hold up all the others.
        """
        with self._connect() as connection:
            if self.shared:
                limit = func.set_config("idle_in_transaction_session_timeout", f"{idle_limit * 1000:.0f}", True)
                turn = func.pg_advisory_xact_lock(func.hashtext(self._schema), _WRITE_LOCK)
                connection.execute(select(limit, turn) if alone else select(limit))
            else:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Lets one process at a time end a run. An SQLite store's folder is already locked by its only run."""
        if not self.shared:
            yield
            return
        with self._connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.execute(select(func.pg_advisory_lock(func.hashtext(self._schema), _FINISH_LOCK)))
            try:
                yield
            finally:
                connection.invalidate()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            passing = self.shared and not isinstance(error, DataError | IntegrityError | ProgrammingError)
            raise StoreError(f"the store {self.name} failed: {cause}", passing=passing) from error

    def _check_format(self, create: bool) -> None:
        with self.write() if create else self.read() as connection:
            if not inspect(connection).has_table(schema.version.name):
                if not create:
                    raise StoreError(f"{self.name} holds no harvest of this spider; crawl first")
                if self.shared:
                    connection.execute(CreateSchema(self._schema, if_not_exists=True))
                schema.metadata.create_all(connection, checkfirst=False)
                connection.execute(schema.version.insert().values(format=schema.FORMAT))
            found = connection.execute(select(schema.version.c.format)).scalar_one()
        if found != schema.FORMAT:
            raise StoreError(f"{self.name} has store format {found}, not {schema.FORMAT}; upgrade webharvest")


def upsert(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def database_time(connection: Connection) -> float:
    """The one clock that all machines share."""
    if connection.dialect.name == "sqlite":
        query = "SELECT (julianday('now') - 2440587.5) * 86400"
    else:
        query = "SELECT extract(epoch FROM clock_timestamp())"
    return float(connection.execute(text(query)).scalar_one())


def _sqlite(path: str) -> Engine:
    # isolation_level=None stops the driver from beginning transactions of its own.
    engine = create_engine(URL.create("sqlite", database=path), connect_args={"isolation_level": None, "timeout": 600})

    @event.listens_for(engine, "connect")
    def tune(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "cache_size=-20000", "wal_autocheckpoint=10000"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(address: str, schema_name: str) -> Engine:
    if not address.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise StoreError("store must be a PostgreSQL URL, such as postgresql://user:password@host/database")
    try:
        url = make_url(address).set(drivername="postgresql+psycopg")
        engine = create_engine(url, connect_args={"connect_timeout": 10}, pool_pre_ping=True)
    except ValueError:
        raise StoreError("the store's URL has a port that is not a number") from None
    except ImportError:
        raise StoreError("a shared store needs the PostgreSQL driver: pip install '.[postgresql]'") from None

    for index in (index for table in schema.metadata.tables.values() for index in table.indexes):
        index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]

    @event.listens_for(engine, "connect")
    def choose_schema(connection: Any, _: Any) -> None:
        quoted = engine.dialect.identifier_preparer.quote_identifier(schema_name)
        connection.execute("SELECT set_config('search_path', %s, false)", [quoted])
        connection.commit()

    return engine
