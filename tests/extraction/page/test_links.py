import pytest

from tests.extraction.page.pages import links, page
from webharvest.extraction.page.links import frame_urls, links_of


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<!-- <base href="/old/"> --><a href="x.html">', [("/d/x.html", "")]),
        ('<a href="x">a</a><base target=_top><base href="/one/"><base href="/two/">', [("/one/x", "a")]),
        ('<a href="http://[name]/">a</a><a href=" ok.html ">b</a>', [("http://[name]/", "a"), ("/d/ok.html", "b")]),
        ('<a href="a.pdf">報告</a>', [("/d/a.pdf", "報告")]),
        ("<font>" * 3000 + "<a href=a>a</a>", [("/d/a", "a")]),
        ("<html></html><a href=a>a</a>", [("/d/a", "a")]),
        ("<a name=n>no</a><a href>self</a><map><area href=m></map>", [("/d/p.html", "self"), ("/d/m", "")]),
        ("<template><a href=t></a></template><svg><a href=s></a></svg>", []),
        ("<a href=//u:p@site.test/>a</a>", [("http://u:p@site.test/", "a")]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_links_are_those_of_the_dom(html, expected):
    assert links(html) == expected


def test_regions_narrow_the_links_and_never_repeat_one():
    document = page(
        "<a href=out></a><div class=r><p class=r><a href=in rel='next nofollow'></a></div><a class=r href=it>"
    )
    found = links_of(document, document.tree.select(".r"))
    assert [(link["url"][-2:], link["rel"]) for link in found] == [("in", "next nofollow"), ("it", "")]
    assert links_of(document, []) == []


def test_frames_give_the_pages_they_load():
    assert frame_urls(page("<frameset><frame src=a><frame src=a><frame></frameset>")) == ["http://site.test/d/a"]
    assert frame_urls(page("<iframe src=about:blank></iframe><iframe src=/b></iframe>")) == ["http://site.test/b"]
