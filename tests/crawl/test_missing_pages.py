"""A page that is missing or empty in the middle of a list loses neither the later pages nor its own rows."""

import pytest

from tests.crawl.test_error_pages import advice, reasons
from tests.support.rounds import DAY
from tests.support.shop_pages import item, on_both_stores, paged_template, paginate, rows, rows_template
from tests.support.site import Reply

NAMES = [f"n{number:02}" for number in range(30)]
MENU = "<nav>" + "".join(f'<a href="/m{n}">menu {n}</a>' for n in range(12)) + "</nav>"


def counted(counter="", follow=""):
    counter = f'<counter name="n" start="2" {counter}/>'
    return rows_template(follow=f'<follow page="list" url="/list{{n}}" {follow}>{counter}</follow>')


@pytest.mark.parametrize(
    "template, reported",
    [(counted(), ["/list4"]), (counted('to="6"'), ["/list3", "/list4"]), (counted(follow='max-empty="4"'), [])],
)
def test_a_counter_goes_on_behind_a_missing_page(shop, site, project, template, reported):
    shop.template(template)
    paginate(site, NAMES, 5)
    del site["/list3"]
    for visit in ("all", "due", "all"):
        shop.crawl(400 * DAY, visit=visit)
        assert list(shop.prices()) == NAMES[:10] + NAMES[15:]
        assert (sorted(reasons(project, site)), shop.changes(None)) == (reported, [])
    assert len(project.rows("pages")) == 5
    project.scrapy("reextract", "shop", *shop.words())
    assert list(shop.prices()) == NAMES[:10] + NAMES[15:]


@pytest.mark.parametrize("stop", ["", 'stop="known"'])
def test_missing_pages_past_the_end_are_no_error_and_may_come_and_go(shop, site, project, stop):
    shop.template(counted(follow=stop))
    for count in (15, 30, 10):
        site.answers.clear()
        paginate(site, NAMES[:count][::-1], 5)
        shop.crawl()
        assert set(NAMES[:count]) <= set(shop.prices()) and (stop or len(shop.prices()) == count)
        assert (reasons(project, site), project.column("seeds", "state")) == ({}, ["ok"])


def test_a_counter_that_finds_no_page_at_all_is_reported(shop, site, project):
    shop.template(counted())
    site["/"] = rows({"a": 1})
    assert len(shop.crawl()) <= 10
    assert reasons(project, site) == {"/list2": "HTTP 404 Not Found"}


@pytest.mark.parametrize("status", [404, 500])
def test_a_failed_page_says_that_the_rest_of_its_list_is_unread(shop, site, project, status):
    shop.template(paged_template())
    paginate(site, NAMES, 5)
    site["/list3"] = Reply("no", status=status)
    shop.crawl()
    assert "later pages of this list were not read" in reasons(project, site)["/list3"]


@on_both_stores
@pytest.mark.parametrize(
    "template, broken",
    [
        (counted(), Reply("no", status=404)),
        (paged_template(), Reply("no", status=404)),
        (paged_template(), rows({}, "/list6")),
        (paged_template(), "<p>暂无数据</p>"),
    ],
    ids=["counted 404", "linked 404", "with pager", "says no data"],
)
def test_a_new_gap_raises_an_alarm_and_removes_nothing(shop, site, project, template, broken):
    shop.template(template)
    paginate(site, NAMES, 5)
    shop.crawl()
    site["/list5"] = broken
    for _ in range(2):
        shop.crawl(status=1)
        assert (sorted(shop.prices()), shop.changes()) == (NAMES, [])
    shop.crawl(settings=advice(project.summary()["alarms"][0]["message"]))
    assert {("removed", name) for name in NAMES[20:25]} <= set(shop.changes())


def test_a_list_that_shrinks_raises_no_alarm(shop, site, project):
    """Its last page always links to an empty one."""
    shop.template(paged_template())
    site.fallback = "<p>No results</p>"
    for count in (30, 25):
        site.answers.clear()
        paginate(site, [*NAMES[:count], "end"], 5)
        del site[f"/list{count // 5 + 1}"]
        shop.crawl()
        assert list(shop.prices()) == NAMES[:count]


@pytest.mark.parametrize(
    "message",
    ["<b>Sorry</b><p>This notice does not exist.", f"{MENU}<h1><b>抱歉</b></h1>您访问的页面不存在"],
    ids=["bare", "with menus"],
)
def test_a_page_that_says_it_does_not_exist_gives_no_record(shop, site, project, message):
    fields = '<field name="name" css="b"/><field name="price" css="i"/>'
    shop.template(f'<page name="item"><record name="goods">{fields}</record></page>', ["/{1..3}"])
    site["/1"], site["/2"], site["/3"] = item("a", 1), message, item("Page not found", 3)
    for _ in range(2):
        shop.crawl()
        assert (shop.prices(), list(reasons(project, site))) == ({"a": "1", "Page not found": "3"}, ["/2"])
    shop.crawl(settings=advice(reasons(project, site)["/2"]))
    assert len(shop.prices()) == 3
