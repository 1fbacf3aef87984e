"""Results do not depend on the way by which a run comes to a page."""

from contextlib import closing

import pytest

from tests.support.rounds import DAY, HOUR
from tests.support.shop_pages import FIELDS, details_template, index, item, on_both_stores, rows, rows_template, stock
from tests.support.site import Reply, redirect
from webharvest.store.database import Store
from webharvest.store.schedule.due import next_due

COUNTED = rows_template(
    follow='<follow page="list" url="/list{n}"><counter name="n" start="2"/></follow>', revisit='<revisit every="1h"/>'
)


def count_out(site, names, *, repeats):
    """One row a page. Past the end, the last page again or a 404."""
    site.answers = {"/" if n == 1 else f"/list{n}": rows({name: 1}) for n, name in enumerate(names, 1)}
    site.fallback = rows({names[-1]: 1}) if repeats else Reply(status=404)


@pytest.mark.parametrize(("repeats", "visit"), [(False, "due"), (True, "due"), (True, "all")])
def test_a_list_that_grows_onto_the_page_past_its_end_loses_no_row(shop, site, repeats, visit):
    shop.template(COUNTED)
    count_out(site, "ab", repeats=repeats)
    shop.crawl()
    count_out(site, "cab", repeats=repeats)
    shop.crawl(visit=visit)
    assert (sorted(shop.prices()), shop.changes()) == (["a", "b", "c"], [("added", "c")])


@on_both_stores
def test_a_list_whose_last_page_is_served_again_does_not_grow(shop, site, project):
    shop.template(COUNTED)
    for names in ("ab", "ac", "ad"):
        count_out(site, names, repeats=True)
        shop.due()
        assert project.column("pages", "url") == [
            site.url(path) for path in ("/", "/list2", "/list3", "/list4", "/list5")
        ]


def test_a_link_back_does_not_make_the_first_page_a_repeat(shop, site):
    """The failure puts the second page on a timetable of its own."""
    top = '<page name="top" url="/top"><follow page="list" css="a"/></page>'
    shop.template(top + rows_template(follow='<follow page="list" css="a"/>'), ["/top"])
    site["/top"], site["/"], site["/2"] = '<a href="/">list</a>', rows({"a": 1}, "/2"), rows({"b": 2}, "/")
    shop.crawl()
    page, site["/2"] = site.answers["/2"], Reply(status=500)
    shop.crawl()
    site["/2"] = page
    assert shop.due() == ["/2"]
    assert (shop.prices(), shop.changes()) == ({"a": "1", "b": "2"}, [])


def test_a_depth_limit_holds_as_pages_come_nearer_and_go_further(shop, site):
    shop.template(details_template(revisit='<revisit every="1h"/>', follow='<follow page="list" css="a.next"/>'))
    stock(site, dict.fromkeys("abc", 1))
    site["/"], site["/list2"], site["/list3"] = index("a", "/list2"), index("b", "/list3"), index("c")
    shop.crawl(depth=2)
    site["/"], site["/list3"], site["/list2"] = index("a", "/list3"), index("c", "/list2"), index("b")
    shop.due(depth=2)
    assert shop.changes() == [("added", "c"), ("removed", "b")]
    assert shop.due(60, depth=2) == []


def test_what_a_list_holds_under_a_depth_limit_does_not_stay_due(shop, site, project):
    shop.template(details_template(revisit='<revisit every="1h"/>', follow='<follow page="list" css="a.next"/>'))
    stock(site, dict.fromkeys("abc", 1))
    site["/"], site["/list2"] = index("a", "/list2"), index("b")
    shop.crawl(depth=2)
    site["/"], site["/list2"] = index("c", "/list2"), Reply(status=500)
    shop.due(depth=2)
    with closing(Store(project.out, "shop")) as store, store.read() as connection:
        assert next_due(connection) > shop.now
    assert sorted(shop.prices()) == ["a", "b", "c"]


def test_a_page_that_never_answered_waits_until_it_is_due(shop, site, project):
    shop.template(details_template(), ["/", "/list-gone", "/list-down"])
    stock(site, {"a": 1})
    site["/list-down"] = Reply(status=500)
    shop.crawl()
    assert (shop.due(60), len(project.rows("errors"))) == ([], 2)
    assert shop.due(HOUR) == ["/list-down"]
    assert "/list-gone" in shop.due(DAY)


@on_both_stores
def test_the_later_parts_of_an_article_that_moves_have_not_come_or_gone(shop, site):
    shop.template(f'<page name="item"><continue css="a"/><record name="goods" key="name">{FIELDS}</record></page>')
    site["/"] = site["/new"] = item("a", 1, '<a href="/part2">more</a>')
    site["/part2"] = "<title>old</title>"
    shop.crawl()
    site["/"], site["/part2"] = redirect("/new"), "<title>new</title>"
    shop.crawl()
    assert shop.changes("pages") == [("added", "/new"), ("changed", "/part2", "title", "old", "new"), ("removed", "/")]


def test_a_file_that_is_both_linked_and_shown_changes_once(shop, site):
    shop.template('<page name="any"><images download="true"/><links download="documents"/><follow/></page>')
    link, image = '<a href="/get">photo</a>', '<img src="/get">'
    changes = []
    for page, content in (("", b""), (link + image, b"a"), (link + image, b"b"), (image, b"b"), (link, b"b")):
        site["/"], site["/get"] = (
            f"<p>{page}",
            Reply(b"GIF89a\1\0\1\0" + content, headers={"Content-Type": "image/gif"}),
        )
        shop.crawl()
        changes.append([change[0] for change in shop.changes("files")])
    assert changes == [[], ["added"], ["changed"], [], []]


@pytest.mark.parametrize("second", ["/page/2/", "/?page=2", "/index_2.html"])
def test_a_link_that_scrolls_to_a_page_that_was_not_read_is_held_under_a_bare_follow(shop, site, second):
    shop.template('<page name="any"><follow/></page>')
    stock(site, dict.fromkeys("abc", 1))
    site["/"], site[second] = index("b", second), index("a")
    shop.crawl()
    site["/"], site[second] = index("c", second), Reply(status=500)
    shop.crawl()
    assert shop.changes("pages") == [("added", "/c")]
    site[second] = index("b")
    shop.crawl()
    assert shop.changes("pages") == [("removed", "/a")]
