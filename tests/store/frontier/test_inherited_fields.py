"""Fields that a list carries to its details, in runs of what is due."""

import pytest

from tests.support.rounds import DAY, HOUR
from tests.support.shop_pages import on_both_stores
from tests.support.site import Reply, redirect


def template(lists="1h", details="1h"):
    return f"""
        <page name="list" url="/$|/list"><revisit every="{lists}"/>
          <follow page="list" css="a.next"/>
          <follow page="item" css="li"><field name="price" css="i"/></follow>
        </page>
        <page name="item"><revisit every="{details}"/>
          <follow page="item" css="a.related"/>
          <record name="goods" key="name"><field name="name" css="b"/></record>
        </page>"""


def listing(prices, next_page=None):
    rows = "".join(f'<li><a href="/{name}">more</a><i>{price}</i></li>' for name, price in prices.items())
    return f"<ul>{rows}</ul>" + (f'<a class="next" href="{next_page}">next</a>' if next_page else "")


def details(site, names):
    site.answers.update({f"/{name}": f"<b>{name}</b>" for name in names})


@on_both_stores
@pytest.mark.parametrize("every", ["1h", "30d"])
def test_a_changed_value_arrives_in_the_same_run_whether_or_not_its_page_is_due(shop, site, every):
    shop.template(template(details=every))
    details(site, "abc")
    site["/"] = listing({"a": 1, "b": 2, "c": ""})
    shop.crawl()
    site["/"] = listing({"a": 1, "b": 5, "c": 7})
    assert shop.due().count("/a") == (every == "1h")
    assert shop.prices() == {"a": "1", "b": "5", "c": "7"}
    assert shop.changes() == [("changed", "b", "price", "2", "5"), ("changed", "c", "price", "", "7")]
    asked = shop.due()
    assert (shop.changes(), len(asked)) == ([], len(set(asked)))


def test_a_link_from_another_detail_takes_nothing_away(shop, site):
    """The failure puts /a on another timetable than /b, so each is at times due alone."""
    shop.template(template(lists="30d", details="1d"))
    details(site, "b")
    site["/"], site["/a"] = listing({"a": 1, "b": 2}), Reply(status=500)
    shop.crawl()
    site["/a"] = '<b>a</b><a class="related" href="/b">see also</a>'
    shop.due(2 * HOUR)
    assert shop.prices() == {"a": "1", "b": "2"}
    for _ in range(3):
        shop.due(DAY - HOUR)
        assert (shop.prices(), shop.changes()) == ({"a": "1", "b": "2"}, [])


def test_of_two_lists_the_first_keeps_the_say_until_it_drops_the_link(shop, site):
    shop.template(template())
    details(site, "abc")
    site["/"], site["/list2"] = listing({"a": 1, "b": 2}, "/list2"), listing({"b": 8, "c": 3})
    shop.crawl()
    for _ in range(2):
        shop.due()
        assert (shop.prices()["b"], shop.changes()) == ("2", [])
    site["/"] = listing({"a": 1}, "/list2")
    shop.due(), shop.due()
    assert shop.prices() == {"a": "1", "b": "8", "c": "3"}


def test_a_changed_value_goes_through_a_redirect(shop, site):
    shop.template(template())
    site["/a"], site["/a/"] = redirect("/a/"), "<b>a</b>"
    site["/"] = listing({"a": 1})
    shop.crawl()
    site["/"] = listing({"a": 2})
    shop.due()
    assert (shop.prices(), shop.changes()) == ({"a": "2"}, [("changed", "a", "price", "1", "2")])
    shop.due()
    assert (shop.prices(), shop.changes()) == ({"a": "2"}, [])


@on_both_stores
def test_a_detail_that_another_links_to_first_still_gets_its_fields(shop, site):
    shop.template(template())
    details(site, "bc")
    site["/a"] = '<b>a</b><a class="related" href="/c">see also</a>'
    site["/"], site["/list2"], site["/list3"] = (
        listing({"a": 1}, "/list2"),
        listing({"b": 2}, "/list3"),
        listing({"c": 3}),
    )
    shop.crawl(settings={"CONCURRENT_REQUESTS": 1})
    assert shop.prices() == {"a": "1", "b": "2", "c": "3"}
    assert (shop.crawl().count("/c"), shop.changes()) == (1, [])


def test_a_full_run_leaves_the_say_where_it_was(shop, site):
    shop.template(template())
    details(site, "ab")
    site["/"], site["/list2"] = listing({"a": 1}, "/list2"), listing({"b": 8})
    shop.crawl()
    site["/"] = listing({"a": 1, "b": 2}, "/list2")
    shop.crawl()
    assert (shop.prices()["b"], shop.changes()) == ("8", [])


@on_both_stores
@pytest.mark.parametrize("visit", ["due", "all"])
def test_a_value_that_goes_and_one_that_shifts_to_an_earlier_page_arrive_at_once(shop, site, visit):
    shop.template(template(details="30d"))
    details(site, "abc")
    site["/"], site["/list2"] = listing({"a": 1}, "/list2"), listing({"b": 2, "c": 3})
    shop.crawl()
    site["/"], site["/list2"] = listing({"a": "", "b": 5}, "/list2"), listing({"c": 3})
    shop.crawl(visit=visit)
    assert shop.prices() == {"a": "", "b": "5", "c": "3"}


def test_a_value_that_changes_as_its_page_moves_arrives(shop, site):
    shop.template(template())
    site["/"], site["/a"] = listing({"a": 1}), "<b>a</b>"
    shop.crawl()
    site["/"], site["/a"], site["/new"] = listing({"a": 2}), redirect("/new"), "<b>a</b>"
    shop.due()
    assert shop.prices() == {"a": "2"}
