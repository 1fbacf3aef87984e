import codecs

import pytest

from tests.extraction.page.pages import URL, page
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.links import links_of

JAPANESE = "今日は天気がよいので、公園へ桜を見に行きました。"


@pytest.mark.parametrize(
    ("codec", "name", "sentence"),
    [
        ("cp932", "Shift_JIS", JAPANESE),
        ("euc_jp", "EUC-JP", JAPANESE),
        ("iso2022_jp", "ISO-2022-JP", JAPANESE),
        ("utf-8", "UTF-8", JAPANESE),
        ("gbk", "GBK", "关于开展全市安全生产检查工作的通知，请各单位认真执行。"),
        ("big5", "Big5", "關於開展全市安全生產檢查工作的通知，請各單位認真執行。"),
    ],
)
def test_an_undeclared_encoding_is_detected(codec, name, sentence):
    document = Document(URL, f"<title>{sentence}</title>".encode(codec), "text/html")
    assert (document.title, document.encoding, document.source) == (sentence, name, f"<title>{sentence}</title>")


@pytest.mark.parametrize(
    ("start", "codec", "header", "template"),
    [
        ("\ufeff<meta charset=gbk>", "utf-8", "big5", "euc-jp"),
        ("\ufeff", "utf-16-le", "big5", None),
        ("<meta charset=big5>", "gbk", "utf-8", "gbk"),
        ("<meta charset=gb2312>", "utf-8", '"UTF-8"', None),
        ("<meta charset=gb2312>", "gbk", "nonsense", "rubbish"),
        (f"<!--{' ' * 2000}--><meta charset=euc-jp>", "euc_jp", "", None),
        ("<?xml version='1.0' encoding='euc-jp'?><html>", "euc_jp", "", None),
        ("<?xml version='1.0' encoding='euc-jp'?><html><meta charset=gbk>", "gbk", "", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_mark_comes_first_then_template_header_meta_and_prolog(start, codec, header, template):
    document = Document(URL, f"{start}<title>本</title>".encode(codec), f"text/html; charset={header}", template)
    assert document.title == "本"
    assert document.source == start.removeprefix("\ufeff") + "<title>本</title>"


def test_vendor_characters_are_read_as_browsers_read_them():
    assert Document(URL, b"\xad\xa1", "text/html; charset=EUC-JP").source == "①"


@pytest.mark.parametrize(
    ("body", "content_type", "kind"),
    [
        ("", "text/html", "html"),
        ("<p>a", "", "html"),
        ("<p>a", "application/octet-stream", "html"),
        ("[news] <a href=a>a</a>", "text/html", "html"),
        ('<?xml version="1.0"?>\n<!DOCTYPE html><html/>', "application/xhtml+xml", "html"),
        ('<?xml version="1.0"?><!-- a --><html/>', "text/xml", "html"),
        ('<?xml version="1.0"?><div>a</div>', "text/html", "html"),
        ("<html>Log in", "application/json", "html"),
        ('\ufeff<?xml version="1.0"?><?xml-stylesheet href="a"?><rss/>', "text/html", "xml"),
        ("\n<urlset/>", "text/plain", "xml"),
        ('<?xml version="1.0"?><result/>', "text/html", "xml"),
        ("<result/>", "application/atom+xml", "xml"),
        (' {"a": "<p>"}', "text/html", "json"),
        ("[1]", "", "json"),
        ("{broken", "application/ld+json", "json"),
        ("<html><a href=a>", "text/plain", "text"),
        ("words", "", "text"),
    ],
)
def test_the_kind_is_what_the_page_is(body, content_type, kind):
    assert page(body, content_type).kind == kind


def test_a_feed_in_utf16_is_xml():
    document = Document(URL, codecs.BOM_UTF16_BE + "<rss>本</rss>".encode("utf-16-be"), "text/html")
    assert (document.kind, document.source) == ("xml", "<rss>本</rss>")


def test_markup_quoted_in_json_is_not_the_page_s_own():
    document = page('{"a": "<title>t</title><a href=x>"}', "application/json")
    assert (document.title, links_of(document)) == ("", [])


def test_real_feeds_are_read_without_a_content_type(test_data):
    codec_of = {"Shift_JIS": "cp932", "GB2312": "gb18030", "Big5": "cp950", "EUC-KR": "cp949"}
    feeds = sorted((test_data / "corpus/feeds").glob("chardet__*"))
    assert len(feeds) == 60
    for feed in feeds:
        name = next(name for name in (*codec_of, "CP932", "EUC-JP", "windows-1251") if f"__{name}-" in feed.name)
        expected = feed.read_bytes().decode(codec_of.get(name, name), "ignore")
        source = Document(URL, feed.read_bytes()).source
        assert {char for char in expected if char.isalpha()} <= set(source), feed.name


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0; URL='new.html?q=本'", "http://site.test/b/new.html?q=%CB%DC"),
        ("5,/new", "http://site.test/new"),
        ("600; url=/logout", None),
        ("5", None),
        ("0; url=/d/p.html#top", None),
        ("0; url=javascript:go()", None),
    ],
)
def test_only_a_prompt_refresh_to_another_page_counts(content, expected):
    html = f'<base href="/b/"><meta http-equiv="Refresh" content="{content}">'
    assert Document(URL, html.encode("euc_jp"), "text/html; charset=euc-jp").refresh == expected


def test_a_refresh_for_browsers_without_scripts_does_not_count():
    assert page('<noscript><meta http-equiv=refresh content="0;url=/enable-js"></noscript>').refresh is None


@pytest.mark.parametrize("sent", ["utf-8", "gbk"])
def test_json_that_rightly_says_utf_8_is_not_read_in_the_sites_encoding(sent):
    document = Document("http://site.test/", '["通知"]'.encode(sent), "application/json; charset=utf-8", "gbk")
    assert (document.source, document.encoding) == ('["通知"]', "GBK")
