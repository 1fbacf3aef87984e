"""Reads a page's rows, and makes records of them, each with a key of its own."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import count, repeat
from typing import Any

from msgspec import Struct

from webharvest.extraction.page.text import field_mode, tidy_value
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.matches import Match
from webharvest.extraction.records.values import as_text, from_state, is_empty, reader_of
from webharvest.items import Record
from webharvest.template.rules import FieldRule, RecordRule
from webharvest.values.estimates import Estimate, EstimatedDate, exact
from webharvest.values.tables import DATE_TYPES
from webharvest.web.dom import Element

_MAX_KEY_LENGTH = 300
_ROWS_AT_ONCE = 1000
_KEY_SYNTAX = re.compile(r"[\\|]")


class Row(Struct):
    """The page's values for one record, without inherited values and defaults. Texts are raw; a file is its URL."""

    rule: RecordRule
    values: dict[str, Any]
    children: list["Row"]
    # Whether it has neither a key nor a link, so that an equal row on another page may be another thing.
    anonymous: bool = False

    @property
    def filled(self) -> bool:
        for value in self.values.values():
            if value is not None and value != []:
                return True
        return any(child.filled for child in self.children)

    def content(self) -> list[Any]:
        """The values that tell this row from others. Volatile ones count only if there are no others."""
        steady = [self.values[field.name] for field in self.rule.fields if not field.volatile]
        if all(map(is_empty, steady)):
            steady = list(self.values.values())
        return [self.rule.name, tidy_value(steady, "collapse"), [child.content() for child in self.children]]


class _Layout:
    """What reading and collecting need to know about a record's fields, worked out once."""

    def __init__(self, fields: tuple[FieldRule, ...]) -> None:
        self.names = [field.name for field in fields]
        self.readers = [reader_of(field) for field in fields]
        self.raw_fields = {field.name: field.whitespace for field in fields if field.type == "text"}
        self.optional = [each for each in fields if each.inherited or each.default is not None or each.required]
        self.dates = [field.name for field in fields if field.type in DATE_TYPES]
        self.files = {field.name for field in fields if field.type == "file"}
        self.steady = [field.name for field in fields if not field.volatile]


_layout = lru_cache(maxsize=1024)(_Layout)


def read_rows(evaluator: Evaluator, rules: Iterable[RecordRule], scope: Match) -> list[Row]:
    """The rows of all the rules. A match that gives no value at all is reported and left out."""
    rows: list[Row] = []
    for rule in rules:
        what, before = f'record "{rule.name}"', len(rows)
        has_url = any(field.type in ("url", "file") for field in rule.fields)
        is_bare = bool(rule.locators) and not (rule.key or rule.children or has_url)
        found = evaluator.matches(rule, scope, what) if rule.locators else [scope]
        for match, values, has_problem in _read_fields(evaluator, _layout(rule.fields), found):
            row = Row(rule, values, [], is_bare and not _has_link(match))
            if rule.children:
                problems = len(evaluator.problems)
                row.children = read_rows(evaluator, rule.children, match)
                has_problem = has_problem or len(evaluator.problems) > problems
            if has_problem or row.filled or (not rule.locators and rule.required is None):
                rows.append(row)
            elif rule.locators and (words := clip(matches.text(match))) and not _is_heading(match):
                names = ", ".join(field.name for field in rule.fields if field.source != "none")
                evaluator.report(f'{what}: the row "{words}" has none of the fields ({names}) and was left out')
        if rule.required and len(rows) == before:
            evaluator.report(f"required {what} was not found; the command `extract` shows why")
    return rows


def _read_fields(
    evaluator: Evaluator, layout: _Layout, found: list[Match]
) -> Iterator[tuple[Match, dict[str, Any], bool]]:
    """Each match with its values, and whether reading them gave a problem. They are read field by field."""
    for start in range(0, len(found), _ROWS_AT_ONCE):
        some, reported = found[start : start + _ROWS_AT_ONCE], set[int]()
        columns = [reader.read(evaluator, some, reported) for reader in layout.readers]
        values = map(dict, map(zip, repeat(layout.names), zip(*columns, strict=True) if columns else repeat(())))
        yield from zip(some, values, map(reported.__contains__, count()), strict=False)


def _has_link(match: Match) -> bool:
    return isinstance(match, Element) and (match.tag == "a" or match.select_one("a") is not None)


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

    def add(self, rows: list[Row], parent: tuple[str, str] | None = None) -> None:
        """Makes a record of each row, and empties the list to free its memory as it goes.

        `parent` is the column that holds the parent's key, and that key.
        """
        undated: Counter[str] = Counter()
        rule = layout = None
        rows.reverse()
        while rows:
            row = rows.pop()
            if row.rule is not rule or layout is None:
                rule, layout = row.rule, _layout(row.rule.fields)
            values, raw = row.values, layout.raw_fields
            if layout.optional and (empty := [field for field in layout.optional if is_empty(values[field.name])]):
                filled = {field.name: self._with_fallback(field, values[field.name]) for field in empty}
                values, raw = values | filled, {name: mode for name, mode in raw.items() if name not in filled}
                if missing := [field.name for field in empty if field.required and is_empty(values[field.name])]:
                    self._report_missing(rule, values, missing)
                    continue
            record = Record(rule.name, "", {"page_url": self._page_url, **values}, raw)
            for name in layout.dates:
                if isinstance(values[name], EstimatedDate | list):
                    _note_estimate(record, name)
            needs_dates = False
            if record.estimates and not rule.key:
                undated = undated or Counter(map(_without_estimates, [row, *rows]))
                needs_dates = undated[_without_estimates(row)] > 1
            record.key, declared = self._key(rule, layout.steady, record, parent, needs_dates=needs_dates)
            if layout.files:
                self._add_file_columns(record, layout.files)
            if parent:
                record[parent[0]] = parent[1]
            elif row.anonymous:
                record.equal_key = record.key
            record = self._distinct(record, declared)
            if rule.has_key_column:
                record[rule.key_column] = record.key
            if row.children:
                self.add(row.children, (rule.key_column, record.key))

    def _report_missing(self, rule: RecordRule, values: dict[str, Any], missing: list[str]) -> None:
        shown = clip(" | ".join(filter(None, map(as_text, values.values()))))
        names = ", ".join(f'"{name}"' for name in missing)
        others = f' (its other values: "{shown}")' if shown else ""
        message = f'required field {names} is empty, so the record "{rule.name}" was left out{others}'
        # A reason that an automatic origin gave for the empty field becomes part of this message.
        problems, prefixes = self._evaluator.problems, tuple(f'field "{name}" is empty: ' for name in missing)
        if reasons := [] if rule.locators else [each for each in problems if each.startswith(prefixes)]:
            problems[:] = [each for each in problems if each not in reasons]
            message += ": " + "; ".join(dict.fromkeys(each.partition(": ")[2] for each in reasons))
        self._evaluator.report(message)

    def _add_file_columns(self, record: Record, files: set[str]) -> None:
        """Moves each file's URL to the column after its own."""
        for name in list(record):
            value = record.pop(name)
            record[name] = None if name in files else value
            if name in files:
                record[f"{name}_url"] = value
                self.file_urls += value if isinstance(value, list) else filter(None, [value])

    def _with_fallback(self, field: FieldRule, value: Any) -> Any:
        """The value, else the inherited one, else the default."""
        if field.inherited and is_empty(value):
            value = from_state(self._evaluator, field, self._inherited)
        if field.default is not None and is_empty(value):
            return [field.default] if field.many else field.default
        return value

    def _key_part(self, record: Record, name: str, *, with_dates: bool) -> str:
        """A value as a key shows it. An estimated date may be read otherwise next time, so its year is never shown."""
        value = self._identity if name == "page_url" else record[name]
        if name in record.raw_fields:
            value = tidy_value(value, field_mode(record.raw_fields[name], self._evaluator.whitespace))
        elif record.estimates and name in record.estimates:
            return as_text(value)[5:10] if with_dates else ""
        return as_text(value)

    def _key(
        self, rule: RecordRule, steady: list[str], record: Record, parent: tuple[str, str] | None, *, needs_dates: bool
    ) -> tuple[str, bool]:
        """The key, and whether it is made of the fields that the template names for it."""
        prefix = f"{parent[1]} / " if parent else ""
        if rule.key:
            parts = [self._key_part(record, name, with_dates=True) for name in rule.key]
            if all(parts) or any(part for name, part in zip(rule.key, parts, strict=True) if name != "page_url"):
                return prefix + _joined(parts), True
            cause = f'record "{rule.name}": a row has no value for its key ({", ".join(rule.key)})'
            self._evaluator.report(f"{cause}; it was kept, and is known by its {'values' if rule.locators else 'page'}")
        parts = [self._key_part(record, name, with_dates=needs_dates) for name in steady] if rule.locators else []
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


def _note_estimate(record: Record, name: str) -> None:
    """Puts plain dates in the field, and notes in the record how they were estimated."""
    value = record[name]
    dates = value if isinstance(value, list) else [value]
    if found := [each.estimate for each in dates if isinstance(each, EstimatedDate)]:
        record[name] = list(map(exact, dates)) if isinstance(value, list) else exact(value)
        estimate = Estimate(repr(value), 0, "day") if isinstance(value, list) else found[0]
        record.estimates = {**(record.estimates or {}), name: estimate}


def _without_estimates(row: Row) -> str:
    """What rows share if they differ only in estimated dates."""
    steady = (row.values[field.name] for field in row.rule.fields if not field.volatile)
    return repr([tidy_value(value, "remove") for value in steady if not isinstance(value, EstimatedDate)])


def _joined(parts: list[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return " | ".join([_KEY_SYNTAX.sub(r"\\\g<0>", part) if "|" in part else part for part in parts])
