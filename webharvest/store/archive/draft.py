"""A draft: a second store, into which past runs are repeated on the kept pages. This reads what they need."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from math import inf
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.items import File
from webharvest.store.archive.runs import check_digest
from webharvest.store.changes.finalize import RunChanges
from webharvest.store.codec import unpack
from webharvest.store.database import Store
from webharvest.store.frontier.entries import Entry, Outlinks
from webharvest.store.history_schema import alarmed_visits, held_keys
from webharvest.store.plan import Plan
from webharvest.store.results.downloads import batched, stream
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import RunState, contents, files, kept_pages, runs, seeds, visits

NEVER_FETCHED = "the template wants this, but it was never fetched; the next crawl fetches it"

# In the draft, these stand in place of the fingerprint of a visit whose results stay as the real store has them.
NOT_KEPT = b"not kept"
NO_PAGE = b"no page"
UNREAD = visits.c.fingerprint.in_([NOT_KEPT, NO_PAGE])

_ENTRIES = select(*visits.c["key", "url", "context", "host", "file", "depth", "source", "seed"])


class Repeated(NamedTuple):
    """A run of the draft. `id` and `finalized_at` are those of the real run."""

    id: int
    finalized_at: float
    changes: RunChanges
    # How many of its pages had no kept version.
    not_kept: int


@dataclass(frozen=True, slots=True)
class Draft:
    store: Store
    # As a crawl with today's templates would have it.
    plan: Plan
    # The draft's run 1 comes first.
    runs: Sequence[Repeated]


class StoredVisit(NamedTuple):
    """A visit of the real store."""

    first_run: int | None
    fetched_run: int | None
    gone: bool
    error: str | None
    is_file: bool

    def had_results(self, run: int, is_last: bool) -> bool:
        """In an earlier run, a visit that is gone now is taken to have been there."""
        return self.first_run is not None and self.first_run <= run and not (self.gone and is_last)

    def was_file(self, run: int) -> bool:
        return self.is_file and self.fetched_run is not None and self.fetched_run <= run


def repeatable_runs(connection: Connection) -> list[Run]:
    """The finalized runs since pages were first kept, the oldest first. If none was ever finalized, the last run."""
    first = connection.scalar(select(func.min(kept_pages.c.run)).where(kept_pages.c.block.is_not(None)))
    count = connection.execute(select(func.count()).select_from(runs)).scalar_one()
    found = latest_runs(connection, count, only_finalized=True) or latest_runs(connection)
    return [run for run in reversed(found) if run.id >= (first or inf)]


def is_whole(connection: Connection, draft: Draft) -> bool:
    """Whether the draft repeats every run that the harvest has had, with no page missing."""
    earlier = runs.c.state.in_([RunState.FINALIZED, RunState.FINISHED]) & (runs.c.id < draft.runs[0].id)
    has_earlier, oldest = connection.execute(select(func.count().filter(earlier), func.min(runs.c.id))).one()
    return oldest == 1 and not has_earlier and not any(run.not_kept for run in draft.runs)


def seeds_of(connection: Connection, run: Run) -> Iterator[tuple[Entry, str]]:
    """Each seed that the run had, with its label."""
    had = (func.coalesce(visits.c.first_run, 0) <= run.id) & (visits.c.live | (visits.c.run >= run.id))
    query = _ENTRIES.add_columns(seeds.c.name).outerjoin(seeds, seeds.c.key == visits.c.key)
    for *row, label in stream(connection, query.where(visits.c.key == visits.c.seed, had).order_by(visits.c.position)):
        yield _entry(row), label or ""


def _entry(row: Sequence[Any]) -> Entry:
    return Entry(RequestSpec.decode(*row[:3]), *row[3:])


def doubted_keys(connection: Connection) -> set[bytes]:
    """The visits whose results may be older than their latest kept version: after an alarm, an error page or a 404."""
    refused = ~visits.c.gone & ((visits.c.blocked > 0) | visits.c.error.startswith("HTTP 4"))
    return set(connection.scalars(select(alarmed_visits.c.visit).union(select(visits.c.key).where(refused))))


def held_entries(connection: Connection) -> list[Entry]:
    """The pages that have left their list's page, and are held until the whole list is read again."""
    return list(
        map(_entry, connection.execute(_ENTRIES.where(visits.c.live, visits.c.key.in_(select(held_keys.c.key)))))
    )


def stored_visits(connection: Connection, keys: Collection[bytes]) -> dict[bytes, StoredVisit]:
    query = select(*visits.c["key", "first_run", "fetched_run", "gone", "error"], files.c.visit.is_not(None))
    query = query.outerjoin(files, files.c.visit == visits.c.key)
    rows = (row for some in batched(keys) for row in connection.execute(query.where(visits.c.key.in_(some))))
    return {row[0]: StoredVisit._make(row[1:]) for row in rows}


def stored_outlinks(connection: Connection, key: bytes) -> tuple[bool, Outlinks]:
    """Whether the visit has a page, and its outlinks."""
    row = connection.execute(select(contents.c.pages, contents.c.outlinks).filter_by(visit=key)).first()
    return (bool(unpack(row.pages)), Outlinks.unpack(row.outlinks)) if row else (False, Outlinks())


def stored_file(connection: Connection, key: bytes) -> tuple[File | None, str | None, str | None]:
    """The visit's file, if it has one, and its ETag and Last-Modified."""
    row = connection.execute(select(*files.c[tuple(each.name for each in fields(File))]).filter_by(visit=key)).first()
    etag, last_modified = connection.execute(select(visits.c.etag, visits.c.last_modified).filter_by(key=key)).one()
    return File(*row) if row else None, etag, last_modified


def pages_to_read(store: Store, run: Run, *, all_pages: bool) -> int:
    """About how many pages repeating the run has to extract, or with `all_pages` how many are kept."""
    if not all_pages and run.summary:
        return int(run.summary["pages"] - run.summary["unchanged"]) if not run.plan.due_only else 0
    with store.read() as connection:
        return connection.execute(select(func.count()).select_from(kept_pages)).scalar_one()


def count_not_kept(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(visits.c.live, visits.c.fingerprint == NOT_KEPT)).scalar_one()


class DueVisits:
    """Makes the draft's visits due that a real run of what is due has checked, and no others."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys: defaultdict[bytes, set[bytes]] = defaultdict(set)
        self._last_run = 0

    def set(self, checked: Collection[bytes]) -> None:
        with self._store.write() as connection:
            for key, url in stream(connection, select(*visits.c["key", "url"]).where(visits.c.run > self._last_run)):
                self._keys[check_digest(url)].add(key)
            self._last_run = connection.execute(select(func.max(runs.c.id))).scalar_one()
            connection.execute(visits.update().where(visits.c.due_at.is_distinct_from(inf)).values(due_at=inf))
            for keys in batched(key for digest in checked for key in self._keys.get(digest, ())):
                connection.execute(visits.update().where(visits.c.key.in_(keys)).values(due_at=0))
