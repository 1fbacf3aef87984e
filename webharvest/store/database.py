"""Opens a store: an SQLite file, or one schema of a PostgreSQL database."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.schema import CreateSchema

from webharvest.errors import StoreError
from webharvest.store import schema
from webharvest.store.history_schema import metadata

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

FILE_NAME = "harvest.db"
# No prepared statements, which PgBouncer may not keep. Text is UTF-8 even if the database is SQL_ASCII.
POSTGRESQL_OPTIONS = {"connect_timeout": 10, "client_encoding": "utf8", "prepare_threshold": None}
_WRITE_LOCK, _FINISH_LOCK, _TURN_LOCK = 1, 2, 3
_OLDEST_SQLITE = (3, 35)

WriteLock = Literal["exclusive", "shared", None]


class Store:
    """The PostgreSQL store at the URL `shared`, or else the SQLite file in `out`. An older format is migrated.

    With `create`, a missing store is made; for SQLite the caller must then hold the folder's lock.
    Raises StoreError, here and from any block below, when the database fails.
    """

    def __init__(self, out: Path, spider: str, shared: str | None = None, *, create: bool = False) -> None:
        self.shared = shared is not None
        # What another process needs to open the same store.
        self.arguments = (str(out), spider, shared)
        self._schema = f"webharvest_{spider}"
        if shared:
            self.engine = _postgresql(shared, self._schema)
            self.name = self.engine.url.set(drivername="postgresql", query={}).render_as_string()
        else:
            self.name = str(out / FILE_NAME)
            if not create and not (out / FILE_NAME).exists():
                raise StoreError(f"{self.name} does not exist; crawl first, or name the folder with -a out=")
            self.engine = _sqlite(self.name)
        # What result databases call this store.
        self.place = self.name if shared else str(Path(self.name).resolve())
        self._prepare(create)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that reads one consistent snapshot. It never blocks a crawl."""
        with self._connect() as connection:
            if self.shared:
                connection.execution_options(isolation_level="REPEATABLE READ")
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, *, lock: WriteLock = "exclusive", idle_limit: float = 600) -> Iterator[Connection]:
        """One transaction. SQLite runs one at a time; in PostgreSQL, `lock` says how it holds the write lock.

        With "shared" it may write only what belongs to its own leases, until it calls `take_turn`. With None it must
        skip locked rows and never wait.

        PostgreSQL ends it after `idle_limit` idle seconds, so that a stopped process does not block the others.
        """
        with self._connect() as connection:
            if self.shared:
                limit = func.set_config("idle_in_transaction_session_timeout", f"{idle_limit * 1000:.0f}", True)
                take = func.pg_advisory_xact_lock_shared if lock == "shared" else func.pg_advisory_xact_lock
                locks = [take(func.hashtext(self._schema), _WRITE_LOCK)] if lock else []
                connection.execute(select(limit, *locks))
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
            # The lock lasts for an open transaction, because a pooler such as PgBouncer keeps no session.
            no_limit = func.set_config("idle_in_transaction_session_timeout", "0", True)
            connection.execute(select(no_limit, func.pg_advisory_xact_lock(func.hashtext(self._schema), _FINISH_LOCK)))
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

    def _prepare(self, create: bool) -> None:
        with self.read() as connection:
            if self._format(connection, create) == schema.FORMAT:
                return
        with self.write() as connection:
            # Another process may have created or migrated the store while this one waited for the lock.
            if (found := self._format(connection, create)) is None:
                if self.shared:
                    connection.execute(CreateSchema(self._schema, if_not_exists=True))
                metadata.create_all(connection, checkfirst=False)
                connection.execute(schema.version.insert().values(format=schema.FORMAT))
            elif found < schema.FORMAT:
                from webharvest.store.migrations import migrate

                if (self.shared or not create) and count_workers(connection):
                    raise StoreError(f"an older webharvest is crawling into {self.name}; let it end, and try again")
                migrate(connection, found, self.place)

    def _format(self, connection: Connection, create: bool) -> int | None:
        if not inspect(connection).has_table(schema.version.name):
            if create:
                return None
            raise StoreError(f"{self.name} holds no harvest of this spider; crawl first")
        found: int = connection.execute(select(schema.version.c.format)).scalar_one()
        if found > schema.FORMAT:
            raise StoreError(f"{self.name} has store format {found}, not {schema.FORMAT}; upgrade webharvest")
        return found


def take_turn(connection: Connection) -> None:
    """Waits until no other transaction has the turn, and keeps it to the end of this one."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(func.current_schema()), _TURN_LOCK)))


def upsert(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def put_rows(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Inserts the rows. Where the table has a row with the same primary key, the given columns replace its own."""
    if rows:
        insert = upsert(connection, table)
        values = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
        connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=values), rows)


def count_workers(connection: Connection) -> int:
    """How many workers have a lease that has not expired."""
    alive = schema.workers.c.expires_at >= database_time(connection)
    return connection.execute(select(func.count()).where(alive)).scalar_one()


def database_time(connection: Connection) -> float:
    """The database's clock, as Unix time. All machines that share a store use it for leases and delays."""
    if connection.dialect.name == "sqlite":
        query = "SELECT (julianday('now') - 2440587.5) * 86400"
    else:
        query = "SELECT extract(epoch FROM clock_timestamp())"
    return float(connection.execute(text(query)).scalar_one())


def _sqlite(path: str) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the store needs 3.35 or later; "
            "use a Python from python.org, conda or uv, or a PostgreSQL store with -a store="
        )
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
        engine = create_engine(url, connect_args=POSTGRESQL_OPTIONS, pool_pre_ping=True)
    except ValueError:
        raise StoreError("the store's URL has a port that is not a number") from None
    except ImportError:
        raise StoreError('a shared store needs the PostgreSQL driver: pip install "psycopg[binary]"') from None

    for index in (index for table in metadata.tables.values() for index in table.indexes):
        index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]

    @event.listens_for(engine, "begin")
    def choose_schema(connection: Connection) -> None:
        quoted = engine.dialect.identifier_preparer.quote_identifier(schema_name)
        connection.exec_driver_sql("SELECT set_config('search_path', %s, true)", (quoted,))

    return engine
