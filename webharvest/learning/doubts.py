"""Finds the rows or pages in which a locator seems to read something else than in the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from webharvest.extraction.automatic.product.words import OLD_NAME
from webharvest.learning.labels import label_of, stem_of
from webharvest.learning.selector_candidates import Hints, words_of
from webharvest.learning.tree import child_towards, children_of, contains, shown, texts_in, wrappers_of
from webharvest.learning.type_inference import is_price
from webharvest.web.dom import Element

# Labels are slow to find, so only so many rows are compared by theirs.
_LABELS_COMPARED = 40


@dataclass(frozen=True, slots=True)
class Reading:
    """The element that a field reads in one row or page."""

    element: Element
    row: Element | None = None


def is_struck_out(element: Element) -> bool:
    """Whether the element is crossed out, or is named as a former price."""
    if element.closest("del, s, strike, [style*=line-through]"):
        return True
    names = (" ".join(words_of(f"{each.attr('class') or ''} {each.attr('id') or ''}")) for each in wrappers_of(element))
    return any(map(OLD_NAME.search, names))


def prices_in(row: Element) -> list[Element]:
    """The innermost elements whose whole text is a price."""
    found: list[Element] = []
    for element in row.select("*")[:200]:
        if len(element.text.strip()) < 25 and next(texts_in(element), None) and is_price([shown(element)]):
            found = [*(each for each in found if not contains(each, element)), element]
    return found


def cell_of(reading: Reading) -> tuple[int, int] | None:
    """In a table row: the number of its cells, and the index of the one that is read."""
    element, row = reading.element, reading.row
    if row is None or row.tag != "tr" or element == row or not contains(row, element):
        return None
    cells = children_of(row)
    return len(cells), next(index for index, cell in enumerate(cells) if cell == child_towards(row, element))


def doubts(readings: Sequence[Reading | None], name: str) -> dict[int, str]:
    """What the field called `name` seems to read instead of its value, by the index of the reading."""
    present = {index: each for index, each in enumerate(readings) if each}
    found = _other_labels(dict(list(present.items())[:_LABELS_COMPARED]))
    cells = {index: cell for index, each in present.items() if (cell := cell_of(each))}
    usual = dict(reversed([cell for cell, _ in Counter(cells.values()).most_common()]))
    found |= {index: "another column" for index, (count, cell) in cells.items() if usual[count] != cell}
    are_prices = any(is_price([shown(each.element)]) for each in list(present.values())[:3])
    if are_prices and not OLD_NAME.search(" ".join(words_of(name))):
        found |= {index: "a struck-out price" for index, each in present.items() if is_struck_out(each.element)}
    return found


def _other_labels(readings: dict[int, Reading]) -> dict[int, str]:
    labels = {}
    for index, each in readings.items():
        label = label_of(each.element, Hints(), 1.0)
        if label is not None and (each.row is None or contains(each.row, label)):
            labels[index] = stem_of(shown(label))
    for usual, count in Counter(labels.values()).most_common(1):
        if 2 * count > len(readings):
            return {index: f'the value of "{label}"' for index, label in labels.items() if label != usual}
    return {}
