"""Tells whether a page of a list has news, so that the next page must be read too.

A known entry shows that the rest of the list is known only if the run that found it could go on to the rest.
"""

from sqlalchemy import Connection, func, select

from webharvest.store.frontier.outcome import Known
from webharvest.store.history_schema import alarmed_visits, list_pages, records, visit_history
from webharvest.store.run import Run, previous_run
from webharvest.store.schema import runs, visits

# Databases limit the parameters of a query, and a list has its news near the top.
_MOST_KEYS = 10_000


class News:
    """Uses only what finalizing writes, so its answers hold for the whole run and for each of its workers."""

    def __init__(self, connection: Connection, run: Run) -> None:
        previous = previous_run(connection, run)
        self._abandoned = range(previous.id + 1 if previous else 1, run.id)
        self.is_first_run = previous is None
        has_failed = (visit_history.c.failures > 0) | visit_history.c.visit.in_(select(alarmed_visits.c.visit))
        gaps = (
            select(list_pages.c.list, func.min(visit_history.c.seen_at).label("read_at"))
            .join(visit_history, visit_history.c.visit == list_pages.c.visit)
            .join(visits, visits.c.key == list_pages.c.visit)
            .where(has_failed, visits.c.live)
            .group_by(list_pages.c.list)
            .subquery()
        )
        since = select(gaps.c.list, func.min(runs.c.id), func.min(runs.c.started_at))
        since = since.join(runs, runs.c.started_at > gaps.c.read_at).group_by(gaps.c.list)
        # For each list with a failed page: the first run since that page was read, and when it started.
        self._gaps = {name: (number, time) for name, number, time in connection.execute(since)}

    def was_abandoned(self, known: Known | None) -> bool:
        """Whether the run that last read the page was never finished, and so may not have read the next page."""
        return known is not None and (known.checked_run or 0) in self._abandoned

    def any_new(self, connection: Connection, page: bytes, links: list[bytes], rows: list[bytes]) -> bool:
        """Whether the page lists a visit or a record that no complete reading of its list has found. All are keys."""
        links, rows = links[:_MOST_KEYS], rows[:_MOST_KEYS]
        old_links = select(func.count()).where(visits.c.key.in_(links), visits.c.first_run < self._abandoned.start)
        old_rows = select(func.count()).where(records.c.key.in_(rows))
        name = connection.scalar(select(list_pages.c.list).where(list_pages.c.visit == page)) if self._gaps else None
        if name in self._gaps:
            number, time = self._gaps[name]
            old_links, old_rows = old_links.where(visits.c.first_run < number), old_rows.where(records.c.since < time)
        found = connection.execute(old_links).scalar_one() + connection.execute(old_rows).scalar_one()
        return found < len(set(links)) + len(set(rows))
