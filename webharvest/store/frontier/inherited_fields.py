"""Decides which of the ways to a page supplies its carried fields, whatever the order in which a run comes by them.

A way with fields beats one without. The page that carried the fields keeps the say for as long as it has the link, from
run to run. Any other way is a rival, and is heard when all else is done, since only then are the links known.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Insert, Table, func, select

from webharvest.store import schema
from webharvest.store.bulk import BulkInsert
from webharvest.store.codec import to_json, unpack
from webharvest.store.database import upsert
from webharvest.store.frontier import queue as frontier
from webharvest.store.frontier.entries import CARRIER, Entry, is_onward
from webharvest.store.history_schema import list_pages
from webharvest.store.results.downloads import BATCH_ROWS, batched
from webharvest.store.schema import contents, field_candidates, visits

_entries = schema.frontier


def _insert_rival(connection: Connection) -> Insert:
    """A rival is heard once, unless it comes with other fields."""
    insert = upsert(connection, field_candidates)
    again = {name: insert.excluded[name] for name in ("fields", "heard")}
    differs = insert.excluded.fields != field_candidates.c.fields
    return insert.on_conflict_do_update(index_elements=["key", "carrier"], set_=again, where=differs)


_add_rivals = BulkInsert(field_candidates, ["key", "carrier", "source", "fields", "heard"], _insert_rival)


class _Load(NamedTuple):
    """Carried fields, and the key in hex of the page that carried them."""

    fields: dict[str, Any] | None
    carrier: str

    @classmethod
    def of(cls, context: bytes | None) -> "_Load":
        found = orjson.loads(context or b"{}")
        return cls(found.get("state", {}).get("fields"), found.get(CARRIER, ""))

    def put_in(self, context: bytes | None) -> bytes | None:
        found = orjson.loads(context or b"{}")
        state = {name: value for name, value in found.pop("state", {}).items() if name != "fields"}
        found.pop(CARRIER, None)
        if self.fields:
            state, found[CARRIER] = {"fields": self.fields, **state}, self.carrier
        if state:
            found["state"] = state
        return to_json(found) if found else None


class _Way(NamedTuple):
    source: str
    context: bytes | None

    def yields_to(self, entry: Entry) -> bool:
        """A seed has no fields, and a list's first page takes none from the later ones."""
        return bool(self.source) and (is_onward(self.context) or not is_onward(entry.context))


class Carrying:
    """With `remembers`, the fields that pages had in the last run still count."""

    def __init__(self, run: int, *, remembers: bool, incremental: bool) -> None:
        self._run = run
        self._remembers = remembers
        self._reached = visits.c.live if incremental else visits.c.run == run

    def reconcile(self, connection: Connection, entries: Sequence[Entry]) -> tuple[list[Entry], int]:
        """The entries to queue, with the fields that have the say; and how many done ones are queued again."""
        keys = {entry.key for entry in entries if not entry.file}
        queued = _ways(connection, _entries, keys)
        ways = (_ways(connection, visits, keys - queued.keys()) if self._remembers else {}) | queued
        first: dict[bytes, Entry] = {}
        # The first of a page's ways to another stands for them all.
        heard: set[tuple[bytes, str]] = set()
        passed, losers, again = [], [], 0
        for entry in entries:
            key, new = entry.key, _Load.of(entry.context)
            if (way := ways.get(key)) and (old := _Load.of(way.context)) != new:
                if (key, new.carrier) in heard or not way.yields_to(entry):
                    entry = entry._replace(context=old.put_in(entry.context))
                elif old.fields and old.carrier != new.carrier:
                    losers.append((key, new.carrier, entry.source, to_json(new.fields), False))
                    entry = entry._replace(context=old.put_in(entry.context))
                elif key in queued or key in first:
                    ways[key] = _Way(entry.source, new.put_in(way.context))
                    again += key in queued and _reload(connection, key, ways[key], differs=old.fields != new.fields)
            heard.add((key, new.carrier))
            if key not in queued and first.setdefault(key, entry) is entry:
                ways[key] = _Way(entry.source, entry.context)
            passed.append(entry)
        _add_rivals(connection, losers)
        return [e._replace(**ways[e.key]._asdict()) if first.get(e.key) is e else e for e in passed], again

    def hear_rivals(self, connection: Connection) -> int:
        """Call when the frontier has run empty. Returns how many entries are queued again."""

        @lru_cache(maxsize=BATCH_ROWS)
        def links_of(carrier: str) -> dict[str, bool]:
            """For each of the page's targets, whether it has fields."""
            query = select(contents.c.outlinks).join(visits, visits.c.key == contents.c.visit)
            packed = connection.scalar(query.where(visits.c.key == bytes.fromhex(carrier), self._reached))
            targets = unpack(packed)["targets"] if packed else []
            loaded = {target["key"] for target in targets if "fields" in target["context"].get("state", ())}
            return {target["key"]: target["key"] in loaded for target in targets}

        again = 0
        unheard = select(field_candidates, _entries.c.context).join(_entries, _entries.c.key == field_candidates.c.key)
        unheard = unheard.where(~field_candidates.c.heard).order_by(
            field_candidates.c.carrier == "", field_candidates.c.id
        )
        won: set[bytes] = set()
        with connection.execute(unheard.execution_options(yield_per=BATCH_ROWS)) as found:
            for rival in found:
                old, new = _Load.of(rival.context), _Load(orjson.loads(rival.fields), rival.carrier)
                has_fields = links_of(old.carrier).get(rival.key.hex()) if old.carrier else False
                if has_fields or rival.key in won or old == new:
                    continue
                if new.fields:
                    wins = links_of(new.carrier).get(rival.key.hex(), False)
                else:
                    wins = has_fields is False or not self._may_have_shifted(connection, old.carrier)
                if wins:
                    won.add(rival.key)
                    way = _Way(rival.source, new.put_in(rival.context))
                    again += _reload(connection, rival.key, way, differs=old.fields != new.fields)
        connection.execute(field_candidates.update().where(~field_candidates.c.heard).values(heard=True))
        return again

    def _may_have_shifted(self, connection: Connection, carrier: str) -> bool:
        """Whether the list that the page is part of has a page that this run has not read."""
        name = select(list_pages.c.list).where(list_pages.c.visit == bytes.fromhex(carrier)).correlate(None)
        pages = select(visits.c.url).join(list_pages, list_pages.c.visit == visits.c.key)
        unread = self._reached & (func.coalesce(visits.c.checked_run, 0) != self._run)
        return connection.scalar(pages.where(list_pages.c.list.in_(name), unread).limit(1)) is not None


def _ways(connection: Connection, table: Table, keys: Collection[bytes]) -> dict[bytes, _Way]:
    query = select(table.c.key, table.c.source, table.c.context)
    query = query.where(visits.c.live) if table is visits else query
    found = (row for some in batched(keys) for row in connection.execute(query.where(table.c.key.in_(some))))
    return {key: _Way(source, context) for key, source, context in found}


def _reload(connection: Connection, key: bytes, way: _Way, *, differs: bool) -> bool:
    """Whether the entry is queued again."""
    if not frontier.amend(connection, key, **way._asdict()):
        return False
    if differs:
        frontier.requeue(connection, _entries.c.key == key)
    else:
        connection.execute(visits.update().where(visits.c.key == key).values(way._asdict()))
    return differs
