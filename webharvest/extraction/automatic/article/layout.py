"""A page as lines of text and the boxes around them, read in one pass over its tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from webharvest.extraction.automatic.article.roles import roles_of
from webharvest.extraction.page.text import BLOCKS, UNREAD, tidy
from webharvest.web.dom import Element, Node, Text

# Elements whose text is no part of the page's reading matter.
SKIPPED = UNREAD | {"svg", "select", "textarea", "datalist", "title", "canvas"}
_MENU, _MENU_SIZE = "≡", 100
_MAY_BE_MENU = frozenset({"nav", "footer", "ul"})
_MENU_CLASS = re.compile("menu|nav", re.IGNORECASE)
_ENTRY = "article, main, .entry-footer, .entry-meta, .post-footer"
# Icon fonts use the characters for private use.
_PERMALINK = re.compile(r"\s*[¶#§🔗\u200b\ue000-\uf8ff]\s*")
_CLICKED = frozenset({"a", "button"})
_BOLD = frozenset({"b", "strong"})
_ITALIC = frozenset({"i", "em", "small", "cite"})


@dataclass(slots=True, eq=False)
class Box:
    """An element that holds whole lines, `lines[start:end]`."""

    element: Element
    tag: str
    parent: "Box | None"
    start: int
    end: int = 0
    roles: int = 0
    classes: str = ""
    images: int = 0


@dataclass(slots=True, eq=False)
class Line:
    """The text between two block edges or <br>s."""

    text: str
    # In UTF-8 bytes: a Chinese or Japanese character says about as much as three letters.
    size: int
    box: Box
    # Empty in the line that stands for a menu.
    nodes: list[Text]
    # The shares of the text that are links, bold and italic.
    linked: float
    bold: float
    italic: float
    # The roles of the inline elements that hold most of the text.
    roles: int


class Layout:
    """`lines` and `boxes` are in the page's order. The first box is the root; the others all have text."""

    def __init__(self, root: Element) -> None:
        self.lines: list[Line] = []
        self.boxes = [Box(root, "body", None, 0)]
        # The numbers of the lines that come directly after an image.
        self.below_images: set[int] = set()
        # The signs beside headings that link to them. They are in no line.
        self.permalinks: list[Element] = []
        self._read(root)
        self.boxes[0].end = len(self.lines)
        # The size of the text before each line.
        self.offsets = [0, *accumulate([line.size for line in self.lines])]

    def size(self, box: Box) -> int:
        return self.offsets[box.end] - self.offsets[box.start]

    def _read(self, root: Element) -> None:
        # This loop is most of the cost of an article, so it keeps its state in local variables.
        lines, boxes = self.lines, self.boxes
        box = boxes[0]
        nodes: list[Text] = []
        inline: list[tuple[int, Element, str]] = []
        length = linked = bold = italic = links = images = 0
        outer: list[tuple[Iterator[Node], Element, str, int, int, int]] = []
        children = iter(root)

        def end_line() -> None:
            nonlocal nodes, length, linked, bold, italic
            text = tidy(nodes[0].data if len(nodes) == 1 else "".join([node.data for node in nodes]))
            roles = 0
            for held, element, tag in inline:
                if 2 * held > length:
                    roles |= roles_of(element, tag, element.attr("class"))
            size = len(text.encode(errors="replace"))
            shares = linked / length, bold / length, italic / length
            lines.append(Line(text, size, box, nodes, *shares, roles))
            inline.clear()
            nodes = []
            length = linked = bold = italic = 0

        while True:
            for child in children:
                if type(child) is Text:
                    if count := len(child.data.strip()):
                        length += count
                        if links:
                            linked += count
                    if length:
                        nodes.append(child)
                elif type(child) is Element:
                    tag = child.tag
                    if tag in BLOCKS:
                        if length:
                            end_line()
                        if not len(child):
                            continue
                        box = Box(child, tag, box, len(lines))
                        boxes.append(box)
                        if tag in _MAY_BE_MENU and _is_menu(child, tag):
                            # Menus are a third of many pages. One line stands for all their links.
                            lines.append(Line(_MENU, _MENU_SIZE, box, [], 1, 0, 0, 0))
                            outer.append((children, child, tag, 0, len(lines) - 1, images))
                            children = iter(())
                            break
                    elif tag == "img":
                        images += 1
                        if not length:
                            self.below_images.add(len(lines))
                        continue
                    elif tag in SKIPPED:
                        continue
                    elif tag in _CLICKED:
                        href = child.attr("href") if tag == "a" else ""
                        # An anchor that is never closed can hold a whole article.
                        if href is None:
                            tag = "span"
                        elif "#" in href and _PERMALINK.fullmatch(child.text):
                            self.permalinks.append(child)
                            continue
                        else:
                            links += 1
                    elif not length and ("-" in tag or tag == "noscript"):
                        # These wrap blocks as often as words.
                        box = Box(child, tag, box, len(lines))
                        boxes.append(box)
                    outer.append((children, child, tag, length, len(lines), images))
                    children = iter(child)
                    break
            else:
                if not outer:
                    break
                children, element, tag, length_before, start, first_image = outer.pop()
                if element is box.element:
                    if length and (tag in BLOCKS or len(lines) > start):
                        end_line()
                    if len(lines) > start:
                        classes = element.attr("class")
                        box.end, box.classes, box.images = len(lines), classes or "", images - first_image
                        box.roles = roles_of(element, tag, classes)
                    else:
                        boxes.pop()
                    box = box.parent or box
                    continue
                if tag in _CLICKED:
                    links -= 1
                if (held := length - length_before if len(lines) == start else length) > 0:
                    inline.append((held, element, tag))
                    if tag in _BOLD:
                        bold += held
                    elif tag in _ITALIC:
                        italic += held
        if length:
            end_line()


def _is_menu(element: Element, tag: str) -> bool:
    """Whether an element that is marked as navigation holds links, and not the article because of a missing end tag."""
    if tag == "ul" and not _MENU_CLASS.search(element.attr("class") or ""):
        return False
    if element.select_one("h1, article, main") or (tag == "footer" and element.closest(_ENTRY)):
        return False
    links = len(element.select("a"))
    return links >= (1 if tag == "nav" else 4) and sum(map(len, element.stripped_strings)) < 400 * links
