"""Ways to a node from the label that a reader would find it by."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from webharvest.learning.paths import routes
from webharvest.learning.tree import children_of, contains, lineage, parent_of, shown, tag_of, texts_beside, texts_in
from webharvest.learning.trial import Scope
from webharvest.learning.ways import Hints, Way, literal

# The most that a text may cost to be taken for a label with no other page to confirm it.
EVIDENT = 1.3

_MAX_LENGTH = 40
_NEARBY = 4
_LABEL_TAGS = frozenset({"th", "dt", "label", "b", "strong"})
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6", "caption", "legend"})
_LABEL_CLASS = re.compile(r"(?i)label|lbl|key|term|head|caption")
_EDGES = ":： \xa0\u3000"


def label_cost(node: Text, hints: Hints) -> float | None:
    """None for a text that is no label."""
    text = shown(node)
    if len(text) > _MAX_LENGTH or not re.search(r"[^\W\d_]", text):
        return None
    holders = lineage(node)[:2]
    holders = [element for element in holders if shown(element).strip(_EDGES) == text.strip(_EDGES)]
    if text.endswith((":", "：", "】")) or any(shown(element).endswith((":", "：")) for element in holders):
        cost = 0.9
    elif hints.gives_away(text) and not hints.names(text):
        return None
    else:
        marked = any(each.tag in _LABEL_TAGS or _LABEL_CLASS.search(each.attr("class") or "") for each in holders)
        cost = 1.2 if marked else 1.7 if any(each.tag in _HEADINGS | {"td"} for each in holders) else 2.3
        cost += 0.8 * any(each.tag == "a" for each in holders) + 1.5 * any(each.tag == "h1" for each in holders)
        cost += 1.5 * bool(re.search(r"\d", text)) + 0.6 * (len(text.split()) > 3)
    return cost - 0.7 * hints.names(text)


def label_of(node: Node, hints: Hints, limit: float = EVIDENT) -> Text | None:
    """The label right before the node, if it costs no more than the limit."""
    text = next((text for text in islice(texts_beside(node), 2) if re.search(r"\w", text.data)), None)
    cost = None if text is None else label_cost(text, hints)
    return text if cost is not None and cost <= limit else None


def column_heading(node: Node) -> Text | None:
    cell = next((element for element in lineage(node) if element.tag == "td"), None)
    table = cell and cell.closest("table")
    first = table and table.select_one("tr")
    if cell is None or first is None or contains(first, cell):
        return None
    cells, headings = children_of(parent_of(cell)), children_of(first)
    if len(cells) != len(headings) or not (len(cells) > 2 or all(each.tag == "th" for each in headings)):
        return None
    return next(texts_in(headings[cells.index(cell)]), None)


def label_ways(node: Node, scope: Scope, hints: Hints) -> Iterator[Way]:
    start = "//" if scope.row is None else ".//"
    for label, distance in _labels(node, scope):
        cost = label_cost(label, hints)
        if cost is None or not contains(scope.root, label):
            continue
        if len(shown(label)) > 3 and shown(label) in scope.document.title and cost > EVIDENT:
            cost += 1.0
        basis = "label" if distance < 1.5 else "position"
        for origin, test, looseness in _origins(label, node):
            for xpath, steps in routes(origin, node):
                yield Way(start + test + xpath, None, cost + distance + looseness + steps, basis)  # type: ignore[arg-type]
            if isinstance(node, Text) and next(texts_beside(node), None) == label:
                yield Way(
                    f"{start}{test}/following::text()[normalize-space()][1]", None, cost + looseness + 1.0, "label"
                )


def _labels(node: Node, scope: Scope) -> Iterator[tuple[Text, float]]:
    """Texts that may be the node's label, each with the cost of its distance."""
    worded = (text for text in islice(texts_beside(node), 30) if re.search(r"\w", text.data))
    for number, text in enumerate(worded):
        if number < _NEARBY:
            yield text, 1.0 * number + 0.5 * bool(number)
        elif any(element.tag in _HEADINGS for element in lineage(text)[:2]):
            yield text, 3.0
            break
    if scope.row is None and (heading := column_heading(node)) is not None:
        yield heading, 0.8
    for text in islice(texts_beside(node, after=True), 1):
        yield text, 2.2 if shown(text).endswith((":", "：")) else 1.4


def _origins(label: Text, node: Node) -> Iterator[tuple[Node, str, float]]:
    """Nodes that stand for the label, each with an XPath step that finds it and a cost."""
    holder: Element | None = None
    for element in lineage(label):
        if contains(element, node) or shown(element).strip(_EDGES) != shown(label).strip(_EDGES):
            break
        holder = element
    origin, step = (label, "text()") if holder is None else (holder, tag_of(holder))
    text = re.sub(r"[ \t\r\n]+", " ", label.data if holder is None else holder.text).strip(" ")
    yield origin, f"{step}[normalize-space()={literal(text)}]", 0.1
    stem = text.rstrip(_EDGES)
    if stem != text and len(stem) > 3 and stem.isascii():
        # Labels follow the number of their values: "Director:" here is "Directors:" on another page.
        yield origin, f"{step}[starts-with(normalize-space(), {literal(re.sub(r'(?<=[a-z]{3})s$', '', stem))})]", 0.0
