"""Scrapy's -o, -O and FEEDS."""

import gzip
import json
import subprocess

import pytest

from tests.export.readers import READERS, read_csv, read_jsonl, read_tsv, read_xml

NAMES = ["json", "jsonl", "xml", "csv", "tsv"]
TITLES = ["一", "二", "三"]
BOOKS = """<template><page name="any"><record name="books">
  <field name="name" css="p"/><field name="tags" css="b" many="true"/>
</record></page></template>"""


@pytest.fixture
def crawl(project, site):
    for number, title in enumerate(TITLES):
        site[f"/{number}"] = f'<title>{title}</title><a href="/{(number + 1) % 3}">次</a><p>=1\x01<b>a,b</b><b>c</b>'

    def run(*words, feeds=None, settings=None, spider="site", **arguments):
        settings = {**(settings or {}), "FEEDS": feeds}
        return project.crawl(spider, *words, settings=settings, **{"seeds": site.url("/0"), **arguments})

    return run


def every_format(option):
    return [f"-{option}items.{name}" for name in NAMES]


def titles(project):
    return {name: [row["title"] for row in READERS[name](project.home / f"items.{name}")] for name in NAMES}


def test_a_second_run_appends_to_valid_files_or_replaces_them(project, crawl):
    crawl(*every_format("o"))
    crawl(*every_format("o"))
    assert titles(project) == dict.fromkeys(NAMES, TITLES * 2)

    crawl(*every_format("O"))
    assert titles(project) == dict.fromkeys(NAMES, TITLES)
    assert not list(project.home.glob(".*"))


@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_a_resumed_run_is_appended_once(project, crawl, earlier_runs):
    for _ in range(earlier_runs):
        crawl(*every_format("o"), out="earlier")
    crawl(*every_format("o"), settings={"CLOSESPIDER_ITEMCOUNT": 1, "DOWNLOAD_DELAY": 0.3})
    assert project.summary()["outcome"] == "interrupted"
    assert 0 < len(titles(project)["json"]) - 3 * earlier_runs < 3

    crawl(*every_format("o"))
    assert titles(project) == dict.fromkeys(NAMES, TITLES * (earlier_runs + 1))


def test_a_failed_run_leaves_the_feed(project, site, crawl):
    feed = project.write("items.json", '[{"title": "earlier"}]')
    crawl("-Oitems.json", seeds=site.url("/missing"), status=1)
    assert feed.read_text() == '[{"title": "earlier"}]'


def test_tables_have_every_column_and_xml_is_valid(project, crawl):
    project.template("books", BOOKS)
    project.write("items.csv", "\ufeffnote,title\r\nmine,前\r\n")
    crawl(*every_format("o"), spider="books", whitespace="keep")

    book = read_tsv(project.home / "items.tsv")[-1]
    assert (book["name"], json.loads(book["tags"])) == ("=1\x01a,bc", ["a,b", "c"])
    mine, page, book = read_csv(project.home / "items.csv")
    assert (mine["note"], mine["name"], page["title"], book["name"]) == ("mine", "", "一", "'=1\x01a,bc")
    assert read_xml(project.home / "items.xml")[-1]["name"] == "=1a,bc"


def test_feed_options_keep_their_meaning(project, crawl):
    project.write("mine.py", MINE)
    gzipped = ["scrapy.extensions.postprocessing.GzipPlugin"]
    feeds = {
        "%(name)s/%(batch_id)d.jsonl": {"batch_item_count": 2, "item_classes": ["webharvest.items.Page"]},
        "notes.tsv": {"item_classes": ["mine.Note"], "fields": {"words": "語"}},
        "notes.csv.gz": {
            "format": "csv",
            "item_classes": ["mine.Note"],
            "fields": ["words"],
            "postprocessing": gzipped,
        },
    }
    crawl(feeds=feeds, settings={"SPIDER_MIDDLEWARES": {"mine.AddNote": 500}})

    assert [len(read_jsonl(path)) for path in sorted((project.home / "site").iterdir())] == [2, 1]
    assert (project.home / "notes.tsv").read_text() == "語\n" + "覚え\n" * 3
    assert gzip.decompress((project.home / "notes.csv.gz").read_bytes()).decode() == "words\r\n" + "覚え\r\n" * 3


MINE = """
from dataclasses import dataclass

@dataclass
class Note:
    words: str

class AddNote:
    async def process_spider_output(self, response, result):
        async for output in result:
            yield output
        yield Note("覚え")
"""


def test_standard_output_holds_the_items_alone_with_their_paths(project, site):
    site["/"] = '<img src="a.gif">'
    site["/a.gif"] = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"
    words = project.crawl_words("site", "-o-:json", seeds=site.url())
    (page,) = json.loads(project.start(*words, stderr=subprocess.DEVNULL).communicate()[0])
    assert (project.out / page["images"][0]["path"]).read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize(
    ("feeds", "status", "message"),
    [
        ({"a.jsonl": {}, "b": {"format": "jsn"}}, 2, 'unknown feed format "jsn"; did you mean "json"?'),
        ({"fttp://me:hush@127.0.0.1/a.json": {}}, 2, 'unknown scheme, "fttp"'),
        ({"%(nothing)s.json": {}}, 2, "which the spider lacks"),
        ({"a.json": {"batch_item_count": 2}}, 2, "put %(batch_id)d"),
        ({"taken.json/a.json": {}}, 1, "cannot write"),
        ({"taken.json": {"mode": "create"}}, 1, 'exists and its mode is "create"'),
        ({"taken.json": {}}, 1, "does not end as a JSON array does"),
    ],
)
def test_a_feed_that_cannot_be_written_stops_the_run_before_any_request(project, site, crawl, feeds, status, message):
    taken = project.write("taken.json", '{"mine": 1}')
    output = crawl(feeds=feeds, status=status)
    assert message in output and "hush" not in output
    assert not site.hits
    assert taken.read_text() == '{"mine": 1}'


def test_a_feed_that_fails_at_the_end_fails_the_run_and_is_caught_up(project, site, crawl):
    feed = project.home / "items.json"
    site["/2"] = lambda hit: feed.mkdir() or "<title>三</title>"
    assert "cannot write the feed" in crawl("-oitems.json", status=1)

    feed.rmdir()
    crawl("-oitems.json")
    assert [page["title"] for page in READERS["json"](feed)] == TITLES
