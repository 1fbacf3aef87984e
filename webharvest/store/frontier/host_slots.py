"""Shares hosts among workers so that each host's delay and concurrency hold across all of them.

A worker sends a host no more requests at a time than it has seats there. A host with a delay is held whole, by one
worker at a time, and passed on with the time of its next allowed request.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, select

from webharvest.store.database import upsert
from webharvest.store.frontier import queue
from webharvest.store.frontier.outcome import Lease
from webharvest.store.schema import host_slots, hosts


class Want(NamedTuple):
    """A worker's wish for one host."""

    concurrency: int
    delay: float
    in_flight: int
    entries: int


class Grant(NamedTuple):
    host: str
    number: int
    whole: bool
    wait: float  # seconds until the host may be asked again
    leases: list[Lease]


# In one claim. They may all be committed together, and databases limit the parameters of a query.
_MOST_LEASES = 10_000

_NAMES = bindparam("names", expanding=True, type_=hosts.c.name.type)
_HOSTS = select(hosts).with_for_update(skip_locked=True)
_NAMED = _HOSTS.where(hosts.c.name.in_(_NAMES))
_TAKEN = select(host_slots.c.host).where(
    host_slots.c.host == hosts.c.name, host_slots.c.whole | (host_slots.c.worker == bindparam("me"))
)
_FREE = (
    _HOSTS.where(hosts.c.pending, hosts.c.name.not_in(_NAMES), ~_TAKEN.exists())
    .order_by(hosts.c.ready_at)
    .limit(bindparam("most"))
)
_SEATS = select(host_slots).where(host_slots.c.host.in_(_NAMES))
_DRAINED = hosts.update().where(hosts.c.name.in_(_NAMES)).values(pending=False)
_UNTIL = bindparam("until", type_=hosts.c.ready_at.type)
_POSTPONE = (
    hosts.update()
    .where(hosts.c.name == bindparam("host"))
    .values(ready_at=case((hosts.c.ready_at < _UNTIL, _UNTIL), else_=hosts.c.ready_at))
)


def claim(
    connection: Connection,
    worker: int,
    crew: Sequence[int],
    now: float,
    *,
    named: Collection[str],
    more: int,
    avoid: Collection[str],
    want: Callable[[str], Want],
) -> list[Grant]:
    """Seats and entries on the `named` hosts, and on up to `more` others. Never waits for another worker."""
    rows = list(connection.execute(_NAMED, {"names": list(named)})) if named else []
    if more:
        rows += connection.execute(_FREE, {"me": worker, "names": [*named, *avoid], "most": more})
    if not rows:
        return []
    held: dict[str, dict[int, tuple[int, bool, float]]] = {row.name: {} for row in rows}
    for seat in connection.execute(_SEATS, {"names": list(held)}):
        held[seat.host][seat.worker] = (seat.number, seat.whole, seat.delay)
    grants, changed, drained, room = [], [], [], _MOST_LEASES
    for row in rows:
        wish = want(row.name)
        mine = held[row.name].pop(worker, None)
        number, whole = _share(wish, crew.index(worker), len(crew), list(held[row.name].values()))
        # Seats above the share are given back only as their requests end.
        taken = max(number, wish.in_flight)
        if (taken or mine) and (taken, whole, wish.delay) != mine:
            changed.append({"host": row.name, "worker": worker, "number": taken, "whole": whole, "delay": wish.delay})
        leases = []
        # With others waiting, a host that is held whole gets one lot of entries and is then passed on.
        if number and row.pending and 0 < wish.entries <= room and not (whole and mine and len(crew) > 1):
            leases = queue.lease(connection, worker, row.name, wish.entries)
            room -= len(leases)
            if len(leases) < wish.entries:
                drained.append(row.name)
        grants.append(Grant(row.name, number, whole, row.ready_at - now, leases))
    if changed:
        insert = upsert(connection, host_slots)
        values = {name: insert.excluded[name] for name in ("number", "whole", "delay")}
        connection.execute(insert.on_conflict_do_update(index_elements=["host", "worker"], set_=values), changed)
    if drained:
        connection.execute(_DRAINED, {"names": drained})
    return grants


def _share(wish: Want, rank: int, crew: int, others: list[tuple[int, bool, float]]) -> tuple[int, bool]:
    taken = sum(number for number, _, _ in others)
    if any(whole for _, whole, _ in others):
        return 0, False
    if wish.delay or wish.concurrency < crew:
        return (0, False) if taken else (wish.concurrency, True)
    fair = wish.concurrency // crew + (rank < wish.concurrency % crew)
    return max(0, min(fair, wish.concurrency - taken)), False


def postpone(connection: Connection, ready_at: dict[str, float]) -> None:
    if ready_at:
        connection.execute(_POSTPONE, [{"host": host, "until": until} for host, until in ready_at.items()])


def release(connection: Connection, which: ColumnElement[bool], now: float, *, owing: bool = False) -> None:
    """`owing` is for a worker that could not say when it last used its seats: they rest for a whole delay."""
    freed = connection.execute(host_slots.delete().where(which).returning(host_slots.c.host, host_slots.c.delay)).all()
    if owing:
        postpone(connection, {host: now + delay for host, delay in freed})
