"""Detects a locator that reads another value, which has moved into the place of an absent one."""

from functools import cache, cached_property

from webharvest.learning.candidates import Candidate
from webharvest.learning.evaluation import Scope
from webharvest.learning.labels import label_of, stem_of
from webharvest.learning.occurrences import folded
from webharvest.learning.paths import names_of
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage, shown, texts_in
from webharvest.web.dom import Element, Node

_LABEL_COST = 1.7


class FalseMatches:
    """Compares matches in other scopes with the match in `given`, the scope that has the example value."""

    def __init__(self, given: Scope) -> None:
        self._given = given
        self._label = cache(_label)
        self._texts = cache(_texts)

    def suspicion(self, candidate: Candidate, scope: Scope) -> float:
        """1 if the match has the label or class of another value in the given scope, 0.3 for a new one, else 0."""
        if candidate.basis in ("data", "label") or candidate.occurrence.attribute:
            return 0.0
        own, found = self._node(candidate, self._given), self._node(candidate, scope)
        if own is None or found is None:
            return 0.0
        if (label := self._label(own)) and (other := self._label(found)) and other != label:
            if other in self._stems:
                return 1.0
            # In a list, or with no mark of a label, what stands before a value is mostly another value.
            if scope.row is None and candidate.basis == "position" and label_of(found, Hints()) is not None:
                return 0.3
        for one, two in zip(lineage(own)[:2], lineage(found)[:2], strict=False):
            if one != self._given.row and (names := names_of(two)) and names.isdisjoint(names_of(one)):
                return 1.0 if frozenset(names) in self._classes else 0.3 * bool(names_of(one))
        return 0.0

    @cached_property
    def _classes(self) -> set[frozenset[str]]:
        samples = {element.attr("class"): element for element in self._given.root.select("[class]")}
        return {frozenset(names_of(element)) for element in samples.values()}

    @cached_property
    def _stems(self) -> set[str]:
        return {stem_of(folded(text)) for text in self._texts(self._given) if len(text) < 100}

    def _node(self, candidate: Candidate, scope: Scope) -> Node | None:
        place = {name: value for name, value in candidate.attributes.items() if name != "regex"}
        for match in scope.locate(place):
            if isinstance(match, Element):
                return match
            if isinstance(match, str) and match.strip():
                return self._texts(scope).get(match)
        return None


def _label(node: Node) -> str | None:
    label = label_of(node, Hints(), _LABEL_COST)
    # A cell of plain words may be a label, or the value before this one.
    if label is None or (lineage(label)[0].tag == "td" and not _heads_pair(lineage(label)[0], shown(label))):
        return None
    return stem_of(folded(shown(label)))


def _heads_pair(cell: Element, text: str) -> bool:
    return text.endswith((":", "：")) or len(lineage(cell)[1].select("td")) == 2


def _texts(scope: Scope) -> dict[str, Node]:
    return {node.data: node for node in reversed(list(texts_in(scope.root)))}
