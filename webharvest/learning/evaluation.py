"""Tries locators with the crawler's own extraction, so that what is learned is what a crawl gives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from webharvest.errors import TemplateError
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import ALL, Evaluator
from webharvest.extraction.records.matches import Match
from webharvest.extraction.records.values import read_field
from webharvest.learning.markup import Attributes, is_writable
from webharvest.template.locators import Locator, locators_of
from webharvest.template.node import Node
from webharvest.template.patterns import Pattern
from webharvest.template.rules import FieldRule, FollowRule, RecordRule
from webharvest.template.selectors import Selector
from webharvest.values.tables import ColumnType
from webharvest.web.dom import Element


class _CachingEvaluator(Evaluator):
    """Keeps the result of each selector, since many candidates differ only in their pattern."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._selected: dict[tuple[str, str, Match], list[Match]] = {}
        self._views: dict[tuple[bool, bool, Element], list[tuple[str, bool]]] = {}

    def select(self, selector: Selector, scope: Match, need: int = ALL) -> list[Match]:
        if (key := (selector.kind, selector.written, scope)) not in self._selected:
            self._selected[key] = super().select(selector, scope, ALL)
        return self._selected[key]

    def views(self, pattern: Pattern, scope: Match) -> Iterator[tuple[str, bool]]:
        if type(scope) is not Element:
            return super().views(pattern, scope)
        if (key := (pattern.markup, pattern.has_words, scope)) not in self._views:
            self._views[key] = list(super().views(pattern, scope))
        return iter(self._views[key])


@dataclass(frozen=True, slots=True)
class Scope:
    """Where a field is read: a whole page, or one of its rows."""

    evaluator: Evaluator
    row: Element | None = None

    @classmethod
    def of(cls, document: Document) -> "Scope":
        return cls(_CachingEvaluator(document))

    @property
    def document(self) -> Document:
        return self.evaluator.document

    @property
    def root(self) -> Element:
        root = self.document.tree.root if self.row is None else self.row
        assert root is not None
        return root

    def at(self, row: Element | None) -> "Scope":
        return Scope(self.evaluator, row)

    def locate(self, attributes: Attributes) -> list[Match]:
        """All matches of the locator; none if it is not valid."""
        locator = locator_for(attributes)
        return self.evaluator.locate(locator, self._match, "") if locator else []

    def elements(self, attributes: Attributes) -> list[Element]:
        """The elements among all that the locator finds."""
        return [match for match in self.locate(attributes) if isinstance(match, Element)]

    def values(self, attributes: Attributes, kind: ColumnType = "text", *, many: bool = False) -> tuple[str, ...]:
        """The texts that a field with this locator and type would hold; at most one, unless `many`."""
        locator = locator_for(attributes)
        value = locator and self.read(FieldRule("", 0, kind, (locator,), many=many))
        return () if not value else tuple(value) if many else (value,)

    def matches(self, rule: RecordRule | FollowRule) -> list[Match]:
        return self.evaluator.matches(rule, self._match, "")

    def read(self, rule: FieldRule) -> Any:
        return read_field(self.evaluator, rule, self._match)

    @property
    def _match(self) -> Match:
        return self.document if self.row is None else self.row


def locator_for(attributes: Attributes) -> Locator | None:
    """The compiled locator, or None if the attributes are not valid in a template."""
    return _locator(tuple(attributes.items()))


@lru_cache(maxsize=4096)
def _locator(attributes: tuple[tuple[str, str], ...]) -> Locator | None:
    if len(attributes) > 1 and attributes[-1][0] == "regex":
        place, part = _locator(attributes[:-1]), _locator(attributes[-1:])
        return place and part and replace(place, pattern=part.pattern)
    if not all(is_writable(value) for _, value in attributes):
        return None
    try:
        return locators_of(Node("field", dict(attributes), "", (), "", 0))[0]
    except TemplateError:
        return None
