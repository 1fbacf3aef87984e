"""Turns a page's leads into targets, and ends lists that loop, run empty or repeat their last page.

A target's state has, where they apply, `fields` (carried values), `posted` and `counters`. For the next page of a list
it also has `used` (of each follow's `max`), `seen` (digests of earlier pages) and the counts `pages`, `empty`, `alike`.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from webharvest.extraction.follow.follows import Lead, leads_of
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.extraction.records.rows import Row
from webharvest.extraction.result import Target
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import FollowRule

MAX_EMPTY_PAGES = 5
# For lists with a record of their own, whose page number hides that the rows repeat.
MAX_ALIKE_PAGES = 100


def digest(content: object) -> str:
    return hashlib.blake2b(repr(content).encode(errors="replace"), digest_size=8).hexdigest()


def names_first_page(counters: Mapping[str, int]) -> bool:
    return bool(counters) and all(number in (0, 1) for number in counters.values())


class Walk:
    """Where one page leads. `repeated` says that it only repeats an earlier page of its list."""

    def __init__(
        self, evaluator: Evaluator, template: Template, page: PageRule, state: Mapping[str, Any], rows: list[Row]
    ) -> None:
        self._evaluator = evaluator
        self._page = page
        self._state = state
        self._used: dict[str, int] = dict(state.get("used", {}))
        self._leads: list[tuple[int, FollowRule, Lead]] = []
        for index, rule in enumerate(page.follows):
            for lead in (
                () if rule.bare else leads_of(evaluator, rule, state.get("counters", {}), state.get("fields", {}))
            ):
                name = rule.page or (template.page_for(lead.target.url) or page).name
                target = replace(lead.target, page=name, paging=name == page.name)
                if not (target.paging and target.url == evaluator.document.url and target.body is None):
                    self._leads.append((index, rule, replace(lead, target=target)))
        self._digest, self._gist, self._empty = self._judge(rows) if page.paged else ("", "", False)
        gist, count = state.get("alike") or ("", 0)
        self._alike: int = count + 1 if self._gist and gist == self._gist else 1
        self.repeated = not self._empty and self._digest in state.get("seen", ())

    def targets(self) -> list[Target]:
        if self.repeated:
            return [
                self._target(rule, lead) for index, rule, lead in self._counting_on() if self._within_max(index, rule)
            ]
        leads = [(rule, lead) for index, rule, lead in self._leads if self._within_max(index, rule)]
        onward = [str(i) for i, rule in enumerate(self._page.follows) if rule.page != self._page.name and not rule.bare]
        limits = [self._page.follows[int(index)].max for index in onward]
        exhausted = limits and all(self._used.get(i, 0) == limit for i, limit in zip(onward, limits, strict=True))
        if (exhausted and not self._page.records) or self._ran_empty(leads):
            leads = [(rule, lead) for rule, lead in leads if not lead.target.paging]
        elif self._empty:
            leads = [(rule, lead) for rule, lead in leads if not (lead.target.paging and lead.counters and _open(rule))]
        return [self._target(rule, lead) for rule, lead in leads]

    def _counting_on(self) -> list[tuple[int, FollowRule, Lead]]:
        """The leads of a page that repeats the first only because it is the first, under its number."""
        if not names_first_page(self._state.get("counters", {})):
            return []
        return [(index, rule, lead) for index, rule, lead in self._leads if lead.target.paging and lead.counters]

    def _judge(self, rows: list[Row]) -> tuple[str, str, bool]:
        """A digest of what the page gives; for a list, one that leaves out its page number; and whether it is empty."""
        page = self._page
        listed: list[Any] = [row.content() for row in rows if row.rule.locators or row.children]
        listed += [(lead.target.url, lead.posted) for _, _, lead in self._leads if not lead.target.paging]
        own = [row.content() for row in rows if not row.rule.locators and row.filled]
        lists = any(rule.locators or rule.children for rule in page.records) or any(
            rule.page not in (page.name, None) for rule in page.follows
        )
        gist = digest((listed, re.sub(r"\d+", "", repr(own)))) if lists and own else ""
        if listed or (lists and not own):
            return digest((listed, own)), gist, not listed
        text = matches.text(self._evaluator.document)
        # Two pages may share their values, while a page served again differs only in its page numbers.
        return digest((own, re.sub(r"\d+", "", text) if own else text)), gist, bool(page.records) and not own

    def _within_max(self, index: int, rule: FollowRule) -> bool:
        if rule.max is None:
            return True
        if (used := self._used.get(str(index), 0)) >= rule.max:
            return False
        self._used[str(index)] = used + 1
        return True

    def _ran_empty(self, leads: list[tuple[FollowRule, Lead]]) -> bool:
        """A few empty pages may be a gap, or the upper levels of a tree of categories."""
        if self._empty and self._state.get("empty", 0) + 1 >= MAX_EMPTY_PAGES:
            reason = f"{MAX_EMPTY_PAGES} pages in a row on which nothing was found"
        elif self._alike >= MAX_ALIKE_PAGES:
            reason = f"{MAX_ALIKE_PAGES} pages in a row that list the same"
        else:
            return False
        if any(lead.target.paging for _, lead in leads):
            self._evaluator.report(f"paging ended after {reason}")
        return True

    def _target(self, rule: FollowRule, lead: Lead) -> Target:
        inherited = self._state.get("fields", {}) if rule.inherit else {}
        own = {name: value for name, value in inherited.items() if name not in rule.carries} | lead.fields
        state: dict[str, Any] = {"fields": own, "posted": lead.posted, "counters": lead.counters}
        if lead.target.paging:
            number = self._state.get("pages", 0) + 1
            first, checkpoint, _ = self._state.get("seen") or [self._digest] * 3
            # Moving the checkpoint at each power of two finds a cycle of any length (Brent's method).
            seen = [first, checkpoint if number & (number - 1) else self._digest, self._digest]
            empty = self._state.get("empty", 0) + 1 if self._empty else 0
            state |= {"used": self._used, "seen": seen, "pages": number, "empty": empty}
            state["alike"] = self._gist and [self._gist, self._alike]
        state = {name: value for name, value in state.items() if value}
        return replace(lead.target, state=state or None, stop_known=rule.stop_known)


def _open(rule: FollowRule) -> bool:
    """Whether nothing but an empty page would end the rule's counters."""
    return rule.request is not None and all(counter.to is None for counter in rule.request.counters)
