"""Pauses a host that asks for a pause or is failing, and gives up on one that cannot be reached."""

import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import monotonic

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError, ResponseDataLossError
from scrapy.http import Response

from webharvest.crawl.scope import authority_of
from webharvest.download.body import header
from webharvest.download.errors import HostGoneError, RobotsUnavailableError, is_unreachable
from webharvest.download.meta import SITE
from webharvest.middlewares.base import Middleware
from webharvest.web.urls import origin_of

_LONGEST_BACKOFF = 60.0
# Being told to slow down is no fault of the page, so it has this many tries beyond its retries.
_PATIENT_TRIES = 8
# So many failures with no success between them are the host's, not its pages'.
_FAILURES_OF_A_DEAD_HOST = 100
_GONE_SECONDS = 60.0


@dataclass(slots=True)
class _HostFailures:
    since: float
    failures: int = 0
    gone: str | None = None  # why it was given up
    gone_until: float = 0.0


class BackoffMiddleware(Middleware):
    """Sees failures before RetryMiddleware does. The scheduler holds the retries back until the pause is over."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._backoff = crawler.settings.getfloat("WEBHARVEST_BACKOFF")
        self._patience = crawler.settings.getfloat("WEBHARVEST_PATIENCE")
        self._longest_pause = crawler.settings.getfloat("WEBHARVEST_MAX_PAUSE")
        self._answered: set[str] = set()
        self._failing: dict[str, _HostFailures] = {}

    def process_request(self, request: Request) -> None:
        if self._failing and (host := self._failing.get(origin_of(request.url))) and host.gone:
            if monotonic() < host.gone_until:
                raise HostGoneError(host.gone)
            host.gone = None

    def process_response(self, request: Request, response: Response) -> Response:
        origin, status = origin_of(request.url), response.status
        robots = request.meta.get("is_robotstxt_request")
        if status < 500 and status != 429:
            self._failing.pop(origin, None)
            if not robots and request.url.startswith("http"):
                self._answered.add(origin)
                self.state.network_lost = False
            return response
        asked = _retry_after(response)
        if asked is not None and asked > self._longest_pause:
            self._give_up(origin, f"HTTP {status}: the host asks for a pause of {asked:.0f} seconds", asked)
        elif asked is not None:
            self.state.throttle.pause(authority_of(request.url), asked)
        if robots:
            return response
        if status == 429 or asked is not None:
            self._try_again(request, _PATIENT_TRIES)
        self._fail(request, f"HTTP {status}", of_host=status == 429 and asked is None)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if request.meta.get("is_robotstxt_request") or isinstance(exception, HostGoneError):
            return
        origin = origin_of(request.url)
        if is_unreachable(exception):
            host = self._fail(request, str(exception), of_host=True)
            settings = request.meta[SITE].settings
            if origin in self._answered and monotonic() - host.since < self._patience:
                self._try_again(request, 1000)
            elif origin in self._answered or host.failures > settings.retries + self._extra_tries(exception):
                self._give_up(origin, str(exception), _GONE_SECONDS)
        elif isinstance(exception, DownloadFailedError | DownloadTimeoutError | ResponseDataLossError):
            self._fail(request, str(exception), of_host=False)

    @staticmethod
    def _extra_tries(exception: Exception) -> int:
        """A server that answers at all gets another page's worth of tries."""
        return 3 if isinstance(exception, RobotsUnavailableError) else 0

    @staticmethod
    def _try_again(request: Request, most: int) -> None:
        allowed = request.meta[SITE].settings.retries
        if allowed and request.meta["max_retry_times"] < allowed + most:
            request.meta["max_retry_times"] += 1

    def _fail(self, request: Request, reason: str, *, of_host: bool) -> _HostFailures:
        """The pause doubles with the host's failures if they are the host's, and else with the page's."""
        origin = origin_of(request.url)
        host = self._failing.setdefault(origin, _HostFailures(monotonic()))
        doublings = host.failures if of_host else request.meta.get("retry_times", 0)
        host.failures += 1
        if host.failures >= _FAILURES_OF_A_DEAD_HOST:
            self._give_up(origin, f"{reason}, as for the last {_FAILURES_OF_A_DEAD_HOST} requests", _GONE_SECONDS)
        elif not host.gone:
            longest = min(_LONGEST_BACKOFF, self._patience / 4) if origin in self._answered else _LONGEST_BACKOFF
            pause = min(self._backoff * 2 ** min(doublings, 20), longest)
            self.state.throttle.pause(authority_of(request.url), pause)
        return host

    def _give_up(self, origin: str, reason: str, seconds: float) -> None:
        """Until then the origin's requests fail at once, so a dead host's long queue takes no time."""
        host = self._failing.setdefault(origin, _HostFailures(monotonic()))
        host.gone, host.gone_until = reason, monotonic() + seconds
        self.state.network_lost |= origin in self._answered


def _retry_after(response: Response) -> float | None:
    value = (header(response, b"Retry-After") or "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    with suppress(ValueError, OverflowError):
        # Against the server's own clock, where it gives it.
        date = header(response, b"Date")
        now = parsedate_to_datetime(date).timestamp() if date else time.time()
        return max(0.0, parsedate_to_datetime(value).timestamp() - now)
    return None
