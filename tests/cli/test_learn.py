"""`scrapy learn` as a user runs it."""

import json

import pytest

from tests.learning.proposal.test_site import item, shop_list
from tests.learning.test_lists import listing, notices
from tests.support.list_sites import SYSTEMS, Notice
from tests.support.site import Reply

QUICK = ("-sDOWNLOAD_DELAY=0",)


def test_a_learned_list_validates_and_crawls_and_is_repaired_after_a_redesign(site, project):
    def serve(layout):
        for path, numbers, pager in (("1", range(1, 6), '<a href="2">下一页</a>'), ("2", range(6, 9), "")):
            body = listing(layout, numbers, pager).encode("gbk")
            site[f"/a/{path}"] = Reply(body, headers={"Content-Type": "text/html; charset=gbk"})

    def harvested():
        project.crawl("news")
        return [(row["标题"], row["day"]) for row in project.rows("notices")]

    serve("items")
    wanted = [row[:2] for row in notices(range(1, 9))]
    fields = ("--field", f"标题={wanted[0][0]}", "--field", f"day={wanted[0][1]}", "--field", "menu=菜单9号")
    output = project.scrapy("learn", site.url("/a/1"), "--record=notices", *fields, "--to=templates/news.xml", *QUICK)
    assert 'menu: "菜单9号" is not on the first page; the nearest text is "菜单' in output
    assert wanted[4][0] in output
    assert "values checked: 3" in project.scrapy("validate", "news")
    assert harvested() == wanted

    serve("table")
    path = project.home / "templates/news.xml"
    before = path.read_text()
    words = ("learn", "--repair", "news", site.url("/a/2"), f"-aout={project.out}", *QUICK)
    assert "\n+" in project.scrapy(*words)
    assert path.read_text() == before
    project.scrapy(*words, "--apply")
    project.scrapy("validate", "news")
    project.out = project.home / "fresh"
    assert harvested() == wanted


@pytest.mark.parametrize("kind", SYSTEMS, ids=lambda kind: kind.__name__)
def test_a_template_that_is_learned_from_a_url_alone_harvests_every_notice(kind, site, project):
    system = kind(site)
    system.install([Notice(number) for number in range(13, 0, -1)])
    project.scrapy("learn", site.url(system.seed), "--to=templates/city.xml", *QUICK)
    assert len([hit for hit in site.hits if hit.path != "/robots.txt"]) <= 7
    assert "values checked" in project.scrapy("validate", "city")
    project.crawl("city", format="jsonl,tsv")
    assert project.rows("errors") == []
    rows = [json.loads(line) for line in (project.out / "items.jsonl").read_text().splitlines()]
    by_title = {row["title"]: row for row in rows}
    assert len(rows) == len(by_title) == 13
    assert not {"主办单位", "各有关单位", "value"} & set(rows[0])
    for notice, (_, path) in system.files.items():
        row = by_title[notice.title]
        assert str(notice.day) in row.values()
        assert row.get("attachments_url", [row.get("link_url")]) == [site.url(path)]


def test_learning_follows_no_link_to_a_private_address_that_was_not_given(site, make_site, project):
    other = make_site()
    site["/"] = shop_list(range(1, 11), "", other.url("/p/{}").replace("127.0.0.1", "localhost"))
    for number in range(1, 11):
        other[f"/p/{number}"] = item(number)
    assert "was not used" in project.scrapy("learn", site.url("/"), *QUICK)
    assert other.hits == []


def test_saved_pages_are_learned_from_and_nothing_is_replaced_unasked(project):
    for number, title in enumerate(["One & only", "Two"]):
        project.write(f"saved pages/{number}.html", f"<h1>{title}</h1><a class=pdf href={number}.pdf>PDF</a>")
    mine = project.template("mine", "<!-- mine -->")
    sample = project.write("templates/samples/mine/1.html", "my sample")
    pages = ("saved pages/0.html", "saved pages/1.html")
    words = ("learn", *pages, "--field", "title=One & only", "--field", "pdf=0.pdf", "--to", "templates/mine.xml")
    assert "--force" in project.scrapy(*words, status=2)
    assert mine.read_text() == "<!-- mine -->"
    project.scrapy(*words, "--force")
    assert sample.read_text() == "my sample"
    project.scrapy("validate", "mine")
    project.crawl("mine")
    assert project.column("items", "title") == ["One & only", "Two"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("--rows",), 1, "has no list"),
        (("--field", "title"), 2, "has no value"),
        (("--field", "title=One", "more"), 2, "put that value in quotes"),
        (("--field", "my title=One"), 2, '"my title" is not valid'),
        (("--field", "title=One", "--record", "links"), 2, "taken by another file"),
        (("--field", "title=Absent"), 1, "no field was learned"),
        (("--field", "title=One", "--rows"), 1, "no row that repeats"),
    ],
)
def test_a_mistake_gets_one_clear_line_and_writes_nothing(project, words, status, message):
    project.write("1.html", "<h1>One</h1>")
    assert message in project.scrapy("learn", "1.html", *words, "--to", "templates/new.xml", status=status)
    assert not (project.home / "templates").exists()
