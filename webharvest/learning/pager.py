"""Finds the link to a list's next page."""

import re
from collections.abc import Iterator, Sequence

from webharvest.extraction.records import matches
from webharvest.learning.evaluation import Scope
from webharvest.learning.occurrences import folded
from webharvest.learning.paths import naming_steps, paths_to
from webharvest.learning.selector_candidates import Hints, literal, words_of
from webharvest.learning.tree import children_of, classes_of, lineage, parent_of, shown, tag_of
from webharvest.web.dom import Element

_WORDS = (
    r"next(?:page|results?)?|older(?:posts|entries)?|[下后後]一?[页頁]|次(?:のページ|ページ|頁|の\d+件)?へ?(?:進む)?|다음"
    r"|weiter|nächste(?:seite)?|(?:page)?suivante?|siguiente|próxim[ao]|successiv[ao]|volgende|далее|следующая"
)
_NEXT = re.compile(rf"\W*(?:{_WORDS})\d*\W*")
_HINTS = Hints("next")
_ARROWS = (">", "›", "→", "▶", "»", ">>", "≫")


def next_link(scope: Scope, rows: Sequence[Element]) -> dict[str, str] | None:
    """A locator that finds only the next-page link, which is outside the rows; None if there is no such link."""
    inside = set(rows)
    links = [
        link
        for link in scope.document.select("a[href], link[rel~=next][href]")
        if _address(link, scope) not in (None, scope.document.url) and inside.isdisjoint(lineage(link))
    ]
    for link, locator in _proposals(links):
        if {_address(match, scope) for match in scope.elements(locator)} == {_address(link, scope)}:
            return locator
    return None


def _address(link: Element, scope: Scope) -> str | None:
    url = next(matches.addresses(link, scope.document), None)
    return url and url.partition("#")[0]


def _proposals(links: list[Element]) -> Iterator[tuple[Element, dict[str, str]]]:
    """Never by position alone: on the last page another link stands in the same place."""
    for link in links:
        if "next" in (link.attr("rel") or "").split():
            yield link, {"css": f"{link.tag}[rel~=next]"}
    for link in links:
        if _NEXT.fullmatch(folded(shown(link))):
            yield from _by_name(link)
            yield from _by_text(link)
    for link in links:
        for element in (link, *link.select("img")):
            for name in ("aria-label", "title", "alt"):
                if _NEXT.fullmatch(folded(value := element.attr(name) or "")):
                    test = f"@{name}={literal(value)}"
                    yield link, {"xpath": f"//a[{test}]" if element == link else f"//a[.//img[{test}]]"}
    for link in links:
        if len(shown(link)) < 3:
            yield from _by_name(link)
    numbered = [link for link in links if shown(link).isdecimal()]
    pagers = {element for link in numbered for element in lineage(link)[1:3]}
    for arrow in _ARROWS:
        for link in links:
            if shown(link) == arrow and not pagers.isdisjoint(lineage(link)[1:3]):
                yield from _by_text(link)
    for link in numbered:
        yield from _after_current(link)


def _by_name(link: Element) -> Iterator[tuple[Element, dict[str, str]]]:
    """By a name of the link's, or of an element around it alone: `#__next` holds a whole page."""
    own = (each for each in lineage(link)[:3] if len(each.select("a")) <= 1)
    names = [
        mark.css for each in own for mark in naming_steps(each, _HINTS) if mark.css and "next" in words_of(mark.css)
    ]
    for selector in sorted(paths_to(link, None, _HINTS), key=lambda each: each.cost) if names else ():
        if selector.basis == "name" and any(name in (selector.css or "") for name in names):
            yield link, selector.attributes


def _by_text(link: Element) -> Iterator[tuple[Element, dict[str, str]]]:
    test = "[normalize-space()={}]".format(literal(re.sub(r"[ \t\r\n]+", " ", link.text).strip(" ")))
    yield link, {"xpath": f"//a{test}"}
    for selector in sorted(paths_to(link, None, Hints("pager pagination")), key=lambda each: each.cost)[:5]:
        yield link, {"xpath": selector.xpath + test}


def _after_current(link: Element) -> Iterator[tuple[Element, dict[str, str]]]:
    """In a pager of numbers alone, the one after the number that is marked as this page's."""
    for item in (each for each in lineage(link)[:2] if each.tag != "td"):  # those are a calendar's days
        siblings = children_of(parent_of(item))
        place = siblings.index(item) if item in siblings else 0
        if not place or shown(current := siblings[place - 1]) != str(int(shown(link)) - 1):
            continue
        tests = [f"[contains(@class, {literal(name)})]" for name in classes_of(current) if name not in classes_of(item)]
        tests += [""] * (current.tag != item.tag) + ["[not(.//a)]"] * (item != link and not current.select("a"))
        pagers = sorted(paths_to(lineage(item)[1], None, Hints("pager pagination")), key=lambda each: each.cost)
        for test in tests:
            for selector in pagers[:3]:
                yield link, {"xpath": f"{selector.xpath}/{tag_of(current)}{test}/following-sibling::{tag_of(item)}[1]"}
