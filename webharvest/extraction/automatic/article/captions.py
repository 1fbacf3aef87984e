"""Captions among the lines of the text. Most are known by their place below an image, and by their style."""

import re
from collections.abc import Sequence

from webharvest.extraction.automatic.article.layout import Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES

_CREDIT = re.compile(
    r"(?:^|[.(（|] ?)(?:©|(?:photo(?:graph)?|image|picture|foto|bild)(?: credit)?(?::| by\b| courtesy))"
    r"|^(?:[图圖][为為]|[资資]料[图圖]|[▲△↑])|(?:[ /／][摄攝]影?|供[图圖]|[图圖][/／]\w+|[=＝]\w*(?:撮影|提供))[)）]?$",
    re.IGNORECASE,
)
_CENTRED = "center, [align=center i], [class*=center i], [style*=text-align i][style*=center i]"
_LONGEST = 300


def captions(layout: Layout, text: Sequence[int]) -> set[int]:
    """The numbers of the lines of the text that are captions."""
    lines = layout.lines
    found = {number for number in text if lines[number].size < _LONGEST and _is_marked(lines[number])}
    below = [n for n in layout.below_images.intersection(text) if lines[n].size < _LONGEST and _is_plain(lines[n])]
    if below:
        paragraph = max((lines[number] for number in text), key=lambda line: line.size)
        found.update(n for n in below if _CREDIT.search(lines[n].text) or _is_set_apart(lines[n], paragraph))
    return found


def _is_marked(line: Line) -> bool:
    """Whether a line is in a <figcaption>. That of a quotation names the speaker, and is part of the text."""
    box = line.box if line.box.tag == "figcaption" else line.box.parent
    if box is None or box.tag != "figcaption":
        return False
    return not (box.parent and box.parent.element.select_one("blockquote"))


def _is_plain(line: Line) -> bool:
    """Whether a line is no heading, list item or cell, beside which an image is often an icon."""
    box = line.box
    return box.tag in ("p", "div", "figure", "center") and line.bold < 0.5 and box.element.closest("li") is None


def _is_set_apart(line: Line, paragraph: Line) -> bool:
    # In some texts every paragraph is centred or in italics. Outside running text, so are slogans.
    style = _style(line) - _style(paragraph)
    outer = line.box.parent or line.box
    is_in_text = paragraph.box in (line.box, outer) or paragraph.box.parent in (outer, outer.parent)
    return bool(style if is_in_text else style - {"italic", "centred"})


def _style(line: Line) -> set[str]:
    """The ways in which a line is set apart as captions are."""
    box = line.box
    frames = (each for each in (box, box.parent) if each and each.images and each.end - each.start <= 2)
    signs = {
        "italic": line.italic > 0.9,
        "centred": box.element.matches(_CENTRED),
        "named": (line.roles | box.roles) & ROLES["caption"],
        "framed": any(each.roles & ROLES["media"] for each in frames),
    }
    return {name for name, is_shown in signs.items() if is_shown}
