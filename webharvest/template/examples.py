"""Builds a template's <example>s."""

from collections.abc import Sequence

from webharvest.errors import suggest
from webharvest.template.node import Node
from webharvest.template.rules import Example, Expectation
from webharvest.template.source import Source
from webharvest.values.tables import Table

# The address of a sample whose <example> gives none.
UNKNOWN_URL = "https://example.invalid/"


def example_of(node: Node, source: Source, pages: Sequence[str], tables: Sequence[Table]) -> Example:
    _check_choice(node, "page", pages)
    url = node.whole_url(node.get("url") or UNKNOWN_URL)
    file = source.folder.joinpath(node.attributes["file"].strip().replace("\\", "/"))
    expectations = tuple(_expectation(child, pages, tables) for child in node.all("expect"))
    return Example(node.file, node.line, file, url, node.get("page"), expectations)


def _check_choice(node: Node, attribute: str, choices: Sequence[str]) -> None:
    if (name := node.get(attribute)) is not None and name not in choices:
        remedy = suggest(name, choices) if choices else "add it to the template"
        raise node.error(f'there is no {attribute.replace("follow", "page")} "{name}"; {remedy}')


def _expectation(node: Node, pages: Sequence[str], tables: Sequence[Table]) -> Expectation:
    columns = {table.name: table.names for table in tables}
    _check_choice(node, "follow", pages)
    _check_choice(node, "record", list(columns))
    having = (table.name for table in tables if node.get("field") in table.names)
    record = node.get("record") or next(having, tables[0].name if len(tables) == 1 else None)
    if node.get("follow") is None:
        if record is None or (node.get("field") is None and node.get("count") is None):
            raise node.error('<expect> is incomplete; give record="..." with field or count, or give follow="PAGE"')
        _check_choice(node, "field", columns[record])
    row, count, contains = node.integer("row"), node.integer("count"), bool(node.flag("contains"))
    return Expectation(node.line, node.text, record, node.get("field"), row, count, node.get("follow"), contains)
