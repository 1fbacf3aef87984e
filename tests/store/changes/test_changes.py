import json
import random
from contextlib import closing

import pytest
from sqlalchemy import func, select

from tests.support.rounds import DAY, HOUR
from tests.support.shop_pages import (
    FIELDS,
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
from webharvest.store import schema
from webharvest.store.database import Store
from webharvest.store.results.history import versions


@on_both_stores
def test_records_are_added_changed_and_removed_against_the_previous_run(shop, site, project):
    shop.template(rows_template())
    site["/"] = rows({"茶": 1, "米": 2, "塩": 3})
    shop.crawl()
    assert shop.changes(None) == []

    site["/"] = rows({"酒": 9, "塩": 3, "茶": 4})
    shop.crawl()
    assert shop.changes(None) == [("added", "酒"), ("changed", "茶", "price", "1", "4"), ("removed", "米")]
    assert project.summary()["changes"] == {"added": 1, "changed": 1, "removed": 1}
    assert project.column("goods", "name") == ["酒", "塩", "茶"]
    assert [json.loads(new)["price"] for new in project.column("changes", "new") if new.startswith("{")] == ["9"]

    shop.crawl()
    assert shop.changes(None) == []


def test_order_and_volatile_fields_are_no_change_but_are_exported(shop, site):
    shop.template(rows_template(FIELDS.replace('css="i"', 'css="i" volatile="true"')))
    site["/"] = rows({"a": 1, "b": 2})
    shop.crawl()
    site["/"] = rows({"b": 7, "a": 8})
    shop.crawl()
    assert shop.changes(None) == []
    assert shop.prices() == {"b": "7", "a": "8"}


@on_both_stores
def test_pages_links_images_and_files_have_changes(shop, site):
    shop.template('<page name="any"><links download="documents"/><images/><follow/></page>')
    site["/"] = '<title>Old</title><a href="/a">A</a><a href="/b">B</a><a href="/f.pdf">F</a><img src="x.png" alt="x">'
    site["/a"] = site["/b"] = site["/c"] = "<title>Leaf</title>"
    site["/f.pdf"] = b"%PDF-1.4 one"
    shop.crawl()
    site["/"] = '<title>New</title><a href="/f.pdf">F</a><a href="/c">C</a><a href="/a">Á</a>'
    site["/f.pdf"] = b"%PDF-1.4 two"
    shop.crawl()
    assert shop.changes("pages") == [("added", "/c"), ("changed", "/", "title", "Old", "New"), ("removed", "/b")]
    assert shop.changes("links") == [("added", "/ /c"), ("changed", "/ /a", "text", "A", "Á"), ("removed", "/ /b")]
    assert shop.changes("images") == [("removed", "/ /x.png")]
    assert [change[:3] for change in shop.changes("files")] == [("changed", "/f.pdf", "sha256")]


@on_both_stores
def test_a_failed_page_keeps_its_records_and_a_404_loses_them(shop, site):
    shop.template(details_template())
    stock(site, {"a": 1, "b": 2, "c": 3})
    shop.crawl()
    site["/a"], site["/b"] = Reply("", 500), Reply("", 404)
    shop.crawl()
    assert shop.changes() == [("removed", "b")]
    assert shop.prices() == {"a": "1", "c": "3"}
    stock(site, {"a": 5, "b": 2, "c": 3})
    shop.crawl()
    assert shop.changes() == [("added", "b"), ("changed", "a", "price", "1", "5")]
    assert shop.changes("pages") == [("added", "/b")]


def test_changes_seen_by_an_interrupted_run_are_reported_when_it_ends(shop, site):
    prices = {f"n{n}": 1 for n in range(12)}
    shop.template(details_template())
    stock(site, prices)
    shop.crawl()
    stock(site, dict.fromkeys(prices, 2))
    one_by_one = {"CLOSESPIDER_PAGECOUNT": 3, "CONCURRENT_REQUESTS": 1}
    assert len(shop.crawl(settings=one_by_one)) < 12
    assert shop.changes(None) == []
    shop.crawl()
    assert shop.changes(None) == [("changed", name, "price", "1", "2") for name in sorted(prices)]


@on_both_stores
@pytest.mark.parametrize("visit", ["all", "due"])
def test_a_page_goes_with_the_last_link_to_it_and_comes_back_with_one(shop, site, project, visit):
    shop.template('<page name="top" url="/$"><revisit every="1h"/><follow/></page><page name="any"><follow/></page>')
    site["/"], site["/a"], site["/b"] = index("abc"), index("cd"), index("e")
    site["/c"], site["/d"], site["/e"] = "c", "d", index("b")
    shop.crawl()
    site["/"] = index("a")
    shop.crawl(visit=visit)
    assert shop.changes(None) == [("removed", "/b"), ("removed", "/e")]
    assert project.column("pages", "url") == [site.url(path) for path in ("/", "/a", "/c", "/d")]
    site["/"] = index("ab")
    shop.crawl(visit=visit)
    assert shop.changes(None) == [("added", "/b"), ("added", "/e")]


def test_a_record_that_moves_to_another_page_has_not_changed(shop, site, project):
    shop.template(rows_template(), ["/x", "/y"])
    site["/x"], site["/y"] = rows({"a": 1, "b": 2}), rows({"b": 2, "c": 3})
    shop.crawl()
    assert project.column("goods", "page_url") == [site.url("/x"), site.url("/x"), site.url("/y")]
    site["/x"], site["/y"] = rows({"c": 3}), rows({"a": 1, "b": 2})
    shop.crawl()
    assert shop.changes(None) == []
    assert project.column("goods", "page_url") == [site.url("/x"), site.url("/y"), site.url("/y")]


def test_a_page_that_moves_keeps_its_record(shop, site):
    shop.template(details_template())
    stock(site, {"a": 1})
    shop.crawl()
    site["/a"], site["/new"] = redirect("/new"), item("a", 1)
    shop.crawl()
    assert shop.changes(None) == [("added", "/new"), ("removed", "/a")]


@pytest.mark.parametrize("key", ['key="name"', ""])
def test_a_field_that_the_template_gains_or_loses_is_no_change(shop, site, key):
    site["/"] = rows({"a": 1, "b": 2})
    for fields in ('<field name="name" css="b"/>', FIELDS, '<field name="name" css="b"/>'):
        shop.template(rows_template(fields, key))
        shop.crawl()
        assert shop.changes(None) == []


@on_both_stores
def test_entries_that_shift_to_a_page_that_failed_are_held(shop, site):
    shop.template(paged_template())
    paginate(site, "abcd")
    shop.crawl()
    paginate(site, "xabc")
    site["/list2"] = Reply("", 500)
    shop.crawl()
    assert shop.changes() == [("added", "x")]
    assert sorted(shop.prices()) == [*"abcdx"]
    paginate(site, "xabc")
    shop.crawl()
    assert shop.changes() == [("removed", "d")]


@pytest.mark.parametrize("visit", ["all", "due"])
def test_pages_that_shift_past_a_stop_at_known_entries_are_held(shop, site, visit):
    follow = '<revisit every="1h"/><follow page="list" css="a.next" stop="known"/>'
    shop.template(details_template(follow=follow))
    stock(site, dict.fromkeys("xyabcdef", 1))
    paginate(site, "abcdef", page=index)
    shop.crawl()
    for names in ("xabcdef", "yxabcdef"):
        paginate(site, names, page=index)
        fetched = shop.crawl(visit=visit)
        assert visit == "due" or "/list3" not in fetched
        assert [change for change in shop.changes(None) if change[0] == "removed"] == []
        assert sorted(shop.prices()) == sorted(names)


def test_entries_shift_between_the_seeds_of_a_range_too(shop, site):
    shop.template(rows_template(), ["/page{1..2}"])
    for first, second, changes in (
        ("abc", "def", []),
        ("xab", None, [("added", "x")]),
        ("xab", "cde", [("removed", "f")]),
    ):
        site["/page1"] = rows(dict.fromkeys(first, 1))
        site["/page2"] = rows(dict.fromkeys(second, 1)) if second else Reply("", 500)
        shop.crawl()
        assert shop.changes() == changes


def test_a_list_that_shifts_by_just_a_page_is_not_taken_for_a_cycle(shop, site):
    shop.template(paged_template())
    paginate(site, "abcd")
    shop.crawl()
    paginate(site, "xyabcd")
    shop.due(DAY)
    assert shop.changes() == [("added", "x"), ("added", "y")]
    assert sorted(shop.prices()) == [*"abcdxy"]


def test_an_entry_that_left_a_list_is_removed_once_all_its_pages_were_read(shop, site):
    shop.template(paged_template())
    paginate(site, "abcdef")
    shop.crawl()
    site["/"] = rows({"a": 2, "b": 1}, "/list2")
    shop.due(DAY)
    site["/"] = rows({"a": 2}, "/list2")
    assert (shop.due(0.8 * DAY), shop.changes()) == (["/"], [])
    assert sorted(shop.due(0.6 * DAY)) == ["/", "/list2", "/list3"]
    assert shop.changes() == [("removed", "b")]


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_the_changes_add_up_to_the_export_and_nothing_listed_is_removed(shop, site, seed):
    """A paged list of pages gains, loses and reprices entries, while pages fail and runs are of either kind."""
    rng, prices = random.Random(seed), {f"n{n}": "0" for n in range(9)}
    shop.template(details_template(follow='<follow page="list" css="a.next"/>'))
    replayed = {}
    for step in range(10):
        if 0 < step < 9:
            del prices[rng.choice(list(prices))]
            prices = {**{f"s{step}{n}": "0" for n in range(rng.randint(1, 3))}, **prices}
            prices[rng.choice(list(prices))] = str(step)
        stock(site, prices)
        paginate(site, list(prices), 3, index)
        if 0 < step < 9:
            site[rng.choice(["/list2", "/list3", f"/{rng.choice(list(prices))}"])] = Reply("", 500)
        shop.crawl(rng.choice([2, 7, 20]) * HOUR, visit="due" if step < 9 and rng.random() < 0.7 else "all")
        exported = shop.prices()
        for change, name, *values in shop.changes():
            if change == "removed":
                assert name not in prices
                del replayed[name]
            else:
                assert replayed.get(name) == (values[1] if values else None)
                replayed[name] = exported[name]
        replayed = replayed or exported
        assert replayed == exported
    assert replayed == prices


def test_earlier_versions_and_dead_pages_last_as_long_as_the_history(shop, site, project):
    def stored():
        with closing(Store(project.out, "shop")) as store, store.read() as connection:
            found = [(v.key, v.data["price"], v.until and v.until - v.since) for v in versions(connection, "goods")]
            return found, connection.scalar(select(func.count()).select_from(schema.visits))

    shop.template(details_template())
    month = {"WEBHARVEST_HISTORY_DAYS": 30}
    for prices in ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 3}):
        stock(site, prices)
        shop.crawl(10 * DAY, settings=month)
    assert stored() == ([("a", "1", 10 * DAY), ("a", "2", 10 * DAY), ("a", "3", None), ("b", "1", 20 * DAY)], 3)
    shop.crawl(25 * DAY, settings=month)
    assert stored() == ([("a", "2", 10 * DAY), ("a", "3", None), ("b", "1", 20 * DAY)], 3)
    shop.crawl(10 * DAY, settings=month)
    assert stored() == ([("a", "3", None)], 2)
