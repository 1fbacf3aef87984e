"""A field's final value: located, reshaped by its steps, and converted."""

import copy
import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import is_standard_number, label_of
from webharvest.extraction.page.text import BLOCKS, Whitespace, text_of, tidy
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import ALL, FIRST, Attempt, Evaluator, clip
from webharvest.extraction.records.matches import Capture, Json, Match
from webharvest.extraction.records.steps import apply_step
from webharvest.template.locators import Locator
from webharvest.template.rules import FieldRule
from webharvest.template.steps import Step
from webharvest.web import dom
from webharvest.web.dom import Element
from webharvest.web.urls import without_fragment

_NUMBERS = ("int", "decimal", "price")
_DATES = ("date", "datetime")
_YEAR = re.compile(r"\d{4}")
_STRUCK_OUT = "del, s, strike"
_TYPED_FROM_TEXT = {
    "decimal": Decimal,
    "price": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}


def is_empty(value: Any) -> bool:
    return value is None or (type(value) is list and not value)


def as_text(value: Any) -> str:
    """A typed value as exports write it."""
    if type(value) is str:
        return value
    if type(value) is Decimal:
        return format(value, "f")
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def read_field(evaluator: Evaluator, field: FieldRule, scope: Match) -> Any:
    """The value that the page has for the field; None, or an empty list, if it has none."""
    if field.source == "group":
        scope = scope.group(field.name) if type(scope) is Capture else None
    values: list[Any] = []
    found: list[Match] = []
    failures: list[str] = []
    locator: Locator | None = None
    if scope is None or field.source == "none":
        pass
    elif not field.locators:
        found = _own(field, scope)
        values = _values(evaluator, field, field.steps, found, failures)
    else:
        what = f'field "{field.name}"'
        for locator in field.locators:
            steps = locator.steps + field.steps
            every = field.many or field.type in ("url", "file") or (steps and any(s.kind == "join" for s in steps))
            found = evaluator.locate(locator, scope, what, ALL if every else FIRST, field.name)
            taken = found if every or len(found) < 2 else _first(found)
            if taken and (values := _values(evaluator, field, steps, taken, failures)):
                break
        else:
            evaluator.hint(field.locators, scope, what)
    # What a fallback made good is no problem.
    if failures and (field.many or not values):
        for failure in failures if field.many else failures[:1]:
            evaluator.report(failure)
    value = values if field.many else values[0] if values else None
    if evaluator.attempts is not None:
        evaluator.attempts.append(Attempt(field, scope, locator if found else None, found, value))
    return value


def _own(field: FieldRule, row: Match) -> list[Match]:
    """What a field without a locator takes: the row itself, or of a JSON object the key of the field's name."""
    if type(row) is not Json or not isinstance(row.value, dict):
        return [row]
    value = row.value.get(field.name)
    return [Json(each, row.structured) for each in (value if isinstance(value, list) else [value]) if each is not None]


def _first(found: list[Match]) -> list[Match]:
    """An empty cell is empty and takes nothing from the next. Blank text nodes are only the source's layout."""
    if isinstance(found[0], str):
        return [next((match for match in found if not isinstance(match, str) or match.strip()), "")]
    return found[:1]


def _values(
    evaluator: Evaluator, field: FieldRule, steps: tuple[Step, ...], found: list[Match], failures: list[str]
) -> list[Any]:
    kind, document = field.type, evaluator.document
    mode = field.whitespace or evaluator.whitespace
    if steps:
        found = _after_steps(evaluator, field, steps, found, mode)
    elif field.many and kind in ("url", "file"):
        found = matches.without_repeated_words(found)
    values: list[Any] = []
    for match in found:
        if kind in ("url", "file"):
            urls = matches.addresses(_address_of(match), document)
            if kind == "file":
                urls = (url for url in urls if _may_be_file(url, document))
            if taken := [*(urls if field.many else islice(urls, 1))]:
                values += taken
            elif script := matches.script_link(match):
                cause = f'field "{field.name}": the link is the script "{clip(script)}"'
                failures.append(f"{cause}; take the address from it with a regex")
        elif text := _text(match, kind, mode, document, final=bool(steps)):
            try:
                values.append(_convert(evaluator, field, match, text) if field.convert else text)
            except (ValueError, ArithmeticError) as error:
                failures.append(f'field "{field.name}": "{clip(text)}" is no {kind}: {error}')
        if values and not field.many:
            break
    return list(dict.fromkeys(map(without_fragment, values))) if kind == "file" else values


def _may_be_file(url: str, document: Document) -> bool:
    return not url.startswith(("mailto:", "tel:", f"{without_fragment(document.url)}#"))


def _address_of(match: Match) -> Match:
    if type(match) is Json and match.structured and isinstance(match.value, dict):
        return Json(label_of({**match.value, "name": None}))
    return match


def _convert(evaluator: Evaluator, field: FieldRule, match: Match, text: str) -> Any:
    assert field.convert
    if type(match) is Json and field.type in _NUMBERS and is_standard_number(match):
        return field.convert(text, mark=".")
    try:
        return field.convert(text)
    except ValueError:
        if field.type == "price" and type(match) is Json and (currency := evaluator.structured.currency):
            # Structured data keeps apart what settles 1,280 in a text.
            return field.convert(f"{text} {currency}")
        time = (
            match.xpath("descendant-or-self::*/@datetime") if field.type in _DATES and type(match) is Element else None
        )
        if not time or not isinstance(time, list):
            raise
    # A machine-readable date is in ISO 8601, whatever format the words have.
    return field.convert(str(time[0]), form=None)


def _price_text(element: Element) -> str:
    """Without a price that is struck out, and with raised cents as decimals."""
    shown = copy.deepcopy(element)
    for cents in shown.select("sup"):
        before = cents.previous_sibling
        if re.fullmatch(r"\d\d", cents.text) and before is not None and before.text[-1:].isdecimal():
            cents.text = ("," if re.search(r"\.\d{3}$", before.text) else ".") + cents.text
    whole = matches.text(shown)
    shown.remove(_STRUCK_OUT)
    return rest if re.search(r"\d", rest := matches.text(shown)) else whole


def _raw_text(match: Match, kind: str) -> str:
    if type(match) is Element:
        if kind in _NUMBERS and len(match) > 1 and match.select_one(f"sup, {_STRUCK_OUT}") is not None:
            return _price_text(match)
        text = text_of(match)
        if kind in _DATES and (written := match.attr("datetime")) and (_YEAR.search(written) or not text.strip()):
            return written
        if not text and match.tag in ("meta", "input", "img"):
            return match.attr("content") or match.attr("value") or match.attr("alt") or ""
        return text or match.attr("content") or ""
    if type(match) is Json and match.structured and isinstance(match.value, dict):
        return matches.text(Json(label_of(match.value)))
    return matches.text(match)


def _text(match: Match, kind: str, mode: Whitespace, document: Document, *, final: bool) -> str:
    if kind == "text":
        text = tidy(_raw_text(match, kind), mode)
        return "" if text.isspace() else text
    if kind == "html":
        return matches.html(match).strip()
    if kind == "markdown":
        return matches.text(match).strip() if final else _markdown(match, document)
    return tidy(_raw_text(match, kind))


def _markdown(match: Match, document: Document) -> str:
    """With its links and images at their real addresses, so that it stands without the page."""
    node = copy.deepcopy(match) if type(match) is Element and match.tag in BLOCKS else dom.parse(matches.html(match))
    node.remove("rt, rp")
    for tag, attribute in (("img", "src"), ("a", "href")):
        for element in node.iter_elements(tag, include_self=True):
            if (tag == "img" or element.attr("href")) and (url := next(matches.addresses(element, document), None)):
                element.attrs[attribute] = url
    return node.to_markdown().strip()


def _after_steps(
    evaluator: Evaluator, field: FieldRule, steps: tuple[Step, ...], found: list[Match], mode: Whitespace
) -> list[str]:
    for step in steps:
        if step.kind == "drop":
            found = [matches.without(match, step.subject or "") for match in found]
    kind, document = field.type, evaluator.document
    if kind in ("url", "file"):
        written = [
            [match] if isinstance(match, str | Capture | Json) else matches.addresses(match, document)
            for match in found
        ]
        texts = [matches.text(match).strip() for group in written for match in group]
    elif kind in ("html", "markdown"):
        texts = [_text(match, kind, mode, document, final=False) for match in found]
    elif any(step.kind == "split" and not (step.subject or step.pattern) for step in steps):
        texts = [_raw_text(match, kind) for match in found]
    elif mode != "keep" and any(step.needs_spaces for step in steps):
        texts = [tidy(_raw_text(match, kind), "keep").strip() for match in found]
    else:
        # Steps are written for text with its spaces, whatever happens to those afterwards.
        texts = [tidy(_raw_text(match, kind), "keep" if mode == "keep" else "collapse") for match in found]
    for step in steps:
        if evaluator.is_stopped(step):
            return []
        try:
            texts = apply_step(step, texts)
        except TimeoutError:
            evaluator.stop(step, f'field "{field.name}"', f"the regex of <{step.kind}>")
            return []
    return texts


def to_state(field: FieldRule, value: Any) -> list[Any]:
    """A carried value as JSON: its type, then each of its values."""
    values = value if isinstance(value, list) else [value]
    return [field.type, *(as_text(each) if field.type in _TYPED_FROM_TEXT else each for each in values)]


def from_state(evaluator: Evaluator, field: FieldRule, carried: Mapping[str, list[Any]]) -> Any:
    """The value that came for the field, in the field's own type."""
    kind, *values = carried.get(field.name) or [field.type]
    if kind != field.type:
        failures: list[str] = []
        texts = [Json(v, structured=True) if kind in ("decimal", "price") else as_text(v) for v in values]
        values = _values(evaluator, field, (), texts, failures)
        evaluator.problems += failures
    elif kind in _TYPED_FROM_TEXT:
        values = [_TYPED_FROM_TEXT[kind](value) for value in values]  # type: ignore[operator]
    return values if field.many else values[0] if values else None
