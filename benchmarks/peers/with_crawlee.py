"""Crawlee's ParselCrawler: `python with_crawlee.py JOB SEED OUTPUT`."""

import json
import logging
import sys

import jobs
import uvloop
from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient

name, seed, output = sys.argv[1:]
job, wanted = getattr(jobs, name), jobs.in_scope(seed)


async def main(file):
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(min_concurrency=32, desired_concurrency=32, max_concurrency=32),
        # Its client cannot be given the benchmark's own certificate.
        http_client=ImpitHttpClient(verify=False),
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        body = await context.http_response.read()
        items, urls = job(context.selector, context.request.url, body.decode)
        file.writelines(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
        await context.add_requests(list(filter(wanted, urls)))

    await crawler.run([seed])


logging.disable(logging.ERROR)
with open(output, "w", encoding="utf-8") as file:
    uvloop.run(main(file))
