"""Repeats past runs into a draft store, each on all cores."""

import asyncio
import multiprocessing
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import Settings

from webharvest.crawl.reextract.kept_crawl import KeptCrawl, PastRun
from webharvest.crawl.user_components import why_one_process
from webharvest.errors import HarvestError
from webharvest.processes import count_cores
from webharvest.seeds import Seeds
from webharvest.store import lifecycle
from webharvest.store.accepted import accept
from webharvest.store.archive import draft as drafts
from webharvest.store.archive.draft import Draft, Repeated
from webharvest.store.archive.runs import checked_in, ending_of
from webharvest.store.changes.finalize import finalize
from webharvest.store.database import Store
from webharvest.store.run import Run
from webharvest.store.schema import RunState
from webharvest.web.post_seeds import post_seed

# Fewer pages than this are read before a further process has helped.
_PAGES_A_PROCESS = 300
_MOST_PROCESSES = 16


@dataclass(slots=True)
class Repeater:
    real: Store
    folder: Path
    spider: type[Spider]
    settings: Settings
    arguments: dict[str, Any]
    workers: int | None
    # With this, the pages whose latest response was not believed are not read: the next crawl has to compare them.
    spare_doubted: bool = False
    _repeated: list[Repeated] = field(default_factory=list)

    def repeat(self, runs: Sequence[Run]) -> Draft:
        """Repeats the runs, which are the oldest first. The caller closes the draft's store."""
        with closing(Store(self.folder, runs[0].plan.spider, create=True)) as store, asyncio.Runner() as runner:
            due = drafts.DueVisits(store)
            for run in runs:
                with self.real.read() as connection:
                    checked = checked_in(connection, run.id) if run.plan.due_only and self._repeated else None
                if checked is not None:
                    due.set(checked)
                crawl = self._start(run, due_only=checked is not None, is_last=run is runs[-1])
                runner.run(crawl.pipelines.open_spider_async())
                self._read_pages(crawl, runner, run)
                runner.run(crawl.pipelines.close_spider_async())
                self._finalize(crawl, run)
                crawl.state.close()
        return Draft(Store(self.folder, runs[0].plan.spider), crawl.plan, self._repeated)

    def _start(self, run: Run, *, due_only: bool, is_last: bool) -> KeptCrawl:
        with self.real.read() as connection:
            labels, entries = {}, []
            for entry, label in drafts.seeds_of(connection, run):
                if entry.spec.custom:
                    entries.append(entry)  # A subclass's `start` has made it.
                else:
                    labels[entry.url if entry.spec.body is None else post_seed(entry.url, entry.spec.body)] = label
            left_alone = drafts.doubted_keys(connection) if self.spare_doubted else set()
            # What a list holds left it in a run that is not repeated, so no kept page may lead there.
            entries += drafts.held_entries(connection) if is_last and not self._repeated else []
        seeds = Seeds(tuple(labels), {root.url: root.written for root in run.plan.roots}, labels=labels)
        earlier = {number: each.id for number, each in enumerate(self._repeated, 1)}
        own = {"out": self.folder, "store": "", "db": "", "archive": "none", "visit": "due" if due_only else "all"}
        past = PastRun(run.id, seeds, run.started_at, is_last, earlier, left_alone)
        crawl = KeptCrawl(self.spider, self.settings, self.arguments | own, self.real, past)
        crawl.state.batch.entries += entries
        for url in (entry.url for entry in entries if not entry.source):
            crawl.state.links.widen_scope(crawl.state.sites.add_seed(url), url)
        return crawl

    def _read_pages(self, crawl: KeptCrawl, runner: asyncio.Runner, run: Run) -> None:
        count = self._processes(crawl, run)
        if count > 1:
            # A connection must not be open on both sides of a fork.
            self.real.close()
            crawl.state.store.close()
        children: list[BaseProcess] = []
        for _ in range(count - 1):
            children.append(multiprocessing.get_context("fork").Process(target=_help, args=(crawl, os.getpid())))
            children[-1].start()

        def check() -> None:
            if any(child.exitcode for child in children):
                raise HarvestError("a worker process has died; try again with -a workers=1")

        try:
            runner.run(crawl.work(check))
            for child in children:
                child.join()
            check()
        finally:
            for child in children:
                child.kill()

    def _processes(self, crawl: KeptCrawl, run: Run) -> int:
        if "fork" not in multiprocessing.get_all_start_methods():
            return 1
        if self.workers or why_one_process(crawl.crawler, by_script=False):
            return self.workers or 1
        # The first run reads every page, also those that an earlier run fetched.
        pages = drafts.pages_to_read(self.real, run, all_pages=not self._repeated)
        return max(1, min(count_cores(), _MOST_PROCESSES, pages // _PAGES_A_PROCESS))

    def _finalize(self, crawl: KeptCrawl, run: Run) -> None:
        with self.real.read() as connection:
            at, accepted = ending_of(connection, run)
        alarms = self.settings.getbool("WEBHARVEST_ALARMS") and accepted is not None
        with crawl.state.store.write() as connection:
            accept(connection, accepted or ())
            changes = finalize(connection, crawl.state.run, at, alarms=alarms)
            lifecycle.set_state(connection, crawl.state.run, RunState.FINISHED)
            self._repeated.append(Repeated(run.id, at, changes, drafts.count_not_kept(connection)))


def _help(crawl: KeptCrawl, parent: int) -> None:
    def check() -> None:
        if os.getppid() != parent:
            os._exit(1)

    asyncio.run(crawl.work(check))
