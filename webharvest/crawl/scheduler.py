"""Feeds Scrapy's engine from the store's frontier, and notices when a visit is complete."""

import asyncio
from time import monotonic
from typing import TYPE_CHECKING, Self, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from webharvest.crawl.links import as_fetched
from webharvest.crawl.queues import Host, Queues
from webharvest.crawl.scope import authority_of
from webharvest.crawl.shortcut import Shortcut
from webharvest.crawl.state import CrawlState
from webharvest.crawl.store_sync import StoreSync
from webharvest.crawl.visit import Visit

if TYPE_CHECKING:
    from webharvest.spiders.base import TemplateSpider

# Seconds between commits: the most work that a crash can undo.
_USUAL_INTERVAL = 0.25
# With places free and nothing to fill them, as at the start of a crawl or while other workers hold all there is.
_HUNGRY_INTERVAL = 0.03
_RETRY_INTERVAL = 1.0


class StoreScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast("TemplateSpider", crawler.spider)
        self._state = CrawlState.of(crawler)
        self._queues = Queues(self._state.throttle)
        # Requests in the downloader, and those whose responses or failures the spider and pipelines still have.
        self._flying: dict[Request, Host] = {}
        self._landed: set[Request] = set()
        self._traded_at = 0.0
        self._trade_cost = 0.0
        self._news = True
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = 0.0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._engine = self._crawler.engine
        self._requests = self._spider.requests
        self._shortcut = Shortcut(self._spider)
        self._sync = StoreSync(self._state, self._queues, self._crawler.settings, self._requests.abandon)

    def close(self, reason: str) -> None:
        if self._timer:
            self._timer.cancel()
        self._collect()
        self._sync.leave()

    def has_pending_requests(self) -> bool:
        return self._sync.run_is_open

    def enqueue_request(self, request: Request) -> bool:
        """A retry, a redirect or the next part of an article stays in its visit. Any other request is an entry."""
        visit = self._requests.adopt(request)
        if visit is not None:
            visit.open += 1
            retried = request.meta.pop("skip_dupefilter_once", False)
            self._queues.put(authority_of(as_fetched(request.url)), (visit, request), first=not retried)
        self._news = True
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
        self._land()
        if now - self._traded_at >= _USUAL_INTERVAL:
            self._trade(hungry=True)
        elif request := self._take(now):
            return request
        elif self._news and now >= self._hungry_at():
            self._trade(hungry=True)
        request = self._take(monotonic())
        self._set_timer()
        return request

    def _take(self, now: float) -> Request | None:
        while now < self._sync.valid_until and (taken := self._queues.take(now)):
            host, (visit, request) = taken
            request = request or self._requests.first(visit)
            if request is None or visit.failed:
                self._queues.finish(host)
                self._release(visit)
                continue
            self._requests.send(request, visit)
            if not host.name and self._shortcut.read_saved(request):
                self._queues.finish(host)
                self._release(self._requests.retire(request))
                self._state.batch.requests += 1
                self._news = True
                continue
            self._flying[request] = host
            return request
        return None

    def _land(self) -> None:
        for request in self._flying.keys() - self._engine.downloader.active:
            self._queues.finish(self._flying.pop(request))
            self._landed.add(request)
            self._state.batch.requests += 1
            self._news = True

    def _collect(self) -> None:
        """Closes the visits that the engine is done with, whatever became of their requests and items."""
        self._land()
        assert self._engine.scraper.slot is not None
        busy = self._engine.scraper.slot.active
        # In the order in which they were sent, so that entries are queued in the order of their pages.
        for request in sorted(self._landed - busy, key=lambda request: request.id):
            self._release(self._requests.retire(request))
        self._landed &= busy

    def _release(self, visit: Visit) -> None:
        visit.open -= 1
        if visit.open or visit.abandoned:
            return
        if visit.unanswered and not visit.failed:
            if not self._engine.running:
                return
            visit.fail("dropped by a middleware")
        self._state.close_visit(visit)

    def _trade(self, *, hungry: bool) -> None:
        started = monotonic()
        if self._sync.failing and started - self._traded_at < _RETRY_INTERVAL:
            return
        self._collect()
        self._sync.trade(claim=self._engine.running, hungry=hungry, in_flight=bool(self._flying))
        self._traded_at = monotonic()
        self._trade_cost = self._traded_at - started
        starved = not self._queues.waiting and self._sync.run_is_open and self._sync.crew > 1
        self._news = bool(self._landed or self._state.batch.outcomes) or starved

    def _hungry_at(self) -> float:
        """A chain of pages moves on at once. Otherwise trading gets a small share of the time."""
        assert self._engine.scraper.slot is not None
        at_rest = not self._flying and not self._engine.scraper.slot.active
        if at_rest and (self._landed or self._state.batch.outcomes):
            return 0.0
        return self._traded_at + max(_HUNGRY_INTERVAL, 4 * self._trade_cost)

    def _set_timer(self) -> None:
        now = monotonic()
        at = self._traded_at + (_RETRY_INTERVAL if self._sync.failing else _USUAL_INTERVAL)
        if self._engine.running and not self._sync.failing and not self._engine.downloader.needs_backout():
            at = min(at, self._hungry_at() if self._news else at, self._queues.next_due or at)
        if self._timer is None or at < self._timer_at:
            if self._timer:
                self._timer.cancel()
            # The event loop's timers are no finer than a millisecond.
            self._timer, self._timer_at = asyncio.get_running_loop().call_later(max(at - now, 0.001), self._wake), at

    def _wake(self) -> None:
        """The engine asks for requests only when it has room and something has happened; the lease cannot wait."""
        self._timer = None
        if (slot := self._engine._slot) is None:
            return
        full = self._engine.needs_backout() or self._engine.paused
        if full and monotonic() - self._traded_at >= _USUAL_INTERVAL:
            self._trade(hungry=False)
        if full:
            self._timer_at = monotonic() + _USUAL_INTERVAL
            self._timer = asyncio.get_running_loop().call_later(_USUAL_INTERVAL, self._wake)
        else:
            slot.nextcall.schedule()
