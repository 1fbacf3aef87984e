"""Plays a change trace to revisit policies that all have the same number of fetches.

A policy learns nothing but whether a page that it fetches has changed since its last fetch.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from heapq import heapify, heappop, heappush
from math import floor, sqrt

from webharvest.revisit import baselines
from webharvest.revisit.budget import Budget, rounded, urgency
from webharvest.revisit.change_rate import ChangeRate, SiteRate, first_estimate
from webharvest.revisit.policy import WEAKEST_HINT, Policy, early_visit, hint_share, phase_of
from webharvest.revisit.trace import TracedPage
from webharvest.template.model import DAY, Revisit


@dataclass(frozen=True, slots=True)
class Score:
    """`fetches` includes each page's first. `stale_share` is the share of time for which a copy is out of date."""

    fetches: int
    mean_delay_days: float
    stale_share: float


def replay(pages: Sequence[TracedPage], every: float) -> dict[str, Score]:
    """Scores each policy at the fetches that visiting every page once in `every` seconds takes."""
    schedules = (partial(baselines.fixed, phase=phase_of(n)) for n in range(len(pages)))
    fixed = score(pages, [_follow(baseline, every, page) for baseline, page in zip(schedules, pages, strict=True)])
    nutch = (_matched(partial(baselines.nutch, spread=spread), pages, every, fixed.fetches) for spread in (2, 8, 32))
    return {
        "webharvest": score(pages, _Simulation(pages, every, fixed.fetches).play()),
        "fixed": fixed,
        "nutch": min(nutch, key=lambda found: found.mean_delay_days),
        "stormcrawler": _matched(baselines.stormcrawler, pages, every, fixed.fetches),
    }


def score(pages: Sequence[TracedPage], visits: Sequence[Sequence[float]]) -> Score:
    """A change that no visit sees waits until its page's end."""
    delay = stale = 0.0
    for page, times in zip(pages, visits, strict=True):
        seen = 0
        for time in (*times, page.end):
            found = page.changes[seen : bisect_right(page.changes, time)]
            if found:
                delay += sum(time - change for change in found)
                stale += time - found[0]
                seen += len(found)
    changes, watched = sum(len(page.changes) for page in pages), sum(page.end - page.start for page in pages)
    return Score(sum(map(len, visits)), delay / DAY / (changes or 1), stale / (watched or 1))


def _changed(page: TracedPage, since: float, until: float) -> bool:
    return bisect_right(page.changes, until) > bisect_right(page.changes, since)


def _follow(baseline: baselines.Baseline, scale: float, page: TracedPage) -> list[float]:
    times, rule = [page.start], baseline(page.start, scale)
    time = next(rule)
    while time <= page.end:
        times.append(time)
        time = rule.send(_changed(page, times[-2], time))
    return times


def _matched(baseline: baselines.Baseline, pages: Sequence[TracedPage], every: float, fetches: int) -> Score:
    """The score at the scale that makes about so many `fetches`. Searching for the scale favours the baseline."""
    low, high = every / 64, every * 2
    scale, tried = every / 4, []
    for _ in range(12):
        tried.append(score(pages, [_follow(baseline, scale, page) for page in pages]))
        ratio = tried[-1].fetches / fetches
        if abs(ratio - 1) < 0.001:
            break
        low, high = (scale, high) if ratio > 1 else (low, scale)
        scale = scale * ratio if low < scale * ratio < high else sqrt(low * high)
    return min(tried, key=lambda found: abs(found.fetches - fetches))


@dataclass(slots=True)
class _Watched:
    page: TracedPage
    site: SiteRate
    estimate: ChangeRate
    visits: list[float]
    interval: float = 0.0
    due: float | None = None


class _Simulation:
    """Does what `scrapy watch` does under a budget, round by round, with the store's tables held in memory."""

    def __init__(self, pages: Sequence[TracedPage], every: float, fetches: int) -> None:
        self._pages = pages
        default = Revisit()
        self._revisit = Revisit(min(default.min, every / 12), max(default.max, every * 12))
        self._left = fetches - len(pages)
        self._live = 0
        self._time_left = sum(page.end - page.start for page in pages)
        self._policy = Policy()
        self._watched: dict[int, _Watched] = {}
        self._siblings: dict[str, set[int]] = {}
        self._rates: Counter[float] = Counter()
        self._queue: list[tuple[float, int]] = []
        self._backlog: set[int] = set()
        self._budget = Budget(0, min(page.start for page in pages))

    def play(self) -> list[list[float]]:
        """The times of each page's visits."""
        edges = [(page.start, False, n) for n, page in enumerate(self._pages)]
        edges += [(page.end, True, n) for n, page in enumerate(self._pages)]
        heapify(edges)
        step = self._revisit.min
        now = edges[0][0]
        while edges:
            found = []
            self._time_left -= self._live * (now - self._budget.at)
            self._budget.allowance(now)
            while edges and (edges[0][0] < now or edges[0][:2] == (now, False)):
                _, ends, n = heappop(edges)
                if ends:
                    self._leave(n)
                else:
                    self._enter(n)
                    found.append(n)
            self._round(now, found)
            soonest = (
                now
                if self._backlog and self._left
                else min((heap[0][0] for heap in (edges, self._queue) if heap), default=now)
            )
            now = max(floor(now / step + 1e-6) + 1, floor(soonest / step)) * step
        return [self._watched[n].visits for n in range(len(self._pages))]

    def _enter(self, n: int) -> None:
        page = self._pages[n]
        site = self._policy.site((page.site, ""))
        watched = self._watched[n] = _Watched(page, site, first_estimate(site), [page.start])
        self._siblings.setdefault(page.site, set()).add(n)
        self._rates[rounded(watched.estimate.rate)] += 1
        self._live += 1

    def _leave(self, n: int) -> None:
        watched = self._watched[n]
        watched.due = None
        self._backlog.discard(n)
        self._siblings[watched.page.site].remove(n)
        self._rates[rounded(watched.estimate.rate)] -= 1
        self._live -= 1

    def _round(self, now: float, found: list[int]) -> None:
        if not (self._live and self._left):
            return
        # The fetches that are left, shared evenly over the time for which pages are still to be watched.
        self._budget.per_day = self._left * self._live / max(self._time_left / DAY, self._revisit.min / DAY)
        fetched = self._choose(now)
        changed = Counter(self._pages[n].site for n in fetched if self._fetch(self._watched[n], now))
        self._budget.spend(len(fetched), now)
        self._budget.reprice(now, lambda: [(self._revisit, rate, n) for rate, n in self._rates.items() if n])
        for n in (*fetched, *(n for n in found if now <= self._pages[n].end)):
            watched = self._watched[n]
            at, price = watched.visits[-1], self._budget.price
            wait = self._policy.wait(watched.site, watched.estimate, at, self._revisit, price, phase_of(n))
            watched.interval = wait.seconds
            self._set_due(n, at + wait.seconds)
        for name, count in changed.items():
            self._hint(name, count, now)

    def _choose(self, now: float) -> list[int]:
        while self._queue and self._queue[0][0] <= now:
            due, n = heappop(self._queue)
            if self._watched[n].due == due:
                self._backlog.add(n)
        watched = self._watched
        ranked = sorted(self._backlog, key=lambda n: (-urgency(now, watched[n].visits[-1], watched[n].interval), n))
        chosen = ranked[: min(self._budget.allowance(now), self._left)]
        self._backlog.difference_update(chosen)
        self._left -= len(chosen)
        return chosen

    def _fetch(self, watched: _Watched, now: float) -> bool:
        """Returns whether it found a change that is news to the page's siblings."""
        before, last = watched.estimate, watched.visits[-1]
        changed = _changed(watched.page, last, now)
        watched.visits.append(now)
        watched.estimate = self._policy.learn(watched.site, before, now, now - last, changed)
        self._rates[rounded(before.rate)] -= 1
        self._rates[rounded(watched.estimate.rate)] += 1
        return changed and not before.hint

    def _hint(self, name: str, changed: int, now: float) -> None:
        share = hint_share(changed, len(self._siblings[name]))
        if share * self._policy.site((name, "")).coupling < WEAKEST_HINT:
            return
        for n in self._siblings[name]:
            watched = self._watched[n]
            if watched.due is not None and (at := watched.visits[-1]) < now:
                due = early_visit(watched.site, share, watched.estimate.rate, at, watched.due, now, self._revisit)
                if due < watched.due:
                    watched.estimate, watched.interval = watched.estimate._replace(hint=share), due - at
                    self._set_due(n, due)

    def _set_due(self, n: int, due: float) -> None:
        self._watched[n].due = due
        heappush(self._queue, (due, n))
