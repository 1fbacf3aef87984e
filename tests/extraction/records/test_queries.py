"""A selector that leaves its row gives what the XPath engine gives, though it is answered from an index."""

import random

import pytest

from tests.support.applying import apply, document_of, rows
from webharvest.extraction.records import evaluator
from webharvest.extraction.records.evaluator import Evaluator, TooManyRowsError
from webharvest.extraction.records.queries import Queries
from webharvest.template.selectors import compile_css, compile_xpath

XPATHS = """
    following-sibling::b[1] following-sibling::*[2] following-sibling::b following-sibling::*/i preceding-sibling::b[1]
    ./preceding-sibling::*[@class='x'][2]/text() preceding::b[1] following::i[2]/@class preceding::*[1]/..
    .. ../b ../../b[2]/i parent::b/@class ancestor::u[1]/b ancestor::u/i ../preceding-sibling::b[1]
    normalize-space(following-sibling::b[1]) count(../b) boolean(preceding::u[1]/i) substring(../@class,2)
    i/following-sibling::b[1] .//b/following-sibling::*[1]/text() //b //u[1]//i (//b)[2]/i string(//i)
    //b/following-sibling::i[1] /*/* count(following-sibling::*[1]/following-sibling::b[1])
""".split()  # noqa: SIM905
SELECTORS = ["+ b", "+ *", "+ b.x i::text", "~ b", "~ b > i", "+ b + i", "b + i::text", "b + *::attr(class)"]


def markup(chance, depth=0):
    tags = chance.choices("biu", k=chance.randrange(1, 5) if depth < 3 else 0)
    return "".join(
        f'<{tag} class="{chance.choice("xy")}">{chance.randrange(999)}{markup(chance, depth + 1)}</{tag}>'
        for tag in tags
    )


@pytest.mark.parametrize(
    "selector", [*map(compile_xpath, XPATHS), *map(compile_css, SELECTORS)], ids=XPATHS + SELECTORS
)
@pytest.mark.parametrize("kind", ["html", "xml"])
def test_a_split_selector_finds_what_the_whole_one_finds(selector, kind):
    assert selector.anchor
    for seed in range(4):
        page = Evaluator(document_of(f"<div>{markup(random.Random(seed))}</div>"))
        queries, whole = Queries(), getattr(selector, kind)
        for element in page.xml.iter() if kind == "xml" else page.document.tree.iter_elements():
            found, first, expected = (
                queries.run(selector, element),
                queries.run(selector, element, first=True),
                whole(element),
            )
            assert found == expected
            assert first[:1] == expected[:1] if isinstance(expected, list) else first == expected


@pytest.mark.parametrize(
    "row",
    [
        '<div class="row"><a href="/{0}">t{0}</a>',
        '<div class="row post-{0}"><div class="inner"><font><a href="/{0}">t{0}</a>',
        '<div class="row"><div><a href="/{0}">t{0}</a></div><br>',
    ],
)
def test_rows_that_are_never_closed_all_come(row):
    page = f'<div id="list">{"".join(map(row.format, range(3000)))}</div><p>End'
    found = apply('<record name="r" css="#list .row"><field name="t" css="a"/></record>', page)
    assert (rows(found), found.problems) == ([(f"t{n}",) for n in range(3000)], [])


def test_a_page_that_really_nests_too_deeply_is_reported():
    page = "".join(f"<x-{''.join(chr(97 + int(d)) for d in str(n))}>" for n in range(600)) + "<h1>Deep</h1>"
    (problem,) = apply('<record name="r"><field name="t" css="h1"/></record>', page).problems
    assert "more than 512 deep" in problem


def test_a_page_with_too_many_rows_is_refused(monkeypatch):
    monkeypatch.setattr(evaluator, "MAX_ROWS", 3)
    rules = '<record name="r" css="li"><field name="t"/></record>'
    assert len(apply(rules, "<li>a<li>b<li>c").records) == 3
    with pytest.raises(TooManyRowsError, match="limit of 3 rows"):
        apply(rules, "<li>a<li>b<li>c<li>d")
