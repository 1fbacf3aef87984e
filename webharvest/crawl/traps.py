"""Recognises URL spaces that have no end.

A long chain of real pages must never be cut, so a page counts against its site only if it says nothing new.
"""

import re
from collections import Counter

from webharvest.crawl.scope import authority_of
from webharvest.extraction.document import Document
from webharvest.items import Image

MOST_SEGMENT_REPEATS = 4
MOST_COPIES = 25
MOST_EMPTY_DATES = 60
MOST_EMPTY_NUMBERS = 1000
# Nearer to a seed than this, a chain is too short to be worth a look.
_CHAIN_DEPTH = 8
_DEEP_PATH = 7
_MOST_REMEMBERED = 200_000

_NUMBER = re.compile(r"-?\d+")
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
        url = document.url
        if document.kind != "html" or not ("?" in url or depth >= _CHAIN_DEPTH or url.count("/") >= _DEEP_PATH):
            return [], ""
        text = " ".join([document.tree.text, *(image["url"] for image in images)])
        # A page may print its own session id.
        copy = text
        for value in _LONG_VALUE.findall(url)[-8:]:
            copy = copy.replace(value, "") if not value.isdigit() else copy
        if self._count(authority_of(url), copy) > MOST_COPIES:
            return new, f"endless URL space: over {MOST_COPIES} URLs gave this same page, so its links were left"
        shape = _NUMBER.sub("0", url)
        onward = [link for link in new if _NUMBER.sub("0", link) == shape] if depth >= _CHAIN_DEPTH else []
        if not onward:
            return [], ""
        dated = bool(_DATE.search(url))
        most = MOST_EMPTY_DATES if dated else MOST_EMPTY_NUMBERS
        if self._count(shape, _substance(text, url, dated)) > most:
            what = "dates" if dated else "numbers"
            return onward, f"endless URL space: over {most} pages differ only in their {what}, so the next was left"
        return [], ""

    def _count(self, *identity: object) -> int:
        if len(self._counts) > _MOST_REMEMBERED:
            self._counts.clear()
        key = hash(identity)
        self._counts[key] += 1
        return self._counts[key]


def _substance(text: str, url: str, dated: bool) -> frozenset[str]:
    """A page's words, less those that only say where in the sequence it is."""
    near = {abs(int(number[:18])) + step for number in _NUMBER.findall(url) for step in (-1, 0, 1)}
    if dated:
        near.update(range(32), range(1000, 3000))
        text = _CALENDAR_WORDS.sub(" ", text)
    return frozenset(word for word in _WORD.findall(text) if not (word.isdecimal() and int(word[:18]) in near))
