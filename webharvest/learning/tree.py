"""Navigation in a page's tree."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, takewhile

from webharvest.extraction.page.text import UNREAD, text_of, tidy
from webharvest.web.dom import Element, Node, Text

_MAX_WRAPPERS = 4
_PLAIN_TAG = re.compile("[a-z][a-z0-9-]*")


def shown(node: Node) -> str:
    """The node's text as a reader sees it, with white space collapsed."""
    if isinstance(node, Element):
        return tidy(text_of(node))
    return tidy(node.data) if isinstance(node, Text) else ""


def tag_of(element: Element) -> str:
    """The tag for use in a selector; `*` for one that a selector cannot name, such as Word's <o:p>."""
    return element.tag if _PLAIN_TAG.fullmatch(element.tag) else "*"


def classes_of(element: Element) -> list[str]:
    return (element.attr("class") or "").split()


def parent_of(node: Node) -> Element | None:
    return parent if isinstance(parent := node.parent, Element) else None


def lineage(node: Node) -> list[Element]:
    """The node, if it is an element, and the elements around it from the inside out."""
    return [each for each in (node, *node.ancestors) if isinstance(each, Element)]


def wrappers_of(node: Node, edges: str = "") -> list[Element]:
    """The elements whose whole text is the node's, innermost first. Characters in `edges` are ignored at the ends."""
    text = shown(node).strip(edges)
    return list(takewhile(lambda element: _shows(element, text, edges), lineage(node)[:_MAX_WRAPPERS]))


def _shows(element: Element, text: str, edges: str) -> bool:
    # Counting stops early in a large element, whose whole text is costly.
    sizes = accumulate(len(each.data.split()) for each in texts_in(element))
    return all(size <= len(text) + 2 for size in sizes) and shown(element).strip(edges) == text


def children_of(element: Element | None) -> list[Element]:
    return [] if element is None else [child for child in element if isinstance(child, Element)]


def child_names(node: Node) -> list[tuple[str, str | None]]:
    """The tag and class of each child element."""
    return [(child.tag, child.attr("class")) for child in node.children if isinstance(child, Element)]


def contains(outer: Node, node: Node) -> bool:
    return any(each == outer for each in (node, *node.ancestors))


def common_ancestor(nodes: Sequence[Node]) -> Element:
    others = [set(lineage(node)) for node in nodes[1:]]
    return next(element for element in lineage(nodes[0]) if all(element in around for around in others))


def child_towards(outer: Element, node: Node) -> Node:
    """The child of `outer` that is or holds the node."""
    return next(each for each in (node, *node.ancestors) if each.parent == outer)


def is_read(node: Node) -> bool:
    """Whether it is a text that a reader sees."""
    if not isinstance(node, Text) or not node.data.strip():
        return False
    return (parent := parent_of(node)) is not None and parent.tag not in UNREAD


def texts_in(node: Node) -> Iterator[Text]:
    """The visible, non-blank text nodes in or under the node."""
    return (each for each in chain([node], node.descendants) if isinstance(each, Text) and is_read(each))


def texts_beside(node: Node, *, after: bool = False) -> Iterator[Text]:
    """The texts before the node, or after it, the nearest first."""
    for outer in (node, *node.ancestors):
        for sibling in outer.next_siblings if after else outer.previous_siblings:
            texts = list(texts_in(sibling))
            yield from texts if after else reversed(texts)
