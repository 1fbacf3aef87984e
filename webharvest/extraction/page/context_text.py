"""The text around a place in a page, at a cost that does not grow with the size of the page."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from propcache.api import cached_property

from webharvest.extraction.page.text import BREAK, UNREAD, Spans, pieces_of, text_of
from webharvest.web.dom import Element, Node

_CUT = "…"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SPACE = re.compile(r"\s+")
# Texts up to this long are cheap enough to read again for each element that holds them.
_SHORT = 2000
_FEW_PIECES = 100
# Elements nest, so reading each alone could take the page's size times its depth.
_READS_BEFORE_WHOLE_PAGE = 8

Span = tuple[int, int]


class ContextText:
    """An element's text in pieces. A place is the index of a piece, and a span is a slice of pieces."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self.spans: Spans = {}
        self._pieces = pieces_of(root, self.spans)
        self._offsets = [0, *accumulate(map(len, self._pieces))]

    def text(self, span: Span) -> str:
        return "".join(self._pieces[span[0] : span[1]])

    def length(self, span: Span) -> int:
        return self._offsets[span[1]] - self._offsets[span[0]]

    def excerpt(self, span: Span, place: int, limit: int) -> str:
        """At most `limit` characters of the span, around the place, with an ellipsis at each cut.

        Indentation does not use up the limit: in a span that is too long, each run of white space is one character.
        """
        if self.length(span) <= limit:
            return self.text(span)
        if self.length(span) <= _SHORT and span[1] - span[0] <= _FEW_PIECES:
            text, offsets = _squeezed(self._pieces[span[0] : span[1]])
            start, end, middle = 0, len(text), offsets[max(span[0], min(place, span[1])) - span[0]]
        else:
            text, offsets = self._squeezed
            start, end, middle = offsets[span[0]], offsets[span[1]], offsets[place]
        start += text[start : start + 1].isspace()
        end -= text[end - 1 : end].isspace()
        if end - start <= limit:
            return text[start:end]
        left = max(start, min(middle - limit // 2, end - limit))
        right = left + limit
        before, after = _CUT if left > start else "", _CUT if right < end else ""
        return before + text[left + len(before) : right - len(after)] + after

    def line_at(self, place: int, within: Span) -> Span:
        """The pieces between the BREAKs on either side of a place."""
        after = bisect_left(self._breaks, place)
        return max(within[0], self._breaks[after - 1] + 1), min(within[1], self._breaks[after])

    def words_in(self, start: int, end: int) -> Span | None:
        """The first and the last piece of a span that are more than white space, if any is."""
        first, last = bisect_left(self._with_words, start), bisect_left(self._with_words, end) - 1
        return (self._with_words[first], self._with_words[last]) if first <= last else None

    def images_in(self, span: Span) -> list[int]:
        """The places of the span's images, in order."""
        return self._images[bisect_left(self._images, span[0]) : bisect_right(self._images, span[1])]

    def in_heading(self, place: int) -> bool:
        return place in self._headings

    @cached_property
    def _breaks(self) -> list[int]:
        return [-1, *[place for place, piece in enumerate(self._pieces) if piece == BREAK], len(self._pieces)]

    @cached_property
    def _with_words(self) -> list[int]:
        return [place for place, piece in enumerate(self._pieces) if piece.strip()]

    @cached_property
    def _images(self) -> list[int]:
        return [self.spans[image][0] for image in self._root.iter_elements("img") if image in self.spans]

    @cached_property
    def _headings(self) -> set[int]:
        spans = (self.spans.get(heading, (0, 0)) for heading in self._root.iter_elements(_HEADINGS))
        return {place for span in spans for place in range(*span)}

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        return _squeezed(self._pieces)


def _squeezed(pieces: list[str]) -> tuple[str, list[int]]:
    """The text with one character for each run of white space, and the offset of each place in it."""
    kept: list[str] = []
    offsets = [0]
    gap = ""  # the white space since the last word, which the next piece may continue
    for piece in pieces:
        length = 0
        if words := piece.strip():
            gap += piece[: len(piece) - len(piece.lstrip())]
            kept.append(_squeeze(gap) + _SPACE.sub(lambda run: _squeeze(run[0]), words))
            gap, length = piece[len(piece.rstrip()) :], len(kept[-1])
        else:
            gap = _squeeze(gap + piece)
        offsets.append(offsets[-1] + length)
    return "".join(kept), offsets


def _squeeze(space: str) -> str:
    """The one character that `tidy` collapses as it would the whole run."""
    if BREAK in space:
        return BREAK
    return "\n" if "\n" in space and not space.strip(" \t\r\n") else space and " "


class ContextTexts:
    """The texts of one page's elements, each read a bounded number of times however they nest."""

    def __init__(self, page: Node) -> None:
        self._page = page
        self._short: dict[Node, str | None] = {}
        self._contexts: dict[Node, ContextText] = {}
        self._with_words: dict[Node, bool] = {}
        self._unread = [tag for tag in UNREAD if page.select_one(tag)]
        self._reads = 0

    def short_text(self, element: Node) -> str | None:
        """The element's raw text, or None for a long one, which must be read through `holding`."""
        if element in self._short:
            return self._short[element]
        if context := self._contexts.get(element):
            span = context.spans[element]
            text = context.text(span) if context.length(span) <= _SHORT else None
        elif len(text := text_of(element)) > _SHORT:
            text = None
        self._short[element] = text
        return text

    def excerpt(self, element: Node, limit: int, around: Element | None = None) -> str:
        """At most `limit` characters of the element's text, around one of its children or else from its start."""
        text = self.short_text(element)
        if text is not None and len(text) <= limit:
            return text
        context = self.holding(element)
        return context.excerpt(context.spans[element], context.spans[around or element][0], limit)

    def has_words(self, element: Node) -> bool:
        found = self._with_words.get(element)
        if found is None and element not in self._contexts:
            # The tree's own `text` is far quicker than a context, but includes scripts and the like.
            found = bool(element.text.strip())
            if found and self._unread and any(element.iter_elements(self._unread)):
                found = None
        if found is None:
            context = self.holding(element)
            found = context.words_in(*context.spans[element]) is not None
        self._with_words[element] = found
        return found

    def holding(self, element: Node) -> ContextText:
        """A context with spans for the element and its children."""
        while element not in self._contexts:
            self._reads += 1
            root = self._page if self._reads == _READS_BEFORE_WHOLE_PAGE else element
            context = ContextText(root)
            # The inside of an element such as <rt> is left out, so it has yet to be read.
            unread = set(root.iter_elements(self._unread)) if self._unread else ()
            self._contexts.update({inner: context for inner in context.spans if inner not in unread})
            self._contexts[root] = context
        return self._contexts[element]
