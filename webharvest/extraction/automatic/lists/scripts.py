"""Reads what a page's scripts would do, without running them. Only texts, numbers and their sums are understood."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from webharvest.extraction.page.document import Document

Value = str | int

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_COMMENT_OR_STRING = re.compile(rf"({_STRING})|(?<![:\\])//[^\n]*+|/\*.*?(?:\*/|\Z)", re.S)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_TERM = re.compile(
    rf"\s*+(?:(?P<text>{_STRING})|(?P<number>\d{{1,18}})(?![\w.])"
    r"|(?P<open>(?P<cast>parseInt|Number|encodeURI|encodeURIComponent)?\()|(?P<name>[\w$.]++)(?!\s*[(\[]))"
)
_OPERATOR = re.compile(r"\s*+([-+])(?![-+=])")
_CLOSE = re.compile(r"\s*+(?:,\s*10\s*)?\)")
_END = re.compile(r"[ \t]*+(?:[;,)}\r\n]|\Z)")
_COMMA = re.compile(r"\s*+,")
_CALL = re.compile(r"(?<![\w$])([\w$]++)\s*+\(")
_ASSIGNMENT = re.compile(r"(?<![\w$.])([\w$]++)\s*+=(?!=)")
_FUNCTION = re.compile(
    r"function\s++([\w$]++)\s*+\(([^()]*+)\)\s*+\{|(?<![\w$])([\w$]++)\s*+[=:]\s*+function\s*+\(([^()]*+)\)\s*+\{"
)
_WRITE = re.compile(r"document\.write(?:ln)?\s*\(")
_BRACE = re.compile(rf"{_STRING}|[{{}}]")
_TEXT_START = re.compile(_STRING)
_MAX_FUNCTION_LENGTH = 3000
_MAX_TEXT_LENGTH = 100_000
_MAX_NESTING = 8


@dataclass(frozen=True, slots=True)
class Call:
    """A call of a function. `arguments` ends before the first one that is not understood."""

    name: str
    arguments: tuple[Value, ...]


class Scripts:
    """The inline scripts of one page."""

    def __init__(self, document: Document) -> None:
        self.elements = [
            script
            for script in document.select("script")
            if re.search(r"^$|script|module", script.attr("type") or "", re.I)
        ]

    @cached_property
    def code(self) -> str:
        return "\n".join(without_comments(script.text) for script in self.elements)

    @cached_property
    def variables(self) -> dict[str, Value]:
        """The variables that are given one value, and no other anywhere."""
        values: dict[str, set[Value | None]] = {}
        for found in _ASSIGNMENT.finditer(self.code):
            values.setdefault(found[1], set()).add(value_at(self.code, found.end(), {}))
        return {
            name: value
            for name, given in values.items()
            if len(given) == 1
            for value in given - {None}
            if value is not None
        }

    @cached_property
    def written_html(self) -> list[str]:
        """The pieces of HTML that the scripts print with `document.write`."""
        writing = (script.text for script in self.elements if "document.write" in script.text)
        code = without_comments("\n".join(writing))
        values = (value_at(code, found.end(), self.variables) for found in _WRITE.finditer(code))
        return [value for value in values if isinstance(value, str)]

    def enter(self, call: Call) -> tuple[str, dict[str, Value]] | None:
        """The body of the function that is called, and the values of the names in it. None if the page lacks it."""
        if call.name not in self._functions:
            return None
        parameters, body = self._functions[call.name]
        given = dict(zip(parameters, call.arguments, strict=False))
        names = {name: self.variables[name] for name in re.findall(r"[\w$]+", body) if name in self.variables} | given
        for found in _ASSIGNMENT.finditer(body):
            # A function may keep its argument within bounds, as in `if (page < 1) page = 1`.
            if found[1] not in given and (value := value_at(body, found.end(), names)) is not None:
                names[found[1]] = value
        return body, names

    @cached_property
    def _functions(self) -> dict[str, tuple[list[str], str]]:
        return {
            found[1] or found[3]: (re.findall(r"[\w$]+", found[2] or found[4] or ""), _body(self.code, found.end()))
            for found in _FUNCTION.finditer(self.code)
        }


def without_comments(code: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda found: found[1] or "", code)


def calls_in(code: str, names: Mapping[str, Value]) -> Iterator[Call]:
    for found in _CALL.finditer(code):
        arguments, position = [], found.end()
        with suppress(ValueError):
            while True:
                value, position = _sum(code, position, names, 0)
                arguments.append(value)
                if not (comma := _COMMA.match(code, position)):
                    break
                position = comma.end()
        yield Call(found[1], tuple(arguments))


def value_at(code: str, position: int, names: Mapping[str, Value]) -> Value | None:
    """The value of the expression that starts there, or None if a part of it is not understood."""
    try:
        value, end = _sum(code, position, names, 0)
    except ValueError:
        return None
    return value if _END.match(code, end) else None


def texts_in(code: str, names: Mapping[str, Value]) -> Iterator[str]:
    """The script's strings, each joined with what is added to it as far as that is understood."""
    position = 0
    while found := _TEXT_START.search(code, position):
        value, position = _sum(code, found.start(), names, 0, partial=True)
        yield str(value)


def _sum(
    code: str, position: int, names: Mapping[str, Value], depth: int, *, partial: bool = False
) -> tuple[Value, int]:
    """The value and the end of `a + b - c`. Raises ValueError, unless `partial` accepts the part that is understood."""
    value, position = _term(code, position, names, depth)
    while operator := _OPERATOR.match(code, position):
        try:
            other, end = _term(code, operator.end(), names, depth)
            if operator[1] == "-":
                value = int(value) - int(other)
            elif isinstance(value, int) and isinstance(other, int):
                value += other
            elif len(str(value)) < _MAX_TEXT_LENGTH:
                value = f"{value}{other}"
            else:
                raise ValueError("the text is too long")
        except ValueError:
            if partial:
                break
            raise
        position = end
    return value, position


def _term(code: str, position: int, names: Mapping[str, Value], depth: int) -> tuple[Value, int]:
    found = _TERM.match(code, position)
    if found and found["text"]:
        return _ESCAPE.sub(_unescaped, found["text"][1:-1]), found.end()
    if found and found["number"]:
        return int(found["number"]), found.end()
    if found and found["name"] in names:
        return names[found["name"]], found.end()
    if found and found["open"] and depth < _MAX_NESTING:
        value, end = _sum(code, found.end(), names, depth + 1)
        if close := _CLOSE.match(code, end):
            return int(value) if found["cast"] in ("parseInt", "Number") else value, close.end()
    raise ValueError("the expression is not understood")


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3]:
        return " " if escape[3] in "nrt" else escape[3]
    number = int(escape[1] or escape[2], 16)
    return "\ufffd" if 0xD800 <= number <= 0xDFFF else chr(number)


def _body(code: str, start: int) -> str:
    depth = 1
    for found in _BRACE.finditer(code, start, start + _MAX_FUNCTION_LENGTH):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return code[start : found.start()]
    return ""
