"""Whether any code of the user's is there to see a crawl's requests and items.

Scrapy spends more on passing an item along than a template does on finding it. With nobody to see the difference,
pages take the Shortcut, their items go straight to the pipelines, and those of Scrapy's middlewares that would have
nothing to do are left out.
"""

from dataclasses import dataclass
from typing import Self
from urllib.request import getproxies

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from webharvest.crawl.sites import Sites

_ITEM_SIGNALS = (signals.item_scraped, signals.item_dropped, signals.item_error, signals.request_scheduled)
_DOWNLOAD_SIGNALS = (
    signals.request_reached_downloader,
    signals.request_left_downloader,
    signals.response_downloaded,
    signals.response_received,
)
_BYSTANDERS = ("scrapy.extensions.corestats", "scrapy.downloadermiddlewares.offsite", "webharvest.middlewares.visits")
_COMPONENTS = ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS")


def _has(settings: BaseSettings, name: str) -> bool:
    return any(order is not None for order in settings.getdict(name).values())


def _is_subclassed(crawler: Crawler) -> bool:
    return "generated_from" not in vars(crawler.spidercls)


def drop_idle_middlewares(crawler: Crawler, sites: Sites) -> None:
    """Together they take an eighth of a small page's time. Call before the settings are frozen."""
    settings = crawler.settings
    if _is_subclassed(crawler) or any(_has(settings, name) for name in _COMPONENTS):
        return
    stats_shown = "scrapy" not in settings.getdict("LOG_LEVELS") or settings.getpriority("DOWNLOADER_STATS")
    needed = {
        "offsite.OffsiteMiddleware": False,
        "httpauth.HttpAuthMiddleware": settings["HTTPAUTH_USER"] or settings["HTTPAUTH_PASS"],
        "httpproxy.HttpProxyMiddleware": getproxies() or any(site.settings.proxy for site in sites.by_name.values()),
        "stats.DownloaderStats": stats_shown,
    }
    for name in (name for name, need in needed.items() if not need):
        settings["DOWNLOADER_MIDDLEWARES_BASE"].pop(f"scrapy.downloadermiddlewares.{name}", None)
    for name in ("start.StartSpiderMiddleware", "metacopy.MetaCopyDetectionMiddleware"):
        settings["SPIDER_MIDDLEWARES_BASE"].pop(f"scrapy.spidermiddlewares.{name}", None)


@dataclass(frozen=True, slots=True)
class Audience:
    # What the spider yields: its items, and a Request for each new link.
    sees_output: bool
    sees_downloads: bool

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """Every component must have been built."""

        def hears(*heard: object) -> bool:
            receivers = (r for signal in heard for r in liveReceivers(getAllReceivers(crawler, signal)))
            return any(getattr(receiver, "__module__", None) not in _BYSTANDERS for receiver in receivers)

        settings = crawler.settings
        handles_output = _has(settings, "ITEM_PIPELINES") or _has(settings, "SPIDER_MIDDLEWARES")
        return cls(
            sees_output=_is_subclassed(crawler) or handles_output or hears(*_ITEM_SIGNALS),
            sees_downloads=_has(settings, "DOWNLOADER_MIDDLEWARES") or hears(*_DOWNLOAD_SIGNALS),
        )

    def __bool__(self) -> bool:
        return self.sees_output or self.sees_downloads
