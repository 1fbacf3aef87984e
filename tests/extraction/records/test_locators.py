from datetime import date

import parsel
import pytest
import turbohtml

from tests.support.applying import apply, document_of, field, rows, template_of
from webharvest.extraction.explain import Explanation
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.template import patterns
from webharvest.template.selectors import compile_css, compile_xpath

PAGE = """<h1 class="col-3">春の <b>庭</b></h1>
<span class="views" data-id="7">浏览 123 次</span>
<p>文号：A&amp;B <i>12</i></p>
<a class="go" href="x.html?a=1&copy=2" onclick="goPage(4)">next</a>
<ul><li><img src="blank.gif" data-src="s.jpg"></li><li>two</li></ul>
<time datetime="2026-03-05">Thursday</time>
<script id="data">window.state = {"item": {"name": "a<b", "sizes": [1, 2]}};</script>"""


@pytest.mark.parametrize(
    ("attributes", "value"),
    [
        ('css="h1"', "春の 庭"),
        ('css="h1::text"', "春の"),
        ('css=".views::attr(data-id)" type="int"', 7),
        ('xpath="//h1/b"', "庭"),
        ('xpath="count(//li)" type="int"', 2),
        ('xpath="boolean(//del)" type="bool"', False),
        ("xpath=\"//*[has-class('views')][re:test(., '\\d{3}')]/@data-id\"", "7"),
        ('regex="文号：(.*?)&lt;/p>"', "A&B 12"),
        ('regex="\\p{Han}+"', "春"),
        ('css=".views" regex="\\d+"', "123"),
        ('css=".go" regex="goPage\\((\\d+)"', "4"),
        ('css="p" regex="&lt;i>(.*)&lt;/i>"', "12"),
        ('like="浏览 {n} 次"', "123"),
        ('css=".go" type="url"', "http://site.test/d/x.html?a=1&copy=2"),
        ("regex='href=\"(.*?)\"' type='url'", "http://site.test/d/x.html?a=1&copy=2"),
        ('css="li" type="url"', "http://site.test/d/s.jpg"),
        ('css="li"', None),
        ('css="li" many="true"', ["two"]),
        ('css="del" many="true"', []),
        ('css="del" default="3" type="int"', 3),
        ('css="time" type="date"', date(2026, 3, 5)),
        ('css="h1 b" type="html"', "<b>庭</b>"),
        ('css=".go" type="markdown"', "[next](http://site.test/d/x.html?a=1&copy=2)"),
        ('css="#data" json="item.name"', "a<b"),
        ('regex="state = (.*?);" json="item.sizes" many="true" type="int"', [1, 2]),
        ('from="url" regex="/(\\w+)\\.html"', "p"),
    ],
)
def test_each_locator_gives_its_value(attributes, value):
    assert field(attributes, PAGE) == value


@pytest.mark.parametrize(
    ("attributes", "steps", "value"),
    [
        ("", '<replace text="," with=";"/>', "a; b c"),
        ("", '<replace regex="(\\w), (\\w)" with="$2\\1"/><upper/>', "BA C"),
        ('many="true"', '<split on=","/>', ["a", "b c", "d"]),
        ('many="true"', "<split/>", ["a, b", "c", "d"]),
        ("", '<split regex="[, ]+" take="-1"/>', "c"),
        ("", '<join with=" / "/>', "a, b c / d"),
        ("", '<drop css="i"/>', "a, b"),
        ('type="bool"', '<map from="A, b c" to="yes"/>', True),
    ],
)
def test_steps_reshape_the_text(attributes, steps, value):
    assert field(f'css="p" {attributes}', "<p>a, b<br><i>c</i><p>d", steps) == value


def test_fallbacks_are_tried_until_one_gives_a_value():
    fallbacks = '<or css="del"/><or css="i"/><or css="b"/><or css="u"/>'
    assert field('css="p" type="int"', "<p></p><i>none</i><b>5</b><u>6</u>", fallbacks) == 5


@pytest.mark.parametrize(("mode", "value"), [("collapse", "a b c"), ("remove", "abc"), ("keep", "a  b\nc")])
def test_texts_follow_the_white_space_mode(mode, value):
    assert field('css="p"', "<p>a  b<br>c", whitespace=mode) == value


@pytest.mark.parametrize(
    ("html", "value"),
    [
        ("<table><tr><th>文　号<td>12<tr><th>其他<td>13", "12"),
        ("<table><tr><td><b>文号</b>：<td>12", "12"),
        ("<table><tr><td>文号<td><td>其他", None),
        ("<table><tr><th>其他<th>文号<tr><td>13<td>12", "12"),
        ("<dl><dt>文号<dd>12<dt>其他<dd>13", "12"),
        ("<p><b>文号:</b> 1<i>2</i><br>其他", "12"),
        ("<p><b>文号</b>: 12 <b>其他:</b> 13", "12"),
        ("<p><b>文号:</b> <b>其他:</b> 13", None),
        ("<p>文号：</p><p>其他：13</p>", None),
        ("<p>文号：<br>其他：13</p>", None),
        ("<p>文号说明</p><p>文号：12</p>", "12"),
        ("<div><h4>文号</h4><div>12</div><div>13</div></div>", "12"),
    ],
)
def test_a_label_gives_the_value_beside_it_and_never_another_labels(html, value):
    assert field('label="文号"', html) == value


@pytest.mark.parametrize(
    "html",
    [
        """<script type="application/ld+json">{"@graph": [
        {"@type": "Product", "isRelatedTo": {"@type": "Product", "offers": {"price": 1}}, "offers": [{"@id": "#o"}]},
        {"@type": "Offer", "@id": "#o", "price": "9.50",}]}</script>""",
        """<div itemscope itemtype="https://schema.org/Product"><p itemprop="offers" itemscope>
        <meta itemprop="price" content="9.50"></div>""",
        """<div vocab="https://schema.org/" typeof="Product"><p property="offers" typeof="Offer">
        <b property="price">9.50</b></div>""",
    ],
)
def test_structured_data_reads_alike_in_every_syntax(html):
    assert field('meta="Product.offers.price" many="true"', html) == ["9.50"]


def test_a_row_of_structured_data_keeps_to_its_own_item():
    items = '[{"@type": "Product", "name": "a"}, {"@type": "Product", "name": "b", "sku": "2"}]'
    rules = '<record name="r" meta="Product"><field name="n" meta="name"/><field name="s" meta="Product.sku"/></record>'
    assert rows(apply(rules, f'<script type="application/ld+json">{items}</script>')) == [("a", None), ("b", "2")]


def test_html_inside_json_can_be_selected():
    rules = '<record name="r" json="html" css="tr"><field name="a" css="td"/></record>'
    assert rows(apply(rules, '{"html": "<tr><td>甲</td></tr><tr><td>乙</td></tr>"}')) == [("甲",), ("乙",)]


def test_xml_is_read_by_its_written_names_and_forgivingly():
    body = """<?xml version="1.0"?><list xmlns="urn:a" xmlns:dc="urn:b">
    <row id="1"><pubName>A &amp; B & C&nbsp;D</pubName><dc:creator><![CDATA[x &amp; y]]></dc:creator></row></list>"""
    rules = """<record name="r" css="row"><field name="i" xpath="@id"/><field name="n" css="pubName"/>
    <field name="c" xpath="dc:creator"/></record>"""
    assert rows(apply(rules, body)) == [("1", "A & B & C D", "x &amp; y")]


def test_deeply_nested_xml_is_read():
    assert (
        field('xpath="/note"', '<?xml version="1.0"?><note>a' + "<b>" * 1500 + "x" + "</b>" * 1500 + "</note>") == "ax"
    )


def test_an_xml_page_cannot_read_a_local_file(tmp_path):
    (tmp_path / "private").write_text("private words")
    doctype = f'<!DOCTYPE note [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    body = f'<?xml version="1.0"?>{doctype}<note>&e;</note>'
    assert field('xpath="/note"', body) == "&e;"


@pytest.mark.parametrize(
    "runaway",
    [
        'regex="&lt;div.*?&lt;a.*?&lt;span.*?&lt;p.*?ZZ\\d"/',
        "xpath=\"self::*[re:test(., '(x|xx)+\\d')]\"/",
        'css="p"><replace regex="(x|xx)+\\d"/></field',
    ],
)
def test_a_runaway_pattern_costs_one_field_once(runaway, monkeypatch):
    monkeypatch.setattr(patterns, "BASE_SECONDS", 0.05)
    row = "<li><b>ok</b>" + f"<div><a></a><span></span><p>{'x' * 60}ZZ</p></div>" * 150
    found = apply(f'<record name="r" css="li"><field name="b" css="b"/><field name="slow" {runaway}></record>', row * 3)
    assert rows(found) == [("ok", None)] * 3
    (problem,) = found.problems
    assert 'field "slow"' in problem and "timed out" in problem


@pytest.mark.parametrize(
    ("attributes", "body", "reason"),
    [
        ('css="table > tr > td"', "<table><tr><td>甲", '"table > tbody > tr > td"'),
        ('css="ul li.nwe a"', '<ul><li class="new"><a>', '"ul li" has 1 match'),
        ('css=".titel"', '<p class="title">', 'did you mean "title"?'),
        ('xpath="//ul/li/b"', "<ul><li>", '"//ul/li" has 1 match'),
        ('regex="Price: (\\d+) EUR"', "<p>Price: 12 USD", 'wants "EUR" but finds "USD"'),
        ('like="&lt;p>{a}&lt;b>{b}&lt;/b>"', "<p>x<i>y</i>", 'wants "{a}<b>{b}</b>"'),
        ('json="data.itmes[0]"', '{"data": {"items": []}}', '"data" has the keys items'),
        ('meta="Product.name"', '<meta property="og:title" content="a">', "only og:title"),
        ('label="Prise"', "<p>Price: 3", 'did you mean "Price"?'),
        ('css="p" type="int"', "<p>many", '"many" is no int'),
        ('css="p"', "<p> </p>", "gives no value"),
        ('css="#app li"', '<p>a</p><script>mount("app")</script>', "render"),
    ],
)
def test_an_empty_field_is_explained(attributes, body, reason):
    template = template_of(f'<record name="r"><field name="f" {attributes}/></record>')
    found = Explanation(document_of(body), template, template.pages["p"])
    assert reason in found.reason(found.rules["record:r/f"])


CSS = [
    *("a::attr(href)", "div a", "div > p", "ul li:first-child", "li:nth-child(2) > a", "div div span", "h1 + p"),
    *(
        ".title",
        "[class*=nav] a::attr(title)",
        "a[href^='http']",
        "#content p",
        "h2::text",
        "p:contains('a')",
        "td, th",
    ),
]
XPATH = [".//a/@href", ".//p[1]", ".//li[a][last()]", ".//h2//text()", ".//*[has-class('title')]", ".//img/.."]


def test_selectors_give_parsels_values_on_real_pages(test_data):
    """Both select from the same markup, and only pages of which they build the same tree count."""

    def shape(element):
        return element.tag, element.attr("id"), element.attr("class"), len(element.xpath("*"))

    def their_shape(element):
        return element.tag, element.get("id"), element.get("class"), len(element.xpath("*"))

    queries = [(compile_css(q), parsel.Selector.css) for q in CSS]
    queries += [(compile_xpath(q), parsel.Selector.xpath) for q in XPATH]
    compared = 0
    for path in sorted((test_data / "corpus/pages").iterdir()):
        document = document_of(document_of(path.read_bytes()).tree.html)
        theirs = parsel.Selector(text=document.source, type="html")
        if [*map(shape, document.tree.xpath("//*"))] != [*map(their_shape, theirs.root.xpath("//*"))]:
            continue
        compared += 1
        scopes = [(document, theirs), *list(zip(document.tree.select("div"), theirs.css("div"), strict=True))[:40:8]]
        for selector, method in queries:
            for ours, scope in scopes:
                found = Evaluator(document).select(selector, ours)
                expected = [each.root for each in method(scope, selector.written)]
                assert [shape(match) if isinstance(match, turbohtml.Element) else match for match in found] == [
                    match if isinstance(match, str) else their_shape(match) for match in expected
                ], (path.name, selector.written)
    assert compared > 50


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("<p>发布时间：2026-03-05 10:00 来源：办公室&nbsp;&nbsp;作者：张三", "办公室"),
        ("<p><b>来源</b>：办公室<b>作者</b>：张三", "办公室"),
        ("<p><b>来源：</b>办公室 作者：张三", "办公室"),
        ("<p><span>来源：</span><span>作者：张三</span>", None),
        ("<p><b>来源：</b><span>专访：张三</span>", "专访：张三"),
        ("<p>【来源】办公室<br>【作者】张三", "办公室"),
        ("<p>■来源：办公室", "办公室"),
        ("<p>二、来源（单位）：办公室", "办公室"),
        ("<p>图片来源：网络<p>作者：张三 来源：别处<p>来源：办公室", "办公室"),
        ("<table><tr><th>来源<small>（单位）</small><td>办公室", "办公室"),
        ('<table><tr><th colspan="2">作者<th>来源<tr><td>张<td>三<td>办公室', "办公室"),
    ],
)
def test_a_label_is_found_as_notices_write_it(body, value):
    assert field('label="来源"', body) == value


@pytest.mark.parametrize("cell", ["th", "td"])
def test_in_a_table_row_a_label_names_a_column(cell):
    rules = '<record name="r" css="tr"><field name="a" label="区"/><field name="b" label="価格"/></record>'
    html = f"""<table><tr><{cell} colspan="3">一覧<tr><{cell}>区<{cell}>品<{cell}>価格
      <tr><td rowspan="2">北<td>茶<td>1<tr><td>米<td>2<tr><td colspan="2">計<td>3"""
    found = apply(rules, html)
    assert rows(found) == [("北", "1"), ("北", "2"), ("計", "3")]


@pytest.mark.parametrize(
    "body",
    [
        '/**/ cb && cb({"a": "it\'s"});',
        'try{cb({"a": "it\'s"})}catch(e){}',
        '({"a": "it\'s"})',
        r'''"{\"a\": \"it's\"}"''',
        r"var d = {b: undefined, /* c */ 'u': 'http://x', a: 'it\'s',};",
    ],
)
def test_json_is_read_in_the_forms_that_scripts_take(body):
    assert field('json="a"', body) == "it's"


def test_a_pattern_cuts_one_object_from_a_script_that_begins_with_another():
    html = '<script>var c = {"a": 1}; var d = {"a": 2};</script>'
    assert field('css="script" regex="d = (.*?);" json="a"', html) == "2"


def test_html_that_an_xml_row_holds_as_text_is_searched():
    rules = """<record name="r" css="record"><field name="t" css="a"/><field name="u" type="url"/>
      <field name="d" regex="&lt;i>(.*?)&lt;"/></record>"""
    body = '<?xml version="1.0"?><set><record><![CDATA[<li><a href="/a">甲</a><i>5</i></li>]]></record></set>'
    assert rows(apply(rules, body)) == [("甲", "http://site.test/a", "5")]


def test_a_selector_may_begin_with_a_combinator():
    rules = '<record name="r" css="dt"><field name="a" css="> b"/><field name="b" css="+ dd"/></record>'
    assert rows(apply(rules, "<dt><i><b>0</b></i><b>1</b><dd>2<dt><b>3</b><dd>4")) == [("1", "2"), ("3", "4")]


def test_siblings_are_found_in_a_long_list():
    assert len(field('css="dt + dd" many="true"', "<dl>" + "<dt>a<dd>b" * 10_000)) == 10_000


def test_a_parameter_in_a_captured_link_is_no_entity():
    assert field('regex="href=&quot;(.*?)&quot;"', '<a href="?a=1&copy=2&amp;b=3">') == "?a=1&copy=2&b=3"


def test_the_subscription_that_an_article_is_part_of_is_not_the_pages_product():
    item = '{"@type": "NewsArticle", "isPartOf": {"@type": ["CreativeWork", "Product"], "name": "Daily"}}'
    assert field('meta="Product.name"', f'<script type="application/ld+json">{item}</script>') is None
