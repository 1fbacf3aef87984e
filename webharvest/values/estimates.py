"""Dates that depend on the time of the fetch: those without a year, and relative ones such as "3 hours ago"."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Estimate:
    """How a date was worked out: from `text`, and to within `slack` seconds."""

    text: str
    slack: int
    kind: Literal["yearless", "day", "ago"]


class EstimatedDate(date):
    """A date that was read with the time of the fetch. Its `repr` does not depend on that time."""

    estimate: Estimate

    def __repr__(self) -> str:
        return repr(self.estimate)


class EstimatedDatetime(datetime, EstimatedDate):
    __repr__ = EstimatedDate.__repr__


def estimated(value: date, estimate: Estimate) -> EstimatedDate:
    marked = (EstimatedDatetime if isinstance(value, datetime) else EstimatedDate).fromisoformat(value.isoformat())
    marked.estimate = estimate
    return marked


def exact(value: date) -> date:
    """The value as a plain date or datetime."""
    return (datetime if isinstance(value, datetime) else date).fromisoformat(value.isoformat())


def can_be_same(old: Any, old_estimate: Estimate, new: Any, estimate: Estimate) -> bool:
    """Whether two estimates can mean one date. The values are in ISO 8601, and any other value gives False."""
    try:
        earlier, later = datetime.fromisoformat(old), datetime.fromisoformat(new)
    except (ValueError, TypeError):
        return False
    if earlier.tzinfo is None or later.tzinfo is None:
        earlier, later = earlier.replace(tzinfo=None), later.replace(tzinfo=None)
    if estimate.kind == "yearless" and old[4:10] == new[4:10]:
        later = later.replace(year=earlier.year)
    slack = estimate.slack + (old_estimate.slack if old_estimate.kind == "ago" else 0)
    return abs((later - earlier).total_seconds()) < slack
