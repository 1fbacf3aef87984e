"""A field's value: located, reshaped by its steps, and converted."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.text import field_mode, tidy_value
from webharvest.extraction.records import matches
from webharvest.extraction.records.converters import converter_of
from webharvest.extraction.records.evaluator import ALL, FIRST, Attempt, Evaluator
from webharvest.extraction.records.matches import Capture, Match
from webharvest.extraction.records.queries import Shared
from webharvest.extraction.records.steps import run_steps
from webharvest.template.locators import Locator
from webharvest.template.rules import FieldRule
from webharvest.template.selectors import Query
from webharvest.values.estimates import Estimate, EstimatedDate, estimated
from webharvest.values.tables import URL_TYPES
from webharvest.web.dom import Element

_FROM_TEXT: dict[str, Callable[[str], Any]] = {"date": date.fromisoformat, "datetime": datetime.fromisoformat}
_FROM_TEXT |= {"decimal": Decimal, "price": Decimal}

# The value of some matches, or None. It adds the reasons for refusing any of them to the list that it is given.
_ValueOf = Callable[[Evaluator, list[Match], list[str]], Any]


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
    return tidied(evaluator, field, reader_of(field)(evaluator, scope))


@lru_cache(maxsize=4096)
def reader_of(field: FieldRule) -> Callable[[Evaluator, Match], Any]:
    """Compiles a field to a function that does what `read_field` does, but leaves a text's white space raw."""
    what, group, many = f'field "{field.name}"', field.name if field.source == "group" else None, field.many
    locators: Sequence[Locator | None] = () if field.source == "none" else field.locators or (None,)
    plans = [(locator, *_plan(field, locator)) for locator in locators]

    def read(evaluator: Evaluator, row: Match) -> Any:
        scope = row if group is None else row.group(group) if isinstance(row, Capture) else None
        value = locator = None
        found: list[Match] = []
        failures: list[str] = []
        if scope is not None:
            for locator, need, query, value_of in plans:
                if query and type(scope) is Element:
                    found = query(scope)
                elif locator:
                    found = evaluator.locate(locator, scope, what, need, field.name)
                elif type(scope) is Json and isinstance(scope.value, dict):
                    found = matches.json_items(scope.value.get(field.name), scope)
                elif type(scope) is matches.Detected and field.name in scope.values:
                    found = [scope.values[field.name]]
                else:
                    found = [scope]
                if type(found) is Shared and found.values.get(value_of) is not None:
                    value = copy(found.values[value_of]) if many else found.values[value_of]
                elif found:
                    value = value_of(evaluator, found, failures)
                    if type(found) is Shared:
                        found.values[value_of] = value
                if value is not None:
                    break
            else:
                evaluator.report_missing_tbody(field.locators, scope, what)
                if not failures:
                    evaluator.problems += [
                        f"{what} is empty: {doubt}" for doubt in evaluator.doubts(field)[: None if many else 1]
                    ]
        # A failure is no problem if a fallback gave the value.
        if failures and (many or value is None):
            evaluator.problems += [f"{what}: {failure}" for failure in (failures if many else failures[:1])]
        if many and value is None:
            value = []
        if evaluator.attempts is not None:
            shown = tidied(evaluator, field, value)
            evaluator.attempts.append(Attempt(field, scope, locator if found else None, found, shown))
        return value

    return read


def _plan(field: FieldRule, locator: Locator | None) -> tuple[int, Query | None, _ValueOf]:
    """How many matches the locator must give, its query if it is only a CSS selector, and how they become a value."""
    steps = (locator.steps if locator else ()) + field.steps
    needs_all = field.many or field.type in URL_TYPES or any(step.kind == "join" for step in steps) or not locator
    convert = converter_of(field, after_steps=bool(steps))
    is_url_list = field.many and field.type in URL_TYPES

    def value_of(evaluator: Evaluator, found: list[Match], failures: list[str]) -> Any:
        if len(found) > 1 and not needs_all:
            # An empty cell stays empty. Only blank text nodes are passed over, as they are layout.
            found = [next((match for match in found if not isinstance(match, str) or match.strip()), "")]
        if steps:
            found = [*run_steps(evaluator, field, steps, found)]
        elif is_url_list:
            found = matches.without_repeated_words(found)
        values: list[Any] = []
        for match in found:
            try:
                value = convert(evaluator, match)
            except ValueError as error:
                failures.append(str(error))
                continue
            if value is not None:
                if not field.many:
                    return value
                values += value if is_url_list else [value]
        return (list(dict.fromkeys(values)) if field.type == "file" else values) or None

    selector = locator.selector if locator and locator.is_plain_css else None
    query = (selector.html if needs_all else selector.html_first) if selector else None
    return ALL if needs_all else FIRST, query, value_of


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
        failures: list[str] = []
        texts: list[Match] = [Json(v, structured=True) if kind in ("decimal", "price") else as_text(v) for v in values]
        value = tidied(evaluator, field, _plan(replace(field, steps=()), None)[2](evaluator, texts, failures))
        evaluator.problems += [f'field "{field.name}": {failure}' for failure in failures]
        values = value if isinstance(value, list) else [] if value is None else [value]
    elif kind in _FROM_TEXT:
        values = list(map(_FROM_TEXT[kind], values))
    if how:
        values = [estimated(v, Estimate(how[2], int(how[1]), how[0])) if isinstance(v, date) else v for v in values]
    return values if field.many else next(iter(values), None)
