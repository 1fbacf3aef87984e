"""Trades finished visits for new ones with the store, and keeps this process's lease alive."""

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
        self._enrolled = False
        self._failing_since: float | None = None
        # No request may be sent after this time: the process may have been stopped for longer than its lease.
        self.valid_until = 0.0

    @property
    def run_is_open(self) -> bool:
        return self._worker.run_is_open or (self._enrolled and bool(self._state.batch.entries))

    @property
    def crew(self) -> int:
        return len(self._worker.worker_ids)

    @property
    def failing(self) -> bool:
        return self._failing_since is not None

    def trade(self, *, claim: bool, hungry: bool, in_flight: bool) -> None:
        """Commits, and with `claim` takes more entries; `hungry` takes further hosts as well."""
        started = monotonic()
        try:
            if not self._enrolled:
                # The seats of a lost lease cover its last requests until they end.
                if in_flight or not claim:
                    return
                self._worker.register()
                self._enrolled = self._worker.run_is_open
            if self._enrolled:
                released = self._commit()
                self.valid_until = started + self._lease * 0.8
                if claim and self._worker.run_is_open:
                    self._claim(released, hungry)
            self._failing_since = None
        except StoreError as error:
            self._lose(error)

    def leave(self) -> None:
        """Commits what is finished and gives back the rest."""
        try:
            if self._enrolled:
                self._commit(last=True)
                self._worker.leave()
        except StoreError as error:
            self._state.failure = self._state.failure or str(error)

    def _commit(self, *, last: bool = False) -> list[str]:
        state, hosts = self._state, self._queues.hosts
        batch, state.batch = state.batch, Batch()
        # Seats shared before a Crawl-delay was known go back, so that one worker can have them all.
        unshare = [h for h in hosts.values() if h.seats and h.pace.delay and not h.whole and not h.in_flight]
        for host in unshare:
            host.seats = 0
        idle, waits = self._queues.retire(everything=last)
        wanted = [host.name for host in hosts.values() if not host.seats]
        state.progress = self._worker.commit(batch, waits, idle + [host.name for host in unshare], wanted)
        return idle

    def _claim(self, released: list[str], hungry: bool) -> None:
        state, queues, crew = self._state, self._queues, self.crew
        named = [
            host.name
            for host in queues.hosts.values()
            if not host.seats or (crew > 1 and not host.whole) or queues.want(host.name).entries
        ]
        room = hungry and len(queues.hosts) < _MOST_HOSTS and queues.waiting < _MOST_WAITING
        more = max(1, _NEW_HOSTS_AT_A_TIME // crew**2) if room else 0
        # Another worker gets a chance at a host that this one has had to itself.
        avoid = [name for name in released if crew > 1 and queues.want(name).delay]
        grants, redirects = self._worker.claim(named, more, avoid, queues.want)
        for redirect in redirects:
            if site := state.sites.by_name.get(redirect.template):
                state.links.widen_scope(site, redirect.url)
            if redirect.answered:
                state.sites.origins.add(origin_of(redirect.url))
        for grant in grants:
            queues.seat(grant)
            for lease in grant.leases:
                visit = state.open_visit(lease)
                if visit.outcome.result is Result.FETCHED:
                    visit.open += 1
                    queues.put(grant.host, (visit, None))
                else:
                    state.close_visit(visit)

    def _lose(self, error: StoreError) -> None:
        """Whether the last transaction took effect is unknown, so nothing held before it can be relied on."""
        self._enrolled, self.valid_until = False, 0.0
        self._state.batch = Batch()
        self._state.links.forget()
        self._queues.clear()
        self._forget()
        if self._failing_since is None:
            self._failing_since = monotonic()
            logger.warning("%s", error)
        if not error.passing or monotonic() - self._failing_since > self._patience:
            self._state.abort(str(error))
