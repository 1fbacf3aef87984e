"""Stands in for the HTTP handler, so that a harvest of saved pages does not wait for aiohttp to load."""

from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler


class WebHandler:
    lazy = True

    @staticmethod
    def from_crawler(crawler: Crawler) -> BaseDownloadHandler:
        from webharvest.download.http import HttpHandler

        return HttpHandler(crawler)
