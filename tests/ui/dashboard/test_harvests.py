"""Empty, running, failed, large and shared harvests, in Chromium and in `scrapy status`."""

import re
import threading

from tests.support.browser import assert_fits
from tests.support.samples import links
from tests.support.shop_pages import rows, rows_template
from tests.support.site import Reply


def test_an_empty_folder_and_then_a_crawl_are_followed_without_a_reload(page, dashboard, project, site):
    page.goto(dashboard())
    assert page.inner_text("h2") == "No harvests yet"
    assert_fits(page)
    go_on = threading.Event()
    site["/"], site["/slow"] = links("/slow"), lambda _: go_on.wait(120) and links(title="late")
    crawl = project.start(*project.crawl_words(seeds=site.url(), workers=1))
    page.wait_for_selector(".cards :text('1 page, 0 files, 0 errors, 1 queued')")
    assert page.locator(".badge").all_inner_texts() == ["running", "waiting"]
    assert_fits(page)
    table = page.context.new_page()
    table.goto(page.url.replace("/?", "/table?harvest=out&table=pages&"))
    table.wait_for_selector("td:text-is('list')")
    go_on.set()
    assert crawl.wait(60) == 0
    table.wait_for_selector("td:text-is('late')")
    page.wait_for_selector(".cards .badge:text-is('finished')")
    assert (page.inner_text("h1"), page.inner_text(".sites .badge")) == ("All is well", "ok")
    project.close()
    page.wait_for_selector("#lost")


def test_the_worst_comes_first_and_a_damaged_store_hides_no_other(page, dashboard, project, make_site):
    good, blocked, down = make_site(), make_site(), make_site()
    good["/"], blocked["/"], down["/"] = links(title="招标公告"), Reply("no", 403), Reply("gone", 404)
    project.write("list.txt", f"市政府 {good.url()}\nPort {blocked.url()}\n")
    project.crawl(seeds="list.txt", out="harvest/agencies", status=None)
    project.crawl(seeds=down.url(), out="harvest/down", status=1)
    project.write("harvest/damaged/harvest.db", "no database" * 100)

    page.goto(dashboard())
    assert page.locator(".cards .badge").all_inner_texts() == ["unreadable", "failed", "finished with errors"]
    assert page.locator(".sites .badge").all_inner_texts() == ["failed", "blocked", "ok"]
    assert_fits(page)
    page.click(".chips a:text('blocked 1')")
    page.wait_for_selector(".chips [aria-current]:text('blocked')")
    assert page.locator(".sites td[data-name=site] a").all_inner_texts() == ["Port"]
    page.click(".cards a:text-is('down')")
    page.wait_for_selector("text=nothing was harvested")
    assert_fits(page)

    project.write("harvest/down/search-index.db", "no database" * 100)
    page.fill("[name=q]", "招标")
    page.keyboard.press("Enter")
    page.wait_for_selector(".hits a:text('招标公告')")
    assert all(f"{name} was not searched" in page.inner_text("main") for name in ("damaged", "down"))

    harvests, sites = project.scrapy("status").strip().split("\n\n")
    assert re.search(r"damaged +unreadable +the store .* is not a database", harvests)
    found = [re.split(" {2,}", line.strip()) for line in sites.splitlines()[2:]]
    assert [(row[1], row[2]) for row in found] == [("down", "failed"), ("agencies", "blocked"), ("agencies", "ok")]
    assert found[1][-1].startswith("HTTP 403") and found[2][0].endswith("市政府") and "just now" in found[2]
    assert "the first 1 of 3" in project.scrapy("status", "--rows=1")


def test_status_with_no_harvest_says_so(project):
    assert "crawl first" in project.scrapy("status", status=1)


def test_a_large_table_and_many_changes_are_paged_with_no_row_lost(page, dashboard, shop, site):
    shop.template(rows_template('<field name="name" css="b"/><field name="price" css="i" type="int"/>'))
    for day in range(3):
        site["/"] = rows({f"item {n}": n + day * (n < 30) for n in range(12_000)})
        shop.crawl()
    url = dashboard()
    page.goto(url.replace("/?", "/table?harvest=out&table=goods&filter=item&sort=-price&"))
    page.wait_for_selector(".note:text-is('12,000 rows')")
    assert page.inner_text("td[data-name=price] >> nth=0") == "11999"
    assert_fits(page)
    page.click("text=Last")
    page.wait_for_selector("text=Page 240 of 240")
    assert page.inner_text("td[data-name=name] >> nth=-1") == "item 0"

    page.goto(url.replace("/?", "/changes?harvest=out&"))
    seen = page.locator(".changes p").all_inner_texts()
    with page.expect_navigation():
        page.click("text=More changes")
    seen += page.locator(".changes p").all_inner_texts()
    assert seen == [f"price {n + day - 1} → {n + day}" for day in (2, 1) for n in range(30)]
    assert page.locator("text=More changes").count() == 0


def test_a_postgresql_store_is_shown_when_it_is_named(page, dashboard, project, site, postgresql):
    project.template("shop", f"<template><seed>{site.url()}</seed>{rows_template()}</template>")
    for prices in ({"a": 1, "b": 1}, {"a": 2}):
        site["/"] = rows(prices)
        project.crawl("shop", out="", store=postgresql, workers=1)
    page.goto(dashboard("shop", f"-astore={postgresql}"))
    page.click(".links a:text('1 goods')")
    page.click("td a.name")
    assert page.inner_text(".changes p >> nth=0") == "price 1 → 2"
    page.click(".tabs a:text('Changes')")
    page.click(".changes a:text-is('b')")
    page.wait_for_selector("h2.title .badge:text('removed')")
    page.click("text=Kept pages")
    page.wait_for_selector(".differences del")
