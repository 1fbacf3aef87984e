"""Runs the scripts of the pages that ask for a browser."""

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import DownloadCancelledError, NotConfigured
from scrapy.http import HtmlResponse, Response

from webharvest.download.body import document_of
from webharvest.download.meta import RENDER, SITE
from webharvest.download.rendering.setup import RenderError, find_chromium
from webharvest.middlewares.base import Middleware

if TYPE_CHECKING:
    from webharvest.download.rendering.renderer import Renderer


class RenderMiddleware(Middleware):
    """A page is downloaded as any other is, and only then given to the browser.

    So robots.txt, delays, retries, redirects, limits and credentials need no second implementation.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        templates = (site.template for site in self.state.sites.by_name.values())
        asking = next((t for t in templates if any(page.render for page in t.pages.values())), None)
        if asking is None:
            raise NotConfigured
        self._chromium = find_chromium(crawler.settings, f"{asking.name}.xml")
        self._tabs = asyncio.Semaphore(max(1, crawler.settings.getint("WEBHARVEST_RENDER_TABS")))

    def process_request(self, request: Request) -> None:
        if request.meta.get(RENDER):
            # What the scripts build changes while the page that holds them does not.
            request.headers.pop(b"If-None-Match", None)
            request.headers.pop(b"If-Modified-Since", None)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if not (request.meta.get(RENDER) and 200 <= response.status < 300 and isinstance(response, HtmlResponse)):
            return response
        source = document_of(response, request.meta[SITE].template.encoding)
        if source.kind != "html":
            return response
        async with self._tabs:
            if not self.crawler.engine.running:
                raise DownloadCancelledError("the crawl is stopping")
            try:
                return await self._renderer.render(request, response, source)
            except RenderError as error:
                again = error.temporary and get_retry_request(
                    request, spider=cast("Spider", self.crawler.spider), reason="render"
                )
                if not again:
                    raise
                return again

    @cached_property
    def _renderer(self) -> "Renderer":
        from webharvest.download.rendering.renderer import Renderer

        renderer = Renderer(self.crawler, self._chromium)
        self.crawler.signals.connect(renderer.close, signals.spider_closed)
        return renderer
