"""A page that is missing or empty in the middle of a list loses neither the later pages nor its own rows."""

import pytest

from tests.crawl.test_error_pages import advice, reasons
from tests.support.rounds import DAY
from tests.support.shop_pages import (
    details_template,
    index,
    item,
    on_both_stores,
    paged_template,
    paginate,
    rows,
    rows_template,
    stock,
)
from tests.support.site import Reply, redirect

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


def install(site, names, *, total=False, path="/news/{}"):
    """A list that is not the site's front page. `path` is given each page's number, and its number from the end."""
    site.answers.clear()
    site["/"] = "<h1>Welcome</h1>" + rows(dict.fromkeys(names[:2], 1))
    site["/404.html"] = f"<title>页面不存在</title>{MENU}<p>对不起，您访问的页面不存在。"
    count = -(-len(names) // 5)
    paths = ["/news/", *(path.format(n, count - n + 1) for n in range(2, count + 1)), None]
    for n in range(count):
        said = f"<p>共{len(names)}条</p>" if total else ""
        site[paths[n]] = said + rows(dict.fromkeys(names[5 * n : 5 * n + 5], 1), paths[n + 1])


COUNTED = counted().replace("/list{n}", "/news/{n}")
STAND_INS = {
    "to the first page": lambda site: redirect("/news/"),
    "to the front page": lambda site: redirect("/"),
    "to an error page": lambda site: redirect("/404.html"),
    "the first page": lambda site: site.answers["/news/"],
}


@pytest.mark.parametrize("stand_in", STAND_INS)
@pytest.mark.parametrize("template, number", [(paged_template(), 2), (paged_template(), 4), (COUNTED, 3)])
def test_another_page_in_place_of_a_lists_page_is_reported_and_removes_nothing(
    shop, site, project, template, number, stand_in
):
    def crawl(*, broken, status=0):
        install(site, NAMES)
        if broken:
            site[f"/news/{number}"] = STAND_INS[stand_in](site)
        shop.crawl(status=status)
        assert project.column("seeds", "state") == ["partial" if broken else "ok"]
        assert bool(reasons(project, site)) == broken
        return sorted(shop.prices())

    shop.template(template, ["/news/"])
    assert set(crawl(broken=True)).isdisjoint(NAMES[5 * number - 5 : 5 * number])
    assert crawl(broken=False) == NAMES
    assert (crawl(broken=True, status=1), shop.changes(), len(shop.alarms())) == (NAMES, [], 1)
    assert (crawl(broken=False), shop.changes()) == (NAMES, [])


@pytest.mark.parametrize("target", ["/news/", "/", "/404.html"])
def test_redirects_past_the_end_of_a_counter_are_no_error(shop, site, project, target):
    shop.template(COUNTED, ["/news/"])
    site.fallback = redirect(target)
    for count in (5, 30, 15):
        install(site, NAMES[:count])
        shop.crawl()
        assert (sorted(shop.prices()), reasons(project, site)) == (NAMES[:count], {})


def test_links_that_lead_back_to_the_first_or_last_page_are_no_error(shop, site, project):
    shop.template(paged_template())
    paginate(site, NAMES[:15], 5)
    site["/list2"] = site.answers["/list2"] + '<a class="next" href="/page/1/">1</a>'
    site["/list3"] = site.answers["/list3"] + '<a class="next" href="/list4">next</a>'
    site["/page/1/"], site["/list4"] = redirect("/"), redirect("/list3")
    for _ in range(2):
        shop.crawl()
        assert (sorted(shop.prices()), reasons(project, site)) == (NAMES[:15], {})


@on_both_stores
def test_a_new_page_that_is_missing_does_not_cut_off_the_known_ones(shop, site, project):
    """The pages count down, so the second has a new address when the list grows."""
    shop.template(paged_template(), ["/news/"])
    install(site, NAMES[5:], path="/news/{1}")
    shop.crawl()
    install(site, NAMES[4:], path="/news/{1}")
    del site["/news/5"]
    for _ in range(2):
        shop.crawl(status=1)
        assert (sorted(shop.prices()), list(reasons(project, site))) == (NAMES[4:], ["/news/5"])


@pytest.mark.parametrize("template, total", [(paged_template(), False), (COUNTED, True)])
def test_a_missing_last_page_keeps_its_rows_if_a_link_or_the_total_promises_it(shop, site, template, total):
    shop.template(template, ["/news/"])
    install(site, NAMES, total=total)
    shop.crawl()
    del site["/news/6"]
    shop.crawl(status=1)
    assert sorted(shop.prices()) == NAMES


@on_both_stores
@pytest.mark.parametrize("template", [paged_template(), COUNTED], ids=["linked", "counted"])
def test_a_smaller_total_shows_that_a_list_has_shrunk(shop, site, template):
    shop.template(template, ["/news/"])
    for count in (30, 4):
        install(site, NAMES[:count], total=True)
        shop.crawl()
        assert sorted(shop.prices()) == NAMES[:count]


def test_the_front_page_is_not_taken_for_an_entry(shop, site, project):
    shop.template(details_template())
    stock(site, {"a": 1, "b": 2, "c": 3, "d": 4})
    site["/"] = item("Welcome", 0, site.answers["/"])
    site["/a"] = redirect("/")
    shop.crawl()
    site["/b"] = redirect("/")
    shop.crawl()
    assert (shop.prices(), sorted(reasons(project, site))) == ({"b": "2", "c": "3", "d": "4"}, ["/a", "/b"])
    shop.crawl(settings=advice(reasons(project, site)["/b"]))
    assert shop.changes() == [("removed", "b")]


@pytest.mark.parametrize("target", ["/", "/away"])
def test_a_seed_that_redirects_for_one_run_leaves_no_trace(shop, site, project, target):
    shop.template(paged_template('stop="known"'), ["/news/"])
    install(site, NAMES)
    shop.crawl()
    site["/news/"], site["/away"] = redirect(target), f"{MENU}<h1>About us</h1><p>{'We sell tea. ' * 99}"
    shop.crawl(status=None)
    assert (sorted(shop.prices()), project.column("seeds", "state") != ["ok"]) == (NAMES, True)
    install(site, NAMES)
    shop.crawl()
    assert (sorted(shop.prices()), project.column("seeds", "state"), reasons(project, site)) == (NAMES, ["ok"], {})


def test_a_known_page_that_says_it_does_not_exist_is_removed(shop, site, project):
    shop.template(details_template())
    stock(site, {"a": 1, "b": 2, "c": 3})
    shop.crawl()
    site["/b"] = f"{MENU}<h1><b>お探しのページは見つかりませんでした</b></h1>"
    shop.crawl()
    assert (shop.changes(), list(reasons(project, site))) == ([("removed", "b")], ["/b"])


def test_a_withdrawn_entry_is_reported_only_once(shop, site, project):
    follow = '<follow page="list" css="a.next" stop="known"/>'
    shop.template(details_template(follow=follow))
    stock(site, dict.fromkeys(NAMES[:10], 1))
    paginate(site, NAMES[:10], 5, index)
    shop.crawl()
    site["/"] = index(NAMES[1:5], "/list2")
    del site["/n00"]
    for _ in range(2):
        shop.crawl()
    assert (sorted(shop.prices()), reasons(project, site)) == (NAMES[1:10], {})
