"""What webharvest's downloader middlewares have in common."""

from typing import Self

from scrapy.crawler import Crawler

from webharvest.crawl.download_state import DownloadState


class Middleware:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.state = DownloadState.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
