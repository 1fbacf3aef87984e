"""Every use of a part of Scrapy that its manual does not describe.

tests/test_scrapy_internals.py checks each against the installed Scrapy. Run it before raising Scrapy's version.
"""

from collections.abc import Callable, Iterable, Set
from typing import TYPE_CHECKING, Any

from pydispatch import dispatcher
from scrapy import Request
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.pipelines import ItemProcessorProtocol

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware


def requests_in_downloader(crawler: Crawler) -> Set[Request]:
    """A request is here from when the scheduler hands it out until it has a response, a failure or a successor."""
    return crawler.engine.downloader.active


def requests_in_scraper(crawler: Crawler) -> Set[Request]:
    """A request is here from when it leaves the downloader until all that its callback yielded has been handled."""
    slot = crawler.engine.scraper.slot
    return slot.active if slot else frozenset()


def wake_engine(crawler: Crawler) -> None:
    """Makes the engine ask the scheduler for requests now, not at its next heartbeat."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def item_processor(crawler: Crawler) -> ItemProcessorProtocol:
    """Returns the object that Scrapy built from the ITEM_PROCESSOR setting."""
    return crawler.engine.scraper.itemproc


def has_receivers(crawler: Crawler, signal: object) -> bool:
    return any(True for _ in dispatcher.getAllReceivers(crawler, signal))


def download_slot(crawler: Crawler, name: str) -> Slot | None:
    """Returns the downloader's slot while it is in use. Its `lastseen` is the `time.monotonic` of its last request."""
    return crawler.engine.downloader.slots.get(name)


def configure_download_slot(crawler: Crawler, name: str, values: dict[str, float]) -> None:
    """Sets keys of the DOWNLOAD_SLOTS setting for one slot, while the crawl runs."""
    configured = crawler.engine.downloader.per_slot_settings
    configured[name] = {**configured.get(name, {}), **values}
    if slot := download_slot(crawler, name):
        for key, value in values.items():
            setattr(slot, key, value)


def cookies_middleware(crawler: Crawler, accepts: Callable[[str, Request], bool]) -> "CookiesMiddleware":
    """Returns Scrapy's middleware, with `accepts(cookie's domain, request)` as its check for public suffixes.

    Scrapy's own check downloads the list of suffixes, blocking and with no time-out.
    """
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

    class Cookies(CookiesMiddleware):
        def _process_cookies(self, cookies: Iterable[Any], *, jar: Any, request: Request) -> None:
            for cookie in cookies:
                if accepts(cookie.domain.removeprefix("."), request):
                    jar.set_cookie_if_ok(cookie, request)

    middleware = Cookies(crawler.settings.getbool("COOKIES_DEBUG"))
    middleware.crawler = crawler
    return middleware
