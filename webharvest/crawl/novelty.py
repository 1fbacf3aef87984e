"""Tells whether a page gave anything that the pages before it did not."""

import re
from collections.abc import Hashable, Iterable, Iterator
from datetime import date
from itertools import pairwise

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import BREAK, text_of
from webharvest.extraction.result import Extraction
from webharvest.template.model import Template
from webharvest.web.url_families import numbers_of
from webharvest.web.urls import is_image

# Less new text than this, in bytes, may be a teaser or a clock.
LONG_TEXT = 200
_MOST_REMEMBERED = 500_000

_WORD = re.compile(r"\w+(?:[.,]\d+)*")
# Counters, times and request ids.
_WITH_DIGITS = re.compile(r"(?<![A-Za-z])[A-Za-z]*+[0-9][0-9A-Za-z]*+")
_AROUND_CONTENT = "a, header, footer, nav, aside, [class*=foot], [id*=foot]"


class Novelty:
    """Remembers hashes of what pages gave. Forgetting them can only make a crawl go further."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def any_new(self, things: Iterable[Hashable]) -> bool:
        """Whether any of the things is new. From now on none of them is."""
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        before = len(self._seen)
        self._seen.update(map(hash, things))
        return len(self._seen) > before

    def has_new_text(self, document: Document, least: int) -> bool:
        """Whether the page has `least` bytes of new paragraphs, apart from numbers, links, header and footer."""
        if document.kind != "html":
            return self.any_new([_WITH_DIGITS.sub("", document.source)])
        blocks = [block for block in _blocks(text_of(document.tree)) if self.any_new([block])]
        if sum(len(block.encode(errors="replace")) for block in blocks) < least:
            return False
        around = {block for element in document.select(_AROUND_CONTENT) for block in _blocks(text_of(element))}
        blocks = [block for block in blocks if block and block not in around]
        if least < LONG_TEXT:
            return bool(blocks)
        # Known sentences in another order make a new paragraph, but few new pairs of words.
        pairs = (pair for block in blocks for pair in pairwise(["", *_WORD.findall(block)]))
        return sum(len(pair[1].encode(errors="replace")) + 1 for pair in pairs if self.any_new([pair])) >= least


def _blocks(text: str) -> list[str]:
    return [" ".join(block.split()) for block in _WITH_DIGITS.sub("", text).split(BREAK)]


def words_of(text: str) -> list[str]:
    """The words of a title or a link, without any that has a digit."""
    return _WORD.findall(_WITH_DIGITS.sub(" ", text))


def yield_of(found: Extraction, template: Template, dated_url: str | None) -> Iterator[Hashable]:
    """The page's records, images, files and the words of its title.

    On a calendar's page, whose URL is `dated_url`, the values that only give the page's date are left out.
    """
    volatile = {(table.name, column.name) for table in template.tables for column in table.columns if column.volatile}
    for record in found.records:
        values = [value for name, value in record.items() if name != "page_url" and (record.kind, name) not in volatile]
        yield record.kind, repr(_undated(values, dated_url) if dated_url else values)
    # A query after an image's name is there to defeat caches.
    yield from (url.partition("?")[0] if is_image(url) else url for url in (image["url"] for image in found.images))
    yield from found.document_urls
    yield from words_of(found.title)


def _undated(values: list[object], url: str) -> list[str]:
    parts = {part for number in numbers_of(url) for part in (number, number // 100, number // 10_000)}
    text = " ".join(str(value) for value in values if not isinstance(value, date))
    words = re.findall(r"[^\W\d]+|\d+(?:[.,]\d+)*", text)
    return [word for word in words if not (word.isdecimal() and (int(word[:18]) in parts or int(word[:18]) < 32))]
