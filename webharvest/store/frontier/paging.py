"""Keeps the pages of a list right in a run of what is due, which starts in the middle of the list.

A page is taken for a repeat if it matches the digest of an earlier one, which its context holds as `seen`. A stored
context has the digests of another run, and since then the entries may have shifted by just a page.
"""

from collections.abc import Sequence

import orjson
from sqlalchemy import Connection, bindparam, select

from webharvest.store import schema
from webharvest.store.codec import pack, to_json
from webharvest.store.frontier import queue as frontier
from webharvest.store.frontier.entries import Entry, Trail, Urgency, is_onward
from webharvest.store.history_schema import list_pages
from webharvest.store.results.downloads import batched
from webharvest.store.schema import contents, items, visits

_entries = schema.frontier
# A page past the end of its list gives nothing, and needs its digests to go on doing so.
_GAVE_SOMETHING = (
    select(items.c.visit).where(items.c.visit == visits.c.key).exists()
    | select(contents.c.visit).where(contents.c.visit == visits.c.key, contents.c.outlinks != pack(Trail())).exists()
)


def forget_earlier_pages(connection: Connection) -> None:
    """Takes the old digests from the entries that are queued for being due."""
    query = (
        select(_entries.c.id, _entries.c.context)
        .join(visits, visits.c.key == _entries.c.key)
        .where(_entries.c.key.in_(select(list_pages.c.visit).where(list_pages.c.part > 0)))
        .where(_entries.c.context.is_not(None), _GAVE_SOMETHING)
    )
    for batch in connection.execute(query.execution_options(yield_per=1000)).partitions():
        rows = [{"number": number, "context": _without_digests(context)} for number, context in batch]
        connection.execute(_entries.update().where(_entries.c.id == bindparam("number")), rows)


def keep_places(connection: Connection, entries: Sequence[Entry]) -> tuple[list[Entry], int]:
    """The entries to queue, and how many done ones are queued again.

    A link back to an earlier page leaves that page the place that it has in its list. A page past the end is judged
    again if the page before it has changed.
    """
    due = select(_entries.c.context).where(_entries.c.key == visits.c.key, _entries.c.urgency == Urgency.DUE.value)
    more = (_GAVE_SOMETHING.label("gave"), due.scalar_subquery().label("due"))
    query = select(*visits.c["key", "depth", "source", "context"], *more).where(visits.c.live)
    known = {
        row.key: row
        for keys in batched({entry.key for entry in entries if is_onward(entry.context)})
        for row in connection.execute(query.where(visits.c.key.in_(keys)))
    }
    renewed: set[bytes] = set()
    placed, again = [], 0
    for entry in entries:
        if (row := known.get(entry.key)) and is_onward(entry.context):
            if _pages_before(entry.context) > _pages_before(row.context):
                context = _without_digests(row.context) if row.gave else row.context
                entry = entry._replace(depth=row.depth, source=row.source, context=context)
            elif row.due not in (None, entry.context, _without_digests(row.due)) and entry.key not in renewed:
                renewed.add(entry.key)
                again += _judge_again(connection, entry)
        placed.append(entry)
    return placed, again


def _judge_again(connection: Connection, entry: Entry) -> bool:
    if is_done := frontier.amend(connection, entry.key, context=entry.context, urgency=Urgency.RENEWED.value):
        frontier.requeue(connection, _entries.c.key == entry.key)
    return is_done


def _pages_before(context: bytes | None) -> int:
    return int(orjson.loads(context or b"{}").get("state", {}).get("pages", 0))


def _without_digests(context: bytes | None) -> bytes | None:
    found = orjson.loads(context or b"{}")
    return to_json(found) if found.get("state", {}).pop("seen", None) else context
