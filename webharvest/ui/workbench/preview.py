"""Builds what the panes show: each rule with its matches, and the tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count as count_from
from itertools import islice
from typing import Any

import msgspec

from webharvest.extraction.explain import RuleResult
from webharvest.extraction.page.links import frame_urls
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records.values import is_empty
from webharvest.extraction.request_spec import RequestSpec
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Evaluation, where_of
from webharvest.ui.workbench.highlights import Highlight
from webharvest.ui.workbench.options import options_of
from webharvest.ui.workbench.outline import Span
from webharvest.ui.workbench.pages import address_of
from webharvest.ui.workbench.tables import MAX_ROWS, ColumnView, TableView, cell_text, table_of
from webharvest.ui.workbench.warnings import doubt_messages, doubts_of, failures_of, notes_of, reason_of

_OFFERED_SEEDS = 20

# For each field's id: what it seems to read instead of its value, by the index of the attempt.
Doubts = dict[str, dict[int, str]]


@dataclass(frozen=True, slots=True)
class RuleView:
    id: str
    kind: str
    # The record's name, or the page that a follow leads to.
    owner: str | None
    field: str | None
    type: str | None
    many: bool
    key: bool
    continued: bool
    # None if the rule has no element of its own in this text.
    line: int | None
    table: str
    count: str
    value: str
    reason: str | None
    doubts: list[str]
    # The index of the first row with a doubtful or missing value.
    first_odd: int | None
    highlights: list[Highlight]
    stop: Span | None


def preview(buffer: Buffer, evaluation: Evaluation | None) -> dict[str, Any]:
    """The answer to a preview call. Without an evaluation, no page is open."""
    template = buffer.template
    addresses = [*map(address_of, template.examples), *template.seeds[:_OFFERED_SEEDS]]
    known = {"page_rules": list(template.pages), "addresses": addresses}
    if evaluation is None:
        return {**known, "rules": [], "tables": []}
    doubts = {key: doubts_of(evaluation, result) for key, result in evaluation.rules.items()}
    tables = [*_record_tables(evaluation), *(table for table in _other_tables(evaluation) if table.total)]
    return {
        **known,
        "page_rule": evaluation.page.name,
        "rules": [_rule_view(evaluation, result, doubts[key]) for key, result in evaluation.rules.items()],
        "tables": [_with_doubts(evaluation, table, doubts) for table in tables],
        "notes": notes_of(evaluation),
        "options": options_of(evaluation),
    }


def _rule_view(evaluation: Evaluation, result: RuleResult, doubts: dict[int, str]) -> RuleView:
    rule, attempts, field = result.rule, result.attempts, result.rule if result.owner else None
    # A carried field needs nothing from this page.
    is_carried, failures = field and field.source == "none", failures_of(result)
    count = len(attempts) - len(result.failures) if field else sum(len(attempt.matches) for attempt in attempts)
    numbers = _row_numbers(evaluation, result) if doubts else []
    return RuleView(
        id=result.id,
        kind=result.kind,
        owner=(result.owner or result).name,
        field=field and field.name,
        type=field and field.type,
        many=bool(field and field.many),
        key=bool(result.owner and rule.name in getattr(result.owner.rule, "key", ())),
        continued=bool(field and field.continued),
        line=result.line if evaluation.buffer.holds(where_of(result)) else None,
        table="follow" if result.kind in ("follow", "continue") else (result.owner or result).id,
        count="" if is_carried or not (field or rule.locators or result.kind == "follow") else str(count),
        value=cell_text(next((attempt.value for attempt in attempts if not is_empty(attempt.value)), None)),
        reason=reason_of(evaluation, result),
        doubts=list(doubt_messages(result.name or "", doubts, numbers)),
        first_odd=min(doubts, default=None) if doubts or not failures else attempts.index(failures[0]),
        highlights=evaluation.highlighter.highlights(attempts),
        stop=evaluation.highlighter.stop(rule.locators, failures[0].scope) if failures else None,
    )


def _row_numbers(evaluation: Evaluation, field: RuleResult) -> Sequence[int | None]:
    """For each of the field's attempts, the number of its row in the table. A row without any value is not there."""
    assert field.owner is not None
    rows = zip(*(each.attempts for each in evaluation.fields_of(field.owner) if each.attempts), strict=False)
    numbers = count_from(1)
    found = [next(numbers) if any(not is_empty(each.value) for each in row) else None for row in rows]
    return found + [None] * (len(field.attempts) - len(found))


def _with_doubts(evaluation: Evaluation, table: TableView, doubts: Doubts) -> TableView:
    cells = []
    for column, key in enumerate(each.rule or "" for each in table.columns):
        if found := doubts.get(key):
            numbers = _row_numbers(evaluation, evaluation.rules[key])
            cells += [(number - 1, column, what) for index, what in found.items() if (number := numbers[index])]
    return replace(table, doubts=cells)


def _record_tables(evaluation: Evaluation) -> Iterator[TableView]:
    for record in evaluation.records:
        # A file's own column holds its stored path, which only a crawl gives.
        fields = ((each.rule, each.id) for each in evaluation.fields_of(record))
        columns = [ColumnView(field.name + "_url" * (field.type == "file"), field.type, key) for field, key in fields]
        rows = [row for row in evaluation.extraction.records if row.kind == record.name]
        yield table_of(record.id, record.rule.name, columns, rows)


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
            [cell_text(tidy(row[column], evaluation.evaluator.whitespace)) for column in columns]
            for row in rows[:MAX_ROWS]
        ]
        yield TableView(name, name.title(), list(map(ColumnView, columns)), cells, len(rows))
    document = evaluation.document
    framed = [*frame_urls(document), *filter(None, [document.refresh])][:MAX_ROWS]
    # What a reader would see there is another page, which the sanitized copy leaves out.
    calls: list[dict[str, Any] | None] = [{"url": url} for url in framed]
    yield TableView(
        "frames", "Frames and redirects", [ColumnView("url")], [[url] for url in framed], len(framed), calls
    )
    yield table_of("problems", "Errors", [ColumnView("reason")], [{"reason": reason} for reason in found.problems])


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
    # The links that carry values are the list's rows, so they come first.
    for target in islice(sorted(targets, key=lambda each: each.page == evaluation.page.name), MAX_ROWS):
        fields = target.state.fields
        rows.append([*(cell_text(fields.get(name, [])[1:]) for name in carried), target.page or "", target.url])
        call = {
            "url": target.url,
            "sample": samples.get(target.url),
            "page_rule": target.page,
            "carried": msgspec.to_builtins(target.state),
        }
        calls.append(call if target.body is None else None)
    columns = [*carried.values(), ColumnView("page"), ColumnView("url")]
    return TableView("follow", "Follows", columns, rows, len(targets), calls)
