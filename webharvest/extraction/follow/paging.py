"""Applies a page's <follow> rules, and ends a list when several pages in a row have given nothing new."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from webharvest.extraction.automatic.lists.pager_words import NEXT, NEXT_PAGE
from webharvest.extraction.error_pages import ShortPage
from webharvest.extraction.follow.empty_pages import looks_like_error, says_no_rows
from webharvest.extraction.follow.follows import requests_of
from webharvest.extraction.page.document import Document
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.rows import Row
from webharvest.extraction.records.values import is_empty
from webharvest.extraction.request_spec import FollowState, RequestSpec
from webharvest.extraction.result import Extraction
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import FollowRule
from webharvest.web.url_families import is_dated, numbers_of, shape_of

# How many pages in a row may give nothing new, unless the rule has `max-empty`.
MAX_EMPTY_COUNTED = 3
MAX_EMPTY_LINKED = 5
MAX_EMPTY_DATED = 100
# A counter without an end looks for a gap: it reads so many pages without rows, and then doubles the distance.
MAX_EMPTY_UNSKIPPED = 5
_LONGEST_GAP = 40
# Where a page number or an advertisement makes each page look new, although its rows are the same.
MAX_ALIKE_PAGES = 100
_TURNS_PAGE = re.compile(rf"\W*(?:\d+|{NEXT_PAGE.pattern}|{NEXT.pattern})\W*")


def digest(content: object) -> str:
    return hashlib.blake2b(repr(content).encode(errors="replace"), digest_size=8).hexdigest()


def names_first_page(counters: Mapping[str, int]) -> bool:
    return bool(counters) and all(number in (0, 1) for number in counters.values())


class PageFollows:
    """The requests of one page. `found` must have the page's links, images and files, or be None if it is missing.

    `repeated` says that the page gives exactly what an earlier page of its list gave.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        template: Template,
        page: PageRule,
        state: FollowState,
        rows: list[Row],
        found: Extraction | None,
    ) -> None:
        self._evaluator = evaluator
        self._page = page
        self._state = state
        self._rows = rows
        self._used = dict(state.used)
        self._lists = any(rule.locators or rule.children for rule in page.records) or any(
            rule.page not in (page.name, None) for rule in page.follows
        )
        # Each request, with the index of its <follow>.
        self._specs: list[tuple[int, RequestSpec]] = []
        for index, rule in enumerate(page.follows):
            for spec in () if rule.bare else requests_of(evaluator, rule, state):
                name = rule.page or (template.page_for(spec.url) or page).name
                if not (name == page.name and spec.url == evaluator.document.url and spec.body is None):
                    self._specs.append((index, spec.but(page=name, paging=name == page.name)))
        # Whether the page has none of what the template looks for on it. Menus and a logo do not count.
        self._lacks_rows = found is None
        self._digest, self._rows_digest, self._empty = "", "", found is None
        if found is not None and page.paged:
            self._digest, self._rows_digest, self._empty = self._digests(rows, found)
        self.repeated = not self._empty and self._digest in state.seen
        self.repeats_first = self.repeated and self._digest == state.seen[0]
        # How many pages in a row, up to this one, have given nothing new, and how many have had the same rows.
        self._barren = state.empty + 1 if self._empty or self.repeated else 0
        before, count = state.alike or ("", 0)
        self._alike = count + 1 if self._rows_digest and before == self._rows_digest else 1

    def requests(self) -> list[RequestSpec]:
        """The requests that the crawl is to make. Reports an end of the list that may not be its true end."""
        rules = self._page.follows
        specs = [(rules[index], spec) for index, spec in self._specs if self._within_max(index)]
        others = [index for index, rule in enumerate(rules) if rule.page != self._page.name and not rule.bare]
        if others and not self._page.records and all(self._used.get(str(i), 0) == rules[i].max for i in others):
            specs = [(rule, spec) for rule, spec in specs if not spec.paging]
        onward = [(rule, spec) for rule, spec in specs if spec.paging]
        branches = self._branches(onward)
        # `from="next"` gives several requests only for a page of frames, which has no rows of its own.
        has_frames = any(spec.url in branches and each.origin for rule, spec in onward for each in rule.locators)
        if self._page.paged and not has_frames:
            self._report_missing_rows(len(onward))
        self._report_equal_last_page()
        return [
            self._with_state(rule, spec, is_branch=spec.paging and spec.url in branches)
            for rule, spec in specs
            if not spec.paging or self._goes_on(rule, spec)
        ]

    def _branches(self, onward: list[tuple[FollowRule, RequestSpec]]) -> set[str]:
        """The links to other lists, such as categories. A rule gives several, and their words are no page numbers."""
        links = Counter(id(rule) for rule, _ in onward if not rule.request)
        if not (urls := {spec.url for rule, spec in onward if links[id(rule)] > 1}):
            return urls
        document = self._evaluator.document
        turning = (anchor for anchor in document.select("a") if _TURNS_PAGE.fullmatch(anchor.text.lower()))
        return urls - {(document.resolve(anchor.attr("href") or "") or "").partition("#")[0] for anchor in turning}

    def _digests(self, rows: list[Row], found: Extraction) -> tuple[str, str, bool]:
        """A digest of all that the page gives, one of its rows alone, and whether it gives nothing."""
        page, document = self._page, self._evaluator.document
        listed: list[Any] = [row.content() for row in rows if row.rule.locators or row.children]
        listed += [(spec.url, spec.state.posted) for _, spec in self._specs if not spec.paging]
        own = [row.content() for row in rows if not row.rule.locators and row.filled]
        links = found.urls if self._lists else [*found.urls, *(link["url"] for link in found.links)]
        more = [*(image["url"] for image in found.images), *found.document_urls, *self._outside_list(links)]
        if self._lists:
            # An article may have no comments, while an error page may fill one field, such as a heading.
            self._lacks_rows = not listed and sum(not is_empty(v) for row in rows for v in row.values.values()) < 2
        else:
            self._lacks_rows = bool(page.records or page.images or page.links) and not (own or more)
        alike = digest((listed, re.sub(r"\d+", "", repr(own)))) if self._lists and (own or more) else ""
        if listed or (self._lists and not own):
            return digest((listed, own, *more)), alike, not (listed or more)
        # Two pages may share their values, while a page that is served again differs only in its page numbers.
        text = re.sub(r"\d+", "", matches.text(document)) if own or more else matches.text(document)
        return digest((own, text, *more)), alike, bool(page.records) and not (own or more)

    def _outside_list(self, urls: Iterable[str]) -> list[str]:
        own = [self._evaluator.document.url, *(spec.url for _, spec in self._specs if spec.paging)]
        shapes = set(map(shape_of, own))
        return [url for url in urls if shape_of(url.partition("#")[0]) not in shapes]

    def _within_max(self, index: int) -> bool:
        if (most := self._page.follows[index].max) is None:
            return True
        if (used := self._used.get(str(index), 0)) >= most:
            return False
        self._used[str(index)] = used + 1
        return True

    def _goes_on(self, rule: FollowRule, spec: RequestSpec) -> bool:
        if self._seeks_gap(rule):
            return self._barren < _LONGEST_GAP
        if self._barren >= _limit(rule, spec):
            # Nothing says that a counter without an end has a further page.
            if not _is_unbounded(rule):
                self._report_end(rule, f"{self._barren} pages in a row that gave nothing new")
        elif self._alike >= max(MAX_ALIKE_PAGES, rule.max_empty or 0):
            self._report_end(rule, f"{self._alike} pages in a row that list the same")
        else:
            return True
        return False

    def _seeks_gap(self, rule: FollowRule) -> bool:
        """A server that repeats its rows is past the end. After pages without rows, more may follow."""
        return self._lacks_rows and _is_unbounded(rule) and not rule.max_empty

    def _report_end(self, rule: FollowRule, reason: str) -> None:
        remedy = f'to go further, give the <follow> on line {rule.line} a larger max-empty="..."'
        self._evaluator.report(f"paging ended after {reason}; {remedy}")

    def _report_missing_rows(self, onward: int) -> None:
        """Reports a page of the list that should have had rows. This page leads to so many `onward` pages."""
        document, state = self._evaluator.document, self._state
        if not (state.pages or state.counters):
            return
        rules = [rule for rule in self._page.follows if not rule.bare and rule.page in (self._page.name, None)]
        # A calendar has empty weeks, and a shop has empty categories.
        has_no_gaps = not (state.branch or any(rule.max_empty for rule in rules) or is_dated(document.url))
        remedy = (
            f'if this list has empty pages, give the <follow> on line {rules[0].line} max-empty="N"' if rules else ""
        )
        if not self._lacks_rows:
            if state.empty > MAX_EMPTY_UNSKIPPED and state.counters and not (self._barren or rules[0].max_empty):
                self._evaluator.report(f"the list goes on here, after a gap in which pages were skipped; {remedy}")
            elif has_no_gaps and not self._barren and state.pages > state.empty and self._follows_gap(rules):
                cause = "the page before this one was missing or had no rows of its own, although the list goes on"
                self._evaluator.report(f"{cause}; {remedy}")
        elif not (state.empty and onward):
            # A later page reports a gap, or the end.
            is_left_to_next = onward == 1 and self._empty
            if looks_like_error(document):
                self._evaluator.report(f'this page of the list has no rows, and may be an error: "{self._shown()}"')
            elif has_no_gaps and state.pages and not is_left_to_next and self._was_promised(rules):
                cause = f'the page before promised this one, but it has no rows and may be an error: "{self._shown()}"'
                self._evaluator.report(f"{cause}; {remedy}")

    def _follows_gap(self, rules: list[FollowRule]) -> bool:
        """Whether the page before had no rows, or was a counter's page that repeated an earlier one."""
        state = self._state
        if state.seen[-1:] == ("",):
            return True
        counters = (each for rule in rules if rule.request for each in rule.request.counters)
        before = {c.name: state.counters[c.name] - c.step for c in counters if c.name in state.counters}
        return bool(state.empty and before) and not names_first_page(before)

    def _was_promised(self, rules: list[FollowRule]) -> bool:
        """Whether the site has said that this page has rows, and has not taken that back."""
        page = self._page
        counted = [rule for rule in rules if rule.request and rule.request.counters] if self._state.counters else []
        # A counter that goes on while there are rows knows nothing of the next page.
        of_rows = {each.written for record in page.records for each in record.locators}
        of_rows |= {each.written for rule in page.follows if rule not in rules for each in rule.locators}
        if any(each.written not in of_rows for rule in counted for each in rule.locators):
            return True
        return not (any(map(_is_unbounded, counted)) or says_no_rows(self._evaluator.document))

    def _shown(self) -> str:
        document = self._evaluator.document
        return clip(page.text if (page := ShortPage.of(document)) else matches.text(document))

    def _report_equal_last_page(self) -> None:
        """The store takes a last page that equals the one before for a copy, which is only a guess without keys."""
        state = self._state
        if self._barren != 1 or state.seen[-1:] != (self._digest,) or any(spec.paging for _, spec in self._specs):
            return
        number = [0, *numbers_of(self._evaluator.document.url), *state.counters.values()][-1]
        if (state.pages > 1 or number > 1) and any(row.anonymous for row in self._rows):
            self._evaluator.report(
                "the last page has the same rows as the page before, so they were kept once;"
                ' if they are other things, give the <record> a key="..." that tells them apart, such as with page_url'
            )

    def _with_state(self, rule: FollowRule, spec: RequestSpec, *, is_branch: bool) -> RequestSpec:
        before, skipped = self._state, 0
        if spec.paging and self._barren >= MAX_EMPTY_UNSKIPPED and rule.request and self._seeks_gap(rule):
            numbers = {c.name: spec.state.counters[c.name] + c.step * (self._barren - 2) for c in rule.request.counters}
            if further := requests_of(self._evaluator, rule, replace(before, counters=numbers)):
                spec, skipped = further[0].but(page=spec.page, paging=True), self._barren - 1
        inherited = {name: value for name, value in before.fields.items() if rule.inherit and name not in rule.carries}
        state = replace(spec.state, fields=inherited | spec.state.fields)
        if spec.paging:
            alike = (self._rows_digest, self._alike) if self._rows_digest else None
            seen = self._seen(_limit(rule, spec))
            pages, empty = before.pages + 1 + skipped, self._barren + skipped
            state = replace(state, used=self._used, seen=seen, pages=pages, empty=empty, alike=alike, branch=is_branch)
        # A page that lists nothing and only leads on, as to a frame, cannot show that the rest is known.
        leads_on = spec.paging and self._empty and not before.counters
        return spec.but(state=state, stop_known=rule.stop_known and not leads_on)

    def _seen(self, window: int) -> tuple[str, ...]:
        """The digests for the next page: of the first page, of `window` pages from a checkpoint, and of this page.

        Moving the checkpoint at each power of two finds a cycle of any length (Brent's method).
        """
        number, kept = self._state.pages + 1, self._state.seen[:-1]
        if number > 2 * window and not number & (number - 1):
            kept = kept[:1]
        if len(kept) <= window and self._digest not in kept:
            kept += (self._digest,)
        return (*kept, "" if self._empty else self._digest)


def requests_behind_gap(url: str, template: Template, page: PageRule, state: FollowState) -> list[RequestSpec]:
    """The next page of a list after one that does not exist. Only a counter can lead there."""
    evaluator = Evaluator(Document(url, b"<html></html>", "text/html"), "collapse")
    specs = PageFollows(evaluator, template, page, state, [], None).requests()
    return [spec for spec in specs if spec.paging and state.counters.keys() & spec.state.counters.keys()]


def has_no_end(page: PageRule, state: FollowState) -> bool:
    """Whether a counter led to the page that goes on whatever the pages say."""
    return bool(state.counters) and any(_is_unbounded(rule) and not rule.locators for rule in page.follows)


def _limit(rule: FollowRule, spec: RequestSpec) -> int:
    if rule.max_empty:
        return rule.max_empty
    return MAX_EMPTY_COUNTED if _is_unbounded(rule) else MAX_EMPTY_DATED if is_dated(spec.url) else MAX_EMPTY_LINKED


def _is_unbounded(rule: FollowRule) -> bool:
    """Whether the rule has counters, and none of them has an end."""
    counters = rule.request.counters if rule.request else ()
    return bool(counters) and all(counter.to is None for counter in counters)
