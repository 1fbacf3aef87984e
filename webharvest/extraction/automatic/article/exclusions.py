"""The lines that markup alone shows to be no main text: menus, comments, captions and notices laid over the page."""

import re
from collections.abc import Iterator

from webharvest.extraction.automatic.article.datelines import is_dateline
from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.layout import Box, Layout
from webharvest.extraction.automatic.article.roles import ROLES

_COMMENTS = re.compile(
    r"(?<![a-z])(?<!has-)(?<!with-)(?<!no-)comment(?!ary|aire-|ator|s?-(?:open|closed|enabled))|disqus"
)
_OVERLAY = re.compile(r"cookie|consent|gdpr|(?<![a-z])chat|newsletter")
# Chinese sites must show their licence numbers in the footer.
_LICENCE = re.compile("ICP[备证]|公网安备|网站标识码")
_COPYRIGHT = re.compile("版权所有|all rights reserved", re.IGNORECASE)
_NAVIGATION = re.compile(r"\W{0,2}(?:[上下]一[篇条则]|(?:当前|您.{0,5}的|您?现在|所在)位置)\W?[:：]")
_FOOTER_LINES, _FOOTER_SIZE = 12, 900
_SUSPECT = ROLES["comment"] | ROLES["caption"] | ROLES["dialog"] | ROLES["promotion"]
_LONGEST_CAPTION = 700
_PARAGRAPH = 100


def excluded_lines(layout: Layout, headline: int | None, declared: Declared) -> set[int]:
    """Each rule needs other text to remain, since a class can also be on a box around the whole article."""
    lines = layout.lines
    paragraphs = [n for n in range(headline or 0, len(lines)) if lines[n].size > _PARAGRAPH and lines[n].linked < 0.5]
    first_paragraph = paragraphs[0] if paragraphs else len(lines)
    excluded = {number for number, line in enumerate(lines) if not line.nodes or _NAVIGATION.match(line.text)}
    excluded.update(_footer(layout, headline or 0))
    done = 0
    for box in layout.boxes:
        if not box.roles & _SUSPECT or box.start < done or (headline is not None and box.start <= headline < box.end):
            continue
        names = f"{box.classes} {box.element.attr('id') or ''}".lower()
        if (
            (_COMMENTS.search(names) and box.start > first_paragraph and not declared.forum_signs)
            or (_OVERLAY.search(names) and _is_apart(box, headline, layout))
            or _is_caption(box, layout)
        ):
            excluded.update(range(box.start, box.end))
            done = box.end
    return excluded


def _footer(layout: Layout, headline: int) -> Iterator[int]:
    """Of the page's last lines: a copyright line, and the small box around a licence number."""
    lines = layout.lines
    for number in range(max(len(lines) - _FOOTER_LINES, headline + 1), len(lines)):
        line = lines[number]
        is_licence = line.size < _FOOTER_SIZE and _LICENCE.search(line.text)
        if is_licence or (line.size < 2 * _PARAGRAPH and _COPYRIGHT.search(line.text)):
            yield number
        box: Box | None = line.box
        while (
            is_licence
            and box
            and box.start > headline + 1 + is_dateline(lines[headline + 1])
            and layout.size(box) < _FOOTER_SIZE
        ):
            yield from range(box.start, box.end)
            box = box.parent


def _is_apart(box: Box, headline: int | None, layout: Layout) -> bool:
    """Whether a box is not what follows the headline, as the text of a newsletter or a cookie policy is."""
    if headline is None:
        return box.element.select_one("button, input, textarea") is not None and box.end - box.start < 15
    return box.end <= headline or layout.offsets[box.start] - layout.offsets[headline + 1] > _PARAGRAPH


def _is_caption(box: Box, layout: Layout) -> bool:
    if not box.roles & ROLES["caption"] or layout.size(box) > _LONGEST_CAPTION:
        return False
    around = box.parent.parent or box.parent if box.parent else box
    is_marked = box.tag == "figcaption" or "caption" in box.classes.lower()
    return is_marked and around.images > 0 and 2 * layout.size(box) < layout.offsets[-1]
