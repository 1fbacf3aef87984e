"""In Chromium: refusals are said in place, nothing typed is lost, and the focus goes where it is expected."""

import re

import pytest

from tests.ui.workbench.bookshop import stock
from tests.ui.workbench.driver import expect

SHOP = """<template>
  <seed>{}</seed>
  <page name="list">
    <record name="books" css="li.book" key="title">
      <!-- Ask before you change this. -->
      <field name="title" css="h2"/>
    </record>
  </page>
</template>
"""


@pytest.fixture
def shop(start, visit, site, project):
    project.template("shop", SHOP.format(stock(site)))
    return visit(start("shop").url).ready()


def is_said_below(window, words, control):
    expect(window.page.get_by_role("alert")).to_contain_text(words)
    # A preview that was under way can fail first, with the same words in another place.
    for _ in range(100):
        message, box = (window.page.locator(each).bounding_box() for each in ("#toast", control))
        is_below = 0 < message["y"] - box["y"] - box["height"] < 20
        if is_below and message["x"] <= box["x"] < message["x"] + message["width"]:
            return True
        window.page.wait_for_timeout(50)
    return False


def test_each_refusal_is_said_where_it_happened(shop, site):
    shop.page.fill("#name", "my books")
    shop.page.click("#save")
    assert is_said_below(shop, "cannot name a template", "#name")
    shop.page.fill("#name", "shop")
    shop.add_field("1,540円")
    shop.page.keyboard.type("Price ($)\n")
    assert is_said_below(shop, "cannot be a name", "#chosen-name")
    expect(shop.page.locator("#chosen-name")).to_have_value("Price ($)")
    expect(shop.page.locator("#chosen-name")).to_be_focused()
    shop.page.keyboard.press("Escape")
    shop.open(site.url("/missing"))
    assert is_said_below(shop, "404", "#address")
    shop.xml.fill("<template><page>")
    shop.click("990円")
    assert is_said_below(shop, "correct the template first", "#inspector")
    shop.page.route("**/api/*", lambda route: route.abort())
    shop.page.click("#save")
    assert is_said_below(shop, "has stopped", "#name")


def test_a_name_counts_though_it_is_typed_before_the_answer_and_tab_goes_on_to_the_type(shop):
    held = []
    shop.page.route("**/api/edit", lambda route: held.append(route), times=1)
    shop.frame.get_by_text("1,540円").click()
    shop.page.keyboard.type("cost")
    expect(shop.page.locator("#chosen-name")).to_have_value("cost")
    held[0].continue_()
    shop.settled().page.keyboard.press("Tab")
    expect(shop.xml).to_have_value(re.compile('name="cost"'))
    expect(shop.settled().page.locator("#chosen-type")).to_be_focused()


def test_undo_in_a_name_takes_back_the_typing_and_wider_works_on_any_field(shop):
    shop.add_field("青葉書房")
    shop.page.keyboard.type("x")
    shop.page.keyboard.press("Control+z")
    expect(shop.page.locator("#chosen-name")).to_have_value("publisher")
    shop.add_field("1,540円", "cost")
    shop.click("青葉書房")
    shop.use("#wider")
    assert shop.rows()[0]["publisher"].startswith("海辺の図書館 青葉書房")
    assert shop.rows()[0]["cost"] == "1540"


def test_a_reload_warns_of_a_typed_name_and_keeps_the_text_and_the_sample_box(shop):
    asked = []
    shop.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    shop.page.check("#sample")
    shop.page.uncheck("#sample")
    shop.click("海辺の図書館")
    shop.page.keyboard.type("heading")
    shop.page.reload()
    assert asked == ["beforeunload"]
    shop.ready().add_field("1,540円", "cost")
    shop.page.reload()
    expect(shop.xml).to_have_value(re.compile('name="cost"'))
    expect(shop.page.locator("#sample")).not_to_be_checked()


def test_removing_the_last_field_keeps_comments_and_removing_a_follow_leaves_no_page(shop):
    shop.tool("follow")
    shop.click("海辺の図書館")
    assert '<page name="detail">' in shop.xml.input_value()
    shop.use("#remove")
    assert "detail" not in shop.xml.input_value()
    shop.click("海辺の図書館")
    shop.use("#remove")
    assert "Ask before you change this" in shop.xml.input_value()
    assert "<record" not in shop.xml.input_value()


def test_a_few_keys_reach_a_headline_far_down(start, visit, site):
    site["/"] = "".join(f"<p><a href=/{n}>menu {n}</a>" for n in range(165)) + "<h1>The headline</h1>"
    window = visit(start("", site.url("/")).url).emptied()
    window.page.locator("#stage").focus()
    window.page.keyboard.press("PageDown")
    assert window.frame.locator("body").evaluate("body => body.ownerDocument.defaultView.scrollY") > 200
    for key in ("h", "Enter"):
        window.page.keyboard.press(key)
    assert window.settled().rows() == [{"title": "The headline"}]


def test_an_offered_text_is_an_unsaved_change_that_undo_takes_back(start, visit, site, project):
    saved = project.template("shop", SHOP.format(stock(site))).read_text()
    window = visit(start("shop", text=saved.replace("h2", "h2 a"), page_rule="list").url).ready()
    expect(window.page.locator("#saved")).to_have_text("● Unsaved")
    window.use("#undo")
    expect(window.xml).to_have_value(saved)
