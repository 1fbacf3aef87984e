import json
import re
from datetime import date
from decimal import Decimal
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.applying import URL, apply, document_of, template_of, walk
from webharvest.errors import HarvestError
from webharvest.extraction.follow.login import logged_in, submission
from webharvest.extraction.request_spec import NO_STATE
from webharvest.template.library import Library

ROWS = '<record name="r" css="li"><field name="n" type="int"/></record>'
LINKED = '<follow page="p" css="a"/>'
COUNTED = '<follow url="?page={n}"><counter name="n" start="2"/></follow>'


def number(url):
    return int(parse_qs(urlsplit(url).query).get("page", ["1"])[0])


def listing(shown, asked):
    items = f"<li>{shown}1<li>{shown}2" if shown else ""
    return f'<p>Page {asked}</p><ul>{items}</ul><a href="?page={asked + 1}">next</a>'


@pytest.mark.parametrize("follow", [LINKED, COUNTED])
@pytest.mark.parametrize("beyond", [3, 1, None], ids=["repeats the last page", "starts again", "runs empty"])
def test_endless_paging_ends_with_each_record_once(follow, beyond):
    records, asked, problems = walk(
        follow + ROWS, lambda url, _: listing(number(url) if number(url) < 4 else beyond, number(url))
    )
    assert [record["n"] for record in records] == [11, 12, 21, 22, 31, 32]
    assert len(asked) == (8 if follow == LINKED else 6 if beyond else 11)
    assert ["max-empty" in problem for problem in problems] == ([True] if follow == LINKED else [])


@given(st.integers(0, 9), st.integers(1, 9))
def test_paging_that_enters_any_cycle_ends_and_misses_nothing(lead_in, cycle):
    def answer(url, _):
        index = number(url) - 1
        return listing(1 + (index if index < lead_in else lead_in + (index - lead_in) % cycle), index + 1)

    assert len({record.key for record in walk(COUNTED + ROWS, answer)[0]}) == 2 * (lead_in + cycle)


def test_a_gap_in_a_linked_list_does_not_end_it():
    pages = {1: 1, 3: 3}
    records, *_ = walk(LINKED + ROWS, lambda url, _: listing(pages.get(number(url)), number(url)))
    assert len(records) == 4


def test_a_chain_of_pages_with_equal_values_goes_on():
    def answer(url, _):
        return f'<b>5</b>{"abc"[number(url) - 1]}<a href="?page={min(number(url) + 1, 3)}"></a>'

    assert len(walk(LINKED + '<record name="r"><field name="price" css="b"/></record>', answer)[0]) == 3


def test_pages_with_the_same_rows_and_records_of_their_own_are_no_repeats():
    rules = LINKED + ROWS + '<record name="own"><field name="t" css="p"/></record>'
    records, asked, problems = walk(rules, lambda url, _: listing(1, number(url)))
    assert len(asked) == sum(record.kind == "own" for record in records) == 100
    assert [problem.partition(";")[0] for problem in problems] == [
        "paging ended after 100 pages in a row that list the same"
    ]


def test_a_link_is_chosen_by_its_words():
    (target,) = apply('<follow css="a" regex="下一页"/>', '<a href="1">上一页</a><a href="3">下一页 »</a>').requests
    assert target.url == "http://site.test/d/3"


def test_max_counts_over_the_whole_list():
    assert len(walk('<follow page="p" css="a" max="2"/>' + ROWS, lambda url, _: listing(*[number(url)] * 2))[1]) == 3
    rules = f'<page name="p">{LINKED}<follow page="d" css="li" url="/d/{{value}}" max="3"/></page><page name="d"/>'
    _, asked, _ = walk(rules, lambda url, _: listing(*[number(url)] * 2))
    assert [url.rpartition("/")[2] for url, _ in asked] == ["p.html", "p.html?page=2", "11", "12", "21"]


@pytest.mark.parametrize(
    ("counter", "numbers"), [('start="{pages}-1" step="-1" to="1"', "321"), ('start="1" to="{pages} - 1"', "123")]
)
def test_a_counter_takes_its_bounds_from_the_page(counter, numbers):
    rules = f"""<follow regex="(?&lt;pages>\\d+) pages" url="{{n}}.htm"><counter name="n" {counter}/></follow>"""
    _, asked, problems = walk(ROWS + rules, lambda url, _: f"<li>{ord(url[-5])}</li>, 4 pages")
    assert ([url.rpartition("/")[2] for url, _ in asked[1:]], problems) == ([f"{n}.htm" for n in numbers], [])


def test_a_counter_runs_to_a_total_that_a_script_gives():
    follow = """<follow regex="createPageHTML\\((?&lt;total>\\d+)" url="?page={n}">
      <counter name="n" start="2" to="{total}"/></follow>"""
    records, asked, _ = walk(follow + ROWS, lambda url, _: f"<li>{number(url)}</li><script>createPageHTML(3)</script>")
    assert (len(asked), [dict(record).keys() for record in records]) == (3, [{"page_url", "n"}] * 3)


@pytest.mark.parametrize(("limit", "end"), [('max="3"', ""), ("", 'to="3"')])
def test_a_counter_that_leads_to_another_page_goes_on_there(limit, end):
    rules = f"""<page name="start"><follow page="list" url="?page={{n}}" {limit}>
      <counter name="n" {end}/></follow></page><page name="list">{ROWS}</page>"""
    records, *_ = walk(rules, lambda url, _: f"<li>{number(url)}")
    assert [record["n"] for record in records] == [1, 2, 3]


def test_a_cursor_pages_through_a_json_api_by_post():
    rules = """<follow json="next" url="/api"><body>{"after": "{value}", "size": 2}</body></follow>
      <record name="r"><field name="n" json="n"/></record>"""
    pages = {None: {"n": 1, "next": 'a"b'}, 'a"b': {"n": 2, "next": "c"}, "c": {"n": 3, "next": None}}
    records, *_ = walk(rules, lambda _, body: json.dumps(pages[body and json.loads(body)["after"]]))
    assert [record.key for record in records] == [URL, 'http://site.test/api value=a"b', "http://site.test/api value=c"]


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1))
def test_text_from_a_page_stays_one_value_in_urls_and_bodies(text):
    rules = """<follow json="v" url="/s?q={value}&amp;x=1"/><follow json="v" body="q={value}"/>
      <follow json="v" body='{"q": "{value}", "r": {value}}'/><follow json="v" url="/in/{value}/x"/>"""
    query, form, body, path = apply(rules, json.dumps({"v": text})).requests
    assert parse_qs(urlsplit(query.url).query) == {"q": [text], "x": ["1"]}
    assert parse_qs(form.body) == {"q": [text]}
    assert json.loads(body.body).keys() == {"q", "r"} and json.loads(body.body)["q"] == text
    assert re.fullmatch(r"http://site.test/in/[^?#]*x", path.url) or text in (".", "..")


def test_a_form_is_posted_back_in_the_pages_encoding():
    html = '<meta charset="gbk"><form method="post"><input type="hidden" name="state" value="中"><input name="go">'
    rules = '<follow form="form"><param name="go">{n}</param><counter name="n" start="2"/></follow><links/>'
    (target,) = apply(rules, html.encode("gbk")).requests
    assert (target.url, target.body, target.paging) == (URL, "state=%D6%D0&go=2", True)


def test_fields_travel_down_a_site_with_their_types_but_not_between_details():
    rules = """<page name="home"><follow page="list" css="a"><field name="section"/></follow></page>
    <page name="list"><follow page="list" css="a.next"/>
      <follow page="item" css="li">
        <field name="day" css="i" type="date"/><field name="cost" css="b" type="price"/>
      </follow>
    </page>
    <page name="item"><follow page="item" css="a"/>
      <record name="r"><field name="day"/><field name="t" css="h1"/></record></page>"""
    pages = {
        "p.html": '<a href="l1">News</a>',
        "l1": '<li><a href="a"></a><i>2026-03-05</i><b>1.50</b></li><a class="next" href="l2"></a>',
        "l2": '<li><a href="b"></a></li>',
        "a": '<h1>A</h1><a href="related"></a>',
        "b": "<h1>B</h1>",
        "related": "<h1>R</h1>",
    }
    records, *_ = walk(rules, lambda url, _: pages[url.rpartition("/")[2]])
    assert template_of(rules).tables[0].names == tuple(records[0])
    assert [(r["t"], r["section"], r["day"], r["cost"]) for r in records] == [
        ("A", "News", date(2026, 3, 5), Decimal("1.50")),
        ("B", "News", None, None),
        ("R", None, None, None),
    ]


def test_a_detail_pages_state_holds_only_its_fields():
    rules = f'<page name="p">{COUNTED}<follow page="d" css="li" max="9"/></page><page name="d"/>'
    paging, detail = apply(rules, '<li><a href="javascript:;"></a><a href="a#top"></a>').requests
    assert (paging.paging, detail.paging, detail.state, detail.url) == (True, False, NO_STATE, "http://site.test/d/a")


@pytest.mark.parametrize("last_link", ["p.html", "?page=2", "?page={n}"], ids=["to the first", "back", "for ever"])
def test_an_article_appears_once_and_whole_however_its_last_part_links_on(last_link):
    rules = """<continue css="a.next"/><record name="r"><field name="t" css="h1"/>
      <field name="body" css="p" continued="true"/><field name="f" css="a.f" type="url" many="true"/>
      <field name="by" css="i" required="true"/></record>"""

    def answer(url, _):
        part = min(number(url), 3)
        link = f"?page={part + 1}" if part < 3 else last_link.format(n=number(url) + 1)
        by = "<i>me</i>" * (part == 3)
        return f'<h1>T{part}</h1><p>{part}</p><a class="f" href="/{part}"></a>{by}<a class="next" href="{link}">'

    (record,), _, problems = walk(rules, answer)
    files = [f"http://site.test/{part}" for part in (1, 2, 3)]
    assert (record, problems) == ({"page_url": URL, "t": "T1", "body": "1 2 3", "f": files, "by": "me"}, [])


def test_an_article_goes_on_past_parts_that_hold_only_pictures():
    def answer(url, _):
        return {1: "<p>start</p>", 5: "<p>end</p>"}.get(
            number(url), "<img>"
        ) + f'<a href="?page={number(url) % 5 + 1}">'

    rules = '<continue css="a"/><record name="r"><field name="body" css="p" continued="true"/></record>'
    assert walk(rules, answer)[0][0]["body"] == "start end"


@pytest.mark.parametrize(
    "body",
    [
        '<urlset xmlns="urn:s"><url><loc> http://site.test/a </loc><lastmod>1970-01-02</lastmod></url></urlset>',
        "<sitemapindex><sitemap><loc>/a</loc><lastmod>1970-01-02T09:00+09:00</lastmod></sitemap></sitemapindex>",
        "<rss><channel><item><link>/a</link><pubDate>Fri, 02 Jan 1970 00:00:00 GMT</pubDate></item></channel></rss>",
        '<feed><entry><link rel="edit" href="/e"/><link href="/a"/><updated>1970-01-02</updated></entry></feed>',
    ],
)
def test_a_seed_that_lists_pages_gives_seeds(body):
    found = apply('<record name="r"><field name="t" css="title"/></record>', body, seed=True)
    assert [(target.url, target.as_seed, target.lastmod) for target in found.requests] == [
        ("http://site.test/a", True, 86400)
    ]
    assert found.records == []


def test_a_feed_that_the_rules_read_is_a_page():
    rules = '<record name="r" css="item"><field name="l" css="link"/></record>'
    found = apply(rules, "<rss><channel><item><link>/a</link></item></channel></rss>", seed=True)
    assert (len(found.records), found.requests) == (1, [])


def login_of(tmp_path, checks=""):
    params = '<param name="user">张</param><param name="pass" value="a&amp;b"/>'
    return Library(tmp_path).parse(f'<template><login url="{URL}">{params}{checks}</login></template>').login


def test_login_fills_the_right_form_and_keeps_its_hidden_inputs(tmp_path):
    html = """<meta charset="gbk"><form><input name="q"></form><form action="/in" method="POST">
      <input type="hidden" name="csrf" value="t"><input name="user"><input type="password" name="pass">
      <button name="do" value="in"></button></form>"""
    target = submission(document_of(html.encode("gbk")), login_of(tmp_path))
    assert (target.url, target.body) == ("http://site.test/in", "csrf=t&user=%D5%C5&pass=a%26b&do=in")
    with pytest.raises(HarvestError, match='did you mean "username"'):
        submission(document_of('<form><input name="username"></form>'), login_of(tmp_path))


@pytest.mark.parametrize(
    ("checks", "good", "bad"),
    [
        ("", "<p>Hello", '<input type="password">'),
        ('<success css=".out"/>', '<a class="out">', "<p>Hello"),
        ('<success json="ok"/>', '{"ok": true}', '{"ok": false}'),
        ('<failure regex="错误"/>', "<p>欢迎", "<p>密码错误"),
    ],
)
def test_login_is_checked(tmp_path, checks, good, bad):
    login = login_of(tmp_path, checks)
    assert logged_in(document_of(good), login) and not logged_in(document_of(bad), login)


@pytest.mark.parametrize("start", [0, 1])
def test_a_counter_goes_on_past_the_number_of_the_first_page(start):
    rules = f'<follow url="?page={{n}}"><counter name="n" start="{start}"/></follow>{ROWS}'
    records, *_ = walk(rules, lambda url, _: f"<li>{min(max(number(url), 1), 3)}")
    assert [record["n"] for record in records] == [1, 2, 3]


@pytest.mark.parametrize("rule", ['<continue css="a"/>', '<continue url="?page={n}"><counter name="n"/></continue>'])
def test_an_article_goes_on_past_a_second_address_of_its_first_part(rule):
    def answer(url, _):
        others = "".join(f'<a href="?page={n}"></a>' for n in (1, 2, 3) if n != number(url))
        return f"<h1>Title ({number(url)})</h1><p>{min(number(url), 3)}</p>{others}"

    rules = rule + '<record name="r"><field name="t" css="h1"/><field name="body" css="p" continued="true"/></record>'
    (record,), _, problems = walk(rules, answer)
    assert (record["t"], record["body"], problems) == ("Title (1)", "1 2 3", [])


@pytest.mark.parametrize(
    ("locator", "link"),
    [
        ('css=".pager" regex="下一页"', "下一页"),
        ('regex="下一页"', "<b>下一页</b>"),
        ('css="a" regex="下一页.*"', "下一页 / Next"),
        ('css="a" regex="次へ >>"', "次へ &gt;&gt;"),
        ('css="a" regex="Next"', '<img alt="Next">'),
    ],
)
def test_words_choose_the_link_that_has_them(locator, link):
    pager = '<div class="pager"><a href="1">上一页</a>{}</div>'
    (target,) = apply(f"<follow {locator}/>", pager.format(f'<a href="3">{link}</a>')).requests
    assert target.url == "http://site.test/d/3"


def test_words_outside_a_link_choose_their_row_and_are_no_address():
    html = '<li>招标<a href="1"><img></a><a href="1">甲</a><li>中标<a href="2">乙</a>'
    assert [target.url[-1] for target in apply('<follow css="li" regex="招标"/>', html).requests] == ["1"]
    assert apply('<follow regex="招标"/>', html).requests == []


def test_words_choose_every_link_that_has_them():
    found = apply('<follow css="ul" regex="详情"/>', '<ul><li><a href="1">详情</a><li><a href="2">详情</a>')
    assert [target.url[-1] for target in found.requests] == ["1", "2"]


@pytest.mark.parametrize(
    ("rules", "body", "cause"),
    [
        (LINKED, '<a href="javascript:go(2)">', 'the link is the script "javascript:go(2)"'),
        ('<follow css="li"/>', '<li><a href="/c"></a><a href="1"></a><li><a href="/c"></a><a href="2">', "allow="),
        ('<record name="r" json="rows"><field name="n"/></record>', "<p>系统繁忙", 'JSON, but it is "系统繁忙"'),
        ('<follow json="rows"/>', '{"rows": ["a", ', "is read as JSON"),
    ],
)
def test_a_list_that_cannot_be_walked_says_so(rules, body, cause):
    (problem,) = apply(rules, body).problems
    assert cause in problem


@pytest.mark.parametrize("href", ["javascript:void(0)", "javascript:alert('已是最后一页')"])
def test_a_next_link_that_is_turned_off_is_no_problem(href):
    assert apply(LINKED, f'<a href="{href}">').problems == []


def test_a_form_between_table_rows_keeps_its_inputs(tmp_path):
    html = """<meta charset="utf-8"><table><form action="/in" method="post"><input type="hidden" name="csrf" value="t">
      <tr><td><input name="user"><input name="pass"></td></tr></form><form><tr><td><input name="q"></table>"""
    assert apply('<follow form="form"/>', html).requests[0].body == "csrf=t&user=&pass="
    assert submission(document_of(html), login_of(tmp_path)).body == "csrf=t&user=%E5%BC%A0&pass=a%26b"


@pytest.mark.parametrize(
    "paging", ["", '<follow url="/api" body="c={column}&amp;page={n}"><counter name="n"/></follow>']
)
def test_each_column_is_paged_by_post_with_the_field_that_came_for_it(paging):
    rules = f"""<page name="home"><follow page="list" css="li" url="/api" body="c={{column}}&amp;page={{n}}">
      <field name="column"/><counter name="n"/></follow></page><page name="list">{paging}{ROWS}</page>"""

    def answer(_, body):
        if body is None:
            return "<li>1<li>2"
        column, page = map(int, re.findall(r"\d+", body))
        return f"<li>{column}{page}" if page < 3 else ""

    records, _, problems = walk(rules, answer)
    assert sorted((r["column"], r["n"]) for r in records) == [("1", 11), ("1", 12), ("2", 21), ("2", 22)]
    assert problems == []


@pytest.mark.parametrize(
    ("rules", "body", "cause"),
    [
        ('<follow css="a"/>', '<a href="1"></a><a href="javascript:show(2)"></a>', "javascript:show(2)"),
        ('<follow json="rows" url="/{id}"><field name="id"/></follow>', '{"rows": [{"id": 1}, {"n": 2}]}', "no {id}"),
    ],
)
def test_a_row_that_cannot_be_followed_among_others_is_named(rules, body, cause):
    found = apply(rules, body)
    assert len(found.requests) == 1 and [cause in problem for problem in found.problems] == [True]


def test_an_article_goes_on_past_equal_parts_and_keeps_equal_rows():
    def answer(url, _):
        text, rows = {1: ("a", "xy"), 2: ("b", "yz"), 3: ("b", "yz"), 4: ("c", "")}[number(url)]
        return f"<p>{text}</p>" + "".join(f"<li>{n}</li>" for n in rows) + f'<a href="?page={min(number(url) + 1, 4)}">'

    rules = """<continue css="a"/><record name="r"><field name="body" css="p" continued="true"/></record>
      <record name="row" css="li"><field name="n"/></record>"""
    (article, *rows), _, problems = walk(rules, answer)
    assert (article["body"], [row["n"] for row in rows], problems) == ("a b c", [*"xyyz"], [])


def test_a_gallery_in_parts_is_not_cut_short():
    def answer(url, _):
        return f'<h1>T</h1><img src="{number(url)}.png"><a href="?page={min(number(url) + 1, 80)}">'

    parts = []
    rules = '<images/><continue css="a"/><record name="r"><field name="t" css="h1"/></record>'
    records, _, problems = walk(rules, lambda url, body: parts.append(url) or answer(url, body))
    assert (len(records), len(parts), problems) == (1, 80, [])
