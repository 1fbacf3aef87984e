"""Turns matches into values of a field's type."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.structured import is_standard_number, label_of
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.field_text import field_texts, text_form
from webharvest.extraction.records.matches import Match
from webharvest.template.rules import FieldRule
from webharvest.values.estimates import EstimatedDate
from webharvest.values.tables import DATE_TYPES, NUMBER_TYPES, URL_TYPES
from webharvest.web.dom import Element
from webharvest.web.urls import without_fragment


@dataclass(frozen=True, slots=True)
class Refused:
    """Stands for a value that could not be read. For a field with `many`, `rest` holds those that could."""

    reasons: list[str]
    rest: list[Any] | None = None


# Gives, for each match: its value, None, or a Refused. The value of a URL field with `many` is a list.
Converter = Callable[[Evaluator, list[Match]], list[Any]]


def converter_of(field: FieldRule, *, after_steps: bool = False) -> Converter:
    """With `after_steps`, matches are the texts that steps gave, which are already Markdown if the field is."""
    kind, convert = "html" if after_steps and field.type == "markdown" else text_form(field), field.convert
    if kind == "url" and not field.many:
        return lambda evaluator, found: [
            matches.direct_address(match, evaluator.document) or _urls(field, evaluator, match) for match in found
        ]
    if kind in URL_TYPES:
        return lambda evaluator, found: [_urls(field, evaluator, match) for match in found]
    if convert is None:
        return lambda evaluator, found: [
            text if text and not text.isspace() else None for text in field_texts(found, kind, evaluator.document)
        ]
    read = _date if kind in DATE_TYPES else _number if kind in NUMBER_TYPES else _boolean

    def typed(evaluator: Evaluator, found: list[Match]) -> list[Any]:
        values: list[Any] = []
        for match, raw in zip(found, field_texts(found, kind, evaluator.document), strict=True):
            text = raw if raw.isprintable() and " " not in raw else tidy(raw)
            try:
                values.append(read(convert, text, match, evaluator) if text else None)
            except (ValueError, ArithmeticError) as error:
                values.append(Refused([f'"{clip(text)}" is no {kind}: {error}']))
        return values

    return typed


def _boolean(convert: Callable[..., Any], text: str, match: Match, evaluator: Evaluator) -> Any:
    return convert(text)


def _number(convert: Callable[..., Any], text: str, match: Match, evaluator: Evaluator) -> Any:
    if not isinstance(match, Json):
        return convert(text)
    if is_standard_number(match):
        return convert(text, mark=".")
    try:
        return convert(text)
    except ValueError:
        # The currency decides how to read 1,280, and structured data gives it apart from the price.
        if not (currency := evaluator.structured.currency) or not text.replace(",", "").isdecimal():
            raise
        return convert(f"{text} {currency}")


def _date(convert: Callable[..., Any], text: str, match: Match, evaluator: Evaluator) -> Any:
    """The date in the words. A `datetime` attribute inside is used where they give none, or only an estimate."""
    document = evaluator.document
    try:
        value = convert(text, now=document.fetched_at, language=document.language)
    except ValueError:
        if (value := _stamped(convert, match)) is None:
            raise
    return _stamped(convert, match) or value if isinstance(value, EstimatedDate) else value


def _stamped(convert: Callable[..., Any], match: Match) -> Any:
    if isinstance(match, Element) and (stamp := match.xpath("string(descendant-or-self::*/@datetime)")):
        # The attribute is in ISO 8601, whatever format the words have.
        with suppress(ValueError):
            return convert(stamp, form=None)
    return None


def _urls(field: FieldRule, evaluator: Evaluator, match: Match) -> Any:
    if isinstance(match, Json) and match.structured and isinstance(match.value, dict):
        match = Json(label_of({**match.value, "name": None}))
    urls = matches.addresses(match, evaluator.document)
    if field.type == "file":
        not_files = ("mailto:", "tel:", f"{without_fragment(evaluator.document.url)}#")
        urls = (without_fragment(url) for url in urls if not url.startswith(not_files))
    if value := list(urls) if field.many else next(urls, None):
        return value
    if script := matches.script_link(match):
        return Refused([f'the link is the script "{clip(script)}"; take the address from it with a regex'])
    return None
