"""Other crawlers' rules for the next visit, written from their published descriptions, for `scrapy replay`.

Each yields the times of a page's visits after the first, and is told whether each found a change.
"""

from collections.abc import Callable, Generator
from itertools import count

Visits = Generator[float, bool, None]
# Takes the time of the first visit, and a length of time that scales how often the rule fetches.
Baseline = Callable[[float, float], Visits]


def fixed(start: float, interval: float, phase: float) -> Visits:
    """The first wait is the share `phase` of the interval, so that not all pages are visited at the same moment."""
    for visits in count():
        yield start + (visits + phase) * interval


def nutch(start: float, shortest: float, spread: float) -> Visits:
    """AdaptiveFetchSchedule, with sync_delta on. The longest interval is `spread` times the shortest."""
    now = modified = start
    interval, longest = shortest, spread * shortest
    due = now + interval
    while True:
        now = due
        if (yield now):
            interval, modified = interval * 0.8, now
        else:
            interval *= 1.4
        interval = min(max(interval, now - modified, shortest), longest)
        due = now + max(interval - 0.3 * (now - modified), shortest)


def stormcrawler(start: float, shortest: float) -> Visits:
    """AdaptiveScheduler."""
    now, interval = start, shortest
    while True:
        now += interval
        interval = (interval + shortest) / 2 if (yield now) else min(interval * 1.5, 14 * shortest)
