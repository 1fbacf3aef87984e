"""A record's key holds within its site."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.project import read_tsv
from tests.support.shop_pages import on_both_stores
from tests.support.site import Reply

PAGE = """<page name="list"><follow page="list" css="a"/>
  <record name="goods" css="li" key="id"><field name="id" css="b"/><field name="price" css="i"/></record></page>"""


def listing(*prices):
    return "".join(f"<li><b>{number}</b><i>{price}</i></li>" for number, price in enumerate(prices, 1))


def query(project, statement):
    with closing(sqlite3.connect(project.home / "all.db")) as database:
        return sorted(database.execute(statement))


@on_both_stores
def test_two_sites_in_one_run_keep_their_own_rows_and_history(shop, project, site, make_site):
    other = make_site()
    project.template("shop", f"<template><seed>{site.url()}</seed><seed>{other.url()}</seed>{PAGE}</template>")
    site["/"], other["/"] = listing(10, 20), listing(30, 40, 50)
    shop.crawl(db="sqlite:///all.db")
    other["/"] = listing(31, 40, 51)
    shop.crawl(db="sqlite:///all.db")

    assert sorted(project.column("goods", "price")) == ["10", "20", "31", "40", "51"]
    name = other.origin.removeprefix("http://")
    assert shop.changes() == [("changed", f"1 ({name})", "price", "30", "31"), ("changed", "3", "price", "50", "51")]
    project.scrapy("export", "shop", "--history", "-adb=sqlite:///all.db", *shop.words())
    assert project.column("goods_history", "price")[:3] in (["10", "30", "31"], ["30", "31", "10"])
    assert query(project, "SELECT count(*), sum(_current) FROM goods") == [(5, 5)]
    assert query(project, "SELECT count(*) FROM goods_history") == [(7,)]


def test_two_harvests_share_a_database_and_one_can_be_moved(project, site, make_site):
    other = make_site()
    project.template("shop", f"<template>{PAGE}</template>")
    site["/"], other["/"] = listing(10, 20), listing(30, 40)
    for out, seed in (("one", site), ("two", other)):
        project.crawl("shop", seeds=seed.url(), out=out, db="sqlite:///all.db")
    assert query(project, "SELECT price FROM goods WHERE _current") == [("10",), ("20",), ("30",), ("40",)]

    (project.home / "one").rename(project.home / "moved")
    shutil.copytree(project.home / "two", project.home / "copy")
    site["/"], site["/b"] = listing(11), listing(12)
    project.crawl("shop", seeds=site.url(), out="moved", db="sqlite:///all.db")
    third = make_site()
    third["/"] = listing(50)
    project.crawl("shop", seeds=third.url(), out="copy", db="sqlite:///all.db")
    assert query(project, "SELECT price FROM goods WHERE _current") == [("11",), ("30",), ("40",), ("50",)]


def test_a_site_is_one_site_with_and_without_www(shop, project, site):
    project.env["http_proxy"] = site.origin
    project.template("shop", f"<template><seed>http://shop.example.com/</seed>{PAGE}</template>")
    site["http://shop.example.com/"] = listing(10, 20)
    shop.crawl()
    site["http://shop.example.com/"] = Reply(status=301, headers={"Location": "http://www.shop.example.com/"})
    site["http://www.shop.example.com/"] = listing(10, 21)
    shop.crawl()
    assert shop.changes() == [("changed", "2", "price", "20", "21")]


def feed(*entries):
    items = "".join(f"<item><title>{title}</title><guid>{guid}</guid></item>" for guid, title in entries)
    return f"<rss><channel>{items}</channel></rss>"


@pytest.mark.parametrize("hosts", [1, 2])
def test_two_feeds_may_use_the_same_number(project, site, make_site, hosts):
    other = site if hosts == 1 else make_site()
    site["/a.xml"] = feed((101, "Trams"), (102, "Buses"), ("https://news.example/7", "Both"))
    other["/b.xml"] = feed((101, "Taxes"), (103, "Fees"), ("https://news.example/7", "Both"))
    project.crawl("feed", seeds=f"{site.url('/a.xml')} {other.url('/b.xml')}")
    assert sorted(project.column("entries", "title")) == ["Both"] * hosts + ["Buses", "Fees", "Taxes", "Trams"]


def test_two_folders_of_saved_pages_are_two_sites(project):
    project.template("shop", f"<template>{PAGE}</template>")
    project.write("a/index.html", listing(10))
    project.write("b/index.html", listing(20))
    project.crawl("shop", seeds="a b")
    assert [row["price"] for row in read_tsv(project.out / "goods.tsv")] == ["10", "20"]


@on_both_stores
def test_different_rows_with_one_key_on_one_host_are_reported(shop, project, site):
    shop.template(PAGE, seeds=["/one/", "/same/", "/two/"])
    site["/one/"], site["/same/"], site["/two/"] = listing(10, 20), listing(10), listing(30, 40)
    for site.etags in (True, True, False):
        shop.crawl()
        [error] = project.rows("errors")
        assert error["url"] == site.url("/two/") and f"{site.url('/one/')} has other values" in error["reason"]
