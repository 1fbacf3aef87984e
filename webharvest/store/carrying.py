"""Keeps carried fields right in a run of what is due, which does not come to pages by the way that a full run does.

A due page is queued with the fields that it had, before the list that carries them has been read again; and any page
that is due may link to one whose list is not. So the page that carried the fields keeps the say while it has the link.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, select

from webharvest.store import frontier, schema
from webharvest.store.codec import to_json, unpack
from webharvest.store.downloads import batched
from webharvest.store.entries import CARRIER, Entry, Urgency
from webharvest.store.schema import EntryState, contents, visits

_entries = schema.frontier
_UNCONFIRMED = (_entries.c.urgency == Urgency.DUE.value) & (_entries.c.depth > 0)


class _Load(NamedTuple):
    context: dict[str, Any]

    @classmethod
    def of(cls, context: bytes | None) -> "_Load":
        return cls(orjson.loads(context or b"{}"))

    @property
    def fields(self) -> Any:
        return self.context.get("state", {}).get("fields")

    @property
    def carrier(self) -> str | None:
        return self.context.get(CARRIER)


def reconcile(connection: Connection, entries: Sequence[Entry]) -> tuple[list[Entry], int]:
    """The entries to queue, and the number of done ones that are queued again because their fields have changed."""

    @cache
    def targets_of(carrier: str) -> set[str]:
        query = select(contents.c.trail).join(visits, visits.c.key == contents.c.visit)
        packed = connection.scalar(query.where(visits.c.key == bytes.fromhex(carrier), visits.c.live))
        return {target["key"] for target in unpack(packed)["targets"]} if packed else set()

    kept, again = [entry for entry in entries if entry.file], 0
    for some in batched(entry for entry in entries if not entry.file):
        query = select(visits.c.key, visits.c.source, visits.c.context).where(visits.c.live)
        known = {row.key: row for row in connection.execute(query.where(visits.c.key.in_([e.key for e in some])))}
        first: dict[bytes, tuple[Entry, bool]] = {}
        for entry in some:
            if row := known.get(entry.key):
                old, new = _Load.of(row.context), _Load.of(entry.context)
                # Any page of a list may have to send the crawl on to the next.
                rival = old.carrier != new.carrier and not ("paging" in old.context and "paging" in new.context)
                if rival and old.carrier and entry.key.hex() in targets_of(old.carrier):
                    if "lastmod" not in new.context:
                        continue
                    entry = entry._replace(context=to_json({**old.context, "lastmod": new.context["lastmod"]}))
                elif old.fields or (new.fields and entry.source == row.source):
                    first.setdefault(entry.key, (entry, old.fields != new.fields))
            kept.append(entry)
        again += sum(_reload(connection, entry) for entry, differs in first.values() if differs)
        confirm(connection, list(first))
    return kept, again


def confirm(connection: Connection, keys: Sequence[bytes]) -> int:
    """The first way to a due page settles its fields for this run. Returns how many of these it is the first to."""
    update = _entries.update().where(_entries.c.key.in_(keys), _UNCONFIRMED).values(urgency=Urgency.FORCED.value)
    return connection.execute(update).rowcount if keys else 0


def _reload(connection: Connection, entry: Entry) -> bool:
    """Whether the entry was done. One that is leased is queued again when its worker commits it."""
    which = _entries.c.key == entry.key
    update = _entries.update().where(which, _UNCONFIRMED).values(context=entry.context, source=entry.source)
    is_done: bool = connection.scalar(update.returning(_entries.c.state)) == EntryState.DONE
    if is_done:
        frontier.requeue(connection, which)
    return is_done
