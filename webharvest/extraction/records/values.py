"""A field's value: located, reshaped by its steps, and converted."""

from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.structured import is_standard_number, label_of
from webharvest.extraction.page.text import field_mode, tidy, tidy_value
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import ALL, FIRST, Attempt, Evaluator, clip
from webharvest.extraction.records.field_text import field_text, text_form
from webharvest.extraction.records.matches import Capture, Match
from webharvest.extraction.records.origins import ORIGINS
from webharvest.extraction.records.steps import run_steps
from webharvest.template.locators import Locator
from webharvest.template.rules import FieldRule
from webharvest.template.steps import Step
from webharvest.values.tables import DATE_TYPES, NUMBER_TYPES, URL_TYPES
from webharvest.web.dom import Element
from webharvest.web.urls import without_fragment

_FROM_TEXT: dict[str, Callable[[str], Any]] = {"date": date.fromisoformat, "datetime": datetime.fromisoformat}
_FROM_TEXT |= {"decimal": Decimal, "price": Decimal}


def is_empty(value: Any) -> bool:
    return value is None or value == []


def as_text(value: Any) -> str:
    """A typed value as exports write it."""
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
    return tidied(evaluator, field, read_raw_field(evaluator, field, scope))


def read_raw_field(evaluator: Evaluator, field: FieldRule, row: Match) -> Any:
    """As `read_field`, but a text keeps its white space."""
    scope: Match | None = row
    if field.source == "group":
        scope = row.group(field.name) if isinstance(row, Capture) else None
    values: list[Any] = []
    found: list[Match] = []
    failures: list[str] = []
    locator: Locator | None = None
    if scope is None or field.source == "none":
        pass
    elif not field.locators:
        found = [scope]
        if isinstance(scope, Json) and isinstance(scope.value, dict):
            found = matches.json_items(scope.value.get(field.name), scope)
        values = _values(evaluator, field, field.steps, found, failures)
    else:
        what = f'field "{field.name}"'
        for locator in field.locators:
            steps = locator.steps + field.steps
            needs_all = field.many or field.type in URL_TYPES or any(step.kind == "join" for step in steps)
            found = evaluator.locate(locator, scope, what, ALL if needs_all else FIRST, field.name)
            if found and (values := _values(evaluator, field, steps, found if needs_all else _first(found), failures)):
                break
        else:
            evaluator.report_missing_tbody(field.locators, scope, what)
            failures += [f"{what} is empty: {doubt}" for doubt in _doubts(evaluator, field)]
    # A failure is no problem if a fallback gave the value.
    if field.many or not values:
        evaluator.problems += failures if field.many else failures[:1]
    value = values if field.many else next(iter(values), None)
    if evaluator.attempts is not None:
        shown = tidied(evaluator, field, value)
        evaluator.attempts.append(Attempt(field, scope, locator if found else None, found, shown))
    return value


def _doubts(evaluator: Evaluator, field: FieldRule) -> list[str]:
    """Why the field's automatic origins held a value back."""
    doubts = (ORIGINS[locator.origin].doubt(evaluator, locator) for locator in field.locators if locator.origin)
    return list(dict.fromkeys(filter(None, doubts)))


def _first(found: list[Match]) -> list[Match]:
    """The first match, even if it is an empty cell. Blank text nodes are passed over, as they are only layout."""
    return [next((match for match in found if not isinstance(match, str) or match.strip()), "")]


def _values(
    evaluator: Evaluator, field: FieldRule, steps: tuple[Step, ...], found: list[Match], failures: list[str]
) -> list[Any]:
    """The values of the matches, or the first value unless the field takes many. Adds to `failures`."""
    kind = field.type
    if steps:
        found = [*run_steps(evaluator, field, steps, found)]
    elif field.many and kind in URL_TYPES:
        found = matches.without_repeated_words(found)
    # Steps have already made the Markdown.
    form = "html" if steps and kind == "markdown" else text_form(field)
    values: list[Any] = []
    for match in found:
        if kind in URL_TYPES:
            values += _urls(evaluator, field, match, failures)
        elif (text := field_text(match, form, evaluator.document)).strip():
            try:
                values.append(_convert(evaluator, field, match, tidy(text)) if field.convert else text)
            except (ValueError, ArithmeticError) as error:
                failures.append(f'field "{field.name}": "{clip(tidy(text))}" is no {kind}: {error}')
        if values and not field.many:
            break
    return list(dict.fromkeys(map(without_fragment, values))) if kind == "file" else values


def _urls(evaluator: Evaluator, field: FieldRule, match: Match, failures: list[str]) -> list[str]:
    if isinstance(match, Json) and match.structured and isinstance(match.value, dict):
        match = Json(label_of({**match.value, "name": None}))
    urls = matches.addresses(match, evaluator.document)
    if field.type == "file":
        not_files = ("mailto:", "tel:", f"{without_fragment(evaluator.document.url)}#")
        urls = (url for url in urls if not url.startswith(not_files))
    taken = list(islice(urls, None if field.many else 1))
    if not taken and (script := matches.script_link(match)):
        cause = f'field "{field.name}": the link is the script "{clip(script)}"'
        failures.append(f"{cause}; take the address from it with a regex")
    return taken


def _convert(evaluator: Evaluator, field: FieldRule, match: Match, text: str) -> Any:
    assert field.convert
    if isinstance(match, Json) and field.type in NUMBER_TYPES and is_standard_number(match):
        return field.convert(text, mark=".")
    try:
        return field.convert(text)
    except ValueError:
        if field.type == "price" and isinstance(match, Json) and (currency := evaluator.structured.currency):
            # The currency decides how to read 1,280, and structured data gives it apart from the price.
            return field.convert(f"{text} {currency}")
        if field.type not in DATE_TYPES or not isinstance(match, Element):
            raise
        if not (stamp := match.xpath("string(descendant-or-self::*/@datetime)")):
            raise
    # The attribute is in ISO 8601, whatever format the words have.
    return field.convert(stamp, form=None)


def to_state(field: FieldRule, value: Any) -> list[Any]:
    """A value that a <follow> passes on, as JSON: its type, then each of its values."""
    values = value if isinstance(value, list) else [value]
    return [field.type, *(as_text(each) if field.type in _FROM_TEXT else each for each in values)]


def from_state(evaluator: Evaluator, field: FieldRule, inherited: Mapping[str, list[Any]]) -> Any:
    """The inherited value of the field, in the field's own type."""
    kind, *values = inherited.get(field.name) or [field.type]
    if kind != field.type:
        texts: list[Match] = [Json(v, structured=True) if kind in ("decimal", "price") else as_text(v) for v in values]
        values = tidied(evaluator, field, _values(evaluator, field, (), texts, evaluator.problems))
    elif kind in _FROM_TEXT:
        values = list(map(_FROM_TEXT[kind], values))
    return values if field.many else next(iter(values), None)
