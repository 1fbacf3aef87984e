"""A click reads the element that was clicked, also where another has the same text or address."""

import pytest

from tests.learning.lessons import LIBRARY, document
from webharvest.extraction.records.values import as_text
from webharvest.learning import editing
from webharvest.learning.pointing import field_for
from webharvest.ui.workbench import changes, clicks
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Evaluation
from webharvest.ui.workbench.outline import Outline
from webharvest.ui.workbench.pages import OpenPage
from webharvest.ui.workbench.start import BLANK


def opened(html, text=BLANK):
    page = document(html)
    return Evaluation(
        Buffer(LIBRARY, "", text), OpenPage("", "", page.url, page, Outline(page), None, False, None), None
    )


def clicked(html, *steps):
    """The template after each tool has been used on the elements with these numbers among a selector's matches."""
    text = BLANK
    for tool, selector, *numbers in steps:
        evaluation = opened(html, text)
        text = tool(evaluation, *(evaluation.document.select(selector)[number] for number in numbers)).text
    return text


def rows(html, text):
    records = opened(html, text).extraction.records
    return [tuple(as_text(value) for name, value in record.items() if name != "page_url") for record in records]


TWINS = {
    "one class": '<p class="stock">{}</p>',
    "one label": "<div><b>Stock:</b> <span>{}</span></div>",
    "one id": '<div><p id="stock">{}</p></div>',
    "bare": "<div><div><div><p>{}</p></div></div></div>",
}


@pytest.mark.parametrize("twin", TWINS)
@pytest.mark.parametrize("number", [0, 1, 7])
def test_a_field_reads_the_clicked_one_of_several_with_one_text(twin, number):
    text = clicked(TWINS[twin].format("in stock") * 8, (clicks.add_field, "p, span", number))
    assert rows("".join(TWINS[twin].format(f"text {n}") for n in range(8)), text) == [(f"text {number}",)]


@pytest.mark.parametrize("tool", [clicks.add_field, clicks.add_link])
def test_an_address_is_that_of_the_clicked_link(tool):
    link = '<p><a class="more" href="/{}"><img src="i.png"></a></p>'
    text = clicked(link.format("a") * 2, (tool, "a", 1))
    assert rows(link.format("a") + link.format("b"), text) == [("https://site.example/b",)]


def test_no_fallback_reads_a_twin():
    pair = '<p><i class="price">{}</i></p><p><b>Now:</b> <i class="price">{}</i></p>'
    field = field_for(
        page := document(pair.format("$5", "$5")), page.select("i")[1], others=[document(pair.format("$7", "$7"))]
    )
    text = editing.add_field(BLANK, "items", "price", field.attributes, page="main", fallbacks=field.fallbacks)
    assert rows(pair.format("$9", "$6"), text) == [("$6",)]
    assert rows('<p><i class="price">$9</i></p>', text) == [("",)]


@pytest.mark.parametrize(
    "steps",
    [
        [(clicks.make_rows, "td.n", 1, 3)],
        [(clicks.add_field, "td.n", 1), (clicks.make_rows, "td.n", 1, 3)],
    ],
)
def test_rows_read_the_clicked_one_of_two_equal_columns(steps):
    def table(*scores):
        return "<table>" + "".join(f'<tr><td class="n">{a}<td class="n">{b}' for a, b in scores)

    assert rows(table((1, 2), (3, 4)), clicked(table((0, 0), (0, 0), (0, 0)), *steps)) == [("2",), ("4",)]


def test_rows_of_properties_each_have_their_value():
    page = "<table><tr><th>Type<td>Book<tr><th>Tax<td>£0.00<tr><th>Reviews<td>0</table>"
    assert rows(page, clicked(page, (clicks.make_rows, "td", 2, 1))) == [("Book",), ("£0.00",), ("0",)]


def test_a_link_beside_its_row_is_each_row_s_own():
    page = "<dl>" + "".join(f'<dt>Day {n}</dt><dd><a href="/{n}">Notice {n}</a></dd>' for n in range(3))
    text = clicked(page, (clicks.make_rows, "dt", 0, 1), (clicks.add_link, "a", 1))
    assert rows(page, text) == [(f"Day {n}", f"https://site.example/{n}") for n in range(3)]


def test_a_link_from_before_the_rows_stays_that_link():
    item = '<li><h3><a href="/cover{0}"><img src="c.png"></a><a href="/book{0}">Book {0}</a></h3></li>'
    page = "<ul>" + "".join(map(item.format, range(3)))
    text = clicked(page, (clicks.add_link, "a", 1), (clicks.make_rows, "a", 1, 3))
    assert rows(page, text) == [(f"https://site.example/book{n}",) for n in range(3)]


@pytest.mark.parametrize("item", ['<a href="/g">{}</a> ', '<li><a href="/g">{}</a></li>'])
@pytest.mark.parametrize("number", [1, 2])
def test_many_takes_the_values_beside_the_clicked_one(item, number):
    def film(*genres):
        return f'<p><a href="/">Home</a></p><div><h4>Genres:</h4><ul>{"".join(map(item.format, genres))}</ul></div>'

    page = film("Crime", "Drama")
    evaluation = opened(page, clicked(page, (clicks.add_field, "a", number)))
    text = changes.retype(evaluation, list(evaluation.rules.values())[-1], "text", many=True).text
    assert rows(film("War", "Epic", "Noir"), text) == [("War, Epic, Noir",)]


def test_a_headline_is_no_label_of_the_date_below_it():
    page = "<div><div><h2>{}</h2><i>{}</i></div></div>"
    text = clicked(page.format("关于开展全市安全生产大检查的通知", "2026-03-05"), (clicks.add_field, "i", 0))
    assert rows(page.format("招标公告", "2026-04-01"), text) == [("2026-04-01",)]
