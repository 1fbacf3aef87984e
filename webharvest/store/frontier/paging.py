"""Keeps a list whole in a run that reads only some of its pages, or during which its entries shift."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from sqlalchemy import Connection, Subquery, Table, literal, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.database import upsert
from webharvest.store.frontier import queue
from webharvest.store.frontier.entries import ENTRY_COLUMNS, Entry, Outlinks, Urgency
from webharvest.store.frontier.new_lists import doubted_pages
from webharvest.store.history_schema import list_pages, records
from webharvest.store.results.downloads import batched
from webharvest.store.schema import contents, frontier, items, superseded, visits

_LIST_PAGES = select(list_pages.c.list).join(visits, visits.c.key == list_pages.c.visit)


def keep_positions(connection: Connection, entries: Sequence[Entry]) -> tuple[list[Entry], int]:
    """For a run of what is due: the entries to queue, and how many done entries were queued again.

    A link back to an earlier page leaves that page its position in the list. A page that was queued because it is due
    takes the new spec that the page before it gives, and is read again only if that can change its results.
    """
    was_due = frontier.c.urgency.in_([Urgency.DUE.value, Urgency.RENEWED.value])
    due = select(frontier.c.context).where(frontier.c.key == visits.c.key, was_due)
    query = select(*visits.c["key", "depth", "source", "context"], due.scalar_subquery().label("due"))
    known = {
        row.key: row
        for keys in batched({entry.key for entry in entries if entry.spec.paging})
        for row in connection.execute(query.where(visits.c.live, visits.c.key.in_(keys)))
    }
    renewed: dict[bytes, Entry] = {}
    placed = []
    for entry in entries:
        if (row := known.get(entry.key)) and entry.spec.paging:
            stored, queued = (RequestSpec.decode(row.key, entry.url, encoded) for encoded in (row.context, row.due))
            if entry.spec.state.pages > stored.state.pages:
                entry = entry._replace(depth=row.depth, source=row.source, spec=stored)
            elif queued.state.seen and (other := renewed.get(entry.key)):
                # A page that was read twice gives its later spec.
                renewed[entry.key] = entry if other.source == entry.source else other
            elif queued.state.seen and queued != entry.spec:
                renewed[entry.key] = entry
        placed.append(entry)
    again = 0
    for key, entry in renewed.items():
        if queue.amend(connection, key, context=entry.spec.encode(), urgency=Urgency.RENEWED.value):
            queue.requeue(connection, frontier.c.key == key)
            again += 1
    return placed, again


def queue_behind_stop(connection: Connection) -> int:
    """Queues the known pages that have shifted to a part of their list that `stop="known"` left unread.

    Call when the frontier of a full run is empty. Returns how many were queued.
    """
    skipped = select(frontier.c.key).where(frontier.c.urgency == Urgency.SKIPPED.value)
    stopped = select(list_pages.c.list).where(list_pages.c.visit.in_(skipped)).correlate(None)
    if connection.scalar(stopped.limit(1)) is None:
        return 0
    sources = _LIST_PAGES.with_only_columns(visits.c.url).where(list_pages.c.list.in_(stopped)).correlate(None)
    behind = select(*visits.c[ENTRY_COLUMNS], literal(Urgency.NORMAL.value)).where(
        visits.c.live,
        ~visits.c.gone,
        visits.c.source.in_(sources),
        ~select(list_pages.c.visit).where(list_pages.c.visit == visits.c.key).exists(),
    )
    insert = upsert(connection, frontier).from_select([*ENTRY_COLUMNS, "urgency"], behind.order_by(visits.c.position))
    hosts = connection.scalars(insert.on_conflict_do_nothing().returning(frontier.c.host)).all()
    queue.mark_pending(connection, set(hosts))
    return len(hosts)


def reread_shifted(connection: Connection, run: int) -> int:
    """Queues again each page of a list after whose last entry a known entry is missing, and the pages of a new list
    that may have changed. Returns how many.

    An entry that is withdrawn during the run pulls the later ones up, and one of them onto a page that is already read.
    Call when the frontier is empty.
    """
    replaced = select(list_pages.c.list).where(list_pages.c.visit.in_(select(superseded.c.visit))).correlate(None)
    pages = (
        _LIST_PAGES.add_columns(visits.c.key, visits.c.checked_run == run, frontier.c.urgency)
        .outerjoin(frontier, frontier.c.key == visits.c.key)
        .where(visits.c.live, list_pages.c.list.in_(replaced))
        .order_by(list_pages.c.list, list_pages.c.part, visits.c.position)
    )
    doubted = doubted_pages(connection, run)
    for _, group in groupby(connection.execute(pages).all(), key=lambda row: row.list):
        rows = list(group)
        # Both pages were read in this run, and the first only once.
        pairs = [(row, later) for row, later in pairwise(rows) if row[2] and later[2]]
        if once := {row.key for row, _ in pairs if row.urgency != Urgency.REREAD}:
            doubted += [key for key in _before_gaps(connection, [row.key for row in rows]) if key in once]
    for keys in batched(doubted):
        connection.execute(frontier.update().where(frontier.c.key.in_(keys)).values(urgency=Urgency.REREAD.value))
        queue.requeue(connection, frontier.c.key.in_(keys))
    return len(doubted)


def _before_gaps(connection: Connection, pages: list[bytes]) -> set[bytes]:
    """Those of a list's pages whose last entry used to be followed by one that no page has now."""
    new_links = _links(connection, contents, pages)
    old_links = new_links | _links(connection, superseded, pages)
    found = set()
    for old, new in ((old_links, new_links), (_rows(connection, records, pages), _rows(connection, items, pages))):
        present = Counter(key for keys in new.values() for key in set(keys))
        # A pinned entry is on several pages, and has no place in the order.
        order = [key for page in pages for key in old.get(page, ()) if present[key] < 2]
        before_gap = {key for key, following in pairwise(order) if not present[following]}
        last = {page: [key for key in keys if present[key] == 1][-1:] for page, keys in new.items()}
        found |= {page for page, keys in last.items() if before_gap.intersection(keys)}
    return found


def _links(connection: Connection, table: Table, pages: list[bytes]) -> dict[bytes, list[bytes]]:
    query = select(table.c.visit, table.c.outlinks)
    stored = (row for some in batched(pages) for row in connection.execute(query.where(table.c.visit.in_(some))))
    return {page: [s.key for s in Outlinks.unpack(packed).requests if not s.paging] for page, packed in stored}


def _rows(connection: Connection, table: Subquery, pages: list[bytes]) -> dict[bytes, list[bytes]]:
    query = select(table.c.visit, table.c.key).order_by(table.c.visit, table.c.position)
    stored = (row for some in batched(pages) for row in connection.execute(query.where(table.c.visit.in_(some))))
    return {page: [row.key for row in rows] for page, rows in groupby(stored, key=lambda row: row.visit)}
