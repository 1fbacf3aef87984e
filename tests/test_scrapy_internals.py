"""The parts of Scrapy that its manual does not describe still work as scrapy_internals.py assumes."""

import asyncio
from time import monotonic

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import Scheduler
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.http import Response

from webharvest import scrapy_internals as internals
from webharvest.pipelines.processor import ItemProcessor


def run(spider, **settings):
    """Runs the spider on stock Scrapy, and returns its crawler."""
    quiet = {"TWISTED_REACTOR_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}

    async def crawl():
        runner = AsyncCrawlerRunner({**quiet, **settings})
        crawler = runner.create_crawler(spider)
        await runner.crawl(crawler)
        return crawler

    return asyncio.run(crawl())


def test_a_request_is_in_the_downloader_and_then_in_the_scraper_until_its_items_are_done():
    seen = []

    def look(step, crawler):
        counts = len(internals.requests_in_downloader(crawler)), len(internals.requests_in_scraper(crawler))
        seen.append((step, *counts))

    class Components:
        @classmethod
        def from_crawler(cls, crawler):
            cls.crawler = crawler
            return cls()

        def process_request(self, request):
            look("request", self.crawler)

        async def process_item(self, item):
            await asyncio.sleep(0.01)
            look("item", self.crawler)
            return item

    class One(Spider):
        name, start_urls = "one", ("data:,x",)

        def parse(self, response):
            look("parse", self.crawler)
            yield {"text": response.text}

    components = {Components: 1}
    crawler = run(One, DOWNLOADER_MIDDLEWARES=components, ITEM_PIPELINES=components, ITEM_PROCESSOR=ItemProcessor)
    look("end", crawler)
    assert seen == [("request", 1, 0), ("parse", 0, 1), ("item", 0, 1), ("end", 0, 0)]
    assert type(internals.item_processor(crawler)) is ItemProcessor
    internals.wake_engine(crawler)


def test_waking_the_engine_makes_it_ask_the_scheduler():
    asked = []

    class Counting(Scheduler):
        def next_request(self):
            asked.append(True)

    class Waiting(Spider):
        name = "waiting"

        async def start(self):
            await asyncio.sleep(0.02)
            asked.clear()
            internals.wake_engine(self.crawler)
            await asyncio.sleep(0.02)
            self.asked = len(asked)
            return
            yield

    assert run(Waiting, SCHEDULER=Counting).spider.asked == 1


def test_a_download_slot_can_be_configured_before_and_while_it_is_in_use():
    class Slots(Spider):
        name = "slots"

        async def start(self):
            assert internals.download_slot(self.crawler, "a") is None
            internals.configure_download_slot(self.crawler, "a", {"concurrency": 3, "delay": 0.01})
            before = monotonic()
            await self.crawler.engine.download_async(Request("data:,x", meta={"download_slot": "a"}))
            internals.configure_download_slot(self.crawler, "a", {"delay": 7, "jitter": 0})
            slot = internals.download_slot(self.crawler, "a")
            self.seen = (slot.concurrency, slot.download_delay(), before <= slot.lastseen <= monotonic())
            return
            yield

    assert run(Slots).spider.seen == (3, 7, True)


def test_a_signal_has_receivers_only_while_one_is_connected():
    class Idle(Spider):
        name = "idle"

    def receiver(): ...

    crawler = run(Idle)
    assert not internals.has_receivers(crawler, signals.item_error)
    crawler.signals.connect(receiver, signals.item_error)
    assert internals.has_receivers(crawler, signals.item_error)


def test_our_check_decides_which_cookies_are_kept():
    class Idle(Spider):
        name = "idle"

    cookies = internals.cookies_middleware(run(Idle), lambda domain, request: domain == "www.a.example")
    request, later = Request("http://www.a.example/"), Request("http://www.a.example/next")
    cookies.process_response(request, Response(request.url, headers={"Set-Cookie": ["a=1", "b=2; Domain=a.example"]}))
    cookies.process_request(later)
    assert later.headers["Cookie"] == b"a=1"
