"""Builds what the panes show: each rule with its matches, and the tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import msgspec

from webharvest.extraction.explain import RuleResult
from webharvest.extraction.page.links import frame_urls
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.extraction.request_spec import RequestSpec
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Evaluation, where_of
from webharvest.ui.workbench.highlights import Highlight
from webharvest.ui.workbench.outline import Span
from webharvest.ui.workbench.pages import address_of, fetch_options

MAX_ROWS = 200

_MAX_CELL = 2000
_OFFERED_SEEDS = 20
_SCRIPTED = 'This page has scripts and hardly any text. If they write its content, add render="true" to its <page>.'
_REFETCH = "The template now fetches or decodes this page in another way. Fetch it again to see the difference."


@dataclass(frozen=True, slots=True)
class RuleView:
    id: str
    kind: str
    # The record's name, or the page that a follow leads to.
    owner: str | None
    field: str | None
    type: str | None
    many: bool
    # None if the rule has no element of its own in this text.
    line: int | None
    table: str
    count: str
    value: str
    reason: str | None
    highlights: list[Highlight]
    stop: Span | None


@dataclass(frozen=True, slots=True)
class ColumnView:
    name: str
    type: str | None = None
    rule: str | None = None


@dataclass(frozen=True, slots=True)
class TableView:
    id: str
    name: str
    columns: list[ColumnView]
    rows: list[list[str]]
    total: int
    # For each row, the request that opens its page, if a GET does.
    targets: list[dict[str, Any] | None] | None = None


def preview(buffer: Buffer, evaluation: Evaluation | None) -> dict[str, Any]:
    """The answer to a preview call. Without an evaluation, no page is open."""
    template = buffer.template
    addresses = [*map(address_of, template.examples), *template.seeds[:_OFFERED_SEEDS]]
    known = {"page_rules": list(template.pages), "addresses": addresses}
    if evaluation is None:
        return {**known, "rules": [], "tables": []}
    needs_browser = evaluation.opened.is_shell and not evaluation.page.render
    is_stale = evaluation.opened.fetched_with not in (None, fetch_options(template, evaluation.page))
    return {
        **known,
        "page_rule": evaluation.page.name,
        "rules": [_rule_view(evaluation, result) for result in evaluation.rules.values()],
        "tables": [*_record_tables(evaluation), *(table for table in _other_tables(evaluation) if table.total)],
        "notes": [note for note, applies in ((_REFETCH, is_stale), (_SCRIPTED, needs_browser)) if applies],
    }


def _rule_view(evaluation: Evaluation, result: RuleResult) -> RuleView:
    rule, attempts, field = result.rule, result.attempts, result.rule if result.owner else None
    # A carried field needs nothing from this page.
    is_carried = field and field.source == "none"
    failures, reason = [] if is_carried else result.failures, None
    if failures:
        reason = evaluation.reason(result) or ""
        if len(rule.locators) == 1:
            # The editor shows the locator beside the reason.
            reason = reason.removeprefix(f"{clip(rule.locators[0].written, 60)}: ")
        extent = f" is empty in {len(failures)} of {len(attempts)} rows" if len(failures) < len(attempts) else ""
        reason = f"{where_of(result).name or result.kind}{extent}: {reason}"
    count = len(attempts) - len(failures) if field else sum(len(attempt.matches) for attempt in attempts)
    return RuleView(
        id=result.id,
        kind=result.kind,
        owner=(result.owner or result).name,
        field=field and field.name,
        type=field and field.type,
        many=bool(field and field.many),
        line=result.line if evaluation.buffer.holds(where_of(result)) else None,
        table="follow" if result.kind in ("follow", "continue") else (result.owner or result).id,
        count="" if is_carried or not (field or rule.locators) else str(count),
        value=_cell(next((attempt.value for attempt in attempts if not is_empty(attempt.value)), None)),
        reason=reason,
        highlights=evaluation.highlighter.highlights(attempts),
        stop=evaluation.highlighter.stop(rule.locators, failures[0].scope) if failures else None,
    )


def _cell(value: Any) -> str:
    text = as_text(value)
    return text if len(text) <= _MAX_CELL else f"{text[:_MAX_CELL]}…"


def _table(key: str, name: str, columns: list[ColumnView], rows: Sequence[Any]) -> TableView:
    """Each row maps column names to values."""
    cells = [[_cell(row.get(column.name)) for column in columns] for row in rows[:MAX_ROWS]]
    return TableView(key, name, columns, cells, len(rows))


def _record_tables(evaluation: Evaluation) -> Iterator[TableView]:
    for record in evaluation.records:
        # A file's own column holds its stored path, which only a crawl gives.
        fields = ((each.rule, each.id) for each in evaluation.fields_of(record))
        columns = [ColumnView(field.name + "_url" * (field.type == "file"), field.type, key) for field, key in fields]
        rows = [row for row in evaluation.extraction.records if row.kind == record.name]
        yield _table(record.id, record.rule.name, columns, rows)


def _other_tables(evaluation: Evaluation) -> Iterator[TableView]:
    found = evaluation.extraction
    yield _follow_table(
        [*found.requests, *filter(None, [found.continuation]), *map(RequestSpec, found.urls)], evaluation
    )
    lists: dict[str, tuple[list[Any], tuple[str, ...]]] = {
        "links": (found.links, ("url", "text", "rel")),
        "images": (found.images, ("url", "alt", "parent_text", "caption")),
    }
    for name, (rows, columns) in lists.items():
        cells = [
            [_cell(tidy(row[column], evaluation.evaluator.whitespace)) for column in columns] for row in rows[:MAX_ROWS]
        ]
        yield TableView(name, name.title(), list(map(ColumnView, columns)), cells, len(rows))
    document = evaluation.document
    framed = [*frame_urls(document), *filter(None, [document.refresh])][:MAX_ROWS]
    # What a reader would see there is another page, which the sanitized copy leaves out.
    calls: list[dict[str, Any] | None] = [{"url": url} for url in framed]
    yield TableView(
        "frames", "Frames and redirects", [ColumnView("url")], [[url] for url in framed], len(framed), calls
    )
    yield _table("problems", "Errors", [ColumnView("reason")], [{"reason": reason} for reason in found.problems])


def _follow_table(targets: list[RequestSpec], evaluation: Evaluation) -> TableView:
    carried = {
        result.rule.name: ColumnView(result.rule.name, result.rule.type, result.id)
        for result in evaluation.rules.values()
        if result.kind == "follow" and result.owner and result.rule.name in result.owner.rule.carries
    }
    # From a sample, a link leads to a sample where there is one.
    examples = evaluation.buffer.template.examples if evaluation.opened.fetched_with is None else ()
    samples = {example.url: address_of(example) for example in examples}
    rows, calls = [], []
    for target in islice(targets, MAX_ROWS):
        fields = target.state.fields
        rows.append([target.page or "", target.url, *(_cell(fields.get(name, [])[1:]) for name in carried)])
        call = {
            "url": target.url,
            "sample": samples.get(target.url),
            "page_rule": target.page,
            "carried": msgspec.to_builtins(target.state),
        }
        calls.append(call if target.body is None else None)
    columns = [ColumnView("page"), ColumnView("url"), *carried.values()]
    return TableView("follow", "Follows", columns, rows, len(targets), calls)
