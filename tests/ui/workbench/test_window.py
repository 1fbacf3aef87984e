"""The workbench as a user meets it, in Chromium."""

import re
import signal
import threading
from unittest.mock import ANY

import pytest

from tests.support.site import Reply
from tests.ui.workbench.bookshop import BOOKS, PER_PAGE, stock
from tests.ui.workbench.driver import expect

SHOP = """<template>
  <seed>{}</seed>
  <page name="list">
    <record name="books" css="li.book">
      <field name="title" css="h2"/>
    </record>
  </page>
</template>
"""


@pytest.fixture
def blank(start, visit, site):
    """A new template, with the shop's list open."""
    return visit(start("shop", stock(site)).url).emptied()


@pytest.fixture
def shop(start, visit, site, project):
    project.template("shop", SHOP.format(stock(site)))
    window = visit(start("shop").url).ready()
    expect(window.page.locator("#table tbody tr")).to_have_count(PER_PAGE)
    return window


def test_three_clicked_fields_made_into_rows_are_what_a_crawl_gives(project, site, visit):
    process = project.start("workbench", "shop", "--no-browser")
    window = visit(re.search(r"http://127\.0\.0\.1:\d+/\?token=\S+", process.stdout.readline())[0])
    expect(window.page.locator("#address")).to_be_focused()
    window.open(stock(site))
    window.emptied().add_field("海辺の図書館", "書名")
    window.add_field("1,540円")
    window.add_field("2026年3月5日")
    window.make_rows("海辺の図書館", "台所の科学")
    window.save()
    shown = window.rows()
    assert shown[0] == {
        "書名": "海辺の図書館",
        "price": "1540",
        "released": "2026-03-05",
        "link": site.url("/books/1.html"),
    }
    assert len(shown) == PER_PAGE

    project.crawl("shop")
    crawled = project.rows("items")
    assert [row for row in crawled if row.pop("page_url") == site.url("/new/")] == shown
    assert sorted(row["書名"] for row in crawled) == sorted(book[0] for book in BOOKS)
    assert "shop: ok (examples: 1, values checked: 5)" in project.scrapy("validate", "shop")
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[0]
    assert process.returncode == 0


def test_the_page_has_its_styles_and_images_and_each_field_its_colour(shop):
    expect(shop.frame.locator("header")).to_have_css("background-color", "rgb(39, 70, 60)")
    expect(shop.frame.locator("img").first).to_have_js_property("naturalWidth", 56)
    colour = shop.page.locator("#table th .dot").evaluate("dot => getComputedStyle(dot).backgroundColor")
    expect(shop.frame.locator("h2").last).to_have_css("outline-color", colour)
    shop.frame.locator(".price").first.hover()
    expect(shop.page.locator("#outline")).to_have_text("span.price")
    shop.page.click("#views [value=source]")
    # The last title comes after a character that JavaScript counts as two.
    last = shop.page.locator("#source .chunk > div", has_text="雨の日の数学").locator(".marked")
    expect(last.first).to_be_visible()
    assert "".join(last.all_text_contents()) == '<h2 class="title"><a href="/books/6.html">雨の日の数学</a></h2>'


def test_a_second_click_on_a_like_value_offers_rows_and_undo_takes_them_back(blank):
    blank.add_field("1,540円")
    one_field = blank.xml.input_value()
    blank.click("990円")
    blank.page.click("#pair")
    expect(blank.page.locator("#table tbody tr")).to_have_count(PER_PAGE)
    assert blank.rows()[1] == {"price": "2200", "link": ANY}
    blank.page.keyboard.press("Control+z")
    blank.page.keyboard.press("Control+z")
    expect(blank.xml).to_have_value(one_field)
    blank.page.click("#redo")
    expect(blank.page.locator("#table th[data-rule]")).to_have_count(2)


def test_quick_clicks_and_a_name_left_without_enter_all_count(blank):
    blank.add_field("青葉書房")
    blank.page.keyboard.insert_text("出版 社")
    for text in ("1,540円", "2026年3月5日"):
        blank.click(text)
    expect(blank.page.locator("#table th[data-rule]")).to_have_count(3)
    assert list(blank.rows()[0]) == ["出版_社", "price", "released"]


def test_a_field_is_retyped_given_its_link_and_removed(shop, site):
    shop.add_field("1,540円")
    shop.page.select_option("#chosen-type", "text")
    expect(shop.page.locator("#chosen-value")).to_have_text("1,540円")
    shop.page.click("#remove")
    expect(shop.xml).to_have_value(SHOP.format(site.url("/new/")))
    shop.click("台所の科学")
    shop.page.click("#link")
    expect(shop.page.locator("#table th[data-rule]")).to_have_count(2)
    assert shop.rows()[3] == {"title": "台所の科学", "link": site.url("/books/4.html")}


def test_links_are_followed_to_pages_with_fields_of_their_own(shop, project):
    shop.tool("follow")
    shop.click("はじめての盆栽")
    shop.open_row(1)
    expect(shop.page.locator("#page-rule")).to_have_value("detail")
    shop.ready().add_field("212")
    shop.save()
    assert shop.rows() == [{"ページ数": "212", "title": "はじめての盆栽"}]
    shop.page.click("#back")
    expect(shop.page.locator("#page-rule")).to_have_value("list")
    project.crawl("shop")
    assert sorted(project.column("books", "ページ数")) == ["196", "212", "228", "244", "260", "276"]


def test_a_mistake_is_shown_at_its_line_and_a_failing_pattern_where_it_stops(shop):
    text = shop.xml.input_value()
    shop.xml.fill(text.replace('css="h2"', 'css="h2" type="dtae"'))
    expect(shop.page.locator(".message")).to_have_text('Line 5unknown type "dtae"; did you mean "date"?')
    expect(shop.page.locator("[data-trouble=error]")).to_contain_text('name="title"')
    shop.xml.fill(text.replace('css="h2"', """from="page" regex='"price">([\\d,]+)yen'"""))
    shop.page.get_by_text("Show in the source").click()
    expect(shop.page.locator("#source .stopped").first).to_have_text("円")
    assert "".join(shop.page.locator("#source .reached").all_text_contents()) == '"price">1,540'


def test_typing_is_completed_indented_and_previewed(shop):
    keyboard = shop.page.keyboard
    shop.xml.focus()
    shop.xml.evaluate("xml => xml.selectionStart = xml.selectionEnd = xml.value.indexOf('\\n    </record>')")
    steps = [
        ("", "Enter"),
        ("<fi", "Tab"),
        (" na", "Tab"),
        ("cost", "End"),
        (' css=".price" ty', "Tab"),
        ("pr", "Enter"),
    ]
    for text, key in steps:
        keyboard.type(text)
        keyboard.press(key)
    keyboard.press("End")
    keyboard.type("/>")
    assert '\n      <field name="cost" css=".price" type="price"/>\n    </record>' in shop.xml.input_value()
    expect(shop.page.locator("#table tbody tr").first).to_contain_text("1540")


def test_the_keyboard_alone_adds_a_field(blank):
    for key in ["ArrowDown"] * 5 + ["Enter"]:
        blank.page.keyboard.press(key)
    expect(blank.page.locator("#chosen-name")).to_be_focused()
    assert blank.settled().rows() == [{"title": "今月の新刊"}]
    blank.page.keyboard.press("Alt+ArrowUp")
    expect(blank.page.locator("#chosen-value")).to_contain_text("今月の新刊 海辺の図書館")
    assert len(blank.rows()[0]) == 1


def test_enter_that_confirms_an_input_method_is_left_to_it(shop):
    session = shop.page.context.new_cdp_session(shop.page)

    def compose(text):
        session.send("Input.imeSetComposition", {"text": text, "selectionStart": 0, "selectionEnd": len(text)})
        session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})

    shop.add_field("1,540円")
    compose("ねだん")
    expect(shop.page.locator("#chosen-name")).to_be_focused()
    shop.page.keyboard.insert_text("値段")
    shop.page.keyboard.press("Enter")
    expect(shop.xml).to_have_value(re.compile('name="値段"'))

    shop.xml.focus()
    shop.xml.evaluate("xml => xml.setSelectionRange(xml.value.indexOf('title'), xml.value.indexOf('title') + 5)")
    compose("biao'ti")
    shop.page.keyboard.insert_text("标题")
    expect(shop.page.locator("#table th[data-rule]").first).to_contain_text("标题")
    shop.page.keyboard.press("Control+z")
    expect(shop.xml).to_have_value(re.compile('name="title"'))


def test_a_file_that_changed_on_disk_is_replaced_only_when_the_user_says_so(shop, project):
    shop.add_field("1,540円")
    path = project.template("shop", "<template><!-- theirs --></template>")
    shop.page.click("#save")
    shop.page.get_by_role("button", name="Cancel").click()
    assert "theirs" in path.read_text()
    shop.page.click("#save")
    shop.page.get_by_role("button", name="Replace it").click()
    expect(shop.page.locator("#saved")).to_have_text("Saved")
    assert path.read_text() == shop.xml.input_value()


def test_another_page_checks_the_template_and_a_failure_keeps_the_open_one(shop, site):
    shop.open(site.url("/missing"))
    expect(shop.page.locator("#toast")).to_contain_text("404")
    assert len(shop.rows()) == PER_PAGE
    shop.tool("browse")
    shop.click("次へ")
    expect(shop.page.locator("#table tbody tr")).to_have_count(len(BOOKS) - PER_PAGE)


def test_a_page_runs_nothing_and_reaches_nothing(start, visit, site, make_site):
    private = make_site()
    url = private.url("/x")
    site["/moved.png"] = Reply(status=302, headers={"Location": url})
    site["/s.css"] = f'@import url({url}); h1 {{ background: url("{url}") }} p {{ background: u\\72l({url}) }}'
    site["/"] = f"""<meta http-equiv=refresh content="0;{url}"><meta name=referrer content=unsafe-url>
        <link rel=stylesheet href=s.css><link rel=prefetch href={url}><link rel="stylesheet preconnect" href={url}>
        <script>document.title = parent.document.title = "ran"; fetch("{url}")</script><script src=/s.js></script>
        <body onload="parent.document.title = 'ran'" background={url}><h1>&lt;img src={url}&gt;</h1><p>text</p>
        <img src={url} onerror="parent.document.title = 'ran'"><img src=moved.png><img srcset="{url} 2x">
        <iframe src={url}></iframe><iframe srcdoc="<img src={url}>"></iframe><object data={url}></object>
        <video src={url} poster={url} autoplay></video><svg><image href={url} /><script>fetch("{url}")</script></svg>
        <form action={url}><button>send</button></form><a href={url} ping={url} target=_top>away</a>
        <a href="javascript:parent.document.title='ran'">script</a>"""
    client = start("", site.url("/"))
    window = visit(client.url).emptied()
    for text in ("send", "away", "script", f"<img src={url}>"):
        window.add_field(text)
    window.tool("browse")
    window.click("away")
    expect(window.page.locator("#toast")).to_contain_text("leaves the site")
    window.page.wait_for_load_state("networkidle")

    assert list(window.rows()[0].values()) == ["send", "away", "script", f"<img src={url}>"]
    assert "ran" not in window.page.title()
    assert window.page.url == client.url
    assert private.hits == []
    assert set(site.paths()) == {"/", "/s.css", "/moved.png"}
    assert not any(client.access.token in str(hit.headers) or "Sec-Fetch-Dest" in hit.headers for hit in site.hits)


def test_the_sandbox_holds_even_for_markup_that_reached_the_frame(shop, make_site):
    private = make_site()
    failed = shop.frame.locator("body").evaluate(
        """(body, url) => {
          body.append(body.ownerDocument.createRange().createContextualFragment(
            `<script>document.title = "ran"</script><img id=x src=${url}>`));
          return body.querySelector("#x").decode().then(() => false, () => true);
        }""",
        private.url("/x.png"),
    )
    assert failed
    assert private.hits == []
    assert shop.frame.locator("body").evaluate("body => body.ownerDocument.title") != "ran"


def test_a_page_that_hides_until_its_script_runs_can_be_clicked(start, visit, site):
    site["/"] = """<style>body { display: none !important } .folded { display: none }</style>
        <img name=querySelectorAll><div style="width: 1400px; text-align: right"><b>right</b></div>
        <p class=folded>more"""
    window = visit(start("", site.url("/")).url).emptied()
    window.add_field("right")
    window.page.click("#views [value=plain]")
    window.add_field("more")
    assert list(window.rows()[0].values()) == ["right", "more"]


def test_images_that_stall_hold_up_no_click(start, visit, site):
    released = threading.Event()
    site["/robots.txt"], site["/"] = "", "<h1>text</h1>" + "".join(f"<img src={n}.png>" for n in range(60))
    site.fallback = lambda hit: released.wait(60) and None
    window = visit(start("", site.url("/")).url).emptied()
    window.add_field("text")
    assert window.rows() == [{"title": "text"}]
    expect(window.frame.locator("img").last).to_have_js_property("complete", False)
    released.set()
