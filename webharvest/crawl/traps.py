"""Recognises URL spaces that have no end.

A long chain of real pages must never be cut, so a page counts against its site only if it has nothing new.
"""

import re
from collections import Counter

from webharvest.extraction.page.document import Document
from webharvest.items import Image

MOST_SEGMENT_REPEATS = 4
MOST_COPIES = 25
MOST_NESTED_COPIES = 3
MOST_EMPTY_DATES = 60
MOST_EMPTY_NUMBERS = 1000
# Nearer to a seed than this, chains of pages are not checked.
_CHAIN_DEPTH = 8
_MOST_REMEMBERED = 200_000

_NUMBER = re.compile(r"-?\d+")
_TOKEN = re.compile(r"[0-9A-Za-z]{20,}")
_LONG_VALUE = re.compile(r"[=/]([\w-]{8,})")
_YEAR, _MONTH = r"(?<!\d)[12]\d{3}", r"(?:0?[1-9]|1[0-2])"
_DATE = re.compile(rf"{_YEAR}(?:\D{{1,8}}{_MONTH}|[01]\d(?:[0-3]\d)?)(?!\d)|(?i:year|month|week|date|cal)\w*[=/]-?\d")
_CALENDAR_WORDS = re.compile(
    r"(?i)\b(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b"
    r"|[月火水木金土日年一二三四五六七八九十曜星期周]"
)
_WORD = re.compile(r"[^\W\d]+|\d+(?:[.,]\d+)*")


def repeats_itself(url: str) -> str | None:
    """The reason to refuse a URL that relative links have grown, if they have."""
    if url.count("/") + url.count("&") <= MOST_SEGMENT_REPEATS + 2:
        return None
    parts = Counter(part for part in re.split(r"[/?&]", url) if part and not part.isdigit())
    part, count = parts.most_common(1)[0]
    # Single characters are how some sites spread their files over folders.
    if count > MOST_SEGMENT_REPEATS * (1 if len(part) > 1 else 3):
        return f'endless URL space: "{part[:60]}" repeats {count} times'
    return None


class Traps:
    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def cut(self, document: Document, images: list[Image], depth: int, new: list[str]) -> tuple[list[str], str]:
        """Those of a page's `new` links that lead on for ever, and why."""
        if document.kind != "html" or document.url.startswith("file:"):
            return [], ""
        if self._is_copy(document, images):
            return new, f"endless URL space: over {MOST_COPIES} URLs gave this same page, so its links were left"
        if inward := self._recursion(document, new):
            return inward, "endless URL space: this same page is in the folders above, so links further in were left"
        return self._empty_chain(document, images, new) if depth >= _CHAIN_DEPTH else ([], "")

    def _is_copy(self, document: Document, images: list[Image]) -> bool:
        """One page under ever new session ids. A site's mirrors and versions differ in their paths, and are safe."""
        path, _, query = document.url.partition("?")
        place = _TOKEN.sub("", path)
        if not query and place == path:
            return False
        text = _text(document, images)
        # A page may print its own session id.
        for value in _LONG_VALUE.findall(document.url)[-8:]:
            text = text if value.isdigit() else text.replace(value, "")
        return self._count(place, text) > MOST_COPIES

    def _recursion(self, document: Document, new: list[str]) -> list[str]:
        """A server that gives one page for any path makes its relative links grow."""
        folder = document.url.partition("?")[0].rpartition("/")[0]
        start = len(folder) + 1
        inward = [url for url in new if url.find("/", start) > 0 and url.startswith(folder + "/")]
        if not inward:
            return []
        content = hash(document.source)
        self._count(folder, content)
        above = (folder[:end] for end, character in enumerate(folder) if character == "/")
        return inward if sum(hash((outer, content)) in self._counts for outer in above) >= MOST_NESTED_COPIES else []

    def _empty_chain(self, document: Document, images: list[Image], new: list[str]) -> tuple[list[str], str]:
        url = document.url
        shape = _NUMBER.sub("0", url)
        following = [link for link in new if _NUMBER.sub("0", link) == shape]
        dated = bool(following and _DATE.search(url))
        most = MOST_EMPTY_DATES if dated else MOST_EMPTY_NUMBERS
        if not following or self._count(shape, _content_words(_text(document, images), url, dated)) <= most:
            return [], ""
        what = "dates" if dated else "numbers"
        return following, f"endless URL space: over {most} pages differ only in their {what}, so the next was left"

    def _count(self, *identity: object) -> int:
        if len(self._counts) > _MOST_REMEMBERED:
            self._counts.clear()
        key = hash(identity)
        self._counts[key] += 1
        return self._counts[key]


def _text(document: Document, images: list[Image]) -> str:
    return " ".join([document.tree.text, *(image["url"] for image in images)])


def _content_words(text: str, url: str, dated: bool) -> frozenset[str]:
    """A page's words, less those that only say where in the sequence it is."""
    near = {abs(int(number[:18])) + step for number in _NUMBER.findall(url) for step in (-1, 0, 1)}
    if dated:
        near.update(range(32), range(1000, 3000))
        text = _CALENDAR_WORDS.sub(" ", text)
    return frozenset(word for word in _WORD.findall(text) if not (word.isdecimal() and int(word[:18]) in near))
