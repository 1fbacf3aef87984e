import pytest

from tests.support.rounds import DAY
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
from tests.support.site import redirect

ACCEPT = {"WEBHARVEST_ALARMS": False}
TWENTY = {f"n{n:02}": str(n) for n in range(20)}


@on_both_stores
def test_a_field_that_collapses_keeps_its_values_until_the_template_is_mended(shop, site, project):
    shop.template(details_template())
    stock(site, TWENTY)
    shop.crawl()
    for name, price in TWENTY.items():
        site[f"/{name}"] = item(name, None, f"<u>{99 if name == 'n03' else price}</u>")
    shop.crawl(status=1)
    (alarm,) = project.summary()["alarms"]
    assert (alarm["kind"], alarm["field"], alarm["page_url"]) == ("goods", "price", site.url("/n00"))
    assert alarm["message"] in shop.log and '"price"' in alarm["message"]
    for crawl in (shop.crawl, lambda status: shop.due(60, status=status), lambda status: shop.due(status=status)):
        crawl(status=1)
        assert (shop.prices(), shop.changes(None), shop.alarms()) == (TWENTY, [], [("goods", "price")])

    shop.template(details_template(FIELDS.replace('css="i"', 'css="u"')))
    shop.due()
    assert shop.changes(None) == [("changed", "n03", "price", "3", "99")]


def test_a_watch_of_one_page_has_alarms_and_they_can_be_accepted(shop, site):
    shop.template(f'<page name="item"><record name="goods" key="name">{FIELDS}</record></page>')
    site["/"] = item("a", 1)
    shop.crawl()
    site["/"] = item("a", None)
    shop.crawl(status=1)
    assert shop.prices() == {"a": "1"}
    shop.crawl(settings=ACCEPT)
    assert shop.changes() == [("changed", "a", "price", "1", "")]
    for price in (None, 2, None):
        site["/"] = item("a", price)
        shop.crawl()


@pytest.mark.parametrize("key", ['key="name"', ""])
def test_a_broken_list_keeps_its_old_rows_once_and_gains_its_new_ones(shop, site, project, key):
    shop.template(rows_template(key=key))
    site["/"] = rows({"a": 1, "b": 2, "c": 3})
    shop.crawl()
    site["/"] = rows(dict.fromkeys("xab"))
    for _ in range(2):
        shop.crawl(status=1)
        assert sorted((row["name"], row["price"]) for row in project.rows("goods")) == [
            ("a", "1"),
            ("b", "2"),
            ("c", "3"),
            ("x", ""),
        ]


@pytest.mark.parametrize("broken", ["<p>redesigned</p>", rows(dict.fromkeys("ab"))])
def test_a_list_that_always_had_rows_has_none(shop, site, broken):
    shop.template(rows_template(FIELDS.replace('css="i"', 'css="i" required="true"')))
    site["/"] = rows({"a": 1, "b": 2})
    shop.crawl()
    site["/"] = broken
    shop.crawl(status=1)
    assert (shop.alarms(), shop.prices(), shop.changes(None)) == ([("goods", "")], {"a": "1", "b": "2"}, [])
    site["/"] = rows({"a": 1})
    shop.crawl()
    assert shop.changes(None) == [("removed", "b")]


def test_one_long_list_among_several_that_loses_its_rows(shop, site):
    shop.template(rows_template(), ["/x", "/y", "/z"])
    site["/x"], site["/y"], site["/z"] = rows(TWENTY), rows({"a": 1}), rows({"b": 1})
    shop.crawl()
    site["/x"] = "<p>redesigned</p>"
    shop.crawl(status=1)
    assert len(shop.prices()) == 22


@on_both_stores
@pytest.mark.parametrize("visit", ["all", "due"])
def test_what_a_broken_follow_led_to_is_held(shop, site, visit):
    shop.template(details_template())
    stock(site, {"a": 1, "b": 2})
    shop.crawl()
    site["/"] = '<div><a href="/a">a</a><a href="/b">b</a></div>'
    for _ in range(2):
        shop.crawl(DAY, status=1, visit=visit)
        assert (shop.alarms(), shop.prices(), shop.changes(None)) == ([("<follow>", "item")], {"a": "1", "b": "2"}, [])
    shop.crawl(DAY, settings=ACCEPT, visit=visit)
    assert shop.changes() == [("removed", "a"), ("removed", "b")]


def test_pages_that_all_redirect_to_a_login_form_lose_nothing(shop, site):
    shop.template(details_template(FIELDS.replace('css="b"', 'css="b" required="true"')))
    stock(site, {"a": 1, "b": 2})
    shop.crawl()
    site["/a"] = site["/b"] = redirect("/login")
    site["/login"] = "<form>Sign in</form>"
    for _ in range(2):
        shop.crawl(status=1)
        assert (shop.alarms(), shop.prices()) == ([("goods", "")], {"a": "1", "b": "2"})
    stock(site, {"a": 1, "b": 2})
    shop.crawl()
    assert shop.changes() == []


def test_a_pager_that_breaks_loses_no_rows_and_one_that_ends_sooner_is_no_alarm(shop, site):
    shop.template(paged_template())
    paginate(site, "abcdefghij")
    shop.crawl()
    paginate(site, "abcdefgh")
    shop.crawl()
    assert shop.changes() == [("removed", "i"), ("removed", "j")]
    site["/"] = rows({"a": 1, "b": 1})
    for _ in range(2):
        shop.crawl(status=1)
        assert (shop.alarms(), sorted(shop.prices())) == ([("<follow>", "<next page>")], [*"abcdefgh"])


def test_a_redesign_that_shows_only_on_new_pages_is_found_as_they_trickle_in(shop, site):
    shop.template(details_template())
    prices = dict(TWENTY)
    stock(site, prices)
    shop.crawl()
    for n in range(1, 6):
        prices[f"new{n}"] = None
        stock(site, prices)
        shop.crawl(status=int(n == 5))
    assert shop.alarms() == [("goods", "price")]
    assert len(shop.prices()) == 25
    shop.crawl(status=1)


def test_a_few_pages_that_lose_a_field_or_a_record_are_changes(shop, site):
    shop.template(details_template(FIELDS.replace('css="b"', 'css="b" required="true"')))
    stock(site, TWENTY)
    shop.crawl()
    stock(site, {**TWENTY, **dict.fromkeys(list(TWENTY)[:6])})
    site["/n19"] = "<p>sold out</p>"
    shop.crawl()
    assert [change[0] for change in shop.changes()] == ["changed"] * 6 + ["removed"]


def test_optional_fields_come_and_go_with_no_alarm(shop, site):
    shop.template(details_template())
    stock(site, {name: price if int(price) < 8 else None for name, price in TWENTY.items()})
    shop.crawl()
    stock(site, dict.fromkeys([*TWENTY, *"abcdefgh"]))
    shop.crawl()
    assert len(shop.changes()) == 16


def test_a_list_that_has_been_empty_before_can_be_so_again(shop, site):
    shop.template(details_template(), ["/", "/list"])
    stock(site, {"a": 1})
    site["/list"] = index([])
    shop.crawl()
    site["/"] = index([])
    shop.crawl()
    assert shop.changes() == [("removed", "a")]


@on_both_stores
def test_a_field_that_matches_on_no_page_has_one_row(shop, site, project):
    fields = """<field name="name" css="b"/><field name="price" css=".typo"/><field name="paper" css="a" type="file"/>
        <field name="sale" css="s" required="false"/><field name="note" css="u" default=""/>
        <field name="author" from="author"/><field name="stock" css="b" type="int"/>
        <field name="tags" css="q" many="true"/>"""
    shop.template(details_template(fields))
    stock(site, dict.fromkeys("abcdefghi", 1))
    site.etags = True

    def named():
        return [reason.split('"')[1] for reason in project.column("errors", "reason") if "on any page" in reason]

    shop.crawl()
    assert named() == []
    stock(site, dict.fromkeys("abcdefghij", 1))
    for _ in range(2):
        shop.crawl()
        assert (named(), project.column("seeds", "state")) == (["price", "paper"], ["partial"])
    site.answers["/b"] += '<p class="typo">5</p>'
    shop.crawl()
    assert named() == ["paper"]
