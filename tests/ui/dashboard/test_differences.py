from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from webharvest.ui.dashboard.differences import differences

LINES = st.lists(st.text("ab1 <梅", min_size=1, max_size=6), min_size=1, max_size=5)


def side(shown, left_out, lines_left_out):
    lines = shown.xpath(f"p[not(@class='{lines_left_out}')]")
    return ["".join(line.xpath(f".//text()[not(parent::{left_out})]")) for line in lines]


@given(LINES, LINES)
def test_both_texts_can_be_read_back_from_their_differences(old, new):
    markup = differences("\n".join(old), "\n".join(new))
    assert (markup is None) == (old == new)
    if markup:
        shown = html.fromstring(markup)
        assert (side(shown, "ins", "added"), side(shown, "del", "removed")) == (old, new)


def test_a_long_page_shows_only_the_lines_around_a_change():
    lines = [f"line {n}" for n in range(50_000)]
    shown = html.fromstring(differences("\n".join(lines), "\n".join(lines).replace("line 30000\n", "line 7\n")))
    assert shown.xpath("//del/text() | //ins/text()") == ["30000", "7"]
    assert shown.xpath("p[@class='skipped']/text()") == ["29,996 unchanged lines", "19,995 unchanged lines"]
