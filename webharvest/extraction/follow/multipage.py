"""Joins the parts of an article that runs over several pages."""

from dataclasses import dataclass
from typing import Any

from webharvest.extraction.page.text import BREAK, tidy_value
from webharvest.extraction.records.rows import Row
from webharvest.extraction.records.values import is_empty
from webharvest.extraction.request_spec import FollowState
from webharvest.template.rules import FieldRule

MAX_PARTS = 1000
# How often a part may come again: one with nothing to join, and any other.
MAX_EMPTY_PARTS = 50
MAX_REPEATED_PARTS = 3

_SEPARATORS = {"html": "\n", "markdown": "\n\n"}


@dataclass(frozen=True, slots=True)
class Article:
    """The parts so far. `url` and `state` are those of the first."""

    url: str
    state: FollowState
    rows: list[Row]
    requests: tuple[tuple[str, str | None], ...]
    digests: tuple[str, ...]
    counters: dict[str, int]


def adds_to(rows: list[Row]) -> bool:
    """Whether a part has a value that is joined to those of the other parts."""
    growing = (
        row.values[f.name] for row in rows for f in row.rule.fields if f.continued or f.many or row.rule.locators
    )
    return not all(map(is_empty, growing)) or any(adds_to(row.children) for row in rows)


def identity(rows: list[Row]) -> list[Any]:
    """What tells a part from others. Where it has text to join, a heading such as "Title (2)" does not."""

    def of(row: Row) -> list[Any]:
        texts = [row.values[f.name] for f in row.rule.fields if f.continued and row.values[f.name]]
        lists = [row.values[f.name] for f in row.rule.fields if f.many and not f.volatile]
        return (
            [tidy_value([texts, lists], "collapse"), identity(row.children)]
            if texts and not row.rule.locators
            else row.content()
        )

    return list(map(of, rows))


def joined(earlier: list[Row], later: list[Row]) -> list[Row]:
    """Merges a later part into the page's single record, and adds the rows that no earlier part had.

    An anonymous row that equals an earlier one is added too, unless the whole part's rows are repeated.
    """
    single = {id(row.rule): row for row in later if not row.rule.locators}
    rows = [_merged(row, single[id(row.rule)]) if id(row.rule) in single else row for row in earlier]
    known = {repr(row.content()) for row in earlier if row.rule.locators}
    repeated = [row for row in later if row.rule.locators]
    growing = {id(row.rule) for row in repeated if repr(row.content()) not in known}
    return rows + [r for r in repeated if repr(r.content()) not in known or (id(r.rule) in growing and r.anonymous)]


def _merged(first: Row, later: Row) -> Row:
    values = {
        field.name: _value(field, first.values[field.name], later.values[field.name]) for field in first.rule.fields
    }
    return Row(first.rule, values, joined(first.children, later.children))


def _value(field: FieldRule, first: Any, later: Any) -> Any:
    if is_empty(first) or is_empty(later):
        return later if is_empty(first) else first
    if field.many and field.type in ("url", "file"):
        return list(dict.fromkeys(first + later))
    if field.many and any(locator.origin == "attachments" for locator in field.locators):
        # The names stay in step with the files, which are each taken once.
        return first + [name for name in later if name not in first]
    if field.many:
        # Tags and the like are repeated on every part.
        is_repeated = tidy_value(later, "collapse") == tidy_value(first, "collapse")
        return first if is_repeated and not field.continued else first + later
    if field.continued:
        return first + _SEPARATORS.get(field.type, BREAK) + later
    return first
