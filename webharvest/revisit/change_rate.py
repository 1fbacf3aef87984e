"""Estimates from visits how often a page, and its site, changes. Times are in seconds, rates per second."""

from dataclasses import dataclass
from math import expm1, sqrt
from typing import NamedTuple

from webharvest.template.model import DAY

# What is assumed of a page that nobody has watched: a change a month, with the weight of less than one change.
USUAL_RATE = 1 / (30 * DAY)
_PRIOR_CHANGES = 0.8
_HALF_LIFE = 90 * DAY
# The weight that earlier visits keep at each visit, in the long-term and the recent sums. The recent ones show bursts.
_LONG_KEEPS, _SHORT_KEEPS = 0.97, 0.3
_SHORT_WEIGHT = 0.4
_SHORTEST_WATCH = 600.0


@dataclass(slots=True)
class SiteRate:
    """The change rate of all the pages that share a host and a <page>."""

    changes: float = 0.0
    exposure: float = 0.0
    at: float = 0.0
    # Early visits that a sibling's change prompted, and the changes that they found beyond the expected ones.
    hints: float = 0.0
    hits: float = 0.0

    def rate(self, usual: float = USUAL_RATE) -> float:
        return (self.changes + 1) / (self.exposure + 1 / usual)

    @property
    def prior(self) -> float:
        """Half-way to the site's rate on a log scale, since one busy page can make up most of that rate."""
        return sqrt(USUAL_RATE * self.rate())

    @property
    def coupling(self) -> float:
        """The chance that a page has changed because its sibling did."""
        return (self.hits + 0.75) / (self.hints + 3)

    def add(self, at: float, elapsed: float, changes: float) -> None:
        keep = 0.5 ** (max(0.0, at - self.at) / _HALF_LIFE)
        self.changes = self.changes * keep + changes
        self.exposure = self.exposure * keep + elapsed
        self.at = max(at, self.at)


class ChangeRate(NamedTuple):
    """One page's estimated rate, and the sums that it is worked out from."""

    rate: float
    # Changes, and the time in which they came, in the long term and recently.
    changes: float = 0.0
    exposure: float = 0.0
    recent_changes: float = 0.0
    recent_exposure: float = 0.0
    watched: float = 0.0
    # The share of a list's entries that scroll off it in a second.
    turnover: float = 0.0
    # The time since the visit before the last, if the last one found a change.
    changed_within: float = 0.0
    # The share of its siblings whose change has brought the next visit forward.
    hint: float = 0.0


def first_estimate(site: SiteRate, quiet: float = 0.0) -> ChangeRate:
    """The estimate for a new page. `quiet` is how long a sitemap says it has been unchanged; half of that counts."""
    quiet = min(max(quiet, 0.0) / 2, _HALF_LIFE)
    return ChangeRate(_rate(site, 0, quiet), exposure=quiet, watched=quiet)


def observe(
    before: ChangeRate, site: SiteRate, at: float, elapsed: float, changed: bool, scrolled: float = 0.0
) -> ChangeRate:
    """Adds a visit, made `elapsed` after the last, to the estimate of the page and of its site."""
    elapsed = max(elapsed, 1.0)
    expected = before.rate * elapsed
    chance = -expm1(-expected)
    # A visit cannot tell one change from several, so it counts as many as are likely, given at least one.
    found = expected / chance if changed else 0.0
    site.add(at, elapsed, found)
    if before.hint:
        site.hints += before.hint
        site.hits += changed - chance
    keep = _LONG_KEEPS * 0.5 ** (elapsed / _HALF_LIFE)
    changes, exposure = before.changes * keep + found, before.exposure * keep + elapsed
    recent_changes = before.recent_changes * _SHORT_KEEPS + found
    recent_exposure = before.recent_exposure * _SHORT_KEEPS + elapsed
    burst = recent_changes / (recent_exposure + _SHORTEST_WATCH)
    rate = (1 - _SHORT_WEIGHT) * _rate(site, changes, exposure) + _SHORT_WEIGHT * burst
    # A list that kept none of its entries may have turned over many times.
    turnover = max((2 if scrolled == 1 else scrolled) / elapsed, before.turnover * 0.8)
    watched = before.watched + elapsed
    return ChangeRate(rate, changes, exposure, recent_changes, recent_exposure, watched, turnover, elapsed * changed)


def _rate(site: SiteRate, changes: float, exposure: float) -> float:
    """Changes per second. The prior loses weight with each change seen, so a busy page soon gets its own rate."""
    prior_changes = _PRIOR_CHANGES / (1 + changes) ** 2
    return (changes + prior_changes) / (exposure + prior_changes / site.prior)
