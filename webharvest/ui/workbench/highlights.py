"""Where a rule's matches are, in the page and in its source."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from itertools import islice

from parsel import css2xpath

from webharvest.extraction.diagnosis import longest_beginning
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Attempt, Evaluator
from webharvest.extraction.records.matches import Capture, Match
from webharvest.template.locators import Locator
from webharvest.template.patterns import RegexMatch
from webharvest.template.rules import FieldRule
from webharvest.template.selectors import Selector, compile_xpath
from webharvest.ui.workbench.outline import Outline, Span
from webharvest.web.dom import Element

MAX_HIGHLIGHTS = 2000

_MOST_OCCURRENCES = 20
_MOST_HOLDERS = 20
_UNSEEN = "head, script, style, template"


@dataclass(frozen=True, slots=True)
class Highlight:
    """One match: its row's index, its element's number and its span in the source."""

    row: int
    element: int | None
    span: Span | None


class Highlighter:
    """Maps matches to elements and source spans. A match that is only text is searched for in the source."""

    def __init__(self, evaluator: Evaluator, outline: Outline) -> None:
        self._evaluator = evaluator
        self._outline = outline

    def highlights(self, attempts: Sequence[Attempt]) -> list[Highlight]:
        return list(islice(self._highlights(attempts), MAX_HIGHLIGHTS))

    def stop(self, locators: Sequence[Locator], scope: Match | None) -> Span | None:
        """How much of the source a failing pattern matches before it stops."""
        for locator in locators:
            if scope is None or (pattern := locator.pattern) is None or self._evaluator.locate(locator, scope, ""):
                continue
            for holder in self._holders(locator, scope)[:1]:
                text, _ = next(self._evaluator.views(pattern, holder))
                _, match = longest_beginning(pattern, text)
                if match and match[0]:
                    return self._span_of(match, match.span()) or self._seek(match[0], self._extent(holder))
        return None

    def _highlights(self, attempts: Sequence[Attempt]) -> Iterator[Highlight]:
        # In XML and JSON, a value is known only by its text, and the next row's lies further on.
        reached = 0
        for row, attempt in enumerate(attempts):
            is_single = isinstance(attempt.rule, FieldRule) and not attempt.rule.many
            holders: list[Match] | None = None
            for match in map(matches.content, attempt.matches[: 1 if is_single else MAX_HIGHLIGHTS]):
                if span := self._known_span(match):
                    number = self._outline.numbers.get(match) if type(match) is Element else self._outline.around(span)
                    yield Highlight(row, number, span)
                elif type(match) is Element and match in self._outline.numbers:
                    yield Highlight(row, self._outline.numbers[match], None)
                elif self._outline.elements:
                    holders = self._holders(attempt.locator, attempt.scope) if holders is None else holders
                    yield from self._by_text(row, match, holders)
                elif isinstance(attempt.rule, FieldRule):
                    if not (span := self._seek(_written(match), (reached, self._outline.length))):
                        return
                    reached = span[1]
                    yield Highlight(row, None, span)

    def _known_span(self, match: Match) -> Span | None:
        if type(match) is Element:
            return self._outline.spans.get(self._outline.numbers.get(match, -1))
        if type(match) is not Capture:
            return None
        groups = range(match.match.re.groups, -1, -1)
        span = next((match.match.span(group) for group in groups if match.match[group] == match.text), None)
        return span and self._span_of(match.match, span)

    def _span_of(self, match: RegexMatch, span: Span) -> Span | None:
        # A pattern sees the source with its comments blanked, which is as long.
        is_source = len(match.string) == len(self._evaluator.document.source)
        return self._outline.span_of(span) if is_source else None

    def _holders(self, locator: Locator | None, scope: Match | None) -> list[Match]:
        """What the locator's selector finds, with its element in the place of a text or an attribute."""
        scope = None if scope is None else matches.content(scope)
        if locator and locator.origin:
            scope = next(iter(self._evaluator.origin(locator.origin)), None)
        if scope is None or locator is None or locator.selector is None:
            return [] if scope is None else [scope]
        found = self._evaluator.select(locator.selector, scope)
        if found and isinstance(found[0], str):
            with suppress(ValueError, TypeError):
                return self._evaluator.select(_parents(locator.selector.kind, locator.selector.written), scope)
        return found

    def _by_text(self, row: int, match: Match, holders: list[Match]) -> Iterator[Highlight]:
        """Highlights a match that is only text. Removes the `holders` that it passes, since matches come in order."""
        text = _written(match)
        for index, holder in enumerate(holders[:_MOST_HOLDERS]):
            if span := self._seek(text, self._extent(holder)):
                del holders[: index + (len(holders) > index + 1)]
                yield Highlight(row, self._outline.around(span), span)
                return
        if holders and type(holders[0]) is Element and (number := self._outline.numbers.get(holders[0])) is not None:
            yield Highlight(row, number, self._outline.spans.get(number))

    def _extent(self, holder: Match) -> Span:
        return self._known_span(holder) or (0, self._outline.length)

    def _seek(self, text: str, within: Span) -> Span | None:
        """Where the text is written; of several places, the first at which a reader sees it."""
        spellings = dict.fromkeys((text, escape(text, quote=False)))
        places = (span for each in spellings if each for span in self._outline.occurrences(each, within))
        found = list(islice(places, _MOST_OCCURRENCES if self._outline.elements else 1))
        return next(filter(self._is_seen, found), None) or next(iter(found), None)

    def _is_seen(self, span: Span) -> bool:
        number = self._outline.around(span)
        return (
            number is not None and self._outline.is_text(span) and not self._outline.elements[number].closest(_UNSEEN)
        )


def _written(match: Match) -> str:
    return str(match.text if type(match) is Capture else matches.text(match)).strip()


@lru_cache(maxsize=256)
def _parents(kind: str, written: str) -> Selector:
    return compile_xpath(f"({css2xpath(written) if kind == 'css' else written})/..")
