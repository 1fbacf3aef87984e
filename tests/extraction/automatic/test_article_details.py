"""The title, date and authors of an article."""

import json

import pytest

from tests.extraction.automatic.article_pages import BODY, extraction, news, notice, read
from tests.support.applying import field

HEADLINE = "<h1>Night trams return</h1>"
TITLE = "关于开展年度检查的通知"
LETTER = "<div><p>各学校：</p><p>请于2026年10月20日前将年度检查材料报送至我局办公室，逾期不再受理。</p></div>"
COMMENT = '<div class="comments"><b class="author">A Reader</b> <time datetime="2026-04-01">1 April</time> Good.</div>'


def declared(**values):
    return f'<script type="application/ld+json">{json.dumps({"@type": "NewsArticle", **values})}</script>'


def details(html, **options):
    record = read(html, **options)
    return record["title"], record["date"], record["author"]


@pytest.mark.parametrize(
    "head",
    [f"<title>{TITLE}-示例市教育局</title>", f"<title>示例市教育局_{TITLE}</title>", "<title>示例市教育局</title>", ""],
)
def test_a_notice_has_its_own_title_and_date_and_an_empty_label_names_no_author(head):
    html = notice(f"<h3>{TITLE}</h3><div>作者： 时间：2026-09-26</div>{LETTER}", head)
    assert details(html) == (TITLE, "2026-09-26", None)
    assert extraction(html).problems == []


@pytest.mark.parametrize(
    ("inside", "head"),
    [
        ("<h3>关于开展年度<br>检查的通知</h3>", f"<title>{TITLE}</title>"),
        ("<h3>关于开展年度<br>检查的通知</h3>", "<title>示例市教育局</title>"),
        (f'<div class="bt">{TITLE}</div>', "<title>通知公告</title>"),
        (f"<p>{TITLE}</p>", f'<title>示例市教育局</title><meta name="ArticleTitle" content="{TITLE}">'),
        ("", f'<title>示例市教育局</title><meta name="ArticleTitle" content="{TITLE}">'),
        (f"<h2>通知公告</h2><h2>{TITLE}</h2>", "<title>通知公告-示例市教育局</title>"),
    ],
)
def test_the_title_of_a_notice(inside, head):
    assert read(notice(f"{inside}<div>发布时间：2026-09-26</div>{LETTER}", head))["title"] == TITLE


@pytest.mark.parametrize(
    "inside", [HEADLINE, "<h2>Night trams return</h2>", "<h1><span>Transport</span> Night trams return</h1>", ""]
)
def test_the_title_has_neither_the_name_of_the_site_nor_a_topic(inside):
    assert read(news(inside + BODY, before='<h1><a href="/">City Post</a></h1>'))["title"] == "Night trams return"


@pytest.mark.parametrize(
    ("line", "date"),
    [
        ("March 5, 2026", "2026-03-05"),
        ("Updated 9 March 2026 | Published 5 March 2026", "2026-03-05"),
        ('<time datetime="2026-03-05T23:30-05:00">Thursday</time>', "2026-03-05"),
        ("05.03.2026", "2026-03-05"),
        ("令和8年3月5日", "2026-03-05"),
        ("更新日：2026年3月9日 公開日：2026年3月5日", "2026-03-05"),
        ("", None),
    ],
)
def test_the_date_under_the_headline_wins_over_those_of_comments_and_teasers(line, date):
    teaser = '<ul><li><a href="/1">A new bridge opens across the river</a> 2026-02-02</ul>'
    assert read(news(f"<h2>Night trams return</h2><div>{line}</div>{BODY}{COMMENT}{teaser}"))["date"] == date


def test_a_table_of_details_gives_the_date_of_publication():
    table = "<table><tr><td>成文日期<td>2026-09-20<td>发布日期<td>2026-09-26<tr><td>有效性<td>有效</table>"
    assert read(notice(f"{table}<h3>{TITLE}</h3>{LETTER}"))["date"] == "2026-09-26"


def test_a_notice_with_no_other_date_has_that_of_its_signature():
    signed = LETTER.replace("</div>", "<p>示例市教育局</p><p>二〇二六年九月二十五日</p></div>")
    assert read(notice(f"<h3>{TITLE}</h3>{signed}"))["date"] == "2026-09-25"


def test_a_declared_date_keeps_its_time_and_a_placeholder_is_ignored():
    page = news(HEADLINE + BODY, head=declared(datePublished="2026-03-05T08:30:00+01:00"))
    assert field('from="date" type="datetime"', page).isoformat() == "2026-03-05T08:30:00+01:00"
    assert (
        read(news(f"{HEADLINE}<p>5 March 2026</p>{BODY}", head=declared(datePublished="1970-01-01")))["date"]
        == "2026-03-05"
    )


def test_a_date_that_can_be_read_in_two_ways_is_left_empty_with_a_problem():
    found = extraction(news(f"{HEADLINE}<div>03/04/2026</div>{BODY}"))
    assert found.records[0]["date"] is None
    assert len(found.problems) == 1
    assert found.problems[0].startswith('field "date" is empty: the page has the date "03/04/2026"')


def test_the_title_and_date_of_a_list_row_help_to_choose():
    html = notice(
        f"<h2>教育动态</h2><div>{TITLE}</div><div>2026-09-20 2026-09-26</div>{LETTER}", "<title>教育动态</title>"
    )
    assert details(html, title="关于开展年度检查...", date="2026-09-26") == (TITLE, "2026-09-26", None)


def test_the_row_stands_in_for_what_the_page_lacks_and_yields_to_what_it_states():
    hints = {"title": TITLE, "date": "2026-09-27"}
    assert details(notice(LETTER, "<title>示例市教育局</title>"), **hints) == (TITLE, "2026-09-27", None)
    assert read(notice(f"<h3>{TITLE}</h3><div>发布时间：2026-09-26</div>{LETTER}"), **hints)["date"] == "2026-09-26"


@pytest.mark.parametrize(
    ("byline", "author"),
    [
        (
            '<div class="author"><a rel="author" href="/p">Ann Lee</a> <a href="/p">View my complete profile</a></div>',
            "Ann Lee",
        ),
        ("<p>By Ann Lee and Bo Chen | March 5, 2026</p>", "Ann Lee, Bo Chen"),
        ("<p>By Ann Lee, transport reporter</p>", "Ann Lee"),
        ("<p>Par Marie Durand. Publié le 1er mars 2026</p>", "Marie Durand"),
        ('<p>Posted on March 5, 2026 by <a href="/author/ann">ann</a></p>', "ann"),
        ("<p>作者：李安 来源：办公室</p>", "李安"),
        ("<p><span>作者：李安、陈波</span><span>点击：12</span></p>", "李安, 陈波"),
        ("<p>By Ann Lee, City Post</p>", "Ann Lee"),
        ("<div>Ann Lee</div><div>5 March 2026</div>", "Ann Lee"),
        ("<div>Ann Lee | 05.03.2026</div>", "Ann Lee"),
        ("<div>City Council</div><div>5 March 2026</div>", None),
        ("<p>本报记者李安、陈波</p>", "李安, 陈波"),
        ("<p>【ロンドン＝山田太郎】</p>", "山田太郎"),
        ("<p>来源：办公室 责任编辑：李安</p>", None),
        ("", None),
    ],
)
def test_the_byline_gives_the_names_alone(byline, author):
    assert read(news(HEADLINE + byline + BODY + COMMENT))["author"] == author


def test_the_author_in_a_profile_beside_the_article_is_found():
    profile = '<div><a rel="author" href="/p">Ann Lee</a><a rel="author" href="/p">View my complete profile</a></div>'
    assert read(news(HEADLINE + BODY, profile))["author"] == "Ann Lee"


def test_a_byline_wins_over_the_name_of_the_site():
    head = declared(author={"name": "City Post"}, publisher={"name": "City Post"})
    assert read(news(f"{HEADLINE}<p>By Ann Lee</p>{BODY}", head=head))["author"] == "Ann Lee"


def test_a_reporter_wins_over_the_agency_that_a_chinese_page_declares():
    page = notice(f"<h3>{TITLE}</h3><div>2026-09-26 示例通讯社 作者：李安</div>{LETTER}")
    assert read(declared(author="示例通讯社") + page)["author"] == "李安"


def test_a_topic_in_the_heading_keeps_the_colon_of_the_declared_title():
    heading = "<h1><span>Transport in the city</span><span>Night trams return</span></h1>"
    title = "Transport in the city: Night trams return"
    page = news(heading + BODY, head=declared(headline=title)).replace("Night trams return |", "Trams |")
    assert read(page)["title"] == title


def test_an_author_tag_that_the_page_does_not_bear_out_is_left_empty_with_a_problem():
    found = extraction(news(HEADLINE + BODY, head='<meta name="author" content="webworks">'))
    assert found.records[0]["author"] is None
    assert found.problems == [
        'field "author" is empty: a <meta> tag names "webworks", but the page does not show that as the author'
    ]
