"""Proposes the locators and fields of a list page, from what the list detection finds there."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from webharvest.extraction.records import matches
from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal
from webharvest.learning.occurrences import folded
from webharvest.learning.proposal.columns import Column, add_columns
from webharvest.learning.proposal.varying import Sample, values_of
from webharvest.learning.rows import locate_rows
from webharvest.values.dates import to_date
from webharvest.web.urls import without_fragment

_SAMPLED_ROWS = 8
_SUMMARY_BYTES = 80


def propose_rows(
    pages: Sequence[Scope], chosen: Sequence[int], *, needs_title: bool
) -> tuple[dict[str, str], list[Column]]:
    """The locator for the rows of these list pages, and the columns for a row's values.

    The columns' first texts are those of the first page's `chosen` rows, by index. The locator is `from="rows"` unless
    selectors read all that the detection does: it also knows links in scripts, cut titles and dates in parts.
    """
    first = pages[0]
    listing = first.evaluator.listing
    rows = [listing.rows[index] for index in dict.fromkeys([*chosen, *range(len(listing.rows))])][:_SAMPLED_ROWS]
    titles, dates = tuple(row.title for row in rows), tuple(row.date or "" for row in rows)
    samples = [] if listing.embedded else [Sample(first.at(row.element)) for row in rows]
    columns: list[Column] = []
    for index, sample in enumerate(samples[:2]):
        add_columns(columns, samples, index, values_of(sample, [each for each in samples if each is not sample], None))
    title = next((each for each in columns if each.texts == titles), None)
    date = next((each for each in columns if _is_date(each, dates) and _are_dates(each.texts)), None)
    rest = [
        each
        for each in columns
        if not (_is_same(each.texts, titles) or _is_same(titles, each.texts) or _is_date(each, dates))
    ]
    rest = [replace(each, field=replace(each.field, name="summary")) if _is_summary(each) else each for each in rest]
    if (title or not needs_title) and (date or not any(dates)) and (locator := _selector(pages)):
        named = [replace(title, field=replace(title.field, name="title"), weight=9.0)] if title else []
        if date:
            attributes = {"type": "date"} | date.field.attributes
            named.append(
                replace(date, field=replace(date.field, name="date", attributes=date.field.locator | attributes))
            )
        return locator, named + rest
    detected = [Column(FieldProposal("title", {}), titles, 9.0, (0, -2))]
    if any(dates):
        detected.append(Column(FieldProposal("date", {"type": "date"}), dates, 8.0, (0, -1)))
    return {"from": "rows"}, detected + rest


def _selector(pages: Sequence[Scope]) -> dict[str, str] | None:
    """A selector whose matches lead to just the detected rows' URLs on each page."""
    if pages[0].evaluator.listing.embedded:
        return None
    rows = [row.element for row in pages[0].evaluator.listing.rows]
    locator = locate_rows(pages[0], rows, pages[1:], rows[0]).attributes
    for page in pages:
        urls = (next(matches.addresses(match, page.document), None) for match in page.locate(locator))
        if set(map(without_fragment, filter(None, urls))) != {row.url for row in page.evaluator.listing.rows}:
            return None
    return locator


def _is_summary(column: Column) -> bool:
    return not column.label and fmean(len(text.encode()) for text in column.texts) > _SUMMARY_BYTES


def _is_date(column: Column, dates: Sequence[str]) -> bool:
    """Whether the column is the rows' detected date, in any spelling."""
    if _are_dates(column.texts) and _are_dates(dates):
        return list(map(to_date, column.texts)) == list(map(to_date, dates))
    return _is_same(column.texts, dates)


def _are_dates(texts: Sequence[str]) -> bool:
    try:
        return all(to_date(text) for text in texts)
    except ValueError:
        return False


def _is_same(texts: Sequence[str], whole: Sequence[str]) -> bool:
    """Whether each text is the other one, perhaps cut short or in brackets."""
    return all(text and folded(text).strip(".…[]()") in folded(other) for text, other in zip(texts, whole, strict=True))
