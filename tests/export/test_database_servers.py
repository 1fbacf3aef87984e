"""Database servers as people really have them: behind a pooler, old, or with TLS."""

import sqlite3

import pytest

from tests.export.readers import Database
from tests.export.test_databases import books
from tests.support.databases import PgBouncer
from tests.support.programs import certify
from tests.support.samples import links
from webharvest.errors import ArgumentError, ExportError, StoreError
from webharvest.export.database_url import open_engine
from webharvest.export.outputs import check_outputs
from webharvest.store.database import Store
from webharvest.values.tables import Column


def test_pgbouncer_in_transaction_mode_is_left_with_no_state(project, site, postgresql, postgresql_server):
    site.fallback = lambda hit: links(*(f"/{n}" for n in range(30)), title=f"通知 {len(site.hits)}")
    with PgBouncer(postgresql_server) as pooler:
        url = postgresql.replace(f":{postgresql_server.port}/", f":{pooler.port}/")
        for _ in range(2):
            project.crawl(seeds=site.url(), store=url, db=url, workers=2)
        assert (project.summary()["run"], project.summary()["changes"]["changed"]) == (2, 31)
        db = Database(url)
        assert len(db.rows("pages")) == 31
        # Each of these is a new client, and they get the pool's connections in turn.
        assert {db.execute("SHOW search_path")[0][0] for _ in range(10)} == {'"$user", public'}
        assert {db.execute("SELECT count(*) FROM pg_prepared_statements")[0][0] for _ in range(10)} == {0}
        own = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        assert db.execute(f"SELECT * FROM pg_locks WHERE locktype = 'advisory' AND {own}") == []


def test_an_sql_ascii_database_holds_the_store_and_the_results(project, site, postgresql_server):
    url = postgresql_server.new_database("ENCODING 'SQL_ASCII' TEMPLATE template0")
    site["/"] = links("/a", title="通知🌸")
    project.template(
        "notes",
        '<template><page name="any"><record name="通知"><field name="题" css="title"/></record></page></template>',
    )
    project.crawl("notes", seeds=site.url(), store=url, db=url)
    project.crawl("notes", seeds=site.url(), store=url, db=url)
    assert Database(f"{url}?client_encoding=utf8").column("通知", "题") == ["通知🌸"]


def test_an_old_sqlite_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(StoreError, match=r"has SQLite 3\.34\.1, and the store needs 3\.35 or later; use a Python from"):
        Store(tmp_path, "site", create=True)
    assert list(tmp_path.iterdir()) == []


def test_mysql_takes_sslmode(tmp_path, mariadb, mariadb_server):
    def is_encrypted(options):
        check_outputs(tmp_path, [], f"{mariadb}?{options}", tmp_path)
        with open_engine(f"{mariadb}?{options}", tmp_path).connect() as connection:
            return bool(connection.exec_driver_sql("SHOW STATUS LIKE 'Ssl_cipher'").one()[1])

    assert is_encrypted("sslmode=require") and is_encrypted("ssl-mode=REQUIRED") and not is_encrypted("sslmode=disable")
    assert is_encrypted(f"sslmode=verify-full&sslrootcert={mariadb_server.certificate}")
    with pytest.raises(ExportError, match="certificate verify failed"):
        is_encrypted(f"sslmode=verify-ca&sslrootcert={certify(tmp_path / 'other.pem').path}")
    for options, message in (("sslmode=requir", 'did you mean "require"'), ("colour=red", 'unknown option "colour"')):
        with pytest.raises(ArgumentError, match=message):
            is_encrypted(options)


def test_mysql_takes_hundreds_of_text_fields(tmp_path, mariadb):
    db, names = Database(mariadb), [f"列{number}" for number in range(260)]
    # Text of up to 40 bytes is the worst case, because it stays in the row.
    first = {name: f'"{name}\\'.ljust(36, "x") for name in names[:250]} | {
        names[200]: "null",
        names[201]: "あ" * 70_000,
    }
    books(tmp_path, *map(Column, first), rows=[first]).export(db=db.url)
    assert [{name: row[name] for name in first} for row in db.rows("books")] == [first]

    second = {name: "new" for name in names if name != names[249]} | {names[248]: None, names[247]: 7}
    columns = (Column(name, "int" if value == 7 else "text") for name, value in second.items())
    books(tmp_path, *columns, rows=[second]).export(db=db.url)
    expected = second | {names[249]: first[names[249]], f"{names[247]}_old1": first[names[247]]}
    assert [{name: row[name] for name in expected} for row in db.rows("books")] == [expected]
