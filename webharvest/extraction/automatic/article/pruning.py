"""Makes an element that holds only the chosen lines of a page, with their markup and the images among them."""

import copy
from collections.abc import Sequence
from itertools import accumulate

from webharvest.extraction.automatic.article.layout import Box, Layout
from webharvest.extraction.automatic.article.roles import ROLES
from webharvest.web.dom import Element, Node, Text

_PICTURE = ROLES["caption"] | ROLES["media"]
_NO_PICTURE = ROLES["related"] | ROLES["promotion"] | ROLES["teaser"] | ROLES["author"] | ROLES["social"]
_NO_CONTENT = "script, style, template, svg, select, textarea, input, datalist, title, canvas"
_TABLE_PARTS = frozenset({"tbody", "thead", "tfoot", "tr"})


def pruned(layout: Layout, kept: Sequence[int]) -> Element:
    """A copy of the smallest box around the lines. The page's own tree stays as it is."""
    lines, chosen = layout.lines, set(kept)
    root = lines[kept[0]].box
    # A box that adds no text may add the article's images.
    while root.parent and (root.end <= kept[-1] or root.tag in _TABLE_PARTS or _adds_only_images(root.parent, root)):
        root = root.parent
    counts = [0, *accumulate(number in chosen for number in range(len(lines)))]
    unwanted: set[Node] = set(layout.permalinks)
    done = root.start
    for box in layout.boxes:
        if done <= box.start < root.end and counts[box.start] == counts[box.end] and not _stays(box, counts):
            unwanted.add(box.element)
            done = box.end
    for number in range(root.start, root.end):
        if number not in chosen:
            unwanted.update(lines[number].nodes)
    twin = copy.deepcopy(root.element)
    if unwanted:
        pairs = zip(root.element.descendants, twin.descendants, strict=True)
        for node in [node for original, node in pairs if original in unwanted]:
            parent = node.parent
            node.extract()
            if type(node) is Text and type(parent) is Element and parent.tag == "a" and not len(parent):
                parent.extract()
    twin.remove(_NO_CONTENT)
    if twin.tag in ("td", "th", "li", "body"):
        twin.tag = "div"
    return twin


def _adds_only_images(outer: Box, box: Box) -> bool:
    same_text = outer.end - outer.start == box.end - box.start
    return same_text and outer.parent is not None and (outer.images > box.images or box.tag == "p")


def _stays(box: Box, counts: list[int]) -> bool:
    """Whether a box with no chosen line loses only its text: a picture of the article, or a cell of a chosen row."""
    if box.tag in ("td", "th") and (row := box.parent):
        return box.end - box.start == 1 and counts[row.start] < counts[row.end]
    is_picture = box.tag == "p" or box.roles & _PICTURE
    return bool(box.images and is_picture and not box.roles & _NO_PICTURE and box.end - box.start <= 3)
