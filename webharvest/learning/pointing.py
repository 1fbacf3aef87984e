"""Proposals for elements that a user points at."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from turbohtml import Element

from webharvest.errors import HarvestError
from webharvest.extraction import hits
from webharvest.extraction.document import Document
from webharvest.learning.fields import FieldProposal, propose
from webharvest.learning.labels import column_heading, label_of
from webharvest.learning.paths import marks
from webharvest.learning.rows import RowsProposal, locate_rows, peers_of
from webharvest.learning.spots import Spot
from webharvest.learning.tree import child_towards, common_ancestor, contains, lineage, shown
from webharvest.learning.trial import Scope
from webharvest.learning.ways import Hints, words_of
from webharvest.urls import is_document

_MAX_NAME = 19
_TAG_NAMES = {"img": "image", "time": "date", "a": "title", "h1": "title", "h2": "title", "h3": "title", "h4": "title"}
_TYPE_NAMES = {"date": "date", "datetime": "date", "int": "number", "decimal": "number", "url": "link", "file": "file"}


def field_for(
    document: Document, element: Element, *, within: Sequence[Element] = (), others: Sequence[Document] = ()
) -> FieldProposal:
    """A field for the element's text, or for its address if it has no text.

    With `within`, it is relative to those rows. Raises HarvestError if the element has nothing to read.
    """
    page = Scope.of(document)
    row = _row_of(element, within)
    scope = page.at(row)
    rest = [page.at(each) for each in within if each != row] if row else [Scope.of(other) for other in others]
    if text := shown(element):
        spot = Spot(text, element)
    elif url := next(hits.addresses(element, document), None):
        spot = Spot(url, element, address=True)
    else:
        raise HarvestError(f"this <{element.tag}> has no text, link or image; choose another element")
    proposal = propose([spot], scope, rest, Hints(values=(spot.value,)))
    if proposal is None:
        raise HarvestError(f"no locator tells this <{element.tag}> from the others; choose an element around it")
    if within and row is None:
        proposal = proposal.from_page()
    attributes = dict(proposal.attributes)
    if spot.address and element.tag == "a" and is_document(spot.value):
        attributes["type"] = "file"
    names = (_as_name(name) for name in _names(element, attributes.get("type", "text")))
    return replace(proposal, name=next(filter(None, names)), attributes=attributes)


def rows_for(document: Document, first: Element, second: Element) -> RowsProposal:
    """The rows of a list, given an element in one of them and an element in another.

    Raises HarvestError if the two are not in like rows.
    """
    if not contains(first, second) and not contains(second, first):
        common = common_ancestor([first, second])
        tops = [lineage(element)[: lineage(element).index(common)][::-1] for element in (first, second)]
        pairs = [(one, two) for one, two in zip(*tops, strict=False) if one.tag == two.tag]
        # In a grid the outermost pair are lines. A row is the outermost that holds its kind of element once.
        for one, two in pairs:
            if two in (peers := peers_of(one)) and not _is_group(one, first, second):
                return locate_rows(Scope.of(document), peers, (), one)
        if pairs and pairs[0][0] == child_towards(common, first):
            one, two = pairs[0]
            return locate_rows(Scope.of(document), list(dict.fromkeys(peers_of(one) + peers_of(two))), (), one)
    raise HarvestError("these two are not in rows of one list; choose the same part of two different rows")


def _is_group(element: Element, first: Element, second: Element) -> bool:
    """Whether the element holds several rows, each built like the one around `first`."""
    inner = lineage(first)[: lineage(first).index(element)]
    for each in inner:
        if each.tag in ("li", "tr", "article") or each.attr("class") or each.select_one("img"):
            siblings = [peer for peer in peers_of(each) if contains(element, peer)]
            same = all(peer.attr("class") == each.attr("class") or each.tag == "li" for peer in siblings)
            if (
                len(siblings) > 1
                and same
                and "".join(map(shown, siblings)).replace(" ", "") == shown(element).replace(" ", "")
            ):
                return each.tag != "td" or all(peer.select_one("img") for peer in siblings)
    return False


def _row_of(element: Element, rows: Sequence[Element]) -> Element | None:
    """The row around the element, or the one that it follows closely, as a <dd> does its <dt>."""
    known, around = set(rows), lineage(element)
    if row := next((each for each in around if each in known), None):
        return row
    for each in around:
        before = [sibling for sibling in each.previous_siblings if isinstance(sibling, Element)][:3]
        if (row := next((sibling for sibling in before if sibling in known), None)) and row != rows[-1]:
            return row
        if row and each.tag == "dd":
            return row
    return None


def _names(element: Element, kind: str) -> Iterator[str]:
    yield element.attr("itemprop") or ""
    for label in (label_of(element, Hints()), column_heading(element)):
        if label is not None and (
            label.parent is None
            or lineage(label)[0].tag not in ("b", "strong")
            or ":" in label.data
            or "：" in label.data
        ):
            yield shown(label)
    if element.tag in ("h1", "img"):
        yield _TAG_NAMES[element.tag]
    holders = [each for each in lineage(element)[:3] if shown(each) == shown(element)]
    for holder in holders:
        for mark in marks(holder, Hints()):
            if mark.cost < 2 and (named := re.search(r"[.#]([\w-]+)$", mark.css or "")):
                yield re.split("__|--", named[1])[-1]
    yield _TYPE_NAMES.get(kind, "")
    yield from (_TAG_NAMES.get(holder.tag, "") for holder in holders)
    yield "text"


def _as_name(text: str) -> str:
    words = words_of(text) if text.isascii() else re.findall(r"[^\W_]+", "".join(text.split()).lower())
    name = "_".join(words)
    return name if name[:1].isalpha() and len(name) <= _MAX_NAME and name != "page_url" else ""
