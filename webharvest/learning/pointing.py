"""Proposes fields and rows for elements that a user has clicked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from statistics import median

from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.extraction.records import matches
from webharvest.learning.doubts import is_struck_out, prices_in
from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal, propose
from webharvest.learning.naming import label_name, name_for
from webharvest.learning.occurrences import Occurrence
from webharvest.learning.paths import names_of
from webharvest.learning.pointer import Pointer, value_at
from webharvest.learning.proposal.columns import texts_of
from webharvest.learning.refining import Taught, field_for_all
from webharvest.learning.rows import RowsProposal, locate_rows, similar_rows
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import children_of, common_ancestor, contains, lineage, shown, wrappers_of
from webharvest.learning.type_inference import infer_type, is_price
from webharvest.web.dom import Element
from webharvest.web.urls import is_document

_COMPARED_ROWS = 10
_SEARCHED_ROWS = 500
_LISTS = ("ul", "ol", "dl")


@dataclass(frozen=True, slots=True)
class Click:
    """A value that was pointed at, with the other rows or pages in which its field will be read."""

    taught: Taught
    others: Sequence[Scope]
    label: str | None


def click_at(
    document: Document, pointer: Pointer, *, within: Sequence[Element] = (), others: Sequence[Scope] = ()
) -> Click:
    """`within` are the page's rows. `others` are other pages of its kind, or their rows."""
    page, row = Scope.of(document), row_of(pointer.element, within)
    rest = [each for each in others if (each.row is None) == (row is None)]
    if row is not None:
        rest = _varied([*(page.at(each) for each in within[:_SEARCHED_ROWS] if each != row), *rest])
    occurrence, label = value_at(page.at(row), pointer, rest)
    return Click(Taught(page.at(row), occurrence), rest, label)


def field_for(click: Click, earlier: Sequence[Taught] = (), name: str = "") -> FieldProposal:
    """A named and typed field that reads the clicked value and the `earlier` ones.

    Raises HarvestError if no locator does.
    """
    scope, occurrence = click.taught.scope, click.taught.occurrence
    assert occurrence.node is not None
    element, examples = lineage(occurrence.node)[0], [*earlier, click.taught]
    is_money = is_price([occurrence.value])
    hints = Hints(name or ("price" if is_money else click.label or ""), tuple(e.occurrence.value for e in examples))
    current = _current_prices(click) if is_money and not earlier else []
    proposal = field_for_all([*examples, *current], click.others, hints) or (
        field_for_all(examples, click.others, hints) if current else None
    )
    if proposal is None and earlier:
        raise HarvestError("no locator reads both this value and the earlier one; add this one as a field of its own")
    if proposal is None:
        raise HarvestError(f"no locator tells this <{element.tag}> from the others; choose an element around it")
    texts = list(filter(None, texts_of(proposal, [scope, *click.others])))
    if occurrence.address:
        kind = "file" if element.tag == "a" and is_document(occurrence.value) else "url"
    elif is_money and 4 * sum(is_price([text]) for text in texts) >= 3 * len(texts):
        kind = "price"
    else:
        kind = proposal.attributes.get("type", infer_type(hints.name, texts) if proposal.fallbacks else "text")
    rows = [each.row for each in (scope, *click.others) if each.row is not None]
    name = label_name(click.label or "") or name_for(occurrence.node, kind, rows)
    if kind == "price" and is_struck_out(element):
        name = "old_price"
    elif kind == "int" and infer_type(name, texts) == "text":
        kind = "text"
    return replace(proposal, name=name, attributes=proposal.locator | ({"type": kind} if kind != "text" else {}))


def _varied(rows: Sequence[Scope]) -> list[Scope]:
    """A few of the rows: one of each of the commonest builds, and then some from all over the list."""
    builds = defaultdict(list)
    for row in rows:
        builds[tuple((each.tag, frozenset(names_of(each))) for each in row.root.select("*")[:60])].append(row)
    commonest = [each[0] for each in sorted(builds.values(), key=len, reverse=True)]
    chosen = [*commonest, *rows[:: len(rows) // _COMPARED_ROWS + 1]]
    return list({each.row: each for each in chosen}.values())[:_COMPARED_ROWS]


def _current_prices(click: Click) -> list[Taught]:
    """If a row's one current price was clicked and the list has former prices too: the current price of other rows."""
    own, node = click.taught.scope, click.taught.occurrence.node
    assert node is not None
    if own.row is None or is_struck_out(lineage(node)[0]):
        return []
    prices = [(scope, prices_in(scope.root)) for scope in (own, *click.others)]
    current = [(scope, [each for each in found if not is_struck_out(each)]) for scope, found in prices]
    if len(current[0][1]) != 1 or current == prices:
        return []
    return [Taught(scope, Occurrence(shown(found[0]), found[0])) for scope, found in current[1:] if len(found) == 1]


def list_for(document: Document, element: Element, *, within: Sequence[Element], address: bool) -> FieldProposal | None:
    """A field for the element and those like it beside it, if there are any."""
    row = row_of(element, within)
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
    row = next((each for each in inner if _fills_group(each, outer) or _is_subentry(each, outer)), outer)
    row = next((each for each in reversed(inner) if _is_subentry(each, row) and contains(row, each)), row)
    scope, rows = Scope.of(document), similar_rows(row) + similar_rows(pairs[row])
    # The detection also knows lists in several groups, and rows of another build such as pinned ones.
    detected = [each.element for each in scope.evaluator.listing.rows]
    own, other = (next((each for each in top if each in detected), None) for top in tops)
    if own is not None and other is not None and not (contains(own, row) and _is_subentry(row, own)):
        row, rows = own, detected + rows * (own == row)
    levels = {_level(each) for each in (row, pairs.get(row, row))}
    rows = _without_headings([each for each in dict.fromkeys(rows) if _level(each) in levels], row)
    proposal = locate_rows(scope, rows, (), row)
    if row == own and len(proposal.rows) > 2 * len(rows):
        # No selector tells these rows from the elements around them.
        return replace(proposal, attributes={"from": "rows"}, rows=tuple(detected))
    return proposal


def _level(row: Element) -> int:
    return sum(each.tag == "li" for each in lineage(row))


def _without_headings(rows: Sequence[Element], known: Element) -> list[Element]:
    """Leaves out the rows that only divide a list of links, as the letters of an index do."""
    plain = [each for each in rows if each != known and each.tag != "a" and not each.select_one("a, img")]
    if 4 * len(plain) > len(rows):
        return list(rows)
    usual = median(len(each.text.strip()) for each in rows)
    headings = {each for each in plain if 8 * len(each.text.strip()) < usual}
    return [each for each in rows if each not in headings]


def _fills_group(row: Element, group: Element) -> bool:
    """Whether several elements like the row make up most of the group's text."""
    if not (row.tag in ("li", "tr", "article") or row.select_one("img") or (row.attr("class") and row.select_one("*"))):
        return False
    similar = [peer for peer in similar_rows(row) if contains(group, peer) and names_of(peer) == names_of(row)]
    return len(similar) > 1 and sum(len(shown(peer)) for peer in similar) >= 0.7 * len(shown(group))


def _is_subentry(row: Element, outer: Element) -> bool:
    """Whether the row is an entry of a list inside the outer entry, and is built as that one is."""
    own, other = ([child.tag for child in children_of(each) if child.tag not in _LISTS] for each in (row, outer))
    return row != outer and row.tag == outer.tag == "li" and own == other


def row_of(element: Element, rows: Sequence[Element]) -> Element | None:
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
