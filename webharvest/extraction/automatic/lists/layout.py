"""Where the elements of a page stand, and which part of the page they belong to."""

import re
from collections.abc import Iterator
from functools import lru_cache

from webharvest.web.dom import Element, Node

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_MENU_TAGS = frozenset({"nav", "footer", "select"})
_MENU_WORDS = re.compile(
    r"(?:sub|top|main|side|left|mega|g|global|drop)?(?:nav|navi|navbar|navigation|menu)s?|foot(?:er)?"
    r"|breadcrumbs?|crumbs?"
    r"|dropdown|friend(?:link)?s?|yqlj|blogroll|copyright|tagcloud|share|social|cookie|sitemap|language|topbar"
)
_SIDE_WORDS = re.compile(
    r"a?side(?:bar)?|widget|related|recommend(?:ed)?|hot|popular|rank(?:ing)?|header|banner|slider?|slides|swiper"
    r"|carousel"
    r"|ticker|marquee|filters?|facets?|comments?|tags|pickup"
)
MENU_WEIGHT = 0.12
SIDE_WEIGHT = 0.35


def parent_of(element: Element) -> Element | None:
    parent = element.parent
    return parent if type(parent) is Element else None


def elements_among(nodes: Iterator[Node]) -> Iterator[Element]:
    return (node for node in nodes if type(node) is Element)


def width(text: str) -> int:
    """The length as shown: a Chinese or Japanese character takes two places."""
    return len(text) if text.isascii() else len(text) + sum(character > "\u2e7f" for character in text)


def words_in_names(element: Element) -> tuple[str, ...]:
    """The words of the element's class and id, in lower case."""
    return _words(f"{element.attr('class') or ''} {element.attr('id') or ''}")


@lru_cache(maxsize=4096)
def _words(names: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(names))


@lru_cache(maxsize=4096)
def _named_weight(names: str) -> float:
    # `has-sidebar` and `category-hot` describe the content, not the place.
    kept = (name for name in names.split() if not re.match(r"(?:has|with|no|is|category|tag)[-_]", name))
    words = _words(" ".join(kept))
    if any(map(_MENU_WORDS.fullmatch, words)):
        return MENU_WEIGHT
    return SIDE_WEIGHT if any(map(_SIDE_WORDS.fullmatch, words)) else 1.0


class Layout:
    """The elements under one root, numbered in the order of the source."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.order = {element: number for number, element in enumerate(root.iter_elements())}
        self._ends: dict[Element, int] = {}
        self._weights: dict[Element, float] = {}

    def end(self, element: Element) -> int:
        """The number of the first element after this one and all that it holds."""
        if element not in self._ends:
            following = next(elements_among(element.next_siblings), None)
            if following is not None:
                self._ends[element] = self.order.get(following, len(self.order))
            else:
                parent = parent_of(element)
                self._ends[element] = len(self.order) if parent not in self.order else self.end(parent)
        return self._ends[element]

    def size(self, element: Element) -> int:
        return self.end(element) - self.order.get(element, 0)

    def weight(self, element: Element | None) -> float:
        """How much a link here counts: 1 in the content, less in a side column, and least in a menu or footer."""
        if element is None or element.tag in ("body", "html", "main"):
            return 1.0
        if element not in self._weights:
            if element.tag in _MENU_TAGS or element.attr("role") in ("navigation", "menu", "contentinfo"):
                own = MENU_WEIGHT
            elif element.tag in ("aside", "header", "marquee"):
                own = SIDE_WEIGHT
            else:
                own = _named_weight(f"{element.attr('class') or ''} {element.attr('id') or ''}")
            if element.tag not in _MENU_TAGS and self.size(element) > (0.7 if own == MENU_WEIGHT else 0.4) * len(
                self.order
            ):
                own = 1.0  # it wraps the content, whatever its name says
            self._weights[element] = min(own, self.weight(parent_of(element)))
        return self._weights[element]
