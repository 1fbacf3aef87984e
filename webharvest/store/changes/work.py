"""The state and the temporary tables that the steps of finalizing share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Column, ColumnElement, Connection, Index, LargeBinary, Row, Select, Table, Text, select, true

from webharvest.store.accepted import accepted_ids
from webharvest.store.bulk import BulkInsert
from webharvest.store.codec import to_json
from webharvest.store.database import upsert
from webharvest.store.history_schema import changes, past_records, records
from webharvest.store.lifecycle import is_incremental
from webharvest.store.run import Run, previous_run
from webharvest.store.schema import Serial, extra_fields, runs, visits

CHANGE_NAMES = ("added", "changed", "removed")

_scratch = sql.MetaData()


def _keys(name: str) -> Table:
    """A set of keys that keeps their order."""
    key = Column("key", LargeBinary, nullable=False, unique=True)
    return Table(name, _scratch, Column("id", Serial, primary_key=True), key, prefixes=["TEMPORARY"])


# Visits whose results may differ from those of the last finalized run.
touched = _keys("touched")
# Visits that a page no longer leads to.
dropped = _keys("dropped")
# Visits that a walk of the outlinks has come to.
walked = _keys("walked")
# Visits whose new results were taken back.
taken_back = _keys("taken_back")
# Records that may differ from their items.
pending = _keys("pending")
# The pages and files that a visit has gained or lost, before it is known whether another has lost or gained them.
transfers = Table(
    "transfers",
    _scratch,
    Column("id", Serial, primary_key=True),
    Column("address", LargeBinary, nullable=False, index=True),  # key_of its kind and URL
    Column("visit", LargeBinary, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("change", "kind", "url")),
    prefixes=["TEMPORARY"],
)
# What looks broken, before the verdict.
losses = Table(
    "losses",
    _scratch,
    Column("visit", LargeBinary, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("host", "rule", "kind", "field", "page")),
    Index("losses_group", "host", "rule", "kind", "field"),
    prefixes=["TEMPORARY"],
)

_add_changes = BulkInsert(changes, ["run", "row", "record"])


class Work:
    """The finalizing of one run. Runs that were abandoned since the last one count as part of this run."""

    def __init__(self, connection: Connection, run: Run, now: float, *, accepts_all: bool) -> None:
        self.connection = connection
        self.run = run
        self.now = now
        # The time that versions of records are stamped with. It never goes back, though the clock may.
        self.history_time = now
        if (connection.scalar(select(sql.func.max(runs.c.finished_at))) or 0) >= now:
            newest = (connection.scalar(select(sql.func.max(c))) or 0 for c in (records.c.since, past_records.c.until))
            self.history_time = max(now, max(newest) + 1)
        self.accepted = accepted_ids(connection)
        # Whether every alarm about drift is accepted.
        self.accepts_all = accepts_all
        self.previous = previous = previous_run(connection, run)
        self.since = previous.id if previous else 0
        self.same_extraction = (
            previous is None or previous.plan.extraction_fingerprint == run.plan.extraction_fingerprint
        )
        self.incremental = is_incremental(connection, run)
        self.counts = Counter(dict.fromkeys(CHANGE_NAMES, 0))
        self.volatile = {t.name: {c.name for c in t.columns if c.volatile} for t in run.plan.tables}
        self.extra_fields = set(connection.execute(select(extra_fields.c.kind, extra_fields.c.name)).tuples())
        self._changes: list[tuple[int, bytes, bytes | None]] = []

    @property
    def checked(self) -> ColumnElement[bool]:
        """The visits that got an answer in this run: a body, a 304, or that they are gone."""
        return visits.c.checked_run > self.since

    @property
    def replaced(self) -> ColumnElement[bool]:
        """The visits whose results this run has replaced or removed."""
        return (visits.c.fetched_run > self.since) | (visits.c.gone & self.checked)

    @property
    def reached(self) -> ColumnElement[bool]:
        """The visits that are live, as far as is known before any outlinks are walked."""
        return visits.c.live & (true() if self.incremental else visits.c.run == self.run.id)

    def batches(self, query: Select[*tuple[Any, ...]], size: int = 500) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
        return self.connection.execute(query.execution_options(yield_per=size)).partitions()

    def collect(self, table: Table, keys: Select[*tuple[Any, ...]]) -> None:
        """Adds to a set of keys. SQLite parses the upsert only if the query has a WHERE."""
        self.connection.execute(upsert(self.connection, table).from_select(["key"], keys).on_conflict_do_nothing())
        self.analyze(table)

    def analyze(self, table: Table) -> None:
        """Call after filling a table. Without statistics, PostgreSQL reads all of it to find a batch of keys."""
        if self.connection.dialect.name == "postgresql":
            self.connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {table.name}")

    def add(self, table: Table, keys: Sequence[bytes]) -> None:
        if keys:
            self.connection.execute(upsert(self.connection, table).on_conflict_do_nothing(), [{"key": k} for k in keys])

    def report(
        self,
        change: str,
        kind: str,
        key: str,
        field: str = "",
        old: object = None,
        new: object = None,
        *,
        record: bytes | None = None,
    ) -> None:
        """Adds a row to changes.tsv. `record` is the store's key of the record that changed."""
        self.counts[change] += 1
        self._changes.append((self.run.id, to_json([change, kind, key, field, _text(old), _text(new)]), record))
        if len(self._changes) >= 1000:
            self.flush()

    def flush(self) -> None:
        _add_changes(self.connection, self._changes)
        self._changes.clear()


@contextmanager
def working(connection: Connection, run: Run, now: float, *, accepts_all: bool) -> Iterator[Work]:
    """Creates the temporary tables and drops them at the end. After a failure, the rollback drops them."""
    _scratch.create_all(connection, checkfirst=False)
    work = Work(connection, run, now, accepts_all=accepts_all)
    yield work
    work.flush()
    _scratch.drop_all(connection, checkfirst=False)


def _text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value).decode()
