"""The spider middleware nearest to the engine. Every response enters here, and every item leaves here."""

import logging
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.extensions.corestats import CoreStats
from scrapy.http import Response
from scrapy.logformatter import LogFormatterResult
from scrapy.spidermiddlewares.referer import RefererMiddleware
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

from webharvest.crawl.failures import reason_for
from webharvest.crawl.requests import Requests
from webharvest.crawl.visit import current
from webharvest.download.meta import ENTRY
from webharvest.middlewares.base import Middleware
from webharvest.scrapy_internals import has_receivers, item_processor

logger = logging.getLogger("scrapy.core.scraper")


class RefererPolicy(RefererMiddleware):
    """Scrapy's middleware without its pass over every item. Redirects and VisitMiddleware ask it for the policy."""

    process_spider_output = process_spider_output_async = None  # type: ignore[assignment]


class VisitMiddleware(Middleware):
    """Ties each response to its visit, and passes the spider's items through the pipelines, one at a time.

    Scrapy would start a task for each item and for each handler of its signal, which costs more than extracting it.
    The pipelines, the log messages and the signals are the same as Scrapy's.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._requests = Requests.of(crawler)
        self._spider = crawler.spider
        crawler.signals.connect(self._spider_error, signals.spider_error)
        if core_stats := crawler.get_extension(CoreStats):
            # Counting here takes a tenth of the time that a signal handler does.
            crawler.signals.disconnect(core_stats.item_scraped, signals.item_scraped)

    def process_spider_input(self, response: Response) -> None:
        assert response.request is not None
        self._requests.answer(response.request)

    async def process_spider_output(self, response: Response | None, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """Handles all the output itself, and so yields nothing."""
        crawler, spider, stats = self.crawler, self._spider, self.crawler.stats
        assert spider is not None
        process, formatter = item_processor(crawler).process_item_async, crawler.logformatter
        is_heard = has_receivers(crawler, signals.item_scraped)
        async for item in result:
            if isinstance(item, Request):
                self._schedule(item, response)
                continue
            if item is None:
                continue
            try:
                item = await process(item)
            except DropItem as error:
                self._log(formatter.dropped(item, error, response, spider), item)
                await self._send(signals.item_dropped, item=item, response=response, exception=error)
            except Exception as error:
                failure = Failure()  # type: ignore[no-untyped-call]
                self._log(formatter.item_error(item, error, response, spider), item, error)
                _record_fault("an item pipeline", error)
                await self._send(signals.item_error, item=item, response=response, failure=failure)
            else:
                stats.inc_value("item_scraped_count")
                if message := formatter.scraped(item, response, spider):
                    self._log(message, item)
                if is_heard:
                    await self._send(signals.item_scraped, item=item, response=response)
        return
        yield

    async def _send(self, signal: object, **arguments: Any) -> None:
        for handler, answer in self.crawler.signals.send_catch_log(signal, spider=self._spider, **arguments):
            if answer is not None:
                await _await_handler(handler, answer)

    def _schedule(self, request: Request, response: Response | None) -> None:
        """A frontier entry gets its Referer when it is sent. Any other request gets it here."""
        if ENTRY not in request.meta and (referer := self.crawler.get_spider_middleware(RefererMiddleware)):
            referer.get_processed_request(request, response)
        self.crawler.engine.crawl(request)

    def _log(self, message: LogFormatterResult | None, item: Any, error: Exception | None = None) -> None:
        if message is not None:
            logger.log(*logformatter_adapter(message), extra={"spider": self._spider, "item": item}, exc_info=error)

    def _spider_error(self, failure: Failure) -> None:
        _record_fault("the spider", failure.value)


async def _await_handler(handler: object, answer: object) -> None:
    """Lets an `async def` signal handler finish. As in Scrapy, its exception is only logged."""
    try:
        await ensure_awaitable(answer)
    except Exception:
        logger.exception("Error caught on signal handler: %s", handler)


def _record_fault(source: str, error: BaseException | None) -> None:
    if visit := current.get():
        visit.faults.append(f"{source} raised {reason_for(error)}")
