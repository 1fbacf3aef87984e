"""Finds on a changed page the values that a field used to have."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice

from webharvest.extraction.records import matches
from webharvest.extraction.records.values import as_text
from webharvest.learning.fields import propose
from webharvest.learning.labels import label_of
from webharvest.learning.occurrences import Occurrence, ValueFinder, folded
from webharvest.learning.ranking import similarity
from webharvest.learning.repair.previous_values import texts_of
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage, shown, texts_beside
from webharvest.template.rules import FieldRule

_MAX_CONVERTED = 60
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_INLINE_LABEL = re.compile(r"([^\n:：]+)[:：] ?$")
_AFTER_VALUE = re.compile(r"\d |[|｜]|(?<=[^\x00-\x7f]) ")


def occurrences_of(finder: ValueFinder, field: FieldRule, value: str) -> list[Occurrence]:
    """Where the page has a text that the field converts to the value. Struck-out text does not count."""
    if field.type in ("url", "file"):
        return [each for each in finder.occurrences(value) if each.address or each.meta]
    if field.type in ("html", "markdown"):
        plain = matches.markup_text(value) if field.type == "html" else re.sub(r"!\[.*?\)|\]\(.*?\)", "*", value)
        words = [piece.strip() for piece in re.split(r"[*_#>`|\[\n\u2029\\]|^- ", plain) if re.search(r"\w", piece)]
        abridged = f"{words[0][:40]}...{words[-1][-40:]}" if len(words) > 1 else "".join(words)
        return [each for each in finder.occurrences(abridged) if each.node and each.text is None]
    occurrences = [*_converted(finder, field, value)] if field.convert or field.steps else []
    occurrences = occurrences or [each for each in finder.occurrences(value) if not _is_in_date(each)]
    return [each for each in occurrences if not (each.node and lineage(each.node)[0].closest("del, s, strike"))]


def _is_in_date(occurrence: Occurrence) -> bool:
    """Whether it is a number that a date or a time has by chance."""
    if occurrence.text is None or not occurrence.value.isdecimal():
        return False
    return not re.search(rf"(?<!\d)(?<!\d[-/:年月]){occurrence.value}(?!\d|[-/:年月]\d)", occurrence.text)


def _converted(finder: ValueFinder, field: FieldRule, value: str) -> Iterator[Occurrence]:
    if field.steps:
        bare = replace(field, locators=(), source="match")
        for element in dict.fromkeys(lineage(text)[0] for text in finder.texts):
            if value in texts_of(finder.scope.at(element).read(bare)):
                yield Occurrence(shown(element), element)
        return
    assert field.convert
    texts = (Occurrence(shown(node), node) for node in finder.texts)
    data = (each for each in finder.data if each.meta or each.attribute in ("datetime", "content"))
    for occurrence in (*texts, *data):
        with suppress(ValueError, ArithmeticError):
            if len(occurrence.value) < _MAX_CONVERTED and as_text(field.convert(occurrence.value)) == value:
                yield occurrence


def relocate(before: ValueFinder, now: ValueFinder, field: FieldRule, value: str) -> list[Occurrence]:
    """Where the changed page has its own value of a field that had `value` on an old one.

    That is after the same label, or at the same place in the structured data. In another version of the same page, it
    may also be the text of the same form that has taken the old one's place.
    """
    old, hints = occurrences_of(before, field, value), Hints(field.name, (value,))
    # A date converts from a whole line, in which only its own place shows the label.
    old = [*(each for each in before.occurrences(value) if field.convert and each.text and not _is_in_date(each)), *old]
    labels = (label_of(each.node, hints, limit=1.7) for each in old if each.node and not each.attribute)
    wanted = {folded(shown(label)).strip(":") for label in labels if label is not None}
    inline = (_INLINE_LABEL.search(each.text.partition(each.value)[0]) for each in old if each.text)
    # In a line of several values, the label comes after the one before.
    wanted |= {folded(words) for label in inline if label for words in (label[1], _AFTER_VALUE.split(label[1])[-1])}
    wanted.discard("")
    guesses = list(_after_labels(now, wanted))
    data = [each for each in old if each.meta]
    if proposal := propose(data, before.scope, [now.scope], hints):
        guesses += now.scope.values(proposal.locator)
    likely = (guess for guess in guesses if similarity(old[0].value, guess) > 0.45)
    found = next(filter(None, map(now.occurrences, likely)), [])
    return found or (_in_its_place(before, now, old) if before.scope.document.url == now.scope.document.url else [])


def _in_its_place(before: ValueFinder, now: ValueFinder, old: list[Occurrence]) -> list[Occurrence]:
    """The new text that differs from an old one only in its digits: the only one, or the only one at its place."""
    was = next((shown(each.node) for each in old if each.node and not each.attribute), "")
    old_texts, known = list(map(shown, before.texts)), set(map(shown, before.texts))
    nodes = [n for n in now.texts if shown(n) not in known and not lineage(n)[0].closest("del, s, strike")]
    alike = [node for node in nodes if _NUMBER.sub("0", shown(node)) == _NUMBER.sub("0", was)]
    if len(alike) > 1 and was in old_texts:
        blocks = SequenceMatcher(None, old_texts, list(map(shown, now.texts)), autojunk=False).get_opcodes()
        start, end = next(block[3:] for block in blocks if block[1] <= old_texts.index(was) < block[2])
        alike = [node for node in alike if node in now.texts[start:end]]
    return now.occurrences(shown(alike[0])) if len(alike) == 1 else []


def _after_labels(finder: ValueFinder, labels: set[str]) -> Iterator[str]:
    for node in finder.texts if labels else ():
        label, *rest = re.split("[:：]", shown(node), maxsplit=1)
        if folded(label) in labels:
            after: Sequence[str] = [*rest, *map(shown, islice(texts_beside(node, after=True), 2))]
            yield from islice(filter(None, (text.lstrip(":： ") for text in after)), 1)
