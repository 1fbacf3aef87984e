"""Decides whether lost values mean that a template has stopped working, or only that the site has changed a little.

An output is one thing that a <page> extracts: a field, a record's rows, or a follow's links.
"""

from dataclasses import dataclass
from math import ceil, log
from typing import NamedTuple

# The fewest values whose loss counts as drift, unless the pages are fewer still.
ENOUGH = 5
_COLLAPSE = 2 / 3
_ALWAYS = 0.98
_FALSE_ALARM_CHANCE = 1e-4
_MEMORY = 500


class Extracted(NamedTuple):
    """What one page gave of one output: the share of its rows that have a value, and the number of values."""

    share: float
    values: int


NOTHING = Extracted(0.0, 0)


@dataclass(slots=True)
class FillSample:
    """One run's counts for one output, over the pages that share a host and a <page>."""

    # Pages that had it, and now do not or still do.
    lost: int = 0
    lost_values: int = 0
    kept: int = 0
    # A loss that needs no other page to confirm it: a whole list.
    lost_whole_list: bool = False
    # New pages without it, and with it.
    lacking: int = 0
    having: int = 0
    # The new and changed pages that do not look broken, and the sum of their shares.
    pages: int = 0
    filled: float = 0.0

    def add(self, before: Extracted | None, after: Extracted, usual: float) -> bool:
        """`before` is None for a new page. Returns whether the page looks broken."""
        if before is None:
            broken = usual >= 0.5 and after.share <= usual * (1 - _COLLAPSE)
            self.lacking += broken
            self.having += not broken
            return broken
        broken = before.share >= 0.5 and after.share <= before.share * (1 - _COLLAPSE) + 1e-9
        self.lost += broken
        self.lost_values += before.values * broken
        self.kept += not broken and after.share >= 0.5
        return broken


class Verdict(NamedTuple):
    """Whether to raise an alarm for the known pages that look broken, and for the new ones."""

    known: bool
    new: bool


@dataclass(slots=True)
class FillRate:
    """How often one output has had a value: `filled` is the sum of its shares over `pages` pages."""

    kind: str
    field: str
    pages: float = 0.0
    filled: float = 0.0
    # Losses in a row that were too few to judge. They add up over runs that each fetch only a page or two.
    lost: int = 0
    lacking: int = 0

    @property
    def usual(self) -> float:
        return self.filled / self.pages if self.pages else 0.0

    def check(self, sample: FillSample, unchanged: int, pages: int, *, standing: bool) -> Verdict:
        """Adds a run's sample. `unchanged` of the group's `pages` answered 304; `standing` is an earlier alarm."""
        usual = self.usual
        always = usual >= _ALWAYS
        needed = ENOUGH if always else max(ENOUGH, log(_FALSE_ALARM_CHANCE) / log(1 - max(usual, 0.5)))
        fresh = sample.lost + sample.kept
        collapsed = sample.lost > 0 and (
            sample.lost >= _COLLAPSE * (fresh + unchanged * usual) - 1e-9
            or sample.lost >= max(2 * ENOUGH, 0.9 * fresh)
            or (sample.lost_whole_list and always)
        )
        enough = self.lost + sample.lost_values >= (min(needed, ceil(_COLLAPSE * pages)) if always else needed)
        known = collapsed and (standing or (enough and usual >= 0.5))
        missing = sample.lacking > 0 and sample.lacking >= _COLLAPSE * (sample.lacking + sample.having)
        new = missing and (known or standing or (self.lacking + sample.lacking >= needed and self.pages >= ENOUGH))

        # Losses enter the history only once later pages show that the template still works.
        if collapsed and usual >= 0.5:
            self.lost += 0 if known else sample.lost_values
        elif fresh or unchanged:
            self.pages, self.lost = self.pages + sample.lost + bool(self.lost), 0
        if missing:
            self.lacking += 0 if new else sample.lacking
        elif sample.having:
            self.pages, self.lacking = self.pages + sample.lacking + self.lacking, 0
        keep = min(1.0, _MEMORY / (self.pages or 1))
        self.pages, self.filled = self.pages * keep + sample.pages, self.filled * keep + sample.filled
        return Verdict(known, new)

    def accept(self) -> None:
        """Forgets the history, so that the output may be absent from now on."""
        self.pages, self.filled, self.lost, self.lacking = 1.0, 0.0, 0, 0
