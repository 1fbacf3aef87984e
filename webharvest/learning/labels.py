"""Proposes locators that find a value by its label: `label` where it reads the value, and XPath elsewhere."""

import re
from collections.abc import Iterator
from itertools import islice, product, takewhile

from webharvest.learning.affixes import shape_of
from webharvest.learning.evaluation import Scope
from webharvest.learning.paths import regions_around, routes
from webharvest.learning.selector_candidates import Basis, Hints, SelectorCandidate, literal
from webharvest.learning.tree import (
    child_names,
    children_of,
    common_ancestor,
    contains,
    lineage,
    parent_of,
    shown,
    tag_of,
    texts_beside,
    texts_in,
    wrappers_of,
)
from webharvest.web.dom import Element, Node, Text

# The most that a text may cost to be taken for a label with no other page to confirm it.
EVIDENT = 1.3

_MAX_LENGTH = 40
_NEARBY = 4
# Of a text with no mark of a label. It may be a note that some pages lack, so it tells no more than a position.
_PLAIN_COST = 2.3
_KEYWORD_COST = 0.9
_LABEL_TAGS = frozenset({"th", "dt", "label"})
# A label stands in these, but so does a name or a title.
_STRESSING = frozenset({"td", "b", "strong"})
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6", "caption", "legend"})
_LABEL_CLASS = re.compile(r"(?i)label|lbl|key|term|head|caption")
# Chinese and Japanese have about three characters where others have a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\s\u3040-\u9fff]+")
_INLINE_LABEL = re.compile(r"([^\W\d_]+(?:(?<=[a-z]) [A-Za-z]+){0,2}) ?[:：] ?$")
_EDGES = ":： \xa0\u3000"


def label_cost(node: Text, hints: Hints) -> float | None:
    """How unlikely the text is to be a label, from about 0.2 to 5; None if it cannot be one."""
    text = shown(node)
    if len(text) > _MAX_LENGTH or not re.search(r"[^\W\d_]", text) or re.search(r"[:：] ?\w.*[^:：]$", text):
        return None
    wrappers = wrappers_of(node, _EDGES)
    after = "".join(map(shown, islice(texts_beside(node, after=True), 1)))
    if text.endswith((":", "：", "】")) or after.startswith((":", "：")):
        cost = 0.9
    elif hints.repeats_value(text) and not hints.names_field(text) and not any(each.tag == "dt" for each in wrappers):
        return None
    else:
        marked = any(each.tag in _LABEL_TAGS or _LABEL_CLASS.search(each.attr("class") or "") for each in wrappers)
        is_heading = any(each.tag in _HEADINGS or each.tag in _STRESSING for each in wrappers)
        cost = 1.2 if marked or _heads_like_pairs(wrappers) else 1.7 if is_heading else _PLAIN_COST
        cost += 0.8 * any(each.tag == "a" for each in wrappers) + 1.5 * any(each.tag == "h1" for each in wrappers)
        cost += 1.5 * bool(re.search(r"\d", text)) + 0.7 * (len(_WORD.findall(text)) > 3)
    return cost - 0.7 * hints.names_field(text)


def _heads_like_pairs(wrappers: list[Element]) -> bool:
    """Whether the text is the first of two children, in one of several elements with the same structure."""
    pair = parent_of(wrappers[-1]) if wrappers else None
    if pair is None or any(each.tag == "a" or each.tag in _HEADINGS for each in wrappers):
        return False

    nearby = (*islice(pair.previous_siblings, 2), *islice(pair.next_siblings, 2))
    names = child_names(pair)
    return children_of(pair)[0] == wrappers[-1] and len(names) == 2 and names in map(child_names, nearby)


def label_of(node: Node, hints: Hints, limit: float = EVIDENT) -> Text | None:
    """The label right before the node, if it costs no more than the limit."""
    text = next((text for text in islice(texts_beside(node), 2) if re.search(r"\w", text.data)), None)
    cost = None if text is None else label_cost(text, hints)
    return text if cost is not None and cost <= limit else None


def stem_of(label: str) -> str:
    """Without its colon, and in the singular."""
    return re.sub(r"(?<=[a-z]{2}[^su])s$", "", label.rstrip(_EDGES))


def column_heading(node: Node) -> Text | None:
    """The heading of the table column that holds the node, if there is one."""
    cell = next((element for element in lineage(node) if element.tag == "td"), None)
    table = cell and cell.closest("table")
    first = table and table.select_one("tr")
    if cell is None or first is None or contains(first, cell):
        return None
    cells, headings = children_of(parent_of(cell)), children_of(first)
    if len(cells) != len(headings) or not (len(cells) > 2 or all(each.tag == "th" for each in headings)):
        return None
    return next(texts_in(headings[cells.index(cell)]), None)


def label_locators(node: Node, before: str, scope: Scope, hints: Hints) -> Iterator[SelectorCandidate]:
    """`label` locators that may read a value in the node. `before` is the text that precedes it there."""
    before, wrappers = before if before.strip(_EDGES) else "", wrappers_of(node)
    is_bounded = node.next_sibling is not None and not re.search(r"[|,]\s*$", shown(node))
    if not before and (any(each.tag == "a" for each in wrappers) or not (wrappers or is_bounded)):
        # `label` reads to the end of the line. After a link or a bare text, other pages often have another link.
        return
    costs = {}
    if inline := _INLINE_LABEL.search(before):
        costs[inline[1]] = 0.8 - 0.7 * hints.names_field(inline[1])
    elif not before and not (scope.row is not None and _is_pair(scope.row, node)):
        for label in (label_of(node, hints, _PLAIN_COST - 0.1), column_heading(node)):
            if label is not None and (cost := label_cost(label, hints)) is not None:
                costs[shown(label).strip(_EDGES)] = cost - 0.1
    for name, cost in costs.items():
        yield SelectorCandidate("", None, cost, "label", name)
        for region in regions_around(lineage(node)[1], hints) if scope.row is None else ():
            yield SelectorCandidate("", region.css, cost + 0.2 * region.cost, "label", name)


def label_selectors(node: Node, scope: Scope, hints: Hints) -> Iterator[SelectorCandidate]:
    """XPath from each nearby label to the node, for an exact part of a cell or a label whose words vary."""
    start = "//" if scope.row is None else ".//"
    if scope.row is not None and contains(scope.row, node) and _is_pair(scope.row, node):
        # The row's only other text is a value too: each row of a table of properties has its own.
        return
    for label, distance in _labels(node, scope):
        cost = label_cost(label, hints)
        if cost is None or not contains(scope.root, label):
            continue
        if len(shown(label)) > 3 and shown(label) in scope.document.title and cost > EVIDENT:
            cost += 1.0
        basis: Basis = "label" if distance < 1.5 and cost < _PLAIN_COST else "position"
        for origin, test, looseness in _origins(label, node, hints if basis == "label" else Hints()):
            starts = [(start, 0.0)]
            if distance < 1 and scope.row is None:
                regions = regions_around(common_ancestor([label, node]), hints)
                starts += [(each.xpath + start, 0.2 * each.cost) for each in regions]
            kind: Basis = "name" if looseness == _KEYWORD_COST else basis
            for (prefix, extra), (xpath, more) in product(starts, _steps_from_label(origin, label, node)):
                yield SelectorCandidate(prefix + test + xpath, None, cost + distance + looseness + extra + more, kind)


def _is_pair(row: Element, node: Node) -> bool:
    return len(list(islice((text for text in texts_in(row) if not contains(node, text)), 2))) == 1


def _steps_from_label(origin: Node, label: Text, node: Node) -> Iterator[tuple[str, float]]:
    yield from routes(origin, node)
    if isinstance(node, Text) and next(texts_beside(node), None) == label:
        yield "/following::text()[normalize-space()][1]", 1.0
    if isinstance(node, Element) and node.tag == "a" and next(filter(shown, origin.next_siblings), None) == node:
        # Where this value is no link, the next link is another thing.
        yield "/following-sibling::node()[normalize-space()][1]", -0.05


def wording_selectors(node: Node, scope: Scope, hints: Hints) -> Iterator[SelectorCandidate]:
    """XPath that finds the node by its own text: a label inside it, its first or last word, or its form."""
    text, step = shown(node), tag_of(node) if isinstance(node, Element) else "text()"
    if isinstance(node, Element) and sum(child.tag == "p" for child in children_of(node)) > 1:
        # Paragraphs begin and end with any words.
        return
    tests = []
    if label := re.match(r"[^\W\d_][^:：]{0,28}[:：](?!//)", text):
        tests.append((f"starts-with(normalize-space(), {literal(label[0])})", 1.2 - 0.7 * hints.names_field(label[0])))
        tests.append((f"contains(., {literal(label[0])})", 1.6 - 0.7 * hints.names_field(label[0])))
    elif word := re.match(r"[^\W\d_]{2,12} |[$£€¥￥]|www\.|http", text):
        cost = 2.8 + 1.5 * word[0].istitle() - hints.names_field(word[0])
        tests.append((f"starts-with(normalize-space(), {literal(word[0])})", cost))
    if (word := re.search(r"(?<=\d) ?([^\W\d_]{1,12})\.?$", text)) and len(word[1].encode()) > 1:
        tests.append((f"contains(., {literal(word[1])})", 2.8 - hints.names_field(word[1])))
    if (shape := shape_of(text)) and shape.count(r"\d") > 1 and not re.fullmatch(r"\W?[\d.,]+", text):
        tests.append((f"re:test(normalize-space(), {literal('^' + shape)})", 2.8))
    if text.isdecimal() and len(text) > 7:
        tests.append((rf"re:test(normalize-space(), '^\d{{{len(text)}}}$')", 2.8))
    regions = regions_around(node, hints) if tests and scope.row is None else []
    for test, cost in tests:
        xpath, total = (f"//{step}[{test}]", cost) if scope.row is None else (f".//{step}[{test}]", cost + 1)
        yield SelectorCandidate(xpath, None, total, "wording")
        for each in regions:
            yield SelectorCandidate(each.xpath + xpath, None, total + 0.15 * each.cost - 0.3 * (cost > 2), "wording")


def _labels(node: Node, scope: Scope) -> Iterator[tuple[Text, float]]:
    """Texts that may be the node's label, each with the cost of its distance."""
    worded = (text for text in islice(texts_beside(node), 30) if re.search(r"\w", text.data))
    for number, text in enumerate(worded):
        if number < _NEARBY:
            yield text, 1.0 * number + 0.5 * bool(number) + 1.5 * _is_neighbour(text, node)
        elif any(element.tag in _HEADINGS for element in lineage(text)[:2]):
            yield text, 3.0
            break
    if scope.row is None and (heading := column_heading(node)) is not None:
        yield heading, 0.8
    for text in islice(texts_beside(node, after=True), 1):
        yield text, 2.2 if shown(text).endswith((":", "：")) else 1.5


def _is_neighbour(text: Text, node: Node) -> bool:
    """Whether the text is another value: the previous link of a menu, or a later cell of the row above."""
    if shown(text).endswith((":", "：")):
        return False
    own, other = lineage(node), lineage(text)
    if all(any(each.tag == "a" for each in around[:2]) for around in (own, other)):
        return True
    cell = next((each for each in other[:3] if each.tag == "td"), None)
    if cell is None or (row := parent_of(cell)) in own:
        return False
    return any(map(shown, takewhile(lambda each: each != cell, children_of(row))))


def _origins(label: Text, node: Node, hints: Hints) -> Iterator[tuple[Node, str, float]]:
    """Nodes that stand for the label, each with an XPath step that finds it and a cost."""
    wrappers = [element for element in wrappers_of(label, _EDGES) if not contains(element, node)]
    wrapper = wrappers[-1] if wrappers else None
    origin, step = (label, "text()") if wrapper is None else (wrapper, tag_of(wrapper))
    text = re.sub(r"[ \t\r\n]+", " ", label.data if wrapper is None else wrapper.text).strip(" ")
    yield origin, f"{step}[normalize-space()={literal(text)}]", 0.1
    stem = stem_of(text)
    if len(stem) > 3 and stem.isascii():
        # "Director:" here is "Directors:" on another page. Beside a number, "Price" may be followed by "per unit".
        is_name = (stem != text or hints.names_field(text)) and not re.search(r"\d", shown(node))
        yield origin, f"{step}[starts-with(normalize-space(), {literal(stem)})]", 0.0 if is_name else 0.4
    words = re.findall(r"[A-Za-z]+", text)
    for word in [word for word in words if hints.names_field(word) and len(words) > 1][:1]:
        # "Our Price:" here is "Sale Price:" there. It may also be another thing's label, so it is only a name.
        yield origin, f"{step}[contains(., '{word}')][string-length(normalize-space()) < {_MAX_LENGTH}]", _KEYWORD_COST
