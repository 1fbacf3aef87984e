"""What the panes show of a trial: its rules with their matches, and its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from webharvest.extraction.explain import why_empty
from webharvest.extraction.page.links import frame_urls
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records.evaluator import Attempt, clip
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.extraction.result import Target
from webharvest.template.rules import FieldRule
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Clause, Trial
from webharvest.ui.workbench.highlights import Mark
from webharvest.ui.workbench.outline import Span
from webharvest.ui.workbench.pages import address_of, manner_of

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
    marks: list[Mark]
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
    # For each row, the order that opens its page, if a GET does.
    targets: list[dict[str, Any] | None] | None = None


def preview(buffer: Buffer, trial: Trial | None) -> dict[str, Any]:
    template = buffer.template
    addresses = [*map(address_of, template.examples), *template.seeds[:_OFFERED_SEEDS]]
    known = {"page_rules": list(template.pages), "addresses": addresses}
    if trial is None:
        return {**known, "rules": [], "tables": []}
    is_stale = trial.page.fetched_with not in (None, manner_of(template, trial.rule))
    return {
        **known,
        "page_rule": trial.rule.name,
        "rules": [_rule_view(trial, clause) for clause in trial.clauses.values()],
        "tables": [*_record_tables(trial), *(table for table in _other_tables(trial) if table.total)],
        "notes": [_REFETCH] * is_stale + [_SCRIPTED] * (trial.page.is_shell and not trial.rule.render),
    }


def _failures(trial: Trial, clause: Clause) -> list[Attempt]:
    """The attempts that found nothing. A carried field needs nothing of this page."""
    if isinstance(clause.rule, FieldRule):
        attempts = [] if clause.rule.source == "none" else trial.attempts_of(clause)
        return [attempt for attempt in attempts if is_empty(attempt.value)]
    return [attempt for attempt in trial.attempts_of(clause) if not attempt.matches]


def _why(trial: Trial, clause: Clause, failures: list[Attempt]) -> str:
    rule, tried = clause.rule, len(trial.attempts_of(clause))
    reason = why_empty(trial.evaluator, rule, failures[0], trial.extraction.problems)
    if len(rule.locators) == 1:
        # The editor shows the locator beside the reason.
        reason = reason.removeprefix(f"{clip(rule.locators[0].written, 60)}: ")
    extent = f" is empty in {len(failures)} of {tried} rows" if len(failures) < tried else ""
    return f"{clause.where.name or clause.kind}{extent}: {reason}"


def _count(clause: Clause, attempts: list[Attempt], failed: int) -> str:
    if clause.owner is None:
        return str(sum(len(attempt.matches) for attempt in attempts)) if clause.rule.locators else ""
    if clause.rule.source == "none":
        return ""
    return str(len(attempts) - failed)


def _rule_view(trial: Trial, clause: Clause) -> RuleView:
    attempts, failures = trial.attempts_of(clause), _failures(trial, clause)
    owner = clause.owner or clause
    field = clause.rule if clause.owner else None
    return RuleView(
        id=clause.id,
        kind=clause.kind,
        owner=owner.where.name or getattr(owner.rule, "page", None),
        field=field and field.name,
        type=field and field.type,
        many=bool(field and field.many),
        line=clause.where.line if trial.buffer.holds(clause.where) else None,
        table="follow" if clause.kind in ("follow", "continue") else owner.id,
        count=_count(clause, attempts, len(failures)),
        value=_cell(next((attempt.value for attempt in attempts if not is_empty(attempt.value)), None)),
        reason=_why(trial, clause, failures) if failures else None,
        marks=trial.marker.marks(attempts),
        stop=trial.marker.stop(clause.rule.locators, failures[0].scope) if failures else None,
    )


def _cell(value: Any) -> str:
    text = as_text(value)
    return text if len(text) <= _MAX_CELL else f"{text[:_MAX_CELL]}…"


def _table(key: str, name: str, columns: list[ColumnView], rows: Sequence[Any]) -> TableView:
    """Each row maps column names to values."""
    cells = [[_cell(row.get(column.name)) for column in columns] for row in rows[:MAX_ROWS]]
    return TableView(key, name, columns, cells, len(rows))


def _record_tables(trial: Trial) -> Iterator[TableView]:
    for clause in trial.clauses.values():
        if clause.where.tag == "record":
            # A file's own column holds its stored path, which only a crawl gives.
            columns = [
                ColumnView(field.name + "_url" * (field.type == "file"), field.type, clause.field(field).id)
                for field in clause.rule.fields
            ]
            records = [record for record in trial.extraction.records if record.kind == clause.rule.name]
            yield _table(clause.id, clause.rule.name, columns, records)


def _other_tables(trial: Trial) -> Iterator[TableView]:
    found = trial.extraction
    yield _follow_table([*found.targets, *filter(None, [found.continuation]), *map(Target, found.urls)], trial)
    lists: dict[str, tuple[list[Any], tuple[str, ...]]] = {
        "links": (found.links, ("url", "text", "rel")),
        "images": (found.images, ("url", "alt", "parent_text", "caption")),
    }
    for name, (rows, columns) in lists.items():
        cells = [[_cell(tidy(row[column], trial.whitespace)) for column in columns] for row in rows[:MAX_ROWS]]
        yield TableView(name, name.title(), list(map(ColumnView, columns)), cells, len(rows))
    document = trial.page.document
    framed = [*frame_urls(document), *filter(None, [document.refresh])][:MAX_ROWS]
    # What a reader would see there is another page, which the inert copy leaves out.
    orders: list[dict[str, Any] | None] = [{"url": url} for url in framed]
    yield TableView(
        "frames", "Frames and redirects", [ColumnView("url")], [[url] for url in framed], len(framed), orders
    )
    yield _table("problems", "Errors", [ColumnView("reason")], [{"reason": reason} for reason in found.problems])


def _follow_table(targets: list[Target], trial: Trial) -> TableView:
    carried = {
        clause.rule.name: ColumnView(clause.rule.name, clause.rule.type, clause.id)
        for clause in trial.clauses.values()
        if clause.kind == "follow" and clause.owner and clause.rule.name in clause.owner.rule.carries
    }
    # From a sample, a link leads to a sample where there is one.
    examples = trial.buffer.template.examples if trial.page.fetched_with is None else ()
    samples = {example.url: address_of(example) for example in examples}
    rows, orders = [], []
    for target in islice(targets, MAX_ROWS):
        fields = (target.state or {}).get("fields", {})
        rows.append([target.page or "", target.url, *(_cell(fields.get(name, [])[1:]) for name in carried)])
        order = {
            "url": target.url,
            "sample": samples.get(target.url),
            "page_rule": target.page,
            "carried": target.state,
        }
        orders.append(order if target.body is None else None)
    columns = [ColumnView("page"), ColumnView("url"), *carried.values()]
    return TableView("follow", "Follows", columns, rows, len(targets), orders)
