"""Whole sites in Chromium: from clicks, through a crawl, to the tables."""

import re

import pytest

from tests.support.project import ROOT
from tests.ui.workbench.bookshop import BOOKS, stock
from tests.ui.workbench.driver import expect

SALES = {
    "del": '<p class="price"><del><b class="amount">$99.00</b></del> <ins><b class="amount">{}</b></ins></p>',
    "class": '<p class="price"><b class="amount price-old">$99.00</b> <b class="amount price-new">{}</b></p>',
}


def shop_page(prices, sale):
    """The second and the fourth thing are on sale."""
    tags = (
        (sale if n % 2 else '<p class="price"><b class="amount">{}</b></p>').format(p) for n, p in enumerate(prices)
    )
    cards = (
        f'<li class="card"><img src="/{n}.svg" width=20 height=20><h3><a href="/p/{n}">Teapot {"ABCD"[n]}</a></h3>{tag}'
        for n, tag in enumerate(tags)
    )
    return f"<title>Shop</title><ul>{''.join(cards)}</ul>"


@pytest.fixture
def notices(site):
    folder = ROOT / "examples/notices"
    for path in folder.rglob("*.*"):
        content = path.read_bytes()
        page = content.decode("gbk").replace("gb2312", "utf-8") if path.suffix == ".html" else content
        site[f"/{path.relative_to(folder).as_posix()}"] = page
    return site


def test_the_proposal_for_a_list_harvests_its_pages_as_try_shows(start, visit, site, project):
    window = visit(start("shop", stock(site)).url).ready()
    expect(window.page.locator("#proposal")).to_contain_text("Proposed")
    window.page.click("#try")
    expect(window.page.locator("#tabs [aria-pressed=true]")).to_contain_text("Try: items", timeout=90_000)
    expect(window.page.locator("#table")).to_contain_text("海辺の図書館")
    expect(window.page.locator("#messages")).not_to_contain_text("Try:")
    assert list(project.home.iterdir()) == []
    window.save()
    project.crawl("shop")
    rows = {(row["title"], row["price"], row["ページ数"]) for row in project.rows("items")}
    assert rows == {(book[0], book[2].replace(",", ""), str(196 + 16 * n)) for n, book in enumerate(BOOKS)}


def test_a_list_its_articles_their_parts_and_files_make_one_table(start, visit, notices, project):
    notices["/art/2.html"] = notices.answers["/art/2.html"].replace(
        "</body>", '<div class="files"><a href="/a.pdf">附件一</a> <a href="/b.pdf">附件二</a></div></body>'
    )
    notices["/a.pdf"], notices["/b.pdf"] = b"%PDF-1.4 a", b"%PDF-1.4 b"
    window = visit(start("gov", notices.url("/list/index.html")).url).emptied()
    window.make_rows("关于开展安全检查的通知", "关于春季植树活动的通知")
    window.add_field("2026-03-05")
    for _ in range(2):
        window.tool("follow")
        window.click("关于开展安全检查的通知")
    assert window.xml.input_value().count('<follow page="detail') == 1
    window.open_row(0).add_field("关于开展安全检查的通知")
    window.add_field("各单位应于三月底前完成消防安全自查。", "body")
    window.point("示政发")
    window.tool("follow")
    window.click("下一页")
    window.add_field("检查表", "files")
    window.page.select_option("#chosen-type", "file")
    window.use("#chosen-many")
    window.save()
    project.crawl("gov")
    first, second, third = sorted(project.rows("items"), key=lambda row: row["page_url"])
    assert (first["title"], first["date"], first["文号"]) == (
        "关于开展安全检查的通知",
        "2026-03-05",
        "示政发〔2026〕12号",
    )
    assert first["body"].startswith("各单位应于三月底前完成消防安全自查。") and len(first["body"]) > 22
    assert "a.pdf" in second["files_url"] and "b.pdf" in second["files_url"]
    assert third["date"] and third["title"]


@pytest.mark.parametrize("sale", SALES)
def test_a_shop_gives_its_current_prices_its_pictures_and_then_its_changes(start, visit, site, project, sale):
    site["/"] = shop_page(["$10.50", "$11.00", "$12.00", "$13.00"], SALES[sale])
    for number in range(4):
        site[f"/{number}.svg"] = f'<svg xmlns="http://www.w3.org/2000/svg"><!-- {number} --></svg>'
    window = visit(start("shop", site.url("/")).url).emptied()
    window.make_rows("Teapot A", "Teapot C")
    window.add_field("$10.50")
    expect(window.page.locator("#chosen-type")).to_have_value("price")
    window.frame.locator("img").first.click()
    window.settled().use("#download")
    expect(window.page.locator(".message")).to_have_count(0)
    window.save()
    project.crawl("shop")
    assert sorted(project.column("items", "price")) == ["10.50", "11.00", "12.00", "13.00"]
    assert all((project.out / path).is_file() for path in project.column("items", "image"))
    site["/"] = shop_page(["$9.90", "$8.00", "$7.00", "$13.00"], SALES[sale])
    project.crawl("shop")
    assert [row["change"] for row in project.rows("changes") if row["kind"] == "items"] == ["changed"] * 3


def test_a_struck_out_price_is_marked_and_one_click_corrects_it(start, visit, site, project):
    site["/"] = shop_page(["$10.50", "$11.00", "$12.00", "$13.00"], SALES["del"])
    rules = '<record name="goods" css="li"><field name="price" css=".amount" type="price"/></record>'
    project.template("shop", f'<template><seed>{site.url("/")}</seed><page name="list">{rules}</page></template>')
    window = visit(start("shop").url).ready()
    expect(window.page.locator("td.doubtful")).to_have_text(["99.00", "99.00"])
    window.page.get_by_text("price reads a struck-out price in rows 2, 4").click()
    window.click("$11.00")
    assert window.column("price") == ["10.50", "11.00", "12.00", "13.00"]
    expect(window.page.locator(".message")).to_have_count(0)


def test_values_that_share_a_cell_are_clicked_selected_and_corrected_on_another_page(start, visit, site, project):
    lines = ["<b>Format:</b> Paperback<br>", "<b>Size:</b> {0}{0} x 14 cm<br>", "<b>ISBN-13:</b> 978000000000{0}<br>"]
    site["/"] = "<ul>" + "".join(f'<li><a href="/b/{n}">The book number {n}</a>' for n in range(1, 7))
    for n in range(1, 7):
        author = f'<p><i class="by">Author {n}</i>' if n != 4 else f'<p><u class="editor">Editor {n}</u>'
        cells = "".join(lines) if n % 2 else "<td>".join(reversed(lines))
        site[f"/b/{n}"] = f"<h1>Book {n}</h1>{author}<table><tr><td>{cells.format(n)}</table>"
    window = visit(start("books", site.url("/")).url).emptied()
    window.tool("follow")
    window.click("The book number 1")
    window.open_row(0).point("9780000000001")
    window.point("11", select=True)
    window.add_field("Author 1", "author")
    assert window.rows() == [{"isbn_13": "9780000000001", "size": "11", "author": "Author 1"}]
    window.use("#correct")
    window.open(site.url("/b/4"))
    window.ready().click("Editor 4")
    window.page.click("#tabs [value=peers]")
    expect(window.page.locator("#table")).to_contain_text("Author 1")
    window.save()
    project.crawl("books")
    rows = sorted((row["isbn_13"], row["size"], row["author"]) for row in project.rows("details"))
    assert rows == [(f"978000000000{n}", f"{n}{n}", f"{'Editor' if n == 4 else 'Author'} {n}") for n in range(1, 7)]


def test_a_value_clicked_on_a_page_that_no_rule_reaches_adds_the_follow(start, visit, site, project):
    window = visit(start("shop", stock(site)).url).emptied()
    window.make_rows("海辺の図書館", "台所の科学")
    window.tool("browse")
    window.click("はじめての盆栽")
    expect(window.page.locator("#messages")).to_contain_text("No rule leads to this page")
    window.ready().add_field("212")
    expect(window.page.locator("#messages")).not_to_contain_text("No rule")
    window.save()
    project.crawl("shop")
    assert {(row["title"], row["ページ数"]) for row in project.rows("items")} == {
        (book[0], str(196 + 16 * n)) for n, book in enumerate(BOOKS)
    }


def test_a_load_more_button_is_pressed_by_a_browser_and_a_locale_settles_dates(start, visit, site, project):
    row = "<li><b>Event {0}</b> <i>0{0}/04/2026</i></li>"
    more = f"document.querySelector('ul').insertAdjacentHTML('beforeend', '{row.format(3)}'); this.remove()"
    site["/"] = f'<ul>{row.format(1)}{row.format(2)}</ul><button class="more" onclick="{more}">Show more</button>'
    window = visit(start("events", site.url("/")).url).emptied()
    window.make_rows("Event 1", "Event 2")
    window.add_field("01/04/2026", "day")
    window.page.select_option("#chosen-type", "date")
    window.page.select_option("#chosen-locale", "en-GB")
    window.settled().use("#more")
    window.use("#load-more")
    window.frame.get_by_text("Show more").click()
    expect(window.page.locator("#table tbody tr")).to_have_count(3, timeout=90_000)
    window.save()
    assert re.search('<load-more css="button.more"/>', window.xml.input_value())
    project.crawl("events")
    assert sorted(project.column("items", "day")) == ["2026-04-01", "2026-04-02", "2026-04-03"]


def test_an_index_gives_the_clicked_column_with_no_false_warning_and_no_next_chapter(start, visit, site, project):
    row = "<tr><td><a href='/{0}'>module{0}</a> {1}<td><em>Does thing number {0}</em>"
    spacer = "<tr class=gap><td>&nbsp;<td><tr class=letter><td><b>m</b><td>"
    rows = (spacer * (n % 10 == 0) + row.format(n, "<em>(Unix)</em>" * (n == 25)) for n in range(30))
    site["/"] = f"<a rel=next href='/0'>next</a><table>{''.join(rows)}</table>"
    window = visit(start("index", site.url("/")).url).emptied()
    window.make_rows("module1", "module2")
    window.add_field("Does thing number 1", "purpose")
    expect(window.page.locator(".message")).to_have_count(0)
    window.save()
    project.crawl("index")
    assert sorted(project.column("items", "purpose")) == sorted(f"Does thing number {n}" for n in range(30))
    assert "<follow" not in window.xml.input_value()
