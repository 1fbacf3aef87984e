"""What a click adds to the template."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from webharvest.errors import HarvestError
from webharvest.extraction.records import matches
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.evaluation import Scope
from webharvest.learning.markup import Part
from webharvest.learning.pager import next_link
from webharvest.learning.paths import paths_to
from webharvest.learning.pointing import field_for, list_for, rows_for
from webharvest.learning.rows import locate_rows, peers_of
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage
from webharvest.ui.workbench.evaluation import Clause, Trial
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
    text: str
    # The id of the clause that it made or changed.
    chosen: str | None = None
    remark: str | None = None
    # An element that another field reads, and that would make rows with the clicked one.
    twin: int | None = None


def add_field(trial: Trial, element: Element) -> Edit:
    record, rows = _record_for(trial, element)
    proposal = field_for(trial.page.document, element, within=rows, others=like_samples(trial))
    edit = _with_field(trial, record, proposal.name, proposal.attributes, proposal.fallbacks)
    return Edit(edit.text, edit.chosen, twin=_twin(trial, record, element) if record and not rows else None)


def add_link(trial: Trial, element: Element) -> Edit:
    """A field for the address of the link at the element."""
    link, _ = _link_at(trial, element)
    record, rows = _record_for(trial, link)
    proposal = field_for(trial.page.document, link, within=rows, others=like_samples(trial), address=True)
    name = "file" if proposal.attributes["type"] == "file" else "link"
    return _with_field(trial, record, name, proposal.attributes, proposal.fallbacks)


def make_rows(trial: Trial, first: Element, second: Element) -> Edit:
    """The fields that were clicked in one row go on to read every row."""
    document, page = trial.page.document, trial.rule.name
    proposal = rows_for(document, first, second)
    rows = set(proposal.rows)
    record = next((each for each in _records(trial) if _fields_in(trial, each, rows)), None)
    if record:
        name, text = record.rule.name, _in_rows(trial, record, proposal.rows)
        text = editing.set_locator(text, Where("record", name, Where("page", page)), proposal.attributes)
    else:
        name, field = _record_name(trial), field_for(document, first, within=proposal.rows)
        text = editing.add_record(trial.buffer.text, name, proposal.attributes, page=page)
        text = editing.add_field(text, name, field.name, field.attributes, page=page, fallbacks=field.fallbacks)
    if proposal.follow and not trial.rule.paged:
        text = editing.add_follow(text, {"page": page, **proposal.follow}, page=page)
        return Edit(text, f"record:{name}", "The crawl will also go on to the list’s next pages.")
    return Edit(text, f"record:{name}")


def add_follow(trial: Trial, element: Element) -> Edit:
    """Follows the next page as one like this, or else the link and its like as another kind of page."""
    link, _ = _link_at(trial, element)
    scope, page, text = Scope.of(trial.page.document), trial.rule.name, trial.buffer.text
    chosen = f"follow:{len(trial.rule.follows)}"
    if (pager := next_link(scope, [])) and link in scope.locate(pager):
        return Edit(editing.add_follow(text, {"page": page, **pager}, page=page), chosen)
    links = _like_links(trial, link)
    locator = locate_rows(scope, links, (), link).attributes if len(links) > 1 else _locator_of(trial, link, None)
    target = unused(_DETAIL_PAGE, trial.buffer.template.pages)
    text = editing.add_follow(text, {"page": target, **locator}, page=page)
    text = editing.insert(text, editing.ROOT, Part("page", {"name": target}), before=("example",))
    return Edit(text, chosen, "Open one of these pages from the table, and click its values.")


def with_like_values(trial: Trial, field: Clause, text: str) -> str:
    """For a field that is to take many values and whose selector finds one, a selector for those beside it too."""
    attempts, record = trial.attempts_of(field), field.owner
    found = [attempt for attempt in attempts if attempt.matches and attempt.locator]
    if record is None or record.kind != "record" or not found:
        return text
    for attempt in found:
        assert attempt.locator is not None
        if attempt.locator.pattern or len(trial.evaluator.locate(attempt.locator, attempt.scope, "")) > 1:
            return text
    rows = [attempt.scope for attempt in attempts if type(attempt.scope) is Element]
    for element in (attempt.matches[0] for attempt in found[:_ROWS_TRIED] if type(attempt.matches[0]) is Element):
        if proposal := list_for(trial.page.document, element, within=rows, address=field.rule.type in _ADDRESSES):
            return editing.set_locator(text, field.where, proposal.locator)
    return text


def unused(name: str, taken: Collection[str]) -> str:
    lowered = {each.lower() for each in taken}
    return next(each for number in count(1) if (each := name + f"_{number}" * (number > 1)).lower() not in lowered)


def _record_name(trial: Trial) -> str:
    name = "details" if trial.rule.name.startswith(_DETAIL_PAGE) else "items"
    return unused(name, [table.name for table in trial.buffer.template.tables])


def _records(trial: Trial) -> list[Clause]:
    return [clause for clause in trial.clauses.values() if clause.where.tag == "record"]


def _record_for(trial: Trial, element: Element) -> tuple[Clause | None, list[Element]]:
    """The record whose row is nearest around the element, or else the page's own, or else the first list."""
    lists = [
        (
            record,
            [match for attempt in trial.attempts_of(record) for match in attempt.matches if type(match) is Element],
        )
        for record in _records(trial)
    ]
    for outer in lineage(element):
        if holding := [each for each in lists if outer in each[1]]:
            return holding[0]
    whole = [each for each in lists if not each[0].rule.locators and each[0].rule in trial.rule.records]
    return next(iter(whole or [each for each in lists if each[1]]), (None, []))


def _with_field(
    trial: Trial, record: Clause | None, name: str, attributes: dict[str, str], fallbacks: Sequence[dict[str, str]] = ()
) -> Edit:
    owner = record.rule.name if record else _record_name(trial)
    tables = (table for table in trial.buffer.template.tables if table.name == owner)
    name = unused(name, [column for table in tables for column in table.names])
    text = editing.add_field(trial.buffer.text, owner, name, attributes, page=trial.rule.name, fallbacks=fallbacks)
    return Edit(text, f"record:{owner}/{name}")


def _elements_read(trial: Trial, record: Clause) -> dict[str, Element]:
    """The first element that each of the record's fields reads."""
    found = {}
    for field in record.rule.fields:
        marks = trial.marker.marks(trial.attempts_of(record.field(field))[:1])
        if marks and marks[0].element is not None:
            found[field.name] = trial.page.outline.elements[marks[0].element]
    return found


def _fields_in(trial: Trial, record: Clause, rows: set[Element]) -> dict[str, Element]:
    read = _elements_read(trial, record)
    return {name: element for name, element in read.items() if not rows.isdisjoint(lineage(element))}


def _in_rows(trial: Trial, record: Clause, rows: Sequence[Element]) -> str:
    """The text with the record's fields made relative to the rows, or else told to look in the whole page."""
    text, inside = trial.buffer.text, _fields_in(trial, record, set(rows))
    for field in record.rule.fields:
        where = Where("field", field.name, Where("record", record.rule.name, Where("page", trial.rule.name)))
        if not editing.has(text, where) or field.source != "match":
            continue
        while editing.has(text, Where("or", inside=where)):
            text = editing.remove(text, Where("or", inside=where))
        if field.name not in inside:
            text = editing.set_attributes(text, where, {"from": field.locators[0].origin or "page"})
            continue
        proposal = field_for(trial.page.document, inside[field.name], within=rows, address=field.type in _ADDRESSES)
        text = editing.set_locator(text, where, proposal.locator)
        if field.type not in ("url", "file", "html", "markdown", "price", "bool"):
            # One value was too few to tell the type by.
            text = editing.set_attributes(text, where, {"type": proposal.attributes.get("type")})
        for fallback in proposal.fallbacks:
            text = editing.insert(text, where, Part("or", fallback))
    return text


def _twin(trial: Trial, record: Clause, element: Element) -> int | None:
    def build(of: Element) -> list[str]:
        return [each.tag for each in lineage(of)] + [of.attr("class") or ""]

    for other in _elements_read(trial, record).values():
        if build(other) == build(element) and other.parent != element.parent:
            with suppress(HarvestError):
                rows_for(trial.page.document, other, element)
                return trial.page.outline.numbers[other]
    return None


def _link_at(trial: Trial, element: Element) -> tuple[Element, str]:
    link = element.closest("a[href], area[href]") or element.select_one("a[href]")
    if link is None or (url := next(matches.addresses(link, trial.page.document), None)) is None:
        raise HarvestError(f"this <{element.tag}> is no link to a page or file; click one that is")
    return link, url


def _locator_of(trial: Trial, element: Element, row: Element | None) -> dict[str, str]:
    """The simplest selector whose first match is the element. Outside a row, it has no other."""
    scope = Scope.of(trial.page.document).at(row)
    for way in sorted(paths_to(element, row, Hints()), key=lambda way: way.cost):
        if scope.locate(way.attributes)[: 1 if row else None] == [element]:
            return way.attributes
    return {"xpath": "." if element == row else element.xpath_path()}


def _like_links(trial: Trial, link: Element) -> list[Element]:
    """The same link in each row of the list around it."""
    _, known = _record_for(trial, link)
    around = lineage(link)[:_ROW_LEVELS]
    lists = [known] if not set(known).isdisjoint(lineage(link)) else [peers_of(each) for each in around]
    rows = max(lists, key=len)
    row = next(each for each in lineage(link) if each in rows)
    locator, scope = _locator_of(trial, link, row), Scope.of(trial.page.document)
    return [match for each in rows for match in scope.at(each).locate(locator)[:1]]


def link_url(trial: Trial, element: Element) -> str:
    return _link_at(trial, element)[1]
