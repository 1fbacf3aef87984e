"""Whether any code of the user's is there to see a crawl's requests and items.

Scrapy spends more on passing an item along than a template does on finding it. With nobody to see the difference,
the spider hands items straight to the pipelines, and reads saved pages without the downloader.
"""

from dataclasses import dataclass
from typing import Self

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import signals
from scrapy.crawler import Crawler

_ITEM_SIGNALS = (signals.item_scraped, signals.item_dropped, signals.item_error, signals.request_scheduled)
_DOWNLOAD_SIGNALS = (
    signals.request_reached_downloader,
    signals.request_left_downloader,
    signals.response_downloaded,
    signals.response_received,
)
_BYSTANDERS = ("scrapy.extensions.corestats", "scrapy.downloadermiddlewares.offsite", "webharvest.middlewares.visits")


@dataclass(frozen=True, slots=True)
class Audience:
    # What the spider yields: its items, and a Request for each new link.
    sees_output: bool
    sees_downloads: bool

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """Every component must have been built."""

        def has(setting: str) -> bool:
            return any(order is not None for order in crawler.settings.getdict(setting).values())

        def hears(*heard: object) -> bool:
            receivers = (r for signal in heard for r in liveReceivers(getAllReceivers(crawler, signal)))
            return any(getattr(receiver, "__module__", None) not in _BYSTANDERS for receiver in receivers)

        subclassed = "generated_from" not in vars(crawler.spidercls)
        return cls(
            sees_output=subclassed or has("ITEM_PIPELINES") or has("SPIDER_MIDDLEWARES") or hears(*_ITEM_SIGNALS),
            sees_downloads=has("DOWNLOADER_MIDDLEWARES") or hears(*_DOWNLOAD_SIGNALS),
        )

    def __bool__(self) -> bool:
        return self.sees_output or self.sees_downloads
