"""Shares a number of fetches a day among pages.

The mean delay until a change is seen is least when each page's interval is `price / sqrt(rate)`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import floor, prod, sqrt

from webharvest.template.model import DAY, HOUR, Revisit

# Pages that share a rule and a rate: their rule's <revisit>, the rate and their number.
Demand = Iterable[tuple[Revisit, float, int]]

_PRICE_LASTS = 6 * HOUR


def rounded(rate: float) -> float:
    """The rate to two digits, so that a million pages have only a few hundred different rates."""
    return float(f"{rate:.1e}")


@dataclass(slots=True)
class Budget:
    """An allowance that refills evenly, and holds no more than one day's fetches."""

    per_day: float
    at: float
    balance: float = 0.0
    price: float = sqrt(DAY)
    priced_at: float | None = None

    def allowance(self, now: float) -> int:
        """How many fetches can be made now."""
        refill = max(0.0, now - self.at) * self.per_day / DAY
        self.at, self.balance = max(now, self.at), min(self.balance + refill, self._capacity)
        return max(0, floor(self.balance + 1e-9))

    def spend(self, fetches: int, now: float) -> None:
        """Takes the fetches from the balance. It never goes below 0, though a first run ignores the budget."""
        self.allowance(now)
        self.balance = max(0.0, self.balance - fetches)

    def next_fetch(self) -> float:
        return self.at + max(0.0, 1 - self.balance) * DAY / self.per_day

    def reprice(self, now: float, demand: Callable[[], Demand]) -> None:
        """Sets the price at which the pages ask for the budget: a little more, the more is left unspent."""
        if self.priced_at is not None and now - self.priced_at < _PRICE_LASTS:
            return
        wanted = self.per_day / DAY * (1 + 0.05 * self.balance / self._capacity)
        groups = list(demand())
        for _ in range(12):
            if not (asked := sum(pages / self._interval(revisit, rate, now) for revisit, rate, pages in groups)):
                return
            # The bounds keep the price finite where no price can meet the budget.
            self.price = min(max(self.price * asked / wanted, 1e-3), 1e6)
            if abs(asked / wanted - 1) < 0.05:
                break
        self.priced_at = now

    @property
    def _capacity(self) -> float:
        return max(1.0, self.per_day)

    def _interval(self, revisit: Revisit, rate: float, now: float) -> float:
        factor = prod(boost.factor for boost in revisit.boosts if boost.start <= now < boost.end)
        if revisit.every:
            return revisit.every / factor
        return min(max(self.price / sqrt(rate) / (revisit.importance * factor), revisit.min), revisit.max)


def urgency(now: float, at: float, interval: float) -> float:
    """Orders the due pages when the allowance is too small for all: by the intervals since their last visit."""
    return (now - at) / interval
