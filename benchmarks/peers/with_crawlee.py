"""Crawlee: `python with_crawlee.py JOB SEED OUTPUT`. A job by pattern uses the crawler that does not parse."""

import logging
import sys

import uvloop
from crawlee import ConcurrencySettings
from crawlee.crawlers import HttpCrawler, ParselCrawler
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient
from jobs import ParselJobs

name, seed, _ = sys.argv[1:]
jobs = ParselJobs(*sys.argv[1:])


async def main():
    crawler = (HttpCrawler if name.endswith("pattern") else ParselCrawler)(
        concurrency_settings=ConcurrencySettings(min_concurrency=32, desired_concurrency=32, max_concurrency=32),
        # Its client cannot be given the benchmark's own certificate.
        http_client=ImpitHttpClient(verify=False),
        storage_client=MemoryStorageClient(),
        use_session_pool=False,
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        body = await context.http_response.read()
        if urls := jobs.handle(getattr(context, "selector", None), context.request.url, body.decode):
            await context.add_requests(urls)

    await crawler.run([seed])


logging.disable(logging.ERROR)
with jobs.file:
    uvloop.run(main())
