import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.extraction.page.pages import page
from webharvest.extraction.page.text import BREAK, text_of, tidy

RAW = st.text(alphabet=f"a本“한。 \t\r\n\u3000\xa0{BREAK}")


def text(html, mode="collapse"):
    return tidy(text_of(page(f"<body>{html}").tree.select_one("body")), mode)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("a<b>b</b><!-- c -->d", "abd"),
        ("a<br>b<p>c</p>d<table><tr><td>e<td>f</table>", "a b c d e f"),
        ("a<script>1</script><style>2</style><template>3</template><iframe>4</iframe>b", "ab"),
        ("a<noembed>1</noembed><noframes>2</noframes><noscript>b</noscript>", "ab"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>字", "漢字"),
        ("<p>幅 <2cm</p>\0<p>次</p>", "幅 <2cm 次"),
        ("&nbsp;a\u3000\u2003b\n", "a b"),
        ("日本\n   語。\r\n「次」", "日本語。「次」"),
        ("他说\n“好”\n就走了", "他说“好”就走了"),
        ("日本 語", "日本 語"),
        ("日本\n<br>\n語", "日本 語"),
        ("日本\nGIMP\n語", "日本 GIMP 語"),
        ("한국어\n문장", "한국어 문장"),
        ("“a”\n“b”", "“a” “b”"),
        ("<div>" * 5000 + "deep", "deep"),
    ],
    ids=lambda value: value[:30],
)
def test_text_is_what_a_reader_sees(html, expected):
    assert text(html) == expected


def test_remove_leaves_no_white_space():
    assert text("<p>春 の\u3000庭</p><p>a b", "remove") == "春の庭ab"


def test_keep_gives_one_line_break_for_each_boundary():
    assert text("\n<div><p>a  b\tc</p>\n<p>d\n</p></div>e<br><br>f<br>", "keep") == "a  b\tc\nd\ne\nf"


def test_a_script_that_is_asked_for_gives_its_text():
    assert text_of(page("<script>var a</script>").tree.select_one("script")) == "var a"


@given(RAW, st.sampled_from(["collapse", "remove", "keep"]))
def test_tidying_changes_only_white_space_and_only_once(raw, mode):
    once = tidy(raw, mode)
    assert tidy(once, mode) == once
    assert "".join(once.split()) == "".join(raw.split())
    assert BREAK not in once
