"""What following a link adds to the template, and what removing a <follow> takes away."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.extraction.records import matches
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.markup import NewElement
from webharvest.learning.naming import unused
from webharvest.learning.pager import next_link
from webharvest.learning.paths import paths_to
from webharvest.learning.pointer import Pointer, is_main_text
from webharvest.learning.pointing import click_at, field_for, row_of, rows_for
from webharvest.learning.rows import locate_rows, similar_rows
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage
from webharvest.ui.workbench.clicks import DETAIL_PAGE, link_at, record_name
from webharvest.ui.workbench.evaluation import Edit, Evaluation, rows_of, where_of
from webharvest.ui.workbench.samples import without_expects
from webharvest.web.dom import Element
from webharvest.web.urls import without_fragment

# How far above a link its row may be.
_ROW_LEVELS = 6
_TEXTS = ("text", "html", "markdown")
_OPEN_ONE = "Open one of these pages from the table, and click its values."


def add_follow(evaluation: Evaluation, pointer: Pointer) -> Edit:
    """Follows the link: as an article's next part, as the list's next page, or with those like it to a new <page>."""
    link, url = link_at(evaluation, pointer.element)
    url, scope, page, text = without_fragment(url), evaluation.scope, evaluation.page, evaluation.buffer.text
    if known := _rule_for(evaluation, url):
        return Edit(text, known.id, "The crawl follows this link already.")
    pager = next_link(scope)
    is_next = bool(pager and url in scope.values(pager, "url"))
    is_part = url in scope.values({"from": "next-part"}, "url")
    # A list's second page can have the URL of a second part, and an article can have a list beside it.
    is_linked = evaluation.carried is not None and not evaluation.lists
    is_article = is_linked or not (evaluation.lists or scope.evaluator.listing.rows) or _main_text_fields(evaluation)
    if (is_part and is_article and not evaluation.lists) or (
        is_next and is_linked and not scope.evaluator.listing.rows
    ):
        return _with_continue(evaluation, {"from": "next-part"} if is_part else pager or {})
    if pager and is_next:
        return Edit(editing.add_follow(text, {"page": page.name, **pager}, page=page.name), _new_id(evaluation))
    target = unused(DETAIL_PAGE, evaluation.buffer.template.pages)
    records = (each for each in evaluation.lists if each.tag == "record" and row_of(link, rows_of(each)))
    record = next((each for each in records if _can_move(evaluation, each)), None)
    if record and (moved := _record_as_follow(evaluation, record, link, target)):
        return moved
    text = editing.add_follow(text, {"page": target, **_links_like(evaluation, link)}, page=page.name)
    if pager and scope.evaluator.listing.next_page and not page.paged and len(_like_links(evaluation, link)) > 1:
        text = editing.add_follow(text, {"page": page.name, **pager}, page=page.name)
    return Edit(_with_page(text, target), _new_id(evaluation), _OPEN_ONE)


def follow_to(source: Evaluation, url: str) -> Edit | None:
    """Follows the source page's link to the URL, if it has one. The edit says how a crawl then reads that page."""
    links = (each for each in source.document.select("a[href]") if _url_of(source, each) == url)
    if (link := max(links, key=lambda each: len(each.text.strip()), default=None)) is None:
        return None
    text = add_follow(source, Pointer(link)).text
    if (spec := source.after(text).request_for(url)) is None:
        return None
    return Edit(text, page_rule=spec.page, carried=msgspec.to_builtins(spec.state))


def remove_follow(evaluation: Evaluation, follow: RuleResult) -> Edit:
    """Removes the <follow>, and a <page> that only it leads to. The values that it carries become a record again."""
    buffer, where, name = evaluation.buffer, where_of(follow), follow.rule.page
    pages = buffer.template.pages
    is_alone = sum(each.page == name for page in pages.values() for each in page.follows) == 1
    # A seed can lead to the first page, and to one with a pattern.
    is_kept = name in (None, evaluation.page.name, next(iter(pages))) or pages[name].url or not is_alone
    if is_kept or not buffer.holds(Where("page", name)):
        return Edit(editing.remove(buffer.text, where))
    if follow.rule.fields and follow.rule.locators:
        record = next((each.name for each in pages[name].records), record_name(evaluation))
        dropped = dict.fromkeys(("page", "url", "max", "allow", "deny", "stop", "inherit"))
        text = editing.set_tag(editing.set_attributes(buffer.text, where, dropped), where, "record", {"name": record})
    else:
        text = editing.remove(buffer.text, where)
    text = editing.remove(text, Where("page", name))
    for span in reversed(buffer.with_text(text).spans("example")):
        if span.get("page") == name:
            text = editing.remove(text, Where("example", line=span.lines[0]))
    return Edit(text, remark=f"The page “{name}” went with it, since nothing else leads there. Undo brings both back.")


def _new_id(evaluation: Evaluation) -> str:
    return f"follow:{len(evaluation.page.follows)}"


def _url_of(evaluation: Evaluation, match: matches.Match) -> str:
    return without_fragment(next(matches.addresses(match, evaluation.document), ""))


def _rule_for(evaluation: Evaluation, url: str) -> RuleResult | None:
    """The <follow> with a locator, or the <continue>, that leads to the URL."""
    spec = evaluation.request_for(url)
    for rule in evaluation.rules.values():
        found = (match for attempt in rule.attempts for match in attempt.matches)
        if rule.tag == "continue" and any(_url_of(evaluation, match) == url for match in found):
            return rule
        if rule.tag == "follow" and spec and not rule.rule.bare and rule.name == spec.page:
            return rule
    return None


def _with_page(text: str, name: str, *rules: NewElement) -> str:
    return editing.insert(text, editing.ROOT, NewElement("page", {"name": name}, rules), before=("example",))


def _main_text_fields(evaluation: Evaluation) -> list[RuleResult]:
    fields = (each for each in evaluation.rules.values() if each.owner and each.rule.type in _TEXTS)
    firsts = ((field, attempt.matches[0]) for field in fields for attempt in field.attempts[:1] if attempt.matches)
    return [field for field, match in firsts if is_main_text(evaluation.scope, matches.text(match))]


def _with_continue(evaluation: Evaluation, locator: dict[str, str]) -> Edit:
    text, joined = evaluation.buffer.text, _main_text_fields(evaluation)
    for field in filter(lambda each: evaluation.buffer.holds(where_of(each)), joined):
        text = editing.set_attributes(text, where_of(field), {"continued": "true"})
    text = editing.insert(text, evaluation.where, NewElement("continue", locator), before=("record",))
    names = ", ".join(f"“{each.name}”" for each in joined)
    advice = f"The parts of {names} are joined." if joined else "Tick “joins” on the field whose parts belong together."
    return Edit(text, "continue", f"All parts of the article make one row. {advice}")


def _can_move(evaluation: Evaluation, record: RuleResult) -> bool:
    rule = record.rule
    return rule in evaluation.page.records and not rule.children and evaluation.buffer.holds(where_of(record))


def _record_as_follow(evaluation: Evaluation, record: RuleResult, link: Element, target: str) -> Edit | None:
    """The rows' values travel with their links, so that the list and its pages make one table.

    None if that would lose rows, because they share a link or most have none.
    """
    rows, where = rows_of(record), Where("record", line=record.line)
    field = field_for(click_at(evaluation.document, Pointer(link, address=True), within=rows))
    urls = ["".join(evaluation.scope.at(row).values(field.locator, "url")) for row in rows]
    pages = [without_fragment(url) for url in urls if url]
    if len(set(pages)) < len(pages) or 2 * len(pages) < len(rows):
        return None
    text = without_expects(evaluation.buffer, record)
    for each in evaluation.fields_of(record):
        if each.rule.type == "url" and [attempt.value or "" for attempt in each.attempts] == urls:
            # The column page_url has it.
            text = editing.remove(text, Where("field", each.name, where))
    attributes = {"page": target}
    if [_url_of(evaluation, row) for row in rows] != list(map(without_fragment, urls)):
        name = unused(
            "link", [each.name for each in record.rule.fields if editing.has(text, Where("field", each.name, where))]
        )
        text = editing.insert(text, where, editing.field_element(name, field.locator | {"type": "url"}))
        attributes["url"] = f"{{{name}}}"
    rules = (
        [NewElement("record", {"name": record.rule.name})] if editing.has(text, Where("field", inside=where)) else []
    )
    text = editing.set_attributes(text, where, dict.fromkeys(("name", "key", "required")))
    text = _with_page(editing.set_tag(text, where, "follow", attributes), target, *rules)
    edit = Edit(text, remark=f"The list’s values now go into one table with those of its pages. {_OPEN_ONE}")
    if evaluation.buffer.with_text(text).error:
        return edit
    return replace(edit, chosen=next(each.id for each in evaluation.after(text).rules.values() if each.name == target))


def _links_like(evaluation: Evaluation, link: Element) -> dict[str, str]:
    """A locator for the link and those like it. It is that of their rows if it can be, so that values can travel."""
    links = _like_links(evaluation, link)
    if len(links) < 2:
        return locator_of(evaluation, link, None)
    with suppress(HarvestError):
        rows = rows_for(evaluation.document, link, next(each for each in links if each != link))
        if _urls(evaluation, rows.rows) == _urls(evaluation, links):
            return rows.attributes
    return locate_rows(evaluation.scope, links, (), link).attributes


def _urls(evaluation: Evaluation, elements: Sequence[Element]) -> set[str]:
    return {_url_of(evaluation, each) for each in elements}


def locator_of(evaluation: Evaluation, element: Element, row: Element | None) -> dict[str, str]:
    """The simplest selector whose first match is the element. Outside a row, it has no other."""
    scope = evaluation.scope.at(row)
    for selector in sorted(paths_to(element, row, Hints()), key=lambda each: each.cost):
        if scope.locate(selector.attributes)[: 1 if row else None] == [element]:
            return selector.attributes
    return {"xpath": "." if element == row else element.xpath_path()}


def _like_links(evaluation: Evaluation, link: Element) -> list[Element]:
    """The same link in each row of the list around it."""
    around = lineage(link)
    detected = [row.element for row in evaluation.scope.evaluator.listing.rows]
    known = (rows for rows in (*map(rows_of, evaluation.lists), detected) if not set(rows).isdisjoint(around))
    rows = next(known, None) or max(map(similar_rows, around[:_ROW_LEVELS]), key=len)
    locator = locator_of(evaluation, link, next(each for each in around if each in rows))
    return [match for each in rows for match in evaluation.scope.at(each).elements(locator)[:1]]
