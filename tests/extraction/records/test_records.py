from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.applying import URL, apply, rows, template_of
from webharvest.values.tables import Column

LIKE = '<like><![CDATA[<li><a href="{link}">{title}</a> {*} <b>{price}</b>]]></like>'
REGEX = '<regex><![CDATA[<li><a href="(?<link>[^"]+)">(?<title>.*?)</a>\\s*<b>(?<price>.*?)</b>]]></regex>'
LOOSE_REGEX = '<regex><![CDATA[<a href="(?<link>[^"]+)">(?<title>.*?)</a>.*?<b>(?<price>.*?)</b>]]></regex>'
CELLS = '<record name="r" css="tr" {}><field name="a" css="td"/><field name="b" css="td + td" {}/></record>'


def books(locator):
    return f'<record name="books" key="link">{locator}</record>'


def keys(found):
    return [record.key for record in found.records]


def test_groups_are_fields_and_a_field_of_the_name_gives_the_type():
    typed = REGEX + '<field name="price" type="decimal"/><field name="link" type="url"/>'
    found = apply(books(typed), '<li><a href="/1?a&amp;b">A &amp; <i>B</i></a>\n<b>9.50</b>')
    assert found.records == [
        {"page_url": URL, "link": "http://site.test/1?a&b", "title": "A & B", "price": Decimal("9.50")}
    ]


@pytest.mark.parametrize("locator", [LIKE, REGEX, LOOSE_REGEX])
@given(priced=st.lists(st.booleans(), min_size=1, max_size=6).filter(any), end=st.sampled_from(["</li>", "</li>\n "]))
def test_a_row_that_lacks_a_part_borrows_nothing_and_is_reported(locator, priced, end):
    items = (f'<li><a href="{n}">T{n}</a> {f"<b>{n}</b>" * has}{end}' for n, has in enumerate(priced))
    found = apply(books(locator), f"<ul>{''.join(items)}</ul>")
    assert rows(found) == [(str(n), f"T{n}", str(n)) for n, has in enumerate(priced) if has]
    lacking = [f"T{n}" for n, has in enumerate(priced) if not has and (locator != LOOSE_REGEX or any(priced[n:]))]
    assert [problem.split('"')[3] for problem in found.problems] == lacking


@pytest.mark.parametrize("locator", [LIKE, REGEX])
def test_rows_without_end_tags_borrow_nothing_from_each_other_or_the_footer(locator):
    html = '<ul><li><a href="1">A</a><li><a href="2">B</a><b>2</b><li><a href="3">C</a></ul><a>x</a><b>2026</b>'
    assert rows(apply(books(locator), html)) == [("2", "B", "2")]


def test_a_menu_is_not_reported_as_rows_that_lack_a_part():
    found = apply(books(LIKE), '<ul><li><a href="/">Home</a></li></ul><ul><li><a href="1">A</a><b>1</b></li></ul>')
    assert (len(found.records), found.problems) == (1, [])


@pytest.mark.parametrize(
    "html",
    [
        '<li>\n  <a href="1">A</a>\n  <i>new</i>&nbsp;<b> 5 </b>',
        "<LI><A HREF='1' >A</A><B>5</B>",
        "<li><a href=1>A</a><b>5</b>",
        '<li><a href="1">A</a><ul><li>tag</li></ul><b>5</b>',
    ],
)
def test_like_takes_the_same_html_however_it_is_spelled(html):
    assert rows(apply(books(LIKE), html)) == [("1", "A", "5")]


def test_like_passes_nested_elements_and_skips_attributes():
    like = '<like><![CDATA[<div class="row" {*}>{text}<span>{n}</span></div>]]></like>'
    html = '<div class="row"><div>a</div><span>1</span></div><div class="row" id="b">b<span>2</span></div>'
    assert rows(apply(f'<record name="r">{like}</record>', html)) == [("a", "1"), ("b", "2")]


def test_an_empty_cell_stays_in_its_column():
    fields = "".join(f'<field name="c{n}" css="td:nth-child({n})"/>' for n in (1, 2, 3))
    html = "<table><tr><th>品<th>量<th>価<tr><td>茶<td><td>3<tr><td>米<td>500<td>8"
    found = apply(f'<record name="r" css="table > tbody > tr">{fields}</record>', html)
    assert (rows(found), found.problems) == ([("茶", None, "3"), ("米", "500", "8")], [])
    assert "tbody" in apply(f'<record name="r" css="table > tr">{fields}</record>', html).problems[0]


def test_an_absolute_path_in_a_row_never_takes_another_rows_value():
    rules = '<record name="r" css="li"><field name="b" xpath="//b"/><field name="h" xpath="//h1"/></record>'
    assert rows(apply(rules, "<h1>H</h1><li><b>A</b><li>-<li><b>C</b>")) == [("A", "H"), (None, "H"), ("C", "H")]


def test_a_pattern_on_a_rows_text_leaves_its_elements_in_reach():
    rules = '<record name="r" css="li" regex="sale (?&lt;off>\\d+)"><field name="b" css="b"/></record>'
    assert rows(apply(rules, "<li><b>A</b> sale 20<li><b>B</b>")) == [("20", "A")]


def test_a_field_of_a_json_row_takes_the_key_of_its_name():
    rules = '<record name="r" json="@"><field name="名"/><field name="tags" many="true"/></record>'
    assert rows(apply(rules, '[{"名": "茶", "tags": ["a", "b"]}, {"名": 0}]')) == [("茶", ["a", "b"]), ("0", [])]


def test_keys_leave_out_volatile_values_and_number_identical_rows():
    html = "<table><tr><td>a<td>1<tr><td>a<td>2<tr><td>a #2<td>3"
    assert keys(apply(CELLS.format("", 'volatile="true"'), html)) == ["a", "a #2", "a #2 #2"]
    assert keys(apply('<record name="r"><field name="a" css="td"/></record>', html)) == [URL]


@given(st.lists(st.tuples(*[st.text("a|\\ #2", max_size=3)] * 2), max_size=6, unique=True), st.booleans())
def test_rows_that_differ_never_share_a_key(cells, declared):
    html = "<table>" + "".join(f"<tr><td>{a}<td>{b}" for a, b in cells)
    found = apply(CELLS.format('key="a"' * declared, ""), html, whitespace="keep")
    assert set(rows(found)) == {tuple(c if c.strip() else None for c in row) for row in cells} - {(None, None)}
    assert len(set(keys(found))) == len(found.records)


def test_a_declared_key_merges_only_equal_rows_and_an_empty_one_loses_nothing():
    found = apply(CELLS.format('key="a"', ""), "<table><tr><td>a<td>1<tr><td>a<td>1<tr><td>a<td>2<tr><td><td>3")
    assert rows(found) == [("a", "1"), ("a", "2"), (None, "3")]
    assert len(found.problems) == 2


def test_a_row_without_a_required_field_is_reported_with_its_other_values():
    found = apply(CELLS.format("", 'required="true"'), "<table><tr><td>茶<tr><td>米<td>8")
    assert rows(found) == [("米", "8")]
    (problem,) = found.problems
    assert '"b"' in problem and "茶" in problem


def test_nested_records_are_tied_to_their_parents():
    rules = """<record name="商品" css="div"><field name="order" css="h2"/>
      <record name="sizes" css="i" key="size"><field name="size"/></record></record>"""
    found = apply(rules, "<div><h2>A</h2><i>S</i><i>M</i></div><div><h2>B</h2><i>S</i></div>")
    assert rows(found) == [("A", "A"), ("S", "A"), ("M", "A"), ("B", "B"), ("S", "B")]
    assert len({(record.kind, record.key) for record in found.records}) == 5
    assert [table.names for table in template_of(rules).tables] == [
        ("page_url", "order", "商品_key"),
        ("page_url", "size", "商品_key"),
    ]


def test_a_file_field_has_an_address_column_and_is_downloaded():
    rules = '<record name="r"><field name="f" css="p" type="file" many="true"/></record>'
    found = apply(rules, '<p><a href="a.pdf#page=2">a</a><a href="/get?id=7">b</a>')
    assert found.document_urls == ["http://site.test/d/a.pdf", "http://site.test/get?id=7"]
    assert rows(found) == [(None, found.document_urls)]
    assert template_of(rules).tables[0].columns[1:] == (Column("f", "file", True), Column("f_url", "url", True))


def test_links_and_images_narrow_to_regions_while_a_bare_follow_takes_all_pages():
    html = '<a href="a.html#x">a</a><img src="n.png"><main><a href="b.pdf">b</a><a href="c.jpg"><img src="t.png"></a>'
    rules = '<links css="main" download="documents"/><images css="main" download="true"/><follow deny="skip"/>'
    found = apply(rules, html + '</main><a href="skip"></a><a href="mailto:a@b"></a><iframe src="f.html"></iframe>')
    names = [[url.rpartition("/")[2] for url in urls] for urls in (found.urls, found.document_urls, found.image_urls)]
    assert names == [["a.html", "f.html"], ["b.pdf"], ["t.png", "c.jpg"]]
    assert (len(found.links), len(found.images)) == (2, 1)
