"""The last line of a job's log. Scrapyd lists every job that has ended as finished, whatever became of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_LINE = re.compile(r"Job ended with exit status (\d+)(?:; the next round is due in (\d+) seconds)?")


@dataclass(frozen=True, slots=True)
class JobStatus:
    """How a job ended. `str` gives the log line, and `from_log` reads it back."""

    status: int
    # Seconds until the next round, if the run finished. It is not a time, as the reader may have another clock.
    due_in: int | None = None

    def __str__(self) -> str:
        due = "" if self.due_in is None else f"; the next round is due in {self.due_in} seconds"
        return f"Job ended with exit status {self.status}{due}"

    @classmethod
    def from_log(cls, lines: Sequence[str]) -> Self | None:
        found = next(filter(None, map(_LINE.fullmatch, reversed(lines))), None)
        return found and cls(int(found[1]), int(found[2]) if found[2] else None)
