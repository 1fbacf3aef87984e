"""Downloads a page's style sheets, images and fonts with the crawler's downloader, so that its guards apply."""

import asyncio
import mimetypes
import os
import re
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.http.request import NO_CALLBACK
from scrapy.http.response.body_file import BodyFileResponse
from scrapy.settings import Settings

from webharvest.crawl.failures import reason_for
from webharvest.crawl.sites import Sites
from webharvest.download.body import header
from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.seeds import Seeds
from webharvest.spiders.polite import PoliteSpider
from webharvest.template.model import Template
from webharvest.web.media_types import media_type_of

MAX_BYTES = 16 * 2**20

_CHARSET_RULE = re.compile(rb'@charset "([\w-]+)"')
# Someone is looking at one page, so its parts come as they would to a browser.
_AS_A_BROWSER = {
    "TWISTED_REACTOR_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "AUTOTHROTTLE_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 6,
    "DOWNLOAD_TIMEOUT": 8,
    "DOWNLOAD_MAXSIZE": MAX_BYTES,
    "RETRY_TIMES": 0,
}


@dataclass(frozen=True, slots=True)
class Asset:
    # After redirects.
    url: str
    body: bytes
    content_type: str

    @property
    def media_type(self) -> str:
        return media_type_of(self.content_type) or mimetypes.guess_type(urlsplit(self.url).path)[0] or ""

    @property
    def css(self) -> str:
        declared = _CHARSET_RULE.match(self.body)
        encoding = declared[1].decode() if declared else None
        return Document(self.url, self.body, self.content_type or "text/css", encoding).source


class Assets:
    """One page's downloader, started when it is first needed. Only `seeds` may be private or local."""

    def __init__(self, seeds: Seeds, template: Template, settings: Settings) -> None:
        self._settings = settings.copy()
        self._settings.setdict(_AS_A_BROWSER, priority="cmdline")
        self._arguments = {"seeds": seeds, "template": template}
        self._closing = asyncio.Event()
        self._crawl: asyncio.Task[None] | None = None
        self._spider: asyncio.Future[_AssetSpider] = asyncio.get_running_loop().create_future()

    async def get(self, url: str, referer: str) -> Asset:
        """Raises HarvestError if it is refused or fails."""
        if self._crawl is None:
            runner = AsyncCrawlerRunner(self._settings)
            self._crawl = runner.crawl(_AssetSpider, ready=self._spider, closing=self._closing, **self._arguments)
        either: list[asyncio.Future[Any]] = [self._spider, self._crawl]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        headers = {"Accept": "*/*", "Referer": referer or None}
        try:
            if self._crawl.done():
                raise self._crawl.exception() or HarvestError("the page is closed")
            response = await self._spider.result().crawler.engine.download_async(
                Request(url, NO_CALLBACK, headers=headers, meta={"verbatim_url": True})
            )
        except Exception as error:
            raise HarvestError(reason_for(error)) from None
        if response.status != 200:
            raise HarvestError(f"HTTP {response.status}")
        if isinstance(response, BodyFileResponse) and os.path.getsize(response.body_file) > MAX_BYTES:
            raise HarvestError(f"larger than the limit of {MAX_BYTES:,} bytes")
        body = Path(response.body_file).read_bytes() if isinstance(response, BodyFileResponse) else response.body
        return Asset(response.url, body, header(response, b"Content-Type") or "")

    async def close(self) -> None:
        self._closing.set()
        if self._crawl:
            await asyncio.wait([self._crawl])


class _AssetSpider(PoliteSpider):
    """A spider with no requests of its own, which keeps its engine open for `Assets`."""

    name = "assets"
    seeds: Seeds
    template: Template
    ready: "asyncio.Future[_AssetSpider]"
    closing: asyncio.Event

    @classmethod
    def from_crawler(cls, crawler: Any, *args: Any, **kwargs: Any) -> "_AssetSpider":
        spider = super().from_crawler(crawler, *args, **kwargs)
        # Nothing is spooled, since no request asks for a file.
        spider.use(Sites(spider.template, spider.seeds, {}, crawler.settings), Path(tempfile.gettempdir()))
        return spider

    async def start(self) -> AsyncIterator[Request]:
        self.ready.set_result(self)
        await self.closing.wait()
        return
        yield
