import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.extraction.automatic.article_pages import BODY, MENU, PARAGRAPHS, extraction, news, notice, read
from tests.support.applying import field
from webharvest.extraction.automatic.article.article import Article
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import StructuredData
from webharvest.extraction.page.text import text_of, tidy

HEADLINE = "<h1>Night trams return</h1>"
SALES_TALK = "We and our partners would like to keep in touch with you, so that we can show you offers that suit you. "
HEADING = "<h3>关于开展年度检查的通知</h3><div>发布时间：2026-09-26 来源：办公室</div>"


@pytest.mark.parametrize("name", ["chat-window", "cookie-notice", "newsletter-box"])
@pytest.mark.parametrize("side", ["before", "after"])
def test_a_box_outside_the_article_is_left_out_even_if_it_is_longer(name, side):
    box = f'<div class="{name}">{"".join(f"<p>{n}. {SALES_TALK * 3}</p>" for n in range(4))}<button>OK</button></div>'
    assert read(news(HEADLINE + BODY, **{side: box}))["text"].splitlines() == PARAGRAPHS


def test_a_body_in_several_blocks_is_whole_without_the_advertisements():
    advertisement = '<div class="ad-slot">Advertisement <a href="/buy">Buy a new sofa today</a></div>'
    blocks = advertisement.join(f'<div class="block"><p>{paragraph}</p></div>' for paragraph in PARAGRAPHS)
    assert read(news(HEADLINE + blocks))["text"].splitlines() == PARAGRAPHS


def test_the_controls_of_a_video_player_are_left_out():
    player = '<div class="video-player"><p>Sorry, this video cannot be played now.</p><p>Choose the speed.</p></div>'
    page = news(HEADLINE + BODY.replace("</p>", f"</p>{player}", 1))
    assert read(page)["text"].splitlines() == PARAGRAPHS


def test_the_next_article_on_an_endless_page_is_left_out():
    other = "".join(f"<p>{paragraph.replace('e', 'o')}</p>" for paragraph in PARAGRAPHS)
    parts = (("Night trams return", BODY), ("The zoo opens late", other))
    page = news("".join(f'<h1 class="title">{title}</h1><div>5 March 2026</div>{body}' for title, body in parts))
    assert read(page)["text"].splitlines() == PARAGRAPHS


def test_the_small_print_of_a_chinese_platform_is_left_out():
    text = ["市议会周二同意在四条线路上恢复夜间电车，此前这项服务已经停运了将近六年。" * n for n in (3, 4, 5)]
    small_print = ["责任编辑：李安", "平台声明：该文观点仅代表作者本人，本平台仅提供信息存储空间服务，不对内容负责。"]
    body = "".join(f"<p>{line}</p>" for line in (*text, *small_print))
    assert read(notice(f"{HEADING}<div>{body}</div>"))["text"].splitlines() == text


def test_a_second_version_of_the_body_is_left_out_and_a_repeat_by_the_author_is_kept():
    assert read(news(f"{HEADLINE}<div>{BODY}</div><div>{BODY}</div>"))["text"].splitlines() == PARAGRAPHS
    assert read(news(f"{HEADLINE}{BODY}<p>{PARAGRAPHS[0]}</p>"))["text"].splitlines() == [*PARAGRAPHS, PARAGRAPHS[0]]


def test_the_zoom_of_a_picture_is_not_taken_for_the_body_of_a_notice():
    assert read(news(f'{HEADLINE}<div id="zoom"><img src="a.jpg"></div>{BODY}'))["text"].splitlines() == PARAGRAPHS


def test_comments_are_left_out_of_an_article_and_replies_are_kept_in_a_forum():
    replies = [
        f"Reader number {n} remembers the old night trams very well, and hopes that line {n} runs again."
        for n in range(9)
    ]
    posts = "".join(f'<div class="comment"><div class="message"><p>{reply}</p></div></div>' for reply in replies)
    assert read(news(HEADLINE + BODY, f'<div id="comments">{posts}</div>'))["text"].splitlines() == PARAGRAPHS
    thread = news(f'{HEADLINE}<div class="comment"><div class="message">{BODY}</div></div>{posts}')
    assert read(thread, url="http://site.test/forum/thread/1")["text"].splitlines() == PARAGRAPHS + replies


RICH = news(
    f"""{HEADLINE}<div class="story"><p>{PARAGRAPHS[0]}</p><h2>The lines</h2><p>{PARAGRAPHS[1]}</p>
    <ul><li>Line 1 runs to the harbour.<li>Line 2 runs to the hospital.</ul>
    <table><tr><th>Line<th>Stop<th>Last tram<tr><td>1<td><td>03:00<tr><td>2<td>Park<td>02:40</table>
    <p>{PARAGRAPHS[2]} See <a href="map.html">the map</a>.</p>
    <figure><img data-src="tram.jpg" alt="A tram"><figcaption>A tram in 1998</figcaption></figure>
    <p>{PARAGRAPHS[3]}</p><div class="share"><a href="/s"><img src="share.png">Share</a></div></div>"""
)


def test_paragraphs_list_items_and_table_rows_stay_apart():
    assert read(RICH)["text"].splitlines() == [
        PARAGRAPHS[0],
        "The lines",
        PARAGRAPHS[1],
        "Line 1 runs to the harbour.",
        "Line 2 runs to the hospital.",
        "Line | Stop | Last tram",
        "1 | | 03:00",
        "2 | Park | 02:40",
        f"{PARAGRAPHS[2]} See the map.",
        PARAGRAPHS[3],
    ]


def test_markdown_keeps_headings_tables_links_and_images():
    markdown = field('from="main" type="markdown"', RICH)
    for part in (
        "## The lines",
        "- Line 1 runs to the harbour.",
        "| 2 | Park | 02:40 |",
        "[the map](http://site.test/d/map.html)",
        "![A tram](http://site.test/d/tram.jpg)",
    ):
        assert part in markdown
    assert "share" not in markdown.lower()


def test_locators_and_steps_work_inside_the_main_text():
    assert field('from="main" css="a" type="url" many="true"', RICH) == ["http://site.test/d/map.html"]
    shorter = field('from="main"', RICH, '<drop css="table, ul, h2"/><replace text=" See the map." with=""/>')
    assert shorter.splitlines() == PARAGRAPHS


def test_white_space_follows_the_field_and_the_run():
    page = news(HEADLINE + BODY)
    assert field('from="main" whitespace="collapse"', page) == " ".join(PARAGRAPHS)
    assert read(page, whitespace="remove")["text"] == "".join(PARAGRAPHS).replace(" ", "")
    assert field('css="div" whitespace="lines"', "<div><p>a\n b<p>c<br>d<pre>e\nf</pre></div>") == "a b\nc\nd\ne\nf"


@pytest.mark.parametrize("wrapper", ['class="TRS_Editor"', 'id="zoom"', 'class="xq"', ""])
@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("<p>详见附件。</p>", ["详见附件。"]),
        ('<p>附件：<a href="P020260926.pdf">年度检查名单.pdf</a></p>', ["附件：年度检查名单.pdf"]),
        ('<p><a href="P020260926.xlsx">年度检查名单</a></p>', ["年度检查名单"]),
        (
            "<p>各学校：</p><p>请于2026年10月20日前报送材料。</p><p>示例市教育局</p><p>2026年9月25日</p>",
            ["各学校：", "请于2026年10月20日前报送材料。", "示例市教育局", "2026年9月25日"],
        ),
        (
            "<table><tr><td>序号<td>学校<td>结果"
            + "".join(f"<tr><td>{n}<td>第{n}中学<td>合格" for n in range(60))
            + "</table>",
            ["序号 | 学校 | 结果", *(f"{n} | 第{n}中学 | 合格" for n in range(60))],
        ),
    ],
    ids=["one sentence", "attachment", "link", "letter", "table"],
)
def test_a_short_notice_is_read_whole(wrapper, body, lines):
    record = read(notice(f"{HEADING}<div {wrapper}>{body}</div>"))
    assert (record["title"], record["date"]) == ("关于开展年度检查的通知", "2026-09-26")
    assert record["text"].splitlines() == lines


@pytest.mark.parametrize(
    "html",
    [
        news(MENU * 3),
        '<title>App</title><div id="root"></div><script>start()</script>',
        notice(f'{HEADING}<div class="TRS_Editor"><img src="scan.png"></div>'),
        notice(f'{HEADING}<div><img src="scan.png"></div>'),
    ],
    ids=["menu", "script", "marked scan", "scan"],
)
def test_a_page_without_main_text_has_an_empty_cell_and_a_problem(html):
    found = extraction(html)
    assert found.records[0]["text"] is None
    assert [problem for problem in found.problems if problem.startswith('field "text" is empty: no part of the page')]


def test_the_declared_body_stands_in_for_a_page_that_scripts_build():
    data = '{"@type": "NewsArticle", "headline": "Trams", "articleBody": "First.\\nSecond."}'
    assert read(f'<script type="application/ld+json">{data}</script><div id="root"></div>')["text"] == "First.\nSecond."


def test_a_page_nested_deeper_than_the_recursion_limit_is_read():
    assert read(news("<div><span>" * 3000 + HEADLINE + BODY))["text"].splitlines()[:4] == PARAGRAPHS


MARKUP = """
    <div> </div> <p> <br> <nav> </nav> <h1> </h1> <table><tr><td> <td> </table> <a/href=x> </a> <b> <img/src=a> <x-y>
    </x-y> <noscript> <pre> <li> <figure><figcaption> <div/class=comment> <div/id=zoom> 2026-03-05 作者： By &nbsp;
    <time/datetime=x> <title>通知</title> 通知 <svg> <frameset>
"""


@given(st.lists(st.sampled_from([*MARKUP.split(), *PARAGRAPHS, " "]), max_size=40).map("".join))
def test_any_markup_gives_the_chosen_lines_and_leaves_the_page_as_it_was(html):
    document = Document("http://site.test/", html.encode(), "text/html; charset=utf-8")
    before = document.tree.html
    article = Article(document, StructuredData(document))
    chosen = "".join(article.layout.lines[number].text for number in article.text_lines)
    main = article.main.value
    assert tidy(text_of(main) if main else "", "remove") == tidy(chosen, "remove")
    assert all(part.value is None or part.value.strip() for part in (article.title, article.date, article.author))
    assert document.tree.html == before
