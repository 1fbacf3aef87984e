import pytest

from tests.extraction.page.pages import images

LONG = "A sentence of the article that is far too long to be the label of a button."


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('text<br><img src=a><br><span class="caption">第一七圖 勾玉</span>', [("第一七圖 勾玉", "class")]),
        ("<figure><img src=a><figcaption>Tram</figcaption></figure>", [("Tram", "figcaption")]),
        ("<div><figure><img src=a><b>6 images</b></figure><figcaption>Tram</figcaption></div>", [("Tram", "class")]),
        (
            '<div class="wp-caption"><a><img src=a title=t></a><p class="wp-caption-text">Tram</div>',
            [("Tram", "class")],
        ),
        ('<div><p class="photoCaption">Tram</p><img src=a></div><p>Next', [("Tram", "class")]),
        ('<img src=a title=t><img src=b><p class="caption">Tram', [("t", "title"), ("Tram", "class")]),
        ('<img src=a><p class="caption">Tram</p><img src=b title=t>', [("Tram", "class"), ("t", "title")]),
        (f'<img src=a><p>{LONG}<p class="caption">Table 1', [(f"{LONG} Table 1", "nearby")]),
        ('<img src=a aria-label="Tram">', [("Tram", "aria")]),
        ('<p><a title="image"><img src=a></a>Tram', [("Tram", "nearby")]),
        ("<img src=a>", [("", "")]),
        (
            '<figure><img src=a><figcaption>Tram <i class="credit">Ann</i><button>More</button>',
            [("Tram", "figcaption")],
        ),
        ("<figure><img src=a><figcaption>Tram <span>© Ann</span>", [("Tram", "figcaption")]),
        ("<figure><img src=a><figcaption><span>© Ann</span>", [("© Ann", "figcaption")]),
        ("<figure><img src=a><figcaption><b>Photo:</b> a tram", [("Photo: a tram", "figcaption")]),
        ("<div><a><img src=a><p>Photograph: Ann</p></a><div><h3>Tram</h3><p>$5</div></div>", [("Tram", "nearby")]),
    ],
)
def test_a_caption_comes_with_its_source(html, expected):
    assert list(zip(images(html, "caption"), images(html, "caption_source"), strict=True)) == expected


@pytest.mark.parametrize(
    "html", ["<figure><img src=a><figcaption>A tram. © Ann Lee", "<div><img src=a><p>A tram.<p>Photo: Ann Lee</div>"]
)
def test_a_credit_at_the_end_is_left_out(html):
    assert images(html, "caption") == ["A tram."]
