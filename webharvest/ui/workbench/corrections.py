"""Gives a field another locator: from a second example, for a wider element, or for all values of a kind."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Attempt
from webharvest.learning import editing
from webharvest.learning.fields import FieldProposal
from webharvest.learning.pointer import Pointer
from webharvest.learning.pointing import Click, field_for, list_for
from webharvest.learning.refining import Taught
from webharvest.learning.tree import lineage, shown
from webharvest.ui.workbench.clicks import ADDRESSES, click_in
from webharvest.ui.workbench.evaluation import Edit, Evaluation, row_in, rows_of, where_of
from webharvest.ui.workbench.warnings import doubts_of
from webharvest.web.dom import Element
from webharvest.web.urls import without_fragment

# In how many rows to look for one that has several values.
_ROWS_TRIED = 20
_ATTACHMENTS = {"from": "attachments"}


def pointer_at(evaluation: Evaluation, field: RuleResult, attempt: Attempt) -> Pointer | None:
    """The place of what the field reads in one row or page."""
    if (element := evaluation.element_read(attempt)) is None:
        return None
    if field.rule.type in ADDRESSES:
        return Pointer(element, address=True)
    return Pointer(element, tidy(matches.text(attempt.matches[0])), selected=True)


def correct(
    evaluation: Evaluation,
    field: RuleResult,
    pointer: Pointer,
    earlier: Sequence[tuple[Evaluation, Pointer]],
    elsewhere: Sequence[Evaluation],
) -> Edit:
    """Has the field read the value at the pointer, and still those that were pointed at `earlier`.

    If there are none, what it now reads in another row, or on a page `elsewhere`, is kept where that can be done.
    """
    click = _click(evaluation, field, pointer)
    clicks = (_click(page, page.rules[field.id], place) for page, place in earlier if field.id in page.rules)
    taught = [each.taught for each in clicks if _place_of(each) != _place_of(click)]
    proposal = field_for(click, taught, field.rule.name)
    if not taught and (kept := next(_present_readings(field.id, [evaluation, *elsewhere], click), None)):
        with suppress(HarvestError):
            both = field_for(click, [kept], field.rule.name)
            # If the other row's value is another thing than the clicked one, the field was wrong there too.
            if kept.scope.values(proposal.locator, kept.occurrence.kind) == () or not both.fallbacks:
                proposal = both
    text = _relocated(evaluation, field, click, proposal)
    if field.rule.many:
        text = with_like_values(evaluation.after(text), field.id)
    return Edit(text, field.id, f"“{field.name}” now reads this value. Check it in the other rows.")


def widen(evaluation: Evaluation, field: RuleResult) -> Edit:
    """Has the field read the nearest element that holds more than its value."""
    attempt = next((each for each in field.attempts if each.matches), None)
    if attempt is None or (element := evaluation.element_read(attempt)) is None:
        raise HarvestError(f'"{field.name}" reads no element of this page; use Correct, and click its value')
    value, row = tidy(matches.text(attempt.matches[0])), row_in(attempt)
    around = lineage(element)[: lineage(element).index(row) + 1] if row in lineage(element) else lineage(element)[:-1]
    if (wider := next((each for each in around if shown(each) != value), None)) is None:
        raise HarvestError(f'"{field.name}" already takes the whole {"row" if row else "page"}')
    click = click_in(evaluation, field.owner, Pointer(wider))
    proposal = field_for(click)
    text = _relocated(evaluation, field, click, proposal)
    if field.rule.type not in ("html", "markdown"):
        text = editing.set_attributes(text, where_of(field), {"type": proposal.attributes.get("type")})
    return Edit(text, field.id)


def with_like_values(evaluation: Evaluation, field_id: str) -> str:
    """The text with the field's locator widened to the values like its own, if it matches only one."""
    field, text = evaluation.rules[field_id], evaluation.buffer.text
    found = [attempt for attempt in field.attempts if attempt.matches and attempt.locator]
    assert field.owner is not None
    rows = rows_of(field.owner)
    if field.rule.type == "file" and found and not rows:
        files = evaluation.scope.values(_ATTACHMENTS, "url", many=True)
        if without_fragment(next(matches.addresses(found[0].matches[0], evaluation.document), "")) in files:
            return editing.replace_locators(text, where_of(field), _ATTACHMENTS)
    for attempt in found:
        assert attempt.locator is not None and attempt.scope is not None
        if attempt.locator.pattern or len(evaluation.evaluator.locate(attempt.locator, attempt.scope, "")) > 1:
            return text
    for element in (attempt.matches[0] for attempt in found[:_ROWS_TRIED] if type(attempt.matches[0]) is Element):
        if proposal := list_for(evaluation.document, element, within=rows, address=field.rule.type in ADDRESSES):
            return editing.replace_locators(text, where_of(field), proposal.locator)
    return text


def _click(evaluation: Evaluation, field: RuleResult, pointer: Pointer) -> Click:
    return click_in(evaluation, field.owner, replace(pointer, address=field.rule.type in ADDRESSES))


def _place_of(click: Click) -> tuple[str, str]:
    scope = click.taught.scope
    return scope.document.url, "" if scope.row is None else scope.row.xpath_path()


def _present_readings(field_id: str, pages: Sequence[Evaluation], click: Click) -> Iterator[Taught]:
    """What the field reads without doubt in other rows or pages than the clicked one."""
    for page in (each for each in pages if field_id in each.rules):
        field = page.rules[field_id]
        doubtful = doubts_of(page, field)
        for index, attempt in enumerate(field.attempts):
            if attempt.matches and index not in doubtful and (pointer := pointer_at(page, field, attempt)):
                with suppress(HarvestError):
                    other = _click(page, field, pointer)
                    is_like = (other.taught.scope.row is None) == (click.taught.scope.row is None)
                    if is_like and _place_of(other) != _place_of(click):
                        yield other.taught


def _relocated(evaluation: Evaluation, field: RuleResult, click: Click, proposal: FieldProposal) -> str:
    if field.owner and field.owner.rule.locators and click.taught.scope.row is None:
        proposal = proposal.from_page()
    return editing.replace_locators(evaluation.buffer.text, where_of(field), proposal.locator, proposal.fallbacks)
