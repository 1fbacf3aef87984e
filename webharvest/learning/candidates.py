"""The locators that could read a value from one of its spots."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from webharvest.extraction.page.text import BLOCKS, tidy
from webharvest.extraction.records import matches
from webharvest.learning.affixes import Cut, cuts
from webharvest.learning.evaluation import Scope
from webharvest.learning.labels import label_of, label_ways, wording_ways
from webharvest.learning.occurrences import Spot, block_of, is_whole
from webharvest.learning.paths import paths_to, routes
from webharvest.learning.selector_candidates import Basis, Hints, Way
from webharvest.learning.tree import (
    children_of,
    contains,
    holders_of,
    lineage,
    parent_of,
    shown,
    texts_beside,
    texts_in,
)
from webharvest.web.dom import Element, Node, Text

# A locator, with its cost and basis.
Place = tuple[dict[str, str], float, Basis]

_MAX_WHOLE_SPOTS = 8
_MAX_PART_SPOTS = 5
_MAX_WAYS = 24
# A good way that finds a few elements can be told which of them to take.
_MAX_COUNTED = 5
_MAX_COUNTED_COST = 3.0
_MAX_CUT_WAYS = 5
_MAX_CUTS = 12
_MAX_CUT_TEXT = 20_000
_SENTENCE_WORDS = 8
_TEASER_TEXTS = 16
_MARGINS = re.compile(r"(?i)foot|menu|sidebar|related|recent|similar|recommend|compar|\bnav|\bads?\b")
_ONE_PLACE = re.compile(r"-of-type|-child|\[\d+\]|last\(\)|normalize-space")
_ATTRIBUTE_COSTS = {"datetime": 0.0, "content": 0.0, "title": 0.9, "alt": 1.2, "class": 2.0}


@dataclass(frozen=True, slots=True)
class Candidate:
    attributes: dict[str, str]
    cost: float
    basis: Basis
    spot: Spot
    # The spot is one link among several, as in a menu.
    listed: bool


def candidates(spots: Sequence[Spot], scope: Scope, hints: Hints, *, many: bool = False) -> Iterator[Candidate]:
    """Those of the likeliest spots. Unless `many` values are wanted, each gives its spot's value in the scope."""
    costs = {spot: _spot_cost(spot, scope, hints) for spot in spots if scope.row is None or spot.node is not None}
    ranked = sorted(costs, key=costs.__getitem__)
    whole = [spot for spot in ranked if spot.text is None][:_MAX_WHOLE_SPOTS]
    parts = [spot for spot in ranked if spot.text is not None][: _MAX_PART_SPOTS - 2 * bool(whole)]
    for spot in (*whole, *parts):
        found = _whole(spot, scope, hints, many) if spot.text is None else _parts(spot, scope, hints)
        extra, listed = costs[spot] + (1.8 if whole else 0.8) * (spot in parts), choices_at(spot) > 2
        yield from (Candidate(attributes, cost + extra, basis, spot, listed) for attributes, cost, basis in found)


def choices_at(spot: Spot) -> int:
    """How many links or options stand side by side with the one that the spot is in; 0 if it is in none."""
    around = lineage(spot.node)[:4] if spot.node else []
    link = next((element for element in around if element.tag in ("a", "option")), None)
    if link is None:
        return 0
    items = [link, *(element for element in holders_of(link) if element.tag in ("li", "dt", "dd"))]
    return max(sum(child.tag == item.tag for child in children_of(parent_of(item))) for item in items)


def _spot_cost(spot: Spot, scope: Scope, hints: Hints) -> float:
    """How likely the value is to stand there by chance: in a menu, in running text or in a list of other things."""
    cost = 0.0 if spot.text is None else min(len(spot.text) / 150, 2.0)
    if spot.node is None:
        return cost
    around = lineage(spot.node)
    names = [f"{element.tag} {element.attr('id') or ''} {element.attr('class') or ''}" for element in around[:-2]]
    cost += 0.8 * any(map(_MARGINS.search, names)) + 0.3 * (not any(map(hints.names, names[:3])))
    cost -= 0.8 * spot.is_heading
    if scope.row is None and any(map(_is_teaser, around[:4])):
        before = "".join(map(shown, islice(texts_beside(spot.node), 1)))
        cost += 1.5 * (label_of(spot.node, hints) is None and not hints.names(before))
    if around[0].tag == "option" and around[0].attr("selected") is None:
        cost += 2.0
    cost += 0.7 * (choices_at(spot) > 7)
    beside = (around[0].previous_sibling, around[0].next_sibling) if around[0].tag not in BLOCKS else ()
    cost += 1.0 * any(isinstance(node, Text) and len(node.data.split()) > _SENTENCE_WORDS for node in beside)
    if spot.attribute:
        cost += _ATTRIBUTE_COSTS.get(spot.attribute, 1.3) - 0.8 * hints.names(spot.attribute)
    return cost


def _is_teaser(element: Element) -> bool:
    """Whether it is one of several like items, each with a link and a few texts about what that leads to."""

    def make(item: Element) -> list[tuple[str, str | None]]:
        return [(part.tag, part.attr("class")) for part in children_of(item)]

    def is_item(item: Element) -> bool:
        return (
            item.select_one("a[href]") is not None
            and 1 < len(list(islice(texts_in(item), _TEASER_TEXTS))) < _TEASER_TEXTS
        )

    nearby = (*islice(element.previous_siblings, 4), *islice(element.next_siblings, 4))
    alike = (
        each for each in nearby if isinstance(each, Element) and each.tag == element.tag and make(each) == make(element)
    )
    return is_item(element) and any(map(is_item, alike))


def _whole(spot: Spot, scope: Scope, hints: Hints, many: bool) -> Iterator[Place]:
    if spot.meta:
        if many or scope.values({"meta": spot.meta}) == (spot.value,):
            yield {"meta": spot.meta}, _meta_cost(spot.meta, hints), "data"
        return
    assert spot.node is not None
    kept, own = 0, lineage(spot.node)[:1] if spot.address else holders_of(spot.node)
    for way in ways_to(spot, scope, hints, wording=True):
        if many or _reads(way.attributes, spot, own, scope):
            yield way.attributes, way.cost, way.basis
            if (kept := kept + 1) == _MAX_WAYS * (1 + many):
                return
        elif _is_countable(way) and spot.node in (found := scope.locate(way.attributes)[:_MAX_COUNTED]):
            number = found.index(spot.node) + 1
            if _reads(counted := {"xpath": f"({way.xpath})[{number}]"}, spot, own, scope):
                yield counted, way.cost + 1.5 + 0.4 * number, "position"


def _is_countable(way: Way) -> bool:
    return way.cost < _MAX_COUNTED_COST and way.basis != "wording"


def _reads(attributes: dict[str, str], spot: Spot, own: Sequence[Element], scope: Scope) -> bool:
    """Whether it takes the value from one of the spot's `own` elements, and not from another with the same text."""
    if scope.values(attributes, spot.kind) != (spot.value,):
        return False
    first = scope.locate(attributes)[0]
    return not isinstance(first, Element) or first in own


def _meta_cost(path: str, hints: Hints) -> float:
    if path[0].isupper():
        return 0.2 + 0.05 * path.count(".") + 1.5 * ("ListItem" in path or "itemListElement" in path)
    return (1.2 if ":" in path else 1.8) - 0.7 * hints.names(path) + 1.2 * (path in ("keywords", "description"))


def ways_to(spot: Spot, scope: Scope, hints: Hints, *, wording: bool = False) -> list[Way]:
    """The cheapest first."""
    node = spot.node
    assert node is not None
    if spot.attribute:
        steps = f"/@{spot.attribute}", f"::attr({spot.attribute})"
        ways = [way.then(*steps, 0.0) for way in _element_ways(lineage(node)[0], scope, hints)]
    elif spot.address:
        ways = _element_ways(lineage(node)[0], scope, hints)
    else:
        holders = [each for each in holders_of(node) if not _is_above(each, scope)]
        ways = [
            way.dearer(0.3 * number)
            for number, holder in enumerate(holders)
            for way in _element_ways(holder, scope, hints)
        ]
        if isinstance(node, Text):
            ways += (way.dearer(0.6 * bool(holders)) for way in _text_ways(node, scope, hints))
        if wording:
            ways += wording_ways(holders[0] if holders else node, scope, hints)
    cheapest: dict[str, Way] = {}
    for way in sorted(ways, key=lambda way: (way.cost, len(way.xpath))):
        cheapest.setdefault(way.css or way.xpath, way)
    return list(cheapest.values())


def _is_above(element: Element, scope: Scope) -> bool:
    return element != scope.root and contains(element, scope.root)


def _element_ways(element: Element, scope: Scope, hints: Hints) -> list[Way]:
    return [*paths_to(element, scope.row, hints), *label_ways(element, scope, hints)]


def _text_ways(node: Text, scope: Scope, hints: Hints) -> Iterator[Way]:
    yield from label_ways(node, scope, hints)
    parent = lineage(node)[0]
    if _is_above(parent, scope):
        yield from (Way(xpath[1:], None, 2.0 + cost, "position") for xpath, cost in routes(scope.root, node))
        return
    step, cost = routes(parent, node)[0]
    first = step == "/text()"
    last = not any(isinstance(each, Text) and each.data.strip() for each in node.next_siblings)
    for way in paths_to(parent, scope.row, hints):
        yield way.then(step, "::text" if first else None, cost + 0.6 * (not first), counts=not first)
        if last and not first:
            yield way.then("/text()[normalize-space()][last()]", None, 1.2, counts=True)
    previous = node.previous_sibling
    if isinstance(previous, Element) and (previous.attr("class") or previous.attr("id")):
        for way in paths_to(previous, scope.row, hints):
            yield way.then("/following-sibling::text()[1]", None, 0.8)


def _parts(spot: Spot, scope: Scope, hints: Hints) -> Iterator[Place]:
    """A way to the longer text, with a pattern. A pattern with a label needs only a way to somewhere around it."""
    for text, places in _hosts(spot, scope, hints):
        found = _cuts(text, spot.value, hints)
        exact = list(islice((place for place in places if scope.values(place[0]) == (tidy(text),)), _MAX_CUT_WAYS))
        # A pattern with a label gains nothing from a second one, and would fail with either.
        around = sorted(map(_as_region, [*(p for p in places if p[2] != "label"), *exact[:1]]), key=itemgetter(1))[:9]
        for cut in found:
            for attributes, cost, basis in around if cut.labelled else exact:
                if scope.values(attributes := {**attributes, "regex": cut.regex}) == (spot.value,):
                    yield attributes, cost + cut.cost, basis


def _as_region(place: Place) -> Place:
    """For a pattern with a label. That finds its own line, which a way to one line alone would lose when it moves."""
    attributes, cost, _ = place
    return attributes, 0.3 * cost - 0.5 + 1.0 * any(map(_ONE_PLACE.search, attributes.values())), "label"


def _hosts(spot: Spot, scope: Scope, hints: Hints) -> Iterator[tuple[str, list[Place]]]:
    """The texts that hold the value: the spot's own, and its block's, where a label may stand in another node."""
    assert spot.text is not None
    if spot.meta:
        yield spot.text, [({"meta": spot.meta}, _meta_cost(spot.meta, hints), "data")]
        return
    assert spot.node is not None
    hosts: list[tuple[str, Node]] = [(spot.text, spot.node)]
    block = block_of(spot.node)
    if not spot.attribute and not _is_above(block, scope) and (text := matches.lines(matches.text(block))) != spot.text:
        hosts.append((text, block))
    for text, node in hosts:
        if len(text) < _MAX_CUT_TEXT:
            ways = ways_to(Spot(text, node, spot.attribute), scope, hints)
            yield text, [(way.attributes, way.cost, way.basis) for way in ways]


def _cuts(text: str, value: str, hints: Hints) -> list[Cut]:
    spans = [found.span() for found in re.finditer(re.escape(value), text) if is_whole(text, *found.span())]
    found = sorted((cut for span in spans[:3] for cut in cuts(text, *span, hints)), key=lambda cut: cut.cost)
    right = [
        cut for cut in found if (match := re.search(cut.regex, text, re.DOTALL)) and match[match.re.groups] == value
    ]
    return right[:_MAX_CUTS]
