"""After a redesign, the repaired template reads the new pages and still reads the old."""

from dataclasses import replace

import pytest

from tests.learning.lessons import document
from tests.learning.test_lists import listing, notices
from webharvest.extraction.records.values import as_text
from webharvest.learning.repair.previous_values import PreviousValues
from webharvest.learning.repair.proposals import Repair
from webharvest.learning.writing import read_page
from webharvest.template.library import Library

PRODUCT = """<template>
  <page name="product">
    <record name="products">
      <field name="name" css="#name"/> <!-- as on the box -->
      <field name="maker" css="tr:nth-child(1) td"/>
      <field name="price" css=".price" type="price"/>
      <field name="tags" css=".tag" many="true"/>
      <field name="manual" css="a.manual" type="file"/>
      <field name="body" css="#body" type="markdown"/>
    </record>
  </page>
  <example url="https://site.example/a/1.html" file="old.html"/>
</template>
"""
NOTICES = """<template>
  <page name="list" url="/a/">
    <follow page="notice" css="ul.news li">
      <field name="day" css="span" type="date"/>
    </follow>
    <follow page="list" css="a.next"/>
    <record name="rows" css="ul.news li">
      <field name="title" css="li > a"/>
      <field name="published" css="span" type="date"/>
    </record>
  </page>
  <page name="notice"><record name="notices"><field name="title" css="h1"/></record></page>
</template>
"""


def old(name, maker, price):
    return f"""<div id="name">{name}</div>
        <table><tr><th>Maker:<td>{maker}<tr><th>Price:<td class="price">{price}</table>
        <a class="tag">for {name}</a><a class="tag">by {maker}</a><a class="manual" href="{name}.pdf">Manual</a>
        <div id="body"><p>The <b>{name}</b> is good.</p><p>Buy one from {maker} today.</p></div>"""


def new(name, maker, price):
    return f"""<h1>{name}</h1><table><tr><th>Colour:<td>Deep red<tr><th>Maker:<td>{maker}</table>
        <dl><dt>Price:<dd>{price}</dl><ul class="labels"><li>for {name}<li>by {maker}</ul>
        <a href="/">Home</a><a class="download" href="{name}.pdf">PDF</a>
        <article><p>The <b>{name}</b> is good.</p><p>Buy one from {maker} today.</p></article>"""


@pytest.fixture
def library(tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/old.html").write_text("\ufeff" + old("Kettle", "Acme Works", "1,280円"), "utf-8")
    return Library(tmp_path)


def repair(library, text, page, **stored):
    template = library.parse(text)
    texts = [each.text for each in library.chain(replace(library.source("site"), text=text))]
    return Repair(texts, template, page, PreviousValues(template, lambda name: stored.get(name, ())), None)


def extract(library, text, html):
    template = library.parse(text)
    return read_page(template, next(iter(template.pages.values())), document(html))


def test_every_kind_of_field_is_mended_from_the_example(library):
    mended = repair(library, PRODUCT, document(new("Kettle", "Acme Works", "1,280円")))
    assert mended.failures == []
    assert "<!-- as on the box -->" in mended.text
    before = extract(library, PRODUCT, old("Teapot", "Bolt", "990円")).records
    assert extract(library, mended.text, new("Teapot", "Bolt", "990円")).records == before
    assert extract(library, mended.text, old("Teapot", "Bolt", "990円")).records == before


def test_a_value_that_has_changed_too_is_found_by_its_old_label(library):
    page = new("Kettle", "Acme Works", "<del>1,280円</del></dd><dt>x</dt>").replace("<dl>", "<dl><dt>Price:<dd>990円")
    mended = repair(library, PRODUCT, document(page))
    assert as_text(extract(library, mended.text, page).records[0]["price"]) == "990"


def test_a_page_that_still_works_needs_nothing_though_its_values_differ(library):
    for page in (old("Kettle", "Acme Works", "990円") + "<p>was 1,280円</p>", old("Teapot", "Bolt", "5円")):
        mended = repair(library, PRODUCT, document(page))
        assert (mended.text, mended.failures) == (PRODUCT, [])


def test_a_value_that_is_gone_is_reported(library):
    page = old("Kettle", "Acme Works", "1,280円").replace('<a class="manual" href="Kettle.pdf">Manual</a>', "")
    mended = repair(library, PRODUCT, document(page))
    assert mended.text == PRODUCT
    assert [line.partition(",")[0] for line in mended.failures] == ['field "manual" finds nothing']


@pytest.mark.parametrize("layout", ["table", "cards", "definitions"])
def test_rows_links_and_the_pager_are_mended_from_the_store(library, layout):
    known = notices(range(1, 6))
    stored = {
        "rows": [{"page_url": "https://site.example/a/", "title": t, "published": d} for t, d, _ in known],
        "notices": [{"page_url": url, "title": t, "day": d} for t, d, url in known],
    }
    pager = '<a href="p2">下一页</a>'
    mended = repair(library, NOTICES, document(listing(layout, range(4, 9), pager)), **stored)
    assert mended.failures == []
    found = extract(library, mended.text, listing(layout, range(10, 13), pager))
    wanted = notices(range(10, 13))
    assert [(row["title"], as_text(row["published"])) for row in found.records] == [row[:2] for row in wanted]
    assert [target.url for target in found.requests] == [*(row[2] for row in wanted), "https://site.example/a/p2"]
    assert [target.state.fields["day"][1] for target in found.requests[:3]] == [row[1] for row in wanted]


def test_rows_by_a_pattern_become_rows_by_selector_with_the_same_columns(library):
    text = """<template><page name="list">
      <record name="rows">
        <like><![CDATA[<li><a href="{link}">{title}</a><span>{day}</span>]]></like>
        <field name="day" type="date"/>
        <field name="link" type="url"/>
      </record>
    </page></template>"""
    before = extract(library, text, listing("items", range(1, 6))).records
    page = listing("table", range(1, 6))
    mended = repair(library, text, document(page), rows=before)
    assert len(before) == 5
    assert [list(row.items()) for row in extract(library, mended.text, page).records] == [
        list(row.items()) for row in before
    ]


def test_values_of_one_line_are_found_by_their_labels_and_no_number_comes_from_a_date(library, tmp_path):
    (tmp_path / "templates/line.html").write_text("\ufeff<p>发布时间：2026-03-01 来源：市应急局 浏览：3</p>", "utf-8")
    text = r"""<template><page name="notice"><record name="notices">
      <field name="day" css="p" regex="发布时间：(\S+)" type="date"/>
      <field name="source" css="p" regex="来源：(\S+)"/>
      <field name="views" css="p" regex="浏览：(\d+)" type="int"/>
    </record></page><example url="https://site.example/a/1.html" file="line.html"/></template>"""
    page = "<table><tr><th>来源<td>区教育局<tr><th>发布时间<td>2026年3月9日</table>"
    (record,) = extract(library, repair(library, text, document(page)).text, page).records
    assert [as_text(record[name]) for name in ("day", "source", "views")] == ["2026-03-09", "区教育局", ""]


def test_an_inherited_field_is_repaired_in_the_template_that_extends_its_base(library):
    text = '<template extends="product" hosts="site.example"/>'
    stored = [{"page_url": "https://site.example/a/1.html", "name": "Kettle", "price": "1280", "brand": "Acme Works"}]

    def page(name, price, maker):
        return f'<title>{name}</title><h1>{name}</h1><p class="price">{price}円</p><i class="by">{maker}</i>'

    mended = repair(library, text, document(page("Kettle", 1280, "Acme Works")), products=stored)
    assert (mended.failures, mended.notes) == ([], ['field "brand" would read "Acme Works"'])
    assert 'extends="product"' in mended.text and 'name="price"' not in mended.text
    [record] = extract(library, mended.text, page("Teapot", 990, "Bolt")).records
    assert (record["name"], record["price"], record["brand"]) == ("Teapot", 990, "Bolt")
    assert extract(library, mended.text, page("Mug", 5, "") + "<p>Brand: Cog</p>").records[0]["brand"] == "Cog"


def test_inherited_rows_and_follows_are_repaired_in_the_template_that_extends_them(library, tmp_path):
    (tmp_path / "templates/base.xml").write_text(NOTICES)
    known = notices(range(1, 6))
    stored = {
        "rows": [{"page_url": "https://site.example/a/", "title": t, "published": d} for t, d, _ in known],
        "notices": [{"page_url": url, "title": t, "day": d} for t, d, url in known],
    }
    pager = '<a href="p2">下一页</a>'
    mended = repair(library, '<template extends="base"/>', document(listing("table", range(4, 9), pager)), **stored)
    assert mended.failures == []
    for layout in ("table", "items"):
        found, wanted = extract(library, mended.text, listing(layout, range(10, 13), pager)), notices(range(10, 13))
        assert [(row["title"], as_text(row["published"])) for row in found.records] == [row[:2] for row in wanted]
        assert {each.url for each in found.requests} == {*(row[2] for row in wanted), "https://site.example/a/p2"}
