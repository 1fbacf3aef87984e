"""What webharvest's downloader middlewares have in common."""

from typing import TYPE_CHECKING, Self, cast

from scrapy.crawler import Crawler

if TYPE_CHECKING:
    from webharvest.spiders.polite import PoliteSpider


class Middleware:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.spider = cast("PoliteSpider", crawler.spider)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
