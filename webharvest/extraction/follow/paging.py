"""Applies a page's <follow> rules, and ends a list when several pages in a row have given nothing new."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from webharvest.extraction.error_pages import ShortPage
from webharvest.extraction.follow.follows import requests_of
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.rows import Row
from webharvest.extraction.request_spec import FollowState, RequestSpec
from webharvest.extraction.result import Extraction
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import FollowRule
from webharvest.web.url_families import is_dated, numbers_of, shape_of

# How many pages in a row may give nothing new, unless the rule has `max-empty`.
MAX_EMPTY_COUNTED = 3
MAX_EMPTY_LINKED = 5
MAX_EMPTY_DATED = 100
# Where a page number or an advertisement makes each page look new, although its rows are the same.
MAX_ALIKE_PAGES = 100


def digest(content: object) -> str:
    return hashlib.blake2b(repr(content).encode(errors="replace"), digest_size=8).hexdigest()


def names_first_page(counters: Mapping[str, int]) -> bool:
    return bool(counters) and all(number in (0, 1) for number in counters.values())


class PageFollows:
    """The requests of one page. `found` must have the page's links, images and files.

    `repeated` says that the page gives exactly what an earlier page of its list gave.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        template: Template,
        page: PageRule,
        state: FollowState,
        rows: list[Row],
        found: Extraction,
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
        self._digest, self._rows_digest, self._empty = self._digests(rows, found) if page.paged else ("", "", False)
        self.repeated = not self._empty and self._digest in state.seen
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
        self._report_error_page()
        self._report_equal_last_page()
        return [self._with_state(rule, spec) for rule, spec in specs if not spec.paging or self._goes_on(rule, spec)]

    def _digests(self, rows: list[Row], found: Extraction) -> tuple[str, str, bool]:
        """A digest of all that the page gives, one of its rows alone, and whether it gives nothing."""
        page, document = self._page, self._evaluator.document
        listed: list[Any] = [row.content() for row in rows if row.rule.locators or row.children]
        listed += [(spec.url, spec.state.posted) for _, spec in self._specs if not spec.paging]
        own = [row.content() for row in rows if not row.rule.locators and row.filled]
        links = found.urls if self._lists else [*found.urls, *(link["url"] for link in found.links)]
        more = [*(image["url"] for image in found.images), *found.document_urls, *self._outside_list(links)]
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
        if self._barren >= _limit(rule, spec):
            # Nothing says that a counter without an end has a further page.
            if not _is_unbounded(rule):
                self._report_end(rule, f"{self._barren} pages in a row that gave nothing new")
        elif self._alike >= max(MAX_ALIKE_PAGES, rule.max_empty or 0):
            self._report_end(rule, f"{self._alike} pages in a row that list the same")
        else:
            return True
        return False

    def _report_end(self, rule: FollowRule, reason: str) -> None:
        remedy = f'to go further, give the <follow> on line {rule.line} a larger max-empty="..."'
        self._evaluator.report(f"paging ended after {reason}; {remedy}")

    def _report_error_page(self) -> None:
        """Reports a page without rows that is more likely an error message than a part of the list."""
        document, state = self._evaluator.document, self._state
        if state.counters:
            if self._lists and not self._barren and state.seen[-1:] == ("",) and state.pages > state.empty:
                self._evaluator.report("the page before this one had no rows, although the list goes on")
        elif self._empty and state.pages and not self._specs and document.kind != "json" and not document.select("a"):
            shown = clip(matches.text(document))
            self._evaluator.report(f'the list ends at a page with no rows and no links: "{shown}"; it may be an error')
        elif state.pages and self._lists and not self._rows and all(spec.paging for _, spec in self._specs):
            page = ShortPage.of(document)
            if page and page.may_be_copy and page.names_trouble:
                self._evaluator.report(f'this page of the list has no rows, and may be an error: "{clip(page.text)}"')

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

    def _with_state(self, rule: FollowRule, spec: RequestSpec) -> RequestSpec:
        before = self._state
        inherited = {name: value for name, value in before.fields.items() if rule.inherit and name not in rule.carries}
        state = replace(spec.state, fields=inherited | spec.state.fields)
        if spec.paging:
            alike = (self._rows_digest, self._alike) if self._rows_digest else None
            seen = self._seen(_limit(rule, spec))
            state = replace(state, used=self._used, seen=seen, pages=before.pages + 1, empty=self._barren, alike=alike)
        return spec.but(state=state, stop_known=rule.stop_known)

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


def _limit(rule: FollowRule, spec: RequestSpec) -> int:
    if rule.max_empty:
        return rule.max_empty
    return MAX_EMPTY_COUNTED if _is_unbounded(rule) else MAX_EMPTY_DATED if is_dated(spec.url) else MAX_EMPTY_LINKED


def _is_unbounded(rule: FollowRule) -> bool:
    """Whether the rule has counters, and none of them has an end."""
    counters = rule.request.counters if rule.request else ()
    return bool(counters) and all(counter.to is None for counter in counters)
