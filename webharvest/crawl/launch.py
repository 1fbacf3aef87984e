"""Runs one crawl in this process."""

import asyncio
import gc
import logging
import sys
from collections.abc import Mapping
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import CrawlerProcessBase
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from webharvest.crawl import spares
from webharvest.crawl.logs import redact
from webharvest.errors import ArgumentError, HarvestError, suggest

_QUIET_SCRAPY = {"scrapy": "WARNING"}
_LOADED_BY_NAME = ("webharvest.spiders.base.TemplateSpider", "webharvest.crawl.scheduler.StoreScheduler")


def prepare(settings: BaseSettings) -> None:
    """Call before the crawler process is made."""
    # Objects made at start-up live to the end, so the garbage collector need never look at them.
    gc.disable()
    if sys.stderr.isatty() and not settings["LOG_FILE"] and not settings.getpriority("LOG_FORMAT"):
        settings.set("LOG_FORMAT", "%(levelname)s: %(message)s", priority="project")
    # Someone who asks for debugging wants Scrapy's own messages too.
    if str(settings["LOG_LEVEL"]).upper() == "DEBUG":
        settings.set("LOG_LEVELS", {"asyncio": "INFO", "sqlalchemy": "WARNING"}, priority="project")


def fork_spares(settings: BaseSettings, spider: str, arguments: Mapping[str, Any]) -> None:
    """Loads what a template's crawl needs, and forks the processes that may become its workers.

    Call after `prepare`. Any other spider's workers are new programs, since a fork must come before the user's code.
    """
    from webharvest.crawl.options import Options, home_of
    from webharvest.template.library import Library

    try:
        asked = Options.parse(spider, {"workers": arguments.get("workers")}, home_of(settings)).workers
    except ArgumentError:
        return  # the spider reports it
    number = spares.most_processes(asked) - 1
    if number and spares.can_fork() and spider in Library(home_of(settings)).names():
        harvest = settings.getdict("WEBHARVEST_HARVEST_COMPONENTS").values()
        for name in (*_LOADED_BY_NAME, *(name for each in harvest for name in each if each[name] is not None)):
            load_object(name)
        if str(arguments.get("seeds")).startswith("http"):
            load_object("webharvest.download.http.HttpHandler")
        spares.fork(number)


def complain(error: HarvestError) -> int:
    """Shows the error as one line, and returns the exit status."""
    print(f"Error: {redact(str(error))}", file=sys.stderr)
    return 2 if isinstance(error, ArgumentError) else 1


def run_crawl(process: CrawlerProcessBase, spider: str | type[Spider], arguments: Mapping[str, Any]) -> int:
    """Returns the exit status."""
    if isinstance(spider, str) and spider not in (names := process.spider_loader.list()):
        return complain(ArgumentError(f'no spider or template is named "{spider}"; {suggest(spider, names)}'))
    cls = process.spider_loader.load(spider) if isinstance(spider, str) else spider
    if not hasattr(cls, "generated_from") and process.settings.getdict("LOG_LEVELS") == _QUIET_SCRAPY:
        # A plain spider has no progress line and no summary, so it needs Scrapy's own messages.
        process.settings.set("LOG_LEVELS", {"scrapy": "DEBUG"}, priority="project")
    crawler = process.create_crawler(spider)
    crawler.settings.set("WEBHARVEST_STARTED_BY_COMMAND", True)
    crawler.signals.connect(_resume_collection, signals.spider_opened)
    crawl = process.crawl(crawler, **arguments)
    process.start()
    gc.freeze()
    if isinstance(crawl, asyncio.Task) and crawl.done() and not crawl.cancelled() and (error := crawl.exception()):
        if not isinstance(error, HarvestError):
            raise error
        if process.settings["LOG_FILE"]:
            logging.getLogger(__name__).error("%s", error)
        return complain(error)
    if process.bootstrap_failed or crawler.spider is None:
        return 1
    # A crawl that was forced to stop has not got as far as setting this.
    return int(crawler.stats.get_value("finish_reason_error", True))


def _resume_collection() -> None:
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    gc.enable()
