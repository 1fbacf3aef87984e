"""Crawls that end in a database, and `scrapy export`."""

import threading
import time

import pytest

from tests.export.readers import READERS, Database
from tests.support.databases import PASSWORD

PRICES = """<template><page name="any"><record name="prices" key="name">
  <field name="name" css="h1"/><field name="price" css="b" type="decimal"/>
</record></page></template>"""


def export(project, *words, spider="site", status=0):
    return project.scrapy("export", spider, f"-aout={project.out}", *words, status=status)


def test_any_format_is_written_without_crawling(project, site):
    site["/"] = "<title>桜</title>"
    project.crawl(seeds=site.url())
    site.stop()

    output = export(project, f"-aformat={','.join(READERS)}", "-adb=sqlite:///results.db")
    assert "Exported 1 pages" in output
    for name, read in READERS.items():
        assert [page["title"] for page in read(project.out / f"pages.{name}")] == ["桜"]
    assert Database(f"sqlite:///{project.home}/results.db").column("pages", "title") == ["桜"]


def test_a_run_is_exported_while_it_goes_on_and_after_it_is_killed(project, site):
    release = threading.Event()
    site["/"] = '<title>桜</title><a href="slow">次</a>'
    site["/slow"] = lambda hit: release.wait(60) and None
    crawl = project.start(*project.crawl_words(seeds=site.url()))
    while "/slow" not in site.paths():
        assert crawl.poll() is None
        time.sleep(0.02)

    export(project)
    assert project.column("pages", "title") == ["桜"]
    crawl.kill()
    release.set()
    export(project, "-aformat=csv")
    assert [page["title"] for page in READERS["csv"](project.out / "pages.csv")] == ["桜"]


def test_history_holds_every_version(project, site):
    project.template("prices", PRICES)
    for price in ("100", "120"):
        site["/"] = f"<h1>茶</h1><b>{price}</b>"
        project.crawl("prices", seeds=site.url(), db="sqlite:///results.db")
    export(project, "--history", spider="prices")

    old, new = project.rows("prices_history")
    assert (old["price"], old["_until"], new["price"], new["_until"]) == ("100", new["_since"], "120", "")
    database = Database(f"sqlite:///{project.home}/results.db")
    assert database.column("prices", "price") == [120]
    assert ("price", "100", "120") in [(row["field"], row["old"], row["new"]) for row in database.rows("changes")]


def test_exporting_before_crawling_says_so(project):
    assert "crawl first" in export(project, status=1)


def test_a_wrong_password_stops_the_run_before_any_request(project, site, postgresql):
    output = project.crawl(seeds=site.url(), db=postgresql.replace(PASSWORD, "wrong-word"), status=1)
    assert "authentication failed" in output and "wrong-word" not in output
    assert not site.hits


@pytest.mark.parametrize("name", ["postgresql", "mariadb"])
def test_a_database_that_went_away_is_caught_up(project, site, request, name):
    server, url = request.getfixturevalue(f"{name}_server"), request.getfixturevalue(name)
    site["/"] = lambda hit: server.stop() or "<title>桜</title>"
    try:
        assert "cannot write to the database" in project.crawl(seeds=site.url(), db=url, status=1)
    finally:
        server.start()
    assert project.column("pages", "title") == ["桜"]
    assert project.summary()["outcome"] == "failed"

    site["/"] = "<title>桜</title>"
    project.crawl(seeds=site.url(), db=url)
    assert Database(url).column("pages", "title") == ["桜"]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in project.out.rglob("*") if path.is_file())
