import pytest

from tests.support.project import ROOT
from webharvest.errors import TemplateError
from webharvest.export.formats import FORMATS
from webharvest.template import grammar
from webharvest.template.library import Library
from webharvest.template.model import DAY, HOUR, Boost, ImageFilter, Render, Revisit
from webharvest.template.source import MAX_BYTES


def in_record(line):
    return f'<template>\n<page name="list">\n<record name="r">\n{line}\n</record></page></template>'


def in_page(line):
    return f'<template>\n\n<page name="list">\n{line}\n</page></template>'


def in_template(line):
    return f"<template>\n\n\n{line}\n</template>"


MISTAKES = [
    (in_record('<field name="a" css="p" type="dtae"/>'), 'unknown type "dtae"; did you mean "date"?'),
    (in_record('<feild name="a" css="p"/>'), 'did you mean "field"?'),
    (in_record('<field name="a" xpaht="//p"/>'), 'did you mean "xpath"?'),
    (in_record('<field name="a" css="a" attr="href"/>'), "::attr(NAME)"),
    (in_record('<field css="p"/>'), 'add name="..."'),
    (in_record('<field name="a"/>'), "has no locator; add css"),
    (in_record('<field name="a">h1</field>'), 'cannot hold the text "h1"'),
    (in_record('<field name="a" css="p["/>'), "check its brackets"),
    (in_record('<field name="a" css="//h1"/>'), "looks like XPath"),
    (in_record('<field name="a" css="p:first"/>'), ":first"),
    (in_record('<field name="a" xpath="div.title"/>'), "looks like CSS"),
    (in_record('<field name="a" xpath="//p[@a=1"/>'), "close each bracket"),
    (in_record('<field name="a" xpath="//p[contain(., 1)]"/>'), 'did you mean "contains"?'),
    (in_record('<field name="a" regex="(\\d+"/>'), "close each bracket"),
    (in_record('<field name="a" regex="((a{999}){999}){999}"/>'), "use + or *"),
    (in_record('<field name="a" regex="<b>(.*)</b>"/>'), "&lt;"),
    (in_record('<field name="a" json="$.a"/>'), "not JSONPath"),
    (in_record('<field name="a" css="p" xpath="//p"/>'), "put the other in an <or>"),
    (in_record('<field name="a" css="p" many="sure"/>'), "choose from true, false"),
    (in_record('<field name="a" css=“p”/>'), "straight quotes"),
    (in_record('<field name="a b" css="p"/>'), "letters, digits"),
    (in_record('<field name="../a" css="p"/>'), "letter"),
    (in_record('<field name="a" css="p"/><field name="A" css="p"/>'), "rename one"),
    (in_record('<field name="a" css="p" type="int" default="none"/>'), "is no int"),
    (in_record('<field name="a" css="p" type="date" format="dd/MM"/>'), '"%d/%m/%Y"'),
    (in_record('<field name="a" css="p" type="float"/>'), 'did you mean "decimal"?'),
    (in_record('<field name="a" css="p"><replace from="a" to="b"/></field>'), '<replace text="old" with="new"/>'),
    (in_record('<field name="a" css="p"><split>,</split></field>'), '<split on=","/>'),
    (in_record('<field name="a" css="p"><strip/></field>'), "always trimmed"),
    (in_page('<follow url="?p={2..5}"/>'), '<counter name="n" start="2" to="5"/>'),
    (in_page('<follow url="/api"><body>{{"page": 2}}</body></follow>'), "single braces"),
    (
        in_page('<follow page="b" css="a" url="{value}?p={n}"><counter name="n"/></follow></page><page name="b">'),
        "with the same counter",
    ),
    (in_template('<seed method="post">http://a.test/</seed>'), "to POST, <seed body="),
    (in_template('<login url="http://a.test/"><field name="u"/></login>'), '<param name="user">'),
    (in_template("<tuning><proxy>http://a.test/</proxy></tuning>"), '<tuning proxy="...">'),
    ('\n\n\n<template locale="jp"/>', "begin with the language"),
    (in_record('<field name="a" css="p"><replace regex="a" with="\\1"/></field>'), "add ( )"),
    (in_record("<like><li>{a}</li></like>"), "CDATA"),
    (in_record("<like>{a}{b}</like>"), "nothing separates"),
    (in_page('<field name="a" css="p"/>'), "move it into"),
    (in_page('<follow page="lsit" css="a"/>'), 'did you mean "list"?'),
    (in_page('<follow url="?p={n}"/>'), '<counter name="n"'),
    (in_page('<follow url="/art/\\d+"/>'), "allow="),
    (in_page('<follow url="?k=${WEBHARVEST_KEY}"/>'), "<header>"),
    (in_page('<record name="pages"><field name="a" css="p"/></record>'), '"pages_rows"'),
    (in_page('<record name="r" key="lnik"><field name="link" css="p"/></record>'), 'did you mean "link"?'),
    (in_page('<record name="r"><field name="page_url" css="p"/></record>'), "rename"),
    (in_page('<record name="r"><field name="a" css="p"></record>'), "close each element"),
    (in_template("<seed>http://a.test/?a=1&b=2</seed>"), "&amp;"),
    (in_template("<seed>http://a.test/{1-40}</seed>"), "{1..40}"),
    (in_template("<seed>http://a.test/{1..9999}/{1..9999}</seed>"), "limit of 1,000,000"),
    (in_template('<output format="tsv, jsn"/>'), 'did you mean "json"?'),
    ("<template>\n\n\n<description><![CDATA[a</description></template>", "]]>"),
    (in_template('<tuning delay="fast"/>'), "500ms"),
    (in_template('<tuning concurrency="0"/>'), "1 or more"),
    (in_template('<tuning><header name="A">${HOME}</header></tuning>'), "WEBHARVEST_"),
    (in_template('<tuning><header name="A">${WEBHARVEST_UNSET}</header></tuning>'), "export WEBHARVEST_UNSET="),
    (in_template('<revisit min="7d" max="1h"/>'), "swap"),
    (in_template('<revisit every="7"/>'), "7d"),
    ('\n\n\n<template extends="prodcut"/>', 'did you mean "product"?'),
    ('\n\n\n<template extends="t"/>', "circle"),
    ('\n\n\n<template encoding="gkb"/>', "gbk"),
    ('\n\n\n<template hosts="a.test/news"/>', "shop.example"),
    ("\n\n\n<spider/>", "write <template>"),
    ('<!DOCTYPE template [\n\n\n<!ENTITY e SYSTEM "t.xml">]><template>&e;</template>', "never read"),
]


@pytest.fixture
def library(project):
    return Library(project.home)


@pytest.mark.parametrize(("text", "remedy"), MISTAKES, ids=[remedy for _, remedy in MISTAKES])
def test_a_mistake_gives_file_line_cause_and_remedy(project, library, text, remedy):
    project.template("t", text)
    with pytest.raises(TemplateError) as raised:
        library.get("t")
    message = str(raised.value)
    assert message.startswith("t.xml:4: ") and remedy in message and "; " in message and "\n" not in message


@pytest.mark.parametrize(
    ("codec", "declared", "word"),
    [
        ("utf-8-sig", "UTF-8", "文号"),
        ("utf-8-sig", "GBK", "文号"),
        ("utf-16", "UTF-16", "文号"),
        ("gbk", "GBK", "文号"),
        ("gbk", "gb2312", "堃"),
        ("cp932", "Shift_JIS", "①表示"),
    ],
)
def test_a_template_loads_however_it_was_saved(project, library, codec, declared, word):
    text = f'<?xml version="1.0" encoding="{declared}"?>\r\n<template><page url="{word}\\d"/></template>'
    project.template("t", text.encode(codec))
    assert library.get("t").page_for(f"http://a.test/{word}1")


def test_undeclared_legacy_bytes_and_huge_files_are_refused(project, library):
    project.template("gbk", "<template>\n<description>政务公开</description></template>".encode("gbk"))
    project.template("huge", "<template>" + " " * MAX_BYTES)
    with pytest.raises(TemplateError, match=r"gbk.xml:2: .*encoding=\"GBK\""):
        library.get("gbk")
    with pytest.raises(TemplateError, match="limit of 2 MiB"):
        library.get("huge")


def test_the_grammar_knows_every_output_format():
    assert set(grammar.choices("format")) == set(FORMATS)


def test_ranges_expand(library):
    template = library.parse("<template><seed>http://a/{09..10}/{4..0..4}%20\n http://b/</seed></template>")
    assert template.seeds == (*(f"http://a/{a}/{b}%20" for a in ("09", "10") for b in (4, 0)), "http://b/")


def test_the_most_exact_host_chooses_the_template_and_a_broken_one_stops_only_its_own(project, library):
    project.template("any", '<template hosts="*.a.test"/>')
    project.template("shop", '<template hosts="Shop.A.test, 例え.test https://b.test:8080/"/>')
    project.template("broken", '<template hosts="c.test"><page')
    owners = {
        "http://x.y.a.test/": "any",
        "http://www.shop.a.test:81/": "shop",
        "http://xn--r8jz45g.test/": "shop",
        "http://b.test:8080/": "shop",
        "http://b.test/": None,
        "http://nota.test/?a.test": None,
        "file:///a.test": None,
    }
    assert {url: (found := library.for_url(url)) and found.name for url in owners} == owners
    assert library.get("shop").owns("https://shop.a.test/") and not library.get("shop").owns("https://a.test/")
    with pytest.raises(TemplateError, match=r"broken\.xml:1"):
        library.for_url("http://c.test/")


def test_secrets_are_listed_but_are_in_neither_fingerprint_nor_repr(project, monkeypatch):
    text = '<template><tuning><header name="A">Bearer ${WEBHARVEST_T}</header></tuning></template>'
    offline = Library(project.home, offline=True).parse(text)
    monkeypatch.setenv("WEBHARVEST_T", "s3cret")
    template = Library(project.home).parse(text)
    assert (template.tuning.headers, template.secrets) == ({"A": "Bearer s3cret"}, ("s3cret",))
    assert template.fingerprint == offline.fingerprint and "s3cret" not in repr(template)


def test_pages_inherit_timing_and_rendering(library):
    template = library.parse("""<template><tuning render="True" wait-for="#app" verify="no" delay="500ms"/>
      <revisit max="30d" budget="100"><boost factor="4" from="1970-01-02" to="1970-01-02"/></revisit>
      <page name="a"><revisit every="2h" importance="3"/><images min-width="50" icons="false" max-pages="5"/></page>
      <page name="b" render="false"/></template>""")
    a, b = template.pages.values()
    assert a.revisit == Revisit(HOUR, 30 * DAY, 2 * HOUR, 3, 100, (Boost(4, DAY, 2 * DAY),))
    assert (a.render, b.render, b.revisit.every) == (Render("#app"), None, None)
    assert a.image_filter == ImageFilter(50, 0, False, 5)
    assert (template.tuning.verify, template.tuning.delay) == (False, 0.5)


def test_an_heir_adds_replaces_and_removes(project, library):
    shop = """<template extends="product"><page name="list"><follow page="product" css="a"/></page>
      <page name="product"><record name="products">
      <field name="price" css=".price"/><field name="sku" remove="true"/><field name="maker" css="i"/>
      </record></page></template>"""
    project.template("product", shop)
    template = library.get("product")
    assert list(template.pages) == ["list", "product"] and template.examples == ()
    kept = ("page_url", "name", "price", "currency", "availability", "list_price", "brand", "gtin", "image")
    assert template.tables[0].names == (*kept, "maker")
    price = template.pages["product"].records[0].fields[1]
    assert (price.type, [locator.written for locator in price.locators]) == ("price", ['css=".price"'])


def test_editing_a_base_changes_the_heirs_fingerprint(project):
    project.template("heir", '<template extends="base"/>')
    fingerprints = set()
    for name in "ab":
        project.template("base", f'<template><page name="{name}"/></template>')
        fingerprints.add(Library(project.home).get("heir").fingerprint)
    assert len(fingerprints) == 2


def test_an_encoding_may_have_its_windows_name(library):
    assert library.parse('<template encoding="CP932"/>').encoding == "Shift_JIS"


def test_inherited_seeds_start_from_the_folder_of_the_template_that_names_them(tmp_path):
    (seed,) = Library(tmp_path).parse('<template extends="notices"><tuning delay="1"/></template>').seeds
    assert seed == str(ROOT / "examples/notices/index.html")
