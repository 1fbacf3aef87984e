"""Starts further processes for a run. They share it as other machines would, through the store's leases."""

import asyncio
import logging
import os
import subprocess
from contextlib import suppress
from time import monotonic, process_time
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.closespider import CloseSpider

from webharvest.crawl import child
from webharvest.crawl.state import CrawlState
from webharvest.crawl.user_components import needs_one_process
from webharvest.middlewares.credentials import CredentialsMiddleware

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.1
# Bound by the processor: busy for this share of the time, in this many looks in a row.
_BUSY_SHARE = 0.7
_BUSY_LOOKS = 2
# Seconds of processor time. Less work than this is done before a further process has started.
_WORTHWHILE_WORK = 1.5
_SAVED_PAGE_SECONDS = 0.0006
# A run's first pages also pay for warming up, so the cost of one is taken to be no more than this.
_DEAREST_PAGE_SECONDS = 0.005
_START_SECONDS = 1.5
_NARROWEST_QUEUE = 100
# Beyond this, workers mostly wait for their turn to commit.
_MOST_BY_DEFAULT = 8
_GRACE_SECONDS = 5.0


class Workers:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._state = CrawlState.of(crawler)
        self._asked = self._state.options.workers
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._most = self._asked or min(cores, _MOST_BY_DEFAULT)
        if self._state.is_child or self._most == 1:
            raise NotConfigured
        self._children: list[subprocess.Popen[bytes]] = []
        self._timer: asyncio.TimerHandle | None = None
        crawler.signals.connect(self._begin, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _begin(self) -> None:
        if self._asked:
            self._start(self._most - 1)
        elif self._may_multiply():
            if self._state.sites.origins == {"file://"}:
                shares = int(self._state.progress.queued * _SAVED_PAGE_SECONDS / _WORTHWHILE_WORK)
                self._start(min(self._most - 1, shares))
            self._began = process_time()
            self._look(monotonic(), self._began, 0)

    def _may_multiply(self) -> bool:
        """Not unasked where something assumes that one process sees everything.

        A user's pipeline may write one file or count items, CLOSESPIDER_* counts in each process, and a site may allow
        one login at a time.
        """
        logs_in = any(site.template.login for site in self._state.sites.by_name.values())
        return not (needs_one_process(self._crawler) or logs_in or self._crawler.get_extension(CloseSpider) is not None)

    def _look(self, since: float, used: float, busy_looks: int) -> None:
        now, using = monotonic(), process_time()
        busy = now - since >= _LOOK_SECONDS / 2 and using - used > _BUSY_SHARE * (now - since)
        busy_looks = busy_looks + 1 if busy else 0
        pause = _LOOK_SECONDS
        if busy_looks >= _BUSY_LOOKS and self._is_worthwhile(using - self._began):
            self._start(min(self._most - 1 - len(self._children), len(self._children) + 1))
            busy_looks, pause = 0, _START_SECONDS
        if len(self._children) < self._most - 1:
            self._timer = asyncio.get_running_loop().call_later(pause, self._look, now, using, busy_looks)

    def _is_worthwhile(self, spent: float) -> bool:
        credentials = self._crawler.get_downloader_middleware(CredentialsMiddleware)
        # Another process would not have the session that a site has begun, and might be shown other pages.
        if (credentials and credentials.has_cookies) or not self._state.throttle.any_unpaced:
            return False
        now, then = self._state.progress, self._state.progress_at_start
        each = min(spent / max(1, now.requests - then.requests), _DEAREST_PAGE_SECONDS)
        # A frontier that is narrow may still be long, and the time spent so far is the only sign of that.
        return now.queued * each >= _WORTHWHILE_WORK or (now.queued >= _NARROWEST_QUEUE and spent >= _WORTHWHILE_WORK)

    def _start(self, number: int) -> None:
        order = {"spider": self._state.run.plan.spider, "arguments": self._state.arguments, "is_child": True}
        self._children += [
            child.start("webharvest.crawl.child_crawl", order, self._crawler.settings) for _ in range(number)
        ]
        self._crawler.stats.set_value("webharvest/workers", 1 + len(self._children))
        logger.debug("Working in %d processes", 1 + len(self._children))

    async def dismiss(self, *, finished: bool) -> None:
        """Returns when the other processes have ended. Unless all is done, they first commit what they have."""
        if self._timer:
            self._timer.cancel()
        for process in self._children:
            if not finished:
                child.stop(process)
        for process in self._children:
            with suppress(subprocess.TimeoutExpired):
                # One that runs your own pipelines must be left to close them.
                patience = None if self._asked and finished else 0 if finished else _GRACE_SECONDS
                await asyncio.to_thread(process.wait, patience)
            process.kill()
            process.wait()
