"""Finds the rows that are like a given one, and a locator for all of them."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from math import inf

from webharvest.extraction.records import matches
from webharvest.learning.evaluation import Scope
from webharvest.learning.pager import next_link
from webharvest.learning.paths import names_of, paths_to
from webharvest.learning.selector_candidates import Hints, SelectorCandidate
from webharvest.learning.tree import children_of, classes_of, lineage, parent_of, shown, tag_of
from webharvest.web.dom import Element, Node
from webharvest.web.urls import without_fragment

# How many levels above a row the list may be cut into groups, as a grid is into lines.
_MAX_GROUPING = 3
_MAX_EXTENT = 8
_ALIKE = 0.4
_HINTS = Hints("list item result")


@dataclass(frozen=True, slots=True)
class RowsProposal:
    """A learned locator for the rows of a list."""

    # The <record>'s locator.
    attributes: dict[str, str]
    rows: tuple[Element, ...]
    # The locator of a <follow> to the next page.
    follow: dict[str, str] | None


def similar_rows(row: Element) -> list[Element]:
    """The row and the elements with the same structure, among its siblings and in similar groups nearby."""
    around, structure = lineage(row), _structure(row)
    parents = around[1:2]
    for level, group in enumerate(around[1 : _MAX_GROUPING + 1], 1):
        found = [each for each in children_of(parent_of(group)) if _is_same_kind(each, group)]
        for step in reversed(around[1:level]):
            found = [child for each in found for child in children_of(each) if _is_same_kind(child, step)]
        parents = found if len(found) > len(parents) else parents
    alike = (child for parent in parents for child in children_of(parent) if child.tag == row.tag)
    similar = [each for each in alike if each == row or _is_like(each, row, structure)]
    return similar[1:] if len(similar) > 2 and similar[0] != row and _is_heading(similar[0], similar[1:]) else similar


def row_extent(row: Element, rows: Container[Node], *, backwards: bool = False) -> list[Node]:
    """The row, and the nodes after it that may belong to it, as a <dd> does to its <dt>."""
    siblings = row.previous_siblings if backwards else row.next_siblings
    return [row, *islice(takewhile(lambda node: node not in rows, siblings), _MAX_EXTENT)]


def _is_same_kind(element: Element, other: Element) -> bool:
    if element.tag != other.tag:
        return False
    if (element.attr("class"), element.attr("id")) == (other.attr("class"), other.attr("id")):
        return True
    ids = {re.sub(r"\d+", "", each.attr("id") or "") for each in (element, other)}
    return names_of(element) == names_of(other) and (len(ids) == 1 or bool(names_of(other)))


def _structure(element: Element) -> set[str]:
    """The tags of the element's children and grandchildren, and the classes of its descendants."""
    structure = {f"{child.tag} {inner.tag}" for child in children_of(element) for inner in children_of(child)}
    structure |= {child.tag for child in children_of(element)}
    return structure | {f".{name}" for inner in element.select("[class]")[:40] for name in names_of(inner)}


def _is_like(element: Element, row: Element, structure: set[str]) -> bool:
    if not element.text.strip() and not element.select_one("img") and element.tag != "img":
        return False
    if row.tag == "tr" and (len(children_of(element)) * 2 <= len(children_of(row)) or not element.select_one("td")):
        return False
    own, names, wanted = _structure(element), names_of(element), names_of(row)
    shared = len(own & structure) / len(own | structure) if own or structure else 1.0
    if names & wanted:
        return shared > 0 or names == wanted
    if names and wanted:
        return shared > 0.8 and len(structure) > 1
    return shared >= _ALIKE or (row.tag in ("li", "tr", "dt", "dd") and names == wanted)


def _is_heading(first: Element, rest: Sequence[Element]) -> bool:
    """Whether the first row is a heading: it lacks the numbers and links that all the others have."""
    if re.search(r"\d", shown(first)) or not all(re.search(r"\d", shown(row)) for row in rest):
        return False
    if first.select_one("th") and all(row.select_one("th") for row in rest):
        return False
    unlinked = not first.select_one("a") and all(row.select_one("a") for row in rest)
    return first.tag == "tr" or unlinked


def locate_rows(scope: Scope, rows: Sequence[Element], others: Sequence[Scope], known: Element) -> RowsProposal:
    """The locator that finds these rows, as little else as can be, and rows on the other pages too.

    It never misses the `known` row.
    """
    wanted = set(rows)
    selectors = sorted(_row_selectors(rows, known), key=lambda each: each.cost)

    def cost(selector: SelectorCandidate) -> float:
        found = scope.elements(selector.attributes)
        if known not in found:
            return inf
        missed = len(wanted.difference(found))
        strays = sum(match not in wanted and _is_filled(match) for match in found[: len(rows) + 50])
        absent = sum(not other.locate(selector.attributes) for other in others)
        return selector.cost + 8 * bool(missed) + 30 * missed / len(rows) + 5 * bool(strays) + 0.1 * strays + 3 * absent

    best, best_cost = selectors[0], cost(selectors[0])
    for selector in selectors:
        if selector.cost < best_cost and (total := cost(selector)) < best_cost:
            best, best_cost = selector, total
    found = tuple(match for match in scope.elements(best.attributes) if match in wanted or _is_filled(match))
    return RowsProposal(best.attributes, found, _pager(scope, found))


def _pager(scope: Scope, rows: Sequence[Element]) -> dict[str, str] | None:
    """None if the next page is one that the list names, as a table of contents names the next chapter."""
    if (locator := next_link(scope)) is None:
        return None
    controls, urls = set(scope.elements(locator)), scope.values(locator, "url")
    entries = {entry for row in rows for entry in lineage(row) if entry == row or entry.tag in ("ul", "ol")}
    titled = (link for entry in entries for link in entry.select("a[href]") if re.search(r"[^\W\d]{3}", link.text))
    named = (url for link in titled if link not in controls for url in matches.addresses(link, scope.document))
    return None if any(without_fragment(url) in urls for url in named) else locator


def _is_filled(element: Element) -> bool:
    """False for an empty row or a table's heading, which extraction skips."""
    return bool(element.text.strip()) and (element.tag != "tr" or element.select_one("td") is not None)


def _row_selectors(rows: Sequence[Element], row: Element) -> Iterator[SelectorCandidate]:
    tag = tag_of(row)
    selectors = [each for each in paths_to(row, None, _HINTS) if not re.search(r"(?:last\(\)|\d)\]$", each.xpath)]
    for parent in lineage(row)[1:2]:
        selectors += (selector.then(f"/{tag}", f" > {tag}", 0.5) for selector in paths_to(parent, None, _HINTS))
    wanted = set(rows)
    siblings = (each for parent in dict.fromkeys(map(parent_of, rows)) for each in children_of(parent))
    strays = [each for each in siblings if each.tag == row.tag and each not in wanted]
    inside = Counter(tag for each in rows for tag in {tag_of(inner) for inner in each.select("*")})
    foreign = {name for each in strays for name in classes_of(each)}.difference(*map(classes_of, rows))
    for selector in selectors:
        # A bare tag that finds only the rows here will find menus on the next page.
        yield selector.plus_cost(1.0 * (selector.css == tag))
        for name in sorted(filter(str.isidentifier, foreign))[:2]:
            yield selector.then(f"[not(has-class('{name}'))]", f":not(.{name})", 0.8)
        if strays:
            yield selector.then("[position() > 1]", ":nth-of-type(n+2)", 1.2)
            for name in sorted(name for name, count in inside.items() if count == len(rows))[:4]:
                yield selector.then(f"[.//{name}]", None, 1.5)
            if cells := min(len(each.select("td")) for each in rows):
                yield selector.then(f"[td[{cells}]]", None, 1.3)
                yield selector.then(f"[position() > 1][td[{cells}]]", None, 2.0)
