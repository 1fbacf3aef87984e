"""The records of a followed link that leads to a file instead of a page."""

from dataclasses import replace
from typing import Any

from webharvest.extraction.records.rows import Row
from webharvest.template.rules import RecordRule


def file_row(rule: RecordRule, url: str | None, title: str = "") -> Row:
    """A row whose only value is the file, in the rule's first file field or else in that of a nested record.

    The other fields are not required, since there is no page to have them. A text field that would take the names
    of attachments takes the `title` that the list gave the file.
    """
    holder = next((field for field in rule.fields if field.type == "file"), None) if url else None
    values: dict[str, Any] = {field.name: [] if field.many else None for field in rule.fields}
    row = Row(replace(rule, fields=tuple(replace(field, required=False) for field in rule.fields)), values, [])
    if holder:
        row.values[holder.name] = [url] if holder.many else url
        for field in rule.fields:
            if title and field.type == "text" and any(each.origin == "attachments" for each in field.locators):
                row.values[field.name] = [title] if field.many else title
    elif url:
        row.children = [child for child in (file_row(each, url, title) for each in rule.children) if child.filled][:1]
    return row
