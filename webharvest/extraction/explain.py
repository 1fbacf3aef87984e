"""An extraction together with what each rule matched, and why it matched nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from webharvest.extraction.diagnosis import why_nothing
from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import Whitespace
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Attempt, Evaluator, clip
from webharvest.extraction.records.values import is_empty
from webharvest.extraction.result import Extraction
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import FieldRule, RecordRule

Kind = Literal["record", "follow", "continue", "links", "images"]


@dataclass(frozen=True, slots=True)
class Finding:
    """How one rule fared. `owner` is a record's name or a follow's page; `field` is None for its own locator."""

    kind: Kind
    owner: str
    field: str | None
    line: int
    # As written: the first that matched.
    locator: str | None
    # A field's value in each row, empty ones included.
    values: tuple[Any, ...]
    # Why it found nothing, at least once.
    reason: str | None


def explain(
    document: Document, template: Template, page: PageRule, *, whitespace: Whitespace = "collapse", seed: bool = False
) -> tuple[Extraction, list[Finding]]:
    """The page by itself: its records are given even if a part follows, and no carried field has come."""
    attempts: list[Attempt] = []
    extraction = extract(document, template, page, whitespace=whitespace, seed=seed, alone=True, attempts=attempts)
    by_rule: dict[int, list[Attempt]] = {}
    for attempt in attempts:
        by_rule.setdefault(id(attempt.rule), []).append(attempt)
    evaluator = Evaluator(document, whitespace)
    findings = [
        _finding(evaluator, kind, owner, rule, by_rule[id(rule)], extraction.problems)
        for kind, owner, outer in _rules(page)
        for rule in (outer, *getattr(outer, "fields", ()))
        if id(rule) in by_rule
    ]
    return extraction, findings


def _rules(page: PageRule) -> Iterator[tuple[Kind, str, Any]]:
    def nested(records: Iterable[RecordRule]) -> Iterator[tuple[Kind, str, Any]]:
        for record in records:
            yield "record", record.name, record
            yield from nested(record.children)

    yield from nested(page.records)
    yield from (("follow", follow.page or "", follow) for follow in page.follows)
    yield from (("continue", "", page.continuation), ("links", "", page.links), ("images", "", page.images))


def _finding(
    evaluator: Evaluator, kind: Kind, owner: str, rule: Any, attempts: list[Attempt], problems: list[str]
) -> Finding:
    is_field = isinstance(rule, FieldRule)
    failed = next((each for each in attempts if (is_empty(each.value) if is_field else not each.matches)), None)
    return Finding(
        kind,
        owner,
        rule.name if is_field else None,
        rule.line if is_field else rule.locators[0].line,
        next((each.locator.written for each in attempts if each.locator), None),
        tuple(each.value for each in attempts) if is_field else (),
        why_empty(evaluator, rule, failed, problems) if failed else None,
    )


def why_empty(evaluator: Evaluator, rule: Any, attempt: Attempt, problems: list[str]) -> str:
    """Why an attempt of a rule gave nothing, for each of its locators in turn."""
    if isinstance(rule, FieldRule):
        prefix = f'field "{rule.name}": '
        if problem := next((problem for problem in problems if problem.startswith(prefix)), None):
            return problem.removeprefix(prefix)
        if rule.source == "none":
            return "it comes from the page that links here" if rule.carried else "it takes its default"
        if attempt.scope is None:
            return "its group took no part in the match"
    reasons = []
    for locator in rule.locators or [None]:
        found = evaluator.locate(locator, attempt.scope, "") if locator else attempt.matches
        if found:
            reason = f'it matches "{clip(matches.source(found[0]), 60)}", which gives no value'
        else:
            reason = why_nothing(evaluator, locator, attempt.scope)
        reasons.append(f"{clip(locator.written, 60)}: {reason}" if locator else reason)
    return "; ".join(reasons)
