"""Keeps a list's pages in order in a run of what is due, which can start in the middle of the list.

A page counts as a repeat if it matches one of the digests in its spec's `seen`. A stored spec has the digests of an
earlier run, and since then the list's rows may have shifted by exactly one page.
"""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.frontier import queue
from webharvest.store.frontier.entries import Entry, Outlinks, Urgency
from webharvest.store.history_schema import list_pages
from webharvest.store.results.downloads import batched
from webharvest.store.schema import contents, frontier, items, visits

_NONE = Outlinks().pack()
# A page past the end of its list gives nothing, and needs its digests to go on giving nothing.
_HAS_OUTLINKS = select(contents.c.visit).where(contents.c.visit == visits.c.key, contents.c.outlinks != _NONE).exists()
_GAVE_SOMETHING = select(items.c.visit).where(items.c.visit == visits.c.key).exists() | _HAS_OUTLINKS


def forget_earlier_pages(connection: Connection) -> None:
    """Removes the old digests from the entries that were queued because they are due."""
    query = (
        select(*frontier.c["key", "url", "context"])
        .join(visits, visits.c.key == frontier.c.key)
        .where(frontier.c.key.in_(select(list_pages.c.visit).where(list_pages.c.part > 0)))
        .where(frontier.c.context.is_not(None), _GAVE_SOMETHING)
    )
    for batch in connection.execute(query.execution_options(yield_per=1000)).partitions():
        rows = [{"of": row.key, "context": _without_digests(RequestSpec.decode(*row)).encode()} for row in batch]
        connection.execute(frontier.update().where(frontier.c.key == bindparam("of")), rows)


def keep_positions(connection: Connection, entries: Sequence[Entry]) -> tuple[list[Entry], int]:
    """The entries to queue, and how many done entries were queued again.

    A link back to an earlier page leaves that page its position in the list. A page past the end is read again if the
    page before it has changed.
    """
    due = select(frontier.c.context).where(frontier.c.key == visits.c.key, frontier.c.urgency == Urgency.DUE.value)
    more = (_GAVE_SOMETHING.label("gave"), due.scalar_subquery().label("due"))
    query = select(*visits.c["key", "url", "depth", "source", "context"], *more).where(visits.c.live)
    known = {
        row.key: row
        for keys in batched({entry.key for entry in entries if entry.spec.paging})
        for row in connection.execute(query.where(visits.c.key.in_(keys)))
    }
    renewed: set[bytes] = set()
    placed, again = [], 0
    for entry in entries:
        if (row := known.get(entry.key)) and entry.spec.paging:
            stored, queued = (RequestSpec.decode(row.key, entry.url, encoded) for encoded in (row.context, row.due))
            if entry.spec.state.pages > stored.state.pages:
                spec = _without_digests(stored) if row.gave else stored
                entry = entry._replace(depth=row.depth, source=row.source, spec=spec)
            elif queued.state.seen and queued != entry.spec and entry.key not in renewed:
                renewed.add(entry.key)
                if queue.amend(connection, entry.key, context=entry.spec.encode(), urgency=Urgency.RENEWED.value):
                    queue.requeue(connection, frontier.c.key == entry.key)
                    again += 1
        placed.append(entry)
    return placed, again


def _without_digests(spec: RequestSpec) -> RequestSpec:
    return spec.but(state=replace(spec.state, seen=()))
