"""Proposes selectors for an element by ids, classes and other attributes, and by position as the last resort."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from webharvest.learning.selector_candidates import Hints, SelectorCandidate, literal
from webharvest.learning.tree import child_towards, children_of, classes_of, common_ancestor, lineage, parent_of, tag_of
from webharvest.web.dom import Element, Node, Text

_MAX_ANCHORS = 4
_IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
_GENERATED = re.compile(r"\d{3}|^(?:css|sc|jsx|svelte|ng|emotion)-|\d[a-zA-Z]+\d|^_|__(?=\w*[A-Z\d])[\w-]{5}$")
_STATE = re.compile(r"(?i)(?:^|[-_])(?:odd|even|alt|first|last|active|on|cur|current|selected|hover|new|top)\d*$")
_LOOKS = re.compile(
    r"(?i)(?:^|[-_])(?:col|row|grid|span|clear\w*|cf|f[lr]|left|right|center|bold|small|large|big|red|gr[ae]y|blue"
    r"|black|white|flex|pull|float|font\w*|style|[mp][tblrxy]?|[wh]|bg|xs|sm|md|lg)\d*(?:$|[-_])"
)
_HREF_PIECE = re.compile(r"(?<![/:])/[A-Za-z_-]{3,}/|\b[A-Za-z_]{3,}=|^(?:mailto|tel):")
_NAMING = ("itemprop", "property", "data-testid", "data-test", "data-field", "data-label", "data-th", "name", "rel")
_TAG_COSTS = {"h1": 1.2, "title": 1.5, "h2": 2.6, "time": 2.0, "address": 2.0, "article": 2.2, "main": 2.2, "h3": 3.0}
_TAG_COST = 3.5
_LAYOUT = ("width", "align", "valign", "colspan", "size", "color", "bgcolor", "style")


def names_of(element: Element) -> set[str]:
    """The element's classes, without digits and without those such as `odd` that differ between rows."""
    return {re.sub(r"\d+", "", name) for name in classes_of(element) if not _STATE.search(name)}


def naming_steps(element: Element, hints: Hints) -> list[SelectorCandidate]:
    """One-step selectors for the element by its tag, id, classes and attributes, the cheapest first."""
    tag = tag_of(element)
    named: list[tuple[str, str, float]] = []
    if _IDENTIFIER.fullmatch(name := element.attr("id") or ""):
        named.append((f"@id='{name}'", f"#{name}", 1.3 + _name_cost(name, hints)))
    classes = classes_of(element)
    for name in filter(_IDENTIFIER.fullmatch, classes[:6]):
        test = f"@class='{name}'" if element.attr("class") == name else f"contains(@class, '{name}')"
        named.append((test, f"{tag.strip('*')}.{name}", 1.7 + _name_cost(name, hints)))
    if 1 < len(classes) < 4 and all(map(_IDENTIFIER.fullmatch, classes)):
        cost = 2.2 + max(_name_cost(name, hints) for name in classes)
        named.append((f"@class='{element.attr('class')}'", ".".join([tag, *classes]), cost))
    cost = _TAG_COSTS.get(tag, _TAG_COST) - 0.5 * hints.names_field(tag)
    found = [SelectorCandidate(tag, tag, cost, "name" if tag in _TAG_COSTS else "position")]
    for name in (*_NAMING, *_LAYOUT):
        if (value := element.attr(name)) and len(value) < 50 and not re.search(r"""['"\\\n]""", value):
            test, css = f"@{name}='{value}'", f"{tag}[{name}='{value}']"
            if name in _LAYOUT:
                found.append(SelectorCandidate(f"{tag}[{test}]", css, 3.2))
            else:
                named.append((test, css, (0.8 if name.endswith("prop") else 1.5) + _name_cost(value, hints)))
    for piece in _HREF_PIECE.findall(element.attr("href") or "")[:3]:
        named.append((f"contains(@href, '{piece}')", f"{tag}[href*='{piece}']", 2.6 + _name_cost(piece, hints)))
    found += (SelectorCandidate(f"{tag}[{test}]", css, cost, "name") for test, css, cost in named)
    return sorted(found, key=lambda each: each.cost)


def _name_cost(name: str, hints: Hints) -> float:
    cost = 3.0 if _GENERATED.search(name) else 0.4 if re.search(r"\d", name) else 0.0
    if hints.names_field(name):
        return cost - 0.8
    return cost + 2.0 * bool(_STATE.search(name)) + 0.9 * bool(_LOOKS.search(name)) + 2.0 * hints.repeats_value(name)


def regions_around(node: Node, hints: Hints) -> list[SelectorCandidate]:
    """Selectors for the nearest ancestors that have a telling id or class."""
    best = (naming_steps(element, hints)[0] for element in lineage(node)[:-2])
    return [SelectorCandidate(f"//{mark.xpath}", mark.css, mark.cost, "name") for mark in best if mark.cost < 2.5][:3]


def paths_to(element: Element, row: Element | None, hints: Hints) -> Iterator[SelectorCandidate]:
    """Selectors from the page, or from the row, that match the element and perhaps others."""
    around = lineage(element)
    if row is not None and (row == element or row not in around):
        for xpath, cost in routes(row, element):
            yield SelectorCandidate(xpath.removeprefix("/") or ".", None, 2.6 + cost)
        return
    start = "//" if row is None else ".//"
    own = naming_steps(element, hints)[:5]
    if row is not None:
        # A row has few elements, so a tag says more there than on a page.
        own = [replace(mark, cost=min(mark.cost, 2.3)) if mark.css == element.tag else mark for mark in own]
    for mark in own:
        yield SelectorCandidate(start + mark.xpath, mark.css, mark.cost, mark.basis)
    anchors, below = 0, [element]
    for ancestor in takewhile(lambda each: each != row, around[1:]):
        named = [mark for mark in naming_steps(ancestor, hints) if mark.basis == "name" or ancestor.tag == "body"][:2]
        if anchors >= _MAX_ANCHORS:
            # In a repeated block no class identifies the element, so the selector must begin at something unique.
            named = [mark for mark in named if mark.css == "body" or (mark.css or "").startswith("#")]
        for mark in named:
            anchor = SelectorCandidate(start + mark.xpath, mark.css, mark.cost, mark.basis)
            for last in own[:3] if anchors < _MAX_ANCHORS + 2 else ():
                # Either of two names can say what the value is, but each can also be renamed.
                cost = 0.65 * min(last.cost, mark.cost) + 0.35 * max(last.cost, mark.cost) + 0.4
                cost += 0.1 * len(below) + 0.3 * (len(below) - 1) * (last.basis == "position")
                vague = last.basis == "position" and len(below) > 2
                yield anchor.then(f"//{last.xpath}", f" {last.css}", cost - mark.cost, counts=vague)
            yield from _descents(anchor, below)
        below.insert(0, ancestor)
        anchors += bool(named)
    if row is not None:
        first, *rest = reversed(around[: around.index(row)])
        for xpath, css, cost in _places(first):
            selector = SelectorCandidate(xpath, css, 2.4 + cost)
            yield from (
                _descents(selector, rest) if rest else [selector, SelectorCandidate(xpath, None, selector.cost + 0.2)]
            )
            if rest:
                yield selector.then(f"//{own[0].xpath}", f" {own[0].css}", 0.5)


def _descents(anchor: SelectorCandidate, below: list[Element]) -> Iterator[SelectorCandidate]:
    """From child to child: by tags alone, by positions from the front, and with the last position from the back."""
    plain = counted = anchor.plus_cost(0.8)
    backwards = None
    for element in below:
        tag, places = tag_of(element), _places(element)
        plain = plain.then(f"/{tag}", f" > {tag}", 0.2, counts=len(below) > 2)
        backwards = backwards and backwards.then(f"/{places[0][0]}", f" > {places[0][1]}", 0.2)
        if len(places) > 1:
            backwards = counted.then(f"/{places[1][0]}", f" > {places[1][1]}", 0.2 + places[1][2], counts=True)
        xpath, css, cost = places[0]
        counted = counted.then(f"/{xpath}", f" > {css}", 0.2 + cost, counts=bool(cost) or len(below) > 2)
    yield from filter(None, (plain, counted, backwards))


def _places(element: Element) -> list[tuple[str, str, float]]:
    """The element among its parent's children, in XPath and CSS, with the cost of counting."""
    tag = tag_of(element)
    alike = [child for child in children_of(parent_of(element)) if tag in (child.tag, "*")]
    if len(alike) < 2:
        return [(tag, tag, 0.0)]
    number, kind = alike.index(element) + 1, "child" if tag == "*" else "of-type"
    places = [(f"{tag}[{number}]", f"{tag}:nth-{kind}({number})", min(0.3 + 0.25 * number, 1.6))]
    if number == len(alike):
        places.append((f"{tag}[last()]", f"{tag}:last-{kind}", 1.1))
    return places


def routes(start: Node, end: Node) -> list[tuple[str, float]]:
    """XPath steps from one node to another nearby, each beginning with a slash, and their costs."""
    if start == end:
        return [("", 0.0)]
    common = common_ancestor([start, end])
    climb = len(list(takewhile(lambda each: each != common, (start, *start.ancestors))))
    if end == common:
        return [("/.." * climb, 0.2 * climb)]
    if start == common:
        return _down(common, end)
    source, target = child_towards(common, start), child_towards(common, end)
    forward = target in source.next_siblings
    passed = list(takewhile(lambda each: each != target, source.next_siblings if forward else source.previous_siblings))
    step, number = _step_past(passed, target)
    if target != end and step not in ("td", "dd", "tr") and not any(isinstance(node, Element) for node in passed):
        # Where the target is missing, the next of its kind belongs to something else.
        step = "*"
    across = "/.." * (climb - 1) + f"/{'following' if forward else 'preceding'}-sibling::{step}[{number}]"
    cost = 0.1 * (climb - 1) + min(0.7 * (number - 1), 2.5)
    return [(across + xpath, cost + more) for xpath, more in _down(target, end)]


def _step_past(passed: list[Node], target: Node) -> tuple[str, int]:
    if isinstance(target, Element):
        tag = tag_of(target)
        return tag, 1 + sum(isinstance(node, Element) and tag in (node.tag, "*") for node in passed)
    texts = [node for node in passed if isinstance(node, Text)]
    if not texts:
        return "text()", 1
    return "text()[normalize-space()]", 1 + sum(bool(node.data.strip(" \t\r\n")) for node in texts)


def _down(outer: Node, end: Node) -> list[tuple[str, float]]:
    xpath, cost = "", 0.0
    nodes = list(takewhile(lambda each: each != outer, (end, *end.ancestors)))
    for node in reversed(nodes):
        if isinstance(node, Element):
            step, _, counting = _places(node)[0]
        else:
            number = _step_past(list(node.previous_siblings), node)[1]
            step, counting = ("text()", 0.0) if number == 1 else (f"text()[normalize-space()][{number}]", 0.4 * number)
        xpath, cost = f"{xpath}/{step}", cost + 0.1 + 0.5 * counting
    found = [(xpath, cost)]
    if isinstance(end, Element) and (len(nodes) > 1 or "[" in xpath):
        found.append((f"//{tag_of(end)}", 0.25))
        found += [(f"//{tag_of(end)}[@class={literal(name)}]", 0.2) for name in [end.attr("class")] if name]
    return found
