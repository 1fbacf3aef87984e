"""The queue of a run's entries."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, Insert, bindparam, case, func, literal_column, select, true

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.bulk import BulkInsert
from webharvest.store.database import upsert
from webharvest.store.frontier.entries import ENTRY_COLUMNS, Entry
from webharvest.store.frontier.outcome import Known, Lease
from webharvest.store.schema import EntryState, contents, files, frontier, hosts, visits


def _literal(state: EntryState) -> ColumnElement[int]:
    """A partial index is used only if the query has its condition as a literal."""
    return literal_column(str(state.value))


QUEUED = frontier.c.state == _literal(EntryState.QUEUED)
LEASED = frontier.c.state == _literal(EntryState.LEASED)


def _insert_shallower(connection: Connection) -> Insert:
    insert = upsert(connection, frontier)
    state = case((LEASED, frontier.c.state), else_=_literal(EntryState.QUEUED))
    values, is_nearer = {"depth": insert.excluded.depth, "state": state}, insert.excluded.depth < frontier.c.depth
    return insert.on_conflict_do_update(index_elements=["key"], set_=values, where=is_nearer)


def _insert_pending(connection: Connection) -> Insert:
    return upsert(connection, hosts).on_conflict_do_update(index_elements=["name"], set_={"pending": true()})


_COLUMNS = (*ENTRY_COLUMNS, "urgency")
_add_new = BulkInsert(frontier, _COLUMNS, lambda c: upsert(c, frontier).on_conflict_do_nothing())
_add_shallower = BulkInsert(frontier, _COLUMNS, _insert_shallower)
_add_hosts = BulkInsert(hosts, ["name", "pending"], _insert_pending)

_KNOWN = visits.c["run", "checked_run", "checked_at", "due_at", "fingerprint", "etag", "last_modified"]
_FIND_KNOWN = (
    select(visits.c.key, *_KNOWN, contents.c.outlinks, files.c.path, files.c.bytes, *visits.c["error", "outline"])
    .outerjoin(contents, contents.c.visit == visits.c.key)
    .outerjoin(files, files.c.visit == visits.c.key)
    .where(visits.c.key.in_(bindparam("keys", expanding=True)), visits.c.live)
)
_WITH_RESULTS = _FIND_KNOWN.where(contents.c.outlinks.is_not(None) | files.c.path.is_not(None))
_NEXT = (
    select(frontier.c.id)
    .where(QUEUED, frontier.c.host == bindparam("of"))
    .order_by(frontier.c.id)
    .limit(bindparam("most"))
    .with_for_update(skip_locked=True)
    .cte()
    .prefix_with("MATERIALIZED")
)
_LEASE = (
    frontier.update()
    .where(frontier.c.id.in_(select(_NEXT.c.id)))
    .values(state=_literal(EntryState.LEASED), worker=bindparam("to"))
    .returning(frontier.c.id, *frontier.c[_COLUMNS])
)
_OPEN = select(select(frontier.c.id).where(QUEUED).exists() | select(frontier.c.id).where(LEASED).exists())


def add(connection: Connection, entries: Sequence[Entry], *, by_depth: bool = False) -> int:
    """Queues the entries that the run does not have yet, and says how many.

    Under a depth limit a shorter path to a page reaches further from it, so `by_depth` queues such a page again.
    """
    added = (_add_shallower if by_depth else _add_new)(connection, [(*e.columns(), e.urgency) for e in entries])
    mark_pending(connection, {entry.host for entry in entries})
    return added


def mark_pending(connection: Connection, names: Collection[str]) -> None:
    _add_hosts(connection, [(name, True) for name in names])


def requeue(connection: Connection, which: ColumnElement[bool]) -> None:
    update = frontier.update().where(which).values(state=EntryState.QUEUED, worker=None).returning(frontier.c.host)
    mark_pending(connection, set(connection.execute(update).scalars()))


def amend(connection: Connection, key: bytes, **values: object) -> bool:
    """Changes an entry, and says whether it is done. A leased one with a new spec is queued again at its commit."""
    update = frontier.update().where(frontier.c.key == key).values(values).returning(frontier.c.state)
    return bool(connection.scalar(update) == EntryState.DONE)


def lease(connection: Connection, worker: int, host: str, most: int) -> list[Lease]:
    """A host's oldest queued entries, which now belong to `worker`."""
    rows = sorted(connection.execute(_LEASE, {"to": worker, "of": host, "most": most}).all())
    keys = {"keys": [row.key for row in rows]}
    stored = {row.key: Known._make(row[1:]) for row in connection.execute(_FIND_KNOWN, keys)} if rows else {}
    leases = []
    for number, key, url, _, file, depth, source, encoded, seed, urgency in rows:
        entry = Entry(RequestSpec.decode(key, url, encoded), host, file, depth, source, seed, urgency)
        if (known := stored.get(key)) and known.outlinks is None and known.path is None:
            leases.append(Lease(number, entry, None, known.due_at, known.error))
        else:
            leases.append(Lease(number, entry, known))
    return leases


def find_known(connection: Connection, keys: Sequence[bytes]) -> dict[bytes, Known]:
    """What the store holds for those of the entries that have results."""
    return {row.key: Known._make(row[1:]) for row in connection.execute(_WITH_RESULTS, {"keys": keys})}


def is_open(connection: Connection) -> bool:
    """Whether any entry is queued or leased."""
    return bool(connection.execute(_OPEN).scalar_one())


def count_open(connection: Connection) -> int:
    return sum(connection.execute(select(func.count()).where(state)).scalar_one() for state in (QUEUED, LEASED))
