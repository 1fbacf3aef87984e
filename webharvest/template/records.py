"""Builds the rules for <record>s, and the tables that they fill."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from webharvest.errors import suggest
from webharvest.template.fields import check_name, fields_of, group_names
from webharvest.template.locators import locators_of
from webharvest.template.node import Node
from webharvest.template.rules import FieldRule, RecordRule
from webharvest.values.tables import PAGE_URL, RESERVED_NAMES, Column, Table

Fields = Mapping[str, FieldRule]

_DEVICE_NAMES = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


class RecordBuilder:
    """Builds a template's record rules, and collects their tables. Records of one name share a table."""

    def __init__(self, locale: str | None) -> None:
        self._locale = locale
        self._columns: dict[str, dict[str, Column]] = {}

    @property
    def tables(self) -> tuple[Table, ...]:
        return tuple(Table(name, tuple(columns.values())) for name, columns in self._columns.items())

    def build(self, node: Node, inherited: Fields, parent: str = "", in_row: bool = False) -> RecordRule:
        name = self._name(node)
        locators = locators_of(node)
        in_row = in_row or bool(locators)
        fields = _with_inherited(fields_of(node, group_names(locators), self._locale), inherited, node, in_row)
        if not fields and not node.all("record"):
            raise node.error(f'the record "{name}" has no fields; add a <field>, or a {{hole}} or (?<group>...)')
        key = _key(node, fields)
        # The children's column can be joined to a lone key field or to page_url. Any other key has to be shown.
        has_key_column = bool(node.all("record")) and (bool(parent) or len(key) > 1 or (in_row and not key))
        key_column = f"{name}_key"
        columns = [column for field in fields for column in _columns(field)]
        columns += [Column(each) for each in (parent, key_column if has_key_column else "") if each]
        self._declare(name, columns, node)
        children = tuple(self.build(child, {}, key_column, in_row) for child in node.all("record"))
        required = node.flag("required")
        return RecordRule(name, node.line, locators, tuple(fields), key, children, key_column, has_key_column, required)

    def _name(self, node: Node) -> str:
        name = check_name(node.name, node)
        if name.lower() in RESERVED_NAMES or _DEVICE_NAMES.fullmatch(name.lower()):
            raise node.error(f'the name "{name}" is taken by another file; choose one such as "{name}_rows"')
        if clash := next((other for other in self._columns if other != name and other.lower() == name.lower()), None):
            raise node.error(f'the records "{clash}" and "{name}" differ only in case; spell them alike')
        return name

    def _declare(self, name: str, columns: list[Column], node: Node) -> None:
        table = self._columns.setdefault(name, {PAGE_URL.name: PAGE_URL})
        taken = {PAGE_URL.name}
        for column in columns:
            if column.name.lower() in taken:
                raise node.error(f'"{name}" would have two columns "{column.name}"; rename the field of that name')
            taken.add(column.name.lower())
            if table.setdefault(column.name.lower(), column) != column:
                cause = f'another record "{name}" has the field "{column.name}" with another type, many or volatile'
                raise node.error(f"{cause}; make them agree")


def _columns(field: FieldRule) -> Iterator[Column]:
    yield Column(field.name, field.type, field.many, field.volatile)
    if field.type == "file":
        yield Column(f"{field.name}_url", "url", field.many, field.volatile)


def _with_inherited(own: list[FieldRule], inherited: Fields, node: Node, in_row: bool) -> list[FieldRule]:
    """A <field> with an inherited field's name places its column; the other inherited fields come last."""
    declared = node.named("field")
    fields = []
    for field in own:
        unlocated = not field.locators and field.source != "group"
        if passed := inherited.get(field.name):
            if unlocated and "type" not in declared[field.name].attributes:
                field = replace(field, type=passed.type, convert=passed.convert, many=passed.many)
            expected = field.expected and (passed.expected or not unlocated)
            field = replace(field, inherited=True, expected=expected, source="none" if unlocated else field.source)
        elif unlocated and field.source == "match" and (not in_row or any(f.source == "group" for f in own)):
            others = [*inherited, *(other.name for other in own if other.source == "group")]
            remedy = f"if it is a group or a carried field, {suggest(field.name, others)}" if others else None
            cause = f'the field "{field.name}" has no locator'
            raise declared[field.name].error(f"{cause}; {remedy or 'add css, xpath, regex, like, label, json or meta'}")
        fields.append(field)
    names = {field.name for field in own}
    return fields + [
        replace(field, locators=(), source="none", inherited=True, required=False, continued=False)
        for field in inherited.values()
        if field.name not in names
    ]


def _key(node: Node, fields: list[FieldRule]) -> tuple[str, ...]:
    key = tuple(re.findall(r"[^\s,，、]+", node.get("key") or ""))
    by_name = {field.name: field for field in fields}
    for name in key:
        if name not in by_name and name != PAGE_URL.name:
            remedy = suggest(name, [*by_name, PAGE_URL.name])
            raise node.error(f'the key "{name}" is not a field of "{node.name}"; {remedy}')
        if name in by_name and by_name[name].volatile:
            raise node.error(f'the key "{name}" is volatile, so it cannot identify a row; choose a field that stays')
    return key
