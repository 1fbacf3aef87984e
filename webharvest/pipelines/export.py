"""Writes the results when the spider closes."""

import shutil
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from webharvest.alerts.delivery import addresses_in
from webharvest.crawl.finish import Finisher, Stop
from webharvest.crawl.state import CrawlState
from webharvest.extensions.feeds import StoreFeedExporter
from webharvest.extensions.progress import run_ended
from webharvest.extensions.workers import Workers


class ExportPipeline:
    """Exports are made from the store, so they hold the whole run however often it was resumed."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._state = CrawlState.of(crawler)
        self._feeds = crawler.get_extension(StoreFeedExporter)
        if not self._state.is_child:
            if self._feeds:
                self._feeds.check()
            rules = (rule for site in self._state.sites.by_name.values() for rule in site.template.alerts)
            for variable in {rule.variable for rule in rules}:
                addresses_in(variable)  # raises now, and not after the crawl, if an address is unusable
            crawler.signals.connect(self._finish, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def _finish(self, reason: str, error: bool = False) -> None:
        crawler, state, options = self._crawler, self._state, self._state.options
        # If anything unexpected goes wrong below, the exit status still says so.
        crawler.stats.set_value("finish_reason_error", True)
        if workers := crawler.get_extension(Workers):
            await workers.dismiss(finished=reason == "finished")
        # Stopping at a limit that the user set, or with CloseSpider, is a success, as it is in Scrapy.
        deliberate = not error and reason not in ("finished", "shutdown", "memusage_exceeded")
        finisher = Finisher(
            state.store,
            options.out,
            options.formats,
            options.db,
            state.home,
            state.clock,
            alarms=crawler.settings.getbool("WEBHARVEST_ALARMS"),
            history_days=crawler.settings.getfloat("WEBHARVEST_HISTORY_DAYS"),
            webhook=crawler.settings["WEBHARVEST_WEBHOOK"],
            templates=[site.template for site in state.sites.by_name.values()],
            backoff=crawler.settings.getfloat("WEBHARVEST_BACKOFF"),
            write_feeds=self._feeds.write if self._feeds else None,
        )
        stop = Stop(reason, deliberate, state.failure, state.network_lost, state.progress)
        summary = await finisher.finish(state.run, stop)
        # The folder may be shared with workers that are still downloading.
        if not state.store.shared or summary["outcome"] == "finished":
            shutil.rmtree(state.spool, ignore_errors=True)
        state.close()
        succeeded = summary["outcome"] == "finished" or (summary["outcome"] == "interrupted" and deliberate)
        crawler.stats.set_value("finish_reason_error", not succeeded or bool(summary["alarms"]))
        await crawler.signals.send_catch_log_async(run_ended, summary=summary)
