"""Builds the rules for <alert>s."""

import re
from decimal import Decimal
from shlex import split

from webharvest.errors import suggest
from webharvest.template.alert_rules import Alert, Comparison, FailureAlert, RecordAlert, SilenceAlert, Test
from webharvest.template.node import Node
from webharvest.template.tuning import seconds_of
from webharvest.values.tables import NUMBER_TYPES, Table

# The environment variable that holds the addresses, unless a rule names another.
DEFAULT_VARIABLE = "WEBHARVEST_ALERTS"

_TESTS: tuple[Test, ...] = ("falls", "rises", "below", "above", "becomes")
_CHANGES = ("added", "changed", "removed")
_VARIABLE = re.compile(r"\s*\$\{\s*(WEBHARVEST_\w+)\s*\}\s*")
_AMOUNT = re.compile(r"(-?[0-9]+(?:\.[0-9]+)?) ?(%?)")


def alert_of(node: Node, tables: tuple[Table, ...]) -> Alert:
    """Raises TemplateError for a rule that could never match."""
    variable, on = _variable(node), (node.get("on") or "").lower().replace(",", " ").split()
    if "failure" in on or node.get("silent"):
        if len(on) + len(node.attributes.keys() - {"on", "to"}) > 1:
            raise node.error('on="failure" and silent="..." each need an <alert> of their own, with no other condition')
        if on:
            return FailureAlert(variable)
    if not tables:
        raise node.error('this <alert> watches records, and the template has none; add a <record>, or use on="failure"')
    if silence := seconds_of(node, "silent"):
        return SilenceAlert(variable, silence)
    for change in on:
        if change not in _CHANGES:
            raise node.error(f'unknown on="{change}"; {suggest(change, (*_CHANGES, "failure"))}')
    comparisons = tuple(_comparison(node, test) for test in _TESTS if node.get(test) is not None)
    kinds = _kinds(node, tables, comparisons)
    changes = frozenset(on or ("added", "changed"))
    return RecordAlert(variable, kinds, changes, node.get("field"), _words(node), comparisons)


def _variable(node: Node) -> str:
    if (written := node.get("to")) is None:
        return DEFAULT_VARIABLE
    if not (found := _VARIABLE.fullmatch(written)):
        raise node.error('an address holds a secret; put it in an environment variable, as in to="${WEBHARVEST_TEAM}"')
    return found[1]


def _words(node: Node) -> tuple[str, ...]:
    try:
        words = split(re.sub(r"[,，、;；|\u3000]", " ", node.get("words") or ""))
    except ValueError:
        raise node.error("words has a quotation mark with no end; put a phrase or a word like it's in quotes") from None
    return tuple(filter(None, words))


def _comparison(node: Node, test: Test) -> Comparison:
    written = node.attributes[test].strip()
    if test == "becomes":
        return Comparison(test, text=written)
    is_step = test in ("falls", "rises")
    found = _AMOUNT.fullmatch(written)
    if not found or (written.startswith("-") if is_step else found[2]):
        example = "500, 2.5 or 10%, and 0 for any amount" if is_step else "1000 or 9.99"
        raise node.error(f'{test}="{written}" is no plain number; write one such as {example}')
    return Comparison(test, amount=Decimal(found[1]), is_percent=bool(found[2]))


def _kinds(node: Node, tables: tuple[Table, ...], comparisons: tuple[Comparison, ...]) -> frozenset[str]:
    """The kinds of record that the rule watches."""
    record, field, names = node.get("record"), node.get("field"), [table.name for table in tables]
    if record and record not in names:
        raise node.error(f'there is no record "{record}"; {suggest(record, names)}')
    watched = [table for table in tables if record in (None, table.name)]
    if not field:
        if comparisons:
            raise node.error(f'{comparisons[0].test} needs a field to compare; add one, as in field="price"')
        return frozenset(table.name for table in watched)
    columns = {table.name: column for table in watched for column in table.columns if column.name == field}
    if not columns:
        raise node.error(f'there is no field "{field}"; {suggest(field, [n for t in watched for n in t.names])}')
    if any(column.volatile for column in columns.values()):
        raise node.error(f'the field "{field}" is volatile, so its changes are not seen; remove volatile from it')
    are_numbers = all(column.type in NUMBER_TYPES and not column.many for column in columns.values())
    if not are_numbers and any(comparison.test != "becomes" for comparison in comparisons):
        raise node.error(f'the field "{field}" is not one number; give it type="price", "decimal" or "int"')
    return frozenset(columns)
