"""A click reads the element that was clicked, also where another has the same text or address."""

import pytest

from tests.learning.lessons import LIBRARY, document
from webharvest.extraction.records.values import as_text
from webharvest.learning import editing
from webharvest.learning.evaluation import Scope
from webharvest.learning.pointer import Pointer
from webharvest.learning.pointing import click_at, field_for
from webharvest.learning.tree import texts_in
from webharvest.ui.workbench import changes, clicks, lists
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Evaluation
from webharvest.ui.workbench.outline import Outline
from webharvest.ui.workbench.pages import OpenPage
from webharvest.ui.workbench.start import BLANK
from webharvest.ui.workbench.warnings import reason_of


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
        text = tool(evaluation, *(Pointer(evaluation.document.select(selector)[number]) for number in numbers)).text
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
    page, other = document(pair.format("$5", "$5")), document(pair.format("$7", "$7"))
    field = field_for(click_at(page, Pointer(page.select("i")[1]), others=[Scope.of(other)]))
    text = editing.add_field(BLANK, "items", "price", field.attributes, page="main", fallbacks=field.fallbacks)
    assert rows(pair.format("$9", "$6"), text) == [("6",)]
    assert rows('<p><i class="price">$9</i></p>', text) == [("",)]


@pytest.mark.parametrize(
    "steps",
    [
        [(lists.make_rows, "td.n", 1, 3)],
        [(clicks.add_field, "td.n", 1), (lists.make_rows, "td.n", 1, 3)],
    ],
)
def test_rows_read_the_clicked_one_of_two_equal_columns(steps):
    def table(*scores):
        return "<table>" + "".join(f'<tr><td class="n">{a}<td class="n">{b}' for a, b in scores)

    assert rows(table((1, 2), (3, 4)), clicked(table((0, 0), (0, 0), (0, 0)), *steps)) == [("2",), ("4",)]


def test_rows_of_properties_each_have_their_value():
    page = "<table><tr><th>Type<td>Book<tr><th>Tax<td>£0.00<tr><th>Reviews<td>0</table>"
    assert rows(page, clicked(page, (lists.make_rows, "td", 2, 1))) == [("Book",), ("£0.00",), ("0",)]


def test_a_link_beside_its_row_is_each_row_s_own():
    page = "<dl>" + "".join(f'<dt>Day {n}</dt><dd><a href="/{n}">Notice {n}</a></dd>' for n in range(3))
    text = clicked(page, (lists.make_rows, "dt", 0, 1), (clicks.add_link, "a", 1))
    assert rows(page, text) == [(f"Day {n}", f"https://site.example/{n}") for n in range(3)]


def test_a_field_that_takes_its_row_does_not_take_the_whole_page_when_the_rows_change():
    page = "<p>Menu</p><ul><li><b>Tea</b><li><b>Rice</b></ul><footer>Closed on Sundays</footer>"
    fields = '<field name="title"/><field name="name" css="b" from="page"/>'
    evaluation = opened(
        page, f'<template><page name="main"><record name="items" css="p">{fields}</record></page></template>'
    )
    edit = lists.make_rows(evaluation, *map(Pointer, evaluation.document.select("b")))
    assert rows(page, edit.text) == [("Tea", "Tea"), ("Rice", "Rice")]


def test_a_link_from_before_the_rows_stays_that_link():
    item = '<li><h3><a href="/cover{0}"><img src="c.png"></a><a href="/book{0}">Book {0}</a></h3></li>'
    page = "<ul>" + "".join(map(item.format, range(3)))
    text = clicked(page, (clicks.add_link, "a", 1), (lists.make_rows, "a", 1, 3))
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


def test_a_cell_is_not_read_by_a_style_that_another_cell_has_too():
    row = "<tr><td><a href='/{0}'>module{0}</a> {1}<td><em>Does thing {0}</em>"
    page = "<table>" + "".join(row.format(n, "<em>(Unix)</em>" * (n == 25)) for n in range(30))
    assert [each[0] for each in rows(page, clicked(page, (lists.make_rows, "em", 0, 1)))] == [
        f"Does thing {n}" for n in range(30)
    ]


@pytest.mark.parametrize(("selector", "count"), [("li li a", 6), ("body > ul > li > a", 4)])
def test_rows_of_a_table_of_contents_are_one_level_and_the_next_chapter_is_no_next_page(selector, count):
    sections = "<ul><li class=l2><a href='/{0}#a'>Section {0}a</a><li class=l2><a href='/{0}#b'>Section {0}b</a></ul>"
    chapters = "".join(f"<li class=l1><a href='/{n}'>Chapter {n}</a>{sections.format(n) * bool(n)}" for n in range(4))
    page = f"<a rel=next href='/0'>next</a><ul>{chapters}</ul>"
    text = clicked(page, (lists.make_rows, selector, 0, 2))
    assert len(rows(page, text)) == count
    assert "<follow" not in text


def test_a_row_without_the_value_gets_no_advice_to_look_in_the_whole_page():
    page = "<ul><li>Tea <b>$3</b><li>Rice <b>$4</b><li>Salt<li> </ul>"
    evaluation = opened(
        page, clicked(page, (lists.make_rows, "b", 0, 1)).replace("</record>", '<field name="all"/></record>')
    )
    assert reason_of(evaluation, evaluation.rules["record:items/price"]).startswith(
        "price: some rows have none (1 of 3)"
    )


def test_a_price_clicked_before_any_sale_is_still_the_current_one_during_a_sale():
    def shop(*tags):
        return "<ul>" + "".join(f"<li><h3>Teapot {n}</h3><span class=price>{tag}</span>" for n, tag in enumerate(tags))

    amount = "<span class=Price-amount>${}</span>".format
    evaluation = opened(shop(amount(3), amount(4)))
    first, second = (Pointer(each, each.text) for each in evaluation.document.select(".Price-amount"))
    text = lists.make_rows(evaluation, first, second).text
    assert rows(shop(amount(3), f"<del>{amount(4)}</del> <ins>{amount(2)}</ins>"), text) == [("3",), ("2",)]


@pytest.mark.parametrize(
    ("html", "clicked_text"),
    [
        ("<td><b>Pages:</b> 96<br><b>ISBN:</b> {}<br>In stock", "{}"),
        ("<td><b>Pages:</b> 96<br><b>ISBN:</b> {}<br>In stock", "ISBN:"),
        ("<li><strong>ISBN</strong>: {}</li>", "{}"),
        ("<td>Pages: 96 | ISBN: {}", "{}"),
    ],
)
def test_a_click_on_a_labelled_value_or_on_its_label_takes_the_value_alone(html, clicked_text):
    def book(isbn):
        return f"<title>A book {isbn}</title><table><tr>{html.format(isbn)}"

    evaluation, words = opened(book("9781602600157")), clicked_text.format("9781602600157")
    node = next(each for each in texts_in(evaluation.document.select("body")[0]) if words in each.data)
    text = clicks.add_field(evaluation, Pointer(node.parent, node.data, node.data.index(words) + 1)).text
    assert rows(book("9781400073979"), text) == [("9781400073979",)]


@pytest.mark.parametrize("layout", ["<h1>Works</h1><div class=body>{}</div>", "<article><h1>Works</h1>{}</article>"])
def test_a_click_in_a_paragraph_takes_the_whole_article(layout):
    paragraphs = [
        f"Part {n}. The road stays closed, as the council has decided, until the work is done." for n in range(5)
    ]
    page = layout.format("".join(f"<p>{each}</p>" for each in paragraphs))
    evaluation = opened(page)
    text = clicks.add_field(evaluation, Pointer(evaluation.document.select("p")[2], paragraphs[2])).text
    assert [value.split() for (value,) in rows(page, text)] == [" ".join(paragraphs).split()]
