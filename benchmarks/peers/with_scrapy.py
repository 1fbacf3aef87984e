"""Plain Scrapy: `python with_scrapy.py JOB SEED OUTPUT`."""

import sys
from pathlib import Path

import jobs
import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor

name, seed, output = sys.argv[1:]
wanted = jobs.in_scope(seed)
settings = {
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "FEEDS": {output: {"format": "jsonl", "encoding": "utf-8"}},
    "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}


class Spider(scrapy.Spider):
    name = "peer"
    extractor = LinkExtractor()

    async def start(self):
        yield scrapy.Request(seed)

    def parse(self, response):
        if name == "downloads":
            yield {"file_urls": [response.urljoin(src) for src in response.css("img::attr(src)").getall()]}
            yield from response.follow_all(css="a")
            return
        items, urls = getattr(jobs, name)(response, response.url, lambda: response.text)
        yield from items
        if name == "site":
            urls = [link.url.partition("#")[0] for link in self.extractor.extract_links(response)]
        yield from response.follow_all(filter(wanted, urls))


if name == "downloads":
    pipelines = {"scrapy.pipelines.files.FilesPipeline": 1}
    settings.update(ITEM_PIPELINES=pipelines, FILES_STORE=Path(output).with_name("files"))
process = AsyncCrawlerProcess(settings)
process.crawl(Spider)
process.start()
