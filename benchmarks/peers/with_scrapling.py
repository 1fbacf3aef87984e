"""Scrapling's spider: `python with_scrapling.py JOB SEED OUTPUT`."""

import logging
import os
import sys

from jobs import ParselJobs
from scrapling.fetchers import FetcherSession
from scrapling.spiders import Spider


class Jobs(ParselJobs):
    def text(self, element):
        return " ".join(element.get_all_text("", ignore_tags=(), valid_values=False).split())

    def parent_text(self, element):
        return self.text(element.parent)

    def attribute(self, element, name):
        return element.attrib.get(name, "")


jobs = Jobs(*sys.argv[1:])


class Peer(Spider):
    name = "peer"
    start_urls = (sys.argv[2],)
    concurrent_requests = 32
    logging_level = logging.ERROR

    def configure_sessions(self, manager):
        manager.add("default", FetcherSession(verify=os.environ["SSL_CERT_FILE"], stealthy_headers=False))

    async def parse(self, response):
        if response.status == 200:
            for url in jobs.handle(response, response.url, lambda: response.body.decode(response.encoding)):
                yield response.follow(url, referer_flow=False)


with jobs.file:
    Peer().start(use_uvloop=True)
