"""The value that stands beside a label, however the page lays the two out."""

import re
from collections.abc import Iterator
from html import escape

from turbohtml import Element, Node, Text, XPath

from webharvest.extraction.hits import fragment
from webharvest.extraction.text import BLOCKS, UNREAD, text_of
from webharvest.template.locators import Label

_HOLDERS = XPath("descendant-or-self::*[text()[contains(., $start)]]")
_COLON = re.compile(r"\s*[:：]")
_OTHER_LABEL = re.compile(r"[^\d:：]{1,30}[:：]\s*")


def labelled(label: Label, scope: Node) -> Iterator[Element]:
    """For each place where the label stands alone or before a colon: its cell, its <dd>, or the rest of its line."""
    holders = _HOLDERS(scope, start=label.start)
    for holder in holders if isinstance(holders, list) else ():
        if isinstance(holder, Element) and holder.tag not in UNREAD and holder.tag not in ("title", "option"):
            for node in holder:
                if type(node) is Text and (found := label.pattern.match(node.data)):
                    yield from _value(node, node.data[found.end() :])


def _value(text: Text, rest: str) -> Iterator[Element]:
    node: Node = text
    if not rest.strip():
        while isinstance(parent := node.parent, Element) and _is_only_text(node, parent):
            node = parent
            if parent.tag in ("td", "th", "dt"):
                yield from _cell(parent)
                return
    line = _rest_of_line(node, started=bool(rest.strip()))
    if len(line) == 1 and isinstance(line[0], Element) and not rest.strip():
        yield line[0]
    elif markup := (escape(rest) + "".join(part.html for part in line)).strip():
        yield fragment(markup[colon.end() :] if not rest and (colon := _COLON.match(markup)) else markup)


def _is_only_text(node: Node, parent: Element) -> bool:
    return not any(child != node and _words(child).strip(":：") for child in parent)


def _words(node: Node) -> str:
    if isinstance(node, Element):
        return "" if node.tag in UNREAD else text_of(node).strip()
    return node.data.strip() if isinstance(node, Text) else ""


def _cell(label: Element) -> list[Element]:
    """The next cell, even if it is empty. Under a row of headings, the cell below."""
    row = label.parent
    if label.tag == "th" and isinstance(row, Element) and row.select_one("td") is None:
        column = row.select("th").index(label) + 1
        below = row.xpath(f"(following-sibling::tr | ../following-sibling::tbody/tr)[1]/*[{column}]")
        return [cell for cell in below if isinstance(cell, Element)] if isinstance(below, list) else []
    cells = (cell for cell in label.next_siblings if isinstance(cell, Element) and _words(cell) not in (":", "："))
    return [cell for cell in [next(cells, None)] if cell is not None and cell.tag in ("td", "dd")]


def _rest_of_line(label: Node, *, started: bool) -> list[Node]:
    """Up to a line break, a block or the next label. A block that comes first is the value."""
    line: list[Node] = []
    own = _words(label)
    for node in label.next_siblings:
        words, tag = _words(node), node.tag if isinstance(node, Element) else None
        if words and (_OTHER_LABEL.fullmatch(words) or words == own):
            break
        if tag in BLOCKS:
            return line if started or not words or _OTHER_LABEL.match(words) else [node]
        if started or words.strip(":："):
            line.append(node)
            started = True
    while line and not _words(line[-1]):
        line.pop()
    return line
