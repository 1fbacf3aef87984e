"""Rows and next-page links, learned from values or from chosen elements."""

import pytest

from tests.learning.lessons import Taught, document
from webharvest.errors import HarvestError
from webharvest.learning.pointer import Pointer
from webharvest.learning.pointing import click_at, field_for, rows_for

MENU = '<ul class="nav">' + "".join(f'<li><a href="/m{n}">菜单{n}</a></li>' for n in range(5)) + "</ul>"
LISTS = {
    "items": ('<ul class="news">{}</ul>', '<li><a href="{n}.html">{title}</a><span>{day}</span></li>'),
    "bracketed": ("<div><ul>{}</ul></div>", '<li>·<a href="{n}.html">{title}</a> [{day}]</li>'),
    "table": (
        "<table><tr><td><b>序号</b><td><b>标题</b><td><b>日期</b></tr>{}</table>",
        '<tr class="r{odd}"><td>{n}<td><a href="{n}.html">{title}</a><td>{day}</tr><tr><td colspan=3><hr></tr>',
    ),
    "definitions": ("<dl>{}</dl>", '<dt>{day}</dt><dd><a href="{n}.html">{title}</a></dd>'),
    "lines": ('<div id="main">{}</div>', '<a href="{n}.html">{title}</a> {day}<br>'),
    "cards": ("<main>{}</main>", '<div class="card c{n}"><p>{day}</p><h3><a href="{n}.html">{title}</a></h3></div>'),
    "a table each": ("<div>{}</div>", '<table><tr><td><a href="{n}.html">{title}</a><td>{day}</table>'),
}
TITLES = ["关于开展安全检查的通知", "市民講座のお知らせ", "2026年度预算公开", "ごみ収集日の変更について", "招标公告"]


def notices(numbers):
    return [(f"{TITLES[n % 5]}({n})", f"2026-03-{n:02}", f"https://site.example/a/{n}.html") for n in numbers]


def listing(layout, numbers, pager=""):
    outer, row = LISTS[layout]
    rows = (row.format(n=n, odd=n % 2, title=t, day=d) for n, (t, d, _) in zip(numbers, notices(numbers), strict=True))
    return f"<title>通知公告</title>{MENU}<h1>通知公告</h1>{outer.format(''.join(rows))}<div class=foot>{pager}</div>"


@pytest.mark.parametrize("layout", LISTS)
@pytest.mark.parametrize("number", [1, 3])
def test_the_values_of_one_row_teach_all_rows_of_the_next_page(layout, number):
    ((title, day, _),) = notices([number])
    taught = Taught(listing(layout, range(1, 6)), title=title, day=day, link=f"{number}.html")
    assert taught.rows(listing(layout, range(6, 14))) == notices(range(6, 14))
    assert taught.learned.row == number


@pytest.mark.parametrize("layout", ["items", "table", "definitions", "cards"])
def test_one_field_is_enough_to_make_rows(layout):
    taught = Taught(listing(layout, range(1, 6)), title=notices([1])[0][0])
    assert taught.rows(listing(layout, range(6, 9))) == [row[:1] for row in notices(range(6, 9))]


def test_a_list_that_is_cut_into_groups_is_one_list():
    def card(n):
        return f'<div class="item"><b>Thing {n}</b><i>${n}.50</i></div>'

    page = "".join(f'<div class="line">{card(n)}{card(n + 1)}{card(n + 2)}</div>' for n in (1, 4, 7))
    assert Taught(page, name="Thing 1", price="$1.50").rows(page) == [(f"Thing {n}", f"${n}.50") for n in range(1, 10)]
    shown = document(page)
    names = shown.select("b")
    assert len(rows_for(shown, names[0], names[1]).rows) == len(rows_for(shown, names[0], names[4]).rows) == 9


def test_a_row_that_lacks_a_part_does_not_borrow_its_neighbour():
    def row(n):
        return (
            f"<li><a>Thing {n}</a>"
            + f'<span class="was">${n}9</span>' * (n % 4 == 1)
            + f'<span class="now">${n}0</span>'
        )

    page = "<ul>" + "".join(map(row, range(1, 9)))
    rows = Taught(page, name="Thing 1", was="$19", now="$10").rows(page)
    assert rows == [(f"Thing {n}", f"${n}9" * (n % 4 == 1), f"${n}0") for n in range(1, 9)]


def test_a_value_of_the_whole_page_goes_into_every_row():
    page = listing("items", range(1, 4), '<a href="2">下一页</a>')
    ((title, day, _),) = notices([1])
    rows = Taught(page, title=title, day=day, section="通知公告").rows(page)
    assert rows == [(title, day, "通知公告") for title, day, _ in notices(range(1, 4))]


def test_a_page_about_one_thing_is_no_list_though_it_lists_its_like():
    def page(name, price):
        like = "".join(f"<li><a>{n}</a><b>{p}</b></li>" for n, p in ((name, price), ("Mug", "$3"), ("Jug", "$4")))
        return f'<h1>{name}</h1><p class="price">{price}</p><ul>{like}</ul>'

    first = page("Kettle", "$20")
    assert Taught(first, name="Kettle", price="$20").values(page("Teapot", "$9")) == ("Teapot", "$9")
    assert len(Taught(first, rows=True, name="Kettle", price="$20").rows(first)) == 3


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (
            '<a href="p1">首页</a><a href="next">下一页</a><a href="p9">尾页</a>',
            '<a href="p1">首页</a><a href="p8">上一页</a>',
        ),
        ('<a href="next">次の20件 »</a>', '<a href="p8">« 前の20件</a>'),
        ('<li class="next"><a href="next">›</a></li>', '<li class="prev"><a href="p8">‹</a></li>'),
        ('<a href="p9">9</a><a href="next" rel="next nofollow">2</a>', '<a href="p8">8</a>'),
        ('<a href="next"><img alt="次へ" src="n.gif"></a>', '<a href="p8"><img alt="前へ" src="p.gif"></a>'),
        ('<a href="next">2</a><a href="next">&gt;</a><a href="p9">&gt;&gt;</a>', '<a href="p8">&lt;</a>'),
        ('<b>1</b><a href="next">2</a><a href="p3">3</a>', '<a href="p1">1</a><a href="p2">2</a><b>3</b>'),
    ],
)
def test_the_next_page_is_followed_until_the_last(first, last):
    taught = Taught(listing("items", range(1, 6), first), title=notices([1])[0][0])
    targets = [taught.extract(listing("items", range(1, 6), pager)).requests for pager in (first, last)]
    assert [[target.url for target in each] for each in targets] == [["https://site.example/a/next"], []]


@pytest.mark.parametrize("layout", LISTS)
def test_two_chosen_elements_make_rows_and_a_third_a_field(layout):
    page = document(listing(layout, range(1, 6), '<a href="2">下一页</a>'))
    links = page.select('a[href$=".html"]')
    rows = rows_for(page, links[0], links[2])
    assert len(rows.rows) == 5
    assert rows.follow == {"xpath": "//a[normalize-space()='下一页']"}
    assert field_for(click_at(page, Pointer(links[1]), within=rows.rows)).name == (
        "标题" if layout == "table" else "title"
    )


def test_a_chosen_element_is_named_by_its_label_or_class():
    page = document('<dl><dt>Release date:</dt><dd>2026-03-05</dd></dl><p class="unit-price">3 €</p><img src="a.png">')
    fields = [field_for(click_at(page, Pointer(element))) for element in page.select("dd, p, img")]
    named = [(field.name, field.attributes.get("type")) for field in fields]
    assert named == [("release_date", "date"), ("unit_price", "price"), ("image", "url")]


def test_elements_that_are_not_in_one_list_are_refused():
    page = document("<h1>Title</h1><p>Text</p>")
    with pytest.raises(HarvestError, match="not in rows of one list"):
        rows_for(page, *page.select("h1, p"))


def test_a_subheading_among_the_rows_is_no_row_and_no_error():
    page = listing("items", range(1, 6)).replace('<li><a href="3', '<li>以下为往期</li><li><a href="3')
    ((title, day, _),) = notices([4])
    taught = Taught(page, title=title, day=day)
    assert (taught.rows(page), taught.learned.row) == ([row[:2] for row in notices(range(1, 6))], 4)


def test_a_name_around_the_whole_page_tells_no_next_link():
    page = '<div id="__next">' + listing("items", range(1, 6), '<a href="/feed/"><img src="rss.png"></a>')
    assert Taught(page, title=notices([1])[0][0]).learned.rows.follow is None


def test_the_row_is_the_one_with_the_whole_value():
    rows = [
        (title, "2026-03-05")
        for title in (
            "招募说明书摘要",
            "招募说明书",
            "关于修改基金合同和托管协议的公告",
            "关于暂停大额申购业务的提示性公告",
        )
    ]
    page = "<ul>" + "".join(f"<li><a href=a>{title}</a><i>{day}</i>" for title, day in rows)
    assert Taught(page, title="招募说明书", day="2026-03-05").rows(page) == rows


def test_properties_that_other_pages_have_too_are_no_list():
    def page(n):
        names = ("Retail price", "Invoice price", "Delivery", "Tax")
        return "<table>" + "".join(f"<tr><td><a href=help>{name}</a><td><td>${n}{k}0" for k, name in enumerate(names))

    assert Taught(page(1), page(2), page(3), cost="$100").rows(page(4)) == [("$400",)]
