"""The best nearby description of an image."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import islice

from propcache.api import cached_property

from webharvest.extraction.page.context_text import ContextText, ContextTexts, Span
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.marked_captions import CREDIT, MARKED_LIMIT, MarkedCaptions, without_credit
from webharvest.extraction.page.text import BLOCKS, BREAK, UNREAD
from webharvest.web.dom import Element, Node, Text

_NEARBY_LIMIT = 300
_BRIEF_PIECES = 20
_LABELS = ("aria-labelledby", "aria-label", "aria-describedby", "title")
_LABEL_NAMES = frozenset(_LABELS)
_EMPTY_LABELS = frozenset({"", "image", "img", "photo", "picture", "图片", "画像"})
_MAX_REFERENCES = 8


class Captions:
    """Captions for the images of one page. What several images share is worked out once."""

    def __init__(self, document: Document, contexts: ContextTexts) -> None:
        self._document = document
        self._contexts = contexts
        self._marked = MarkedCaptions(document, contexts)
        self._wrappers: dict[Node, Node] = {}
        self._caption_cells: dict[Node, dict[Node, Node]] = {}
        self._shared: dict[Node, str | None] = {}
        self._layouts: dict[Node, tuple[ContextText, list[int]]] = {}

    def of(self, image: Element, parent: Node) -> tuple[str, str]:
        """The caption as raw text, and where it is from: figcaption, class, aria, title or nearby."""
        if text := self._marked.of_figure(image, parent):
            return text, "figcaption"
        if text := self._marked.beside(image):
            return text, "class"
        if label := self._label(image) or (type(parent) is Element and parent.tag == "a" and self._label(parent)):
            return label
        text = self._nearest_text(image, parent)
        if CREDIT.match(text):
            text = self._after_credit(image, parent) or text
        return without_credit(text), "nearby" if text else ""

    def _label(self, element: Element) -> tuple[str, str] | None:
        if _LABEL_NAMES.isdisjoint(element.attrs):
            return None
        for name in _LABELS:
            label = element.attr(name) or ""
            if name.endswith("by"):
                targets = filter(None, map(self._by_id.get, label.split()[:_MAX_REFERENCES])) if label else ()
                label = BREAK.join(self._contexts.excerpt(target, MARKED_LIMIT) for target in targets)
            if label.strip().lower() not in _EMPTY_LABELS:
                return label, name.partition("-")[0]
        return None

    @cached_property
    def _by_id(self) -> dict[str | None, Element]:
        return {element.attr("id"): element for element in reversed(self._document.select("[id]"))}

    def _nearest_text(self, image: Element, parent: Node) -> str:
        wrapper, holder = self._climb(image, parent)
        if holder is None:
            return ""
        if type(wrapper) is Element and wrapper.tag == "tr" and (cell := self._caption_cell(image, wrapper)):
            return self._contexts.excerpt(cell, _NEARBY_LIMIT)
        if holder not in self._shared:
            shared = self._shared[holder] = self._shared_text(holder)
            if not shared and (opening := self._opening_line(holder, wrapper)):
                return opening
        if shared := self._shared[holder]:
            return shared
        if holder not in self._layouts:
            context = self._contexts.holding(holder)
            self._layouts[holder] = context, context.images_in(context.spans[holder])
        context, places = self._layouts[holder]
        place = context.spans.get(image, context.spans[wrapper])[0]
        return context.excerpt(_nearest_line(context, context.spans[holder], place, places), place, _NEARBY_LIMIT)

    def _after_credit(self, image: Element, parent: Node) -> str | None:
        """A credit does not describe the image, but the line after it may, as on a product's card."""
        _, holder = self._climb(image, parent)
        for outer in (holder, *islice(holder.ancestors, 2)) if holder else ():
            siblings = islice(outer.next_siblings, _BRIEF_PIECES)
            if (after := self._first_with_words(siblings)) and not any(after.iter_elements("img")):
                lines = (self._contexts.short_text(after) or "").split(BREAK)
                if line := next((line for line in lines if line.strip() and not CREDIT.match(line)), None):
                    return line if _is_brief(line) else None
        return None

    def _climb(self, wrapper: Node, holder: Node | None) -> tuple[Node, Node | None]:
        """The outermost element around the image that has no text, and its parent, which has."""
        climbed = []
        while holder is not None and not self._contexts.has_words(holder):
            climbed.append(holder)
            wrapper = self._wrappers.get(holder, holder)
            holder = wrapper.parent
        for inner in climbed:
            self._wrappers[inner] = wrapper
        return wrapper, holder

    def _shared_text(self, holder: Node) -> str | None:
        """The holder's text if it is brief and needs no dividing: it is one piece, or all about one image."""
        pieces = list(islice(holder.stripped_strings, _BRIEF_PIECES + 1))
        if len(pieces) == 1:
            return pieces[0] if len(pieces[0]) <= _NEARBY_LIMIT else None
        if len(pieces) > _BRIEF_PIECES or any(islice(holder.iter_elements("img"), 1, 2)):
            return None
        text = self._contexts.short_text(holder)
        return text if text and _is_brief(text) else None

    def _opening_line(self, holder: Node, wrapper: Node) -> str | None:
        """The holder's first line, if the image comes before it. This saves reading the whole page for a logo."""
        if self._first_with_words(wrapper.previous_siblings):
            return None
        block, inner = None, self._first_with_words(holder)
        while type(inner) is Element and inner.tag in BLOCKS:
            block, inner = inner, self._first_with_words(inner)
        text = self._contexts.short_text(block) if block else None
        line = next(filter(str.strip, text.split(BREAK)), "") if text else ""
        return line if len(line) <= _NEARBY_LIMIT else None

    def _first_with_words(self, nodes: Iterable[Node]) -> Node | None:
        for node in nodes:
            if type(node) is Element:
                if node.tag not in UNREAD and self._contexts.has_words(node):
                    return node
            elif type(node) is Text and node.data.strip():
                return node
        return None

    def _caption_cell(self, image: Element, row: Element) -> Node | None:
        """A gallery laid out as a table has a row of images, and their captions in the row below or else above."""
        if row not in self._caption_cells:
            self._caption_cells[row] = self._cells_beside(row)
        cells = self._caption_cells[row]
        return next((cells[outer] for outer in image.ancestors if outer in cells), None) if cells else None

    def _cells_beside(self, row: Element) -> dict[Node, Node]:
        """For each cell of the row, the one in its column that has its caption; failing that, the whole row."""
        cells = _cells(row)
        for siblings in (row.next_siblings, row.previous_siblings):
            other = first_element(siblings)
            if other and self._contexts.has_words(other) and len(others := _cells(other)) == len(cells) > 1:
                captions = [cell if self._contexts.has_words(cell) else other for cell in others]
                return dict(zip(cells, captions, strict=True))
        return {}


def first_element(nodes: Iterable[Node]) -> Element | None:
    return next((node for node in nodes if type(node) is Element), None)


def _cells(row: Element) -> list[Node]:
    return [cell for cell in row if type(cell) is Element]


def _is_brief(text: str) -> bool:
    return len(text) <= _NEARBY_LIMIT or len(" ".join(text.split())) <= _NEARBY_LIMIT


def _nearest_line(context: ContextText, holder: Span, place: int, images: list[int]) -> Span:
    """The line of the holder's text that belongs to the image at `place`. `images` are the places of all its images."""
    start, end = line = context.line_at(place, holder)
    if context.words_in(start, end):
        return _own_part(context, line, place, images)
    before, after = context.words_in(holder[0], place), context.words_in(place, holder[1])
    if not (before and after):
        return context.line_at(before[1] if before else after[0] if after else place, holder)
    above, below = context.line_at(before[1], holder), context.line_at(after[0], holder)
    # A run of images and captions shows its order by what it begins and ends with.
    begins_with_text, ends_with_text = before[0] < min(images[:1] or [place]), after[1] >= max(images[-1:] or [place])
    if begins_with_text != ends_with_text:
        return above if begins_with_text else below
    introduced = context.text((before[1], before[1] + 1)).rstrip().endswith((":", "："))
    section_ends = context.in_heading(after[0]) and not context.in_heading(before[1])
    return above if introduced or section_ends else below


def _own_part(context: ContextText, line: Span, place: int, images: list[int]) -> Span:
    """In a line of images that are each followed by a label, the image's own label. Otherwise the whole line."""
    first, following = bisect_left(images, line[0]), bisect_right(images, place)
    if first >= following or context.words_in(line[0], images[first]):
        return line
    end = min([line[1], *images[following : following + 1]])
    return (place, end) if context.words_in(place, end) else line
