"""Decides whether example values are those of one row among many, or of the page as a whole."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import log
from statistics import fmean, median

from webharvest.learning.candidates import candidates, choices_at, selectors_for
from webharvest.learning.evaluation import Scope
from webharvest.learning.labels import label_of
from webharvest.learning.occurrences import Occurrence, folded, within
from webharvest.learning.pager import next_link
from webharvest.learning.ranking import similarity
from webharvest.learning.rows import row_extent, similar_rows
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import common_ancestor, contains, lineage, shown, texts_in
from webharvest.web.dom import Element, Node

_MAX_ANCHORS = 12
_MAX_COMPARED = 12
_MAX_ROW_TEXT = 160
_NAMED_COST = 3.0
_ROW_TAGS = frozenset({"li", "tr", "article", "dt", "dd", "dl", "figure"})
_PART_TAGS = frozenset({"td", "th", "span", "a", "b", "strong", "em", "font", "p"})

# The occurrences of each field's value.
ByField = Mapping[str, Sequence[Occurrence]]


@dataclass(frozen=True, slots=True)
class Listing:
    """A list, and the one of its rows that holds the example values."""

    row: Element
    rows: list[Element]
    # The row, and the nodes after it that hold some of its values.
    extent: list[Node]
    # Of each field that is in the row.
    occurrences: dict[str, list[Occurrence]]


def find_listing(
    scope: Scope, by_field: ByField, hints: Hints, *, sure: bool, others: Sequence[Scope] = ()
) -> Listing | None:
    """The likeliest row that holds the values. Unless rows are `sure`, None for a page about one thing."""
    if not sure:
        # Running text, as in the reviews under a product, mentions anything.
        by_field = {
            name: [each for each in found if len(each.text or "") < _MAX_ROW_TEXT] for name, found in by_field.items()
        }
    options = list(_options(by_field))
    most = max((len(option.occurrences) for option in options), default=0)
    scored = []
    for option in options:
        outside = len(by_field) - len(option.occurrences)
        if sure or not outside or (len(option.occurrences) == most > outside and next_link(scope)):
            fits = [_fit(scope, option, found, hints) for found in option.occurrences.values()]
            is_list = _is_list(option, fits) and not _are_properties(option, others)
            if sure or (is_list and not _is_about_one(scope, option, by_field, hints)):
                scored.append((sum(fits) + len(fits) + _row_score(option), option))
    lists = [option for _, option in scored]
    return max(scored, key=lambda pair: pair[0] - 0.5 * _is_group(pair[1], lists))[1] if scored else None


def _is_group(listing: Listing, lists: Sequence[Listing]) -> bool:
    """Whether its row holds a whole list of items, one of which has the same values."""
    items = (each for each in lists if each.row.tag in ("li", "tr", "article") and contains(listing.row, each.row))
    inner = (each for each in items if len(each.occurrences) >= len(listing.occurrences))
    return any(sum(contains(listing.row, row) for row in each.rows) > 2 for each in inner)


def _options(by_field: ByField) -> Iterator[Listing]:
    placed = [sorted((o for o in found if o.node), key=lambda o: o.text is not None) for found in by_field.values()]
    anchors = [each for found in sorted(placed, key=len)[:3] for each in found[:_MAX_ANCHORS]]
    families: dict[Element, list[Element]] = {}
    for row in dict.fromkeys(element for each in anchors if each.node for element in lineage(each.node)[:-2]):
        if row not in families:
            families.update(dict.fromkeys(similar := similar_rows(row), similar))
        if len(similar := families[row]) < 2:
            continue
        extents: list[list[Node]] = [[row], row_extent(row, set(similar))]
        inside = [{n: own for n, found in by_field.items() if (own := within(found, nodes))} for nodes in extents]
        wider = len(inside[1]) > len(inside[0])
        yield Listing(row, similar, extents[wider], inside[wider])


def _row_score(listing: Listing) -> float:
    """How likely this element is to be the row, compared with one inside or around it."""
    row, similar = listing.row, set(listing.rows)
    has_sibling = any(node in similar for node in (*row.previous_siblings, *row.next_siblings))
    score = 0.2 * log(len(similar)) + 0.3 * has_sibling + 0.2 * (row.tag in _ROW_TAGS) - 0.5 * (row.tag in _PART_TAGS)
    # Another row's title may begin with the whole of this one's.
    parts = sum(all(each.text is not None for each in found) for found in listing.occurrences.values())
    return score - 0.3 * (len(listing.extent) > 1) - 0.3 * parts


def _fit(scope: Scope, listing: Listing, occurrences: Sequence[Occurrence], hints: Hints) -> float:
    """From 0 to 1: how well the other rows have a similar value in the same place."""
    others = [scope.at(row) for row in listing.rows if row != listing.row][:_MAX_COMPARED]
    own, best = scope.at(listing.row), 0.0
    for occurrence in sorted(occurrences, key=lambda each: each.text is not None)[:2]:
        for selector in selectors_for(occurrence, own, hints)[:6]:
            if given := own.values(selector.attributes, occurrence.kind):
                found = (other.values(selector.attributes, occurrence.kind) for other in others)
                best = max(best, fmean(similarity(given[0], values[0]) if values else 0.0 for values in found))
    return best


def _is_list(listing: Listing, fits: list[float]) -> bool:
    row = listing.row
    if fmean(fits) < 0.5 or (len(listing.rows) < 3 and (len(fits) < 2 or min(fits) < 0.6 or listing.extent[1:])):
        return False
    if len(fits) == 1 and row.tag not in _ROW_TAGS and not (row.select_one("a") and row.tag not in _PART_TAGS):
        return False
    # The boxes of a page's layout are siblings too, but each is built in its own way.
    own, others = _structure(row), [_structure(each) for each in listing.rows[:_MAX_COMPARED] if each != row]
    return row.tag in _ROW_TAGS or median(len(own & other) / len(own | other) for other in others) >= 0.5


def _structure(row: Element) -> set[tuple[str, int]]:
    return {(element.tag, len(lineage(element))) for element in row.iter_elements(include_self=True)}


def _is_about_one(scope: Scope, listing: Listing, by_field: ByField, hints: Hints) -> bool:
    """Whether the values describe the page's subject, and the rows are its properties, variants or neighbours."""
    rows = set(listing.rows)
    texts = [folded(" ".join(map(shown, row_extent(row, rows)[: len(listing.extent)]))) for row in listing.rows[:50]]

    def is_rare(text: str) -> bool:
        return sum(folded(text) in each for each in texts) <= max(1, len(texts) / 2)

    headings = scope.document.select("h1")
    subject = folded(" ".join([scope.document.title, *(map(shown, headings) if len(headings) < 3 else ())]))
    firsts = [found[0] for found in listing.occurrences.values()]
    names = (each.value for each in firsts if len(each.value.encode()) > 4 and not each.value.isdecimal())
    if any(folded(name) in subject and is_rare(name) for name in names):
        return True
    if len(set(texts)) == 1 or all(folded(each.value) in text for each in firsts for text in texts):
        return True
    if all((label := _own_label(each, listing, hints)) and is_rare(label) for each in firsts):
        return True
    return 2 * sum(_stands_alone(scope, listing, found, hints) for found in by_field.values()) > len(by_field)


def _are_properties(listing: Listing, others: Sequence[Scope]) -> bool:
    """Whether the rows are a table of properties: each begins with a label that the other pages have too."""
    given = {each.node for occurrences in listing.occurrences.values() for each in occurrences}
    if not others or next(texts_in(listing.row), None) in given:
        return False
    heads = {
        shown(text) for row in listing.rows for text in islice(texts_in(row), 1) if re.search(r"[^\W\d_]", text.data)
    }
    shares = (len(heads.intersection(map(shown, texts_in(other.root)))) / len(listing.rows) for other in others)
    return min(shares) >= 0.5 and not any(re.search(r"\d{4}", head) for head in heads)


def _stands_alone(scope: Scope, listing: Listing, occurrences: Sequence[Occurrence], hints: Hints) -> bool:
    """Whether the value also occurs outside the rows, under a label or in a named element."""
    inside = set(within(occurrences, [*listing.extent, *listing.rows]))
    outside = [each for each in occurrences if each.text is None and each not in inside and choices_at(each) < 4]
    sure = (each for each in candidates(outside, scope, hints) if each.cost < _NAMED_COST and each.basis != "position")
    return any(len(set(scope.values(each.attributes, each.occurrence.kind, many=True))) == 1 for each in sure)


def _own_label(occurrence: Occurrence, listing: Listing, hints: Hints) -> str | None:
    assert occurrence.node is not None
    before = (occurrence.text or "").partition(occurrence.value)[0]
    if inline := re.search(r"[^\d\n]{2,30}[:：](?= ?$)", before):
        return inline[0]
    label = label_of(occurrence.node, hints, limit=1.7)
    if label is None or shown(label).endswith("】") or shown(label) in hints.values:
        return None
    pair = common_ancestor([label, occurrence.node])
    is_pair = pair.tag == "dl" or any(contains(node, label) for node in listing.extent)
    return shown(label) if is_pair and (len(pair.select("td")) < 3 or label_of(occurrence.node, hints)) else None
