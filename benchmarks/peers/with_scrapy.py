"""Plain Scrapy: `python with_scrapy.py JOB SEED OUTPUT`."""

import sys
from pathlib import Path

import scrapy
from jobs import ParselJobs
from scrapy.crawler import AsyncCrawlerProcess

name, seed, output = sys.argv[1:]
jobs = ParselJobs(name, seed, output)
settings = {
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "LOG_LEVEL": "ERROR",
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    # Without a reactor, Scrapy downloads with aiohttp.
    "TWISTED_REACTOR_ENABLED": False,
    "COOKIES_ENABLED": False,
    "REFERER_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}


class Spider(scrapy.Spider):
    name = "peer"

    async def start(self):
        yield scrapy.Request(seed)

    def parse(self, response):
        if name == "downloads":
            yield {"file_urls": [response.urljoin(src) for src in response.css("img::attr(src)").getall()]}
            yield from response.follow_all(css="a")
        else:
            yield from map(scrapy.Request, jobs.handle(response, response.url, lambda: response.text))


if name == "downloads":
    pipelines = {"scrapy.pipelines.files.FilesPipeline": 1}
    settings.update(ITEM_PIPELINES=pipelines, FILES_STORE=Path(output).with_name("files"))
with jobs.file:
    process = AsyncCrawlerProcess(settings)
    process.crawl(Spider)
    process.start()
