"""Ties each response, and whatever goes wrong with it, to its visit."""

from typing import TYPE_CHECKING, Self, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from webharvest.crawl.failures import reason_for
from webharvest.crawl.visit import current

if TYPE_CHECKING:
    from webharvest.spiders.base import TemplateSpider


class VisitMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = cast("TemplateSpider", crawler.spider)
        crawler.signals.connect(self._spider_error, signals.spider_error)
        crawler.signals.connect(self._item_error, signals.item_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_spider_input(self, response: Response) -> None:
        assert response.request is not None
        self._spider.requests.answer(response.request)

    def _spider_error(self, failure: Failure) -> None:
        self._record(f"the spider raised {reason_for(failure.value)}")

    def _item_error(self, failure: Failure) -> None:
        self._record(f"an item pipeline raised {reason_for(failure.value)}")

    @staticmethod
    def _record(reason: str) -> None:
        if visit := current.get():
            visit.faults.append(reason)
