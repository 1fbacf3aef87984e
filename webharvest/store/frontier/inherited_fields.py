"""Chooses which linking page gives a page its inherited fields, whatever the order in which a run finds the links.

A link with fields is preferred to one without. When several pages pass fields to one URL, the first stays the source
while it links there, from run to run. The others are saved as candidates, and checked when the frontier is empty.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from msgspec.structs import replace
from sqlalchemy import Connection, Insert, Table, func, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.bulk import BulkInsert
from webharvest.store.codec import to_json
from webharvest.store.database import upsert
from webharvest.store.frontier import queue
from webharvest.store.frontier.entries import Entry, Outlinks
from webharvest.store.history_schema import list_pages
from webharvest.store.results.downloads import BATCH_ROWS, batched
from webharvest.store.schema import contents, field_candidates, frontier, visits


def _insert_candidate(connection: Connection) -> Insert:
    """A candidate is checked once, unless it comes again with other fields."""
    insert = upsert(connection, field_candidates)
    again = {name: insert.excluded[name] for name in ("fields", "checked")}
    differs = insert.excluded.fields != field_candidates.c.fields
    return insert.on_conflict_do_update(index_elements=["key", "origin"], set_=again, where=differs)


_add_candidates = BulkInsert(field_candidates, ["key", "origin", "source", "fields", "checked"], _insert_candidate)


class _Inherited(NamedTuple):
    """Inherited fields, and the key in hex of the page that passed them."""

    fields: dict[str, Any]
    origin: str

    @classmethod
    def of(cls, spec: RequestSpec) -> "_Inherited":
        return cls(spec.state.fields, spec.fields_from)

    def put_in(self, spec: RequestSpec) -> RequestSpec:
        return spec.but(state=replace(spec.state, fields=self.fields), fields_from=self.origin if self.fields else "")


class _Link(NamedTuple):
    source: str
    spec: RequestSpec


class InheritedFields:
    """With `remembers`, the sources that pages had in the last run still count."""

    def __init__(self, run: int, *, remembers: bool, incremental: bool) -> None:
        self._run = run
        self._remembers = remembers
        self._reached = visits.c.live if incremental else visits.c.run == run

    def reconcile(self, connection: Connection, entries: Sequence[Entry]) -> tuple[list[Entry], int]:
        """The entries to queue, each with the fields of its source, and how many done entries were queued again."""
        keys = {entry.key for entry in entries if not entry.file}
        queued = _links_to(connection, frontier, keys)
        links = (_links_to(connection, visits, keys - queued.keys()) if self._remembers else {}) | queued
        first: dict[bytes, Entry] = {}
        # Only a page's first link to another page counts.
        counted: set[tuple[bytes, str]] = set()
        passed, candidates, again = [], [], 0
        for entry in entries:
            key, new = entry.key, _Inherited.of(entry.spec)
            if (link := links.get(key)) and (old := _Inherited.of(link.spec)) != new:
                # A seed has no fields, and a list's first page takes none from the later ones.
                if (key, new.origin) in counted or not link.source or (entry.spec.paging and not link.spec.paging):
                    entry = entry._replace(spec=old.put_in(entry.spec))
                elif old.fields and old.origin != new.origin:
                    candidates.append((key, new.origin, entry.source, to_json(new.fields or None), False))
                    entry = entry._replace(spec=old.put_in(entry.spec))
                elif key in queued or key in first:
                    links[key] = _Link(entry.source, new.put_in(link.spec))
                    again += key in queued and _change_source(connection, links[key], refetch=old.fields != new.fields)
            counted.add((key, new.origin))
            if key not in queued and first.setdefault(key, entry) is entry:
                links[key] = _Link(entry.source, entry.spec)
            passed.append(entry)
        _add_candidates(connection, candidates)
        return [e._replace(**links[e.key]._asdict()) if first.get(e.key) is e else e for e in passed], again

    def check_candidates(self, connection: Connection) -> int:
        """Replaces the sources that no longer link to their page. Returns how many entries were queued again."""

        @lru_cache(maxsize=BATCH_ROWS)
        def passes_fields(origin: str) -> dict[bytes, bool]:
            """For each request of the page, whether it has fields."""
            query = select(contents.c.outlinks).join(visits, visits.c.key == contents.c.visit)
            packed = connection.scalar(query.where(visits.c.key == bytes.fromhex(origin), self._reached))
            specs = Outlinks.unpack(packed).requests
            return {spec.key: False for spec in specs} | {spec.key: True for spec in specs if spec.state.fields}

        again = 0
        saved = field_candidates.c
        unchecked = select(field_candidates, *frontier.c["url", "context"]).join(frontier, frontier.c.key == saved.key)
        unchecked = unchecked.where(~saved.checked).order_by(saved.origin == "", saved.id)
        replaced: set[bytes] = set()
        with connection.execute(unchecked.execution_options(yield_per=BATCH_ROWS)) as found:
            for candidate in found:
                spec = RequestSpec.decode(candidate.key, candidate.url, candidate.context)
                old, new = _Inherited.of(spec), _Inherited(orjson.loads(candidate.fields) or {}, candidate.origin)
                has_fields = passes_fields(old.origin).get(spec.key) if old.origin else False
                if has_fields or spec.key in replaced or old == new:
                    continue
                if new.fields:
                    is_better = passes_fields(new.origin).get(spec.key, False)
                else:
                    is_better = has_fields is False or not self._may_have_shifted(connection, old.origin)
                if is_better:
                    replaced.add(spec.key)
                    link = _Link(candidate.source, new.put_in(spec))
                    again += _change_source(connection, link, refetch=old.fields != new.fields)
        connection.execute(field_candidates.update().where(~field_candidates.c.checked).values(checked=True))
        return again

    def _may_have_shifted(self, connection: Connection, origin: str) -> bool:
        """Whether the list that the page is part of has a page that this run has not read."""
        name = select(list_pages.c.list).where(list_pages.c.visit == bytes.fromhex(origin)).correlate(None)
        pages = select(visits.c.url).join(list_pages, list_pages.c.visit == visits.c.key)
        unread = self._reached & (func.coalesce(visits.c.checked_run, 0) != self._run)
        return connection.scalar(pages.where(list_pages.c.list.in_(name), unread).limit(1)) is not None


def _links_to(connection: Connection, table: Table, keys: Collection[bytes]) -> dict[bytes, _Link]:
    query = select(*table.c["key", "url", "context", "source"])
    query = query.where(visits.c.live) if table is visits else query
    found = (row for some in batched(keys) for row in connection.execute(query.where(table.c.key.in_(some))))
    return {key: _Link(source, RequestSpec.decode(key, url, encoded)) for key, url, encoded, source in found}


def _change_source(connection: Connection, link: _Link, *, refetch: bool) -> bool:
    """Gives an entry another source. Returns whether it was done and is now queued again."""
    key, values = link.spec.key, {"source": link.source, "context": link.spec.encode()}
    if not queue.amend(connection, key, **values):
        return False
    if refetch:
        queue.requeue(connection, frontier.c.key == key)
    else:
        connection.execute(visits.update().where(visits.c.key == key).values(values))
    return refetch
