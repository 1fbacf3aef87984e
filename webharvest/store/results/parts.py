"""Cuts the results into parts that can be read at the same time, and that give the whole when they are joined."""

from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from webharvest.store.schema import visits


class Part(NamedTuple):
    """The pages and records of the visits from position `start` up to `stop`. The last part also has all other rows."""

    start: int | None = None
    stop: int | None = None

    @property
    def is_last(self) -> bool:
        return self.stop is None

    def conditions(self) -> list[ColumnElement[bool]]:
        """On the table `visits`."""
        after = [] if self.start is None else [visits.c.position >= self.start]
        return after if self.stop is None else [*after, visits.c.position < self.stop]


WHOLE = Part()


def split(connection: Connection, number: int) -> list[Part]:
    """At most so many parts, with about as many pages each."""
    first, last = connection.execute(
        select(func.min(visits.c.position), func.max(visits.c.position)).where(~visits.c.file)
    ).one()
    cuts = {first + (last + 1 - first) * n // number for n in range(1, number)} if first is not None else set()
    return [Part(*ends) for ends in pairwise([None, *sorted(cuts), None])]
