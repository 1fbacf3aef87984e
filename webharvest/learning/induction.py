"""Learns a record from the values that a user gives for one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import clip
from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal, propose
from webharvest.learning.listing import Listing, find_listing
from webharvest.learning.occurrences import Found, ValueFinder, within
from webharvest.learning.rows import RowsProposal, locate_rows
from webharvest.learning.selector_candidates import Hints


@dataclass(frozen=True, slots=True)
class LearnedRecord:
    """The fields that were learned, and the rows if the page is a list."""

    fields: tuple[FieldProposal, ...]
    rows: RowsProposal | None
    # The number, from 1, of the row that has the given values.
    row: int | None
    # One line for each value that could not be learned.
    failures: tuple[str, ...]


def learn(
    documents: Sequence[Document], values: Mapping[str, Sequence[str]], *, rows: bool | None = None
) -> LearnedRecord:
    """`values` are those of the first document, by field. The other documents are pages of the same kind.

    Several values of a field make it a list, unless they are in different rows. `rows` settles whether there are rows.
    """
    for document in documents:
        if document.kind != "html":
            raise HarvestError(
                f"{document.url} is {document.kind.upper()}, and only HTML is learned from; write its template"
            )
    page, *others = map(Scope.of, documents)
    finder = ValueFinder(page)
    located, failures = _locate(finder, values)
    hints = Hints(values=tuple(occurrences[0].value for found in located.values() for occurrences in found))
    firsts = {name: found[0] for name, found in located.items()}
    listing = None if rows is False else find_listing(page, firsts, hints, sure=bool(rows), others=others)
    if listing and not rows and len(located) == 1 and len(*located.values()) >= len(listing.rows):
        # Whoever names every item of a list wants them as one value.
        listing = None
    if rows and located and not listing:
        raise HarvestError("the values are in no row that repeats; give those of one row, or leave out --rows")
    proposal = locate_rows(page, listing.rows, others, listing.row) if listing else None
    fields = []
    for name, found in located.items():
        named = replace(hints, name=name)
        if listing and proposal and name in listing.occurrences:
            field = _in_rows(page, others, listing, proposal, found, named)
        elif (field := propose(found[0], page, others, named, [each[0].value for each in found[1:]])) and listing:
            field = field.from_page()
        if field:
            fields.append(field)
        else:
            wanted = "all its values; give values that stand side by side" if found[1:] else "it; give a whole text"
            failures.append(f'{name}: "{clip(values[name][0])}" is on the page, but no locator reads {wanted}')
    if listing and proposal and fields:
        proposal = _without_bare_rows(page, others, listing, proposal, fields)
    number = proposal.rows.index(listing.row) + 1 if listing and proposal else None
    return LearnedRecord(tuple(fields), proposal, number, tuple(failures))


def _without_bare_rows(
    page: Scope, others: Sequence[Scope], listing: Listing, rows: RowsProposal, fields: Sequence[FieldProposal]
) -> RowsProposal:
    """Leaves out rows with none of the fields, such as subheadings, which a crawl would report as errors."""

    def is_filled(scope: Scope) -> bool:
        return any(scope.values(each, field.kind) for field in fields for each in (field.locator, *field.fallbacks))

    filled = [row for row in rows.rows if is_filled(page.at(row))]
    if len(filled) == len(rows.rows):
        return rows
    narrower = locate_rows(page, filled, others, listing.row)
    return replace(narrower if set(filled) <= set(narrower.rows) else rows, rows=tuple(filled))


def _locate(finder: ValueFinder, values: Mapping[str, Sequence[str]]) -> tuple[dict[str, Found], list[str]]:
    """The occurrences of each value that is on the page, and a message for each value that is not."""
    located: dict[str, Found] = {}
    failures = []
    for name, given in values.items():
        for value in dict.fromkeys(given):
            if occurrences := finder.occurrences(value):
                located.setdefault(name, []).append(occurrences)
            else:
                nearest = finder.nearest(value)
                remedy = f'the nearest text is "{clip(nearest)}"' if nearest else "no text there is like it"
                failures.append(f'{name}: "{clip(value)}" is not on the first page; {remedy}')
    return located, failures


def _in_rows(
    page: Scope, others: Sequence[Scope], listing: Listing, rows: RowsProposal, found: Found, hints: Hints
) -> FieldProposal | None:
    scopes = [page.at(row) for row in rows.rows if row != listing.row]
    scopes += [other.at(row) for other in others for row in other.elements(rows.attributes)]
    further = [own[0].value for occurrences in found[1:] if (own := within(occurrences, listing.extent))]
    return propose(listing.occurrences[hints.name], page.at(listing.row), scopes, hints, further)
