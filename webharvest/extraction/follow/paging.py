"""Applies a page's <follow> rules, and ends lists that loop, run empty or repeat their last page."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from webharvest.extraction.follow.follows import requests_of
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.extraction.records.rows import Row
from webharvest.extraction.request_spec import FollowState, RequestSpec
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import FollowRule

MAX_EMPTY_PAGES = 5
# For lists with a record of their own, whose page number hides that the rows repeat.
MAX_ALIKE_PAGES = 100


def digest(content: object) -> str:
    return hashlib.blake2b(repr(content).encode(errors="replace"), digest_size=8).hexdigest()


def names_first_page(counters: Mapping[str, int]) -> bool:
    return bool(counters) and all(number in (0, 1) for number in counters.values())


class PageFollows:
    """The requests of one page. `repeated` says that the page only repeats an earlier page of its list."""

    def __init__(
        self, evaluator: Evaluator, template: Template, page: PageRule, state: FollowState, rows: list[Row]
    ) -> None:
        self._evaluator = evaluator
        self._page = page
        self._state = state
        self._used = dict(state.used)
        # Each request, with the index of its <follow>.
        self._found: list[tuple[int, RequestSpec]] = []
        for index, rule in enumerate(page.follows):
            for spec in () if rule.bare else requests_of(evaluator, rule, state):
                name = rule.page or (template.page_for(spec.url) or page).name
                if not (name == page.name and spec.url == evaluator.document.url and spec.body is None):
                    self._found.append((index, spec.but(page=name, paging=name == page.name)))
        self._digest, self._rows_digest, self._empty = self._digests(rows) if page.paged else ("", "", False)
        before, count = state.alike or ("", 0)
        self._alike = count + 1 if self._rows_digest and before == self._rows_digest else 1
        self.repeated = not self._empty and self._digest in state.seen

    def requests(self) -> list[RequestSpec]:
        rules, found = self._page.follows, self._found
        if self.repeated:
            # A counter's first page repeats the seed, and the list goes on from there.
            found = [
                (i, s) for i, s in found if s.paging and s.state.counters and names_first_page(self._state.counters)
            ]
        found = [(index, spec) for index, spec in found if self._within_max(index)]
        others = [index for index, rule in enumerate(rules) if rule.page != self._page.name and not rule.bare]
        exhausted = others and all(self._used.get(str(index), 0) == rules[index].max for index in others)
        if not self.repeated and ((exhausted and not self._page.records) or self._ran_empty(found)):
            found = [(index, spec) for index, spec in found if not spec.paging]
        elif self._empty:
            found = [(i, s) for i, s in found if not (s.paging and s.state.counters and _is_unbounded(rules[i]))]
        return [self._with_state(rules[index], spec) for index, spec in found]

    def _digests(self, rows: list[Row]) -> tuple[str, str, bool]:
        """A digest of what the page gives; for a list, one that leaves out its page number; and whether it is empty."""
        page = self._page
        listed: list[Any] = [row.content() for row in rows if row.rule.locators or row.children]
        listed += [(spec.url, spec.state.posted) for _, spec in self._found if not spec.paging]
        own = [row.content() for row in rows if not row.rule.locators and row.filled]
        lists = any(rule.locators or rule.children for rule in page.records) or any(
            rule.page not in (page.name, None) for rule in page.follows
        )
        unnumbered = digest((listed, re.sub(r"\d+", "", repr(own)))) if lists and own else ""
        if listed or (lists and not own):
            return digest((listed, own)), unnumbered, not listed
        text = matches.text(self._evaluator.document)
        # Two pages may share their values, while a page served again differs only in its page numbers.
        return digest((own, re.sub(r"\d+", "", text) if own else text)), unnumbered, bool(page.records) and not own

    def _within_max(self, index: int) -> bool:
        if (most := self._page.follows[index].max) is None:
            return True
        if (used := self._used.get(str(index), 0)) >= most:
            return False
        self._used[str(index)] = used + 1
        return True

    def _ran_empty(self, found: list[tuple[int, RequestSpec]]) -> bool:
        """A few empty pages may be a gap, or the upper levels of a tree of categories."""
        if self._empty and self._state.empty + 1 >= MAX_EMPTY_PAGES:
            reason = f"{MAX_EMPTY_PAGES} pages in a row on which nothing was found"
        elif self._alike >= MAX_ALIKE_PAGES:
            reason = f"{MAX_ALIKE_PAGES} pages in a row that list the same"
        else:
            return False
        if any(spec.paging for _, spec in found):
            self._evaluator.report(f"paging ended after {reason}")
        return True

    def _with_state(self, rule: FollowRule, spec: RequestSpec) -> RequestSpec:
        before = self._state
        inherited = {name: value for name, value in before.fields.items() if rule.inherit and name not in rule.carries}
        state = replace(spec.state, fields=inherited | spec.state.fields)
        if spec.paging:
            number = before.pages + 1
            first, checkpoint, _ = before.seen or [self._digest] * 3
            # Moving the checkpoint at each power of two finds a cycle of any length (Brent's method).
            seen = (first, checkpoint if number & (number - 1) else self._digest, self._digest)
            empty = before.empty + 1 if self._empty else 0
            alike = (self._rows_digest, self._alike) if self._rows_digest else None
            state = replace(state, used=self._used, seen=seen, pages=number, empty=empty, alike=alike)
        return spec.but(state=state, stop_known=rule.stop_known)


def _is_unbounded(rule: FollowRule) -> bool:
    """Whether only an empty page can end the rule's counters."""
    return rule.request is not None and all(counter.to is None for counter in rule.request.counters)
