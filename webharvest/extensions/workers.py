"""Starts further processes for a run. They share it as other machines would, through the store's leases."""

import asyncio
import logging
import subprocess
from math import inf
from time import monotonic, process_time
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.closespider import CloseSpider

from webharvest.crawl import child, spares
from webharvest.crawl.requests import Requests
from webharvest.crawl.state import CrawlState
from webharvest.crawl.user_components import user_classes, why_one_process
from webharvest.middlewares.credentials import CredentialsMiddleware

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.05
# Bound by the processor: busy for this share of the time, in this many looks in a row.
_BUSY_SHARE = 0.7
_BUSY_LOOKS = 2
# Seconds of processor time. For less work than this, a further process saves too little.
_WORTHWHILE_WORK = 1.5
_SAVED_PAGE_SECONDS = 0.001
# A run's first pages also pay for warming up, so the cost of one is taken to be no more than this.
_DEAREST_PAGE_SECONDS = 0.005
_NARROWEST_QUEUE = 100
# The time that new workers get to take their share, before any more start.
_START_SECONDS = 0.5
_GRACE_SECONDS = 5.0


class Workers:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._state = CrawlState.of(crawler)
        self._asked = self._state.options.workers
        self._most = spares.most_processes(self._asked)
        if self._state.is_child or self._most == 1:
            spares.release()
            raise NotConfigured
        self._children: list[subprocess.Popen[bytes] | spares.Spare] = []
        self._timer: asyncio.TimerHandle | None = None
        self._began = 0.0
        crawler.signals.connect(self._begin, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _begin(self) -> None:
        state, self._began = self._state, process_time()
        if self._asked:
            self._start(self._most - 1, f"workers={self._asked}")
            return
        if self._obstacle():
            spares.release()
        elif state.sites.origins == {"file://"}:
            shares = int(state.progress.queued * _SAVED_PAGE_SECONDS / _WORTHWHILE_WORK)
            self._start(min(self._most - 1, shares), f"{state.progress.queued:,} saved pages are queued")
        self._look(monotonic(), self._began, 0)

    def _look(self, since: float, used: float, busy_looks: int) -> None:
        state, now, using = self._state, monotonic(), process_time()
        busy = now - since >= _LOOK_SECONDS / 2 and using - used > _BUSY_SHARE * (now - since)
        busy_looks, pause, room = busy_looks + 1 if busy else 0, _LOOK_SECONDS, self._most - 1 - len(self._children)
        if not room:
            return
        has_begun = state.progress.requests > state.progress_at_start.requests
        if busy_looks >= _BUSY_LOOKS and self._has_much_work(using - self._began) and state.throttle.any_unpaced:
            if obstacle := self._obstacle():
                logger.info("Staying in one process, because %s; -a workers=N overrides this", obstacle)
                spares.release()
                return
            reason = f"this one is busy, no delay holds the crawl back, and {state.progress.queued:,} are queued"
            self._start(min(room, len(self._children) + 1), reason)
            busy_looks, pause = 0, _START_SECONDS
        elif spares.idle and has_begun and not state.throttle.any_unpaced:
            spares.release()
        self._timer = asyncio.get_running_loop().call_later(pause, self._look, now, using, busy_looks)

    def _has_much_work(self, spent: float) -> bool:
        now, then = self._state.progress, self._state.progress_at_start
        each = min(spent / max(1, now.requests - then.requests), _DEAREST_PAGE_SECONDS)
        # A frontier that is narrow may still be long, and the time spent so far is the only sign of that.
        return now.queued * each >= _WORTHWHILE_WORK or (now.queued >= _NARROWEST_QUEUE and spent >= _WORTHWHILE_WORK)

    def _obstacle(self) -> str | None:
        """Why the run must not start further processes unasked, if there is a reason."""
        crawler, state = self._crawler, self._state
        credentials = crawler.get_downloader_middleware(CredentialsMiddleware)
        if any(site.template.login for site in state.sites.by_name.values()):
            return "a site may allow only one login at a time"
        if crawler.get_extension(CloseSpider) is not None:
            return "each process would count for CLOSESPIDER_* by itself"
        if Requests.of(crawler).has_session_links or (
            state.cookie_file is None and credentials and credentials.has_cookies
        ):
            return "another process would not have the site's session"
        return why_one_process(crawler)

    def _start(self, number: int, reason: str) -> None:
        if not number:
            return
        state, settings = self._state, self._crawler.settings
        parent = {"cookie_file": state.cookie_file, "resumed": state.resumed}
        job = {"spider": state.run.plan.spider, "arguments": state.arguments, "parent": parent}
        for _ in range(number):
            if spares.idle:
                self._children.append(spare := spares.idle.pop())
                child.send_job(spare.stdin, job, settings)
            else:
                inherited = () if state.cookie_file is None else (state.cookie_file,)
                self._children.append(child.start(spares.WORKER_MODULE, job, settings, descriptors=inherited))
        self._crawler.stats.set_value("webharvest/workers", 1 + len(self._children))
        logger.info("Working in %d processes, because %s", 1 + len(self._children), reason)

    async def dismiss(self, *, finished: bool) -> None:
        """Returns when the other processes have ended. Unless all is done, they first commit what they have."""
        if self._timer:
            self._timer.cancel()
        spares.release()
        for process in () if finished else self._children:
            child.stop(process.stdin)
        # A process that runs the user's components must be left to close them.
        patience = _GRACE_SECONDS if not finished else inf if self._asked or user_classes(self._crawler) else 0
        deadline = monotonic() + patience
        for process in self._children:
            while process.poll() is None and monotonic() < deadline:
                await asyncio.sleep(0.005)
            process.kill()
            process.wait()
