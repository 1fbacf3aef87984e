"""Turns one match into a value of a field's type."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.structured import is_standard_number, label_of
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.field_text import field_text, text_form
from webharvest.extraction.records.matches import Match
from webharvest.template.rules import FieldRule
from webharvest.values.estimates import EstimatedDate
from webharvest.values.tables import DATE_TYPES, NUMBER_TYPES, URL_TYPES
from webharvest.web.dom import Element
from webharvest.web.urls import without_fragment

# Gives None for a match without a value, and a list for a URL field with `many`. Raises ValueError with the problem.
Converter = Callable[[Evaluator, Match], Any]


def converter_of(field: FieldRule, *, after_steps: bool = False) -> Converter:
    """With `after_steps`, matches are the texts that steps gave, which are already Markdown if the field is."""
    kind, convert = "html" if after_steps and field.type == "markdown" else text_form(field), field.convert
    if kind in URL_TYPES:
        return partial(_urls, field)

    def text_value(evaluator: Evaluator, match: Match) -> str | None:
        text = field_text(match, kind, evaluator.document)
        return text if text and not text.isspace() else None

    if convert is None:
        return text_value
    read = _date if kind in DATE_TYPES else _number if kind in NUMBER_TYPES else _boolean

    def typed_value(evaluator: Evaluator, match: Match) -> Any:
        text = field_text(match, kind, evaluator.document).strip()
        if not text:
            return None
        try:
            return read(convert, text if text.isprintable() and "  " not in text else tidy(text), match, evaluator)
        except (ValueError, ArithmeticError) as error:
            raise ValueError(f'"{clip(tidy(text))}" is no {kind}: {error}') from None

    return typed_value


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
        raise ValueError(f'the link is the script "{clip(script)}"; take the address from it with a regex')
    return None
