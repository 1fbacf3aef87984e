"""Harvests that release 0.1.0 wrote: three runs, and a fourth that was killed."""

import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import create_engine, inspect, select, text

from tests.store.migrations.conftest import OldHarvest
from tests.store.migrations.old_shop import OTHER, SHOP, STUCK
from tests.support.project import ROOT
from tests.support.rounds import DAY
from webharvest.errors import StoreError
from webharvest.store import schema
from webharvest.store.database import Store

# Opens a store, and is killed just before the first statement that has the given text.
KILLED_MIGRATION = """
import os, pathlib, signal, sys
from sqlalchemy import Engine, event
from webharvest.store.database import Store

out, shared, last = sys.argv[1:]
kill = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
if last == "COMMIT":
    event.listen(Engine, "commit", kill)
event.listen(Engine, "before_cursor_execute", lambda _, __, statement, *more: last in statement and kill())
Store(pathlib.Path(out), "shop", shared or None)
"""


@contextmanager
def raw_connection(old):
    """A connection that migrates nothing."""
    url = old.store.replace(":", "+psycopg:", 1) if old.store else f"sqlite:///{old.project.out}/harvest.db"
    engine = create_engine(url)
    with engine.begin() as connection:
        if old.store:
            connection.exec_driver_sql("SET search_path = webharvest_shop")
        yield connection
    engine.dispose()


def shape(connection):
    """Every table's columns, keys and indexes. The order of columns does not matter."""
    inspector = inspect(connection)
    return {
        table: (
            {c["name"]: (str(c["type"]), c["nullable"], c["default"]) for c in inspector.get_columns(table)},
            inspector.get_pk_constraint(table),
            inspector.get_unique_constraints(table),
            {
                i["name"]: (i["column_names"], i["unique"], [*map(str, i.get("dialect_options", {}).values())])
                for i in inspector.get_indexes(table)
            },
        )
        for table in inspector.get_table_names()
    }


def everything(old):
    with raw_connection(old) as connection:
        tables = shape(connection)
        return tables, {
            table: sorted(map(repr, connection.execute(text(f"SELECT * FROM {table}")))) for table in tables
        }


def test_the_exports_are_the_same_and_the_run_goes_on_as_it_would_have(old):
    old.assert_exports_as_before()

    assert old.crawl() == old.old_requests[0] and [304, STUCK] in old.old_requests[0]
    assert old.project.summary()["run"] == 4
    assert old.rounds.changes(None) == [("changed", "2", "price", "20", "21")]

    assert old.crawl(DAY) == old.old_requests[1]
    assert old.rounds.changes(None) == []
    old.export()
    history = [row["price"] for row in old.project.rows("goods_history") if row["id"] in "12"]
    assert history == ["10.50", "9.90", "8.00", "20", "21"]
    assert all((old.project.out / path).is_file() for path in old.project.column("files", "path"))
    with old.results() as results:
        goods = results.execute("SELECT id, _current FROM goods ORDER BY id").fetchall()
        assert goods == [(1, 1), (2, 1), (3, 0), (4, 1), (5, 1), (7, 1), (8, 1)]
        for table in ("pages", "images", "files", "sizes", "news"):
            current = results.execute(f"SELECT count(*) FROM {table} WHERE _current").fetchone()
            assert current == (len(old.project.rows(table)),), table


def test_pages_that_are_read_again_give_the_same_records(old):
    old.crawl()
    old.site.etags = False
    assert {status for status, _ in old.crawl(DAY)} == {200, 302, 404}
    assert old.rounds.changes(None) == []


def test_a_migrated_store_has_the_tables_of_a_new_one_also_after_a_run(old, request, tmp_path):
    old.crawl()
    (tmp_path / "new").mkdir()
    shared = old.store and request.getfixturevalue("postgresql_server").new_database()
    with closing(Store(tmp_path / "new", "shop", shared, create=True)) as new, new.read() as connection:
        expected = shape(connection)
    with raw_connection(old) as connection:
        assert shape(connection) == expected


def test_every_visit_gets_its_seed(old):
    with closing(Store(old.project.out, "shop", old.store)) as store, store.read() as connection:
        for table in (schema.visits, schema.frontier):
            rows = connection.execute(select(table.c.key, table.c.url, table.c.seed)).all()
            urls = {row.key: row.url for row in rows}
            found = {(url[: url.index("/", 8)], urls.get(seed)) for _, url, seed in rows}
            assert found == {(SHOP, f"{SHOP}/"), (OTHER, f"{OTHER}/start")}


def test_a_kill_during_the_migration_leaves_the_store_as_it_was(old):
    before = everything(old)
    for statement in ("RENAME COLUMN", "UPDATE visits", "COMMIT"):
        command = [sys.executable, "-c", KILLED_MIGRATION, old.project.out, old.store or "", statement]
        assert subprocess.run(command, cwd=ROOT, check=False).returncode == -signal.SIGKILL
        assert everything(old) == before
    old.assert_exports_as_before()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (f"UPDATE version SET format = {schema.FORMAT + 1}", "upgrade webharvest"),
        ("UPDATE workers SET expires_at = 1e12", "an older webharvest is crawling"),
    ],
)
def test_a_store_that_is_newer_or_in_use_is_refused_untouched(old, change, message):
    with raw_connection(old) as connection:
        assert connection.execute(text(change)).rowcount
    before = everything(old)
    with pytest.raises(StoreError, match=message):
        Store(old.project.out, "shop", old.store)
    assert everything(old) == before


def test_a_record_that_another_site_had_overwritten_comes_back(project, site):
    old = OldHarvest("twins", project, site)
    with old.results() as results:
        before = results.execute("SELECT _key, name FROM goods").fetchall()
    assert len(before) == 3

    assert old.crawl() == old.old_requests[0]

    assert sorted(project.column("goods", "name")) == ["Bowl", "Cup", "Hammer", "Saw"]
    assert old.rounds.changes(None) == []
    with old.results() as results:
        after = results.execute("SELECT _key, name FROM goods WHERE _current").fetchall()
        assert len(after) == 4 and set(before) < set(after)
