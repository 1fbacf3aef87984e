"""A result with its doubts, and the lines around an article in which its date and authors are looked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from webharvest.extraction.automatic.article.datelines import DATE, is_brief, is_entry_footer, is_only_date, split_date
from webharvest.extraction.automatic.article.layout import Box, Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES
from webharvest.extraction.automatic.article.threads import Post
from webharvest.web.dom import Element

T = TypeVar("T")

_OTHER_MATTER = ROLES["comment"] | ROLES["related"] | ROLES["footer"] | ROLES["caption"]
_BYLINE = ROLES["author"] | ROLES["details"]
_LINES_ABOVE, _LINES_BELOW, _LINES_AFTER, _LINES_TO_FOOTER = 4, 25, 5, 30
_OTHER_ARTICLE = ROLES["related"] | ROLES["teaser"] | ROLES["sidebar"] | ROLES["article_tag"] | ROLES["caption"]
_LABEL_LENGTH = 12


@dataclass(frozen=True, slots=True)
class Finding(Generic[T]):
    value: T | None
    # Why there is no value, if the page has something that might have been one.
    doubt: str | None = None


class Position(Enum):
    BELOW_HEADLINE = auto()
    ABOVE_HEADLINE = auto()
    AFTER_TEXT = auto()
    # A date alone, at the end of a notice.
    SIGNATURE = auto()
    # A line with a date, after the buttons and boxes that follow the text.
    ENTRY_FOOTER = auto()
    FIRST_POST = auto()


@dataclass(frozen=True, slots=True)
class Nearby:
    line: Line
    position: Position
    # In lines, from the headline or the end of the text.
    distance: int
    # The line before, if it is short enough to be this one's label, as in a table of details.
    label: str
    # The roles of the line and of the small boxes around it.
    roles: int
    # The date that begins in this line, if it is spread over several elements.
    split_date: str

    @property
    def parents(self) -> list[Element]:
        """The elements that directly hold the line's text."""
        return [parent for node in self.line.nodes if type(parent := node.parent) is Element]


def lines_near(layout: Layout, headline: range | None, text: Sequence[int]) -> list[Nearby]:
    """The brief lines around the headline and at the ends of the text, without those of comments and teasers."""
    lines = layout.lines
    if not headline and not text:
        return []
    top, below = (headline.start, headline.stop) if headline else (text[0], text[0])
    # The first lines of the text may still be a summary, with the dateline after it.
    long_lines = [number for number in text if number >= below and not is_brief(lines[number])][:3]
    stop = min(below + _LINES_BELOW, long_lines[-1] if long_lines else len(lines), len(lines))
    end = text[-1] + 1 if text else stop
    in_text = set(text)
    places = [(n, Position.BELOW_HEADLINE, n - below) for n in range(below, stop)]
    places = [place for place in places if place[0] not in in_text or place[2] < 2]
    above = _LINES_ABOVE if headline else 2 * _LINES_ABOVE
    places += [(n, Position.ABOVE_HEADLINE, top - n) for n in range(top - 1, max(-1, top - 1 - above), -1)]
    # Government notices begin with a table of details.
    places += [
        (n, Position.ABOVE_HEADLINE, top - n)
        for n in range(top - 1 - above, max(0, top - _LINES_BELOW), -1)
        if "发布日期" in (lines[n - 1].text[:6] + lines[n].text[:6]).replace(" ", "")
    ]
    places += [(n, Position.AFTER_TEXT, n - end) for n in range(end, min(len(lines), end + _LINES_AFTER))]
    places += [(n, Position.SIGNATURE, (end - n) // 3) for n in text[-8:] if is_only_date(lines[n].text)]
    anchors = [top, *text[:1], *text[-1:]]
    found = []
    for number, position, distance in places:
        line = lines[number]
        roles = _own_roles(line, anchors) if is_brief(line) else None
        if roles is None or (roles & ROLES["comment"] and not headline):
            continue
        is_first = position is Position.BELOW_HEADLINE and distance < 2
        if is_first or roles & _BYLINE or not roles & _OTHER_MATTER:
            found.append(_nearby(layout, number, position, distance, roles))
    taken = {each.line for each in found}
    for number in _entry_footer(layout, top, text):
        roles = None if lines[number] in taken else _own_roles(lines[number], anchors)
        if roles is not None and not roles & _OTHER_ARTICLE:
            found.append(_nearby(layout, number, Position.ENTRY_FOOTER, number - end, roles))
    return found


def lines_of_post(layout: Layout, post: Post) -> list[Nearby]:
    """The brief lines around the body of a thread's first post. The member's own dates are farther from it."""
    body = post.body
    before = range(max(post.whole.start, body.start - _LINES_BELOW), body.start)
    places = [(n, body.start - n) for n in before]
    places += [(n, n - body.end + _LINES_ABOVE) for n in range(body.end, min(post.whole.end, body.end + _LINES_AFTER))]
    return [_nearby(layout, n, Position.FIRST_POST, distance, 0) for n, distance in places if is_brief(layout.lines[n])]


def _nearby(layout: Layout, number: int, position: Position, distance: int, roles: int) -> Nearby:
    lines, line = layout.lines, layout.lines[number]
    before = lines[number - 1].text if number and len(lines[number - 1].text) <= _LABEL_LENGTH else ""
    leaf = lines[number : number + 3] if len(line.text) <= _LABEL_LENGTH else [line]
    may_be_split = any("20" in each.text or "19" in each.text for each in leaf) and not DATE.search(line.text)
    return Nearby(line, position, distance, before, roles, split_date(leaf) if may_be_split else "")


def _entry_footer(layout: Layout, top: int, text: Sequence[int]) -> Iterator[int]:
    """The lines with a date that follow the text, in the box that has both the headline and the text."""
    if not text:
        return
    lines, box = layout.lines, layout.lines[text[-1]].box
    while box.parent and box.start > top:
        box = box.parent
    for number in range(text[-1] + 1, min(box.end, text[-1] + 1 + _LINES_TO_FOOTER)):
        line = lines[number]
        # The headline of another article.
        if line.box.tag in ("h1", "h2", "h3") and line.linked > 0.9:
            return
        if is_entry_footer(line) or (is_brief(line) and DATE.search(line.text)):
            yield number


def _own_roles(line: Line, anchors: list[int]) -> int | None:
    """The roles of the boxes around a line that hold no part of the article. None in a comment or a teaser."""
    roles = line.roles
    box: Box | None = line.box
    while box and not any(box.start <= anchor < box.end for anchor in anchors):
        if box.roles & ROLES["comment"] and not box.roles & ROLES["details"]:
            return None
        if box.tag == "li" and 0.4 < line.linked < 1 and line.size > 40 and not box.roles & ROLES["author"]:
            return None
        roles |= box.roles
        box = box.parent
    return roles
