"""Feeds Scrapy's engine from the store's frontier, and notices when a visit is complete."""

import asyncio
from time import monotonic
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from webharvest.crawl.error_pages import skip_if_blocked
from webharvest.crawl.links import as_fetched
from webharvest.crawl.queues import Host, Queues
from webharvest.crawl.requests import Requests
from webharvest.crawl.scope import authority_of
from webharvest.crawl.state import CrawlState
from webharvest.crawl.store_sync import StoreSync
from webharvest.crawl.visit import Visit
from webharvest.scrapy_internals import requests_in_downloader, requests_in_scraper, wake_engine

# Seconds between commits: the most work that a crash can undo.
_USUAL_INTERVAL = 0.25
# The same while the downloader has room and no request is ready, as at the start of a crawl.
_EARLY_INTERVAL = 0.03
_RETRY_INTERVAL = 1.0


class StoreScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._requests = Requests.of(crawler)
        self._state = CrawlState.of(crawler)
        self._queues = Queues(self._state.throttle)
        # Requests in the downloader, and those whose responses or failures the spider and pipelines still have.
        self._downloading: dict[Request, Host] = {}
        self._downloaded: set[Request] = set()
        self._synced_at = 0.0
        self._sync_cost = 0.0
        self._needs_sync = True
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = 0.0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._engine = self._crawler.engine
        self._store_sync = StoreSync(self._state, self._queues, self._crawler.settings, self._requests.abandon)

    def close(self, reason: str) -> None:
        if self._timer:
            self._timer.cancel()
        self._close_finished()
        self._store_sync.leave()

    def has_pending_requests(self) -> bool:
        return self._store_sync.run_is_open

    def enqueue_request(self, request: Request) -> bool:
        """A retry, a redirect or the next part of an article stays in its visit. Any other request is an entry."""
        visit = self._requests.adopt(request)
        if visit is not None:
            visit.open += 1
            retried = request.meta.pop("skip_dupefilter_once", False)
            self._queues.put(authority_of(as_fetched(request.url)), (visit, request), first=not retried)
        self._needs_sync = True
        return True

    def next_request(self) -> Request | None:
        try:
            return self._next()
        except Exception as error:
            # The engine would log it and ask again, and wait for ever on the visit that was dropped.
            self._state.abort(f"an internal error, {error!r}")
            raise

    def _next(self) -> Request | None:
        now = monotonic()
        self._note_downloaded()
        if now - self._synced_at >= _USUAL_INTERVAL:
            self._sync(more_hosts=True)
        elif request := self._take(now):
            return request
        elif self._needs_sync and now >= self._early_sync_at():
            self._sync(more_hosts=True)
        request = self._take(monotonic())
        self._set_timer()
        return request

    def _take(self, now: float) -> Request | None:
        while now < self._store_sync.valid_until and (taken := self._queues.take(now)):
            host, (visit, request) = taken
            if self._state.blocked_in_a_row:
                skip_if_blocked(visit, self._state.blocked_in_a_row)
            request = request or self._requests.first(visit)
            if request is None or visit.failed:
                self._queues.finish(host)
                self._release(visit)
                continue
            self._requests.send(request, visit)
            self._downloading[request] = host
            return request
        return None

    def _note_downloaded(self) -> None:
        for request in self._downloading.keys() - requests_in_downloader(self._crawler):
            self._queues.finish(self._downloading.pop(request))
            self._downloaded.add(request)
            self._state.batch.requests += 1
            self._needs_sync = True

    def _close_finished(self) -> None:
        """Closes the visits that the engine is done with, whatever became of their requests and items."""
        self._note_downloaded()
        busy = requests_in_scraper(self._crawler)
        # In the order in which they were sent, so that entries are queued in the order of their pages.
        for request in sorted(self._downloaded - busy, key=lambda request: request.id):
            self._release(self._requests.retire(request))
        self._downloaded &= busy

    def _release(self, visit: Visit) -> None:
        visit.open -= 1
        if visit.open or visit.abandoned:
            return
        if visit.unanswered and not visit.failed:
            if not self._engine.running:
                return
            visit.fail("dropped by a middleware")
        self._state.close_visit(visit)

    def _sync(self, *, more_hosts: bool) -> None:
        started = monotonic()
        if self._store_sync.failing and started - self._synced_at < _RETRY_INTERVAL:
            return
        self._close_finished()
        self._store_sync.sync(claim=self._engine.running, more_hosts=more_hosts, in_flight=bool(self._downloading))
        self._synced_at = monotonic()
        self._sync_cost = self._synced_at - started
        idle = not self._queues.waiting and self._store_sync.run_is_open and self._store_sync.worker_count > 1
        self._needs_sync = bool(self._downloaded or self._state.batch.outcomes) or idle

    def _early_sync_at(self) -> float:
        """When to sync early: at once if nothing else can happen, else so that syncing takes little of the time."""
        at_rest = not self._downloading and not requests_in_scraper(self._crawler)
        if at_rest and (self._downloaded or self._state.batch.outcomes):
            return 0.0
        return self._synced_at + max(_EARLY_INTERVAL, 4 * self._sync_cost)

    def _set_timer(self) -> None:
        now = monotonic()
        at = self._synced_at + (_RETRY_INTERVAL if self._store_sync.failing else _USUAL_INTERVAL)
        if not self._store_sync.failing and not self._engine.needs_backout():
            at = min(at, self._early_sync_at() if self._needs_sync else at, self._queues.next_due or at)
        if self._timer is None or at < self._timer_at:
            if self._timer:
                self._timer.cancel()
            # The event loop's timers are no finer than a millisecond.
            self._timer, self._timer_at = asyncio.get_running_loop().call_later(max(at - now, 0.001), self._wake), at

    def _wake(self) -> None:
        """Wakes the engine. While it has no room for requests, renews the lease without it."""
        self._timer = None
        full = self._engine.needs_backout() or self._engine.paused
        if full and monotonic() - self._synced_at >= _USUAL_INTERVAL:
            self._sync(more_hosts=False)
        if full:
            self._timer_at = monotonic() + _USUAL_INTERVAL
            self._timer = asyncio.get_running_loop().call_later(_USUAL_INTERVAL, self._wake)
        else:
            wake_engine(self._crawler)
