"""`scrapy reextract`, and a crawl after a template's edit."""

import os
import random
import shutil
import signal
import time

import pytest

from tests.store.migrations.conftest import OldHarvest
from tests.support.project import read_tsv
from tests.support.rounds import DAY, HOUR
from tests.support.shop_pages import on_both_stores
from tests.support.site import Reply, redirect

PDF_TYPE = {"Content-Type": "application/pdf"}
TABLES = ("goods", "goods_history", "changes", "errors", "files", "links")


def template(price="b", offer="i", more=""):
    return f"""
        <page name="list" url="/$|/list"><links download="false"/><revisit every="1h"/>
          <follow page="list" css="a.next"/>
          <follow page="item" css="li"><field name="offer" css="{offer}"/></follow>
        </page>
        <page name="item"><revisit every="3h"/>
          <continue css="a.part"/>
          <record name="goods" key="name">
            <field name="name" css="h1"/><field name="price" css="{price}"/>
            <field name="text" css="p" continued="true"/>
            <field name="manual" css="a.pdf" type="file"/>{more}
          </record>
        </page>"""


WRONG = template(price="s", offer="u")


def serve(site, prices, ending="end"):
    """Two pages of a list. /a is in two parts, and the list links to /b through a redirect."""
    names = list(prices)
    rows = [f'<li><a href="/{n}{"-old" * (n == "b")}">x</a><i>{prices[n] - 1}</i><u>new</u></li>' for n in names]
    site["/"] = "".join(rows[:2]) + '<a class="next" href="/list2">2</a>' * (len(rows) > 2)
    site["/list2"] = "".join(rows[2:])
    site["/b-old"] = redirect("/b")
    for name in names:
        part = '<a class="part" href="/a2">2</a>' * (name == "a")
        site[f"/{name}"] = (
            f'<h1>{name}</h1><s>99</s><b>{prices[name]}</b><em>{name * 2}</em><p>start</p>{part}<a class="pdf" '
            f'href="/{name}.pdf">m</a><a class="also" href="/{name}/reviews">r</a>'
        )
        site[f"/{name}.pdf"] = Reply(b"%PDF-1.4 " + name.encode())
    site["/a2"] = f"<p>{ending}</p>"


def reextract(shop, project, site, *words, status=0):
    site.hits.clear()
    output = project.scrapy("reextract", "shop", *shop.words(), *words, status=status)
    assert site.hits == []
    return output


def tables(shop, project, *words):
    project.scrapy("export", "shop", "--history", *shop.words(), *words)
    out = project.home / "right" if words else project.out
    return {name: sorted(tuple(row.values()) for row in read_tsv(out / f"{name}.tsv")) for name in TABLES}


def crawl_both(shop, wrong, after=HOUR, **arguments):
    """One run with the wrong template, and at the same time one with the right template into the folder `right`."""
    shop.template(template())
    shop.crawl(after, out="right", store="", **arguments)
    shop.template(wrong)
    shop.crawl(0, **arguments)


@on_both_stores
def test_the_history_becomes_what_the_right_template_would_have_given(shop, project, site):
    for prices, ending in (
        ({"a": 10, "b": 20, "c": 30, "d": 40}, "end"),
        ({"a": 10, "b": 21, "c": 30, "d": 41}, "new end"),
        ({"a": 12, "b": 22, "e": 50, "d": 41}, "new end"),
    ):
        serve(site, prices, ending)
        crawl_both(shop, WRONG)
    wrong = tables(shop, project)
    shop.template(template())

    output = reextract(shop, project, site, "--dry-run")
    assert tables(shop, project) == wrong
    assert "goods   price  4" in output and "Nothing was changed" in output

    reextract(shop, project, site)
    assert shop.prices() == {"a": "12", "b": "22", "d": "41", "e": "50"}
    assert project.summary()["changes"]["changed"] == sum(row["change"] == "changed" for row in project.rows("changes"))
    assert tables(shop, project) == tables(shop, project, "-aout=right", "-astore=") != wrong
    assert [row["price"] for row in project.rows("goods_history") if row["name"] == "b"] == ["20", "21", "22"]

    shop.crawl()
    assert shop.changes(None) == []
    assert {hit.path for hit in site.hits if hit.status == 200} == {"/a", "/a2"}


@pytest.mark.parametrize("seed", [1, 2])
def test_the_same_holds_for_random_changes_and_runs_of_what_is_due(shop, project, site, seed):
    chance, prices = random.Random(seed), {"a": 10, "b": 20, "c": 30, "d": 40}
    for run in range(6):
        prices = {name: price + chance.choice([0, 0, 1]) for name, price in prices.items()}
        prices = {chance.choice("efgh"): 5, **prices} if chance.random() < 0.6 else dict(list(prices.items())[1:])
        serve(site, prices)
        if chance.random() < 0.5:
            site[f"/{chance.choice(list(prices))}"] = Reply(status=chance.choice([404, 500]))
        # With the same inherited fields, both harvests fetch the same pages.
        crawl_both(
            shop,
            template(price="s"),
            2 * HOUR,
            visit="due" if run % 4 else "all",
            settings={"WEBHARVEST_ALARMS": False},
        )
    shop.template(template())
    reextract(shop, project, site)
    assert tables(shop, project) == tables(shop, project, "-aout=right", "-astore=")


def test_a_new_field_gets_a_past_and_pages_never_fetched_are_named(shop, project, site):
    shop.template(template())
    for price in (10, 11):
        serve(site, {"c": price})
        shop.crawl()
    site["/c/reviews"] = "<q>good</q>"
    reviews = '<page name="reviews"><record name="reviews"><field name="text" css="q"/></record></page>'
    follow = '<follow page="reviews" css="a.also"/><continue'
    shop.template(template(more='<field name="code" css="em"/>').replace("<continue", follow) + reviews)

    assert f"never fetched: 1. The next crawl fetches them\n  {site.url('/c/reviews')}" in reextract(
        shop, project, site
    )

    assert project.column("errors", "url") == [site.url("/c/reviews")]
    tables(shop, project)
    assert [(row["price"], row["code"]) for row in project.rows("goods_history")] == [("10", "cc"), ("11", "cc")]
    assert "/c/reviews" in shop.due(60)
    assert (project.column("reviews", "text"), project.rows("errors")) == (["good"], [])


@pytest.mark.parametrize("broken", [template(price="nothing"), template().replace('"li"', '"nothing"')])
def test_a_template_that_finds_nothing_changes_nothing(shop, project, site, broken):
    shop.template(template())
    serve(site, {"c": 1, "d": 2})
    shop.crawl()
    before = tables(shop, project)
    shop.template(broken)
    assert 'field "price" of "goods" has a value in 0 records, not 2' in reextract(shop, project, site, status=1)
    assert tables(shop, project) == before


def test_a_template_for_a_new_design_leaves_the_history_of_the_old_one(shop, project, site):
    for price, tag in ((1, "b"), (2, "b"), (3, "strong"), (4, "strong")):
        serve(site, {"c": price})
        site["/c"] = f"<h1>c</h1><{tag}>{price}</{tag}><em>cc</em>"
        shop.template(template(price=tag))
        shop.crawl()
    shop.template(template(price="strong", more='<field name="code" css="em"/>'))
    assert "so that history stays as it is" in reextract(shop, project, site)
    tables(shop, project)
    history = [(row["price"], row["code"]) for row in project.rows("goods_history")]
    assert history == [("1", ""), ("2", ""), ("3", "cc"), ("4", "cc")]


def test_history_from_before_pages_were_kept_stays(project, site):
    old = OldHarvest("sqlite", project, site)
    old.crawl()
    page = site.answers["http://shop.test/item/1"]
    for name in ("A", "B"):
        site["http://shop.test/item/1"] = page.replace("茶碗 1", name)
        old.crawl(DAY)
    old.export()
    before = project.rows("goods_history"), project.rows("files"), project.rows("news_history")
    file = project.home / "templates/shop.xml"
    file.write_text(file.read_text("utf-8").replace('css="h1"', "xpath=\"concat(//h1, '!')\""), "utf-8")

    assert "pages have no kept copy" in project.scrapy("reextract", "shop", *old.rounds.words())

    old.export()
    mended = [{**row, "name": row["name"] + "!" * (row["name"] in "AB")} for row in before[0]]
    assert (project.rows("goods_history"), project.rows("files"), project.rows("news_history")) == (mended, *before[1:])


def test_a_run_that_kept_nothing_ends_what_can_be_rewritten(shop, project, site):
    shop.template(WRONG)
    for price, archive in ((1, "all"), (2, "none"), (3, "all")):
        site["/"], site["/c"] = '<li><a href="/c">c</a><i>1</i></li>', f"<h1>c</h1><s>{price}0</s><b>{price}</b>"
        shop.crawl(archive=archive)
    shop.template(template())
    reextract(shop, project, site)
    tables(shop, project)
    assert project.column("goods_history", "price") == ["10", "20", "3"]


def test_the_pages_of_a_first_run_that_was_stopped_can_be_read_again(shop, project, site):
    shop.template(WRONG)
    serve(site, {"c": 1, "d": 2, **{f"n{number}": 3 for number in range(40)}})
    shop.crawl(settings={"CLOSESPIDER_PAGECOUNT": 12})
    names = sorted(shop.prices())
    shop.template(template())
    reextract(shop, project, site)
    assert sorted(shop.prices()) == names and shop.prices()["c"] == "1"
    shop.crawl()
    assert len(shop.prices()) == 42 and "99" not in shop.prices().values()


def test_it_uses_several_processes_and_a_kill_changes_nothing(shop, project, site):
    shop.template(WRONG)
    serve(site, {f"n{number}": number + 100 for number in range(300)})
    shop.crawl(files="none")
    before = tables(shop, project)
    shop.template(template())

    process = project.start("reextract", "shop", *shop.words(), "-aworkers=2")
    while not (project.out / ".reextract/harvest.db").exists():
        assert process.poll() is None
        time.sleep(0.002)
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    assert tables(shop, project) == before

    reextract(shop, project, site, "-aworkers=3")
    assert shop.prices() == {f"n{number}": str(number + 100) for number in range(300)}
    assert not (project.out / ".reextract").exists()


def test_the_users_pipelines_and_parse_run_again(shop, project, site):
    project.write(
        "mine.py",
        "class Mark:\n"
        "    async def process_item(self, item):\n"
        "        if getattr(item, 'kind', '') == 'goods':\n"
        "            item['marked'] = item['price'] + '!'\n"
        "        return item\n",
    )
    shop.template(WRONG)
    serve(site, {"c": 1})
    shop.crawl(settings={"ITEM_PIPELINES": {"mine.Mark": 100}})
    shop.template(template())
    reextract(shop, project, site, '-sITEM_PIPELINES={"mine.Mark": 100}')
    assert project.column("goods", "marked") == ["1!"]


@on_both_stores
def test_a_crawl_after_an_edit_reports_only_what_the_site_changed(shop, project, site):
    shop.template(WRONG)
    serve(site, {"c": 30, "d": 40, "e": 50})
    shop.crawl()
    shop.template(template(more='<field name="code" css="em"/>'))
    site["/d"] = site.answers["/d"].replace("40", "45")

    shop.crawl()

    assert shop.changes(None) == [("changed", "d", "price", "40", "45")]
    assert [hit.path for hit in site.hits if hit.status == 200] == ["/d"]
    assert shop.prices() == {"c": "30", "d": "45", "e": "50"}
    assert project.column("goods", "code") == ["cc", "dd", "ee"]


def test_an_edit_keeps_the_entries_that_have_scrolled_off_a_list(shop, project, site):
    def stops(text):
        return text.replace('css="a.next"', 'css="a.next" stop="known"')

    shop.template(stops(WRONG))
    serve(site, {"c": 1, "d": 2, "e": 3})
    shop.crawl()
    serve(site, {"c": 1, "f": 4, "d": 2, "e": 3})
    site["/list2"] = Reply(status=500)
    shop.crawl()
    assert sorted(shop.prices()) == ["c", "d", "e", "f"]
    shop.template(stops(template()))
    shop.crawl()
    assert (shop.prices(), shop.changes(None)) == ({"c": "1", "d": "2", "e": "3", "f": "4"}, [])


def test_without_kept_pages_it_says_so(shop, project, site):
    shop.template(template())
    serve(site, {"c": 1})
    shop.crawl(archive="none")
    assert "has no kept pages" in reextract(shop, project, site, status=1)
    shutil.rmtree(project.out)
    assert "crawl first" in reextract(shop, project, site, status=1)


def test_a_row_that_leads_to_a_file_gets_its_mended_fields(shop, project, site):
    site["/"], site["/get"] = '<li><a href="/get">x</a><i>5</i><u>new</u></li>', Reply(b"%PDF-1.4", headers=PDF_TYPE)
    shop.template(WRONG)
    shop.crawl()
    files = project.rows("files")
    shop.template(template())
    reextract(shop, project, site)
    assert (project.column("goods", "offer"), project.rows("files")) == (["5"], files)
    shop.crawl()
    assert shop.changes(None) == [] and [hit.path for hit in site.hits if hit.status == 200] == []


def test_a_posted_list_and_relative_dates_are_read_as_they_were(shop, project, site):
    def page(css):
        field = f'<field name="id" css="b"/><field name="day" css="{css}" type="date"/>'
        return f"""<page name="start"><follow page="list" url="/search" body="q=tea"/></page>
            <page name="list"><record name="goods" css="li" key="id">{field}</record></page>"""

    site["/"] = "<p>search"
    site["/search"] = lambda hit: f"<li><b>{hit.body.decode()}</b><u>2020-02-02</u><i>2 days ago</i></li>"
    shop.template(page("u"))
    shop.crawl(10 * DAY + 12 * HOUR)
    shop.wait(30 * DAY)
    shop.template(page("i"))
    reextract(shop, project, site)
    assert [(row["id"], row["day"]) for row in project.rows("goods")] == [("q=tea", "2026-01-09")]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_rendered_page_is_read_again_as_the_browser_left_it(shop, project, site):
    page = '<page name="app" render="true"><record name="goods"><field name="name" css="{}"/></record></page>'
    script = (
        '<p>x</p><script>document.body.append(Object.assign(document.createElement("b"), {innerText: "茶"}))</script>'
    )
    site["/"] = Reply(script.encode("gbk"), headers={"Content-Type": "text/html; charset=gbk"})
    shop.template(page.format("p"))
    shop.crawl()
    shop.template(page.format("b"))
    reextract(shop, project, site)
    assert project.column("goods", "name") == ["茶"]
