"""Proposes fields and rows for elements that a user has clicked."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile

from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.extraction.records import matches
from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal, propose
from webharvest.learning.naming import name_for
from webharvest.learning.occurrences import Occurrence
from webharvest.learning.paths import names_of
from webharvest.learning.rows import RowsProposal, locate_rows, similar_rows
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import common_ancestor, contains, lineage, shown, wrappers_of
from webharvest.web.dom import Element
from webharvest.web.urls import is_document


def field_for(
    document: Document,
    element: Element,
    *,
    within: Sequence[Element] = (),
    others: Sequence[Document] = (),
    address: bool = False,
) -> FieldProposal:
    """A field for the element's text, or for its `address`, which is also taken where it has no text.

    With `within`, it is relative to those rows. Raises HarvestError if the element has nothing to read.
    """
    page = Scope.of(document)
    row = _row_of(element, within)
    scope = page.at(row)
    rest = [page.at(each) for each in within if each != row] if row else [Scope.of(other) for other in others]
    if not address and (text := shown(element)):
        occurrence = Occurrence(text, element)
    elif url := next(matches.addresses(element, document), None):
        occurrence = Occurrence(url, element, address=True)
    else:
        raise HarvestError(f"this <{element.tag}> has no text, link or image; choose another element")
    proposal = propose([occurrence], scope, rest, Hints(values=(occurrence.value,)))
    if proposal is None:
        raise HarvestError(f"no locator tells this <{element.tag}> from the others; choose an element around it")
    if within and row is None:
        proposal = proposal.from_page()
    attributes = dict(proposal.attributes)
    if occurrence.address and element.tag == "a" and is_document(occurrence.value):
        attributes["type"] = "file"
    name = name_for(element, attributes.get("type", "text"), within if row else ())
    return replace(proposal, name=name, attributes=attributes)


def list_for(document: Document, element: Element, *, within: Sequence[Element], address: bool) -> FieldProposal | None:
    """A field for the element and those like it beside it, if there are any."""
    row = _row_of(element, within)
    scope = Scope.of(document).at(row)

    def value_of(each: Element) -> str:
        return next(matches.addresses(each, document), "") if address else shown(each)

    items = takewhile(lambda each: each != row, wrappers_of(element))
    beside = next(filter(None, map(_like_siblings, items)), [])
    if not (further := list(filter(None, map(value_of, beside)))):
        return None
    occurrence = Occurrence(value_of(element), element, address=address)
    proposal = propose([occurrence], scope, [], Hints(values=(occurrence.value, *further)), further)
    return proposal.from_page() if proposal and within and row is None else proposal


def _like_siblings(item: Element) -> list[Element]:
    """The item's siblings with the same tag and classes. The cells of a table row do not count."""
    siblings = (peer for peer in similar_rows(item) if peer.parent == item.parent and peer != item)
    return [] if item.tag in ("td", "th") else [peer for peer in siblings if names_of(peer) == names_of(item)]


def rows_for(document: Document, first: Element, second: Element) -> RowsProposal:
    """The rows of a list, given an element in one of them and an element in another.

    Raises HarvestError if the two are not in like rows.
    """
    common = common_ancestor([first, second])
    tops = [lineage(element)[: lineage(element).index(common)][::-1] for element in (first, second)]
    pairs = dict(takewhile(lambda pair: pair[0].tag == pair[1].tag, zip(*tops, strict=False)))
    if not pairs:
        raise HarvestError("these two are not in rows of one list; choose the same part of two different rows")
    # The outermost pair may be the lines of a grid, or the groups of a list, with the rows inside them.
    outer, *inner = pairs
    row = next((each for each in inner if _fills_group(each, outer)), outer)
    rows = dict.fromkeys(similar_rows(row) + similar_rows(pairs[row]))
    return locate_rows(Scope.of(document), list(rows), (), row)


def _fills_group(row: Element, group: Element) -> bool:
    """Whether several elements like the row make up most of the group's text."""
    if not (row.tag in ("li", "tr", "article") or row.select_one("img") or (row.attr("class") and row.select_one("*"))):
        return False
    similar = [peer for peer in similar_rows(row) if contains(group, peer) and names_of(peer) == names_of(row)]
    return len(similar) > 1 and sum(len(shown(peer)) for peer in similar) >= 0.7 * len(shown(group))


def _row_of(element: Element, rows: Sequence[Element]) -> Element | None:
    """The row around the element, or the one that it follows closely, as a <dd> does its <dt>."""
    known, around = set(rows), lineage(element)
    if row := next((each for each in around if each in known), None):
        return row
    for each in around:
        before = islice((sibling for sibling in each.previous_siblings if isinstance(sibling, Element)), 3)
        # What follows the last row is more often the pager.
        if (row := next(filter(known.__contains__, before), None)) and (row != rows[-1] or each.tag == "dd"):
            return row
    return None
