"""An author's cell has names alone: no job, no agency and no photographer."""

import json

import pytest

from tests.extraction.automatic.article_pages import BODY, CHINESE, JAPANESE, extraction, news, paragraphs, read

HEADLINE = "<h1>Night trams return</h1>"


def declaring(author):
    return f'<script type="application/ld+json">{json.dumps({"@type": "NewsArticle", "author": author})}</script>'


@pytest.mark.parametrize(
    ("byline", "author"),
    [
        ("文/周小雨 图/吴军", "周小雨"),
        ("图/吴军 文/周小雨", "周小雨"),
        ("文／周小雨　攝影／吳軍", "周小雨"),
        ("文｜周小雨 图｜吴军", "周小雨"),
        ("文/周小雨图/吴军", "周小雨"),
        ("文字/周小雨 摄影/吴军 编辑/陈波", "周小雨"),
        ("文/周小雨 视频/陈波", "周小雨"),
        ("作者：张宏图|来源：办公室", "张宏图"),
        ("文/图 周小雨", "周小雨"),
        ("图文/周小雨", "周小雨"),
        ("周小雨/文 吴军/摄", "周小雨"),
        ("记者 周小雨 文 吴军 摄", "周小雨"),
        ("文/本报记者 周小雨 图/本报记者 吴军", "周小雨"),
        ("摄影记者 吴军", None),
        ("新华社记者 吴军 摄", None),
        ("新华社记者 王明", "王明"),
        ("作者：新华社记者 王明", "王明"),
        ("作者：王明 本报评论员", "王明"),
        ("记者 王明 李安 通讯员 陈波", "王明, 李安"),
        ("作者：王 明", "王 明"),
        ("By Jane Doe, Senior Reporter", "Jane Doe"),
        ("By Jane Doe Staff Writer", "Jane Doe"),
        ("By JANE DOE and BO CHEN, Associated Press", "JANE DOE, BO CHEN"),
        ("By Jane Doe, Health Editor, and Bo Chen, Chief Political Correspondent", "Jane Doe, Bo Chen"),
        ("By Jane Doe, Director of Operations, Acme Van Lines", "Jane Doe"),
        ("By Jane Doe, Photographs by Bo Chen", "Jane Doe"),
        ("By Jane Doe and Bill Press", "Jane Doe, Bill Press"),
        ("By Jane Doe and Bo Chen, Staff Writers", "Jane Doe, Bo Chen"),
        ("By Jane Doe, Head of Research", "Jane Doe"),
        ("By Jane Doe Transport Correspondent", "Jane Doe"),
        ("By Staff Writer", "Staff Writer"),
        ("By Associated Press", "Associated Press"),
        ("Текст: Анна Ли", "Анна Ли"),
    ],
)
@pytest.mark.parametrize("markup", ["<p>{}</p>", '<div class="byline"><span>{}</span></div>'])
def test_a_byline_gives_only_the_writers(markup, byline, author):
    assert read(news(HEADLINE + markup.format(byline) + BODY))["author"] == author


@pytest.mark.parametrize(
    ("written", "author"),
    [
        ("Jane Doe, Senior Reporter", "Jane Doe"),
        ("Jane Doe | Staff Writer", "Jane Doe"),
        ("Jane Doe, Ph.D.", "Jane Doe"),
        ("Doe, Jane", "Doe, Jane"),
        ("新华社记者 王明", "王明"),
        ("文/周小雨 图/吴军", "周小雨"),
        ("山田太郎 記者", "山田太郎"),
        ("編集委員 山田太郎", "山田太郎"),
    ],
)
def test_a_declared_author_loses_the_job_too(written, author):
    assert read(news(f"{HEADLINE}<div>{written}</div>{BODY}", head=declaring(written)))["author"] == author


@pytest.mark.parametrize(
    ("ending", "author"),
    [
        ("（山田太郎）", "山田太郎"),
        ("</p><p>（山田太郎）", "山田太郎"),
        ("【山田太郎、佐々木花子】", "山田太郎, 佐々木花子"),
        ("（社会部・山田さくら）", "山田さくら"),
        ("（山田 太郎）", "山田 太郎"),
        ("（共同）", None),
        ("（共同通信）", None),
        ("（敬称略）", None),
        ("（一部抜粋）", None),
        ("（写真は市提供）", None),
        ("（中央区）", None),
        ("「楽しみです」（山田太郎）", None),
    ],
)
def test_a_japanese_article_is_signed_in_brackets_at_its_end(ending, author):
    body = paragraphs([*JAPANESE[:-1], JAPANESE[-1] + ending])
    assert read(news(HEADLINE + body))["author"] == author


@pytest.mark.parametrize(
    ("ending", "author"),
    [
        ("（记者 王明 李安）", "王明, 李安"),
        ("（文/周小雨 图/吴军）", "周小雨"),
        ("（完）", None),
        ("（综合报道）", None),
    ],
)
def test_a_chinese_article_is_signed_at_the_end_of_a_long_paragraph(ending, author):
    assert read(news(HEADLINE + paragraphs([*CHINESE[:-1], CHINESE[-1] + ending])))["author"] == author


def test_a_signature_wins_over_the_newspaper_that_the_page_declares():
    body = paragraphs([*JAPANESE[:-1], JAPANESE[-1] + "（山田太郎）"])
    assert read(news(HEADLINE + body, head=declaring("例示新聞")))["author"] == "山田太郎"


def test_a_japanese_name_keeps_its_space():
    assert read(news(f"{HEADLINE}<p>文＝山田 太郎 写真＝佐藤 花子</p>{paragraphs(JAPANESE)}"))["author"] == "山田 太郎"


def test_a_signature_that_may_be_no_name_is_named_in_a_problem():
    found = extraction(news(HEADLINE + paragraphs([*JAPANESE[:-1], JAPANESE[-1] + "（御手洗潔）"])))
    assert found.records[0]["author"] is None
    assert found.problems == [
        'field "author" is empty: the text ends with "御手洗潔" in brackets, but that is not clearly a name'
    ]
