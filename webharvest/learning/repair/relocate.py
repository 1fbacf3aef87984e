"""Finds on a changed page the values that a field used to have."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from webharvest.extraction.records import matches
from webharvest.extraction.records.values import as_text
from webharvest.learning.fields import propose
from webharvest.learning.labels import label_of
from webharvest.learning.occurrences import Finder, Spot, folded
from webharvest.learning.ranking import likeness
from webharvest.learning.repair.previous_values import texts_of
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage, shown, texts_beside
from webharvest.template.rules import FieldRule

_MAX_CONVERTED = 60
_INLINE_LABEL = re.compile(r"([^\n:：]+)[:：] ?$")
_AFTER_VALUE = re.compile(r"\d |[|｜]|(?<=[^\x00-\x7f]) ")
_STRUCK = frozenset({"del", "s", "strike"})


def spots_of(finder: Finder, field: FieldRule, value: str) -> list[Spot]:
    """Where the page has a text that the field's steps and type make into the value. A struck-out one is past."""
    if field.type in ("url", "file"):
        return [spot for spot in finder.spots(value) if spot.address or spot.meta]
    if field.type in ("html", "markdown"):
        plain = matches.markup_text(value) if field.type == "html" else re.sub(r"!\[.*?\)|\]\(.*?\)", "*", value)
        words = [piece.strip() for piece in re.split(r"[*_#>`|\[\n\u2029\\]|^- ", plain) if re.search(r"\w", piece)]
        abridged = f"{words[0][:40]}...{words[-1][-40:]}" if len(words) > 1 else "".join(words)
        return [spot for spot in finder.spots(abridged) if spot.node and spot.text is None]
    spots = [*_converted(finder, field, value)] if field.convert or field.steps else []
    spots = spots or [spot for spot in finder.spots(value) if not _is_in_date(spot)]
    return [spot for spot in spots if not spot.node or _STRUCK.isdisjoint(each.tag for each in lineage(spot.node))]


def _is_in_date(spot: Spot) -> bool:
    """Whether it is a number that a date or a time has by chance."""
    if spot.text is None or not spot.value.isdecimal():
        return False
    return not re.search(rf"(?<!\d)(?<!\d[-/:年月]){spot.value}(?!\d|[-/:年月]\d)", spot.text)


def _converted(finder: Finder, field: FieldRule, value: str) -> Iterator[Spot]:
    if field.steps:
        bare = replace(field, locators=(), source="match")
        for element in dict.fromkeys(lineage(text)[0] for text in finder.texts):
            if value in texts_of(finder.scope.at(element).read(bare)):
                yield Spot(shown(element), element)
        return
    assert field.convert
    texts = (Spot(shown(node), node) for node in finder.texts)
    data = (spot for spot in finder.data if spot.meta or spot.attribute in ("datetime", "content"))
    for spot in (*texts, *data):
        with suppress(ValueError, ArithmeticError):
            if len(spot.value) < _MAX_CONVERTED and as_text(field.convert(spot.value)) == value:
                yield spot


def successor(before: Finder, now: Finder, field: FieldRule, value: str) -> list[Spot]:
    """Where the changed page has its own value of a field that had `value` on an old one.

    That is after the same label, or at the same place in the structured data.
    """
    old, hints = spots_of(before, field, value), Hints(field.name, (value,))
    # A date converts from a whole line, in which only its own place shows the label.
    old = [*(spot for spot in before.spots(value) if field.convert and spot.text and not _is_in_date(spot)), *old]
    labels = (label_of(spot.node, hints, limit=1.7) for spot in old if spot.node and not spot.attribute)
    wanted = {folded(shown(label)).strip(":") for label in labels if label is not None}
    inline = (_INLINE_LABEL.search(spot.text.partition(spot.value)[0]) for spot in old if spot.text)
    # In a line of several values, the label comes after the one before.
    wanted |= {folded(words) for label in inline if label for words in (label[1], _AFTER_VALUE.split(label[1])[-1])} - {
        ""
    }
    guesses = list(_after_labels(now, wanted))
    data = [spot for spot in old if spot.meta]
    if proposal := propose(data, before.scope, [now.scope], hints):
        guesses += now.scope.values(proposal.locator)
    likely = (guess for guess in guesses if likeness(old[0].value, guess) > 0.45)
    return next(filter(None, map(now.spots, likely)), [])


def _after_labels(finder: Finder, labels: set[str]) -> Iterator[str]:
    for node in finder.texts if labels else ():
        label, *rest = re.split("[:：]", shown(node), maxsplit=1)
        if folded(label) in labels:
            after: Sequence[str] = [*rest, *map(shown, islice(texts_beside(node, after=True), 2))]
            yield from islice(filter(None, (text.lstrip(":： ") for text in after)), 1)
