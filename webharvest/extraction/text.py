"""The text of a node as a reader sees it, and the three ways to treat its white space."""

import re
from typing import Literal

from turbohtml import Element, Node, Text

Whitespace = Literal["collapse", "remove", "keep"]

# Stands for <br> and block boundaries in raw text, which `tidy` must tell from line breaks in the source.
BREAK = "\u2029"

UNREAD = frozenset({"script", "style", "template", "rt", "rp", "iframe", "noembed", "noframes"})
BLOCKS = frozenset(
    """
    address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol optgroup option p plaintext pre
    search section summary table tbody td tfoot th thead title tr ul xmp
    """.split()
)

# Han, kana, bopomofo and their full-width punctuation. Korean is written with spaces.
_UNSPACED = "[\u2e80-\u2fdf\u3001-\u312f\u3190-\u31ff\u3220-\u325f\u3280-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\U00020000-\U0003ffff]"
_WRAPPED_LINE = re.compile(rf"(?<={_UNSPACED})[ \t]*+[\r\n][ \t\r\n]*+(?={_UNSPACED})")


def text_of(node: Node) -> str:
    """The raw text inside a node, with BREAK at each <br> and block boundary."""
    if isinstance(node, Text):
        return node.data
    parts = []
    open_elements = [(iter(node), "")]
    while open_elements:
        for child in open_elements[-1][0]:
            if type(child) is Text:
                parts.append(child.data)
            elif type(child) is Element and (tag := child.tag) not in UNREAD:
                edge = BREAK if tag in BLOCKS else ""
                parts.append(edge)
                open_elements.append((iter(child), edge))
                break
        else:
            parts.append(open_elements.pop()[1])
    return "".join(parts)


def tidy(text: str, mode: Whitespace = "collapse") -> str:
    """Raw text with its white space collapsed, removed or kept. Tidy text stays as it is."""
    if mode == "collapse":
        if "\n" in text and not text.isascii():
            text = _WRAPPED_LINE.sub("", text)
        return " ".join(text.split())
    if mode == "remove":
        return "".join(text.split())
    if BREAK not in text:
        return text
    return "\n".join(line for line in text.split(BREAK) if line.strip())
