"""A field's value: located, reshaped by its steps, and converted."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.text import field_mode, tidy_value
from webharvest.extraction.records import matches
from webharvest.extraction.records.converters import Refused, converter_of
from webharvest.extraction.records.evaluator import ALL, FIRST, Attempt, Evaluator
from webharvest.extraction.records.matches import Capture, Match
from webharvest.extraction.records.queries import Shared
from webharvest.extraction.records.steps import run_steps
from webharvest.template.locators import Locator
from webharvest.template.rules import FieldRule
from webharvest.values.estimates import Estimate, EstimatedDate, estimated
from webharvest.values.tables import URL_TYPES
from webharvest.web.dom import Element

_FROM_TEXT: dict[str, Callable[[str], Any]] = {"date": date.fromisoformat, "datetime": datetime.fromisoformat}
_FROM_TEXT |= {"decimal": Decimal, "price": Decimal}
_FAILURES = frozenset({type(None), Refused})


def is_empty(value: Any) -> bool:
    return value is None or value == []


def as_text(value: Any) -> str:
    """A typed value as exports write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def tidied(evaluator: Evaluator, field: FieldRule, value: Any) -> Any:
    """A raw value of the field as the white space pipeline will leave it."""
    return tidy_value(value, field_mode(field.whitespace, evaluator.whitespace)) if field.type == "text" else value


def read_field(evaluator: Evaluator, field: FieldRule, scope: Match) -> Any:
    """The value that the page has for the field. It is None, or an empty list, if the page has none."""
    return tidied(evaluator, field, reader_of(field).read(evaluator, [scope], set())[0])


class _Way:
    """One of a field's locators, compiled with its steps. Without a locator, the field takes the row itself."""

    def __init__(self, field: FieldRule, locator: Locator | None) -> None:
        self.locator = locator
        self._field = field
        self._what = f'field "{field.name}"'
        self._steps = (locator.steps if locator else ()) + field.steps
        joins = any(step.kind == "join" for step in self._steps)
        self._need = ALL if field.many or field.type in URL_TYPES or joins or not locator else FIRST
        self._convert = converter_of(field, after_steps=bool(self._steps))
        selector = locator.selector if locator and locator.is_plain_css else None
        self._query = (selector.html if self._need == ALL else selector.html_first) if selector else None

    def find(self, evaluator: Evaluator, scopes: list[Match]) -> list[list[Match]]:
        """The matches in each scope."""
        name, what, locator, query, need = self._field.name, self._what, self.locator, self._query, self._need
        if locator is None:
            return [[scope] if type(scope) in (Element, Capture) else _own(scope, name) for scope in scopes]
        if query and len(scopes) == 1 and type(page := scopes[0]) is Document and page.kind == "html":
            return [query(page.tree)]
        return [
            query(scope) if query and type(scope) is Element else evaluator.locate(locator, scope, what, need, name)
            for scope in scopes
        ]

    def values(self, evaluator: Evaluator, found: list[list[Match]]) -> list[Any]:
        """For each list of matches: its value, None, or a Refused."""
        if self._steps or self._field.many:
            return [self._value(evaluator, each) for each in found]
        # Rows with a single match of their own, as most have, are converted together.
        converted = self._convert(evaluator, [each[0] for each in found if len(each) == 1 and type(each) is list])
        if len(converted) == len(found):
            return converted
        take = iter(converted).__next__
        return [take() if len(each) == 1 and type(each) is list else self._value(evaluator, each) for each in found]

    def _value(self, evaluator: Evaluator, found: list[Match]) -> Any:
        if not isinstance(found, Shared):
            return self._combine(evaluator, found) if found else None
        if self not in found.values:
            found.values[self] = self._value(evaluator, list(found))
        return copy(found.values[self]) if self._field.many else found.values[self]

    def _combine(self, evaluator: Evaluator, found: list[Match]) -> Any:
        field = self._field
        if self._need == FIRST:
            # An empty cell stays empty. Only blank text nodes are passed over, as they are layout.
            found = [next((match for match in found if not isinstance(match, str) or match.strip()), "")]
        if self._steps:
            found = [*run_steps(evaluator, field, self._steps, found)]
        elif field.many and field.type in URL_TYPES:
            found = matches.without_repeated_words(found)
        values: list[Any] = []
        reasons: list[str] = []
        for match in found:
            (value,) = self._convert(evaluator, [match])
            if isinstance(value, Refused):
                reasons += value.reasons
            elif value is not None and not field.many:
                return value
            elif value is not None:
                values += value if field.type in URL_TYPES else [value]
        values = list(dict.fromkeys(values)) if field.type == "file" else values
        return Refused(reasons, values) if reasons else values or None


def _own(row: Match, name: str) -> list[Match]:
    """What a field without a locator takes: the row's value of that name if it has named values, or else the row."""
    if isinstance(row, Json) and isinstance(row.value, dict):
        return matches.json_items(row.value.get(name), row)
    return [row.values[name] if isinstance(row, matches.Detected) and name in row.values else row]


class FieldReader:
    """A field, compiled. It reads many rows at once, so that each decision is made once and not for each row."""

    def __init__(self, field: FieldRule) -> None:
        self._field = field
        locators: Sequence[Locator | None] = () if field.source == "none" else field.locators or (None,)
        self._ways = [_Way(field, locator) for locator in locators]

    def read(self, evaluator: Evaluator, rows: list[Match], reported: set[int]) -> list[Any]:
        """Each row's value, with raw white space. Adds to `reported` the place of each row that had a problem."""
        field = self._field
        scopes: Sequence[Match | None] = rows
        if field.source == "group":
            scopes = [row.group(field.name) if type(row) is Capture else None for row in rows]
        values: list[Any] = [None] * len(rows)
        reasons: dict[int, list[str]] = {}
        tried: dict[int, tuple[Locator | None, list[Match]]] = {}
        empty: dict[int, Any] = dict(enumerate(scopes))
        if scopes is not rows and not all(scopes):
            empty = {place: scope for place, scope in empty.items() if scope is not None}
        for way in self._ways:
            if not empty:
                break
            found = way.find(evaluator, list(empty.values()))
            if evaluator.attempts is not None:
                tried |= {
                    place: (way.locator if each else None, each) for place, each in zip(empty, found, strict=True)
                }
            converted = way.values(evaluator, found)
            is_whole = len(converted) == len(rows) and _FAILURES.isdisjoint(map(type, converted))
            if is_whole and not (field.many or reasons or tried):
                return converted
            for place, value in zip(empty, converted, strict=True):
                if type(value) is Refused:
                    reasons.setdefault(place, []).extend(value.reasons)
                    value = value.rest or None
                values[place] = value
            empty = {place: scope for place, scope in empty.items() if values[place] is None}
        for place in sorted({*empty, *reasons} if field.many else empty):
            if self._report(evaluator, empty.get(place), reasons.get(place, [])):
                reported.add(place)
        if field.many:
            values = [value or [] for value in values]
        if evaluator.attempts is not None:
            for place, (scope, value) in enumerate(zip(scopes, values, strict=True)):
                locator, matched = tried.get(place, (None, []))
                evaluator.attempts.append(Attempt(field, scope, locator, matched, tidied(evaluator, field, value)))
        return values

    def _report(self, evaluator: Evaluator, empty_scope: Match | None, reasons: list[str]) -> bool:
        """Reports what was refused in one row, and why the row is empty if that is known. Returns whether it did."""
        field, before = self._field, len(evaluator.problems)
        what, limit = f'field "{field.name}"', None if field.many else 1
        if empty_scope is not None:
            evaluator.report_missing_tbody(field.locators, empty_scope, what)
            if not reasons:
                evaluator.problems += [f"{what} is empty: {doubt}" for doubt in evaluator.doubts(field)[:limit]]
        evaluator.problems += [f"{what}: {reason}" for reason in reasons[:limit]]
        return len(evaluator.problems) > before


reader_of = lru_cache(maxsize=4096)(FieldReader)


def to_state(field: FieldRule, value: Any) -> list[Any]:
    """A value that a <follow> passes on, as JSON: its type, then each of its values. An estimate follows the type."""
    values = value if isinstance(value, list) else [value]
    how = value.estimate if isinstance(value, EstimatedDate) else None
    kind = f"{field.type} {how.kind} {how.slack} {how.text}" if how else field.type
    return [kind, *(as_text(each) if field.type in _FROM_TEXT else each for each in values)]


def from_state(evaluator: Evaluator, field: FieldRule, inherited: Mapping[str, list[Any]]) -> Any:
    """The inherited value of the field, in the field's own type."""
    written, *values = inherited.get(field.name) or [field.type]
    kind, *how = written.split(" ", 3)
    if kind != field.type:
        texts: list[Match] = [Json(v, structured=True) if kind in ("decimal", "price") else as_text(v) for v in values]
        values = []
        for value in converter_of(field)(evaluator, texts):
            if isinstance(value, Refused):
                evaluator.problems += [f'field "{field.name}": {reason}' for reason in value.reasons]
            elif value is not None:
                values += value if isinstance(value, list) else [tidied(evaluator, field, value)]
    elif kind in _FROM_TEXT:
        values = list(map(_FROM_TEXT[kind], values))
    if how:
        values = [estimated(v, Estimate(how[2], int(how[1]), how[0])) if isinstance(v, date) else v for v in values]
    return values if field.many else next(iter(values), None)
