"""Values as text, for cells and messages."""

from typing import Any

import orjson


def as_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def as_text(value: Any) -> str:
    """Text as it is, null as nothing, and anything else as JSON."""
    if type(value) is str:
        return value
    return "" if value is None else as_json(value)


def counted(number: int, noun: str) -> str:
    """For example "1 page" or "1,200 pages"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    """For example "4.2 s" or "3 min"."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{round(seconds, 1):g} s"
