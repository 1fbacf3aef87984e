"""The requests that this process holds, host by host, and which to send next."""

import heapq
from collections import deque
from dataclasses import dataclass, field
from itertools import count
from time import monotonic

from scrapy import Request

from webharvest.crawl.throttle import Pace, Throttle
from webharvest.crawl.visit import Visit
from webharvest.store.frontier.host_slots import SlotGrant, SlotRequest

# A host with a delay gets entries for about this many seconds at a time.
_BATCH_SECONDS = 3.0
_BATCHES_WITHOUT_DELAY = 8
_LARGEST_BATCH = 512
_SMALLEST_SHARE = 32

# A visit's first request is built only when it is sent.
Waiting = tuple[Visit, Request | None]


@dataclass(slots=True, eq=False)
class Host:
    name: str
    pace: Pace
    waiting: deque[Waiting] = field(default_factory=deque)
    slots: int = 0
    # Whether this process has all of the host's slots.
    whole: bool = False
    in_flight: int = 0
    admitted_at: float = 0.0
    # Its place in the heap, if it has one. Any other place is stale.
    due: float | None = None


class Queues:
    def __init__(self, throttle: Throttle) -> None:
        self._throttle = throttle
        self.hosts: dict[str, Host] = {}
        self._heap: list[tuple[float, int, Host]] = []
        self._order = count()
        self.waiting = 0
        self._largest_batch = _LARGEST_BATCH

    def share(self, queued: int, workers: int) -> None:
        """Makes batches smaller as the frontier empties, so that no worker ends the run alone."""
        fair = max(_SMALLEST_SHARE, queued // (2 * workers))
        self._largest_batch = min(fair, _LARGEST_BATCH) if workers > 1 else _LARGEST_BATCH

    def host(self, name: str) -> Host:
        if name not in self.hosts:
            self.hosts[name] = Host(name, self._throttle[name])
        return self.hosts[name]

    def put(self, name: str, entry: Waiting, *, first: bool = False) -> None:
        host = self.host(name)
        (host.waiting.appendleft if first else host.waiting.append)(entry)
        self.waiting += 1
        if host.due is None:
            self._schedule(host)

    def take(self, now: float) -> tuple[Host, Waiting] | None:
        """The request that has waited longest among those whose host may be asked now."""
        while self._heap and self._heap[0][0] <= now:
            due, _, host = heapq.heappop(self._heap)
            if due != host.due:
                continue
            host.due = None
            ready_at = self._ready_at(host)
            if ready_at is not None and ready_at <= now:
                host.in_flight += 1
                host.admitted_at = now
                self.waiting -= 1
                entry = host.waiting.popleft()
                self._schedule(host, now)
                return host, entry
            self._schedule(host)
        return None

    def finish(self, host: Host) -> None:
        host.in_flight -= 1
        host.pace.delay_known = True
        if host.due is None or host.pace.delay:
            self._schedule(host)

    @property
    def next_due(self) -> float | None:
        return self._heap[0][0] if self._heap else None

    def slot_request(self, name: str) -> SlotRequest:
        pace, host = self._throttle[name], self.hosts.get(name)
        delay = self._throttle.delay(name)
        batch = (
            max(pace.concurrency, int(_BATCH_SECONDS / delay)) if delay else pace.concurrency * _BATCHES_WITHOUT_DELAY
        )
        batch, held = min(batch, self._largest_batch), len(host.waiting) if host else 0
        return SlotRequest(
            pace.concurrency, delay, host.in_flight if host else 0, batch - held if held <= batch // 2 else 0
        )

    def grant(self, grant: SlotGrant) -> None:
        host = self.host(grant.host)
        host.slots, host.whole = grant.number, grant.whole
        if grant.wait > 0:
            host.pace.paused_until = max(host.pace.paused_until, monotonic() + grant.wait)
        self._schedule(host)

    def retire(self, *, everything: bool = False) -> tuple[list[str], dict[str, float]]:
        """Drops the hosts that have nothing to do. Returns them, and the waits that other workers must hear of."""
        now = monotonic()
        idle, waits = [], {}
        for host in list(self.hosts.values()):
            done = everything or not (host.waiting or host.in_flight)
            if done or host.pace.newly_paused:
                host.pace.newly_paused = False
                if (wait := self._throttle.ready_at(host.name) - now) > 0:
                    waits[host.name] = wait
            if done:
                idle.append(host.name)
                del self.hosts[host.name]
        return idle, waits

    def clear(self) -> None:
        """Gives up every host slot and every waiting request."""
        for host in self.hosts.values():
            host.waiting.clear()
            host.slots, host.due = 0, None
        self._heap.clear()
        self.waiting = 0

    def _ready_at(self, host: Host) -> float | None:
        """None while the host has nothing to send, or no slot to send it from."""
        pace = host.pace
        slots = host.slots if pace.delay_known else min(host.slots, 1)
        if not host.waiting or host.in_flight >= slots or (pace.delay and not host.whole):
            return None
        return self._throttle.admit_at(host.name, host.admitted_at if host.in_flight else 0.0)

    def _schedule(self, host: Host, earliest: float = 0.0) -> None:
        ready_at = self._ready_at(host)
        if ready_at is not None and (due := max(ready_at, earliest or monotonic() - 1e-3)) != host.due:
            host.due = due
            heapq.heappush(self._heap, (due, next(self._order), host))
