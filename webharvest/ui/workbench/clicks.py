"""What a click adds to the template."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.extraction.records import matches
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.evaluation import Scope
from webharvest.learning.markup import NewElement
from webharvest.learning.naming import unused
from webharvest.learning.pager import next_link
from webharvest.learning.paths import paths_to
from webharvest.learning.pointing import field_for, list_for, rows_for
from webharvest.learning.rows import locate_rows, similar_rows
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage
from webharvest.ui.workbench.evaluation import Evaluation, where_of
from webharvest.ui.workbench.samples import like_samples
from webharvest.web.dom import Element

_DETAIL_PAGE = "detail"
# How far above a link its row may be.
_ROW_LEVELS = 6
# In how many rows to look for one that has several values.
_ROWS_TRIED = 20
_ADDRESSES = ("url", "file")


@dataclass(frozen=True, slots=True)
class Edit:
    """The template's new text, and what to tell the user about it."""

    text: str
    # The id of the rule that it made or changed.
    chosen: str | None = None
    remark: str | None = None
    # An element that another field reads, and that would make rows with the clicked one.
    twin: int | None = None


def add_field(evaluation: Evaluation, element: Element) -> Edit:
    """Adds a field for the element's text to the record that it belongs to."""
    record, rows = _record_for(evaluation, element)
    proposal = field_for(evaluation.document, element, within=rows, others=like_samples(evaluation))
    edit = _with_field(evaluation, record, proposal.name, proposal.attributes, proposal.fallbacks)
    return Edit(edit.text, edit.chosen, twin=_twin(evaluation, record, element) if record and not rows else None)


def add_link(evaluation: Evaluation, element: Element) -> Edit:
    """A field for the address of the link at the element."""
    link, _ = link_at(evaluation, element)
    record, rows = _record_for(evaluation, link)
    proposal = field_for(evaluation.document, link, within=rows, others=like_samples(evaluation), address=True)
    name = "file" if proposal.attributes["type"] == "file" else "link"
    return _with_field(evaluation, record, name, proposal.attributes, proposal.fallbacks)


def make_rows(evaluation: Evaluation, first: Element, second: Element) -> Edit:
    """Makes the list that holds both elements a record's rows. Fields inside a row become relative to it."""
    document, page = evaluation.document, evaluation.page.name
    proposal = rows_for(document, first, second)
    rows = set(proposal.rows)
    record = next((each for each in evaluation.records if _fields_in(evaluation, each, rows)), None)
    if record:
        name, text = record.rule.name, _in_rows(evaluation, record, proposal.rows)
        text = editing.set_locator(text, Where("record", name, Where("page", page)), proposal.attributes)
    else:
        name, field = _record_name(evaluation), field_for(document, first, within=proposal.rows)
        text = editing.add_record(evaluation.buffer.text, name, proposal.attributes, page=page)
        text = editing.add_field(text, name, field.name, field.attributes, page=page, fallbacks=field.fallbacks)
    if proposal.follow and not evaluation.page.paged:
        text = editing.add_follow(text, {"page": page, **proposal.follow}, page=page)
        return Edit(text, f"record:{name}", "The crawl will also go on to the list’s next pages.")
    return Edit(text, f"record:{name}")


def add_follow(evaluation: Evaluation, element: Element) -> Edit:
    """Adds a <follow>: to the same <page> for a next-page link, else to a new one for all similar links."""
    link, url = link_at(evaluation, element)
    scope, page, text = Scope.of(evaluation.document), evaluation.page.name, evaluation.buffer.text
    chosen = f"follow:{len(evaluation.page.follows)}"
    if (pager := next_link(scope)) and url.partition("#")[0] in scope.values(pager, "url"):
        return Edit(editing.add_follow(text, {"page": page, **pager}, page=page), chosen)
    links = _like_links(evaluation, link)
    locator = locate_rows(scope, links, (), link).attributes if len(links) > 1 else _locator_of(evaluation, link, None)
    target = unused(_DETAIL_PAGE, evaluation.buffer.template.pages)
    text = editing.add_follow(text, {"page": target, **locator}, page=page)
    text = editing.insert(text, editing.ROOT, NewElement("page", {"name": target}), before=("example",))
    return Edit(text, chosen, "Open one of these pages from the table, and click its values.")


def with_like_values(evaluation: Evaluation, field: RuleResult, text: str) -> str:
    """The text with the field's selector widened to the values beside its own, if it matches only one."""
    attempts, record = field.attempts, field.owner
    found = [attempt for attempt in attempts if attempt.matches and attempt.locator]
    if record is None or record.kind != "record" or not found:
        return text
    for attempt in found:
        assert attempt.locator is not None and attempt.scope is not None
        if attempt.locator.pattern or len(evaluation.evaluator.locate(attempt.locator, attempt.scope, "")) > 1:
            return text
    rows = [attempt.scope for attempt in attempts if type(attempt.scope) is Element]
    for element in (attempt.matches[0] for attempt in found[:_ROWS_TRIED] if type(attempt.matches[0]) is Element):
        if proposal := list_for(evaluation.document, element, within=rows, address=field.rule.type in _ADDRESSES):
            return editing.set_locator(text, where_of(field), proposal.locator)
    return text


def _record_name(evaluation: Evaluation) -> str:
    name = "details" if evaluation.page.name.startswith(_DETAIL_PAGE) else "items"
    return unused(name, [table.name for table in evaluation.buffer.template.tables])


def _record_for(evaluation: Evaluation, element: Element) -> tuple[RuleResult | None, list[Element]]:
    """The record whose row is nearest around the element, or else the page's own, or else the first list."""
    lists = [
        (record, [match for attempt in record.attempts for match in attempt.matches if type(match) is Element])
        for record in evaluation.records
    ]
    for outer in lineage(element):
        if holding := [each for each in lists if outer in each[1]]:
            return holding[0]
    whole = [each for each in lists if not each[0].rule.locators and each[0].rule in evaluation.page.records]
    return next(iter(whole or [each for each in lists if each[1]]), (None, []))


def _with_field(
    evaluation: Evaluation,
    record: RuleResult | None,
    name: str,
    attributes: dict[str, str],
    fallbacks: Sequence[dict[str, str]] = (),
) -> Edit:
    owner = record.rule.name if record else _record_name(evaluation)
    tables = (table for table in evaluation.buffer.template.tables if table.name == owner)
    name = unused(name, [column for table in tables for column in table.names])
    text = editing.add_field(
        evaluation.buffer.text, owner, name, attributes, page=evaluation.page.name, fallbacks=fallbacks
    )
    return Edit(text, f"record:{owner}/{name}")


def _elements_read(evaluation: Evaluation, record: RuleResult) -> dict[str, Element]:
    """The first element that each of the record's fields reads."""
    found = {}
    for field in evaluation.fields_of(record):
        highlights = evaluation.highlighter.highlights(field.attempts[:1])
        if highlights and highlights[0].element is not None:
            found[field.rule.name] = evaluation.opened.outline.elements[highlights[0].element]
    return found


def _fields_in(evaluation: Evaluation, record: RuleResult, rows: set[Element]) -> dict[str, Element]:
    read = _elements_read(evaluation, record)
    return {name: element for name, element in read.items() if not rows.isdisjoint(lineage(element))}


def _in_rows(evaluation: Evaluation, record: RuleResult, rows: Sequence[Element]) -> str:
    """The text with the record's fields made relative to the rows, or else told to look in the whole page."""
    text, inside = evaluation.buffer.text, _fields_in(evaluation, record, set(rows))
    for field in record.rule.fields:
        where = Where("field", field.name, Where("record", record.rule.name, Where("page", evaluation.page.name)))
        if not editing.has(text, where) or field.source != "match":
            continue
        while editing.has(text, Where("or", inside=where)):
            text = editing.remove(text, Where("or", inside=where))
        if field.name not in inside:
            text = editing.set_attributes(text, where, {"from": field.locators[0].origin or "page"})
            continue
        proposal = field_for(evaluation.document, inside[field.name], within=rows, address=field.type in _ADDRESSES)
        text = editing.set_locator(text, where, proposal.locator)
        if field.type not in ("url", "file", "html", "markdown", "price", "bool"):
            # One value was too few to tell the type by.
            text = editing.set_attributes(text, where, {"type": proposal.attributes.get("type")})
        for fallback in proposal.fallbacks:
            text = editing.insert(text, where, NewElement("or", fallback))
    return text


def _twin(evaluation: Evaluation, record: RuleResult, element: Element) -> int | None:
    def build(of: Element) -> list[str]:
        return [each.tag for each in lineage(of)] + [of.attr("class") or ""]

    for other in _elements_read(evaluation, record).values():
        if build(other) == build(element) and other.parent != element.parent:
            with suppress(HarvestError):
                rows_for(evaluation.document, other, element)
                return evaluation.opened.outline.numbers[other]
    return None


def link_at(evaluation: Evaluation, element: Element) -> tuple[Element, str]:
    """The link around or inside the element, and its URL. Raises HarvestError if there is none."""
    link = element.closest("a[href], area[href]") or element.select_one("a[href]")
    if link is None or (url := next(matches.addresses(link, evaluation.document), None)) is None:
        raise HarvestError(f"this <{element.tag}> is no link to a page or file; click one that is")
    return link, url


def _locator_of(evaluation: Evaluation, element: Element, row: Element | None) -> dict[str, str]:
    """The simplest selector whose first match is the element. Outside a row, it has no other."""
    scope = Scope.of(evaluation.document).at(row)
    for selector in sorted(paths_to(element, row, Hints()), key=lambda each: each.cost):
        if scope.locate(selector.attributes)[: 1 if row else None] == [element]:
            return selector.attributes
    return {"xpath": "." if element == row else element.xpath_path()}


def _like_links(evaluation: Evaluation, link: Element) -> list[Element]:
    """The same link in each row of the list around it."""
    _, known = _record_for(evaluation, link)
    around = lineage(link)[:_ROW_LEVELS]
    lists = [known] if not set(known).isdisjoint(lineage(link)) else [similar_rows(each) for each in around]
    rows = max(lists, key=len)
    row = next(each for each in lineage(link) if each in rows)
    locator, scope = _locator_of(evaluation, link, row), Scope.of(evaluation.document)
    return [match for each in rows for match in scope.at(each).elements(locator)[:1]]
