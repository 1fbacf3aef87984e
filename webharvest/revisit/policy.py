"""When to visit a page next. Both a real run and `scrapy replay` use this module."""

from dataclasses import dataclass, field
from enum import StrEnum
from math import inf, sqrt

from msgspec import Struct

from webharvest.revisit.change_rate import ChangeRate, SiteRate, observe
from webharvest.revisit.time_of_day import TimeOfDay
from webharvest.template.model import HOUR, Revisit

# The first wait on a site of which nothing is known.
FIRST_WAIT = 6 * HOUR
# A sibling's change that makes one less likely than this is not worth a look at the site's pages.
WEAKEST_HINT = 0.01


class Reason(StrEnum):
    """Why a page is due when it is."""

    RATE = "its rate of change"
    NEW = "unchanged so far"
    BUDGET = "its share of the budget"
    EVERY = "a fixed interval"
    MIN = "the shortest interval allowed"
    MAX = "the longest interval allowed"
    SCROLL = "before entries scroll off"
    BOOST = "a boost"
    SIBLING = "a similar page changed"
    FAILED = "the last attempt failed"
    ALARM = "an alarm stands"
    LIST = "to confirm what left its list"


class Wait(Struct, frozen=True, gc=False):
    seconds: float
    reason: Reason


@dataclass(slots=True)
class Policy:
    """What has been learnt across pages. Sites are keyed by host and rule."""

    sites: dict[tuple[str, str], SiteRate] = field(default_factory=dict)
    time_of_day: TimeOfDay = field(default_factory=TimeOfDay)

    def site(self, key: tuple[str, str]) -> SiteRate:
        return self.sites.get(key) or self.sites.setdefault(key, SiteRate())

    def learn(
        self, site: SiteRate, before: ChangeRate, at: float, elapsed: float, changed: bool, scrolled: float = 0.0
    ) -> ChangeRate:
        self.time_of_day.observe(at, elapsed, before.rate, changed)
        return observe(before, site, at, elapsed, changed, scrolled)

    def wait(
        self, site: SiteRate, estimate: ChangeRate, at: float, revisit: Revisit, price: float | None, phase: float = 1.0
    ) -> Wait:
        """How long after a visit at `at` the next is due. `price` comes from the page's budget, if it has one.

        Under a budget `phase`, up to 1, shortens the first wait, so that pages found together are not due together.
        """
        if price is not None:
            natural = Wait(price / sqrt(estimate.rate) * (1 if estimate.watched else phase), Reason.BUDGET)
        else:
            natural = _without_budget(site, estimate)
        wait = self._apply_rule(natural, estimate, at, revisit, 1.0)
        for boost in revisit.boosts:
            if boost.end > at and boost.start < at + wait.seconds:
                boosted = self._apply_rule(natural, estimate, at, revisit, boost.factor).seconds
                seconds = min(max(boosted, boost.start - at), max(wait.seconds, boost.end - at))
                if seconds != wait.seconds:
                    wait = Wait(seconds, Reason.BOOST)
        return wait

    def _apply_rule(self, natural: Wait, estimate: ChangeRate, at: float, revisit: Revisit, factor: float) -> Wait:
        if revisit.every:
            return Wait(revisit.every / factor, Reason.EVERY)
        seconds, reason = natural.seconds / (revisit.importance * factor), natural.reason
        if revisit.min < seconds < revisit.max:
            seconds = self.time_of_day.align(at, seconds)
        if estimate.turnover * seconds > 0.5:
            seconds, reason = 0.5 / estimate.turnover, Reason.SCROLL
        if seconds <= revisit.min:
            return Wait(revisit.min, Reason.MIN)
        return Wait(seconds, reason) if seconds < revisit.max else Wait(revisit.max, Reason.MAX)


def _without_budget(site: SiteRate, estimate: ChangeRate) -> Wait:
    """Two visits for each change, so that few versions pass unseen."""
    seconds = min(0.5 / estimate.rate, 0.75 * estimate.changed_within or inf)
    # Trust in a quiet page grows only with the time for which it, or its site, has been watched.
    trusted = max(estimate.watched, 0.1 / site.rate(0.1 / FIRST_WAIT))
    return Wait(seconds, Reason.RATE) if seconds <= trusted else Wait(trusted, Reason.NEW)


def hint_share(changed: int, pages: int) -> float:
    """How much `changed` of a site's pages say about each of the others, from 0 to 1."""
    return min(1.0, changed / max(1, pages - 1))


def early_visit(
    site: SiteRate, share: float, rate: float, at: float, due: float, now: float, revisit: Revisit
) -> float:
    """`due`, or an earlier time if changes on the page's site make that worth a fetch. `at` is the last visit."""
    interval = due - at
    saved, cost = site.coupling * share * (due - now), min(rate * interval, 0.15) * interval
    return due if revisit.every or saved <= cost else min(due, max(now, at + revisit.min))


def retry_wait(failures: int, revisit: Revisit) -> Wait:
    """The wait after so many failures in a row. It doubles with each one."""
    seconds = min(revisit.min, HOUR) * 2.0 ** min(failures - 1, 30)
    return Wait(min(max(seconds, revisit.min), revisit.every or revisit.max), Reason.FAILED)


def phase_of(number: int) -> float:
    """Spreads consecutive numbers evenly over (0, 1], by the golden ratio."""
    return 1 - number * 0.6180339887 % 1
