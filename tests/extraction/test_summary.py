"""Any valid template can be explained on any kind of page."""

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.applying import LIBRARY, URL
from webharvest.errors import TemplateError
from webharvest.extraction.page.document import Document
from webharvest.extraction.summary import summarize

PAGES = [
    "",
    "Price: 5\nTel: 12",
    '[{"id": 1, "items": [1, null, {}]}, {}, 3, null, []]',
    '{"items": [{"id": "<b>1</b>", "value": []}]}',
    '<?xml version="1.0"?><rss><li id="1"><b>Price</b> 5</li><li/></rss>',
    '<title>Tea</title><h1>Tea</h1><ul><li><b>Price</b> 5 <a href="/1">Tea</a><li></ul>'
    '<script>a = {"items": [{}]}</script>',
    '<script type="application/ld+json">'
    '{"@type": "Product", "name": "Tea", "offers": [{"price": 1}, {"price": 2}]}</script>'
    "<ul>" + "".join(f'<li><a href="/{n}.html">The notice of day {n}</a> 2026-03-0{n}' for n in range(1, 7)),
]
ORIGINS = ["page", "url", "main", "title", "date", "author", "rows", "next", "next-part", "attachments", "product"]
STAGES = {
    "from": ORIGINS,
    "css": ["li", "li b::text", "a::attr(href)", "script", "ul > .none"],
    "xpath": ["//li", "count(//li)", "boolean(b)", "@id", "..", "//li/none"],
    "label": ["Price", "None"],
    "regex": [r"\d", "(?P&lt;value>z)?(?P&lt;id>e)", "no(ne)"],
    "like": ["Tel: {number}"],
    "json": ["[*]", "items", "items[*]", "variants", "none.none", "length(@)"],
    "meta": ["Product.offers", "Product.none", "og:none"],
}
STAGE = st.sampled_from([(name, value) for name, values in STAGES.items() for value in values])
LOCATOR = st.lists(STAGE, max_size=2).map(lambda pairs: " ".join(f'{n}="{v}"' for n, v in dict(pairs).items()))
TYPE = st.sampled_from(["text", "html", "markdown", "int", "price", "datetime", "bool", "url", "file"])
STEP = st.sampled_from(["", "<split/>", '<join with=","/>', '<drop css="b"/>', "<strip-tags/>", '<or css="b"/>'])


@settings(max_examples=1000)
@given(
    st.sampled_from(PAGES),
    st.sampled_from(['record name="goods"', 'follow page="next"']),
    LOCATOR,
    LOCATOR,
    TYPE,
    STEP,
    st.booleans(),
)
def test_a_field_without_a_value_has_a_reason(page, owner, rows, locator, kind, step, many):
    field = f'<field name="value" {locator} type="{kind}" many="{str(many).lower()}">{step}</field>'
    rule = f"<{owner} {rows}>{field}</{owner.split()[0]}>"
    linked = '<page name="next"><record name="more"><field name="name" css="h1"/></record></page>'
    try:
        template = LIBRARY.parse(f'<template><page name="first">{rule}</page>{linked}</template>')
    except TemplateError:
        assume(False)
    summary = summarize(Document(URL, page.encode()), template, "first", by_url=False)
    # Until its download, a file has only its URL.
    column = "value_url" if kind == "file" else "value"
    if any(row[column] in (None, []) for row in summary["records"].get("goods", [])):
        assert [each for each in summary["empty"] if each["rule"] == "goods.value" and each["reason"]]
