"""Answers requests for saved files."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webharvest.download.local import read_file
from webharvest.middlewares.base import Middleware


class SavedFilesMiddleware(Middleware):
    """Runs last. A file is read at once, so it needs no place in the downloader's queues and no task of its own."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if "file://" not in self.state.sites.origins:
            raise NotConfigured

    def process_request(self, request: Request) -> Response | None:
        return read_file(request, self.state.sites) if request.url.startswith("file:") else None
