"""XML 1.0 that is well formed whatever the names and values are."""

import re
from functools import lru_cache
from typing import Any

from webharvest.export.cells import as_text
from webharvest.export.writer import TextWriter
from webharvest.store.results.snapshot import Cells
from webharvest.values.tables import Table

# A parser reads a literal CR as LF.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_ESCAPED_OR_FORBIDDEN = re.compile("[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]")
# Latin, Greek, Cyrillic, kana, Han and Hangul letters that parsers of every edition of XML 1.0 accept.
_LETTERS = "A-Za-z_À-ÖØ-öø-ÿΑ-ΡΣ-ώА-яぁ-ゔァ-ヺ一-龥가-힣"
_NOT_IN_NAME = re.compile(rf"^[^{_LETTERS}]|[^{_LETTERS}0-9.ー々-]")
_MEMBERS = {
    "pages": "page",
    "links": "link",
    "images": "image",
    "files": "file",
    "changes": "change",
    "errors": "error",
}


@lru_cache(maxsize=1024)
def xml_name(name: str) -> str:
    """A character that a name cannot hold becomes `_xHHHH_`, as in SQL/XML."""
    return _NOT_IN_NAME.sub(lambda found: f"_x{ord(found[0]):04X}_", name) or "_"


def element(name: str, value: Any, member: str = "value") -> str:
    """An object has a child for each key, a list has a `member` for each value, and null is an empty element."""
    if isinstance(value, dict):
        content = "".join([element(key, part, _member(key, part)) for key, part in value.items()])
    elif isinstance(value, list):
        content = "".join([element(member, part) for part in value])
    else:
        content = _ESCAPED_OR_FORBIDDEN.sub(_escape, as_text(value))
    tag = xml_name(name)
    return f"<{tag}>{content}</{tag}>"


def _member(name: str, value: Any) -> str:
    return _MEMBERS[name] if name in ("links", "images") and _holds_objects(value) else "value"


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(part, dict) for part in value)


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0], "")


class XmlWriter(TextWriter):
    nested = True

    def start(self) -> None:
        self.file.write(f'<?xml version="1.0" encoding="utf-8"?>\n<{xml_name(self.table.name)}>\n'.encode())

    @classmethod
    def encode(cls, table: Table, rows: list[Cells]) -> bytes:
        names, member = table.names, _MEMBERS.get(table.name, "record")
        return "".join([element(member, dict(zip(names, row, strict=True))) + "\n" for row in rows]).encode()

    def finish(self) -> None:
        self.file.write(f"</{xml_name(self.table.name)}>\n".encode())
