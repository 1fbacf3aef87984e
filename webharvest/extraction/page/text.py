"""The text of a node as a reader sees it, and the three ways to treat its white space."""

import re
from collections.abc import Iterator
from typing import Any

from webharvest.items import FieldWhitespace, Record
from webharvest.items import Whitespace as Whitespace
from webharvest.web.dom import CData, Element, Node, Text

# For each element, the slice of a list of pieces that lies inside it.
Spans = dict[Node, tuple[int, int]]

# Stands for <br> and block boundaries in raw text, which `tidy` must tell from line breaks in the source.
BREAK = "\u2029"

UNREAD = frozenset({"script", "style", "template", "rt", "rp", "iframe", "noembed", "noframes"})
_BLOCK_NAMES = """
    address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol optgroup option p plaintext pre
    search section summary table tbody td tfoot th thead title tr ul xmp
"""
BLOCKS = frozenset(_BLOCK_NAMES.split())
_NOT_INLINE = UNREAD | BLOCKS

# Han, kana, bopomofo and full-width forms. Hangul is left out, as Korean is written with spaces.
_UNSPACED = (
    "\u2e80-\u2fdf\u3001-\u312f\u3190-\u31ff\u3220-\u325f\u3280-\u9fff"
    "\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\uffe0-\uffe6\U00020000-\U0003ffff"
)
# Chinese and Japanese share these with Western text, so they count only beside an unspaced character.
_SHARED = "“”‘’…‥—―·※"
_LINE_BREAK = r"[ \t]*+[\r\n][ \t\r\n]*+"
_WRAPPED_LINE = re.compile(
    rf"(?=[ \t\r\n])(?:(?<=[{_UNSPACED}]){_LINE_BREAK}(?=[{_UNSPACED}{_SHARED}])"
    rf"|(?<=[{_SHARED}]){_LINE_BREAK}(?=[{_UNSPACED}]))"
)


def text_of(node: Node) -> str:
    """The raw text inside a node, with BREAK at each <br> and block boundary."""
    for element in node.iter_elements():
        if element.tag in _NOT_INLINE:
            return "".join(pieces_of(node))
    return node.text


def pieces_of(node: Node, spans: Spans | None = None) -> list[str]:
    """The raw text as a list of text nodes and BREAKs. `spans`, if given, is filled for the node and its elements."""
    pieces: list[str] = []
    children = iter(node)
    start = 0
    outer: list[tuple[Node, Iterator[Node], int, bool]] = []
    while True:
        for child in children:
            if type(child) is Element:
                tag = child.tag
                if is_block := tag in BLOCKS:
                    pieces.append(BREAK)
                outer.append((node, children, start, is_block))
                node, children, start = child, iter(() if tag in UNREAD else child), len(pieces)
                break
            if type(child) is Text or type(child) is CData:
                pieces.append(child.data)
        else:
            if spans is not None:
                spans[node] = start, len(pieces)
            if not outer:
                return pieces
            node, children, start, is_block = outer.pop()
            if is_block:
                pieces.append(BREAK)


def tidy(text: str, mode: FieldWhitespace = "collapse") -> str:
    """Raw text with its white space collapsed, removed or kept. Tidy text stays as it is."""
    if mode == "collapse" and text.isprintable() and "  " not in text:
        # Of all white space, only the space counts as printable.
        return text.strip()
    if mode == "keep":
        parts = text.split(BREAK)
        return text if len(parts) == 1 else "\n".join(_without_blank_edges(part) for part in parts if part.strip())
    if mode == "lines":
        return "\n".join(filter(None, map(tidy, text.replace(BREAK, "\n").split("\n"))))
    words = text.split()
    if mode == "remove" or len(words) < 2:
        return "".join(words)
    if not text.isascii() and ("\n" in (text := text.strip()) or "\r" in text):
        words = _WRAPPED_LINE.sub("", text).split()
    return " ".join(words)


def tidy_value(value: Any, mode: FieldWhitespace) -> Any:
    """Tidies a text, or each text in a list. Any other value is returned as it is."""
    if isinstance(value, str):
        return tidy(value, mode)
    return [tidy_value(part, mode) for part in value] if isinstance(value, list) else value


def field_mode(own: FieldWhitespace | None, mode: Whitespace) -> FieldWhitespace:
    """A field's own mode wins over the run's, except that a run that removes white space also removes line breaks."""
    return mode if own is None or (own == "lines" and mode == "remove") else own


def tidy_record(record: Record, mode: Whitespace) -> None:
    """Tidies the record's raw fields."""
    for name, own in record.raw_fields.items():
        if value := record.get(name):
            record[name] = tidy_value(value, field_mode(own, mode) if own else mode)


def _without_blank_edges(text: str) -> str:
    """The text without the blank lines at its start and end."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    line_end = text.find("\n", end)
    return text[text.rfind("\n", 0, start) + 1 : line_end if line_end >= 0 else None]
