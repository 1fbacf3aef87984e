"""Writes a locator for the link to a list's next page, which the list detection finds."""

import re
from collections.abc import Iterator

from webharvest.extraction.automatic.lists.pager import NextPage
from webharvest.extraction.records import matches
from webharvest.learning.evaluation import Scope
from webharvest.learning.paths import naming_steps, paths_to
from webharvest.learning.selector_candidates import Hints, literal, words_of
from webharvest.learning.tree import lineage, shown
from webharvest.web.dom import Element

_HINTS = Hints("next")


def next_link(scope: Scope) -> dict[str, str] | None:
    """A selector that finds only the next-page link, or else `from="next"`. None if no request leads to a next page."""
    page = scope.evaluator.listing.next_page or _likely_link(scope)
    if page is None or not (page.url or page.submission):
        return None
    for locator in _selectors(page.element) if page.url and page.element is not None else ():
        urls = (next(matches.addresses(match, scope.document), "") for match in scope.at(None).locate(locator))
        if {url.partition("#")[0] for url in urls} == {page.url}:
            return locator
    return {"from": "next"} if scope.evaluator.listing.next_page else None


def _likely_link(scope: Scope) -> NextPage | None:
    """A link with less evidence than the detection needs. That is enough here, since the user sees the result."""
    for link in scope.document.select("a[href]"):
        before = link.previous_sibling
        is_arrow = shown(link) in (">", "›", "→") and before is not None and shown(before).isdecimal()
        is_named = len(shown(link)) < 3 and link.matches("[rel~=next], .next, .next > a")
        url = next(matches.addresses(link, scope.document), "").partition("#")[0] if is_arrow or is_named else ""
        if url and url != scope.document.url:
            return NextPage(link, url)
    return None


def _selectors(link: Element) -> Iterator[dict[str, str]]:
    """Never by position or by a page number: on other pages, another link has those."""
    if "next" in (link.attr("rel") or "").split():
        yield {"css": f"{link.tag}[rel~=next]"}
    # Only a name of the link's, or of an element around it alone: `#__next` holds a whole page.
    own = (each for each in lineage(link)[:3] if len(each.select("a")) <= 1)
    names = [step.css for each in own for step in naming_steps(each, _HINTS) if "next" in words_of(step.css or "")]
    for selector in sorted(paths_to(link, None, _HINTS), key=lambda each: each.cost) if names else ():
        if selector.basis == "name" and any(name and name in (selector.css or "") for name in names):
            yield selector.attributes
    if link.tag == "a" and shown(link) and not re.search(r"\d", shown(link)):
        text = re.sub(r"[ \t\r\n]+", " ", link.text).strip(" ")
        yield {"xpath": f"//a[normalize-space()={literal(text)}]"}
