"""Proposes the locators that could read a value from one of its occurrences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from webharvest.extraction.page.text import BLOCKS, tidy
from webharvest.extraction.records import matches
from webharvest.learning.affixes import PatternCandidate, pattern_candidates
from webharvest.learning.evaluation import Scope
from webharvest.learning.labels import label_locators, label_of, label_selectors, wording_selectors
from webharvest.learning.occurrences import Occurrence, block_of, is_whole
from webharvest.learning.paths import paths_to, routes
from webharvest.learning.selector_candidates import Basis, Hints, SelectorCandidate
from webharvest.learning.tree import (
    child_names,
    children_of,
    contains,
    lineage,
    parent_of,
    shown,
    texts_beside,
    texts_in,
    wrappers_of,
)
from webharvest.web.dom import Element, Node, Text

# A locator, with its cost and basis.
_Option = tuple[dict[str, str], float, Basis]

_MAX_WHOLE = 8
_MAX_PARTIAL = 5
_MAX_SELECTORS = 24
# A good selector that finds a few elements can be told which of them to take.
_MAX_COUNTED = 5
_MAX_COUNTED_COST = 3.0
_MAX_PATTERN_SELECTORS = 5
_MAX_PATTERNS = 12
_MAX_PATTERN_TEXT = 20_000
_SENTENCE_WORDS = 8
_TEASER_TEXTS = 16
_SIDE_REGIONS = re.compile(r"(?i)foot|menu|sidebar|related|recent|similar|recommend|compar|\bnav|\bads?\b")
_ONE_PLACE = re.compile(r"-of-type|-child|\[\d+\]|last\(\)|normalize-space")
_ATTRIBUTE_COSTS = {"datetime": 0.0, "content": 0.0, "title": 0.9, "alt": 1.2, "class": 2.0}


@dataclass(frozen=True, slots=True)
class Candidate:
    """A locator, as template attributes, that reads the value at one occurrence."""

    attributes: dict[str, str]
    cost: float
    basis: Basis
    occurrence: Occurrence
    # The occurrence is one link among several, as in a menu.
    listed: bool


def candidates(
    occurrences: Sequence[Occurrence], scope: Scope, hints: Hints, *, many: bool = False
) -> Iterator[Candidate]:
    """Candidates for the likeliest occurrences. Unless `many` values are wanted, each reads exactly its value."""
    costs = {
        each: _occurrence_cost(each, scope, hints) for each in occurrences if scope.row is None or each.node is not None
    }
    ranked = sorted(costs, key=costs.__getitem__)
    whole = [each for each in ranked if each.text is None][:_MAX_WHOLE]
    parts = [each for each in ranked if each.text is not None][: _MAX_PARTIAL - 2 * bool(whole)]
    for occurrence in (*whole, *parts):
        found = _whole(occurrence, scope, hints, many) if occurrence.text is None else _parts(occurrence, scope, hints)
        extra, listed = costs[occurrence] + (1.8 if whole else 0.8) * (occurrence in parts), choices_at(occurrence) > 2
        yield from (Candidate(attributes, cost + extra, basis, occurrence, listed) for attributes, cost, basis in found)


def choices_at(occurrence: Occurrence) -> int:
    """The number of links or options in the menu that holds the occurrence; 0 if it is in no link or option."""
    around = lineage(occurrence.node)[:4] if occurrence.node else []
    link = next((element for element in around if element.tag in ("a", "option")), None)
    if link is None:
        return 0
    items = [link, *(element for element in wrappers_of(link) if element.tag in ("li", "dt", "dd"))]
    return max(sum(child.tag == item.tag for child in children_of(parent_of(item))) for item in items)


def _occurrence_cost(occurrence: Occurrence, scope: Scope, hints: Hints) -> float:
    """How likely the value is to stand there by chance: in a menu, in running text or in a list of other things."""
    cost = 0.0 if occurrence.text is None else min(len(occurrence.text) / 150, 2.0)
    if occurrence.node is None:
        return cost
    around = lineage(occurrence.node)
    names = [f"{element.tag} {element.attr('id') or ''} {element.attr('class') or ''}" for element in around[:-2]]
    cost += 0.8 * any(map(_SIDE_REGIONS.search, names)) + 0.3 * (not any(map(hints.names_field, names[:3])))
    cost -= 0.8 * occurrence.is_heading
    if scope.row is None and any(map(_is_teaser, around[:4])):
        before = "".join(map(shown, islice(texts_beside(occurrence.node), 1)))
        cost += 1.5 * (label_of(occurrence.node, hints) is None and not hints.names_field(before))
    if around[0].tag == "option" and around[0].attr("selected") is None:
        cost += 2.0
    cost += 0.7 * (choices_at(occurrence) > 7)
    beside = (around[0].previous_sibling, around[0].next_sibling) if around[0].tag not in BLOCKS else ()
    cost += 1.0 * any(isinstance(node, Text) and len(node.data.split()) > _SENTENCE_WORDS for node in beside)
    if occurrence.attribute:
        cost += _ATTRIBUTE_COSTS.get(occurrence.attribute, 1.3) - 0.8 * hints.names_field(occurrence.attribute)
    return cost


def _is_teaser(element: Element) -> bool:
    """Whether the element is one of several similar items, each with a link and a few short texts."""

    def is_item(item: Element) -> bool:
        return bool(item.select("a[href]")) and 1 < len(list(islice(texts_in(item), _TEASER_TEXTS))) < _TEASER_TEXTS

    nearby = (*islice(element.previous_siblings, 4), *islice(element.next_siblings, 4))
    same_tag = (each for each in nearby if isinstance(each, Element) and each.tag == element.tag)
    return is_item(element) and any(child_names(each) == child_names(element) and is_item(each) for each in same_tag)


def _whole(occurrence: Occurrence, scope: Scope, hints: Hints, many: bool) -> Iterator[_Option]:
    if occurrence.meta:
        if many or scope.values({"meta": occurrence.meta}) == (occurrence.value,):
            yield {"meta": occurrence.meta}, _meta_cost(occurrence.meta, hints), "data"
        return
    assert occurrence.node is not None
    kept, own = 0, lineage(occurrence.node)[:1] if occurrence.address else wrappers_of(occurrence.node)
    for selector in selectors_for(occurrence, scope, hints, wording=True):
        if many or _reads(selector.attributes, occurrence, own, scope):
            yield selector.attributes, selector.cost, selector.basis
            if (kept := kept + 1) == _MAX_SELECTORS * (1 + many):
                return
        elif _is_countable(selector) and occurrence.node in (found := scope.locate(selector.attributes)[:_MAX_COUNTED]):
            number = found.index(occurrence.node) + 1
            if _reads(counted := {"xpath": f"({selector.xpath})[{number}]"}, occurrence, own, scope):
                yield counted, selector.cost + 1.5 + 0.4 * number, "position"


def _is_countable(selector: SelectorCandidate) -> bool:
    return selector.cost < _MAX_COUNTED_COST and selector.basis != "wording" and not selector.label


def _reads(attributes: dict[str, str], occurrence: Occurrence, own: Sequence[Element], scope: Scope) -> bool:
    """Whether the locator reads the value from one of the `own` elements, not from another with the same text."""
    if scope.values(attributes, occurrence.kind) != (occurrence.value,):
        return False
    first, *others = scope.locate(attributes)
    if "label" in attributes and not others:
        return True
    return not isinstance(first, Element) or first in own


def _meta_cost(path: str, hints: Hints) -> float:
    if path[0].isupper():
        return 0.2 + 0.05 * path.count(".") + 1.5 * ("ListItem" in path or "itemListElement" in path)
    return (1.2 if ":" in path else 1.8) - 0.7 * hints.names_field(path) + 1.2 * (path in ("keywords", "description"))


def selectors_for(
    occurrence: Occurrence, scope: Scope, hints: Hints, *, wording: bool = False
) -> list[SelectorCandidate]:
    """Selector candidates that reach the occurrence's node or attribute, the cheapest first."""
    node = occurrence.node
    assert node is not None
    if occurrence.attribute:
        steps = f"/@{occurrence.attribute}", f"::attr({occurrence.attribute})"
        selectors = [each.then(*steps, 0.0) for each in _element_selectors(lineage(node)[0], scope, hints)]
    elif occurrence.address:
        selectors = _element_selectors(lineage(node)[0], scope, hints)
    else:
        wrappers = [each for each in wrappers_of(node) if not _is_above(each, scope)]
        selectors = [
            each.plus_cost(0.3 * number)
            for number, wrapper in enumerate(wrappers)
            for each in _element_selectors(wrapper, scope, hints)
        ]
        if isinstance(node, Text):
            selectors += (each.plus_cost(0.6 * bool(wrappers)) for each in _text_selectors(node, scope, hints))
        selectors += label_locators(next(texts_in(node), node), "", scope, hints)
        if wording:
            selectors += wording_selectors(wrappers[0] if wrappers else node, scope, hints)
    cheapest: dict[str, SelectorCandidate] = {}
    for selector in sorted(selectors, key=lambda each: (each.cost, len(each.xpath))):
        cheapest.setdefault(str(selector.attributes), selector)
    return list(cheapest.values())


def _is_above(element: Element, scope: Scope) -> bool:
    return element != scope.root and contains(element, scope.root)


def _element_selectors(element: Element, scope: Scope, hints: Hints) -> list[SelectorCandidate]:
    return [*paths_to(element, scope.row, hints), *label_selectors(element, scope, hints)]


def _text_selectors(node: Text, scope: Scope, hints: Hints) -> Iterator[SelectorCandidate]:
    yield from label_selectors(node, scope, hints)
    parent = lineage(node)[0]
    if _is_above(parent, scope):
        yield from (SelectorCandidate(xpath[1:], None, 2.0 + cost) for xpath, cost in routes(scope.root, node))
        return
    step, cost = routes(parent, node)[0]
    first = step == "/text()"
    last = not any(isinstance(each, Text) and each.data.strip() for each in node.next_siblings)
    for selector in paths_to(parent, scope.row, hints):
        yield selector.then(step, "::text" if first else None, cost + 0.6 * (not first), counts=not first)
        if last and not first:
            yield selector.then("/text()[normalize-space()][last()]", None, 1.2, counts=True)
    previous = node.previous_sibling
    if isinstance(previous, Element) and (previous.attr("class") or previous.attr("id")):
        for selector in paths_to(previous, scope.row, hints):
            yield selector.then("/following-sibling::text()[1]", None, 0.8)


def _parts(occurrence: Occurrence, scope: Scope, hints: Hints) -> Iterator[_Option]:
    """Locators for a value that is part of a text: a label, or a selector for that text with a pattern."""
    if occurrence.node and occurrence.text and not occurrence.attribute:
        for each in label_locators(occurrence.node, occurrence.text.partition(occurrence.value)[0], scope, hints):
            if scope.values(each.attributes) == (occurrence.value,):
                yield each.attributes, each.cost - 0.8, "label"
    for text, places in _containing_texts(occurrence, scope, hints):
        found = _patterns(text, occurrence.value, hints)
        exact = [*islice((p for p in places if scope.values(p[0]) == (tidy(text),)), _MAX_PATTERN_SELECTORS)]
        # A pattern with a label gains nothing from a second one, and would fail with either.
        around = sorted(map(_as_region, [*(p for p in places if p[2] != "label"), *exact[:1]]), key=itemgetter(1))[:9]
        for pattern in found:
            for attributes, cost, basis in around if pattern.labelled else exact:
                if scope.values(attributes := {**attributes, "regex": pattern.regex}) == (occurrence.value,):
                    yield attributes, cost + pattern.cost, basis


def _as_region(place: _Option) -> _Option:
    """Prices a selector for use with a labelled pattern. A wide region is best, since the line may move."""
    attributes, cost, _ = place
    return attributes, 0.3 * cost - 0.5 + 1.0 * any(map(_ONE_PLACE.search, attributes.values())), "label"


def _containing_texts(occurrence: Occurrence, scope: Scope, hints: Hints) -> Iterator[tuple[str, list[_Option]]]:
    """The occurrence's own text and that of its block, each with the locators that read it."""
    assert occurrence.text is not None
    if occurrence.meta:
        yield occurrence.text, [({"meta": occurrence.meta}, _meta_cost(occurrence.meta, hints), "data")]
        return
    assert occurrence.node is not None
    nodes: dict[str, Node] = {occurrence.text: occurrence.node}
    if not occurrence.attribute and not _is_above(block := block_of(occurrence.node), scope):
        nodes.setdefault(matches.lines(matches.text(block)), block)
    for text, node in nodes.items():
        if len(text) < _MAX_PATTERN_TEXT:
            selectors = selectors_for(Occurrence(text, node, occurrence.attribute), scope, hints)
            yield text, [(each.attributes, each.cost + 0.6 * bool(each.label), each.basis) for each in selectors]


def _patterns(text: str, value: str, hints: Hints) -> list[PatternCandidate]:
    spans = [found.span() for found in re.finditer(re.escape(value), text) if is_whole(text, *found.span())]
    found = (each for span in spans[:3] for each in pattern_candidates(text, *span, hints))
    right = (each for each in found if (m := re.search(each.regex, text, re.DOTALL)) and m[m.re.groups] == value)
    return sorted(right, key=lambda each: each.cost)[:_MAX_PATTERNS]
