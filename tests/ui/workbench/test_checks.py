"""The page's options, the comparison with other pages, and the trial crawl."""

import pytest

from tests.ui.workbench.bookshop import stock
from tests.ui.workbench.driver import RefusalError

BOOK = '<page name="book"><record name="books"><field name="title" css="h1"/></record></page>'


def test_a_trial_names_a_page_that_nothing_reaches_and_writes_to_no_output(client, site, project):
    rules = '<record name="rows" css="li.book"><field name="title" css="h2"/><field name="by" css=".no"/></record>'
    output = f'<output db="sqlite:///{project.home / "mine.db"}" format="xlsx"/>'
    client.open(
        stock(site),
        f'<template><seed>{site.url("/new/")}</seed>{output}<page name="list">{rules}</page>{BOOK}</template>',
    )
    answer = client.call("trial")
    assert {table["name"]: table["total"] for table in answer["tables"]}.items() >= {
        ("Try: rows", 6),
        ("Try: books", 0),
    }
    assert {each["cause"] for each in answer["warnings"]} >= {
        'Try: no rule leads to the page "book".',
        "Try: no row of rows has a value for by.",
        "Try: the table books has no rows.",
    }
    assert list(project.home.iterdir()) == []
    with pytest.raises(RefusalError, match="no <seed>"):
        client.call("trial", text=f"<template>{BOOK}</template>")


def test_other_pages_show_a_field_that_is_empty_or_reads_a_former_price_there(client, site):
    site["/"] = "".join(f'<a href="/{n}">Thing {n}</a>' for n in range(3))
    site["/0"], site["/1"] = "<h1>A</h1><b>$1</b><i>red</i>", "<h1>B</h1><b>$2</b>"
    site["/2"] = "<h1>C</h1><del><b>$9</b></del><b>$3</b><i>blue</i>"
    fields = '<field name="price" css="b" type="price"/><field name="colour" css="i"/>'
    pages = '<page name="list"><follow page="item" css="a"/></page>'
    pages += f'<page name="item"><record name="r">{fields}</record></page>'
    client.open(site.url(), f"<template>{pages}</template>")
    assert client.open(site.url("/0"))["page_rule"] == "item"
    assert client.call("gather") == {"failures": []}
    answer = client.call("compare")
    assert [each["cause"].partition(". ")[0] for each in answer["warnings"]] == [
        "price reads a struck-out price on another page",
        "colour is empty on 1 of 2 other pages",
    ]
    [(row, column, _)] = answer["table"]["doubts"]
    assert answer["table"]["rows"][row][0] == site.url("/2")
    assert answer["table"]["rows"][row][column] == "9"


@pytest.mark.parametrize(
    ("option", "written"),
    [
        ("attachments", 'from="attachments"'),
        ("pictures", "<images"),
        ("scroll", "<scroll/>"),
        ("browser", 'render="true"'),
    ],
)
def test_an_option_is_written_shown_and_taken_back(client, site, option, written):
    site["/"] = '<h1>Notice</h1><a href="a.pdf">Form</a><img src="p.png">'
    client.open(site.url(), f"<template>{BOOK}</template>")
    for value in ("true", ""):
        client.edit("option", rule=option, value=value)
        assert (written in client.text) == client.call("preview")["options"][option] == bool(value)


def test_a_key_is_changed_by_its_fields(client, site):
    client.open(stock(site))
    client.edit("rows", "台所の科学", "海辺の図書館")
    client.edit("key", rule="record:items/title", value="true")
    assert 'key="link title"' in client.text
    client.edit("key", rule="record:items/link", value="")
    assert 'key="title"' in client.text


def test_a_row_s_later_link_is_followed_with_the_row_s_values(client, site):
    row = '<li><a href="/section">[News]</a> <a class="t" href="/{0}">Notice number {0}</a> <i>2026-03-0{0}</i></li>'
    site["/"] = f"<body><ul>{''.join(map(row.format, (1, 2, 3)))}</ul>"
    client.open(site.url())
    client.edit("rows", "2026-03-01", "2026-03-02")
    client.edit("follow", "Notice number 1")
    assert [(row["date"], row["url"]) for row in client.table()] == [
        (f"2026-03-0{n}", site.url(f"/{n}")) for n in (1, 2, 3)
    ]


def test_rows_that_share_the_followed_link_stay_rows(client, site):
    row = '<li><a href="/{0}">Notice number {0}</a> <a class="by" href="/office{1}">Office {1}</a></li>'
    site["/"] = f"<body><ul>{''.join(row.format(n, n % 2) for n in range(4))}</ul>"
    client.open(site.url())
    client.edit("rows", "Notice number 1", "Notice number 0")
    client.edit("follow", "Office 1")
    assert len(client.table()) == 4
    assert [row["url"] for row in client.table(1)] == [site.url("/office0"), site.url("/office1")]
