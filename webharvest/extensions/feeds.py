"""Scrapy's -o, -O and FEEDS, written from the store so that they hold the whole run however often it was resumed."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, Self
from urllib.parse import urlsplit

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured, ScrapyDeprecationWarning
from scrapy.extensions import feedexport
from scrapy.utils.defer import ensure_awaitable

from webharvest.crawl.options import home_of
from webharvest.errors import ArgumentError, ExportError, HarvestError, suggest
from webharvest.export.items import replay_items
from webharvest.extensions.feed_files import FeedFile, can_concatenate
from webharvest.extensions.feed_formats import REPLACEMENTS, TsvItemExporter
from webharvest.items import Record
from webharvest.store.database import Store
from webharvest.store.results.snapshot import Results

__all__ = ["StoreFeedExporter", "TsvItemExporter"]

logger = logging.getLogger(__name__)


class _KindFilter(feedexport.ItemFilter):
    def accepts(self, item: Any) -> bool:
        """The store gives back an item of the user's own class as a Record whose kind is named after that class."""
        names = (cls.__name__.lower() for cls in self.item_classes)
        return super().accepts(item) or (isinstance(item, Record) and item.kind.removesuffix("_items") in names)


class StoreFeedExporter(feedexport.FeedExporter):
    """Exports nothing during the crawl. The crawler calls `check` before it, and `write` after."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def __init__(self, crawler: Crawler) -> None:
        self._refusal: HarvestError | None = None
        self._full: list[feedexport.FeedSlot] = []
        try:
            with warnings.catch_warnings(action="ignore", category=ScrapyDeprecationWarning):
                super().__init__(crawler)
        except HarvestError as error:
            self._refusal = error
        except (ValueError, ImportError, NameError) as error:
            self._refusal = ArgumentError(f"FEEDS cannot be used: {error}")

    def check(self) -> None:
        """Raises ArgumentError or ExportError if a feed could not be written."""
        if self._refusal:
            raise self._refusal
        for slot in self._first_slots():
            options = slot.feed_options
            if isinstance(slot.storage, FeedFile):
                slot.storage.check()
            elif options["mode"] == "append" and not can_concatenate(self.exporters[slot.format], options):
                raise ExportError(f"appending {slot.format} to {_public(slot.uri)} would spoil it; use jsonl, or -O")

    async def write(self, store: Store) -> None:
        """Raises ExportError. A local file is then as it was."""
        self.slots = self._first_slots()
        try:
            with _failing(self.slots), store.read() as connection:
                await self.crawler.signals.send_catch_log_async(signals.feed_slots_initialized, slots=self.slots)
                results = Results(connection)
                for item in replay_items(results):
                    await self._export_item(item, self._spider)
                    await self._close_full(store, results.run.id)
                self._full += self.slots
                await self._close_full(store, results.run.id)
        finally:
            for slot in (*self._full, *self.slots):
                if isinstance(slot.storage, FeedFile):
                    slot.storage.clear()
        await self.crawler.signals.send_catch_log_async(signals.feed_exporter_closed)

    @property
    def _spider(self) -> Spider:
        assert self.crawler.spider
        return self.crawler.spider

    def _first_slots(self) -> list[feedexport.FeedSlot]:
        slots = []
        for template, options in self.feeds.items():
            try:
                uri = feedexport.apply_uri_params(template, self._get_uri_params(self._spider, options["uri_params"]))
            except KeyError as name:
                raise ArgumentError(f"the feed {_public(template)} names {name}, which the spider lacks") from None
            slots.append(self._start_new_batch(1, uri, options, self._spider, template))
        return slots

    def _schedule_slot_close(self, slot: feedexport.FeedSlot, spider: Spider) -> Any:
        """Scrapy closes a batch in the background, where a failure is only logged."""
        self._full.append(slot)

    async def _close_full(self, store: Store, run: int) -> None:
        while self._full:
            slot = self._full[0]
            if slot.itemcount or (slot.store_empty and slot.batch_id == 1):
                with _failing([slot]):
                    await slot.start_exporting()
                    await slot.finish_exporting()
                    await ensure_awaitable(slot.storage.store(self._get_file(slot)))
                    if isinstance(slot.storage, FeedFile):
                        slot.storage.publish(slot.exporter, store, run)
                        slot.storage.clear()
                logger.info("Stored %s feed (%d items) in: %s", slot.format, slot.itemcount, _public(slot.uri))
                await self.crawler.signals.send_catch_log_async(signals.feed_slot_closed, slot=slot)
            del self._full[0]

    def _load_components(self, setting_prefix: str) -> dict[str, Any]:
        return {name: REPLACEMENTS.get(cls, cls) for name, cls in super()._load_components(setting_prefix).items()}

    def _load_filter(self, feed_options: dict[str, Any]) -> feedexport.ItemFilter:
        return super()._load_filter({"item_filter": _KindFilter, **feed_options})

    def _get_storage(self, uri: str, feed_options: dict[str, Any]) -> Any:
        storage = super()._get_storage(uri, feed_options)
        if type(storage) is not feedexport.FileFeedStorage:
            return storage
        path = home_of(self.settings) / storage.path
        if path.is_char_device() or path.is_fifo():
            return storage
        return FeedFile(path, storage.write_mode, self.exporters[feed_options["format"]], feed_options)

    # Where Scrapy logs an error and then disables every feed, the next three refuse the run.

    def _storage_supported(self, uri: str, feed_options: dict[str, Any]) -> bool:
        self._exporter_supported(feed_options["format"])
        scheme = urlsplit(uri).scheme
        if scheme not in self.storages and not Path(uri).drive:
            _refuse(f'the feed {_public(uri)} has an unknown scheme, "{scheme}"; {suggest(scheme, self.storages)}')
        try:
            super()._get_storage(uri, feed_options)
        except NotConfigured as error:
            _refuse(f"the feed {_public(uri)} cannot be used: {error}")
        return True

    def _exporter_supported(self, format_: str) -> bool:
        if format_ not in self.exporters:
            _refuse(f'unknown feed format "{format_}"; {suggest(format_, self.exporters)}')
        return True

    def _settings_are_valid(self) -> bool:
        for uri, options in self.feeds.items():
            if options["batch_item_count"] and "%(batch_id)" not in uri and "%(batch_time)s" not in uri:
                _refuse(f"the feed {_public(uri)} is in batches; put %(batch_id)d or %(batch_time)s in its name")
        return True


@contextmanager
def _failing(slots: list[feedexport.FeedSlot]) -> Iterator[None]:
    try:
        yield
    except HarvestError:
        raise
    except Exception as error:  # storages, exporters and filters can be anybody's
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        raise ExportError(f"cannot write the feed {' or '.join(_public(s.uri) for s in slots)}: {cause}") from error


def _refuse(message: str) -> NoReturn:
    raise ArgumentError(message)


def _public(uri: str) -> str:
    scheme, separator, rest = uri.partition("://")
    return scheme + separator + (rest if scheme == "file" else rest.rpartition("@")[2])
