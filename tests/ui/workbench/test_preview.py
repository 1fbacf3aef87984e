"""Where matches are said to be, and what clicks add."""

import re

import pytest

from tests.support.site import Reply
from tests.ui.workbench.bookshop import stock
from tests.ui.workbench.driver import RefusalError

PAGE = """<!doctype html>\r
<meta property="og:title" content="𠮷野家"><title>𠮷野家</title>\r
<body><h1>𠮷野家</h1>\r
<ul><li><a href="3.html">茶</a> 数量：3<li><a href="b.pdf">米</a> 数量：12</ul>"""


def template(rules):
    return f'<template><page name="p">{rules}</page></template>'


def marked(client, rule=-1):
    """For each of a rule's marks, its text in the source and the start of its element."""
    source, spans = client.page["source"], client.page["spans"]
    return [
        (source[slice(*mark["span"])], mark["element"] and source[spans[mark["element"]][0] :][:3])
        for mark in client.call("preview")["rules"][rule]["highlights"]
    ]


@pytest.mark.parametrize(
    ("locator", "expected"),
    [
        ('css="h1"', [("<h1>𠮷野家</h1>", "<h1")]),
        ('css="li"', [('<li><a href="3.html">茶</a> 数量：3', "<li"), ('<li><a href="b.pdf">米</a> 数量：12', "<li")]),
        ('regex="数量：(\\d+)"', [("3", "<li"), ("12", "<li")]),
        ('css="li" regex="\\d+"', [("3", "<li"), ("12", "<li")]),
        ('css="a::attr(href)"', [("3.html", "<a "), ("b.pdf", "<a ")]),
        ('xpath="//a/following-sibling::text()"', [("数量：3", "<li"), ("数量：12", "<li")]),
        ('meta="og:title"', [("𠮷野家", "<h1")]),
    ],
)
def test_each_kind_of_match_is_found_in_the_source_and_in_the_page(client, site, locator, expected):
    site["/"] = PAGE
    client.open(site.url(), template(f'<record name="r"><field name="f" many="true" {locator}/></record>'))
    assert marked(client) == expected


def test_a_pattern_that_fails_says_how_far_it_came(client, site):
    site["/"] = PAGE
    like = '<like><![CDATA[<li><a href="{link}">{name}</a> <b>{count}</b>]]></like>'
    client.open(site.url(), template(f'<record name="r">{like}</record>'))
    rule = client.call("preview")["rules"][0]
    assert client.page["source"][slice(*rule["stop"])].strip() == '<li><a href="3.html">茶</a>'
    assert "matches as far as" in rule["reason"]


def test_json_has_a_source_and_a_table_but_no_frame(client, site):
    site["/a.json"] = '{"items": [{"n": "茶"}, {"n": "米"}]}'
    client.open(site.url("/a.json"), template('<record name="r" json="items"><field name="n" json="n"/></record>'))
    assert (client.page["frame"], client.table()) == (None, [{"n": "茶"}, {"n": "米"}])
    assert marked(client) == [("茶", None), ("米", None)]


def test_a_changed_encoding_asks_for_the_page_again(client, site):
    site["/"] = Reply("<h1>通知</h1>".encode("gbk"), headers={"Content-Type": "text/html; charset=latin1"})
    text = template('<record name="r"><field name="t" css="h1"/></record>')
    client.open(site.url(), text)
    client.subject["text"] = text.replace("<template>", '<template encoding="gbk">')
    assert "Fetch it again" in client.call("preview")["notes"][0]
    client.open(site.url())
    assert (client.table(), client.call("preview")["notes"]) == ([{"t": "通知"}], [])


def test_a_followed_page_shows_the_fields_that_its_link_carries(client, site):
    text = """<template>
      <page name="list"><follow page="book" css="li.book"><field name="price" css=".price"/></follow></page>
      <page name="book"><record name="books"><field name="title" css="h1"/></record></page>
    </template>"""
    client.open(stock(site), text)
    link = client.call("link", element=client.element("台所の科学"))
    client.open(link["url"], page_rule=link["page_rule"], keeps_rule=True)
    client.subject["carried"] = link["carried"]
    assert client.table() == [{"title": "台所の科学", "price": "1,870円"}]


def test_an_inherited_rule_has_no_line_in_this_text(client, site, project):
    site["/"] = PAGE
    project.template("base", template('<record name="r"><field name="t" css="h1"/></record>'))
    client.open(site.url(), '<template extends="base"/>')
    assert [rule["line"] for rule in client.call("preview")["rules"]] == [None, None]
    client.edit("link", "米")
    assert client.table() == [{"t": "𠮷野家", "file_url": site.url("/b.pdf")}]


def test_a_field_outside_the_rows_is_repeated_in_each(client, site):
    client.open(stock(site))
    client.edit("field", "今月の新刊")
    client.edit("field", "1,540円")
    client.edit("rows", "990円", "1,540円")
    assert client.table()[2] == {"title": "今月の新刊", "price": "990", "link": site.url("/books/3.html")}


def test_following_the_next_link_stays_on_the_same_kind_of_page(client, site):
    client.open(stock(site))
    client.edit("follow", "次へ")
    assert client.table() == [{"page": "main", "url": site.url("/new/2.html")}]
    with pytest.raises(RefusalError, match="is no link"):
        client.edit("follow", "1,540円")
    with pytest.raises(RefusalError, match="a <follow> has no name"):
        client.edit("rename", rule="follow:0", value="next")


def test_a_folder_or_a_missing_file_is_refused_by_name(client, project):
    for name in "ab":
        project.write(f"saved/{name}.html", "<p>text")
    with pytest.raises(RefusalError, match="names 2 pages; open one of them"):
        client.open("saved")
    with pytest.raises(RefusalError, match="no such file"):
        client.open("saved/c")


def test_the_seed_is_the_page_on_which_the_first_field_was_clicked(client, site):
    site["/"] = '<script src="app.js"></script><iframe src="/new/"></iframe>'
    client.open(site.url())
    assert "Use a browser" in client.call("preview")["notes"][0]
    assert client.table() == [{"url": stock(site)}]
    client.open(site.url("/new/"))
    client.edit("field", "1,540円")
    client.open(site.url("/new/2.html"))
    assert re.findall("<seed>(.*)</seed>", client.text) == [site.url("/new/")]


def test_a_kept_page_opens_without_a_request(client, project, site):
    site["/"] = "<h1>Withdrawn notice</h1>"
    project.crawl(seeds=site.url(), out="harvest/site")
    site.hits.clear()
    client.open(f"kept:{site.url()}", template('<record name="r"><field name="t" css="h1"/></record>'))
    assert (client.table(), site.hits) == ([{"t": "Withdrawn notice"}], [])
