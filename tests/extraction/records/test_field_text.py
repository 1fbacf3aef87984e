"""Markup that changes what a value means."""

import json
from datetime import UTC, date, datetime

import pytest

from tests.support.applying import LIBRARY, URL, apply, document_of, field, rows, template_of
from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document


def read(template, document):
    return extract(document, template, template.page_for(URL), whitespace="collapse")


@pytest.mark.parametrize("kind", ["markdown", "text"])
def test_an_exponent_stays_apart(kind):
    assert (
        field(f'css="p" type="{kind}"', "<p>30<sup>2</sup>=900, 10<sup>-3</sup>, 1<sup>st</sup>")
        == "30²=900, 10⁻³, 1st"
    )


@pytest.mark.parametrize(
    ("markup", "price"),
    [
        ("<span>249,</span> <span>90</span> zł", "249.90"),
        ("<div>249,</div><div>90 zł</div>", "249.90"),
        ('$<b>12</b><span class="cents">99</span>', "12.99"),
        ("$12.<sup>99</sup>", "12.99"),
        ("<b>$12</b><i>3 left</i>", "12"),
        ("<i>1</i><i>2</i><i>8</i>円", "128"),
        ("$12<!-- -->34", "1234"),
    ],
)
def test_a_price_in_several_elements(markup, price):
    assert str(field('css="section" type="price"', f"<section>{markup}")) == price


@pytest.mark.parametrize(("markup", "kind"), [("$<b>12</b><i>99</i>", "price"), ("10<sup>12</sup>", "decimal")])
def test_digits_of_two_elements_are_not_run_together(markup, kind):
    found = apply(f'<record name="r"><field name="f" css="p" type="{kind}"/></record>', f"<p>{markup}")
    assert (rows(found), len(found.problems)) == ([(None,)], 1)


@pytest.mark.parametrize("text", ["$1,249", ""])
@pytest.mark.parametrize("locator", ['meta="Offer.price"', 'css="span"'])
def test_microdata_content_wins_over_the_text(locator, text):
    page = f'<p itemscope itemtype="https://schema.org/Offer"><span itemprop="price" content="1249.99">{text}</span>'
    assert str(field(f'{locator} type="price"', page)) == "1249.99"


@pytest.mark.parametrize(
    "script",
    [
        "// some words\n{%s}",
        "<!-- some words -->\n{%s}",
        "/* a */ // b {c}\n<!-- d --> {%s}",
        "<!--\n{%s}\n-->",
        "//<![CDATA[{%s}//]]>",
        "{%s, // the last\n}",
        "{%s, /* a */ <!-- b --> }",
    ],
)
def test_json_ld_among_comments(script):
    body = script % json.dumps({"@type": "Product", "url": "https://a.test//b"})[1:-1]
    assert field('meta="Product.url"', f'<script type="application/ld+json">{body}</script>') == "https://a.test//b"


@pytest.mark.parametrize(
    "pattern",
    ["<like><![CDATA[<li><b>{t}</b> {n}</li>]]></like>", "<regex><![CDATA[<li><b>(?<t>.*?)</b> (?<n>.)]]></regex>"],
)
def test_a_row_in_a_comment_is_no_row(pattern):
    page = '<script>"<!--"</script><ul><li><b>a</b> 1</li><!-- <li><b>b</b> 2</li> --><li><b>c</b> 3</li></ul>'
    found = apply(f'<record name="r">{pattern}</record>', page)
    assert (rows(found), found.problems) == ([("a", "1"), ("c", "3")], [])
    assert apply(f'<record name="r">{pattern}</record>', "<ul><!-- <li><b>b</b> 2</li> --></ul>").records == []


def test_rows_can_be_taken_from_a_comment_on_purpose():
    rules = '<record name="r" xpath="//comment()" like="&lt;li>{t}&lt;/li>"/>'
    assert rows(apply(rules, "<ul><!-- <li>a</li><li>b</li> --></ul>")) == [("a",), ("b",)]


def test_a_fields_regex_looks_in_comments_last():
    locator = 'regex="&lt;b>(.*?)&lt;/b>"'
    assert field(locator, "<p><!-- <b>old</b> --><b>new</b>") == "new"
    assert field(locator, "<p><!-- <b>hidden</b> -->") == "hidden"


@pytest.mark.parametrize("kind", ['type="text"', ""])
def test_atom_links_follow_xml_base_and_plain_text_stays(kind):
    feed = f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://a.test/blog/"><entry xml:base="2026/">
        <id>1</id><title {kind}>a&lt;b and c&gt;d</title><link href="one" xml:base="03/"/>
        <summary {kind}>if a&lt;b and c&gt;d</summary><content type="text">x &lt; y</content></entry></feed>"""
    (entry,) = read(LIBRARY.get("feed"), document_of(feed)).records
    assert (entry["link"], entry["title"]) == ("https://a.test/blog/2026/03/one", "a<b and c>d")
    assert (entry["summary"], entry["content"]) == ("if a<b and c>d", "x &lt; y")
    assert field('xpath="//link/@href" type="url"', feed) == entry["link"]


def test_cst_in_a_chinese_feed_is_chinas():
    item = "<item><guid>1</guid><pubDate>Thu, 05 Mar 2026 09:30:00 CST</pubDate></item>"
    feeds = (f"<rss><channel><language>{tag}</language>{item}</channel></rss>" for tag in ("zh-cn", "en-us"))
    zones = [read(LIBRARY.get("feed"), document_of(feed)).records[0]["published"].isoformat()[-6:] for feed in feeds]
    assert zones == ["+08:00", "-06:00"]


def test_a_machine_readable_date_wins_over_an_estimate():
    template = template_of('<record name="r" css="p"><field name="f" type="date"/></record>')
    page = b'<p><time datetime="2026-03-01">last month, 3 weeks ago</time><p>2 days ago'
    found = read(template, Document(URL, page, fetched_at=datetime(2026, 3, 25, tzinfo=UTC)))
    assert [(type(record["f"]), record["f"]) for record in found.records] == [(date, date(2026, 3, d)) for d in (1, 23)]


def test_a_page_in_the_wrong_encoding_is_reported_with_the_remedy():
    words = "关于开展全市安全生产大检查的通知，请各单位认真贯彻执行。" * 3
    template = template_of("<links/>")
    (problem,) = read(template, Document(URL, f"<p>{words}".encode("gbk"), "text/html; charset=utf-8")).problems
    assert "cannot be read as UTF-8" in problem and 'encoding="GBK"' in problem
    (problem,) = read(template, Document(URL, f'<meta charset="euc-jp"><p>{words}'.encode())).problems
    assert 'encoding="UTF-8"' in problem
    cut_short = b"".join(b"<p>" + words.encode()[:-1] for _ in range(9))
    assert read(template, Document(URL, cut_short, "text/html; charset=utf-8")).problems == []
