"""Reads a page's rows, and makes records of them, each with a key of its own."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from webharvest.extraction.page.text import tidy_value
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.matches import Match
from webharvest.extraction.records.values import as_text, from_state, is_empty, read_raw_field, tidied
from webharvest.items import Record
from webharvest.template.rules import FieldRule, RecordRule
from webharvest.web.dom import Element

_MAX_KEY_LENGTH = 300
_KEY_SYNTAX = re.compile(r"[\\|]")


@dataclass(slots=True)
class Row:
    """The page's values for one record, without inherited values and defaults. Texts are raw; a file is its URL."""

    rule: RecordRule
    values: dict[str, Any]
    children: list["Row"]

    @property
    def filled(self) -> bool:
        return not all(map(is_empty, self.values.values())) or any(child.filled for child in self.children)

    def content(self) -> list[Any]:
        """The values that tell this row from others. Volatile ones count only if there are no others."""
        steady = [self.values[field.name] for field in self.rule.fields if not field.volatile]
        if all(map(is_empty, steady)):
            steady = list(self.values.values())
        return [self.rule.name, tidy_value(steady, "collapse"), [child.content() for child in self.children]]


def read_rows(evaluator: Evaluator, rules: Iterable[RecordRule], scope: Match) -> list[Row]:
    """The rows of all the rules. A match that gives no value at all is reported and left out."""
    rows: list[Row] = []
    for rule in rules:
        what, before = f'record "{rule.name}"', len(rows)
        for match in evaluator.matches(rule, scope, what) if rule.locators else [scope]:
            problems = len(evaluator.problems)
            values = {field.name: read_raw_field(evaluator, field, match) for field in rule.fields}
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
    return isinstance(match, Element) and match.tag == "tr" and match.select_one("td") is None


class RecordCollector:
    """Collects one page's records and the files that they name.

    `identity` is the page's URL, together with what was posted to it.
    """

    def __init__(self, evaluator: Evaluator, page_url: str, identity: str, inherited: Mapping[str, Any]) -> None:
        self.records: list[Record] = []
        self.file_urls: list[str] = []
        self._evaluator = evaluator
        self._page_url = page_url
        self._identity = identity
        self._inherited = inherited
        self._by_key: dict[tuple[str, str], Record] = {}
        self._repeats: dict[tuple[str, str], int] = {}

    def add(self, row: Row, parent: tuple[str, str] | None = None) -> None:
        """`parent` is the column that ties the row to its parent, and that parent's key."""
        rule = row.rule
        values = row.values
        raw = {f.name: f.whitespace for f in rule.fields if f.type == "text" and not is_empty(values[f.name])}
        missing = []
        if any(map(is_empty, values.values())):
            values = {field.name: self._with_fallback(field, values[field.name]) for field in rule.fields}
            missing = [field.name for field in rule.fields if field.required and is_empty(values[field.name])]
        if missing:
            shown = clip(" | ".join(filter(None, map(as_text, values.values()))))
            names = ", ".join(f'"{name}"' for name in missing)
            others = f' (its other values: "{shown}")' if shown else ""
            self._evaluator.report(f'required field {names} is empty, so the record "{rule.name}" was left out{others}')
            return
        key, declared = self._key(row, values, parent)
        record = Record(rule.name, key, {"page_url": self._page_url}, raw)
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
        if rule.has_key_column:
            record[rule.key_column] = record.key
        for child in row.children:
            self.add(child, (rule.key_column, record.key))

    def _with_fallback(self, field: FieldRule, value: Any) -> Any:
        """The value, else the inherited one, else the default."""
        if field.inherited and is_empty(value):
            value = from_state(self._evaluator, field, self._inherited)
        if field.default is not None and is_empty(value):
            return [field.default] if field.many else field.default
        return value

    def _key(self, row: Row, values: dict[str, Any], parent: tuple[str, str] | None) -> tuple[str, bool]:
        """The key, and whether it is made of the fields that the template names for it."""
        rule, prefix = row.rule, f"{parent[1]} / " if parent else ""
        fields = [field for field in rule.fields if field.name in rule.key or not rule.key]
        values = values | {f.name: tidied(self._evaluator, f, own) for f in fields if (own := row.values[f.name])}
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
        """Keeps the record, and numbers its key if that is taken. Equal rows with a declared key are kept once."""
        slot = (record.kind, record.key)
        if (first := self._by_key.get(slot)) is not None:
            mode = self._evaluator.whitespace
            if declared and all(tidy_value(first.get(name), mode) == tidy_value(record[name], mode) for name in record):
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
