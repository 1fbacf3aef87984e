"""How fast each host may be asked.

Scrapy's download slots keep the delay to the millisecond, and AutoThrottle adjusts them. The scheduler reads both
from here, and holds requests back until their turn is near, so that none waits in a place that another host could use.
"""

from dataclasses import dataclass
from time import monotonic

from scrapy.crawler import Crawler

from webharvest.crawl.sites import Sites
from webharvest.web.urls import host_of

# Saved files are read without waiting on anything; this only bounds how many are in the pipelines at once.
_SAVED_FILES_AT_A_TIME = 64
# Requests a second that one process keeps up with on small pages, with room to spare.
_RATE_OF_ONE_PROCESS = 300


@dataclass(slots=True)
class Pace:
    concurrency: int
    delay: float
    paused_until: float = 0.0
    # Until robots.txt or a first request has ended, any Crawl-delay is unknown, and one request at a time is enough.
    introduced: bool = False
    # Whether the other workers have yet to hear of the pause.
    newly_paused: bool = False


class Throttle:
    """Hosts are named by `authority_of`. Times are `time.monotonic`'s."""

    def __init__(self, crawler: Crawler, sites: Sites) -> None:
        self._crawler = crawler
        self._sites = sites
        self._paces: dict[str, Pace] = {}

    def __getitem__(self, host: str) -> Pace:
        return self._paces.get(host) or self._add(host)

    @property
    def any_unpaced(self) -> bool:
        """Whether some host can be asked as fast as it answers, or so many hosts that their delays hardly matter."""
        return sum(1 / (pace.delay or 1e-9) for pace in self._paces.values()) > _RATE_OF_ONE_PROCESS

    def delay(self, host: str) -> float:
        slot = self._crawler.engine.downloader.slots.get(host)
        return max(self[host].delay, slot.delay if slot else 0.0)

    def ready_at(self, host: str, admitted_at: float = 0.0) -> float:
        """When the host may next be asked, given that a request admitted at that time may not have been sent yet."""
        pace = self[host]
        slot = self._crawler.engine.downloader.slots.get(host)
        delay, last = (
            (max(pace.delay, slot.delay), max(admitted_at, slot.lastseen)) if slot else (pace.delay, admitted_at)
        )
        return max(pace.paused_until, last + delay) if delay and last else pace.paused_until

    def mark_sent(self, host: str) -> None:
        """The delay counts from now. From before a slow handshake, the next request would arrive too soon after."""
        if slot := self._crawler.engine.downloader.slots.get(host):
            slot.lastseen = monotonic()

    def pause(self, host: str, seconds: float) -> None:
        pace = self[host]
        pace.paused_until = max(pace.paused_until, monotonic() + seconds)
        pace.newly_paused = True

    def slow_down(self, host: str, delay: float) -> None:
        pace = self[host]
        if delay > pace.delay:
            pace.delay = delay
            self._tune_slot(host, {"delay": delay, "jitter": 0})

    def _add(self, host: str) -> Pace:
        if host:
            settings = self._sites.for_url(f"https://{host}/").settings
            given = self._crawler.settings.getdict("DOWNLOAD_SLOTS")
            slot = given.get(host) or given.get(host_of(f"https://{host}/"), {})
            concurrency, delay = slot.get("concurrency", settings.concurrency), slot.get("delay", settings.delay)
            pace = Pace(concurrency, delay, introduced=not settings.obey_robots)
        else:
            slot, pace = {}, Pace(_SAVED_FILES_AT_A_TIME, 0.0, introduced=True)
        self._paces[host] = pace
        downloader = self._crawler.engine.downloader
        # A slot without settings of its own starts at AutoThrottle's first delay.
        if slot or not host or (pace.concurrency, pace.delay) != (downloader.domain_concurrency, self._usual_delay):
            self._tune_slot(host, {**slot, "concurrency": pace.concurrency, "delay": pace.delay})
        return pace

    @property
    def _usual_delay(self) -> float:
        return self._crawler.settings.getfloat("DOWNLOAD_DELAY")

    def _tune_slot(self, host: str, values: dict[str, float]) -> None:
        downloader = self._crawler.engine.downloader
        downloader.per_slot_settings[host] = {**downloader.per_slot_settings.get(host, {}), **values}
        if slot := downloader.slots.get(host):
            for name, value in values.items():
                setattr(slot, name, value)
