"""Commits finished visits to the store, claims new ones, and renews this process's lease."""

import logging
from collections.abc import Callable
from time import monotonic

from scrapy.settings import BaseSettings

from webharvest.crawl.queues import Queues
from webharvest.crawl.state import CrawlState
from webharvest.errors import StoreError
from webharvest.store.frontier.outcome import Batch, Result
from webharvest.store.frontier.worker import Worker
from webharvest.web.urls import origin_of

logger = logging.getLogger(__name__)

# What a process holds at most, which bounds its memory however large the frontier is.
_MOST_HOSTS = 2000
_MOST_WAITING = 10_000
_NEW_HOSTS_AT_A_TIME = 100


class StoreSync:
    """`forget` is called when the lease is lost, to drop every visit that is under way."""

    def __init__(self, state: CrawlState, queues: Queues, settings: BaseSettings, forget: Callable[[], None]) -> None:
        self._state = state
        self._queues = queues
        self._forget = forget
        self._patience = settings.getfloat("WEBHARVEST_STORE_PATIENCE")
        self._lease = settings.getfloat("WEBHARVEST_LEASE")
        self._worker = Worker(
            state.store, state.run.id, self._lease, by_depth=state.by_depth, incremental=state.incremental
        )
        self._registered = False
        self._failing_since: float | None = None
        # No request may be sent after this time: the process may have been stopped for longer than its lease.
        self.valid_until = 0.0

    @property
    def run_is_open(self) -> bool:
        return self._worker.run_is_open or (self._registered and bool(self._state.batch.entries))

    @property
    def worker_count(self) -> int:
        return len(self._worker.worker_ids)

    @property
    def failing(self) -> bool:
        return self._failing_since is not None

    def sync(self, *, claim: bool, more_hosts: bool, in_flight: bool) -> None:
        """Commits, and with `claim` takes more entries; `more_hosts` takes further hosts as well."""
        started = monotonic()
        try:
            if not self._registered:
                # The host slots of a lost lease cover its last requests until they end.
                if in_flight or not claim:
                    return
                self._worker.register()
                self._registered = self._worker.run_is_open
            if self._registered:
                released = self._commit()
                self.valid_until = started + self._lease * 0.8
                if claim and self._worker.run_is_open:
                    self._claim(released, more_hosts)
            self._failing_since = None
        except StoreError as error:
            self._lose_lease(error)

    def leave(self) -> None:
        """Commits what is finished and gives back the rest."""
        try:
            if self._registered:
                self._commit(last=True)
                self._worker.leave()
        except StoreError as error:
            self._state.failure = self._state.failure or str(error)

    def _commit(self, *, last: bool = False) -> list[str]:
        state, hosts = self._state, self._queues.hosts
        batch, state.batch = state.batch, Batch()
        # Host slots that were shared before a Crawl-delay was known go back, so that one worker can have them all.
        unshare = [h for h in hosts.values() if h.slots and h.pace.delay and not h.whole and not h.in_flight]
        for host in unshare:
            host.slots = 0
        idle, waits = self._queues.retire(everything=last)
        wanted = [host.name for host in hosts.values() if not host.slots]
        state.progress = self._worker.commit(batch, waits, idle + [host.name for host in unshare], wanted)
        return idle

    def _claim(self, released: list[str], more_hosts: bool) -> None:
        state, queues, worker_count = self._state, self._queues, self.worker_count
        queues.share(state.progress.queued, worker_count)
        named = [
            host.name
            for host in queues.hosts.values()
            if not host.slots or (worker_count > 1 and not host.whole) or queues.slot_request(host.name).entries
        ]
        room = more_hosts and len(queues.hosts) < _MOST_HOSTS and queues.waiting < _MOST_WAITING
        more = max(1, _NEW_HOSTS_AT_A_TIME // worker_count**2) if room else 0
        # Another worker gets a chance at a host that this one has had to itself.
        avoid = [name for name in released if worker_count > 1 and queues.slot_request(name).delay]
        grants, redirects = self._worker.claim(named, more, avoid, queues.slot_request)
        for redirect in redirects:
            if site := state.sites.by_name.get(redirect.template):
                state.links.widen_scope(site, redirect.url)
            if redirect.answered:
                state.sites.origins.add(origin_of(redirect.url))
        for grant in grants:
            queues.grant(grant)
            for lease in grant.leases:
                visit = state.open_visit(lease)
                if visit.outcome.result is Result.FETCHED:
                    visit.open += 1
                    queues.put(grant.host, (visit, None))
                else:
                    state.close_visit(visit)

    def _lose_lease(self, error: StoreError) -> None:
        """Whether the last transaction took effect is unknown, so nothing held before it can be relied on."""
        self._registered, self.valid_until = False, 0.0
        self._state.batch = Batch()
        self._state.links.forget()
        self._queues.clear()
        self._forget()
        if self._failing_since is None:
            self._failing_since = monotonic()
            logger.warning("%s", error)
        if not error.passing or monotonic() - self._failing_since > self._patience:
            self._state.abort(str(error))
