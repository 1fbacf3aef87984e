"""Searches of real crawls."""

import csv
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.documents.samples import docx, pdf
from tests.support.samples import links
from tests.support.site import Reply, redirect
from webharvest.search.index import FILE_NAME, Index
from webharvest.search.query import search
from webharvest.search.updating import update_index
from webharvest.store.database import Store

TEMPLATE = """<page name="any"><follow page="any" css="a.next"/><links download="documents"/><images/>
<record name="goods" css="li" key="name"><field name="name" css="b"/><field name="note" css="i"/></record></page>"""
LOGO = '<div><img src="/logo.png" alt="市政府徽标">本市人民政府门户网站</div>'


def hits(project, spider, *words):
    lines = project.scrapy("search", spider, f"-aout={project.out}", "--json", *words).splitlines()
    return [json.loads(line) for line in lines if not line.startswith("Note: ")]


@pytest.mark.parametrize("shop", ["sqlite", "postgresql"], indirect=True)
def test_every_kind_is_found_and_the_index_follows_the_store(project, site, shop):
    def found(words):
        return sorted((hit.kind, hit.url.removeprefix(site.origin)) for hit in search(store, project.out, words).hits)

    shop.template(TEMPLATE)
    figure = '<figure><img src="/p.jpg" alt="plum"><figcaption>梅花盛开</figcaption></figure>'
    menu = '<a class="next" href="/1">1</a> <a class="next" href="/moved">2</a>'
    site["/"], site["/moved"] = f"<title>首页</title>{menu}{LOGO}{figure}<script>hidden</script>", redirect("/2")
    site["/1"] = f'<title>招标公告</title>{LOGO}<p>正文</p><a href="/a.docx">附件</a> <a href="/scan.pdf">图</a>'
    site["/2"] = Reply(
        "<ul><li><b>青梅酒</b> <i>旧款</i></li></ul>".encode("gbk"), headers={"Content-Type": "text/html; charset=gbk"}
    )
    site["/a.docx"], site["/scan.pdf"] = docx("本项目已具备条件，现公开招标，欢迎参加。"), pdf(None)
    shop.crawl(files="documents")
    assert not list(project.out.glob("*search*"))

    page, document = hits(project, "shop", *shop.words(), "招标")
    assert (page["kind"], page["url"], page["title"]) == ("page", site.url("/1"), "招标公告")
    assert (document["url"], document["page_url"], document["title"]) == (site.url("/a.docx"), page["url"], "a.docx")
    assert document["snippet"] == "本项目已具备条件，现公开招标，欢迎参加。"
    shown = project.scrapy("search", "shop", "梅", "--kind=records,image", "--limit=1", *shop.words())
    assert "1 of 2 hits" in shown and f"{site.url('/scan.pdf')}: it is a scan" in shown

    with closing(Store(project.out, "shop", shop.store)) as store:
        assert found("梅") == [("image", "/p.jpg"), ("page", "/"), ("page", "/2"), ("record", "/2")]
        assert (found("plum"), found("徽标"), found("hidden")) == ([("image", "/p.jpg")], [("image", "/logo.png")], [])
        assert update_index(store, project.out) == 0

        site["/1"] = "<title>中标结果</title>"
        site["/2"] = "<meta charset=utf-8><ul><li><b>青梅酒</b> <i>新款</i></li></ul>"
        shop.crawl(files="documents")
        assert (found("招标"), found("旧款"), found("中标")) == ([], [], [("page", "/1")])
        assert (found("新款"), found("徽标")) == ([("page", "/2"), ("record", "/2")], [("image", "/logo.png")])
        assert search(store, project.out, "梅").notes == []


def test_every_phrase_of_the_sample_documents_is_found(project, site, test_data):
    folder = test_data / "corpus/documents"
    with (folder / "samples.tsv").open(encoding="utf-8") as file:
        phrases = {f"/{row['file']}": row["phrase"] for row in csv.DictReader(file, dialect="excel-tab")}
    site.answers |= {path: (folder / path[1:]).read_bytes() for path in phrases} | {"/": links(*phrases)}
    project.crawl(seeds=site.url())
    with closing(Store(project.out, "site")) as store:
        for path, phrase in phrases.items():
            found = search(store, project.out, f'"{phrase}"')
            assert phrase in {hit.url: hit.snippet for hit in found.hits}[site.url(path)]
    assert len(phrases) == 15 and found.notes == []


def test_searching_while_a_crawl_writes(project, site):
    go_on = threading.Event()
    site["/"], site["/slow"] = "<p>第一页</p>" + links("/slow"), lambda _: go_on.wait(60) and "<p>第二页</p>"
    crawl = project.start(*project.crawl_words(seeds=site.url()))
    while "/slow" not in site.paths():
        assert not go_on.wait(0.05) and crawl.poll() is None
    with closing(Store(project.out, "site")) as store, ThreadPoolExecutor(3) as threads:
        while not (totals := set(threads.map(lambda _: search(store, project.out, "页").total, range(3)))) - {0}:
            assert crawl.poll() is None
        assert totals <= {0, 1}
        go_on.set()
        crawl.communicate(timeout=60)
        assert (crawl.returncode, search(store, project.out, "页").total) == (0, 2)


def test_pages_that_did_not_change_are_not_read_again(project, site, monkeypatch):
    site.etags = False
    site["/"], site["/1"], site["/2"] = links("/1", "/2"), "<p>one</p>", "<p>two</p>"
    project.crawl(seeds=site.url())
    with closing(Store(project.out, "site")) as store:
        assert search(store, project.out, "one", update=False).hits == []
        update_index(store, project.out)
        site["/2"] = "<p>three</p>"
        project.crawl(seeds=site.url())
        added, add = [], Index._add
        monkeypatch.setattr(Index, "_add", lambda index, entry: added.append(entry.text) or add(index, entry))
        assert search(store, project.out, "three").total == 1
    assert added == ["three"]


def test_what_cannot_be_searched_is_said(project, site):
    def run(*words, status):
        return project.scrapy("search", "site", f"-aout={project.out}", *words, status=status)

    assert "crawl first" in run("word", status=1)
    site["/"] = "<title>\x1b[2J Tender [red]</title><p>Body</p>"
    project.crawl(seeds=site.url(), archive="none")
    shown = run("tender", status=0)
    assert "[page] [2J Tender [red]" in shown and "\x1b" not in shown and "-a archive=all" in shown
    assert "nothing to search for" in run("*?", status=2)
    assert 'did you mean "image"' in run("word", "--kind=imag", status=2)
    (project.out / FILE_NAME).write_bytes(b"damaged" * 100)
    assert "delete it, and it is made anew" in run("word", status=1)


def test_the_index_follows_a_new_extraction(project, site, shop):
    site["/"] = "<ul><li><b>Plum</b> <i>sweet</i> <u>sour</u></li></ul>"
    shop.template(TEMPLATE)
    shop.crawl()
    assert hits(project, "shop", "sour", "--kind=record") == []
    shop.template(TEMPLATE.replace('css="i"', 'css="u"'))
    project.scrapy("reextract", "shop", f"-aout={project.out}")
    assert [hit["snippet"] for hit in hits(project, "shop", "sour", "--kind=record")] == ["Plum sour"]
    assert len(hits(project, "shop", "sour", "--kind=page")) == 1


def test_posted_pages_json_and_a_templates_encoding(project, site):
    site["/api"] = lambda hit: Reply(
        json.dumps({"title": "第一页" if b"1" in hit.body else "第二页"}), headers={"Content-Type": "application/json"}
    )
    form = '<follow page="api" url="/api" body="page={n}"><counter name="n" start="1" to="2"/></follow>'
    project.template(
        "own",
        f'<template encoding="gbk"><page name="list">{form}</page>'
        '<page name="api"><record name="r"><field name="t" json="title"/></record></page></template>',
    )
    site["/"] = Reply("<p>招标</p>".encode("gbk"), headers={"Content-Type": "text/html; charset=utf-8"})
    project.crawl("own", seeds=site.url())
    assert [hit["snippet"] for hit in hits(project, "own", "招标")] == ["招标"]
    assert sorted(hit["snippet"] for hit in hits(project, "own", "页", "--kind=page")) == ["第一页", "第二页"]
