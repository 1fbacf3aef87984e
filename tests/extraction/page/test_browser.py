"""The same bytes go to Chromium and to us."""

import shutil
from urllib.parse import unquote_to_bytes

import pytest

from tests.support.site import Reply
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import images_of
from webharvest.extraction.page.links import links_of
from webharvest.web import urls

READ = """() => {
  const text = element => {
    const copy = element.cloneNode(true);
    copy.querySelectorAll("script, style, template, rt, rp, iframe, noembed, noframes").forEach(e => e.remove());
    return copy.textContent;
  };
  return {
    title: document.title,
    links: [...document.links].map(a => [a.href, text(a)]),
    images: [...document.images].map(i => [i.src, text(i.parentNode)]),
  };
}"""
XHTML = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title>本</title><script src="s.js"/>'
PAGES = {
    "misnested": "<a href=1>a<p>b<a href=2>c</p>d<b><i><img src=i></b>e</i>",
    "foster parents": "<table><a href=1>a</a><img src=i>x<tr><td><a href=2>b<td>c<img src=j></table>",
    "foreign": "<svg><title>s</title><a href=1>a</a><foreignObject><a href=2>b</a></foreignObject></svg><title>t",
    "inert": "<template><base href=/t/><title>t</title><a href=1></template><textarea><a href=2></textarea><a href>",
    "shadow": "<div><template shadowrootmode=open><a href=1>a</a></template><a href=2>b</a></div>",
    "noscript": "<head><noscript><img src=i></noscript></head><noscript><a href=1>a</a></noscript>",
    "odd elements": "<image src=i><select><option>a<img src=j></select><map><area href=1></map><xmp><a href=2></xmp>",
    "frameset": "<title> a\n b </title><frameset><frame src=f><noframes><a href=1>a</a></noframes></frameset>",
    "late base": "<a href=1>a</a><base href='../b/?q#f'><a href=''>b</a><a href=#g>c</a><a href=?r>d</a>",
    "script base": "<base href='data:,x'><a href=1>a</a>",
    "hrefs": "".join(
        f"<a href='{href}'>a</a>"
        for href in (
            *("\\x\\y", "/a/%2e%2E/b", "a\tb\nc", "HTTP://EXAMPLE.test:80", "//日本語.test/", "http:x", "https://"),
            *("?a&copy=1&amp;b&lt;", "a b^{}`|?c d^{}`#e f`", "mailto:本@a.test", "javascript:go(1, 2)", "//0x7f.1/"),
        )
    ),
    "ruby": "<a href=1><ruby>漢<rp>(<rt>かん<rp>)</ruby><script>x</script>字<img src=i></a>",
    "cut short": "<a href=1>a<!-- b --!><a href=2>c\0d</a><a href='3",
    "deep": "<div>" * 600 + "\r\n<a href=1>本</a>d<a href=2></a>e",
    "xhtml": XHTML + '</head><body><a href="1"/>a<p>b<br/><img src="i"/><a href="2">c</a></p></body></html>',
}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield driver.chromium.launch(executable_path=program, args=arguments).new_page(java_script_enabled=False)


def without_space(value):
    return "".join(value.split()) if isinstance(value, str) else [without_space(item) for item in value]


def visit(browser, site, body, content_type):
    site["/d/p"] = Reply(body, headers={"Content-Type": content_type})
    browser.goto(site.url("/d/p"))
    return Document(site.url("/d/p"), body, content_type)


def test_tricky_pages_read_as_in_chromium(browser, site):
    ours, theirs = {}, {}
    for name, html in PAGES.items():
        media_type = "application/xhtml+xml" if name == "xhtml" else "text/html"
        document = visit(browser, site, html.encode(), f"{media_type}; charset=utf-8")
        links = [[link["url"], link["text"]] for link in links_of(document)]
        images = [[image["url"], image["parent_text"]] for image in images_of(document)]
        ours[name] = without_space([document.title, links, images])
        theirs[name] = without_space(browser.evaluate(READ).values())
    assert ours == theirs


@pytest.mark.parametrize(
    "encoding", ["gbk", "gb18030", "Shift_JIS", "EUC-JP", "ISO-2022-JP", "Big5", "EUC-KR", "koi8-u"]
)
def test_every_character_in_a_query_is_encoded_as_in_chromium(browser, site, encoding):
    document = visit(browser, site, b"<a href=a></a>", f"text/html; charset={encoding}")
    characters = "".join(map(chr, [*range(0x80, 0xD800), *range(0xE000, 0x10000), 0x1F600, 0x20021]))
    hrefs = [f"?{characters[start : start + 64]}a¥b~" for start in range(0, len(characters), 64)]
    script = "hrefs => hrefs.map(href => (document.links[0].href = href, document.links[0].href))"
    theirs = browser.evaluate(script, hrefs)
    ours = [urls.resolve(href, document.url, document.encoding) for href in hrefs]
    # Compared as bytes, because we also escape the second bytes that look like `{` or `\\`.
    assert list(map(unquote_to_bytes, ours)) == list(map(unquote_to_bytes, theirs))
