"""Builds a draft from the kept pages, checks it, and has the store adopt it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from scrapy import Spider
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.misc import load_object

from webharvest.crawl.options import Options
from webharvest.crawl.reextract.repeating import Repeater
from webharvest.errors import ArgumentError, HarvestError, StoreError, suggest
from webharvest.store.archive import draft as drafts
from webharvest.store.archive.adopting import adopt
from webharvest.store.archive.comparing import Comparison, compare
from webharvest.store.archive.draft import Draft
from webharvest.store.database import Store, count_workers
from webharvest.store.run import Run, latest_runs

# Before a crawl, a template that keeps less than this share of some values may be broken, or made for a new design.
_LEAST_SHARE = 2 / 3


class Reextraction:
    """The caller must hold the lock of the store's folder, if the store is a file there."""

    def __init__(self, name: str, store: Store, options: Options, arguments: dict[str, Any], settings: Settings):
        self._name, self._store, self._options = name, store, options
        self._arguments = {name: value for name, value in arguments.items() if name != "seeds"}
        self._settings = settings.copy()
        self._settings.set("FILES_STORE", None, priority="cmdline")
        with store.read() as connection:
            self._latest = latest_runs(connection)
            self._runs = drafts.repeatable_runs(connection)
        if not self._runs:
            raise StoreError(
                f"{store.name} has no kept pages; a crawl keeps those that it fetches, unless archive=none"
            )

    def rewrite_history(self, *, dry_run: bool) -> Comparison:
        """Rewrites the results and their history. Raises HarvestError, and changes nothing, if values would vanish."""
        with self._draft(self._runs, spare_doubted=False) as draft:
            accept = not self._settings.getbool("WEBHARVEST_ALARMS")
            comparison = compare(self._store, draft, all_history=accept)
            if not dry_run:
                if not comparison.pages[1] or (comparison.lost(0) and not accept):
                    lost = "; ".join(comparison.lost(0)) or "no kept page gives anything"
                    remedy = "correct the template, or accept this with -s WEBHARVEST_ALARMS=0"
                    raise HarvestError(f"nothing was changed, because {lost}; {remedy}")
                self._adopt(draft, comparison, history=True)
        return comparison

    def update_current(self) -> None:
        """Brings the current results up to date with the templates, so that a crawl finds only the site's changes."""
        with self._draft(self._runs[-1:], spare_doubted=True) as draft:
            comparison = compare(self._store, draft, all_history=True)
            if lost := comparison.lost(_LEAST_SHARE):
                raise HarvestError(lost[0])
            self._adopt(draft, comparison, history=False)

    @contextmanager
    def _draft(self, runs: Sequence[Run], *, spare_doubted: bool) -> Iterator[Draft]:
        folder, workers = self._options.out / ".reextract", self._options.workers
        repeater = Repeater(
            self._store, folder, self._spider(), self._settings, self._arguments, workers, spare_doubted
        )
        shutil.rmtree(folder, ignore_errors=True)
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise StoreError(f"cannot write to {self._options.out}: {error.strerror}") from None
        try:
            draft = repeater.repeat(runs)
            with closing(draft.store):
                yield draft
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _adopt(self, draft: Draft, comparison: Comparison, *, history: bool) -> None:
        now = load_object(self._settings["WEBHARVEST_CLOCK"])()
        with self._store.write() as connection:
            if latest_runs(connection) != self._latest or (self._store.shared and count_workers(connection)):
                raise StoreError(f"a crawl is using {self._store.name}; let it end, and try again")
            adopt(connection, draft, now, comparison.readable_since if history else None)

    def _spider(self) -> type[Spider]:
        loader = get_spider_loader(self._settings)
        if self._name not in (names := loader.list()):
            raise ArgumentError(f'no spider or template is named "{self._name}"; {suggest(self._name, names)}')
        spider = loader.load(self._name)
        if not hasattr(spider, "generated_from"):
            raise ArgumentError(f'the spider "{self._name}" is not generated from a template')
        own = {
            **self._settings.getdict("SPIDER_MIDDLEWARES"),
            **(spider.custom_settings or {}).get("SPIDER_MIDDLEWARES", {}),
        }
        if middleware := next((name for name, order in own.items() if order is not None), None):
            remedy = "if the results do not depend on it, switch it off for this command"
            raise ArgumentError(f"kept pages cannot pass through the spider middleware {middleware}; {remedy}")
        return spider
