"""`scrapy learn` as a user runs it."""

import pytest

from tests.learning.test_lists import listing, notices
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
        ((), 2, "nothing to learn"),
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
