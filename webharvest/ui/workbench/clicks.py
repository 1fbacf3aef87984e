"""The field that a click or a selection adds to the template."""

from contextlib import suppress
from dataclasses import replace

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Attempt
from webharvest.learning import editing
from webharvest.learning.fields import FieldProposal
from webharvest.learning.naming import unused
from webharvest.learning.occurrences import Occurrence
from webharvest.learning.pointer import Pointer, is_in_paragraph, is_main_text
from webharvest.learning.pointing import Click, click_at, field_for, row_of, rows_for
from webharvest.learning.tree import contains, lineage
from webharvest.ui.workbench.evaluation import Edit, Evaluation, row_in, rows_of, where_of
from webharvest.ui.workbench.keys import with_key
from webharvest.web.dom import Element

DETAIL_PAGE = "detail"
ADDRESSES = ("url", "file")

_MAIN_TEXT = FieldProposal("text", {"from": "main"})


def add_field(evaluation: Evaluation, pointer: Pointer) -> Edit:
    """Adds a field for the value to the record or <follow> that it belongs to, or chooses the one that reads it."""
    owner = owner_for(evaluation, pointer.element)
    click = click_in(evaluation, owner, pointer)
    if reader := _reader_of(evaluation, click):
        return Edit(evaluation.buffer.text, reader.id)
    field, rows = field_for(click), rows_of(owner) if owner else []
    if pointer.address:
        field = replace(field, name="file" if field.attributes["type"] == "file" else "link")
    occurrence, scope = click.taught.occurrence, click.taught.scope
    if (
        pointer.text
        and not pointer.selected
        and occurrence.node == pointer.element
        and is_in_paragraph(scope, pointer.element)
    ):
        # No one element holds this article's paragraphs and little else.
        field = _MAIN_TEXT
    if evaluation.page.continuation and not rows and (field == _MAIN_TEXT or is_main_text(scope, occurrence.value)):
        field = replace(field, attributes=field.attributes | {"continued": "true"})
    edit = with_field(evaluation, owner, field.from_page() if rows and click.taught.scope.row is None else field)
    if owner and rows:
        return with_key(evaluation, edit, owner.id, only=edit.chosen)
    return replace(edit, twin=_twin(evaluation, owner, pointer.element) if owner else None)


def add_link(evaluation: Evaluation, pointer: Pointer) -> Edit:
    """A field for the address of the link at the element."""
    return add_field(evaluation, Pointer(link_at(evaluation, pointer.element)[0], address=True))


def click_in(evaluation: Evaluation, owner: RuleResult | None, pointer: Pointer) -> Click:
    rows = rows_of(owner) if owner else []
    return click_at(evaluation.document, pointer, within=rows, others=evaluation.scopes_elsewhere(owner))


def link_at(evaluation: Evaluation, element: Element) -> tuple[Element, str]:
    """The link around or inside the element, and its URL. Raises HarvestError if there is none."""
    link = element.closest("a[href], area[href]") or element.select_one("a[href]")
    if link is None or (url := next(matches.addresses(link, evaluation.document), None)) is None:
        raise HarvestError(f"this <{element.tag}> is no link to a page or file; click one that is")
    return link, url


def record_name(evaluation: Evaluation) -> str:
    name = "details" if evaluation.page.name.startswith(DETAIL_PAGE) else "items"
    return unused(name, [table.name for table in evaluation.buffer.template.tables])


def owner_for(evaluation: Evaluation, element: Element | None) -> RuleResult | None:
    """The rule whose row is nearest around the element, or else the page's own record, or else the first list."""
    lists = [(each, rows_of(each)) for each in evaluation.lists]
    for outer in lineage(element) if element is not None else ():
        if holding := [each for each, rows in lists if outer in rows]:
            return holding[0]
    whole = [each for each in evaluation.records if not each.rule.locators and each.rule in evaluation.page.records]
    beside = (each for each, rows in lists if element is not None and row_of(element, rows))
    with_fields = (each for each, _ in lists if each.rule.fields)
    return next(iter(whole), None) or next(beside, None) or next(with_fields, None)


def with_field(evaluation: Evaluation, owner: RuleResult | None, field: FieldProposal) -> Edit:
    """Adds the field under a name that is free. Without an owner, it begins a record."""
    buffer = evaluation.buffer
    if owner and owner.tag == "follow":
        return _with_carried_field(evaluation, owner, field)
    record = owner.rule.name if owner else record_name(evaluation)
    taken = {column for table in buffer.template.tables if table.name == record for column in table.names}
    # A list's title is often cut short. The page's own takes its column.
    carried = (each for each in (owner.rule.fields if owner else ()) if each.source == "none" and each.inherited)
    taken -= {each.name for each in carried if each.name == "title"}
    name = unused(field.name, taken)
    text = editing.add_field(
        buffer.text, record, name, field.attributes, page=evaluation.page.name, fallbacks=field.fallbacks
    )
    return Edit(text, f"record:{record}/{name}")


def _with_carried_field(evaluation: Evaluation, follow: RuleResult, field: FieldProposal) -> Edit:
    target = evaluation.buffer.template.pages[follow.rule.page]
    taken = [each.name for rule in (follow.rule, *target.records) for each in rule.fields]
    name = unused(field.name, taken)
    element = editing.field_element(name, field.attributes, field.fallbacks)
    text = editing.insert(evaluation.buffer.text, where_of(follow), element)
    if not target.records and target.leaf:
        text = editing.add_record(text, record_name(evaluation), {}, page=target.name)
    return Edit(text, f"{follow.id}/{name}", "This value goes into the row of the page that the link leads to.")


def elements_read(evaluation: Evaluation, owner: RuleResult) -> dict[str, Element]:
    """The first element that each of the owner's fields reads."""
    firsts = ((field.rule.name, attempt) for field in evaluation.fields_of(owner) for attempt in field.attempts[:1])
    return {name: element for name, attempt in firsts if (element := evaluation.element_read(attempt)) is not None}


def _reader_of(evaluation: Evaluation, click: Click) -> RuleResult | None:
    row, occurrence = click.taught.scope.row, click.taught.occurrence
    for field in evaluation.rules.values():
        if field.owner and (field.rule.type in ADDRESSES) == occurrence.address:
            attempt = next((each for each in field.attempts if row is None or row_in(each) == row), None)
            found = attempt.matches[: None if field.rule.many else 1] if attempt else []
            if attempt and any(_is_same(evaluation, replace(attempt, matches=[each]), occurrence) for each in found):
                return field
    return None


def _is_same(evaluation: Evaluation, attempt: Attempt, occurrence: Occurrence) -> bool:
    """Whether the attempt's match is the occurrence, and not another one with the same text."""
    assert occurrence.node is not None
    match, clicked = attempt.matches[0], lineage(occurrence.node)[0]
    if occurrence.address:
        return next(matches.addresses(match, evaluation.document), None) == occurrence.value
    if attempt.locator and attempt.locator.origin == "main":
        is_paragraph = occurrence.node == clicked and is_in_paragraph(evaluation.scope, clicked)
        return is_paragraph or is_main_text(evaluation.scope, occurrence.value)
    if tidy(matches.text(match)) != occurrence.value:
        return False
    read = evaluation.element_read(attempt)
    return read is None or contains(read, clicked) or contains(clicked, read)


def _twin(evaluation: Evaluation, record: RuleResult, element: Element) -> int | None:
    def build(of: Element) -> list[str]:
        return [each.tag for each in lineage(of)] + [of.attr("class") or ""]

    for other in elements_read(evaluation, record).values():
        if build(other) == build(element) and other.parent != element.parent:
            with suppress(HarvestError):
                rows_for(evaluation.document, other, element)
                return evaluation.opened.outline.numbers[other]
    return None
