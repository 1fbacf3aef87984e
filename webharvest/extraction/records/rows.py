"""Reads a page's rows, and makes records of them, each with a key of its own."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.matches import Match
from webharvest.extraction.records.values import as_text, from_state, is_empty, read_field
from webharvest.items import Record
from webharvest.template.rules import FieldRule, RecordRule
from webharvest.web.dom import Element

_MAX_KEY_LENGTH = 300
_KEY_SYNTAX = re.compile(r"[\\|]")


@dataclass(slots=True)
class Row:
    """What the page has for one record, before carried values and defaults. A file field holds its URL."""

    rule: RecordRule
    values: dict[str, Any]
    children: list["Row"]

    @property
    def filled(self) -> bool:
        return not all(map(is_empty, self.values.values())) or any(child.filled for child in self.children)

    def content(self) -> list[Any]:
        """What tells this row from others."""
        steady = [self.values[field.name] for field in self.rule.fields if not field.volatile]
        if all(map(is_empty, steady)):
            steady = list(self.values.values())
        return [self.rule.name, steady, [child.content() for child in self.children]]


def read_rows(evaluator: Evaluator, rules: Iterable[RecordRule], scope: Match) -> list[Row]:
    rows: list[Row] = []
    for rule in rules:
        what, before = f'record "{rule.name}"', len(rows)
        for match in evaluator.matches(rule, scope, what) if rule.locators else [scope]:
            problems = len(evaluator.problems)
            values = {field.name: read_field(evaluator, field, match) for field in rule.fields}
            row = Row(rule, values, read_rows(evaluator, rule.children, match) if rule.children else [])
            if row.filled or len(evaluator.problems) > problems or (not rule.locators and rule.required is None):
                rows.append(row)
            elif rule.locators and (words := clip(matches.text(match))) and not _is_heading(match):
                names = ", ".join(field.name for field in rule.fields if field.source != "none")
                evaluator.report(f'{what}: the row "{words}" has none of the fields ({names}) and was left out')
        if rule.required and len(rows) == before:
            evaluator.report(f"required {what} was not found; `scrapy extract` shows why")
    return rows


def _is_heading(match: Match) -> bool:
    return type(match) is Element and match.tag == "tr" and match.select_one("td") is None


class Records:
    """Collects one page's records and the files that they name.

    `identity` is the page's URL, together with what was posted to it.
    """

    def __init__(self, evaluator: Evaluator, page_url: str, identity: str, carried: Mapping[str, Any]) -> None:
        self.records: list[Record] = []
        self.file_urls: list[str] = []
        self._evaluator = evaluator
        self._page_url = page_url
        self._identity = identity
        self._carried = carried
        self._by_key: dict[tuple[str, str], Record] = {}
        self._repeats: dict[tuple[str, str], int] = {}

    def add(self, row: Row, parent: tuple[str, str] | None = None) -> None:
        """`parent` is the column that ties the row to its parent, and that parent's key."""
        rule = row.rule
        values, missing = row.values, []
        if any(map(is_empty, values.values())):
            values = {field.name: self._settled(field, values[field.name]) for field in rule.fields}
            missing = [field.name for field in rule.fields if field.required and is_empty(values[field.name])]
        if missing:
            shown = clip(" | ".join(filter(None, map(as_text, values.values()))))
            names = ", ".join(f'"{name}"' for name in missing)
            left_out = f'the record "{rule.name}" was left out' + f' (its other values: "{shown}")' * bool(shown)
            self._evaluator.report(f"required field {names} is empty, so {left_out}")
            return
        key, declared = self._key(rule, values, parent)
        record = Record(rule.name, key, {"page_url": self._page_url})
        for field in rule.fields:
            value = values[field.name]
            if field.type == "file":
                record[field.name], record[f"{field.name}_url"] = None, value
                self.file_urls += value if field.many else filter(None, [value])
            else:
                record[field.name] = value
        if parent:
            record[parent[0]] = parent[1]
        record = self._distinct(record, declared)
        if rule.shows_tie:
            record[rule.tie] = record.key
        for child in row.children:
            self.add(child, (rule.tie, record.key))

    def _settled(self, field: FieldRule, value: Any) -> Any:
        if field.carried and is_empty(value):
            value = from_state(self._evaluator, field, self._carried)
        if field.default is not None and is_empty(value):
            return [field.default] if field.many else field.default
        return value

    def _key(self, rule: RecordRule, values: dict[str, Any], parent: tuple[str, str] | None) -> tuple[str, bool]:
        """The key, and whether it is made of the fields that the template names for it."""
        prefix = f"{parent[1]} / " if parent else ""
        if rule.key:
            parts = [as_text(values.get(name, self._identity)) for name in rule.key]
            if all(parts) or any(part for name, part in zip(rule.key, parts, strict=True) if name in values):
                return prefix + _joined(parts), True
            cause = f'record "{rule.name}": a row has no value for its key ({", ".join(rule.key)})'
            self._evaluator.report(f"{cause}; it was kept, and is known by its {'values' if rule.locators else 'page'}")
        parts = [as_text(values[field.name]) for field in rule.fields if not field.volatile] if rule.locators else []
        if not any(parts):
            return parent[1] if parent else self._identity, False
        key = _joined(parts)
        if len(key) > _MAX_KEY_LENGTH:
            key = f"{key[: _MAX_KEY_LENGTH - 17]}…{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return prefix + key, False

    def _distinct(self, record: Record, declared: bool) -> Record:
        """Numbers a key that the page has used. Only a declared key makes two equal rows one."""
        slot = (record.kind, record.key)
        if (first := self._by_key.get(slot)) is not None:
            if declared and all(first.get(name) == value for name, value in record.items()):
                return first
            if declared:
                cause = f'record "{record.kind}": rows that differ have the same key "{clip(record.key)}"'
                self._evaluator.report(f"{cause}; all were kept, but add a field to the key that tells them apart")
            while (record.kind, record.key) in self._by_key:
                self._repeats[slot] = self._repeats.get(slot, 1) + 1
                record.key = f"{slot[1]} #{self._repeats[slot]}"
        self._by_key[record.kind, record.key] = record
        self.records.append(record)
        return record


def _joined(parts: list[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return " | ".join([_KEY_SYNTAX.sub(r"\\\g<0>", part) if "|" in part else part for part in parts])
