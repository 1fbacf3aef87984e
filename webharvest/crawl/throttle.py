"""How fast each host may be asked.

Scrapy's download slots keep the delay to the millisecond, and AutoThrottle adjusts them. The scheduler reads both
from here, and holds requests back until their turn is near, so that none waits in a place that another host could use.
"""

from dataclasses import dataclass
from time import monotonic

from scrapy.crawler import Crawler

from webharvest.crawl.sites import Sites
from webharvest.scrapy_internals import configure_download_slot, download_slot
from webharvest.web.urls import host_of

# Saved files are read without waiting on anything; this only bounds how many are in the pipelines at once.
_SAVED_FILES_AT_A_TIME = 64
# Requests a second that one process keeps up with on small pages, with room to spare.
_RATE_OF_ONE_PROCESS = 300
_LONGEST_LEAD = 0.05


@dataclass(slots=True)
class Pace:
    concurrency: int
    delay: float
    paused_until: float = 0.0
    # Until robots.txt or a first request has ended, any Crawl-delay is unknown, and one request at a time is enough.
    delay_known: bool = False
    # Whether the other workers have yet to hear of the pause.
    newly_paused: bool = False


class Throttle:
    """Hosts are named by `authority_of`. Times are `time.monotonic`'s."""

    def __init__(self, crawler: Crawler, sites: Sites) -> None:
        self._crawler = crawler
        self._sites = sites
        self._paces: dict[str, Pace] = {}
        settings = crawler.settings
        self._usual = (settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), settings.getfloat("DOWNLOAD_DELAY"))

    def __getitem__(self, host: str) -> Pace:
        return self._paces.get(host) or self.add(host)

    @property
    def any_unpaced(self) -> bool:
        """Whether some host can be asked as fast as it answers, or so many hosts that their delays hardly matter."""
        return sum(1 / (pace.delay or 1e-9) for pace in self._paces.values()) > _RATE_OF_ONE_PROCESS

    def delay(self, host: str) -> float:
        slot = download_slot(self._crawler, host)
        return max(self[host].delay, slot.delay if slot else 0.0)

    def ready_at(self, host: str, admitted_at: float = 0.0) -> float:
        """When the host may next be asked, given that a request admitted at that time may not have been sent yet."""
        pace = self[host]
        slot = download_slot(self._crawler, host)
        delay, last = (
            (max(pace.delay, slot.delay), max(admitted_at, slot.lastseen)) if slot else (pace.delay, admitted_at)
        )
        return max(pace.paused_until, last + delay) if delay and last else pace.paused_until

    def admit_at(self, host: str, admitted_at: float) -> float:
        """As `ready_at`, but a little sooner where the download slot will hold the request until its time.

        The middlewares then do their work during the delay, and do not add to it.
        """
        pace, slot = self[host], download_slot(self._crawler, host)
        lead = min(_LONGEST_LEAD, pace.delay / 20) if slot and slot.delay >= pace.delay else 0.0
        return max(pace.paused_until, self.ready_at(host, admitted_at) - lead)

    def mark_sent(self, host: str) -> None:
        """Starts the delay now, so that a slow handshake does not use it up."""
        if slot := download_slot(self._crawler, host):
            slot.lastseen = monotonic()

    def pause(self, host: str, seconds: float) -> None:
        pace = self[host]
        pace.paused_until = max(pace.paused_until, monotonic() + seconds)
        pace.newly_paused = True

    def slow_down(self, host: str, delay: float) -> None:
        pace = self[host]
        if delay > pace.delay:
            pace.delay = delay
            configure_download_slot(self._crawler, host, {"delay": delay, "jitter": 0})

    def add(self, host: str) -> Pace:
        """Configures the host's download slot, if the host is new."""
        if host in self._paces:
            return self._paces[host]
        if host:
            settings = self._sites.for_url(f"https://{host}/").settings
            given = self._crawler.settings.getdict("DOWNLOAD_SLOTS")
            slot = given.get(host) or given.get(host_of(f"https://{host}/"), {})
            concurrency, delay = slot.get("concurrency", settings.concurrency), slot.get("delay", settings.delay)
            pace = Pace(concurrency, delay, delay_known=not settings.obey_robots)
        else:
            slot, pace = {}, Pace(_SAVED_FILES_AT_A_TIME, 0.0, delay_known=True)
        self._paces[host] = pace
        # A slot without settings of its own starts at AutoThrottle's first delay.
        if slot or not host or (pace.concurrency, pace.delay) != self._usual:
            configure_download_slot(self._crawler, host, {**slot, "concurrency": pace.concurrency, "delay": pace.delay})
        return pace
