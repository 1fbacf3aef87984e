"""Shares hosts among workers so that each host's delay and concurrency hold across all of them.

A worker sends a host no more requests at a time than it has slots there. A host with a delay is held whole, by one
worker at a time, and passed on with the time of its next allowed request.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, select

from webharvest.store.database import upsert
from webharvest.store.frontier import queue
from webharvest.store.frontier.outcome import Lease
from webharvest.store.schema import host_slots, hosts


class SlotRequest(NamedTuple):
    """What a worker asks for at one host."""

    concurrency: int
    delay: float
    in_flight: int
    entries: int


class SlotGrant(NamedTuple):
    """The slots and entries that a worker gets at one host."""

    host: str
    number: int
    whole: bool
    wait: float  # seconds until the host may be asked again
    leases: list[Lease]


SlotRequests = Callable[[str], SlotRequest]

# In one claim. They may all be committed together, and databases limit the parameters of a query.
_MOST_LEASES = 10_000

_NAMES = bindparam("names", expanding=True, type_=hosts.c.name.type)
_HOSTS = select(hosts).with_for_update(skip_locked=True)
_NAMED = _HOSTS.where(hosts.c.name.in_(_NAMES))
_BLOCKS = host_slots.c.whole | (host_slots.c.worker == bindparam("me"))
_TAKEN = select(host_slots.c.host).where(host_slots.c.host == hosts.c.name, _BLOCKS).exists()
_FREE = _HOSTS.where(hosts.c.pending, hosts.c.name.not_in(_NAMES), ~_TAKEN).order_by(hosts.c.ready_at)
_SLOTS = select(host_slots).where(host_slots.c.host.in_(_NAMES))
_DRAINED = hosts.update().where(hosts.c.name.in_(_NAMES)).values(pending=False)
_UNTIL = bindparam("until", type_=hosts.c.ready_at.type)
_LATER = case((hosts.c.ready_at < _UNTIL, _UNTIL), else_=hosts.c.ready_at)
_POSTPONE = hosts.update().where(hosts.c.name == bindparam("host")).values(ready_at=_LATER)


def claim(
    connection: Connection,
    worker: int,
    workers: Sequence[int],
    now: float,
    *,
    named: Collection[str],
    more: int,
    avoid: Collection[str],
    request_for: SlotRequests,
) -> list[SlotGrant]:
    """Slots and entries on the `named` hosts, and on up to `more` others. Never waits for another worker."""
    rows = list(connection.execute(_NAMED, {"names": list(named)})) if named else []
    if more:
        rows += connection.execute(_FREE.limit(more), {"me": worker, "names": [*named, *avoid]})
    if not rows:
        return []
    held: dict[str, dict[int, tuple[int, bool, float]]] = {row.name: {} for row in rows}
    for slot in connection.execute(_SLOTS, {"names": list(held)}):
        held[slot.host][slot.worker] = (slot.number, slot.whole, slot.delay)
    grants, changed, drained, room = [], [], [], _MOST_LEASES
    for row in rows:
        asked = request_for(row.name)
        mine = held[row.name].pop(worker, None)
        number, whole = _share(asked, workers.index(worker), len(workers), list(held[row.name].values()))
        # Slots above the share are given back only as their requests end.
        taken = max(number, asked.in_flight)
        if (taken or mine) and (taken, whole, asked.delay) != mine:
            changed.append({"host": row.name, "worker": worker, "number": taken, "whole": whole, "delay": asked.delay})
        leases = []
        # With others waiting, a host that is held whole gets one batch of entries and is then passed on.
        if number and row.pending and 0 < asked.entries <= room and not (whole and mine and len(workers) > 1):
            leases = queue.lease(connection, worker, row.name, asked.entries)
            room -= len(leases)
            if len(leases) < asked.entries:
                drained.append(row.name)
        grants.append(SlotGrant(row.name, number, whole, row.ready_at - now, leases))
    if changed:
        insert = upsert(connection, host_slots)
        values = {name: insert.excluded[name] for name in ("number", "whole", "delay")}
        connection.execute(insert.on_conflict_do_update(index_elements=["host", "worker"], set_=values), changed)
    if drained:
        connection.execute(_DRAINED, {"names": drained})
    return grants


def _share(asked: SlotRequest, rank: int, worker_count: int, others: list[tuple[int, bool, float]]) -> tuple[int, bool]:
    """How many slots the worker gets, and whether it has the host to itself."""
    taken = sum(number for number, _, _ in others)
    if any(whole for _, whole, _ in others):
        return 0, False
    if asked.delay or asked.concurrency < worker_count:
        return (0, False) if taken else (asked.concurrency, True)
    fair = asked.concurrency // worker_count + (rank < asked.concurrency % worker_count)
    return max(0, min(fair, asked.concurrency - taken)), False


def postpone(connection: Connection, ready_at: dict[str, float]) -> None:
    if ready_at:
        connection.execute(_POSTPONE, [{"host": host, "until": until} for host, until in ready_at.items()])


def release(connection: Connection, which: ColumnElement[bool], now: float, *, wait: bool = False) -> None:
    """Frees slots. With `wait`, their hosts first rest for one delay, as the time of the last request is unknown."""
    freed = connection.execute(host_slots.delete().where(which).returning(host_slots.c.host, host_slots.c.delay)).all()
    if wait:
        postpone(connection, {host: now + delay for host, delay in freed})
