"""The value that stands beside a label, however the page lays the two out."""

import re
from collections.abc import Iterator
from html import escape
from itertools import chain

from webharvest.extraction.page.grid import Grid, is_heading_row
from webharvest.extraction.page.text import BLOCKS, UNREAD, text_of
from webharvest.extraction.records.matches import fragment
from webharvest.template.locators import Label
from webharvest.web.dom import Element, Node, Text, XPath

_HOLDERS = XPath("descendant-or-self::*[text()[contains(., $start)]]")
_COLON = re.compile(r"\s*[:：]")
_OTHER_LABEL = re.compile(r"[^\d:：]{1,30}[:：]\s*")
# Chinese and Japanese lines often hold several labels. Words with spaces between them give no such sign.
_NEXT_LABEL = re.compile(r"(?:^|(?<![\s|｜])[\s|｜]++)[\u3041-\u9fff]{2,8} ?[:：]")
_NOTE = re.compile(r"[(（][^()（）]*[)）][:：]?")


class Labels:
    """Finds labels on one page, and reads each of its tables at most once."""

    def __init__(self) -> None:
        self._grids: dict[Element, Grid] = {}
        self._headings: dict[tuple[str, Element], Element | None] = {}

    def values(self, label: Label, scope: Node) -> Iterator[Element]:
        """For each place where the label stands: its cell, its <dd>, or the rest of its line."""
        row = scope if type(scope) is Element and scope.tag == "tr" else None
        if row is not None and (table := row.closest("table")) and (heading := self._heading(label, table)):
            yield from filter(None, [self._grid(table).below(heading, row)])
        else:
            for text, rest in _places(label, scope):
                yield from self._value(text, rest)

    def _grid(self, table: Element) -> Grid:
        if table not in self._grids:
            self._grids[table] = Grid(table)
        return self._grids[table]

    def _heading(self, label: Label, table: Element) -> Element | None:
        """The cell that names the label's column."""
        if (label.written, table) not in self._headings:
            grid = self._grid(table)
            places = (place for row in grid.head for place in _places(label, row))
            cells = (_outermost_holder(text) for text, rest in places if not rest.strip())
            headings = (cell for cell in cells if isinstance(cell, Element) and _heads_column(cell, grid))
            self._headings[label.written, table] = next(headings, None)
        return self._headings[label.written, table]

    def _value(self, text: Text, rest: str) -> Iterator[Element]:
        node: Node = text
        if not rest.strip():
            node = _outermost_holder(text)
            if isinstance(node, Element) and node.tag in ("td", "th", "dt"):
                yield from self._cell(node)
                return
        if following := _NEXT_LABEL.search(rest, 1):
            rest, line = rest[: following.start()], []
        else:
            line = _rest_of_line(node, started=bool(rest.strip()))
        if len(line) == 1 and isinstance(line[0], Element) and not rest.strip():
            yield line[0]
        elif markup := (escape(rest) + "".join(map(_markup, line))).strip():
            yield fragment(markup[colon.end() :] if not rest and (colon := _COLON.match(markup)) else markup)

    def _cell(self, label: Element) -> list[Element]:
        """The next cell, even if it is empty. Under a row of headings, the cell below."""
        row = label.parent
        if isinstance(row, Element) and row.tag == "tr" and is_heading_row(row) and (table := row.closest("table")):
            return [cell for cell in [self._grid(table).below(label)] if cell is not None]
        cells = (cell for cell in label.next_siblings if isinstance(cell, Element) and _words(cell) not in (":", "："))
        return [cell for cell in [next(cells, None)] if cell is not None and cell.tag in ("td", "dd")]


def _places(label: Label, scope: Node) -> Iterator[tuple[Text, str]]:
    """Each text with the label, and what follows the label in it. Loose fits count only where there is no exact one."""
    holders = _HOLDERS(scope, start=label.start)
    for find in (label.pattern.match, label.loose.search):
        found = None
        for holder in holders if isinstance(holders, list) else ():
            if isinstance(holder, Element) and holder.tag not in UNREAD and holder.tag not in ("title", "option"):
                for node in holder:
                    if type(node) is Text and (place := find(node.data)):
                        found = place
                        yield node, node.data[place.end() :]
        if found:
            return


def _heads_column(cell: Element, grid: Grid) -> bool:
    """Whether the cell names its column. It does not in <th>Price<td>5, or if the row below repeats it."""
    if not isinstance(row := cell.parent, Element) or row.tag != "tr" or (below := grid.below(cell)) is None:
        return False
    words = _words(cell)
    is_plain = row.select_one("th") is None and len(row.select("td")) > 2 and words[-1] not in ":："
    return is_heading_row(row) or (is_plain and _words(below) != words)


def _outermost_holder(text: Text) -> Node:
    """The largest node, up to a cell, whose only words are the text's."""
    node: Node = text
    while isinstance(parent := node.parent, Element) and _is_only_text(node, parent):
        node = parent
        if parent.tag in ("td", "th", "dt"):
            break
    return node


def _is_only_text(node: Node, parent: Element) -> bool:
    """Whether the parent has no other words. A heading may have a note in brackets, such as a unit."""
    siblings = chain(node.next_siblings, node.previous_siblings)
    others = (words for sibling in siblings if (words := _words(sibling).strip(":：")))
    return all(parent.tag in ("th", "dt") and _NOTE.fullmatch(words) for words in others)


def _words(node: Node) -> str:
    if isinstance(node, Element):
        return "" if node.tag in UNREAD else text_of(node).strip()
    return node.data.strip() if isinstance(node, Text) else ""


def _markup(node: Node) -> str:
    following = _NEXT_LABEL.search(node.data, 1) if type(node) is Text else None
    return escape(following.string[: following.start()]) if following else node.html


def _rest_of_line(label: Node, *, started: bool) -> list[Node]:
    """Up to a line break, a block or the next label. A block that comes first is the value."""
    line: list[Node] = []
    own = _words(label)
    for node in label.next_siblings:
        words, tag = _words(node), node.tag if isinstance(node, Element) else None
        if words and (_OTHER_LABEL.fullmatch(words) or words == own or _begins_label(node, words, started)):
            break
        if tag in BLOCKS:
            return line if started or not words or _OTHER_LABEL.match(words) else [node]
        if started or words.strip(":："):
            line.append(node)
            started = True
        if type(node) is Text and _NEXT_LABEL.search(node.data, 1):
            break
    while line and not _words(line[-1]):
        line.pop()
    return line


def _begins_label(node: Node, words: str, started: bool) -> bool:
    """Whether the node starts another label, as in <span>作者：张三</span> or <b>作者</b>：张三. A link never does."""
    if not isinstance(node, Element) or node.tag == "a":
        return False
    following = node.next_sibling
    before_colon = type(following) is Text and _COLON.match(following.data) and _OTHER_LABEL.fullmatch(f"{words}:")
    return bool(before_colon or ((started or _is_like_previous(node)) and _NEXT_LABEL.match(words)))


def _is_like_previous(element: Element) -> bool:
    """Whether the element is marked up as the one before it, so that it is hardly that one's value."""
    before = next((node for node in element.previous_siblings if isinstance(node, Element)), None)
    return before is not None and (before.tag, before.attr("class")) == (element.tag, element.attr("class"))
