"""An extraction together with what each rule matched, and why a rule matched nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from webharvest.extraction.diagnosis import why_no_key, why_nothing
from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Attempt, Evaluator, clip
from webharvest.extraction.records.values import is_empty
from webharvest.template.locators import Locator
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import FieldRule, RecordRule

SOME_ROWS = "some rows have none"


@dataclass(frozen=True, slots=True, eq=False)
class RuleResult:
    """One rule of a <page>, with an attempt for each scope (the page, or a row) that it was applied to."""

    # Such as "record:books/price" or "follow:0". It stays the same when other rules are edited.
    id: str
    tag: str
    # A record's or a field's name, or the page that a <follow> leads to.
    name: str | None
    rule: Any
    line: int
    attempts: list[Attempt]
    # The record or <follow> that a field belongs to.
    owner: "RuleResult | None" = None

    @property
    def kind(self) -> str:
        """The tag of the rule, or of the field's owner."""
        return (self.owner or self).tag

    @property
    def failures(self) -> list[Attempt]:
        """The attempts that found nothing."""
        return [each for each in self.attempts if (is_empty(each.value) if self.owner else not each.matches)]


class Explanation:
    """Applies a <page> to a document as if no further part followed. `options` are those of `extract`."""

    def __init__(self, document: Document, template: Template, page: PageRule, **options: Any) -> None:
        whitespace: Any = template.arguments.get("whitespace", "collapse")
        attempts: list[Attempt] = []
        self.page = page
        first = Evaluator(document, whitespace, attempts)
        self.extraction = extract(
            document, template, page, whitespace=whitespace, alone=True, evaluator=first, **options
        )
        # For evaluating locators again without adding problems to the extraction.
        self.evaluator = Evaluator(document, whitespace)
        self.evaluator.reuse(first)
        by_rule: dict[int, list[Attempt]] = defaultdict(list)
        for attempt in attempts:
            by_rule[id(attempt.rule)].append(attempt)
        self.rules: dict[str, RuleResult] = {}
        for key, tag, name, rule, line in _outer_rules(page):
            owner = self.rules[key] = RuleResult(key, tag, name, rule, line, by_rule[id(rule)])
            for field in getattr(rule, "fields", ()):
                path = f"{key}/{field.name}"
                self.rules[path] = RuleResult(path, "field", field.name, field, field.line, by_rule[id(field)], owner)

    def fields_of(self, owner: RuleResult) -> list[RuleResult]:
        return [result for result in self.rules.values() if result.owner is owner]

    def reason(self, result: RuleResult) -> str | None:
        """Why the rule's first failed attempt found nothing, for each of its locators. None if no attempt failed."""
        if not (failures := result.failures):
            return None
        rule, attempt = result.rule, failures[0]
        if isinstance(rule, FieldRule):
            prefix = f'field "{rule.name}": '
            if problem := next((each for each in self.extraction.problems if each.startswith(prefix)), None):
                return problem.removeprefix(prefix)
            if rule.source == "none":
                return "it comes from the page that links here" if rule.inherited else "it takes its default"
            if len(failures) < len(result.attempts) and not any(each.pattern for each in rule.locators):
                return SOME_ROWS
        if attempt.scope is None:
            return "its group took no part in the match"
        reasons = []
        locators: Sequence[Locator | None] = rule.locators or [None]
        for locator in locators:
            if found := self.evaluator.locate(locator, attempt.scope, "") if locator else attempt.matches:
                reason = f'it matches "{clip(matches.source(found[0]), 60)}", which gives no value'
            elif locator:
                reason = why_nothing(self.evaluator, locator, attempt.scope)
            else:
                reason = why_no_key(result.name or "", attempt.scope)
            reasons.append(f"{clip(locator.written, 60)}: {reason}" if locator else reason)
        return "; ".join(reasons)


def _outer_rules(page: PageRule) -> Iterator[tuple[str, str, str | None, Any, int]]:
    """The id, tag, name, rule and line of each rule that is not a field."""

    def nested(records: Iterable[RecordRule]) -> list[RecordRule]:
        return [each for record in records for each in (record, *nested(record.children))]

    yield from ((f"record:{each.name}", "record", each.name, each, each.line) for each in nested(page.records))
    yield from ((f"follow:{n}", "follow", each.page, each, each.line) for n, each in enumerate(page.follows))
    if page.continuation:
        yield "continue", "continue", None, page.continuation, page.continuation.line
    for tag, rule in (("links", page.links), ("images", page.images)):
        if rule and rule.locators:
            yield tag, tag, None, rule, rule.locators[0].line
