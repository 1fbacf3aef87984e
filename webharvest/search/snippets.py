"""Cuts from a text the passage that shows why it was found."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

# The module `re` takes milliseconds to compile each use of UNSPACED.
import regex

from webharvest.search.tokens import UNSPACED, fold
from webharvest.values.printable import one_line

_BEFORE, _LENGTH = 40, 160
# A long text is folded piece by piece, until a term is found.
_PIECE, _OVERLAP = 2000, 200
_SPACED_LETTER = rf"(?![{UNSPACED}])[^\W_]"
_PARTS = regex.compile(rf"([{UNSPACED}]+)|((?:{_SPACED_LETTER})+)")


class Snippet(NamedTuple):
    text: str
    # The start and end of each place in `text` that has a term.
    marks: tuple[tuple[int, int], ...]


def pattern_of(terms: list[str]) -> regex.Pattern[str]:
    """Finds the terms in folded text, as the index does. Longer terms come first."""
    return regex.compile("|".join(filter(None, map(_term_pattern, sorted(terms, key=len, reverse=True)))) or "(?!)")


def snippet_of(text: str, pattern: regex.Pattern[str]) -> Snippet:
    """The passage at the first term, or else the start of the text. It keeps the characters as they are written."""
    first, last = _first_match(text, pattern)
    start = max(0, first - _BEFORE)
    end = max(start + _LENGTH, last)
    shown = ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")
    return Snippet(shown, tuple(_written_span(shown, found) for found in pattern.finditer(fold(shown))))


def _term_pattern(term: str) -> str:
    parts = _PARTS.findall(term)
    if not parts:
        return ""
    start = f"(?<!{_SPACED_LETTER})" if parts[0][1] else ""
    end = "" if not parts[-1][1] else f"(?:{_SPACED_LETTER})*" if term.endswith("*") else f"(?!{_SPACED_LETTER})"
    return start + r"[\W_]*".join(regex.escape(run or word) for run, word in parts) + end


def _first_match(text: str, pattern: regex.Pattern[str]) -> tuple[int, int]:
    for start in range(0, len(text), _PIECE):
        piece = text[start : start + _PIECE + _OVERLAP]
        if found := pattern.search(fold(piece)):
            first, last = _written_span(piece, found)
            return start + first, start + last
    return 0, 0


def _written_span(text: str, found: regex.Match[str]) -> tuple[int, int]:
    """Where a match in the folded text is in `text`. Folding can change the length."""

    def folded_length(length: int) -> int:
        return len(fold(text[:length]))

    lengths = range(len(text) + 1)
    start = bisect_left(lengths, found.start() + 1, key=folded_length) - 1
    return start, max(start + 1, bisect_right(lengths, found.end(), key=folded_length) - 1)
