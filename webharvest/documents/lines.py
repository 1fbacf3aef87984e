"""Joins the lines of a printed page where the margin has cut a Chinese or Japanese sentence."""

import re
from collections.abc import Sequence
from itertools import pairwise

_LETTER = "\u2e80-\u2fdf\u3005-\u3007\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_OPEN_END = re.compile(f"[{_LETTER}，、]")
_START = re.compile(f"(?![一二三四五六七八九十]+、|第[一二三四五六七八九十百]+[章条條节節])[{_LETTER}，。、；：）」]")
# Wide letter spacing reads as a space after each character. Any other space between two of them parts a table's cells.
_SPACED_OUT = re.compile(f"(?<!\\S)(?:[{_LETTER}] ){{3,}}[{_LETTER}](?!\\S)")
_CELLS = re.compile(f"[{_LETTER}] +[{_LETTER}]")
_SHORTEST_FULL_LINE = 10
# An indented line is still a full one.
_FULL = 0.75


def join_wrapped(lines: Sequence[str]) -> str:
    """The text of one page. A line runs on if it is about as long as the long lines and ends within a sentence."""
    lines = [_SPACED_OUT.sub(lambda found: found[0][::2], line.strip()) for line in lines if line.strip()]
    if not lines:
        return ""
    usual = sorted(map(_width, lines))[len(lines) * 3 // 4]
    full = max(_SHORTEST_FULL_LINE * 2, usual * _FULL)
    pieces = [lines[0]]
    for line, following in pairwise(lines):
        runs_on = _OPEN_END.match(line[-1]) and _START.match(following) and _width(line) >= full
        pieces.append(following if runs_on and not _CELLS.search(line) else f"\n{following}")
    return "".join(pieces)


def _width(line: str) -> int:
    """In columns. The characters that take three bytes in UTF-8 are mostly the wide ones."""
    return (len(line) + len(line.encode(errors="replace"))) // 2
