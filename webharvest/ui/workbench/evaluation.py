"""What the editor's template takes from the open page, rule by rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

from webharvest.extraction.extract import extract
from webharvest.extraction.page.text import Whitespace
from webharvest.extraction.records.evaluator import Attempt, Evaluator
from webharvest.extraction.result import Extraction
from webharvest.learning.editing import Where
from webharvest.template.model import PageRule
from webharvest.template.rules import FieldRule, RecordRule
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.highlights import Marker
from webharvest.ui.workbench.pages import OpenPage


@dataclass(frozen=True, slots=True)
class Clause:
    """One rule of a <page>. Its `id` outlasts most edits; `owner` is the clause that a field belongs to."""

    id: str
    rule: Any
    where: Where
    owner: "Clause | None" = None

    @property
    def kind(self) -> str:
        return (self.owner or self).where.tag

    def field(self, rule: FieldRule) -> "Clause":
        return Clause(f"{self.id}/{rule.name}", rule, Where("field", rule.name, line=rule.line), self)


@dataclass(frozen=True)
class Trial:
    """A buffer applied to a page, as a crawl would apply it. `carried` is the state of the link that led there."""

    buffer: Buffer
    page: OpenPage
    rule_name: str | None
    carried: Mapping[str, Any] | None = None

    @cached_property
    def rule(self) -> PageRule:
        template = self.buffer.template
        chosen = template.pages.get(self.rule_name or "") or template.page_for(self.page.seed)
        return chosen or next(iter(template.pages.values()))

    @property
    def whitespace(self) -> Whitespace:
        return cast(Whitespace, self.buffer.template.arguments.get("whitespace", "collapse"))

    @property
    def extraction(self) -> Extraction:
        return self._outcome[0]

    @cached_property
    def evaluator(self) -> Evaluator:
        """For looking again at what a locator finds, apart from the extraction."""
        return Evaluator(self.page.document, self.whitespace)

    @cached_property
    def marker(self) -> Marker:
        return Marker(self.evaluator, self.page.outline)

    @cached_property
    def clauses(self) -> dict[str, Clause]:
        return {
            clause.id: clause
            for owner in self._owners()
            for clause in (owner, *map(owner.field, getattr(owner.rule, "fields", ())))
        }

    def attempts_of(self, clause: Clause) -> list[Attempt]:
        return self._outcome[1].get(id(clause.rule), [])

    def with_text(self, text: str) -> Self:
        return replace(self, buffer=self.buffer.with_text(text), rule_name=self.rule.name)

    @cached_property
    def _outcome(self) -> tuple[Extraction, dict[int, list[Attempt]]]:
        attempts: list[Attempt] = []
        extraction = extract(
            self.page.document,
            self.buffer.template,
            self.rule,
            whitespace=self.whitespace,
            state=dict(self.carried or {}),
            seed=self.rule is self.buffer.template.page_for(self.page.seed),
            alone=True,
            attempts=attempts,
        )
        by_rule: dict[int, list[Attempt]] = {}
        for attempt in attempts:
            by_rule.setdefault(id(attempt.rule), []).append(attempt)
        return extraction, by_rule

    def _owners(self) -> Iterator[Clause]:
        page = self.rule
        yield from _records(page.records)
        for number, follow in enumerate(page.follows):
            yield Clause(f"follow:{number}", follow, Where("follow", line=follow.line))
        if page.continuation:
            yield Clause("continue", page.continuation, Where("continue", line=page.continuation.line))
        for tag, rule in (("links", page.links), ("images", page.images)):
            if rule and rule.locators:
                yield Clause(tag, rule, Where(tag, line=rule.locators[0].line))


def _records(records: tuple[RecordRule, ...]) -> Iterator[Clause]:
    for record in records:
        yield Clause(f"record:{record.name}", record, Where("record", record.name, line=record.line))
        yield from _records(record.children)
