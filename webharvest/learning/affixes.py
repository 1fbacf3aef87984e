"""Proposes regular expressions that take a value out of a longer text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from webharvest.learning.selector_candidates import Hints

# Chinese and Japanese put no space between a value and the next label, so each of their characters is a token.
_TOKEN = re.compile(r"\d+|[^\W\d_\u3040-\u9fff]+|\s+|.")
_SEPARATOR = re.compile(r" [-–—/·»] |[|｜•] ?|_|[,，、;；] ?|[:：] ?")
# Seldom part of a value, so a surer end than the words after them.
_BARS = ("|", "｜", "•")
_MAX_TOKENS = 9
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, slots=True)
class PatternCandidate:
    """A regular expression whose last group is the value. A lower `cost` is more likely to hold on other pages."""

    regex: str
    cost: float
    # Begins with a label, and so can find its own line in a longer text.
    labelled: bool = False


def pattern_candidates(text: str, start: int, end: int, hints: Hints) -> list[PatternCandidate]:
    """Patterns that may match text[start:end], the cheapest first. The text has one line for each block."""
    value, before, after = text[start:end], text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
    lined = "\n" in text
    anything = r"[^\n]" if lined else "."
    shape = shape_of(value)
    found = []
    lefts = list(_prefixes(before, hints, is_last=not after))
    has_label = any(labelled for _, _, labelled in lefts)
    for left, left_cost, labelled in lefts:
        flag = "(?m)" * (lined and left.startswith("^"))
        cost = left_cost + 1.0 * bool(flag) + 1.5 * (has_label and not labelled)
        if not after:
            found.append(PatternCandidate(f"{flag}{left}({anything}+)", cost, labelled))
            if bar := next((bar for bar in _BARS if bar in before), None):
                found.append(PatternCandidate(rf"{flag}{left}([^{bar}\n]+)", cost + 0.1, labelled))
        for right, right_cost in _suffixes(after, hints, "(?m:$)" if lined else "$"):
            found.append(PatternCandidate(f"{flag}{left}({anything}+?){right}", cost + right_cost, labelled))
            if not before and not _LETTER.search(right):
                found.append(PatternCandidate(f"{flag}{left}({anything}+){right}", cost + right_cost + 0.3))
        if shape:
            found.append(PatternCandidate(f"{flag}{left}({shape})", cost + (0.1 if after else 0.4), labelled))
        elif after.startswith(" ") and " " not in value and (before or not value.isascii()):
            cost += 2.0 if value.isascii() and value.isalpha() else 0.45
            found.append(PatternCandidate(rf"{flag}{left}(\S+)", cost, labelled))
    if shape:
        found.append(PatternCandidate(shape, (0.6 if len(_TOKEN.findall(value)) > 3 else 1.3) + 1.0 * has_label))
        ends = ((right, cost) for right, cost in _suffixes(after, hints, "$") if cost < 1)
        found += [PatternCandidate(f"({shape}){right}", 0.4 + cost + 0.5 * has_label) for right, cost in ends]
    return sorted(dict.fromkeys(found), key=lambda cut: (cut.cost, len(cut.regex)))


def _prefixes(before: str, hints: Hints, *, is_last: bool) -> Iterator[tuple[str, float, bool]]:
    if not before:
        yield "^", 0.2, False
        return
    tokens = _TOKEN.findall(before)
    for count in range(1, min(len(tokens), _MAX_TOKENS) + 1):
        piece, whole = "".join(tokens[-count:]), count == len(tokens)
        if piece[0].isspace():
            continue
        if not _LETTER.search(piece):
            yield "^" * whole + _as_regex(piece), 0.3 if whole else 1.1 + 0.1 * count, False
        elif re.search(r"[:：】] ?\W?$", piece):
            begins = whole or not re.search(r"(?:[A-Za-z][ -]|[^\W\d_])$", before[: -len(piece)])
            is_stub = not begins and len(_LETTER.findall(piece)) < 2
            odd = is_stub or not _LETTER.match(piece) or re.search(r"[:：].*\w", piece)
            yield _as_regex(piece), 0.1 + 0.3 * (not begins) + 0.8 * bool(odd) - 0.5 * hints.names_field(piece), True
        elif not hints.repeats_value(piece):
            named = hints.names_field(piece)
            yield _as_regex(piece), (0.6 if whole else 1.0 + 0.05 * count) - 0.5 * named, named
    if (last := [*_SEPARATOR.finditer(before)][-1:]) and last[0].end() == len(before):
        separator = _as_regex(last[0][0])
        yield f"^.*{separator}", 0.9 if is_last and last[0][0].strip() in _BARS else 1.2, False
        if (count := before.count(last[0][0])) > 1:
            yield f"^(?:.*?{separator}){{{count}}}", 1.2 + 0.2 * count, False


def _suffixes(after: str, hints: Hints, end: str) -> Iterator[tuple[str, float]]:
    tokens = _TOKEN.findall(after)
    for count in range(1, min(len(tokens), _MAX_TOKENS) + 1):
        piece, whole = "".join(tokens[:count]), count == len(tokens)
        if piece[-1].isspace() and not _SEPARATOR.fullmatch(piece):
            continue
        if not _LETTER.search(piece):
            closes = piece.strip() in tuple(")）]］】」』》")
            if piece in ("'", '"'):
                yield piece + end, 0.3
                continue
            # What follows a separator or stands in brackets is often left out, and the mark with it.
            written = _as_regex(piece) if closes else f"(?:{_as_regex(piece)}|{end})"
            cost = 0.15 if piece.strip() in _BARS else 0.5 + 0.05 * count + 0.4 * (piece in ("-", ",", "."))
            yield written, 0.1 if closes else cost
            if piece in (";", " ("):
                yield rf"(?:;| \(|{end})", cost + 0.05
        elif not hints.repeats_value(piece):
            cost = 0.3 if whole or piece.endswith((":", "：")) else 0.6 + 0.03 * count
            # A remark in brackets is seldom on every page.
            yield _as_regex(piece), cost + 0.6 * piece.lstrip().startswith(("(", "（"))


def shape_of(value: str) -> str | None:
    """A pattern for values of the same form, or None unless the value is mostly digits."""
    if value.isdecimal() and len(value) > 6:
        # So long a number is a code, whose check digit may be a letter.
        return r"\d+(?:[A-Z]\b)?"
    if number := re.fullmatch(r"([^\w\s]?)\d+(?:[.,]\d+)*([^\d\s]{0,2})", value):
        return rf"{_as_regex(number[1])}\d+(?:[.,]\d+)*{_as_regex(number[2])}"
    if re.search(r"\d", value) and len(value) < 30 and not re.search(r"[A-Za-z]{2}|[^\W\d]{3}", value):
        return _as_regex(value)
    return None


def _as_regex(text: str) -> str:
    """The text as a pattern in which any number fits. `<>=&` are escaped, or it would be a pattern for markup."""
    text = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    text = re.sub(r"\d+", r"\\d+", text)
    return re.sub(r"""[<>]|=(?=["'])|&(?=\w+;)""", lambda found: rf"\x{ord(found[0]):02x}", text)
