"""JSON as servers and scripts deliver it: in a call or an assignment, and with JavaScript's freedoms."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_WRAPPING = re.compile(
    r"(?:try\s*\{\s*)?(?:[\w$.]+\s*&&\s*)?"
    r"(?:\)\]\}',?|[\w$.]*\s*\(|(?:var |let |const )?[\w$.]+\s*=)?\s*(?=[\[{])"
)
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)"
_LEADING_COMMENTS = re.compile(rf"(?:\s|{_COMMENT})*+", re.S)
_IN_STRING = re.compile(r'\s*"[\[{]')
_SCRIPT_PART = re.compile(
    r"""(?P<string>"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?)"""
    r"|(?P<key>(?<![\w$])[\w$]++)(?=\s*+:)|(?P<nothing>\bundefined\b)"
    rf"|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])",
    re.S,
)
_QUOTE_OR_ESCAPE = re.compile(r'"|\\x[0-9a-fA-F]{2}|\\.', re.S)


def _written_float(text: str) -> float:
    number = WrittenFloat(text)
    number.text = text
    return number  # type: ignore[no-any-return]


# A JSON number that keeps its digits, so that 19.90 stays exact. JMESPath tells a number by its type's name.
WrittenFloat: Any = type("float", (float,), {"__slots__": ("text",)})
_DECODER = json.JSONDecoder(parse_float=_written_float, strict=False)


@dataclass(slots=True)
class Json:
    value: Any
    # From the page's structured data, where a `meta` path goes on from it.
    structured: bool = False


def parse_json(text: str) -> Json | None:
    """The object or array that the text begins with, or None. It may have been encoded twice."""
    with suppress(ValueError, RecursionError):
        if _IN_STRING.match(text):
            text = _DECODER.decode(text)
        comments = _LEADING_COMMENTS.match(text)
        if start := _WRAPPING.match(text, comments.end() if comments else 0):
            try:
                return Json(_DECODER.raw_decode(text, start.end())[0])
            except ValueError:
                return Json(_DECODER.raw_decode(_SCRIPT_PART.sub(_as_json, text[start.end() :]))[0])
    return None


def _as_json(part: re.Match[str]) -> str:
    if part["string"]:
        return f'"{_QUOTE_OR_ESCAPE.sub(_escape, part[0][1:-1])}"'
    return f'"{part[0]}"' if part["key"] else "null" if part["nothing"] else ""


def _escape(found: re.Match[str]) -> str:
    written = found[0]
    if len(written) > 2:
        return rf"\u00{written[2:]}"
    return "\\" + written[-1] if written[-1] in '"\\bfnrtu' else written[-1]
