"""Numbers a page's elements, and ties each to its stretch of the source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from webharvest.errors import ArgumentError
from webharvest.extraction.page.document import Document
from webharvest.web import dom
from webharvest.web.dom import Element

Span = tuple[int, int]


class Outline:
    """Spans count the characters of `source`, whose line breaks are all LF."""

    def __init__(self, document: Document) -> None:
        self.source = re.sub(r"\r\n?", "\n", document.source)
        self.length = len(self.source)
        self._dropped = [found.start() for found in re.finditer("\r\n", document.source)]
        self.elements: list[Element] = document.tree.select("*") if document.kind == "html" else []
        self.numbers = {element: number for number, element in enumerate(self.elements)}
        self.spans = self._locate() if self.elements else {}
        self._starts = sorted((span[0], number) for number, span in self.spans.items())

    def element(self, number: int) -> Element:
        if not 0 <= number < len(self.elements):
            raise ArgumentError(f"the page has no element {number}")
        return self.elements[number]

    def span_of(self, written: Span) -> Span:
        """The span of a stretch of the document's own source."""
        start, end = (offset - bisect_left(self._dropped, offset) for offset in written)
        return start, end

    def around(self, span: Span) -> int | None:
        """The number of the innermost element that holds the span."""
        if not (index := bisect_right(self._starts, (span[0], len(self.elements)))):
            return None
        element = self.elements[self._starts[index - 1][1]]
        for outer in (element, *element.ancestors):
            if isinstance(outer, Element) and self.spans.get(self.numbers[outer], (0, 0))[1] >= span[1]:
                return self.numbers[outer]
        return None

    def occurrences(self, text: str, within: Span) -> Iterator[Span]:
        start, limit = within
        while (start := self.source.find(text, start, limit)) >= 0:
            yield start, start + len(text)
            start += len(text)

    def is_text(self, span: Span) -> bool:
        """Whether the span begins outside any tag."""
        return self.source.rfind("<", 0, span[0]) < self.source.rfind(">", 0, span[0])

    def _locate(self) -> dict[int, Span]:
        """A crawl's tree keeps no positions, so they come from a second parse."""
        twins = dom.parse(self.source, source_locations=True).select("*")
        if [twin.tag for twin in twins] != [element.tag for element in self.elements]:
            # XHTML is mended before it is parsed, and its tree may have another shape than its source.
            return {}
        spans: dict[int, Span] = {}
        # An element without an end tag ends where the next one outside it begins, or else with its parent.
        limits: dict[object, int] = {}
        for number, twin in enumerate(twins):
            limit = limits.get(twin.parent, len(self.source))
            location = twin.source_location
            if location and location.end_tag:
                limit = location.end_tag.start_offset
                end = location.end_tag.end_offset
            elif location and not twin.children:
                end = location.start_tag.end_offset
            else:
                siblings = (other.source_location for other in twin.next_siblings if isinstance(other, Element))
                end = limit = after.start_tag.start_offset if (after := next(siblings, None)) else limit
            limits[twin] = limit
            if location:
                spans[number] = location.start_tag.start_offset, max(end, location.start_tag.end_offset)
        return spans
