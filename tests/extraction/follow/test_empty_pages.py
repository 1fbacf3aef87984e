"""A page of a list that has no rows is reported, unless the list may really be empty there."""

import json
import re

import pytest

from tests.support.applying import walk

ROWS = '<record name="r" css="li"><field name="n" type="int"/></record>'
NEXT = '<follow css="a.next"/>'
COUNTER = '<follow url="?page={n}"><counter name="n" start="2"/></follow>'
TOTAL = '<follow regex="(?&lt;t>\\d+) pages" url="?page={n}"><counter name="n" start="2" to="{t}"/></follow>'
FRAME = '<img src="/logo.png"><div>No items in your cart</div><aside>No upcoming events</aside><a href="/">Start</a>'
BUSY = ["<p>Chwileczkę", "<p>申し訳ありません。", f"<p>{'Lorem ipsum. ' * 200}", "<ul></ul>"]


def number(url):
    return int(found[1]) if (found := re.search(r"page=(\d+)", url)) else 1


def listing(n, last=4):
    pager = "".join(f'<a href="?page={k}">[{k}]</a>' for k in range(2, last + 1))
    return f"<li>{n}</li><nav>{pager}</nav> {last} pages" + f'<a class="next" href="?page={n + 1}">go</a>' * (n < last)


def with_third(third):
    return lambda url, _: FRAME + (third if number(url) == 3 else listing(number(url)))


@pytest.mark.parametrize("follow", [NEXT, '<follow css="nav a"/>', TOTAL, NEXT + "<images/>"])
@pytest.mark.parametrize("busy", BUSY)
def test_a_promised_page_without_rows_is_reported(follow, busy):
    (problem,) = walk(follow + ROWS, with_third(busy))[2]
    assert "has no rows" in problem and "max-empty" in problem


@pytest.mark.parametrize("rules", [NEXT + ROWS, NEXT + "<images/>" + ROWS])
def test_so_is_one_that_still_has_its_pager(rules):
    records, _, (problem,) = walk(rules, with_third('<a class="next" href="?page=4">go</a>'))
    assert len(records) == 3 and "no rows" in problem


@pytest.mark.parametrize(
    "rules", ['<record name="r"><field name="n" css="li"/></record>', "<images/>"], ids=["chapters", "gallery"]
)
def test_so_is_one_that_lacks_its_record_or_its_pictures(rules):
    def answer(url, _):
        return '<a href="/">Start</a>Chwileczkę' if number(url) == 3 else f'<img src="{url}.png">{listing(number(url))}'

    assert len(walk(NEXT + rules, answer)[2]) == 1


@pytest.mark.parametrize("end", ["No more items", "暂无数据", "該当する記事はありません", "Keine weiteren Einträge"])
def test_a_page_that_says_it_is_empty_ends_a_list(end):
    assert walk(NEXT + ROWS, with_third(f"<p>{end}"))[2] == []


def test_max_empty_says_that_a_list_has_empty_pages():
    assert walk('<follow css="a.next" max-empty="5"/>' + ROWS, with_third("<ul></ul>"))[2] == []


def test_categories_and_the_weeks_of_a_calendar_may_be_empty():
    menu = '<li>1</li><a class="c" href="/c/1">Tea</a><a class="c" href="/c/2">Cups</a>'
    assert walk('<follow css="a.c"/>' + ROWS, lambda url, _: FRAME if "/c/" in url else menu)[2] == []
    week = '<li>1</li><a class="next" href="/2026/03/">go</a>'
    assert walk(NEXT + ROWS, lambda url, _: FRAME if "2026" in url else week)[2] == []


@pytest.mark.parametrize(
    ("follow", "last", "is_reported"),
    [
        ('json="next" url="?page={value}">', {"rows": [], "error": None}, False),
        ('json="next" url="?page={value}">', {"code": 7}, True),
        ('json="more" url="?page={n}"><counter name="n" start="2"/>', {"code": 7, "rows": []}, True),
        ('json="rows" url="?page={n}"><counter name="n" start="2"/>', {"rows": []}, False),
        ('url="?page={n}"><counter name="n" start="2"/>', {"rows": None}, False),
        ('url="?page={n}"><counter name="n" start="2"/>', {"rows": [], "message": "busy"}, True),
    ],
)
def test_the_last_answer_of_an_api(follow, last, is_reported):
    def answer(url, _):
        return json.dumps(last if (n := number(url)) > 2 else {"rows": [{"n": n}], "next": n + 1, "more": True})

    rules = f'<follow {follow}</follow><record name="r" json="rows"><field name="n" json="n"/></record>'
    records, _, problems = walk(rules, answer)
    assert (len(records), len(problems)) == (2, is_reported)


@pytest.mark.parametrize(
    ("filled", "found", "problem"),
    [
        ([], [], None),
        ([7], [7], "the page before"),
        (range(15, 25), [22, 23, 24], "skipped"),
        ([42], [42], "skipped"),
    ],
)
def test_a_counter_looks_for_rows_behind_empty_pages(filled, found, problem):
    def answer(url, _):
        return (f"<li>{number(url)}</li>" if number(url) in (1, 2, *filled) else "") + FRAME

    records, _, problems = walk(COUNTER + ROWS, answer)
    assert [record["n"] for record in records] == [1, 2, *found]
    assert [problem in each and "max-empty" in each for each in problems] == [True] * bool(problem)
    assert len(walk(COUNTER.replace("<follow", '<follow max-empty="40"') + ROWS, answer)[0]) == 2 + len(filled)


def test_a_logo_does_not_hide_a_gap():
    records, *_ = walk(
        COUNTER + "<images/>" + ROWS, lambda url, _: FRAME + f"<li>{number(url)}" * (number(url) in (1, 6))
    )
    assert [record["n"] for record in records] == [1, 6]


def test_a_bare_message_at_the_end_of_a_counter_is_reported():
    (problem,) = walk(COUNTER + ROWS, lambda url, _: "<li>1" if number(url) == 1 else "<p>Prosimy czekać")[2]
    assert "Prosimy czekać" in problem
