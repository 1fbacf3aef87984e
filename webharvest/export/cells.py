"""JSON values as text."""

from typing import Any

import orjson


def as_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def as_text(value: Any) -> str:
    """Text as it is, null as nothing, and anything else as JSON."""
    if type(value) is str:
        return value
    return "" if value is None else as_json(value)
