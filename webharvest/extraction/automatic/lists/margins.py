"""What stands right above and below a list's rows. Sites put the pager and the number of entries there."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice, takewhile

from webharvest.extraction.automatic.lists.layout import Layout, elements_among, width, words_in_names
from webharvest.extraction.automatic.lists.pager_words import PAGER_NAME
from webharvest.extraction.page.text import UNREAD
from webharvest.web.dom import Element, Node, Text

_MAX_NODES_BELOW = 150
_MAX_NODES_ABOVE = 60
# A link with more text than this is the title of an entry, and a longer text is a paragraph.
_TITLE_WIDTH = 24
_LINE_WIDTH = 120


@dataclass(frozen=True, slots=True)
class Margins:
    """The nodes on both sides of the rows, in the page's order, up to the next part of the page."""

    above: tuple[Node, ...] = ()
    below: tuple[Node, ...] = ()

    @classmethod
    def around(cls, rows: Collection[Element], layout: Layout) -> "Margins":
        if not rows or not all(row in layout.order for row in rows):
            return cls()
        first, last = min(rows, key=layout.order.__getitem__), max(rows, key=layout.order.__getitem__)
        least = layout.weight(last)

        def belongs(node: Node) -> bool:
            if type(node) is Text:
                return not is_shown(node) or width(node.data.strip()) < _LINE_WIDTH
            if type(node) is not Element or node not in layout.order:
                return True
            if node.tag == "a" and width(" ".join(node.text.split())) > _TITLE_WIDTH:
                return _has_pager_name(node)
            return layout.weight(node) >= least or _has_pager_name(node)

        below = takewhile(lambda node: not _is_heading(node) and belongs(node), _after(last))
        above = takewhile(belongs, islice(first.preceding, _MAX_NODES_ABOVE))
        return cls(tuple(above)[::-1], tuple(islice(below, _MAX_NODES_BELOW)))


def is_shown(text: Text) -> bool:
    return not text.data.isspace() and getattr(text.parent, "tag", "") not in (*UNREAD, "option", "title")


def _after(element: Element) -> Iterable[Node]:
    for holder in (element, *element.ancestors):
        for sibling in holder.next_siblings:
            yield sibling
            yield from sibling.descendants


def _is_heading(node: Node) -> bool:
    return type(node) is Element and node.tag in ("h1", "h2", "h3", "h4") and not _has_pager_name(node)


def _has_pager_name(element: Element) -> bool:
    """Pagers are often marked up as menus. Their name, or that of their first child, tells them apart."""
    around = (*islice(element.iter_elements(), 1), element, *islice(elements_among(element.ancestors), 4))
    words = (word for each in around for word in (*words_in_names(each), (each.attr("aria-label") or "").lower()))
    return any(map(PAGER_NAME.fullmatch, words))
