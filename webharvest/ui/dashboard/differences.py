"""Shows what differs between two texts, line by line and within a line."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

from webharvest.export.cells import counted
from webharvest.export.markup import Markup, tag
from webharvest.export.pieces import note, short

_CONTEXT = 2
_MOST_SHOWN = 600
# Matching takes time with the square of the length. Longer stretches are shown as removed and added whole.
_MOST_MATCHED_LINES = 3000
_MOST_MATCHED_WORDS = 200
_LONGEST_LINE = 4000
_WORDS = re.compile(r"[A-Za-zÀ-ɏ]+|\d+(?:[.,]\d+)*|.", re.DOTALL)


def differences(old: str, new: str) -> Markup | None:
    """None if the texts are equal."""
    if old == new:
        return None
    shown = list(islice(_lines(old.split("\n"), new.split("\n")), _MOST_SHOWN + 1))
    if len(shown) > _MOST_SHOWN:
        shown[-1] = note(f"Only the first {_MOST_SHOWN} lines are shown")
    return tag("div", shown, class_="differences")


def _stretches(old: Sequence[str], new: Sequence[str], most: int) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    """Cuts both into stretches that belong together. Some pairs are equal."""
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while start + end < shorter and old[-1 - end] == new[-1 - end]:
        end += 1
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    yield old[:start], new[:start]
    if max(len(before), len(after)) > most:
        yield before, after
    else:
        for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            yield before[old_start:old_end], after[new_start:new_end]
    yield old[len(old) - end :], new[len(new) - end :]


def _lines(old: list[str], new: list[str]) -> Iterator[Markup]:
    for before, after in _stretches(old, new, _MOST_MATCHED_LINES):
        if before == after:
            if (hidden := len(before) - 2 * _CONTEXT) > 1:
                yield from map(_unchanged, before[:_CONTEXT])
                yield tag("p", counted(hidden, "unchanged line"), class_="skipped")
                before = before[-_CONTEXT:]
            yield from map(_unchanged, before)
        elif len(before) == len(after):
            for one, other in zip(before, after, strict=True):
                yield from [tag("p", _words(one, other), class_="changed")] if one != other else ()
        else:
            yield from (tag("p", tag("del", short(line, _LONGEST_LINE)), class_="removed") for line in before)
            yield from (tag("p", tag("ins", short(line, _LONGEST_LINE)), class_="added") for line in after)


def _unchanged(line: str) -> Markup:
    return tag("p", short(line, 300))


def _words(old: str, new: str) -> Iterator[str]:
    for before, after in _stretches(_WORDS.findall(old), _WORDS.findall(new), _MOST_MATCHED_WORDS):
        if before == after:
            text = "".join(before)
            yield short(text if len(text) <= 400 else f"{text[:200]} … {text[-200:]}", _LONGEST_LINE)
        else:
            yield from (
                tag(name, short("".join(w), _LONGEST_LINE)) for name, w in (("del", before), ("ins", after)) if w
            )
