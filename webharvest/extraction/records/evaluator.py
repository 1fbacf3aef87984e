"""Applies locators to one document, and keeps what went wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from jmespath.exceptions import JMESPathError
from lxml import etree

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import StructuredData
from webharvest.extraction.page.text import Whitespace, tidy
from webharvest.extraction.page.xml_tree import parse_xml
from webharvest.extraction.records import matches
from webharvest.extraction.records.labels import Labels
from webharvest.extraction.records.matches import Capture, Json, Match, XmlElement
from webharvest.extraction.records.pattern_rows import match_rows
from webharvest.template.locators import Locator
from webharvest.template.patterns import Pattern, RegexMatch
from webharvest.template.selectors import Selector
from webharvest.web import dom
from webharvest.web.dom import Element

# How much of a locator's result is needed: the first hit, all of them, or all of them as the rows of a list.
FIRST, ALL, ROWS = range(3)


@dataclass(frozen=True, slots=True)
class Attempt:
    """One rule applied to one scope. `locator` is the one that gave the matches."""

    rule: Any
    scope: Match
    locator: Locator | None
    matches: list[Match]
    value: Any = None


def clip(text: str, length: int = 100) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


class Evaluator:
    """One pass over a document. With a list as `attempts`, every rule's attempts are added to it."""

    def __init__(
        self, document: Document, whitespace: Whitespace = "collapse", attempts: list[Attempt] | None = None
    ) -> None:
        self.document = document
        self.whitespace = whitespace
        self.attempts = attempts
        self.problems: list[str] = []
        # A runaway pattern is not run again for the page's other rows.
        self._stopped: set[int] = set()
        self._rows: list[Match] = []
        self._page_wide: dict[int, bool] = {}
        # What is the same for all rows is looked for once. Holding the locators keeps their ids from being reused.
        self._shared: dict[tuple[int, int, str], tuple[Locator, Locator, list[Match]]] = {}

    @cached_property
    def xml(self) -> XmlElement:
        return parse_xml(self.document.source)

    @cached_property
    def json(self) -> Json | None:
        return matches.parse_json(self.document.source)

    @cached_property
    def structured(self) -> StructuredData:
        return StructuredData(self.document)

    @cached_property
    def labels(self) -> Labels:
        return Labels()

    @cached_property
    def main(self) -> Element | None:
        return self.document.tree.main_content() if self.document.kind == "html" else None

    def report(self, problem: str) -> None:
        self.problems.append(problem)

    def matches(self, rule: Any, scope: Match, what: str, need: int = ROWS) -> list[Match]:
        """The matches of the first of the rule's locators that has any. `what` names the rule in problems."""
        found: list[Match] = []
        for locator in rule.locators:
            if found := self.locate(locator, scope, what, need):
                break
        else:
            self.hint(rule.locators, scope, what)
        if need == ROWS:
            self._rows += found
        if self.attempts is not None:
            self.attempts.append(Attempt(rule, scope, locator if found else None, found))
        return found

    def hint(self, locators: tuple[Locator, ...], scope: Match, what: str) -> None:
        """Reports a selector that misses only because it was written from the page's source."""
        for locator in locators:
            written = locator.selector
            repaired = written.with_tbody if written else None
            if written and repaired and self.select(repaired, scope) and not self.select(written, scope):
                remedy = f'browsers put rows in a tbody, so write "{repaired.written}"'
                self.report(f"{what}: {locator.written} matches nothing; {remedy}")

    def locate(self, locator: Locator, scope: Match, what: str, need: int = ALL, name: str = "") -> list[Match]:
        """A pattern's group called `name`, if it has one, is its value."""
        if locator.origin:
            return self._from_origin(locator, locator.origin, what, need, name)
        if self._stopped and id(locator) in self._stopped:
            return []
        try:
            if locator.json:
                return self._with_json(locator, scope, what, need, name)
            if locator.selector and not (locator.pattern or locator.label):
                return self.select(locator.selector, scope, need)
            found = self.narrow(locator, scope, ALL if locator.pattern else need)
            if locator.dropped:
                found = [matches.without(hit, locator.dropped) if type(hit) is Element else hit for hit in found]
            return self._match(locator.pattern, found, what, need, name) if locator.pattern else found
        except TimeoutError:
            self.stop(locator, what, clip(locator.written))
        except (JMESPathError, etree.XPathError, ValueError, TypeError) as error:
            self._stopped.add(id(locator))
            self.report(f"{what}: {clip(locator.written)} cannot be applied to this page ({clip(str(error))})")
        return []

    def _from_origin(self, locator: Locator, origin: str, what: str, need: int, name: str) -> list[Match]:
        if (key := (id(locator), need, name)) not in self._shared:
            start, rest = self.origin(origin), replace(locator, origin=None)
            self._shared[key] = locator, rest, [] if start is None else self.locate(rest, start, what, need, name)
            if self.is_stopped(rest):
                self._stopped.add(id(locator))
        return self._shared[key][2]

    def stop(self, part: object, what: str, written: str) -> None:
        self._stopped.add(id(part))
        self.report(f"{what}: {written} timed out; narrow it with a selector, or replace .*? by [^<]*")

    def is_stopped(self, part: object) -> bool:
        return id(part) in self._stopped

    def origin(self, name: str) -> Match:
        return self.document if name == "page" else self.main if name == "main" else self.document.url

    def narrow(self, locator: Locator, scope: Match, need: int = ALL) -> list[Match]:
        if locator.label:
            regions = self.select(locator.selector, scope) if locator.selector else [scope]
            values = (value for region in regions for value in self.labels.values(locator.label, _html_node(region)))
            return list(islice(values, 1 if need == FIRST else None))
        if locator.selector:
            return self.select(locator.selector, scope, need)
        if locator.meta:
            return self.structured.find(locator.meta, scope.value if type(scope) is Json and scope.structured else None)
        return [scope]

    def select(self, selector: Selector, scope: Match, need: int = ALL) -> list[Match]:
        if type(scope) is Document:
            scope = self.xml if scope.kind == "xml" else scope.tree
            if selector.kind == "xpath" and type(scope) is dom.Tree:
                scope = scope.root
        else:
            if type(scope) is not Element and not isinstance(scope, XmlElement):
                scope = _html_node(scope)
            if selector.relative and not self._is_page_wide(selector.relative):
                selector = selector.relative
        if isinstance(scope, XmlElement):
            found = selector.xml(scope)
            if found == [] and (markup := matches.wrapped_html(scope)):
                found = selector.html(matches.fragment(markup))
        else:
            found = selector.html_first(scope) if need == FIRST else selector.html(scope)
        if type(found) is list:
            return found
        if isinstance(found, str):
            return [found] if found else []
        return [] if found != found else [Json(int(found) if type(found) is float and found % 1 == 0 else found)]

    def _is_page_wide(self, relative: Selector) -> bool:
        """In a row, `//b` means the row's own, unless no row has one: else every row would take the first row's."""
        if id(relative) not in self._page_wide:
            in_rows = any(self.select(relative, row) for row in self._rows)
            self._page_wide[id(relative)] = bool(self._rows) and not in_rows
        return self._page_wide[id(relative)]

    def as_json(self, hit: Match) -> Json | None:
        if type(hit) is Document:
            return self.json
        if type(hit) is Json and not isinstance(hit.value, str):
            return hit
        written = hit.text if type(hit) in (Element, Capture) else matches.text(hit)
        return matches.parse_json(written) or (matches.parse_json(matches.text(hit)) if "&" in written else None)

    def _with_json(self, locator: Locator, scope: Match, what: str, need: int, name: str) -> list[Match]:
        """A script that begins with JSON may still be there for the pattern, to cut another object from it."""
        found = self._in_stages(locator, scope, what, need, name, early=True)
        if not found and locator.pattern:
            return self._in_stages(locator, scope, what, need, name, early=False)
        return found

    def _in_stages(
        self, locator: Locator, scope: Match, what: str, need: int, name: str, *, early: bool
    ) -> list[Match]:
        found, pending = [scope], True
        for stage in ("narrow", "match", "end"):
            if (
                pending
                and (early or stage == "end")
                and (values := [value for hit in found if (value := self.as_json(hit))])
            ):
                found, pending = [hit for value in values for hit in _search(locator, value)], False
            if stage == "narrow":
                found = [hit for outer in found for hit in self.narrow(locator, outer)]
            elif stage == "match" and locator.pattern:
                found = self._match(locator.pattern, found, what, ALL if pending else need, name)
        return [] if pending else found

    def _match(self, pattern: Pattern, scopes: list[Match], what: str, need: int, name: str) -> list[Match]:
        found: list[Match] = []
        for scope in scopes:
            for text, markup in self.views(pattern, scope):
                holder = scope if type(scope) is Element and not markup else None
                if need == FIRST:
                    if match := pattern.search(text):
                        return [Capture(_value(pattern, match, name), markup, match, pattern, holder)]
                    continue
                regex_matches, missed = match_rows(pattern, text) if need == ROWS else (pattern.matches(text), [])
                for row in missed:
                    self.report(f'{what}: the row "{clip(row)}" does not fit the pattern and was left out')
                whole = need == ROWS and pattern.groups
                is_html = type(scope) is Element or (type(scope) is Document and scope.kind == "html")
                region = scope if is_html and not whole else None
                found += [
                    Capture(m[0] if whole else _value(pattern, m, name), markup, m, pattern, holder, region)
                    for m in regex_matches
                ]
                if regex_matches:
                    break
        return found

    def views(self, pattern: Pattern, scope: Match) -> Iterator[tuple[str, bool]]:
        """The texts to try a pattern on, in order, each with whether it is markup.

        In a narrowed scope `\\d+` must find the number that a reader sees, not the 1 of <h1>.
        """
        is_page = type(scope) is Document
        if isinstance(scope, str) or type(scope) is Json or (type(scope) is Capture and not scope.markup):
            yield matches.text(scope), pattern.markup
        elif is_page and scope.kind in ("json", "text"):
            yield scope.source, False
        elif pattern.markup or (is_page and not pattern.beginnings):
            yield matches.source(scope), True
            if pattern.arrow and not is_page:
                yield matches.lines(matches.text(scope)), False
            elif markup := matches.wrapped_html(scope):
                yield markup, True
        elif type(scope) is Element and scope.tag in ("script", "style"):
            yield scope.text, False
        else:
            yield (lines := matches.lines(matches.text(scope))), False
            if "\n" in lines and " " in pattern.written and not pattern.beginnings:
                yield lines.replace("\n", " "), False
            if "\u3000" in pattern.written:
                yield tidy(matches.text(scope), "keep"), False
            if pattern.worded:
                yield matches.source(scope), True


def _html_node(hit: Match) -> dom.Node:
    if type(hit) is Capture and hit.holder:
        return hit.holder
    return hit.tree if type(hit) is Document else hit if type(hit) is Element else matches.fragment(matches.html(hit))


def _search(locator: Locator, data: Json) -> list[Json]:
    result = locator.json.search(data.value) if locator.json else None
    return [
        Json(value, data.structured) for value in (result if type(result) is list else [result]) if value is not None
    ]


def _value(pattern: Pattern, match: RegexMatch, name: str) -> str:
    """The group of that name, else the first group that took part, else the whole match."""
    if name in pattern.groups:
        return match[pattern.groups[name]] or ""
    for group in match.groups():
        if group is not None:
            return group
    return match[0]
