"""An error page is a failed fetch, never data. A real change still gets through."""

import re
import shutil

import pytest

from tests.support.rounds import DAY
from tests.support.samples import PDF, links
from tests.support.shop_pages import on_both_stores, paged_template, paginate
from tests.support.site import Reply, redirect

PRODUCTS = """<page name="list" url="/$"><follow page="item" css="li a"/></page>
  <page name="item"><record name="goods"><field name="name" css="h1"/><field name="price" css="i"/></record></page>"""
WHOLE_SITE = '<page name="any"><links/><follow/><record name="goods"><field name="name" css="h1"/></record></page>'
MAINTENANCE = "<title>Sorry</title><h1>Down for maintenance</h1>"
CAPTCHA = "<title>Shop</title><h1>Verify you are human</h1>"
# No list of phrases knows this one.
UNKNOWN = "<title>Hm</title><h1>Our hamsters are resting</h1>"


def fill(site, number=6):
    site.answers.clear()
    site["/"] = "<title>Shop</title><h1>Goods</h1>" + "".join(f'<li><a href="/{n}">go</a>' for n in range(number))
    for n in range(number):
        site[f"/{n}"] = f"<title>Item {n}</title><h1>Item {n}</h1><i>{n}5</i>"
    return {f"Item {n}": f"{n}5" for n in range(number)}


def advice(text):
    return {"WEBHARVEST_ACCEPT": re.search(r"WEBHARVEST_ACCEPT=([\w.:-]+)", text)[1]}


def reasons(project, site):
    return {row["url"].removeprefix(site.origin): row["reason"] for row in project.rows("errors")}


@on_both_stores
@pytest.mark.parametrize("page", [MAINTENANCE, UNKNOWN, "<title>Shop</title>系统维护中"], ids=["en", "unknown", "zh"])
def test_an_error_page_at_every_address_raises_an_alarm_and_removes_nothing(shop, site, project, page):
    shop.template(WHOLE_SITE)
    fill(site)
    shop.crawl()
    before = project.rows("goods")
    site.answers, site.fallback = {}, page
    for visit in ("all", "all", "due", "all"):
        shop.crawl(400 * DAY, status=1, visit=visit)
        assert (shop.alarms(), shop.changes(None)) == ([("<host>", site.origin[7:])], [])
        project.scrapy("export", "shop", *shop.words())
        assert project.rows("goods") == before and len(project.rows("errors")) == 7
    fill(site)
    shop.crawl()
    assert (shop.changes(None), project.rows("errors"), project.rows("goods")) == ([], [], before)


@pytest.mark.parametrize("page", [CAPTCHA, UNKNOWN, "<h1>One second</h1>", "<script>challenge()</script>"])
def test_one_blocked_page_fails_and_keeps_its_rows(shop, site, project, page):
    shop.template(PRODUCTS)
    prices = fill(site)
    shop.crawl()
    site["/3"] = page
    shop.crawl()
    assert (shop.prices(), shop.changes(None), list(reasons(project, site))) == (prices, [], ["/3"])
    fill(site)
    shop.crawl()
    project.scrapy("export", "shop", "--history", *shop.words())
    assert shop.changes(None) == [] and len(project.rows("goods_history")) == 6


def test_values_that_do_not_come_from_the_page_do_not_hide_an_error_page(shop, site, project):
    more = '<field name="shop" css="u" default="main"/><field name="address" from="url"/></record>'
    shop.template(PRODUCTS.replace("</record>", more))
    prices = fill(site)
    shop.crawl()
    site["/3"] = UNKNOWN
    shop.crawl()
    assert (shop.prices(), list(reasons(project, site))) == (prices, ["/3"])


def test_a_block_page_is_retried_after_a_pause_and_fails_on_a_first_run_too(shop, site, project):
    shop.template(PRODUCTS)
    prices = fill(site, 3)
    answers = [site.answers["/0"], CAPTCHA]
    site["/0"], site["/2"] = lambda hit: answers.pop(), CAPTCHA
    shop.crawl(settings={"RETRY_TIMES": 1, "WEBHARVEST_BACKOFF": 0.2, "CONCURRENT_REQUESTS_PER_DOMAIN": 1})
    first, second = (hit.time for hit in site.hits if hit.path == "/0")
    assert second - first > 0.15
    assert shop.prices().keys() == prices.keys() - {"Item 2"}
    assert "Verify you are human" in reasons(project, site)["/2"]


def test_a_host_that_keeps_blocking_is_spared_most_requests(shop, site, project):
    shop.template(PRODUCTS)
    fill(site, 120)
    site.answers, site.fallback = {"/": site.answers["/"]}, CAPTCHA
    asked = shop.crawl(status=1, settings={"WEBHARVEST_BACKOFF": 0})
    assert 30 < len(asked) < 50 and len(project.rows("errors")) == 120 and shop.prices() == {}


@on_both_stores
def test_many_urls_with_one_body_fail_until_the_page_is_accepted(shop, site, project):
    shop.template(PRODUCTS)
    prices = fill(site, 12)
    site.answers.update({f"/{n}": UNKNOWN for n in range(7, 12)})
    shop.crawl()
    assert shop.prices() == dict(list(prices.items())[:7])
    assert (project.summary()["pages"], len(reasons(project, site))) == (8, 5)
    for settings in (advice(reasons(project, site)["/7"]), {}):
        shop.crawl(settings={**settings, "WEBHARVEST_ALARMS": 0})
        assert project.rows("errors") == [] and len(project.rows("goods")) == 12


def test_known_pages_that_all_turn_into_one_page_get_their_results_back(shop, site, project):
    shop.template('<page name="any"><links/><follow/></page>')
    site["/"] = links("/a", "/b", "/c")
    site.answers.update({f"/{n}": f'<title>Site</title><h1>Site</h1><a href="/{n}2">more</a>' for n in "abc"})
    site.fallback = links()
    shop.crawl()
    before = project.rows("pages")
    site.answers.update({f"/{n}": "<title>Site</title><h1>Site</h1>Our hamsters are resting" for n in "abc"})
    for _ in range(2):
        shop.crawl()
        assert (shop.changes(None), sorted(reasons(project, site))) == ([], ["/a", "/b", "/c"])
        assert {row["url"] for row in project.rows("pages")} == {row["url"] for row in before}


def test_an_error_page_among_the_sites_menus_is_known_by_its_copies(shop, site, project):
    shop.template(WHOLE_SITE)
    fill(site, 12)
    menu = "".join(f'<a href="/{path}">go</a>' for path in (*range(6), *(f"?view={n}" for n in range(6))))
    pages = {path: page + menu for path, page in site.answers.items()}
    site.answers, site.fallback = pages, pages["/"]
    shop.crawl()
    site["/"] = site.fallback = pages["/"].replace("Goods", "New goods")
    shop.crawl()
    assert project.rows("errors") == [] and len(shop.changes()) == 7
    before = sorted(project.column("goods", "name"))
    site.answers, site.fallback = {}, UNKNOWN + menu
    shop.crawl(status=1)
    project.scrapy("export", "shop", *shop.words())
    assert (shop.changes(None), sorted(project.column("goods", "name"))) == ([], before)
    assert shop.alarms() == [("<host>", site.origin[7:])]


@pytest.mark.parametrize(
    "template",
    [PRODUCTS.replace("</page>", '<follow page="list" css="nav a"/></page>', 1), WHOLE_SITE],
    ids=["rules", "whole site"],
)
def test_one_error_page_among_the_sites_menus_removes_nothing(shop, site, project, template):
    menu = "<nav>" + "".join(f'<a href="/c{n}/">go</a>' for n in range(12)) + "</nav>"
    for n in range(12):
        items = "".join(f'<li><a href="/{n}-{k}">go</a>' for k in range(3 * (n < 4)))
        site[f"/c{n}/"] = f"<title>Regal {n} (3)</title>{menu}<h1>Regal</h1><ul>{items}</ul>"
    site["/"] = f"<title>Laden</title>{menu}"
    site.fallback = lambda hit: f"<title>Ware</title>{menu}<h1>Ware {hit.path}</h1><i>{hit.path[1]}9</i>"
    shop.template(template)
    shop.crawl()
    good = {path: site.answers[path] for path in ("/c0/", "/c1/")}
    site["/c0/"] = f"<title>Laden</title>{menu}<h1>Einen Moment</h1>Viele Kunden sind hier."
    site["/c1/"] = f"<title>Regal 1 (3)</title>{menu}<h1>Regal</h1><b>Fatal error</b>: SQLSTATE[HY000]"
    site["/c2/"] = f"<title>Regal 2 (0)</title>{menu}<h1>Regal</h1>Hier gibt es keine Artikel."
    site["/3-0"] = f"<title>Laden</title>{menu}<h1>Chwileczkę</h1>"
    site["/3-1"] = f"<title>Neu</title>{menu}<h1>Andere Ware</h1><i>5</i>"
    shop.crawl()
    assert reasons(project, site).keys() == {"/c0/", "/c1/"} | ({"/3-0"} if template != WHOLE_SITE else set())
    changes = project.rows("changes")
    site.answers.update(good)
    shop.crawl()
    changes += project.rows("changes")
    removed = {row["key"] for row in changes if (row["change"], row["kind"]) == ("removed", "goods")}
    assert removed == {site.url(f"/2-{k}") for k in range(3)}


def test_a_template_can_describe_its_block_page(shop, site, project):
    shop.template('<blocked css="#wall"/><blocked regex="Ticket \\d+"/>' + PRODUCTS)
    prices = fill(site)
    shop.crawl()
    site["/1"] = f'<h1>Item 1</h1><i>0</i><p id="wall">{"word " * 500}'
    site["/2"] = "<h1>Item 2</h1><i>0</i>Ticket 12"
    shop.crawl()
    assert shop.prices() == prices and all("<blocked> in shop.xml" in each for each in reasons(project, site).values())
    assert len(project.rows("errors")) == 2


def test_real_changes_get_through(shop, site, project):
    shop.template(PRODUCTS)
    prices = fill(site, 9)
    site.answers["/0"] += "<p>A long description." * 200
    shop.crawl()
    site["/0"] = "<title>Item 0</title><h1>Item 0</h1>"
    site["/1"] = "<title>Gone</title><h1>Sold out</h1>"
    site["/2"] = "<title>New</title><h1>Other</h1><i>9</i>"
    site["/3"] = "<title>Moved</title><h1>See our catalogue</h1>"
    shop.crawl()
    assert list(reasons(project, site)) == ["/3"]
    assert {"Item 0": "", "Sold out": "", "Other": "9", "Item 3": prices["Item 3"]}.items() <= shop.prices().items()
    for _ in range(3):
        shop.crawl()
        assert (list(reasons(project, site)), shop.changes(None)) == (["/3"], [])
    shop.crawl(settings=advice(reasons(project, site)["/3"]))
    assert project.rows("errors") == [] and "See our catalogue" in shop.prices()


@pytest.mark.parametrize("page", ["<title>Shop</title><h1>Goods</h1>", "<title>Empty</title><h1>No products</h1>"])
def test_a_site_that_is_really_emptied(shop, site, project, page):
    shop.template(WHOLE_SITE)
    fill(site)
    shop.crawl()
    site.answers = {"/": page}
    shop.crawl()
    assert len(project.rows("pages")) == len(project.rows("goods")) == 1


def test_a_redirect_to_a_login_form_fails_on_a_first_run(shop, site, project):
    shop.template(PRODUCTS)
    fill(site, 3)
    site["/1"], site["/login"] = redirect("/login"), '<h1>Sign in</h1><input type="password">'
    shop.crawl()
    assert list(shop.prices()) == ["Item 0", "Item 2"] and "add a <login>" in reasons(project, site)["/1"]


def test_a_list_is_completed_after_a_busy_page_in_its_first_run(shop, site, project):
    shop.template(paged_template('stop="known"'))
    paginate(site, "abcdefgh")
    site["/list3"] = "busy"
    shop.crawl()
    assert list(reasons(project, site)) == ["/list3"]
    paginate(site, "abcdefgh")
    shop.crawl()
    assert sorted(shop.prices()) == [*"abcdefgh"]


@pytest.mark.parametrize(
    ("text", "named"), [("Fatal error: too many connections", ["/list3"]), (UNKNOWN, ["/list3"]), ("No more items", [])]
)
def test_a_first_run_names_an_error_among_the_menus_that_ends_a_list(shop, site, project, text, named):
    shop.template(paged_template())
    paginate(site, "abcdefgh")
    site["/list3"] = links(*(f"/menu{n}" for n in range(12))) + f"<p>{text}"
    shop.crawl()
    assert list(reasons(project, site)) == named
    assert project.column("seeds", "state") == ["partial" if named else "ok"]


def test_each_failing_host_has_an_alarm_that_can_be_accepted_alone(shop, site, project, make_site):
    shops = [site, make_site(), make_site(), make_site()]
    seeds = " ".join(each.url() for each in shops)
    shop.template(PRODUCTS)
    for each in shops:
        fill(each, 2)
    shop.crawl(seeds=seeds)
    _, refusing, blocking, redesigned = shops
    refusing.answers, refusing.fallback = {}, Reply(status=403)
    refusing["/robots.txt"] = ""
    blocking.answers, blocking.fallback = {}, CAPTCHA
    redesigned.answers.update({f"/{n}": f"<title>Item {n}</title><h1>Item {n}</h1>" for n in range(2)})
    shop.crawl(status=1, seeds=seeds)
    alarms = {alarm["page_url"].rpartition("/")[0]: alarm["message"] for alarm in project.summary()["alarms"]}
    assert alarms.keys() == {each.origin for each in shops[1:]}
    assert "403" in alarms[refusing.origin] and "Their rows are from 2026-01-01 01:00 UTC" in alarms[refusing.origin]
    assert project.column("seeds", "state") == ["ok", "blocked", "blocked", "partial"]
    assert alarms[refusing.origin] in project.scrapy("status", "shop", *shop.words())

    shop.crawl(status=1, seeds=seeds, settings=advice(alarms[refusing.origin]))
    assert (len(shop.alarms()), shop.changes(None)) == (2, [])
    shop.crawl(status=1, seeds=seeds, settings=advice(alarms[redesigned.origin]))
    assert (shop.alarms(), len(shop.changes())) == ([("<host>", blocking.origin[7:])], 2)
    shop.crawl(status=1, seeds=seeds, settings={"WEBHARVEST_ALARMS": 0})
    assert len(project.rows("goods")) == 8 and shop.changes(None) == []

    fill(refusing, 2)
    shop.crawl(status=1, seeds=seeds)
    refusing.answers = {"/robots.txt": ""}
    shop.crawl(status=1, seeds=seeds)
    assert len(shop.alarms()) == 2


@on_both_stores
@pytest.mark.parametrize("mistake", ["path", "port", "site is gone"])
def test_a_run_that_harvests_nothing_changes_nothing(shop, site, project, make_site, mistake):
    shop.template(PRODUCTS)
    prices = fill(site)
    shop.crawl()
    closed = make_site()
    closed.stop()
    site.answers.clear()
    seeds = {"path": site.url("/typo"), "port": closed.url(), "site is gone": site.url()}[mistake]
    for _ in range(2):
        shop.crawl(status=1, seeds=seeds)
        assert shop.changes(None) == [] and project.summary()["outcome"] == "failed"
        project.scrapy("export", "shop", *shop.words())
        assert (shop.prices(), len(project.rows("pages"))) == (prices, 7)
    fill(site)
    shop.crawl()
    project.scrapy("export", "shop", "--history", *shop.words())
    assert (shop.changes(None), project.rows("errors"), len(project.rows("goods_history"))) == ([], [], 6)


def test_a_site_that_is_really_gone_is_removed_when_that_is_accepted(shop, site, project):
    shop.template(PRODUCTS)
    fill(site)
    shop.crawl()
    site.answers.clear()
    shop.crawl(status=1)
    shop.crawl(status=1, settings=advice(project.summary()["alarms"][0]["message"]))
    assert (len(shop.changes()), shop.prices(), shop.alarms()) == (6, {}, [])


def test_a_template_that_matches_nothing_is_named(shop, site, project):
    rules = '<record name="goods" css="li"><field name="name"/></record>'
    shop.template(f'<page name="p">{rules}<record name="one"><field name="name" css="h9"/></record></page>')
    site["/"] = "<title>Shop</title><div>tea</div>"
    for _ in range(2):
        shop.crawl(status=1)
        assert "no rule of shop.xml matches anything" in shop.log
    for settings in (advice(shop.log), {}):
        shop.crawl(settings=settings)


def test_deleted_files_are_fetched_again_though_they_are_not_due(shop, site, project):
    shop.template('<page name="any"><links download="all"/></page>')
    site["/"], site["/a.pdf"] = links("a.pdf"), PDF
    shop.crawl()
    shutil.rmtree(project.out / "files")
    assert shop.due(60) == ["/a.pdf"]
    assert (project.out / project.column("files", "path")[0]).read_bytes() == PDF and shop.changes(None) == []
    assert shop.due(60) == []


def test_history_stays_in_order_when_the_clock_is_set_back(shop, site, project):
    shop.template(PRODUCTS)
    fill(site, 1)
    for price, after in ((1, DAY), (2, -30 * DAY), (3, 60)):
        site["/0"] = f"<h1>Item</h1><i>{price}</i>"
        shop.crawl(after, visit="due" if price == 2 else "all")
    project.scrapy("export", "shop", "--history", *shop.words())
    versions = sorted(project.rows("goods_history"), key=lambda row: row["_since"])
    assert [row["price"] for row in versions] == ["1", "2", "3"]
    assert all(row["_since"] < row["_until"] for row in versions[:2])


def test_pages_that_robots_txt_forbids_block_their_seed_and_raise_no_alarm(shop, site, project):
    shop.template(PRODUCTS)
    fill(site, 8)
    site["/robots.txt"] = "User-agent: *\n" + "".join(f"Disallow: /{n}\n" for n in range(7))
    shop.crawl(settings={"ROBOTSTXT_OBEY": True})
    assert (project.column("seeds", "state"), shop.alarms()) == (["blocked"], [])


@pytest.mark.parametrize("title", ["メンテナンス中", "Shop"])
def test_a_long_maintenance_page_does_not_replace_a_record(shop, site, project, title):
    shop.template(PRODUCTS)
    prices = fill(site)
    shop.crawl()
    site["/3"] = f"<title>{title}</title><h1>ただいまメンテナンス中です</h1><p>{'ご迷惑をおかけしております。' * 120}"
    site["/4"] = f"<title>Item 4</title><h1>Item 4: temporarily unavailable</h1><i>45</i><p>{'A fine item. ' * 120}"
    shop.crawl()
    assert list(reasons(project, site)) == ["/3"]
    assert sorted(shop.prices().values()) == sorted(prices.values()) and "Item 3" in shop.prices()
