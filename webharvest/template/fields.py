"""Builds the rules for <field>s."""

# ruff: noqa: SIM905
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import regex

from webharvest.template.locators import Locator, compile_attribute, locators_of
from webharvest.template.node import Node
from webharvest.template.rules import FieldRule
from webharvest.template.steps import steps_of
from webharvest.values import dates, numbers
from webharvest.values.tables import DATE_TYPES, NUMBER_TYPES, ColumnType

# Valid in XML, in file names and as a quoted SQL identifier.
_NAME = regex.compile(r"[\p{L}_][\p{L}\p{Nd}\p{M}_-]*(?<![ªµº].*)")
_MAX_NAME_BYTES = 59
_TRUE = frozenset("true yes y on 1 是 有 真 はい あり 有り 可 ○ 〇 ✓ ✔ ja oui sí 예".split())
_FALSE = frozenset("false no n off 0 否 无 無 假 いいえ なし 無し 不可 × ✗ ✘ nein non 아니오".split())


def check_name(name: str, node: Node) -> str:
    if not _NAME.fullmatch(name):
        raise node.error(f'"{name}" cannot be a name; use letters, digits, _ and -, and begin with a letter')
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise node.error(f'the name "{name}" is too long for a database; keep it to {_MAX_NAME_BYTES} bytes of UTF-8')
    return name


def to_bool(text: str) -> bool:
    word = unicodedata.normalize("NFKC", text).strip().lower()
    if word not in _TRUE and word not in _FALSE:
        raise ValueError('it is neither yes nor no; add <map from="..." to="true"/>')
    return word in _TRUE


def group_names(locators: Iterable[Locator]) -> list[str]:
    return list(dict.fromkeys(name for locator in locators if locator.pattern for name in locator.pattern.groups))


def fields_of(owner: Node, groups: list[str], locale: str | None) -> list[FieldRule]:
    """The pattern's named groups in its order, typed by the <field>s of their names, and then the other fields."""
    declared = {name: _field(node, locale) for name, node in owner.named("field").items()}
    for name in groups:
        if clash := next((other for other in declared if other != name and other.lower() == name.lower()), None):
            raise owner.error(f'the field "{clash}" and the group "{name}" differ only in case; spell them alike')
    captured = [
        replace(declared.pop(name, FieldRule(check_name(name, owner), owner.line)), source="group") for name in groups
    ]
    return [*captured, *declared.values()]


def _field(node: Node, locale: str | None) -> FieldRule:
    kind = cast(ColumnType, node.get("type") or "text")
    convert = _converter(kind, locale, node)
    many, continued = bool(node.flag("many")), bool(node.flag("continued"))
    if continued and not many and kind not in ("text", "html", "markdown"):
        raise node.error(f'values of type "{kind}" cannot be joined; remove continued, or write many="true"')
    default: Any = node.get("default") or None
    if default and convert:
        try:
            default = convert(default)
        except ValueError as error:
            raise node.error(f'default="{default}" is no {kind}: {error}') from None
    locators = locators_of(node)
    is_main_text = any(each.origin == "main" and not (each.selector or each.pattern or each.label) for each in locators)
    # What `from` looks for, such as an author, is missing on many sites.
    is_optional = node.flag("required") is False or "default" in node.attributes or any(e.origin for e in locators)
    return FieldRule(
        check_name(node.name, node),
        node.line,
        kind,
        locators,
        steps_of(node),
        convert,
        source="none" if "default" in node.attributes and not locators else "match",
        many=many,
        default=default,
        required=bool(node.flag("required")),
        expected=not is_optional,
        volatile=bool(node.flag("volatile")),
        continued=continued,
        whitespace=cast(Any, node.get("whitespace") or ("lines" if is_main_text else None)),
    )


def _converter(kind: str, locale: str | None, node: Node) -> Callable[[str], Any] | None:
    form = node.get("format")
    if kind in DATE_TYPES:
        if form is not None:
            form = compile_attribute(node, "format", form, dates.strptime_format)
        return partial(dates.to_date if kind == "date" else dates.to_datetime, locale=locale, form=form)
    if kind in NUMBER_TYPES:
        mark = numbers.locale_mark(locale) if locale else None
        if form is not None:
            mark = compile_attribute(node, "format", form, numbers.format_mark)
        if kind == "int":
            return partial(numbers.to_int, mark=mark)
        return partial(numbers.to_decimal, mark=mark, money=kind == "price")
    if form is not None:
        raise node.error(f'format means nothing for the type "{kind}"; add type="date" or type="decimal", or remove it')
    return to_bool if kind == "bool" else None
