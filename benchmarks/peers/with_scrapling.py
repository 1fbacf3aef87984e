"""Scrapling's spider: `python with_scrapling.py JOB SEED OUTPUT`."""

import logging
import os
import sys

import jobs
from scrapling.fetchers import FetcherSession
from scrapling.spiders import Spider

name, seed, output = sys.argv[1:]
job, wanted = getattr(jobs, name), jobs.in_scope(seed)


class Peer(Spider):
    name = "peer"
    start_urls = (seed,)
    concurrent_requests = 32
    logging_level = logging.ERROR

    def configure_sessions(self, manager):
        manager.add("default", FetcherSession(verify=os.environ["SSL_CERT_FILE"]))

    async def parse(self, response):
        if response.status != 200:
            return
        items, urls = job(response, response.url, lambda: response.body.decode(response.encoding))
        for item in items:
            yield item
        for url in filter(wanted, urls):
            yield response.follow(url)


Peer().start(use_uvloop=True).items.to_jsonl(output)
