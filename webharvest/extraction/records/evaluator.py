"""Applies locators to one document, and collects the problems that it meets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import isnan
from typing import Any

from jmespath.exceptions import JMESPathError
from lxml import etree

from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.text import Whitespace, tidy
from webharvest.extraction.page.xml_tree import XmlElement
from webharvest.extraction.records import matches
from webharvest.extraction.records.json_stages import Stage, run_stages
from webharvest.extraction.records.labels import Labels
from webharvest.extraction.records.matches import Capture, Match
from webharvest.extraction.records.origins import ORIGINS, ParsedPage
from webharvest.extraction.records.pattern_rows import match_rows, without_commented_markup
from webharvest.extraction.records.queries import Queries, Shared
from webharvest.template.locators import Locator
from webharvest.template.patterns import Pattern
from webharvest.template.rules import Rule
from webharvest.template.selectors import Selector
from webharvest.web.dom import Comment, Element

# How much of a locator's result is needed: the first match, all of them, or all of them as the rows of a list.
FIRST, ALL, ROWS = range(3)
# On one page, for all its rules together. A page's rows are held in memory until the page is stored.
MAX_ROWS = 500_000


@dataclass(frozen=True, slots=True)
class Attempt:
    """One rule applied to one scope. `locator` gave the matches. The scope is None for a group that took no part."""

    rule: Rule
    scope: Match | None
    locator: Locator | None
    matches: list[Match]
    value: Any = None


class TooManyRowsError(HarvestError):
    """The page is refused as a whole."""


def clip(text: str, length: int = 100) -> str:
    """The text on one line and at most `length` characters long, for a message."""
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


class Evaluator(ParsedPage):
    """Applies locators to one document. If `attempts` is a list, each use of a rule is added to it.

    A `scope` is where a locator starts: the document, or a row. `what` names the rule in problems.
    """

    def __init__(
        self, document: Document, whitespace: Whitespace = "collapse", attempts: list[Attempt] | None = None
    ) -> None:
        super().__init__(document)
        self.whitespace = whitespace
        self.attempts = attempts
        self.problems: list[str] = []
        self.labels = Labels()
        self._queries = Queries()
        # The ids of locators and steps that timed out or failed. They are not run again for the page's other rows.
        self.stopped: set[int] = set()
        self._uncommented = "", ""
        self._rows: list[Match] = []
        self._page_wide: dict[int, bool] = {}
        self._origins: dict[str, Sequence[Match]] = {}
        # Results that are the same for all rows. The locators are held, so that their ids are not reused.
        self._shared: dict[tuple[int, int, str], tuple[Locator, Locator, list[Match]]] = {}

    def report(self, problem: str) -> None:
        self.problems.append(problem)

    def report_timeout(self, part: object, what: str, written: str) -> None:
        """Reports a locator or step whose pattern took too long, and stops it for this page."""
        self.stopped.add(id(part))
        self.report(f"{what}: {written} timed out; narrow it with a selector, or replace .*? by [^<]*")

    def report_missing_tbody(self, locators: Sequence[Locator], scope: Match, what: str) -> None:
        """Reports each selector that finds nothing only because it leaves out a <tbody>."""
        for locator in locators:
            written = locator.selector
            repaired = written.with_tbody if written else None
            if written and repaired and self.select(repaired, scope) and not self.select(written, scope):
                remedy = f'browsers put rows in a tbody, so write "{repaired.written}"'
                self.report(f"{what}: {locator.written} matches nothing; {remedy}")

    def doubts(self, rule: Rule) -> list[str]:
        """Why the rule's automatic origins gave nothing, where the page may have something."""
        doubts = (ORIGINS[locator.origin].doubt(self, locator) for locator in rule.locators if locator.origin)
        return list(filter(None, doubts))

    def matches(self, rule: Rule, scope: Match, what: str, need: int = ROWS) -> list[Match]:
        """The matches of the first of the rule's locators that has any."""
        found: list[Match] = []
        for locator in rule.locators:
            if found := self.locate(locator, scope, what, need):
                break
        else:
            self.report_missing_tbody(rule.locators, scope, what)
            self.problems += self.doubts(rule)
        if need == ROWS:
            if len(self._rows) + len(found) > MAX_ROWS:
                raise TooManyRowsError(
                    f"{what}: the page has more than the limit of {MAX_ROWS:,} rows, so none was taken; "
                    "ask the site for smaller pages, or narrow the locator"
                )
            self._rows += found
        if self.attempts is not None:
            self.attempts.append(Attempt(rule, scope, locator if found else None, found))
        return found

    def locate(self, locator: Locator, scope: Match, what: str, need: int = ALL, name: str = "") -> list[Match]:
        """The matches of one locator. If its pattern has a group called `name`, that group is the match."""
        if locator.origin:
            return self._from_origin(locator, locator.origin, what, need, name)
        if self.stopped and id(locator) in self.stopped:
            return []
        try:
            if locator.json:
                stages = self._stages(locator, what, need, name)
                found = run_stages(self, locator.json, stages, scope, skip=0)
                if found or not locator.pattern:
                    return found
                # The script may begin with other JSON than the object that the pattern is there to cut out.
                return run_stages(self, locator.json, stages, scope, skip=len(stages))
            if locator.pattern:
                return self._capture(locator.pattern, self.narrow(locator, scope), what, need, name)
            return self.narrow(locator, scope, need)
        except TimeoutError:
            self.report_timeout(locator, what, clip(locator.written))
        except (JMESPathError, etree.XPathError, ValueError, TypeError) as error:
            self.stopped.add(id(locator))
            self.report(f"{what}: {clip(locator.written)} cannot be applied to this page ({clip(str(error))})")
        return []

    def _stages(self, locator: Locator, what: str, need: int, name: str) -> list[Stage]:
        stages: list[Stage] = [lambda found, _: [match for outer in found for match in self.narrow(locator, outer)]]
        if pattern := locator.pattern:
            stages.append(lambda found, is_last: self._capture(pattern, found, what, need if is_last else ALL, name))
        return stages

    def origin(self, name: str) -> Sequence[Match]:
        """Where a locator with `from="name"` starts. Empty if the page has no such place."""
        if name not in self._origins:
            self._origins[name] = ORIGINS[name].find(self)
        return self._origins[name]

    def _from_origin(self, locator: Locator, origin: str, what: str, need: int, name: str) -> list[Match]:
        if (key := (id(locator), need, name)) not in self._shared:
            rest = replace(locator, origin=None)
            found = [match for start in self.origin(origin) for match in self.locate(rest, start, what, need, name)]
            self._shared[key] = locator, rest, Shared(found)
            if id(rest) in self.stopped:
                self.stopped.add(id(locator))
        return self._shared[key][2]

    def narrow(self, locator: Locator, scope: Match, need: int = ALL) -> list[Match]:
        """What the locator's selector, label or meta path finds, without the parts that it drops."""
        found = [scope]
        if locator.selector:
            found = self.select(locator.selector, scope, ALL if locator.label else need)
        elif locator.meta and not locator.label:
            item = scope.value if isinstance(scope, Json) and scope.structured else None
            found = [*self.structured.find(locator.meta, item)]
        if locator.label:
            values = (value for region in found for value in self.labels.values(locator.label, matches.node(region)))
            found = list(islice(values, 1 if need == FIRST else None))
        if locator.dropped:
            return [matches.without(each, locator.dropped) if isinstance(each, Element) else each for each in found]
        return found

    def select(self, selector: Selector, scope: Match, need: int = ALL) -> list[Match]:
        """What a CSS or XPath selector finds. An XPath number or boolean is given as Json."""
        if isinstance(scope, Document):
            is_xml, from_root = scope.kind == "xml", selector.kind == "xpath"
            scope = self.xml if is_xml else (from_root and scope.tree.root) or scope.tree
        elif selector.relative and not self._is_page_wide(selector.relative):
            selector = selector.relative
        if isinstance(scope, XmlElement):
            found = self._queries.run(selector, scope, first=need == FIRST)
            if found == [] and (markup := matches.wrapped_html(scope)):
                found = selector.html(matches.fragment(markup))
        else:
            found = self._queries.run(selector, matches.node(scope), first=need == FIRST)
        if isinstance(found, list):
            return found
        if isinstance(found, str):
            return [found] if found else []
        return [] if isnan(found) else [Json(int(found) if isinstance(found, float) and found % 1 == 0 else found)]

    def _is_page_wide(self, relative: Selector) -> bool:
        """Whether `//b` means the page's `b`. It means the row's own `b` if any row has one."""
        if id(relative) not in self._page_wide:
            in_rows = any(self.select(relative, row) for row in self._rows)
            self._page_wide[id(relative)] = bool(self._rows) and not in_rows
        return self._page_wide[id(relative)]

    def _capture(self, pattern: Pattern, scopes: list[Match], what: str, need: int, name: str) -> list[Match]:
        """What the pattern matches in each scope, in the first view of that scope in which it matches."""
        found: list[Match] = []
        is_row = need == ROWS and bool(pattern.groups)
        for scope in map(matches.content, scopes):
            is_html = isinstance(scope, Element) or (isinstance(scope, Document) and scope.kind == "html")
            region = scope if isinstance(scope, Element | Document) and is_html and not is_row else None
            for text, markup in self._live_views(pattern, scope, is_list=need == ROWS):
                holder = scope if isinstance(scope, Element) and not markup else None
                if need == FIRST:
                    if first := pattern.search(text):
                        return [Capture(pattern.value(first, name), markup, first, pattern, holder)]
                    continue
                fits, missed = match_rows(pattern, text) if need == ROWS else (pattern.matches(text), [])
                for row in missed:
                    self.report(f'{what}: the row "{clip(row)}" does not fit the pattern and was left out')
                for fit in fits:
                    value = fit[0] if is_row else pattern.value(fit, name)
                    found.append(Capture(value, markup, fit, pattern, holder, region))
                if fits:
                    break
        return found

    def _live_views(self, pattern: Pattern, scope: Match, *, is_list: bool) -> Iterator[tuple[str, bool]]:
        """The views without HTML that is commented out. A field's regex may still look there, as a last resort."""
        for text, markup in self.views(pattern, scope):
            if markup and "--" not in pattern.written and not isinstance(scope, Comment):
                if self._uncommented[0] != text:
                    self._uncommented = text, without_commented_markup(text)
                if (live := self._uncommented[1]) != text:
                    yield live, markup
                    if is_list or pattern.beginnings:
                        continue
            yield text, markup

    def views(self, pattern: Pattern, scope: Match) -> Iterator[tuple[str, bool]]:
        """The texts to try a pattern on, in order, each with whether it is markup.

        In an element the text comes first, so that `\\d+` finds the number that a reader sees, not the 1 of <h1>.
        """
        is_page = isinstance(scope, Document)
        if isinstance(scope, str | Json) or (isinstance(scope, Capture) and not scope.markup):
            yield matches.text(scope), pattern.markup
        elif isinstance(scope, Document) and scope.kind in ("json", "text"):
            yield scope.source, False
        elif pattern.markup or (is_page and not pattern.beginnings):
            yield matches.source(scope), True
            if pattern.only_arrow and not is_page:
                yield matches.lines(matches.text(scope)), False
            elif markup := matches.wrapped_html(scope):
                yield markup, True
        elif isinstance(scope, Element) and scope.tag in ("script", "style"):
            yield scope.text, False
        else:
            yield (lines := matches.lines(matches.text(scope))), False
            if "\n" in lines and " " in pattern.written and not pattern.beginnings:
                yield lines.replace("\n", " "), False
            if "\u3000" in pattern.written:
                yield tidy(matches.text(scope), "keep"), False
            if pattern.has_words:
                yield matches.source(scope), True
