"""Finds where a value occurs on a page: in its text, attributes, links or structured data."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from heapq import nlargest
from itertools import islice
from typing import Any
from unicodedata import normalize

from webharvest.extraction.page.text import BLOCKS, UNREAD, text_of, tidy
from webharvest.extraction.records import matches
from webharvest.learning.evaluation import Scope
from webharvest.learning.tree import common_ancestor, is_read, lineage, shown
from webharvest.values.tables import ColumnType
from webharvest.web.dom import Element, Node, Text

_MAX_OCCURRENCES = 400
_MAX_PATH = 4
_MAX_COMPARED = 200
_VALUE_ATTRIBUTE = re.compile(r"title|alt|content|value|datetime|class|label|aria-label|data-[a-z0-9-]+")
_LOOK_ALIKES = str.maketrans("‘’“”–—−", "''\"\"---", "\u200b\u200e\u200f\ufeff\xad")


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A node, one of an element's attributes, or a `meta` path. `value` is spelt as it is there."""

    value: str
    node: Node | None = None
    attribute: str | None = None
    meta: str | None = None
    # The longer text of which the value is a part, with a line for each block.
    text: str | None = None
    # The value is the address that the element links to or shows.
    address: bool = False

    @property
    def kind(self) -> ColumnType:
        return "url" if self.address else "text"

    @property
    def is_heading(self) -> bool:
        """Whether it is in an <h1>, which names what the page is about."""
        return self.node is not None and any(element.tag == "h1" for element in lineage(self.node)[:3])


# The occurrences of each of a field's values.
Found = list[list[Occurrence]]


def folded(text: str) -> str:
    """The text without differences of white space, character width, case and kind of quote."""
    return "".join(normalize("NFKC", text).translate(_LOOK_ALIKES).casefold().split())


class ValueFinder:
    """Finds values on one page."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope.at(None)

    def occurrences(self, value: str) -> list[Occurrence]:
        """The occurrences that are spelt as the value is, or else those that differ only as `folded` allows.

        A long value may be given as its first and last words, with "..." between them.
        """
        value, wanted = tidy(value), folded(value)
        if not wanted:
            return []
        found = [*islice(self._in_texts(wanted), _MAX_OCCURRENCES), *self._in_data(wanted), *self._in_addresses(value)]
        if not found:
            return list(self._abridged(wanted))
        exact = [each for each in found if each.value == value or each.address]
        if any(each.text is None for each in exact):
            return exact
        return [each for each in found if each.text is None or not exact or each.value == value]

    def mentions(self, value: str, *, address: bool = False) -> bool:
        """Whether the page has the value anywhere. Faster than `occurrences`."""
        return value in self._addresses if address else folded(value) in self._joined[0]

    def nearest(self, value: str) -> str | None:
        """The page's text that is most like the value; of a long one, the part that is."""
        wanted = folded(value)[:_MAX_COMPARED]
        pieces = {wanted[start : start + 2] for start in range(max(len(wanted) - 1, 1))}

        def nearness(text: str) -> float:
            return sum(piece in text for piece in pieces) * min(len(wanted) / len(text), 1) ** 0.3 if text else 0

        near = nlargest(20, zip(self._folded_texts, self.texts, strict=True), key=lambda pair: nearness(pair[0]))
        excerpts = [_excerpt(shown(node), value[:_MAX_COMPARED]) for _, node in near]
        ratios = {text: SequenceMatcher(None, folded(text), wanted, autojunk=False).ratio() for text in excerpts}
        return max(ratios, key=ratios.__getitem__) if any(ratios.values()) else None

    @cached_property
    def texts(self) -> list[Text]:
        return [node for node in self.scope.root.descendants if isinstance(node, Text) and is_read(node)]

    @cached_property
    def data(self) -> list[Occurrence]:
        """All values in structured data, <meta> tags and attributes."""
        structured = self.scope.evaluator.structured
        paths = [path for kind in structured.types for path in self._paths(kind)]
        paths += [name for name in structured.tags if not re.search(r"[\s\[\]]", name)]
        found = [
            Occurrence(value, meta=path) for path in paths for value in self.scope.values({"meta": path}, many=True)
        ]
        for element in self.scope.root.iter_elements():
            if element.tag != "meta" and element.tag not in UNREAD:
                for name in element.attrs:
                    if _VALUE_ATTRIBUTE.fullmatch(name):
                        found.append(Occurrence(tidy(element.attr(name) or ""), element, name))
        return found

    @cached_property
    def _folded_texts(self) -> list[str]:
        return [folded(node.data) for node in self.texts]

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        """The page's folded text, and for each of its characters the number of its node."""
        owners = [number for number, text in enumerate(self._folded_texts) for _ in text]
        return "".join(self._folded_texts), owners

    def _in_texts(self, wanted: str) -> Iterator[Occurrence]:
        text, owners = self._joined
        seen: set[Node] = set()
        for found in re.finditer(re.escape(wanted), text):
            first, last = self.texts[owners[found.start()]], self.texts[owners[found.end() - 1]]
            node: Node = first if first == last else common_ancestor([first, last])
            if node not in seen:
                seen.add(node)
                raw = node.data if isinstance(node, Text) else text_of(node)
                if folded(raw) == wanted:
                    yield Occurrence(tidy(raw), node)
                elif part := _part(lines := matches.lines(raw), wanted):
                    yield Occurrence(part, node, text=lines)

    def _abridged(self, wanted: str) -> Iterator[Occurrence]:
        """The element whose text has the words before a "..." and, further on, those after it."""
        head, _, tail = wanted.partition("...")
        text, owners = self._joined
        for found in islice(re.finditer(re.escape(head), text), _MAX_OCCURRENCES if head and tail else 0):
            if (start := text.find(tail, found.end())) >= 0 and text.rfind(head, 0, start) == found.start():
                ends = owners[found.start()], owners[start + len(tail) - 1]
                element = common_ancestor([self.texts[end] for end in ends])
                yield Occurrence(shown(element), element)

    def _in_data(self, wanted: str) -> Iterator[Occurrence]:
        for occurrence, text in zip(self.data, self._folded_data, strict=True):
            if text == wanted:
                yield occurrence
            elif wanted in text and (part := _part(occurrence.value, wanted)):
                yield Occurrence(part, occurrence.node, occurrence.attribute, occurrence.meta, occurrence.value)

    @cached_property
    def _folded_data(self) -> list[str]:
        return [folded(each.value) for each in self.data]

    @cached_property
    def _addresses(self) -> dict[str | None, list[Element]]:
        document, found = self.scope.document, defaultdict(list)
        for element in document.select("a[href], area, img, video, audio, source, iframe, link[href]"):
            found[next(matches.addresses(element, document), None)].append(element)
        return found

    def _in_addresses(self, value: str) -> Iterator[Occurrence]:
        if re.search(r"/|\.\w+$|\?\w+=", value) and (url := self.scope.document.resolve(value)):
            yield from (Occurrence(url, element, address=True) for element in self._addresses.get(url, ()))

    def _paths(self, path: str) -> Iterator[str]:
        items: list[Any] = [match.value for match in self.scope.evaluator.structured.find(path)[:1]]
        if not items or not isinstance(items[0], dict):
            yield path
        elif path.count(".") < _MAX_PATH:
            for name in filter(re.compile(r"[A-Za-z]\w*").fullmatch, items[0]):
                yield from self._paths(f"{path}.{name}")


def _excerpt(text: str, value: str) -> str:
    if len(text) <= 2 * len(value) + 20:
        return text
    shared = SequenceMatcher(None, text[:5000].lower(), value.lower(), autojunk=False).find_longest_match()
    start = max(shared.a - shared.b - 5, 0)
    return f"{'…' * bool(start)}{text[start : start + len(value) + 15]}…"


def _part(text: str, wanted: str) -> str | None:
    """The piece of one line that folds to `wanted` and cuts no word or number in two."""
    pieces = [folded(character) for character in text]
    places = [place for place, piece in enumerate(pieces) for _ in piece]
    for found in re.finditer(re.escape(wanted), "".join(pieces)):
        start, end = places[found.start()], places[found.end() - 1] + 1
        if "\n" not in text[start:end] and is_whole(text, start, end):
            return text[start:end]
    return None


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether text[start:end] begins and ends outside words and numbers."""
    joint = re.compile(r"(?<=[A-Za-z])[a-z]|(?<=[A-Z])[A-Z]|(?<=\d)\d|(?<=\d)[.,]\d|(?<=\d[.,])\d")
    return not (joint.match(text, start) or joint.match(text, end))


def within(occurrences: Sequence[Occurrence], nodes: Sequence[Node]) -> list[Occurrence]:
    """The occurrences that are in or under one of the nodes."""
    outer = set(nodes)
    return [each for each in occurrences if each.node and not outer.isdisjoint((each.node, *each.node.ancestors))]


def block_of(node: Node) -> Element:
    """The nearest block element around the node."""
    around = lineage(node)
    return next((element for element in around if element.tag in BLOCKS), around[-1])
