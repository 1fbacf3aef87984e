"""Runs compiled selectors on a page's HTML or XML nodes, in time that is linear in the page's rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from webharvest.extraction.page.xml_tree import XmlElement
from webharvest.extraction.records.matches import Match
from webharvest.template.selectors import Anchor, Selector, compile_xpath
from webharvest.web import dom
from webharvest.web.dom import Element

Node = dom.Node | XmlElement

_CHILDREN, _EVERY_ELEMENT = compile_xpath("*"), compile_xpath("descendant-or-self::*")


class Shared(list[Match]):
    """Matches that are the same for many rows of a page. `values` keeps what fields have made of them."""

    def __init__(self, found: Iterable[Match]) -> None:
        super().__init__(found)
        self.values: dict[object, Any] = {}


class _Index:
    """The place of each element in a parent or a page, and the elements among them that a step names."""

    def __init__(self, elements: list[Node], named: list[Node]) -> None:
        self.places = {element: place for place, element in enumerate(elements)}
        self.named = named
        self.named_places = [self.places[element] for element in named]


class Queries:
    """Holds what the rows of one page share. For each step it keeps only the last parent, as rows come in order."""

    def __init__(self) -> None:
        self._results: dict[Anchor, tuple[Node, Any]] = {}
        self._indexes: dict[Anchor, tuple[Node, _Index]] = {}

    def run(self, selector: Selector, node: Node, *, first: bool = False) -> Any:
        """A list of nodes and strings, or one string, number or boolean. With `first`, a list may be cut short."""
        anchor = selector.anchor
        if anchor is None or not isinstance(node, Element | XmlElement):
            return _plain(selector, node, first=first)
        if anchor.axis == "root":
            return self._once(anchor, _root(node))
        if anchor.axis == "up":
            reached = _plain(anchor.step, node)
        else:
            starts = self.run(anchor.start, node) if anchor.start else [node]
            if anchor.start and not _keep_their_order(starts, anchor.axis):
                return _plain(selector, node, first=first)
            if anchor.position is None:
                return self._each(selector, anchor, node, first=first)
            ends = (islice(self._along(anchor, start), anchor.position - 1, anchor.position) for start in starts)
            reached = list(dict.fromkeys(element for end in ends for element in end))
        if len(reached) == 1:
            return self._once(anchor, reached[0])
        if anchor.axis == "up":
            return _plain(selector, node, first=first)
        if not reached:
            return _plain(anchor.empty, node)
        found = [match for element in reached for match in self.run(anchor.rest, element)]
        return found if found and isinstance(found[0], str) else list(dict.fromkeys(found))

    def _once(self, anchor: Anchor, node: Node) -> Any:
        """The rest of the path from the node. Rows that reach the same node share the result."""
        known, result = self._results.get(anchor, (None, None))
        if known is None or known != node:
            result = self.run(anchor.rest, node)
            result = Shared(result) if isinstance(result, list) else result
            self._results[anchor] = node, result
        return result

    def _each(self, selector: Selector, anchor: Anchor, node: Node, *, first: bool) -> Any:
        """For a step without a position, the first element from which the rest of the path finds something."""
        if not first or anchor.rest.anchor:
            return _plain(selector, node)
        for element in self._along(anchor, node):
            found = _plain(anchor.rest, element)
            if any(not isinstance(match, str) or match.strip() for match in found):
                return found
        return []

    def _along(self, anchor: Anchor, node: Node) -> Iterator[Node]:
        """The elements that the step names, nearest first."""
        is_sibling = anchor.axis.endswith("sibling")
        holder = next(_ancestors(node), None) if is_sibling else _root(node)
        if holder is None:
            return
        known, index = self._indexes.get(anchor, (None, None))
        if index is None or known != holder:
            elements = _plain(_CHILDREN if is_sibling else _EVERY_ELEMENT, holder)
            index = _Index(elements, _plain(anchor.step, holder))
            self._indexes[anchor] = holder, index
        place = index.places[node]
        if anchor.axis.startswith("following"):
            numbers = range(bisect_right(index.named_places, place), len(index.named))
        else:
            numbers = range(bisect_left(index.named_places, place) - 1, -1, -1)
        for number in numbers:
            other = index.named[number]
            # XPath leaves out the elements that hold the node, and those inside it.
            if is_sibling or not (other in _ancestors(node) or node in _ancestors(other)):
                yield other


def _keep_their_order(starts: list[Any], axis: str) -> bool:
    """Whether a step from each of the nodes leads to elements that are in the page's order and do not nest."""
    if not axis.endswith("sibling") or not all(isinstance(start, Element | XmlElement) for start in starts):
        return False
    parents = {next(_ancestors(start), start) for start in starts}
    return not any(parents.intersection(_ancestors(parent)) for parent in parents)


def _plain(selector: Selector, node: Node, *, first: bool = False) -> Any:
    if isinstance(node, XmlElement):
        return selector.xml(node)
    return selector.html_first(node) if first else selector.html(node)


def _ancestors(node: Node) -> Iterator[Node]:
    if isinstance(node, XmlElement):
        return node.iterancestors()
    return (ancestor for ancestor in node.ancestors if isinstance(ancestor, Element))


def _root(node: Node) -> Node:
    return [node, *_ancestors(node)][-1]
