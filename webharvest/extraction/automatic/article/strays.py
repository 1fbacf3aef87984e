"""Removes what the model sometimes takes for main text: a player's controls, a next article, small print."""

import re

from webharvest.extraction.automatic.article.datelines import is_dateline
from webharvest.extraction.automatic.article.layout import Box, Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES

_PLAYER = re.compile(r"(?:video|audio|media|jw|xg)[-_]?player|video-js|player[-_]?(?:control|wrap|container)", re.I)
# What Chinese news platforms add below every article.
_SMALL_PRINT = re.compile(
    r"\W*(?:(?:[责責]任?)?[编編][辑輯]?\s?[:：]|(?:平台|免责|特别)声明[:：]|以上内容.{0,12}为|(?:推荐|相关|延伸)阅读[:：])"
    r"|[\W\d]*(?:上一[页頁][\W\d]*)?下一[页頁]\W*$"
)
_CONTROL_SIZE = 100
_DATELINE_WITHIN = 4


def without_strays(layout: Layout, numbers: list[int], headline: int | None) -> list[int]:
    """The numbers of the main text's lines, without such lines. All stay if none would be left."""
    lines = layout.lines
    end = len(lines) if headline is None else _next_article(layout, headline)
    players = [_with_frame(box, headline) for box in layout.boxes if _is_player(box)]
    controls = {number for box in players for number in range(box.start, box.end)}
    kept = [n for n in numbers if n < end and not (n in controls and lines[n].size < _CONTROL_SIZE)]
    while kept and _SMALL_PRINT.match(lines[kept[-1]].text):
        kept.pop()
    return kept or numbers


def _is_player(box: Box) -> bool:
    return bool(box.roles & ROLES["media"] and _PLAYER.search(box.classes)) and not box.element.select_one("h1")


def _with_frame(box: Box, headline: int | None) -> Box:
    """The player with the boxes around it that are also named for video, and have its title and more buttons."""
    while (outer := box.parent) and "video" in outer.classes and headline is not None and outer.start > headline:
        if outer.roles & (ROLES["article"] | ROLES["body"]):
            break
        box = outer
    return box


def _next_article(layout: Layout, headline: int) -> int:
    """The line at which a page that scrolls without end has another main heading like the first, with its own date."""
    lines, first = layout.lines, layout.lines[headline]
    if first.box.tag == "h1" and first.box.classes:
        for number in range(first.box.end, len(lines)):
            after = lines[number + 1 : number + 1 + _DATELINE_WITHIN] if _is_like(lines[number], first) else ()
            if any(map(is_dateline, after)):
                return number
    return len(lines)


def _is_like(line: Line, headline: Line) -> bool:
    return line.box.tag == "h1" and line.box.classes == headline.box.classes and line.text != headline.text
