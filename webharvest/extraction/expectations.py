"""Checks a template against one of its <example>s."""

import json
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from webharvest.extraction.explain import Finding, explain
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.extraction.result import Extraction
from webharvest.template.model import Template
from webharvest.template.rules import Example, Expectation


def check_example(template: Template, example: Example, document: Document) -> Iterator[tuple[int, str]]:
    """The line and cause of each failure."""
    page = template.pages[example.page] if example.page else template.page_for(example.url)
    if page is None:
        yield example.line, f'no page is for {example.url}; add page="..." to the example'
        return
    whitespace: Any = template.arguments.get("whitespace", "collapse")
    extraction, findings = explain(document, template, page, whitespace=whitespace)
    for problem in extraction.problems:
        yield example.line, problem
    for expectation in example.expectations:
        if expectation.follow:
            failure = _check_follow(expectation, extraction, findings, document)
        else:
            failure = _check_record(expectation, extraction, findings)
        if failure:
            yield expectation.line, failure


def _because(findings: list[Finding], kind: str, owner: str | None, field: str | None) -> str:
    relevant = (each for each in findings if (each.kind, each.owner) == (kind, owner) and each.field in (None, field))
    return next((f"; {each.reason}" for each in relevant if each.reason), "")


def _check_follow(expected: Expectation, extraction: Extraction, findings: list[Finding], document: Document) -> str:
    targets = [*extraction.targets, *filter(None, [extraction.continuation])]
    urls = [target.url for target in targets if target.page == expected.follow]
    because = _because(findings, "follow", expected.follow, None)
    if expected.count is not None and len(urls) != expected.count:
        return f'expected {expected.count} links to the page "{expected.follow}", found {len(urls)}{because}'
    if (expected.text and document.resolve(expected.text) not in urls) or (not urls and expected.count is None):
        found = clip(", ".join(urls), 200) or "none"
        return f'expected a link {expected.text} to the page "{expected.follow}", found {found}{because}'
    return ""


def _check_record(expected: Expectation, extraction: Extraction, findings: list[Finding]) -> str:
    records = [record for record in extraction.records if record.kind == expected.record]
    name = expected.field
    because = _because(findings, "record", expected.record, name)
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
    found = f'"{clip(as_text(single), 200)}"' if single else f"nothing{because}"
    return "" if holds else f'{label}: expected "{clip(expected.text, 200)}", found {found}'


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
