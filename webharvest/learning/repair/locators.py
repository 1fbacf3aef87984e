"""Finds new locators for the fields of one record or <follow>."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from webharvest.extraction.records.evaluator import clip
from webharvest.learning.evaluation import Scope, locator_for
from webharvest.learning.fields import propose
from webharvest.learning.markup import Attributes
from webharvest.learning.occurrences import Found, Occurrence, ValueFinder, within
from webharvest.learning.ranking import similarity
from webharvest.learning.repair.previous_values import PreviousValues, Values, texts_of
from webharvest.learning.repair.relocate import occurrences_of, relocate
from webharvest.learning.rows import row_extent
from webharvest.learning.selector_candidates import Hints
from webharvest.template.rules import FieldRule

# A locator that looks for a label, or reads structured data, still means the same when its value changes.
_BY_MEANING = re.compile(r"meta=|label=|normalize-space|contains\(\s*(?:\.|text)|regex=.*\w[:：]")


@dataclass(frozen=True, slots=True)
class FieldRepair:
    """A broken field. With a `locator`, `detail` is what that reads; without one, the reason."""

    field: FieldRule
    locator: Attributes | None
    detail: str
    # The old locator finds something else now, so it cannot stay first.
    goes_first: bool = False


def hints_of(known: Values) -> Hints:
    """Hints that hold all values of an earlier record."""
    return Hints(values=tuple(value for values in known.values() for value in values))


class FieldRepairer:
    """`known` is an earlier record called `record`, and `scopes` are the page, or its rows."""

    def __init__(
        self, finder: ValueFinder, previous: PreviousValues, record: str, known: Values, scopes: Sequence[Scope]
    ) -> None:
        self._finder = finder
        self._previous = previous
        self._record = record
        self._known = known
        self._scopes = scopes
        self._rows = {scope.row for scope in scopes if scope.row is not None}

    def repairs(self, fields: Sequence[FieldRule]) -> Iterator[FieldRepair]:
        occurrences = {
            f.name: [occurrences_of(self._finder, f, value) for value in self._known.get(f.name, ())] for f in fields
        }
        firsts = [found[0] for found in occurrences.values() if found]
        own = max(self._scopes, key=lambda scope: sum(bool(self._near(scope, found)) for found in firsts))
        for field in fields:
            scope = self._finder.scope if _leaves_row(field) else own
            others = [] if _leaves_row(field) else [each for each in self._scopes if each != own]
            if repair := self._repair(field, occurrences[field.name], scope, others):
                yield repair

    def _near(self, scope: Scope, occurrences: list[Occurrence]) -> list[Occurrence]:
        if scope.row is None:
            return occurrences
        return within(occurrences, row_extent(scope.row, self._rows, backwards=scope.row.tag == "dd"))

    def _repair(self, field: FieldRule, occurrences: Found, scope: Scope, others: list[Scope]) -> FieldRepair | None:
        located = list(filter(None, (self._near(scope, found) for found in occurrences)))
        now = texts_of(scope.read(field))
        if now and not (located and self._is_displaced(field, now)):
            return None
        if not located and any(texts_of(other.read(field)) for other in others):
            return None
        if not located and scope.row is None:
            located = self._by_samples(field)
        if located and (repair := self._relearned(field, located, scope, others)):
            return replace(repair, goes_first=bool(now))
        if earlier := self._known.get(field.name):
            return FieldRepair(field, None, f'its earlier value "{clip(earlier[0], 60)}" is not to be found')
        # A field that the earlier record lacked too is not broken.
        return None if self._known else FieldRepair(field, None, "no stored record or example has this page's values")

    def _is_displaced(self, field: FieldRule, now: list[str]) -> bool:
        """Whether a field reads something else, though its earlier value is still on the page.

        A number or a date is expected to change, and its earlier value to be somewhere by chance.
        """
        before = self._known[field.name]
        if set(before) & set(now) or field.volatile or field.continued:
            return False
        if now in self._known.values():
            return True
        by_meaning = any(_BY_MEANING.search(each.written) for each in field.locators)
        if field.convert or by_meaning or any(map(str.isdigit, before[0])):
            return not field.convert and similarity(before[0], now[0]) < 0.5
        return True

    def _by_samples(self, field: FieldRule) -> Found:
        for before, values in self._previous.samples(self._record, [field]):
            if field.name in values and (occurrences := relocate(before, self._finder, field, values[field.name][0])):
                return [occurrences]
        return []

    def _relearned(self, field: FieldRule, located: Found, scope: Scope, others: list[Scope]) -> FieldRepair | None:
        hints = replace(hints_of(self._known), name=field.name)
        proposal = propose(located[0], scope, others, hints, [occurrences[0].value for occurrences in located[1:]])
        if proposal is None:
            return None
        locator = (proposal.from_page() if _leaves_row(field) and self._rows else proposal).locator
        compiled = locator_for(locator)
        values = texts_of(scope.read(replace(field, source="match", locators=(compiled,)))) if compiled else []
        return FieldRepair(field, locator, f'"{clip(", ".join(values), 60)}"') if values else None


def _leaves_row(field: FieldRule) -> bool:
    return any(locator.origin for locator in field.locators)
