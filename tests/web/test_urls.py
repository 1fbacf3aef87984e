import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webharvest.web import urls

PAGE = "http://site.test/d/p.html"


def test_the_http_cases_of_the_web_platform_tests_resolve(test_data):
    cases = [case for case in json.loads((test_data / "corpus/urltestdata.json").read_bytes()) if type(case) is dict]
    web = [case for case in cases if case.get("href", case["input"]).lower().startswith(("http:", "https:"))]
    web += [case for case in cases if case.get("failure") and (case["base"] or "").startswith("http")]
    assert len(web) > 400
    got = [(case["input"], urls.resolve(case["input"], case["base"])) for case in web]
    assert got == [(case["input"], case.get("href")) for case in web]


@pytest.mark.parametrize(
    ("href", "encoding", "expected"),
    [
        ("/本?q=本", "Shift_JIS", "/%E6%9C%AC?q=%96%7B"),
        ("/本?q=本#本", "gb2312", "/%E6%9C%AC?q=%B1%BE#%E6%9C%AC"),
        ("/?q=①", "EUC-JP", "/?q=%AD%A1"),
        ("/?q=€", "gbk", "/?q=%80"),
        ("/?q=😀", "gbk", "/?q=%26%23128512%3B"),
        ("/?q=😀", "gb18030", "/?q=%949%FC6"),
        ("/?q=十", "Big5", "/?q=%A4Q"),
        ("/?q=本", "ISO-2022-JP", "/?q=%1B$BK%5C%1B(B"),
        ("/?q=é", "latin1", "/?q=%E9"),
        ("/?q=本", "UTF-16LE", "/?q=%E6%9C%AC"),
        (" /??a=%41 本\n ", "EUC-JP", "/??a=%41%20%CB%DC"),
        ("/#?本", "EUC-JP", "/#?%E6%9C%AC"),
        ("/\ud800", "utf-8", "/%EF%BF%BD"),
    ],
)
def test_the_path_is_utf8_and_the_query_is_in_the_encoding_of_the_page(href, encoding, expected):
    assert urls.resolve(href, PAGE, encoding) == "http://site.test" + expected


@pytest.mark.parametrize("href", ["http://[name]/", "https://", "http://a:port/", "http://a b/"])
def test_what_is_no_url_resolves_to_none(href):
    assert urls.resolve(href, PAGE) is None


@given(st.text(), st.sampled_from(["utf-8", "gbk", "Shift_JIS", "ISO-2022-JP"]))
def test_a_resolved_url_resolves_to_itself(href, encoding):
    url = urls.resolve(href, PAGE, encoding)
    assert url is None or urls.resolve(url) == url


@pytest.mark.parametrize(
    ("url", "host", "origin"),
    [
        ("https://a.test/x:1@y", "a.test", "https://a.test"),
        ("http://u:p@a.test:81/?x", "a.test", "http://a.test:81"),
        ("http://[::1]:8000/", "[::1]", "http://[::1]:8000"),
        ("file:///tmp/a", "", "file://"),
        ("mailto:a@b.test", "", "mailto:"),
    ],
)
def test_host_and_origin(url, host, origin):
    assert (urls.host_of(url), urls.origin_of(url)) == (host, origin)


def test_credentials_come_apart_decoded():
    assert urls.split_credentials("http://a%40b:p%3A@h.test/@x") == ("http://h.test/@x", ("a@b", "p:"))
    assert urls.split_credentials("http://h.test/@x") == ("http://h.test/@x", None)


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("www.example.co.jp", "example.co.jp"),
        ("a.b.github.io", "b.github.io"),
        ("www.site.test", "site.test"),
        ("co.jp", "co.jp"),
        ("127.0.0.1", "127.0.0.1"),
        ("[::1]", "[::1]"),
        ("localhost", "localhost"),
    ],
)
def test_registered_domain(host, domain):
    assert urls.registered_domain(host) == domain


@pytest.mark.parametrize("path", ["/a.pdf", "/A.XLSX?v=1.2#p", "/a.tar.gz", "/a.doc;jsessionid=1", "/a.exe", "/a.gif"])
def test_linked_files_are_documents(path):
    assert urls.is_document("http://site.test" + path)


@pytest.mark.parametrize(
    "url",
    [
        "http://site.zip",
        "http://site.test/a.pdf/",
        "http://site.test/view?f=a.pdf",
        "http://site.test/whois/example.com",
        "http://site.test/cgi-bin/a.pl",
        "http://site.test/cgi-bin/search.exe?q=1",
        "http://site.test/wiki/File:Map.png",
        "http://site.test/wiki/%E3%83%95%E3%82%A1%E3%82%A4%E3%83%AB:Map.png",
        "http://site.test/user/project/blob/main/notes.txt",
        "mailto:a@b.zip",
    ],
)
def test_pages_that_look_like_files_are_not_documents(url):
    assert not urls.is_document(url)


def test_images_are_told_from_other_documents():
    assert urls.is_image("http://site.test/a.JPG?w=1")
    assert not urls.is_image("http://site.test/a.pdf")


@given(st.binary(min_size=1).filter(lambda name: not set(name) & set(b"/\0") and name.strip(b".")))
def test_any_file_name_survives_as_a_url(name):
    path = Path("/saved", os.fsdecode(name))
    url = urls.file_url(path)
    assert urls.path_of(url) == urls.path_of(path.as_uri()) == path
    assert urls.resolve(url) == urls.canonical_file_url(path.as_uri() + "?v=1") == url


@pytest.mark.parametrize("name", ["桜 (1).html", "a+b,c=[d]&'e'@~^|{}.html"])
def test_a_file_is_spelled_as_a_link_to_it(name):
    assert urls.file_url(Path("/saved", name)) == urls.resolve(name, "file:///saved/index.html")


def test_a_file_on_another_host_is_not_made_local():
    assert urls.canonical_file_url("file://cdn.test/a.png") == "file://cdn.test/a.png"


def test_forms_are_encoded_as_a_browser_submits_them():
    assert urls.form_encode([("q", "本 a+~*"), ("名", "😀")], "gbk") == "q=%B1%BE+a%2B%7E*&%C3%FB=%26%23128512%3B"
