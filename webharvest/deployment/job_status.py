"""The last line of a job's log. Scrapyd lists every job that has ended as finished, whatever became of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_LINE = re.compile(r"Job ended with exit status (\d+)(?:; the next round is due in (\d+) seconds)?")


@dataclass(frozen=True, slots=True)
class Receipt:
    status: int
    # None unless the run got to its end. It is no time of day, as the reader may have another clock.
    rest: int | None = None

    def __str__(self) -> str:
        due = "" if self.rest is None else f"; the next round is due in {self.rest} seconds"
        return f"Job ended with exit status {self.status}{due}"

    @classmethod
    def among(cls, lines: Sequence[str]) -> Self | None:
        found = next(filter(None, map(_LINE.fullmatch, reversed(lines))), None)
        return found and cls(int(found[1]), int(found[2]) if found[2] else None)
