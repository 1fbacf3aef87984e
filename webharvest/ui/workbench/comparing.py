"""The table that sets other pages of the open page's kind beside it."""

from collections.abc import Sequence
from typing import Any

import msgspec

from webharvest.extraction.explain import Explanation, RuleResult
from webharvest.extraction.records.values import is_empty
from webharvest.extraction.request_spec import FollowState
from webharvest.learning.doubts import doubts
from webharvest.ui.workbench.evaluation import Evaluation
from webharvest.ui.workbench.peers import Peer
from webharvest.ui.workbench.tables import ColumnView, TableView, cell_text
from webharvest.ui.workbench.warnings import filled_attempts, reading_of

# Of each other list, so many rows are shown, the doubtful ones first.
_ROWS_SHOWN = 3


def compare(evaluation: Evaluation, peers: Sequence[Peer]) -> tuple[TableView | None, list[dict[str, Any]]]:
    """The table for the page's first rule with fields, and a warning for each field that fails on another page."""
    owner = next((each for each in evaluation.rules.values() if getattr(each.rule, "fields", None)), None)
    if owner is None or not peers:
        return None, []
    fields = [each for each in evaluation.fields_of(owner) if each.rule.source != "none"]
    others = [_read(evaluation, peer) for peer in peers]
    # Each attempt of the first field stands for a row.
    places = [(n, i) for n, page in enumerate([evaluation, *others]) for i in range(_count(page, fields))]
    columns = [[each for page in (evaluation, *others) for each in page.rules[field.id].attempts] for field in fields]
    found = [
        doubts(list(map(reading_of, attempts)), field.rule.name)
        for field, attempts in zip(fields, columns, strict=True)
    ]
    rows: list[list[str]] = []
    targets: list[dict[str, Any] | None] = []
    marks = []
    for number, peer in enumerate([None, *peers]):
        own = [index for index, place in enumerate(places) if place[0] == number]
        own.sort(key=lambda index: not any(index in each for each in found))
        for index in own[: _ROWS_SHOWN if peer else 1] or [-1]:
            marks += [(len(rows), column + 1, each[index]) for column, each in enumerate(found) if index in each]
            values = [cell_text(each[index].value) if 0 <= index < len(each) else "" for each in columns]
            rows.append([peer.document.url if peer else "This page", *values])
            targets.append(
                {"url": peer.document.url, "page_rule": evaluation.page.name, "carried": peer.carried} if peer else None
            )
    heads = [ColumnView("page"), *(ColumnView(each.rule.name, each.rule.type, each.id) for each in fields)]
    warnings = [
        {"line": field.line, "cause": cause, "table": "peers"}
        for field, doubtful in zip(fields, found, strict=True)
        if (cause := _failure(field, others, [what for index, what in doubtful.items() if places[index][0]]))
    ]
    return TableView("peers", "Other pages", heads, rows, len(peers), targets, marks), warnings


def _read(evaluation: Evaluation, peer: Peer) -> Explanation:
    state = msgspec.convert(peer.carried or {}, FollowState)
    return Explanation(peer.document, evaluation.buffer.template, evaluation.page, state=state)


def _count(page: Explanation, fields: Sequence[RuleResult]) -> int:
    return max((len(page.rules[each.id].attempts) for each in fields), default=0)


def _failure(field: RuleResult, others: Sequence[Explanation], doubted: Sequence[str]) -> str | None:
    advice = "Open it from Other pages, and use Correct."
    if doubted:
        return f"{field.name} reads {doubted[0]} on another page. {advice}"
    empty = sum(all(is_empty(each.value) for each in filled_attempts(page.rules[field.id])) for page in others)
    if empty and not field.rule.many:
        return f"{field.name} is empty on {empty} of {len(others)} other pages. If one shows it, use Correct there."
    return None
