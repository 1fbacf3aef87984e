"""Makes two clicks into the rows of a record."""

from collections.abc import Sequence
from dataclasses import replace

from webharvest.extraction.explain import RuleResult
from webharvest.extraction.records import matches
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.pointer import Pointer
from webharvest.learning.pointing import click_at, field_for, rows_for
from webharvest.learning.tree import contains, lineage, shown
from webharvest.ui.workbench.clicks import ADDRESSES, elements_read, record_name, with_field
from webharvest.ui.workbench.corrections import pointer_at
from webharvest.ui.workbench.evaluation import Edit, Evaluation, rows_of, where_of
from webharvest.ui.workbench.keys import with_key
from webharvest.web.dom import Element


def make_rows(evaluation: Evaluation, first: Pointer, second: Pointer) -> Edit:
    """Makes the list that holds both places a record's rows. Fields inside a row become relative to it."""
    document, page = evaluation.document, evaluation.page.name
    proposal = rows_for(document, first.element, second.element)
    rows = set(proposal.rows)
    owners = (*evaluation.records, *evaluation.lists)
    if owner := next((each for each in owners if _fields_in(evaluation, each, rows)), None):
        if set(rows_of(owner)) == rows:
            return Edit(evaluation.buffer.text, owner.id, "These are the rows already.")
        text = editing.set_locator(_in_rows(evaluation, owner, proposal.rows), where_of(owner), proposal.attributes)
        text = editing.set_attributes(text, where_of(owner), {"key": None} if owner.tag == "record" else {})
        edit = Edit(text, owner.id)
    else:
        name, field = record_name(evaluation), field_for(click_at(document, first, within=proposal.rows))
        text = editing.add_record(evaluation.buffer.text, name, proposal.attributes, page=page)
        text = editing.add_field(text, name, field.name, field.attributes, page=page, fallbacks=field.fallbacks)
        edit = Edit(text, f"record:{name}")
    if proposal.follow and not evaluation.page.paged:
        text = editing.add_follow(edit.text, {"page": page, **proposal.follow}, page=page)
        edit = Edit(text, edit.chosen, "The crawl will also go on to the list’s next pages.")
    assert edit.chosen is not None
    return with_key(evaluation, _with_link(evaluation, edit, first.element), edit.chosen)


def _with_link(evaluation: Evaluation, edit: Edit, clicked: Element) -> Edit:
    """Adds a field for the row's link, if each row has its own. It is the surest key."""
    edited = evaluation.after(edit.text)
    record = edited.rules[edit.chosen or ""]
    rows = rows_of(record)
    row = next((each for each in rows if contains(each, clicked)), None)
    if row is None or record.tag != "record" or any(each.type in ADDRESSES for each in record.rule.fields):
        return edit
    links = sorted([row] if row.tag == "a" else row.select("a[href]"), key=lambda each: -len(shown(each)))
    for link in links[:3]:
        if next(matches.addresses(link, edited.document), None):
            field = field_for(click_at(edited.document, Pointer(link, address=True), within=rows))
            urls = {url for each in rows for url in edited.scope.at(each).values(field.locator, "url")}
            if len(urls) == len(rows):
                field = replace(field, name="link", attributes=field.locator | {"type": "url"})
                return replace(edit, text=with_field(edited, record, field).text)
    return edit


def _fields_in(evaluation: Evaluation, owner: RuleResult, rows: set[Element]) -> set[str]:
    read = elements_read(evaluation, owner)
    return {name for name, element in read.items() if not rows.isdisjoint(lineage(element))}


def _in_rows(evaluation: Evaluation, owner: RuleResult, rows: Sequence[Element]) -> str:
    """The text with the owner's fields made relative to the rows, or else told to look in the whole page."""
    text, inside = evaluation.buffer.text, _fields_in(evaluation, owner, set(rows))
    for result in evaluation.fields_of(owner):
        field, where = result.rule, Where("field", result.name, where_of(owner))
        takes_row = not field.locators and (field.type in ADDRESSES or field.name not in inside)
        if not editing.has(text, where) or field.source != "match" or takes_row:
            continue
        if field.name not in inside:
            while editing.has(text, Where("or", inside=where)):
                text = editing.remove(text, Where("or", inside=where))
            text = editing.set_attributes(text, where, {"from": field.locators[0].origin or "page"})
        elif pointer := pointer_at(evaluation, result, result.attempts[0]):
            proposal = field_for(click_at(evaluation.document, pointer, within=rows))
            text = editing.replace_locators(text, where, proposal.locator, proposal.fallbacks)
            if field.type not in ("url", "file", "html", "markdown", "price", "bool"):
                # One value was too few to tell the type by.
                text = editing.set_attributes(text, where, {"type": proposal.attributes.get("type")})
    return text
