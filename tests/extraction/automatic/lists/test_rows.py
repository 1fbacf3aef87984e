import random

import pytest

from tests.support.applying import document_of
from tests.support.list_sites import MENU, SYSTEMS, Notice, article, framed
from webharvest.extraction.automatic.lists.listing import Listing, find_listing
from webharvest.values.dates import to_date

NOTICES = [Notice(number) for number in range(9, 0, -1)]


def listed(content):
    return find_listing(document_of(framed("通知公告", content)))


def items(form, notices=NOTICES):
    return "".join(form.format(u=f"/art/{n.number}.html", t=n.title, d=n.day, s=n.text, n=n.number) for n in notices)


def entries(listing):
    return [(row.url, row.title, row.date and to_date(row.date)) for row in listing.rows]


def expected(notices=NOTICES):
    return [(f"http://site.test/art/{notice.number}.html", notice.title, notice.day) for notice in notices]


ROW = '<li><a href="{u}">{t}</a><span>{d}</span></li>'
FORMS = [
    ROW,
    '<li><a href="{u}"><span>{d}</span>{t}</a></li>',
    '<li><a href="{u}">· {t}<i>[{d}]</i></a></li>',
    '<li><a href="/menu/1/">[通知]</a><a href="{u}">{t}</a>({d:%Y.%m.%d})</li>',
    '<li><a href="{u}" title="{t}">{t:.10}…</a> {d:%y-%m-%d}</li>',
    '<li><a href="{u}"><b>{d:%d}</b><i>{d:%Y-%m}</i><h4>{t}</h4><p>2020年1月1日，{s}</p></a></li>',
    '<li><div><p>{d:%m/%d}</p><p>{d:%Y}</p></div><a href="{u}">{t}</a></li>',
    '<li><div><p>{d:%d}</p><p>{d:%b}</p><p>{d:%Y}</p></div><a href="{u}">{t}</a></li>',
    '<li><a href="{u}">{t}</a><span>截止：2030-01-01</span><span>发布：{d}</span></li>',
    '<li><a href="{u}">{t}</a><span>{d:%d/%m/%Y}</span></li>',
    '<li><h3>{t}</h3><time datetime="{d}T09:00">x</time><a href="{u}">查看详情</a></li>',
    '<dt>{d:%Y年%m月%d日}</dt><dd><a href="{u}">{t}</a></dd>',
    '<dt><a href="{u}">{t}</a></dt><dd>{d}</dd>',
    '<a href="{u}">{t}</a> {d}<br>',
    '<table><tr><td><a href="{u}">{t}</a></td><td>{d}</td></tr></table>',
    '<div class="row{n}"><a href="{u}"><img src="{n}.jpg"></a><h2><a href="{u}">{t}</a></h2>{d}</div>',
    """<li onclick="location.href='{u}'"><p>{t}</p><p>{d}</p></li>""",
    """<li><a href="javascript:openWin('{u}', 800, 600)">{t}</a>{d}</li>""",
    '<li><a href="#" onclick="show({n})">{t}</a>{d}</li>',
    '<li data-href="{u}"><p>{t}</p><p>{d}</p></li>',
    """<script>document.write('<li><a href="' + "{u}" + '">{t}</a><span>{d}</span></li>');</script>""",
]


@pytest.mark.parametrize("form", FORMS)
def test_rows_are_found_with_link_title_and_date(form):
    script = '<script>function show(id) { window.open("/art/" + id + ".html"); }</script>'
    assert entries(listed(f"<div>{items(form)}</div>{script}")) == expected()


@pytest.mark.parametrize("count", [1, 2])
def test_a_short_last_page_wins_over_a_longer_list_beside_it(count):
    pager = '<div><a href="index_3.html">上一页</a><span>下一页</span></div>'
    assert entries(listed(f"<ul>{items(ROW, NOTICES[:count])}</ul>{pager}")) == expected(NOTICES[:count])


@pytest.mark.parametrize(
    ("date", "pager"),
    [("2026-03-05", ""), ("", '<a href="?page=1">Previous</a>'), ("", '<p><a href="?page=1">1</a> <b>2</b></p>')],
)
def test_short_titles_are_enough_beside_dates_or_a_pager(date, pager):
    rows = "".join(f'<li><a href="/n/{n}.html">Notice {n}</a> {date}</li>' for n in range(3))
    listing = find_listing(document_of(f"<ul>{rows}</ul>{pager}", "http://site.test/?page=2"))
    assert [row.title for row in listing.rows] == ["Notice 0", "Notice 1", "Notice 2"]


def test_pinned_rows_belong_to_the_list():
    pinned = items('<li class="top"><b><a href="{u}">{t}</a></b><span>{d}</span></li>', NOTICES[:1])
    assert entries(listed(f"<ul>{pinned}{items(ROW, NOTICES[1:])}</ul>")) == expected()


def test_a_fiscal_year_runs_from_april():
    rows = "".join(
        f'<dt>{day}</dt><dd><a href="/{n}.html">入札の結果について（第{n}回）</a></dd>'
        for n, day in enumerate(["1月9日", "12月1日", "4月2日"])
    )
    assert [row.date for row in listed(f"<h2>令和7年度</h2><dl>{rows}</dl>").rows] == [
        "2026-01-09",
        "2025-12-01",
        "2025-04-02",
    ]


def test_a_date_in_a_title_is_not_the_date_of_the_row():
    rows = listed(f"""<ul>{items('<li><a href="{u}">{d:%Y年%m月%d日}{t}</a></li>')}</ul>""").rows
    assert [row.date for row in rows] == [None] * len(NOTICES)


@pytest.mark.parametrize(
    "page", [MENU, "<p>Under construction</p>", "", '{"rows": []}', article(Notice(1), text="通知。" * 400)]
)
def test_menus_and_articles_have_no_list(page):
    assert find_listing(document_of(page)).rows == ()


@pytest.mark.parametrize(
    "page",
    [
        '<!doctype html><div id="app"></div><script src="/app.js"></script>',
        framed("通知", '<ul id="newsList"></ul><script src="/list.js"></script>'),
        framed("通知", '<ul><li v-for="row in rows"><a :href="row.url">{{row.title}}</a></li></ul>'),
    ],
)
def test_rows_that_a_script_builds_are_noticed(page):
    listing = find_listing(document_of(page))
    assert (listing.rows, listing.by_script) == ((), True)


def test_damaged_pages_raise_nothing():
    pages = {}
    for system in SYSTEMS:
        system(pages).install(NOTICES)
    texts = [page for page in pages.values() if isinstance(page, str) and "/art/" in page]
    chance = random.Random(15)
    for _ in range(150):
        text = chance.choice(texts)
        for _ in range(6):
            start = chance.randrange(len(text) // 2, len(text))
            text = (
                text[:start]
                + chance.choice(["", "<", "'", "²", "<div>", "9" * 30])
                + text[start + chance.randrange(20) :]
            )
        assert all(row.url is None or row.url.startswith("http") for row in find_listing(document_of(text)).rows)


def test_tags_that_are_never_closed_raise_nothing():
    rows = items('<font><div><a href="{u}">{t}</a> {d}', [Notice(number) for number in range(400)])
    assert find_listing(document_of(f"<!doctype html><meta charset=utf-8>{rows}")).next_page is None


def test_a_declared_article_is_no_list_even_if_a_pager_follows_the_links_beside_it():
    head = '<meta property="og:type" content="article">'
    beside = f'<ul>{items(ROW)}</ul><a href="?page=2">下一页</a>'
    text = "</p><p>".join(f"第{n}条，{Notice(n).text * 4}" for n in range(12))
    assert find_listing(document_of(article(Notice(1), beside, text, head))) == Listing()
    assert entries(find_listing(document_of(framed("通知", beside, head)))) == expected()


def test_a_short_last_page_is_not_lost_to_the_popular_entries_beside_it():
    popular = items(ROW, [Notice(number) for number in range(20, 40)])
    page = f"<div><h3>热点排行</h3><ul>{popular}</ul></div><div class=r><ul>{items(ROW, NOTICES[:2])}</ul></div>"
    assert entries(find_listing(document_of(page), pages_before=2)) == expected(NOTICES[:2])


def test_links_in_running_text_are_no_list_unless_each_sentence_is_dated():
    sentence = (
        '<li>{d} 市では各方面からのご意見をもとに「<a href="{u}">{t}</a>」を作成し、本日ここに公表しました。</li>'
    )
    assert entries(listed(f"<ul>{items(sentence)}</ul>")) == expected()
    assert listed(f"<ul>{items(sentence.replace('{d}', ''))}</ul>").rows == ()


def test_a_few_links_below_a_long_text_are_no_list():
    links = items('<li><a href="{u}">{t}</a></li>', NOTICES[:4])
    text = "".join(f"<div>第{n}条，{Notice(n).text * 4}</div>" for n in range(20))
    assert find_listing(document_of(f"<meta charset=utf-8><h1>说明</h1>{text}<ul>{links}</ul>")).rows == ()


@pytest.mark.parametrize("menu", ["<nav><ul>{}</ul></nav>", '<ul class="nav">{}</ul>', "<ul>{}</ul><h2>通知公告</h2>"])
def test_a_menu_is_not_taken_for_a_list_whose_rows_are_missing(menu):
    names = ["首页", "机构概况", "政务公开", "政策法规", "办事服务", "互动交流", "联系我们"]
    links = "".join(f'<li><a href="/m{number}/">{name}</a></li>' for number, name in enumerate(names))
    pager = '<div class="page">第2/4页 <a href="index.html">上一页</a> <a href="index_3.html">下一页</a></div>'
    listing = find_listing(document_of(f"<div>{menu.format(links)}</div><div><ul></ul>{pager}</div>"), 1)
    assert (listing.rows, listing.next_page.url) == ((), "http://site.test/d/index_3.html")
    short_titles = find_listing(document_of(f"<h2>部门</h2><ul>{links}</ul>{pager}"), 1)
    assert [row.title for row in short_titles.rows] == names
