"""Loads a template's <example>s, and checks the template against them."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from webharvest.errors import HarvestError, TemplateError
from webharvest.extraction.explain import Explanation
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import Example, Expectation


def load_example(template: Template, example: Example) -> Document:
    """The example's saved page. Raises HarvestError if the file cannot be read."""
    try:
        return Document(
            example.url, example.file.read_bytes(), encoding=template.encoding, fetched_at=datetime.now(UTC)
        )
    except (OSError, KeyError):
        remedy = "save the page there, or correct the path"
        raise HarvestError(f"the example's file {example.file} cannot be read; {remedy}") from None


def page_of(template: Template, example: Example) -> PageRule | None:
    """The <page> that the example names, or else the one for its URL."""
    return template.pages[example.page] if example.page else template.page_for(example.url)


def check_examples(template: Template, examples: Iterable[Example] | None = None) -> Iterator[TemplateError]:
    """An error for each way in which the template disagrees with these examples; by default, with all of its own."""
    for example in template.examples if examples is None else examples:
        try:
            document = load_example(template, example)
            if (page := page_of(template, example)) is None:
                raise HarvestError(f'no page is for {example.url}; add page="..." to the example')
        except HarvestError as error:
            yield TemplateError(example.template_file, example.line, str(error))
            continue
        found = Explanation(document, template, page)
        yield from (TemplateError(example.template_file, example.line, each) for each in found.extraction.problems)
        for expected in example.expectations:
            if cause := _check_follow(expected, found) if expected.follow else _check_record(expected, found):
                yield TemplateError(example.template_file, expected.line, cause)


def _because(found: Explanation, kind: str, owner: str | None, field: str | None) -> str:
    """Why that record or <follow>, or that field of it, found nothing, as the end of a sentence."""
    rules = (each for each in found.rules.values() if (each.kind, (each.owner or each).name) == (kind, owner))
    reasons = (found.reason(each) for each in rules if each.owner is None or each.name == field)
    return next((f"; {reason}" for reason in reasons if reason), "")


def _check_follow(expected: Expectation, found: Explanation) -> str:
    extraction, document = found.extraction, found.evaluator.document
    targets = [*extraction.requests, *filter(None, [extraction.continuation])]
    urls = [target.url for target in targets if target.page == expected.follow]
    because = _because(found, "follow", expected.follow, None)
    if expected.count is not None and len(urls) != expected.count:
        return f'expected {expected.count} links to the page "{expected.follow}", found {len(urls)}{because}'
    if (expected.text and document.resolve(expected.text) not in urls) or (not urls and expected.count is None):
        actual = clip(", ".join(urls), 200) or "none"
        return f'expected a link {expected.text} to the page "{expected.follow}", found {actual}{because}'
    return ""


def _check_record(expected: Expectation, found: Explanation) -> str:
    records = [record for record in found.extraction.records if record.kind == expected.record]
    name = expected.field
    because = _because(found, "record", expected.record, name)
    if name is None:
        wrong = len(records) != expected.count
        return f'expected {expected.count} records "{expected.record}", found {len(records)}{because}' * wrong
    if expected.row:
        records = records[expected.row - 1 : expected.row]
    # A file is not downloaded, so its address stands for it.
    values = [record.get(f"{name}_url") if record.get(name) is None else record[name] for record in records]
    single = [each for value in values if not is_empty(value) for each in (value if type(value) is list else [value])]
    label = f"{expected.record}.{name}"
    if expected.count is not None and len(single) != expected.count:
        return f"{label}: expected {expected.count} values, found {len(single)}{because}"
    if expected.text:
        holds = any(_equals(expected, value) for value in (*single, *values))
    else:
        holds = expected.count is not None or any(map(is_empty, values))
    actual = f'"{clip(as_text(single), 200)}"' if single else f"nothing{because}"
    return "" if holds else f'{label}: expected "{clip(expected.text, 200)}", found {actual}'


def _equals(expected: Expectation, value: Any) -> bool:
    wanted = tidy(expected.text)
    try:
        if isinstance(value, Decimal):
            return value == Decimal(wanted)
        if isinstance(value, list) and wanted.startswith("["):
            return list(map(as_text, value)) == list(map(as_text, json.loads(wanted)))
    except (InvalidOperation, ValueError):
        return False
    text = tidy(as_text(value))
    return wanted in text if expected.contains else wanted == text
