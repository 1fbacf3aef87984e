"""The page numbers in a pager's labels and in URLs."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from webharvest.values.characters import plain
from webharvest.web.dom import Element, Node, Text

PAGE_NUMBER = re.compile(
    r"(?:[?&;](?:\w*page\w*|p|pg|pn|pno|seite|pagina)=|/(?:page|seite|pagina|p)[-_/]?|(?:index|list|default)[-_]?)(\d{1,6})(?=$|[&/.])",
    re.I,
)
SECOND_FILE = re.compile(r"(?<![^/])2\.s?html?$")
NUMBER = re.compile(r"\W*(?:page |第)?(\d{1,6})(?: ?[页頁]|ページ目?)?\W*")
_RANGE = re.compile(r"\W*(\d{0,5}1) ?[-–~〜] ?(\d{1,6}) ?[件条]?\W*")


def pages_ahead(url: str | None, here: str) -> int | None:
    """By how many pages the URL is ahead of the one `here`, if both tell."""
    if url is None or not (found := PAGE_NUMBER.search(url)):
        second = SECOND_FILE.search(url or "")
        return 1 if second and second.string[: second.start()] == re.sub(r"index\.\w+$", "", here) else None
    number, rest = int(found[1]), without_number(url)
    own = PAGE_NUMBER.search(here)
    if own and rest == without_number(here):
        return number - int(own[1])
    # The first page has no number, and the second is 1 or 2.
    is_same = rest == without_number(here) or url.partition("?")[0] == here
    if not own and is_same and number > 1:
        return number - 1
    return None


def span_of(text: str) -> tuple[int, int] | None:
    """The first and last number that a label such as `3`, `第三页` or `21-30` stands for."""
    text = plain(text).strip().lower()
    if found := NUMBER.fullmatch(text):
        return int(found[1]), int(found[1])
    if (found := _RANGE.fullmatch(text)) and int(found[1]) <= int(found[2]):
        return int(found[1]), int(found[2])
    found = re.fullmatch(r"第([一二三四五六七八九十])[页頁]", text)
    return span_of(str("一二三四五六七八九十".index(found[1]) + 1)) if found else None


def numbers_before(element: Element) -> Iterator[tuple[Node, int]]:
    """The numbers that directly precede the element, nearest first."""
    for node in islice(element.preceding, 40):
        if (
            type(node) is Text
            and re.search(r"\w", node.data)
            and not re.fullmatch(r"\W*(?:page|current|\(current\))\W*", node.data, re.I)
        ):
            if not (found := re.search(r"(?<![\d/.:-])(?:\d*1-)?(\d{1,6})件?\W*$", node.data.rstrip()[-40:])):
                return
            yield node, int(found[1])


def lowered(url: str, number: int) -> str | None:
    """The URL with the number before this one in place of its last number, if that is this one."""
    found = re.fullmatch(rf"(.*/.*\D|.*/){number}(\D*)", url)
    return found and f"{found[1]}{number - 1}{found[2]}"


def without_number(url: str) -> str:
    address = PAGE_NUMBER.sub("", unquote(url).partition("://")[2].removeprefix("www."), count=1)
    return re.sub(r"(?:index|default)?\.\w{3,5}\b|\W", "", address[address.find("/") :] if "/" in address else "")
