"""Finds the next part of an article that runs over several pages."""

import re

from webharvest.extraction.automatic.lists.clicks import Clicks
from webharvest.extraction.automatic.lists.layout import Layout
from webharvest.extraction.automatic.lists.pager import NextPage, Pager
from webharvest.extraction.page.document import Document
from webharvest.web.urls import without_fragment

_PART_NUMBERS = (
    re.compile(r"[?&](?:\w*page(?:_?n\w*|index)?|p|pn|pg)=(\d{1,3})(?=&|$)", re.I),
    *(re.compile(rf"[-_/]{word}(\d{{1,3}})(?=(?:\.\w+)?/?(?:\?|$))", re.I) for word in ("", "p(?:age)?[-_/]?")),
)
_COMMENTS = re.compile(r"comment|cpage|reply", re.I)


def find_next_part(document: Document) -> NextPage | None:
    """A pager must lead there, and the URL must be this page's with a part's number. Else it is another article."""
    if document.kind != "html":
        return None
    clicks = Clicks(document)
    pager = Pager(Layout(document.tree), clicks)
    found = pager.next_page(())
    if not (found and found.url) or len(_COMMENTS.findall(found.url)) > len(_COMMENTS.findall(document.url)):
        return None
    here = without_fragment(document.url)
    for pattern in _PART_NUMBERS:
        rest, number = _split(found.url, pattern)
        if number in (1, 2) and rest == _plain(here):
            return found
        if number and _split(here, pattern) == (rest, number - 1):
            # Articles are numbered too. Only a part's pager leads back to the first part.
            ones = (link for link in document.select("a") if link.text.strip(" []\n\t") == "1")
            urls = filter(None, map(clicks.url, (*ones, *pager.marks)))
            leads_back = any(_plain(url) == rest or _split(url, pattern) == (rest, 1) for url in urls)
            is_written = found.element is not None and found.element.tag == "script"
            if number == 2 or is_written or "page" in found.url.lower() or leads_back:
                return found
    return None


def _split(url: str, pattern: re.Pattern[str]) -> tuple[str, int | None]:
    """The URL without its part's number, and that number."""
    if not (found := pattern.search(url)):
        return _plain(url), None
    return _plain(url[: found.start()] + url[found.end() :]), int(found[1])


def _plain(url: str) -> str:
    return re.sub(r"(?:index)?\.s?html?\b|[/?&]", "", url)
