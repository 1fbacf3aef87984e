"""One suite for SQLite, PostgreSQL and MariaDB."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from tests.export.readers import Database
from tests.export.stores import Filled, image, link
from tests.support.databases import PASSWORD
from webharvest.errors import ArgumentError, ExportError
from webharvest.export.outputs import check_outputs
from webharvest.store import schema
from webharvest.values.tables import PAGE_URL, Column, Table


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def db(request, tmp_path):
    if request.param == "sqlite":
        return Database(f"sqlite:///{tmp_path}/new/results.db")
    return Database(request.getfixturevalue(request.param))


def books(out, *columns, rows, name="books", spider="site"):
    """The same harvest each time, as if its template had changed."""
    for path in out.glob("harvest.db*"):
        path.unlink()
    filled = Filled(out, Table(name, (PAGE_URL, *columns)), spider=spider)
    filled.records(name, rows)
    return filled


def test_exporting_twice_doubles_no_row(tmp_path, db):
    long_url = "http://a.test/" + "x" * 2000
    filled = Filled(tmp_path)
    for url in (long_url + "a", long_url + "A"):
        filled.page(url, links=[link(long_url, "次")] * 2, images=[image("http://a.test/i.png")])
    filled.page(long_url + "a", identity="the same URL with another POST body")
    filled.file("http://a.test/i.png", "files/i.png")
    filled.visit("http://a.test/gone", error="HTTP 404")
    check_outputs(tmp_path, [], db.url, tmp_path)

    for _ in range(2):
        filled.export(db=db.url)
        counts = {table: len(db.rows(table)) for table in ("pages", "links", "images", "files", "errors", "changes")}
        assert counts == {"pages": 3, "links": 4, "images": 2, "files": 1, "errors": 1, "changes": 0}
        assert db.column("links", "url") == [long_url] * 4
        assert db.column("images", "path") == ["files/i.png"] * 2
        assert db.column("links", "_current") == [True] * 4


def test_any_text_and_any_field_name_arrives(tmp_path, db):
    names = ["order", "select", "key", "文号", "a b", 'q"', "Title", "title", "`100%`", "_key", "長" * 30, "長" * 31]
    texts = ["🌸①髙", "a\0b", "'); DROP TABLE books; --", '"\\N\t\r\n\\.', "%s ? :a", "", "007", "あ" * 100_000]
    rows = [{**dict.fromkeys(names, text), "tags": [text, "\\u0000"]} for text in texts]
    filled = books(tmp_path, *map(Column, names), Column("tags", many=True), rows=rows)
    for _ in range(2):
        filled.export(db=db.url)

    if db.url.startswith("postgresql"):
        texts[1] = "a\ufffdb"
    stored = db.rows("books")
    assert list(stored[0])[1:8] == names[:7]
    assert sorted(list(row.values())[1:13] for row in stored) == sorted([text] * 12 for text in texts)
    tags = [json.loads(cell) if isinstance(cell, str) else cell for cell in db.column("books", "tags")]
    assert sorted(tags) == sorted([text, "\\u0000"] for text in texts)


def test_columns_have_real_types(tmp_path, db):
    book = {"int": 2**62, "decimal": Decimal("1299.5"), "date": date(2026, 3, 5), "bool": True}
    at = {"datetime": "2026-03-05T09:30:00+09:00"}
    books(tmp_path, *(Column(name, name) for name in book | at), rows=[book | at, {}]).export(db=db.url)

    filled, empty = sorted(db.rows("books"), key=lambda row: row["int"] is None)
    assert {name: filled[name] for name in book} == book
    assert filled["datetime"].replace(tzinfo=filled["datetime"].tzinfo or UTC) == datetime(
        2026, 3, 5, 0, 30, tzinfo=UTC
    )
    assert [empty[name] for name in book | at] == [None] * 5


def test_a_decimal_loses_no_digit(tmp_path, db):
    books(tmp_path, Column("price", "decimal"), rows=[{"price": "12345678901234567.89"}]).export(db=db.url)
    ((digits,),) = db.execute(f"SELECT CAST(price AS {'CHAR' if db.url.startswith('mysql') else 'TEXT'}) FROM books")
    assert Decimal(digits) == Decimal("12345678901234567.89")


def test_a_changed_template_adds_columns_and_drops_nothing(tmp_path, db):
    books(tmp_path, Column("title"), Column("stock"), rows=[{"title": "猫", "stock": "3冊"}]).export(db=db.url)
    db.execute("ALTER TABLE books ADD COLUMN note TEXT")
    db.execute("UPDATE books SET note = 'mine'")
    for _ in range(2):
        books(tmp_path, Column("stock", "int"), Column("author"), rows=[{"stock": 3, "author": "漱石🌸"}]).export(
            db=db.url
        )

    (row,) = db.rows("books")
    kept = {name: value for name, value in row.items() if name[0] != "_" and name != "page_url"}
    assert kept == {"title": "猫", "stock_old1": "3冊", "note": "mine", "stock": 3, "author": "漱石🌸"}


def cells(db, *names):
    return {tuple(row[name] for name in names) for row in db.rows("books")}


def test_a_new_field_leaves_alone_a_column_of_the_users_with_its_name(tmp_path, db):
    books(tmp_path, rows=[{}]).export(db=db.url)
    db.execute("ALTER TABLE books ADD COLUMN note TEXT")
    db.execute("UPDATE books SET note = 'mine'")
    for note in ("old", "new"):
        books(tmp_path, Column("note"), rows=[{"note": note}]).export(db=db.url)
    assert cells(db, "note", "note_2") == {("mine", "new")}


def test_two_spiders_whose_fields_differ_in_type_each_keep_a_column(tmp_path, db):
    for word in ("few", "many", None):
        books(tmp_path / "a", Column("stock", "int"), rows=[{"stock": 3}], spider="a").export(db=db.url)
        books(tmp_path / "b", Column("stock"), rows=[{"stock": word}], spider="b").export(db=db.url)
        assert cells(db, "stock", "stock_2") == {(3, None), (None, word)}
    assert [name for name in db.rows("books")[0] if name.startswith("stock")] == ["stock", "stock_2"]


def test_a_list_can_become_one_value(tmp_path, db):
    for value in (["a"], "b", ["c"], "d"):
        books(tmp_path, Column("tag", many=isinstance(value, list)), rows=[{"tag": value}]).export(db=db.url)
    assert db.column("books", "tag") == ["d"]


def test_a_field_can_have_the_name_of_a_system_column(tmp_path, db):
    books(tmp_path, Column("xmin"), Column("db_row_id"), rows=[{"xmin": "1", "db_row_id": "2"}]).export(db=db.url)
    assert list(db.rows("books")[0].values())[1:3] == ["1", "2"]


def test_a_record_that_the_template_loses_is_no_longer_current(tmp_path, db):
    books(tmp_path, rows=[{}]).export(db=db.url)
    db.execute("CREATE TABLE wishes (title TEXT)")
    books(tmp_path, rows=[{}], name="novels").export(db=db.url)
    assert (db.column("books", "_current"), db.column("novels", "_current")) == ([False], [True])


def test_rows_that_left_the_results_stay_but_are_not_current(tmp_path, db):
    other = Filled(tmp_path / "other")
    other.page("http://b.test/", links=[link("http://b.test/", "another harvest")])
    other.export(db=db.url)
    filled = Filled(tmp_path)
    for texts in (["gone", "kept"], ["new", "kept"]):
        filled.execute(schema.visits.delete(), schema.contents.delete())
        filled.page("http://a.test/", texts[0], [link("http://a.test/x", text) for text in texts])
        filled.export(db=db.url)

    current = {row["text"]: row["_current"] for row in db.rows("links")}
    assert current == {"gone": False, "kept": True, "new": True, "another harvest": True}
    assert sorted(db.column("pages", "title")) == ["", "new"]


def test_a_table_of_the_users_is_left_alone(tmp_path, db):
    check_outputs(tmp_path, [], db.url, tmp_path)
    db.execute("CREATE TABLE pages (title TEXT)")
    with pytest.raises(ExportError, match='a table "pages" that webharvest did not make'):
        check_outputs(tmp_path, [], db.url, tmp_path)
    assert list(db.table("pages").c.keys()) == ["title"]


@pytest.mark.parametrize("server", ["postgresql", "mariadb"])
@pytest.mark.parametrize("password", ["wrong-word", "wrong@word/?#"])
def test_a_wrong_password_is_refused_and_not_shown(tmp_path, request, server, password):
    url = request.getfixturevalue(server).replace(PASSWORD, password)
    with pytest.raises(ExportError, match=r"tester:\*\*\*@127.0.0.1.*(authentication failed|Access denied)") as raised:
        check_outputs(tmp_path, [], url, tmp_path)
    assert "wrong" not in str(raised.value) and "word/" not in str(raised.value)


def test_a_user_who_may_not_make_tables_is_refused(tmp_path, postgresql):
    Database(postgresql).execute(f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}'")
    Database(postgresql).execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(ExportError, match="permission denied"):
        check_outputs(tmp_path, [], postgresql.replace("tester", "reader"), tmp_path)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("results.db", "not a database URL"),
        ("postgresql://me:hush@127.0.0.1:port/a", "not a database URL"),
        ("postgress://me:hush@127.0.0.1/a", 'did you mean "postgres"'),
        ("sqlite://", "names no database"),
        ("sqlite://results.db", "names no database"),
        ("sqlite:///harvest.db", "names the store itself"),
    ],
)
def test_a_wrong_url_is_refused(tmp_path, url, message):
    with pytest.raises(ArgumentError, match=message) as raised:
        check_outputs(tmp_path, [], url, tmp_path)
    assert "hush" not in str(raised.value)


def test_a_relative_sqlite_path_is_in_the_home_folder(tmp_path):
    check_outputs(tmp_path / "out", [], "sqlite:///results.db", tmp_path)
    assert (tmp_path / "results.db").exists()


def test_two_harvests_of_saved_folders_keep_their_own_rows(project, db):
    fields = '<field name="id" css="b"/><field name="price" css="i"/>'
    project.template("shop", f'<template><page><record name="goods" key="id">{fields}</record></page></template>')
    # The first harvest goes on in a new folder.
    for folder, out, price in (("a", "one", "10"), ("b", "two", "20"), ("c", "one", "11"), ("b", "two", "21")):
        project.write(f"{folder}/index.html", f"<b>1</b><i>{price}</i>")
        project.crawl("shop", seeds=folder, out=out, db=db.url)
    assert sorted((row["price"], row["_current"]) for row in db.rows("goods")) == [("11", True), ("21", True)]
