"""The lines that markup alone shows to be no main text: menus, comments, captions and notices laid over the page."""

import re

from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.layout import Box, Layout
from webharvest.extraction.automatic.article.roles import ROLES

_COMMENTS = re.compile(
    r"(?<![a-z])(?<!has-)(?<!with-)(?<!no-)comment(?!ary|aire-|ator|s?-(?:open|closed|enabled))|disqus"
)
_OVERLAY = re.compile(r"cookie|consent|gdpr|(?<![a-z])chat|newsletter")
# What the last lines of a Chinese page must say by law, and a copyright line.
_IMPRINT = re.compile(
    r"ICP[备证]|公网安备|网站标识码|版权所有|^(?:主办|承办)(?:单位)?[:：].*(?:地址|承办|邮编)|(?i:all rights reserved)"
)
_FOOTER_LINES, _LONGEST_IMPRINT = 8, 200
_SUSPECT = ROLES["comment"] | ROLES["caption"] | ROLES["dialog"] | ROLES["promotion"]
_LONGEST_CAPTION = 700
_PARAGRAPH = 100


def excluded_lines(layout: Layout, headline: int | None, declared: Declared) -> set[int]:
    """Each rule needs other text to remain, since a class can also be on a box around the whole article."""
    lines = layout.lines
    paragraphs = [n for n in range(headline or 0, len(lines)) if lines[n].size > _PARAGRAPH and lines[n].linked < 0.5]
    first_paragraph = paragraphs[0] if paragraphs else len(lines)
    excluded = {number for number, line in enumerate(lines) if not line.nodes}
    for number in range(max(len(lines) - _FOOTER_LINES, (headline or 0) + 1), len(lines)):
        if len(lines[number].text) < _LONGEST_IMPRINT and _IMPRINT.search(lines[number].text):
            excluded.add(number)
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
