from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.extraction.page.pages import URL, images, page
from webharvest.extraction.page import context_text
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import images_of, wishes_of
from webharvest.extraction.page.links import links_of
from webharvest.extraction.page.text import text_of, tidy
from webharvest.template.model import ImageFilter

GIMP_MANUAL = Path("/usr/share/gimp/2.0/help/ja")


def test_a_lazy_image_gives_its_real_source_and_keeps_src_as_written():
    html = '<p>春の庭<img src="blank.gif" data-src="sakura.jpg" alt="桜" width=640></p><img data-original="ume.jpg">'
    first, second = images_of(page(html))
    assert first == {
        "url": "http://site.test/d/sakura.jpg",
        "alt": "桜",
        "parent_text": "春の庭",
        "caption": "春の庭",
        "caption_source": "nearby",
        "width": 640,
        "height": None,
        "src": "blank.gif",
    }
    assert second["url"] == "http://site.test/d/ume.jpg"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<img><img src=''><img src=' '>", []),
        ("<img src=blank.gif><img src='data:,x'>", ["blank.gif", "data:,x"]),
        ("<img src=a.jpg data-lazy=true data-src='{{item.url}}' data-url=/article>", ["a.jpg"]),
        (
            "<img src=none.gif zoomfile=a.jpg><img src='data:,' data-url=b.jpg data-fallback-src=c.jpg>",
            ["a.jpg", "b.jpg"],
        ),
        ("<img src=s.jpg srcset='l.jpg 1200w, m.jpg 600w'>", ["l.jpg"]),
        ("<img src=s.jpg srcset='m.jpg 1.5x,l.jpg 2x, bad.jpg 9q'>", ["l.jpg"]),
        ("<img srcset='w_1,h_1/a.jpg, w_2,h_2/a.jpg 2x'>", ["w_2,h_2/a.jpg"]),
        ("<img srcset='data:image/gif;base64,AA 9w' data-src=a.jpg>", ["a.jpg"]),
        ("<img srcset='s.jpg 10w' data-srcset='l.jpg 900w'>", ["l.jpg"]),
        ("<picture><source srcset='l.webp 2000w'><img src=s.jpg srcset='m.jpg 800w'></picture>", ["l.webp"]),
        ("<picture><source srcset=a.webp type=image/webp><img src=a.jpg></picture>", ["a.jpg"]),
        ("<picture><source srcset=l.jpg media='(min-width: 800px)'><img src=s.jpg></picture>", ["l.jpg"]),
        ("<body><noscript><img src=a.jpg></noscript><img data-src=a.jpg>", ["a.jpg"]),
        ("<img src=blank.gif data-src=l.jpg alt=a><noscript><img src=s.jpg alt=a></noscript>", ["l.jpg"]),
        ("<img src='data:,' alt=a><noscript><img src=a.jpg alt=a></noscript>", ["a.jpg"]),
        ("<img src=a.jpg><noscript><img src=b.jpg></noscript>", ["a.jpg", "b.jpg"]),
        ("<img data-src=a.jpg><noscript><img src=count.gif width=1></noscript>", ["a.jpg", "count.gif"]),
        ("<img src=a.jpg><img src=a.jpg><template><img src=t.jpg></template>", ["a.jpg", "a.jpg"]),
    ],
)
def test_each_image_is_listed_once_by_its_largest_real_file(html, expected):
    assert images(html, "url") == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<figure>near<p><img src=a title=t></p><figcaption>fig</figcaption></figure>", ["fig"]),
        ("<figure><figure><img src=a></figure><figcaption>outer</figcaption></figure>", ["outer"]),
        ("<p>near<img src=a aria-label=aria title=t><img src=a title=t>", ["aria", "t"]),
        ("<img src=a aria-labelledby='y x gone'><p id=x>one<p id=y>two", ["two one"]),
        ("<p>near<a href=x title=link><img src=a></a>", ["link"]),
        ("<p>far</p><div><h3>Tea</h3><div><a><img src=a></a></div><p>300 yen</div>", ["Tea 300 yen"]),
        ("<p>near</p><div><script>code</script><img src=a></div>", ["near"]),
        ("<div><img src=a><p>one</p><img src=b><p>two</p></div>", ["one", "two"]),
        ("<div><p>one</p><img src=a><p>two</p><img src=b></div>", ["one", "two"]),
        ("<img src=a>one<br><img src=b>two", ["one", "two"]),
        ("<img src=a> one <img src=b> two", ["one", "two"]),
        ("Press <img src=a> or <img src=b> now", ["Press or now"] * 2),
        ("<p>Like this:<p><img src=a><p>Text<p><img src=b><p>Photo: me", ["Like this:", "Photo: me"]),
        ("<p>one<p><img src=a><h2>Next</h2><p><img src=b><p>two", ["one", "two"]),
        ("<table><tr><td><img src=a><td><img src=b><tr><td>one<td>two</table>", ["one", "two"]),
        ("<table><tr><td>one<td>two<tr><td><img src=a><td><img src=b></table>", ["one", "two"]),
        ("<table><tr><td><img src=a><td>one<tr><td><img src=b><td>two</table>", ["one", "two"]),
        ("<div><img src=a></div><main><h1>Top<br>more</h1>" + "<p>text" * 50, ["Top"]),
        ("<title>Page</title><img src=a>", ["Page"]),
        ("<img src=a>", [""]),
    ],
)
def test_the_caption_is_the_best_nearby_description(html, expected):
    assert images(html, "caption") == expected


def test_a_long_parent_gives_the_part_around_each_image():
    first, middle, last = images(f"<p><img src=a>{'前' * 3000}<img src=b>{'後' * 3000}<img src=c>", "parent_text")
    assert (first, middle, last) == ("前" * 1999 + "…", "…" + "前" * 999 + "後" * 999 + "…", "…" + "後" * 1999)


def test_indentation_does_not_count_towards_the_limit():
    assert images(f"<div>\n  <img src=a>{'a' * 1000}{' ' * 5000}{'b' * 999}\n</div>", "parent_text") == [
        "a" * 1000 + " " + "b" * 999
    ]


PIECES = ["<img src=a>", "<div>", "</div>", "<span>", "<br>", "<rt>", "<figure>", "<figcaption>", "<table><tr><td>"]
PIECES += ["<td>", "<tr>", "<noscript>", "<picture>", "<h2>", "<script>x</script>", "本", "a", "\n", " " * 2100]


@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join))
def test_a_short_parent_text_is_the_whole_text_however_the_page_nests(html):
    document = page(html.replace("<noscript>", "<b>"))
    expected = [tidy(text_of(image.parent)) for image in document.tree.select("img")]
    assert [tidy(image["parent_text"]) for image in images_of(document)] == expected


@pytest.mark.parametrize(
    "unit",
    ["<img src=a>word ", "<p><img src=a></p>", "<div><img src=a>word", "<div><img src=a>", "<span><img src=a>"],
)
def test_many_images_do_not_make_the_page_be_read_many_times(unit, monkeypatch):
    read = []
    for name in ("pieces_of", "text_of"):
        real = getattr(context_text, name)
        monkeypatch.setattr(
            context_text, name, lambda node, *rest, real=real: read.append(len(node.select("img"))) or real(node, *rest)
        )
    assert len(images_of(page(unit * 3000 + "end"))) == 3000
    assert sum(read) < 30 * 3000


@pytest.mark.parametrize(
    ("image_filter", "expected"),
    [
        (ImageFilter(min_width=100), ["wide", "plain", "icons/a.png", "silicon.png"]),
        (ImageFilter(min_height=100), ["plain", "icons/a.png", "silicon.png"]),
        (ImageFilter(icons=False), ["wide", "plain", "silicon.png"]),
    ],
)
def test_the_filter_judges_by_what_the_page_declares(image_filter, expected):
    html = "<img src=tiny width=16 height=16><img src=wide width=300px height=20><img src=plain width=50%>"
    assert images(html + "<img src=icons/a.png><img src=silicon.png>", "url", image_filter=image_filter) == expected


def test_wishes_come_from_the_meta_element_and_the_header():
    assert wishes_of(page('<meta name="Robots" content="index,NoImageAI">'), "noai") == ["noai", "noimageai"]
    assert wishes_of(page('<meta name="keywords" content="noai">'), "noindex") == []


@pytest.mark.skipif(not GIMP_MANUAL.is_dir(), reason="Debian's gimp-help-ja is not installed")
def test_the_japanese_gimp_manual():
    documents = [Document(URL, path.read_bytes()) for path in GIMP_MANUAL.glob("*.html")]
    found = [image for document in documents for image in images_of(document)]
    assert (len(documents), sum(len(links_of(document)) for document in documents), len(found)) == (685, 12529, 6889)
    assert sum(bool(tidy(image["caption"])) for image in found) >= 0.95 * len(found)
