"""A shop page as one text, with the element and the surroundings of each piece of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain, islice
from operator import itemgetter
from unicodedata import normalize

from msgspec import Struct

from webharvest.extraction.automatic.product import currencies, words
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import image_source
from webharvest.extraction.page.text import BLOCKS, BREAK, UNREAD, text_of, tidy
from webharvest.web.dom import Element, Node, Text

_SKIPPED = UNREAD | {"head", "svg", "select", "textarea", "noscript"}
_CENTS_NAME = re.compile(r"cent|decimal|fraction|penn|\bsup|minor")
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TITLES = "h1, h2, h3, [itemprop=name], [class*=name i], [class*=title i], [id*=name i], [id*=title i]"
_PICTURE_NAME = re.compile(r"(?:main|product|goods|item|landing) ?(?:image|img|photo|pic)")
MONEY = re.compile(rf"\d\s*(?:{currencies.SIGN})|(?:{currencies.SIGN}|￥)\s*\d")
# Japanese fonts draw the backslash as a yen sign.
_YEN = re.compile(r"\\(?=[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d+ ?[(（]税)")
_CONTROLS = "button, input[type=submit], input[type=button], input[type=image], a, [role=button], [onclick]"
_NAMING = ("id", "class", "itemprop", "name", "data-testid", "data-test", "data-qa", "data-hook", "data-price-type")
_MAX_TITLES = 400
# For any element but an <h1> to be the headline.
_MIN_FIT = 0.65
# In lines: how far a product's own box reaches from its headline.
_BOX_LINES = 25
_BUTTON_LINES = range(-80, 150)


class Piece(Struct, frozen=True):
    """One text node. `line` counts the page's blocks of text."""

    element: Element
    line: int
    struck: bool


class Layout:
    """`text` has a line for each block, in NFKC. `names` are what the page's head and data call the product."""

    def __init__(self, document: Document, names: Sequence[str]) -> None:
        self.document = document
        self._names = names
        self._starts: list[int] = []
        self._pieces: list[Piece] = []
        # The line at which each element begins.
        self.places: dict[Element, int] = {}
        # For each hidden element, the innermost one that hides it.
        self._hiders: dict[Element, Element] = {}
        self.text = self._read(document.tree)
        self._aside: dict[Element, bool] = {}

    def piece_at(self, offset: int) -> Piece:
        return self._pieces[max(bisect_right(self._starts, offset) - 1, 0)]

    def starts_piece(self, offset: int) -> bool:
        return self._starts[max(bisect_right(self._starts, offset) - 1, 0)] == offset

    def around(self, start: int, end: int) -> tuple[str, str]:
        """The text on the same line before and after a span, up to 60 characters each."""
        return self.text[max(start - 60, 0) : start].rpartition("\n")[2], self.text[end : end + 60].partition("\n")[0]

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def lines_near(self, distances: range) -> Iterator[tuple[int, int, str]]:
        """The number, offset and text of the lines at these distances from the headline, or else from the top."""
        for number in self._lines_at(distances):
            if number < len(self.lines):
                yield number, self._offsets[number], self.lines[number]

    def _lines_at(self, distances: range) -> range:
        origin = self._steps[self.places[self.headline]] if self.headline else 0
        return range(*(bisect_left(self._steps, origin + each) for each in (distances.start, distances.stop)))

    @cached_property
    def _steps(self) -> list[int]:
        """How far down the page each line is. Hidden lines, and short ones such as sizes and stars, count less."""
        shown = {piece.line for piece in self._pieces if not self.is_hidden(piece.element)}
        heights = (1 if len(line) > 3 and number in shown else 0.25 for number, line in enumerate([*self.lines, ""]))
        return [0, *map(int, accumulate(heights))]

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def picture(self) -> str | None:
        """The address of the image that is described with the product's name, or else named as its main picture."""
        for image in self.document.select("img"):
            is_named = _PICTURE_NAME.search(" ".join(map(name_of, islice(lineage(image), 3))))
            is_described = any(name_fit(image.attr("alt") or "", name) > 0.75 for name in self._names)
            if (is_named or is_described) and not self.is_aside(image) and (url := image_source(image, self.document)):
                return url
        return None

    @cached_property
    def headline(self) -> Element | None:
        """The element that shows the product's name."""
        marked = [*self.document.select("h1"), *self.document.select(_TITLES)[:_MAX_TITLES]]
        scores = {element: self._headline_score(element) for element in dict.fromkeys(marked)}
        if max(scores.values(), default=0) < 1:
            # Older shops write the name in any element.
            titles = " ".join(normalize("NFKC", name) for name in self._names)
            lines = (number for number, line in enumerate(self.lines) if len(line) > 5 and line[:12] in titles)
            others = (self.piece_at(self._offsets[number]).element for number in islice(lines, _MAX_TITLES))
            scores |= {element: self._headline_score(element) - 0.05 for element in others if element not in scores}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best is not None and scores[best] > 0.45 else None

    def _headline_score(self, element: Element) -> float:
        if element not in self.places or len(element.text) > 1500 or not element.text.strip():
            return 0
        fit, line = self.best_text(element)[0], self.places[element]
        if fit < _MIN_FIT and element.tag != "h1":
            return 0
        score = max(fit + 0.25, 0.5) if element.tag == "h1" else fit + 0.08 * (element.tag == "h2")
        score -= 0.25 * (element in self._hiders)
        score -= 0.3 * bool(element.closest("nav, a[href], [class*=crumb i], [class*=logo i], [id*=logo i]"))
        return score + 0.05 * bool(MONEY.search("\n".join(self.lines[line : line + _BOX_LINES])))

    def best_text(self, element: Element) -> tuple[float, str]:
        """The element's text or its first line, whichever fits the product's name better, after that fit."""
        raw = text_of(element).strip()
        texts = tidy(raw), tidy(raw.partition(BREAK)[0])
        return max(((name_fit(text, name), text) for text in texts for name in self._names), key=itemgetter(0))

    @cached_property
    def controls(self) -> list[Element]:
        """The visible buttons and links around the headline, in the page's order."""
        lines = self._lines_at(_BUTTON_LINES) if self.headline else range(len(self.lines) + 1)
        near = (each for each in self.document.select(_CONTROLS) if self.places.get(each, -1) in lines)
        return [each for each in near if not self.is_hidden(each)]

    @cached_property
    def buy_buttons(self) -> list[Element]:
        """The controls that put this page's product in a cart."""
        return [each for each in self.controls if _buys(each) and not self.is_aside(each)]

    def distance(self, line: int) -> int | None:
        """How many lines after the headline the line is; negative before it, and None without a headline."""
        return None if self.headline is None else self._steps[line] - self._steps[self.places[self.headline]]

    def is_hidden(self, element: Element) -> bool:
        """What hides the headline too is only waiting for the page's scripts."""
        return element in self._hiders and self._hiders[element] not in self._around_headline

    def is_around_headline(self, element: Element) -> bool:
        return element in self._around_headline

    def levels_to(self, element: Element) -> int:
        """How many elements there are from the headline out to the first that also holds this one."""
        return next((self._around_headline[each] for each in lineage(element) if each in self._around_headline), 0)

    def is_aside(self, element: Element) -> bool:
        """Whether the element is in a menu, a footer or a part about other products."""
        unknown = []
        for each in lineage(element):
            if each in self._aside or each in self._around_headline:
                break
            unknown.append(each)
        aside = self._aside.get(each, False)
        for each in reversed(unknown):
            aside = self._aside[each] = aside or self._is_other_region(each)
        return aside

    @cached_property
    def _around_headline(self) -> dict[Element, int]:
        elements = lineage(self.headline) if self.headline else self.document.select("html, body")
        return {element: level for level, element in enumerate(elements)}

    def _is_other_region(self, element: Element) -> bool:
        name = name_of(element)
        if element.tag == "nav" or words.ASIDE_NAME.search(name):
            return True
        if element.tag == "footer" or "footer" in name:
            # The product's own box can have a footer, with the price in it.
            return (
                self.headline is None or self.levels_to(element) > 3 or element.parent in self.document.select("body")
            )
        if not (link := _card_link(element)):
            return False
        # One of several cards, each with a picture, a price and a link to its own page.
        siblings = (_neighbour(element.previous_siblings), _neighbour(element.next_siblings))
        twins = (each for each in siblings if each is not None and _kind(each) == _kind(element))
        return any(_card_link(each) not in (None, link) for each in twins)

    def _read(self, root: Node) -> str:
        parts: list[str] = []
        size = line = 0
        last, gap = "", ""
        stack: list[tuple[Iterator[Node], Element | None, Element | None, bool]] = [(iter(root), None, None, False)]
        while stack:
            children, parent, hider, struck = stack[-1]
            node = next(children, None)
            if node is None:
                stack.pop()
                gap = "\n" if parent is not None and parent.tag in BLOCKS else gap
            elif type(node) is Element and (tag := node.tag) not in _SKIPPED:
                gap, style = "\n" if tag in BLOCKS else gap, node.attr("style") or ""
                is_hidden = node.attr("hidden") is not None or (style and _HIDDEN_STYLE.search(style))
                hider = node if is_hidden or _is_hidden_class(node.attr("class") or "") else hider
                if hider is not None:
                    self._hiders[node] = hider
                self.places[node] = line + (gap == "\n" and bool(last))
                struck = struck or tag in ("del", "s", "strike") or "line-through" in style
                stack.append((iter(node), node, hider, struck))
            elif type(node) is Text and parent is not None:
                data = node.data
                if not (text := data.strip() and " ".join(normalize("NFKC", _YEN.sub("¥", data)).split())):
                    gap = gap or " "
                    continue
                gap = _joint(last, gap or " " * data[0].isspace(), text, parent) if last else ""
                line += gap == "\n"
                self._starts.append(size + len(gap))
                self._pieces.append(Piece(parent, line, struck))
                parts += gap, text
                size, last, gap = size + len(gap) + len(text), text, " " * data[-1].isspace()
        return "".join(parts)


def lineage(element: Element) -> Iterator[Element]:
    """The element and those around it, innermost first."""
    yield element
    yield from (each for each in element.ancestors if type(each) is Element)


def name_of(element: Element) -> str:
    """The words of the element's id, classes and similar attributes, in lower case."""
    return _name(" ".join(filter(None, map(element.attr, _NAMING))))


@lru_cache(maxsize=4096)
def _name(written: str) -> str:
    return " ".join(_NAME_WORD.findall(written)).lower()


@lru_cache(maxsize=4096)
def _is_hidden_class(classes: str) -> bool:
    """A class such as `md:block` or `d-lg-flex` shows the element again on wide screens."""
    return bool(words.HIDDEN_NAME.search(classes)) and not re.search(r"(?:sm|md|lg|xl)[:-]", classes)


def label_of(control: Element) -> str:
    """The words on a button or link, or those that describe its picture."""
    if text := tidy(control.text):
        return text
    labels = map(control.attr, ("value", "alt", "aria-label", "title"))
    return next(filter(None, chain(labels, (image.attr("alt") for image in control.select("img")))), "")


def _buys(control: Element) -> bool:
    """Whether the control's words, its name, or the address or script that it calls put something in a cart."""
    if len(text := label_of(control)) > 200:
        return False
    name, form = name_of(control), control.closest("form") if control.attr("type") in ("submit", "image") else None
    action = (form and form.attr("action")) or control.attr("onclick") or control.attr("href") or ""
    said = words.BUY.search(text) if len(text) < 40 else None
    is_link = control.tag == "a" and not re.search("b(?:ut)?to?n", name)
    is_worded = said and (not is_link or len(text) < max(len(said[0]) + 5, 1.6 * len(said[0])))
    is_buying = is_worded or words.BUY_NAME.search(name) or words.BUY_ACTION.search(action)
    return bool(is_buying) and not words.LIST_BUTTON.search(text)


def _joint(before: str, gap: str, text: str, element: Element) -> str:
    """What stands between two text nodes. Cents in an element of their own are joined to the whole number."""
    if not (text[0].isdecimal() or text[0] in ".,"):
        return gap
    if before[-1].isdecimal() and re.match(r"[.,](?:\d\d?(?!\d)|$)", text):
        return ""
    is_whole = re.search(r"\d[.,]?$|^[.,]$", before[-2:]) and not re.search(r"[.,]\d\d?$", before[-3:])
    if is_whole and re.match(r"\d\d(?!\d|[.,]\d| ?%)", text):
        is_cents = element.tag == "sup" or _CENTS_NAME.search(name_of(element))
        if is_cents or (not gap and len(text) < 5):
            return "" if before[-1] in ".," else "," if re.search(r"\.\d{3}$", before) else "."
    # A tab keeps two numbers from being read as one.
    return "\t" if gap != "\n" and before[-1].isdecimal() and text[0].isdecimal() else gap


def name_fit(text: str, title: str) -> float:
    """From 0 to 1: how much of the text is in the title and, with less weight, the other way round."""
    own, other = _pairs(text), _pairs(title)
    return len(own & other) * (0.6 / len(own) + 0.4 / len(other)) if own and other else 0.0


@lru_cache(maxsize=64)
def _pairs(text: str) -> set[str]:
    letters = re.sub(r"\W+", "", normalize("NFKC", text[:600]).lower())
    return {letters[start : start + 2] for start in range(len(letters) - 1)}


def _neighbour(siblings: Iterator[Node]) -> Element | None:
    return next((each for each in siblings if type(each) is Element), None)


def _kind(element: Element) -> tuple[str, list[str]]:
    parts = (each.tag for each in element if type(each) is Element)
    return element.tag, (element.attr("class") or "").split()[:1] or list(islice(parts, 5))


def _card_link(element: Element) -> str | None:
    link = element if element.tag == "a" else element.select_one("a[href]:not([href^='#'], [href^=javascript])")
    if link is None or element.select_one("img, picture, h2, h3, h4, [style*=background]") is None:
        return None
    text = element.text
    has_price = (
        len(text) < 20_000
        and len(text.split()) < 120
        and (MONEY.search(text) or words.ON_REQUEST.search(text) or element.select_one("[class*=price i]"))
    )
    return link.attr("href") if has_price else None
