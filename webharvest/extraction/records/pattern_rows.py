"""Keeps the matches of a record's pattern to their own rows, and notices rows that it missed."""

import re
from collections.abc import Iterator
from functools import cache

from webharvest.extraction.page.text import tidy
from webharvest.extraction.records.matches import markup_text
from webharvest.template.patterns import Pattern, RegexMatch

_CONTAINERS = {"li": "ul|ol", "tr": "table"}
_COMMENT_OR_RAW_TEXT = re.compile(
    r"<(script|style|textarea)\b.*?(?:</\1|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<!(?=--).*?(?:-->|\Z)", re.I | re.S
)
_ROW_END = re.compile(r"</(?:li|tr)\s*>", re.I)
_LIST_END = re.compile(r"</(?:ul|ol|tbody|table)\b", re.I)
_LIST_START = re.compile(r"<(?:ul|ol|tbody|table)\b[^>]*>\s*", re.I)


def without_commented_markup(source: str) -> str:
    """The source with spaces in place of each comment that holds tags. All else stays where it is."""

    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0]) if found[0].endswith("-->") and "<" in found[0][1:] and not found[1] else found[0]

    return _COMMENT_OR_RAW_TEXT.sub(blank, source) if "<!--" in source else source


def match_rows(pattern: Pattern, text: str) -> tuple[list[RegexMatch], list[str]]:
    """The matches that are rows, and the texts of the rows among them that lack a part."""
    matches = pattern.matches(text)
    if len(pattern.groups) < 2:
        return matches, []
    rows: list[RegexMatch] = []
    missed: dict[int, int] = {}
    for first in matches:
        match: RegexMatch | None = first
        while match and (end := _overrun(pattern, match, text)):
            # A greedy pattern fits its own row as well; one that borrowed does not.
            if own := pattern.search(text, match.start(), end):
                rows.append(own)
            else:
                missed[match.start()] = end
            match = pattern.search(text, end, first.end())
        if match:
            rows.append(match)
    if pattern.row_tag and rows:
        missed |= _unmatched_siblings(pattern.row_tag, rows, text)
    pieces = (text[start:end] for start, end in sorted(missed.items()))
    return rows, [words for piece in pieces if "<th" not in piece.lower() and (words := tidy(markup_text(piece)))]


@cache
def _tags(tag: str) -> re.Pattern[str]:
    return re.compile(rf"<(/?)({tag}|{_CONTAINERS.get(tag, tag)})\b[^>]*>?", re.I)


def _row_end(tag: str, text: str, start: int, limit: int) -> int | None:
    """Where the element at `start` ends, if that is before `limit`. Items and table rows need no end tag."""
    depth, search = 0, _tags(tag).search
    while found := search(text, start + 1, limit):
        start = found.end() - 1
        is_row = found[2].lower() == tag
        if not depth and (found[1] or (is_row and tag in _CONTAINERS)):
            return found.end() if found[1] and is_row else found.start()
        if not is_row or tag not in _CONTAINERS:
            depth += -1 if found[1] else 1
    return None


def _overrun(pattern: Pattern, match: RegexMatch, text: str) -> int | None:
    """The end of the match's first row, if the match went on into what is not its own."""
    if pattern.beginnings:
        return None
    start, stop = match.span()
    if pattern.row_tag:
        end = _row_end(pattern.row_tag, text, start, stop)
    else:
        found = _ROW_END.search(text, start, stop)
        end = found.end() if found and not _ROW_END.search(pattern.written) else None
    if end is None or end == stop or not text[end:stop].strip():
        return None
    left_list = pattern.row_tag in _CONTAINERS and _LIST_END.search(text, end, stop)
    if left_list and not _LIST_END.search(pattern.written):
        return end
    return end if pattern.search(text, end, stop) else None


def _unmatched_siblings(tag: str, rows: list[RegexMatch], text: str) -> dict[int, int]:
    """The spans of the elements like the rows that stand next to a row, or next to such an element."""
    opening = text[rows[0].start() : text.find(">", rows[0].start())]
    if tag not in _CONTAINERS and "class" not in opening:
        return {}
    begins = re.compile(rf"<{tag}\b" if tag in _CONTAINERS else re.escape(opening), re.I)
    missed: dict[int, int] = {}
    previous = None
    for row in (*rows, None):
        start, stop = previous.end() if previous else 0, row.start() if row else len(text)
        # If the first row opens its list, nothing before it can be a missed row.
        opens_list = not previous and _LIST_START.fullmatch(text, max(text.rfind("<", 0, stop), 0), stop)
        if not opens_list and begins.search(text, start, stop):
            for run in _runs(tag, begins, text, start, stop):
                after = previous and _row_end(tag, text, previous.start(), run[0][0] + len(tag) + 2)
                if (after and not text[after : run[0][0]].strip()) or (row and not text[run[-1][1] : stop].strip()):
                    missed.update(run)
        previous = row
    return missed


def _runs(tag: str, begins: re.Pattern[str], text: str, start: int, stop: int) -> Iterator[list[tuple[int, int]]]:
    """Runs of such elements with only white space between them."""
    run: list[tuple[int, int]] = []
    while found := begins.search(text, start, stop):
        if run and text[start : found.start()].strip():
            yield run
            run = []
        if (end := _row_end(tag, text, found.start(), stop + len(tag) + 2)) is None:
            break
        run.append((found.start(), end))
        start = end
    if run:
        yield run
