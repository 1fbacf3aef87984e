"""Scrapy's -o, -O and FEEDS. They are written from the store, so they hold the whole run even if it was resumed."""

import logging
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured, ScrapyDeprecationWarning
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage, ItemFilter, apply_uri_params
from scrapy.extensions.postprocessing import PostProcessingManager
from scrapy.utils.conf import feed_complete_default_values_from_settings
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler, load_object

from webharvest.crawl.options import home_of
from webharvest.errors import ArgumentError, ExportError, HarvestError, suggest
from webharvest.export.items import stored_items
from webharvest.extensions.feed_files import FeedFile, can_concatenate
from webharvest.extensions.feed_formats import REPLACEMENTS
from webharvest.items import Record
from webharvest.store.database import Store
from webharvest.store.results.snapshot import Results

logger = logging.getLogger(__name__)


class StoreFeedExporter:
    """Takes the place of Scrapy's FeedExporter. Call `check` before the crawl and `write` after it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        settings = crawler.settings
        self._options = settings.getdict("FEEDS")
        if settings["FEED_URI"]:
            self._options.setdefault(settings["FEED_URI"], {"format": settings["FEED_FORMAT"]})
        if not self._options:
            raise NotConfigured

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def check(self) -> None:
        """Raises ArgumentError or ExportError if a feed could not be written."""
        try:
            for feed in self._feeds():
                feed.check()
        except (ValueError, ImportError, NameError, NotConfigured) as error:
            raise ArgumentError(f"FEEDS cannot be used: {error}") from None

    async def write(self, store: Store) -> None:
        """Writes every feed. Raises ExportError, and a local file that failed is then unchanged."""
        feeds, send = self._feeds(), self._crawler.signals.send_catch_log_async
        await send(signals.feed_slots_initialized, slots=[feed.slot for feed in feeds])
        with store.read() as connection:
            for feed in feeds:
                try:
                    await feed.write(store, Results(connection))
                except HarvestError:
                    raise
                except Exception as error:  # storages, exporters and filters can be the user's own
                    cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
                    raise ExportError(f"cannot write the feed {_public(feed.slot.uri)}: {cause}") from error
        await send(signals.feed_exporter_closed)

    def _feeds(self) -> list["_Feed"]:
        with warnings.catch_warnings(action="ignore", category=ScrapyDeprecationWarning):
            return [_Feed(self._crawler, str(uri), options) for uri, options in self._options.items()]


class _KindFilter(ItemFilter):
    """Also accepts a Record that was stored from an item of one of the `item_classes`."""

    def accepts(self, item: Any) -> bool:
        names = (cls.__name__.lower() for cls in self.item_classes)
        return super().accepts(item) or (isinstance(item, Record) and item.kind.removesuffix("_items") in names)


class _Feed:
    """One entry of FEEDS. `slot` is the file that is being written; a feed in batches has several in turn."""

    def __init__(self, crawler: Crawler, uri: str, options: dict[str, Any]) -> None:
        self._crawler = crawler
        self._uri = uri
        self._options = feed_complete_default_values_from_settings(options, crawler.settings, uri)
        exporter = self._component("FEED_EXPORTERS", self._options["format"], "unknown feed format")
        self._exporter = REPLACEMENTS.get(exporter, exporter)
        scheme = "file" if Path(uri).drive else urlsplit(uri).scheme
        self._storage = self._component("FEED_STORAGES", scheme, f"the feed {_public(uri)} has an unknown scheme,")
        self._filter = load_object(options.get("item_filter", _KindFilter))(self._options)
        self._process = load_object(options.get("item_processor") or (lambda item: [item]))
        self.slot = self._new_slot(1)

    def check(self) -> None:
        uri, options, storage = _public(self._uri), self._options, self.slot.storage
        mode = options["mode"]
        if options["batch_item_count"] and "%(batch_id)" not in uri and "%(batch_time)s" not in uri:
            raise ArgumentError(f"the feed {uri} is in batches; put %(batch_id)d or %(batch_time)s in its name")
        if mode and mode not in (modes := getattr(storage, "supported_modes", [mode])):
            raise ArgumentError(f'the feed {uri} cannot have the mode "{mode}"; {suggest(mode, modes)}')
        if isinstance(storage, FeedFile):
            storage.check()
        elif mode == "append" and not can_concatenate(self._exporter, options):
            raise ExportError(f"appending {options['format']} to {uri} would spoil it; use jsonl, or -O")

    async def write(self, store: Store, results: Results) -> None:
        accepted = filter(self._filter.accepts, stored_items(results))
        items = chain.from_iterable(map(self._process, accepted))
        for batch_id in count(1):
            first = list(islice(items, 1))
            if not first and (batch_id > 1 or not self._options["store_empty"]):
                return
            if batch_id > 1:
                self.slot = self._new_slot(batch_id)
            batch = islice(chain(first, items), self._options["batch_item_count"] or None)
            await self._write_batch(batch, store, results.run.id)

    async def _write_batch(self, items: Iterator[Any], store: Store, run: int) -> None:
        slot = self.slot
        await slot.start_exporting()
        assert slot.exporter and slot.file
        for item in items:
            if pending := slot.exporter.export_item(item):
                await ensure_awaitable(pending)
            slot.itemcount += 1
        await slot.finish_exporting()
        file = slot.file
        if isinstance(file, PostProcessingManager):
            file.close()
            file = file.file
        if isinstance(slot.storage, FeedFile):
            slot.storage.publish(file, slot.exporter, store, run)
        await ensure_awaitable(slot.storage.store(file))
        logger.info("Stored %s feed (%d items) in: %s", slot.format, slot.itemcount, _public(slot.uri))
        await self._crawler.signals.send_catch_log_async(signals.feed_slot_closed, slot=slot)

    def _component(self, setting: str, name: str, complaint: str) -> Any:
        known = {key: path for key, path in self._crawler.settings.getwithbase(setting).items() if path}
        if name not in known:
            raise ArgumentError(f'{complaint} "{name}"; {suggest(name, map(str, known))}')
        return load_object(known[name])

    def _new_slot(self, batch_id: int) -> FeedSlot:
        crawler, options, uri = self._crawler, self._options, self._uri_of(batch_id)
        storage = build_from_crawler(self._storage, crawler, uri, feed_options=options)
        if type(storage) is FileFeedStorage:
            path = home_of(crawler.settings) / storage.path
            if not (path.is_char_device() or path.is_fifo()):
                storage = FeedFile(path, storage.write_mode, self._exporter, options)
        assert crawler.spider
        name, store_empty = options["format"], options["store_empty"]
        feed = (storage, uri, name, store_empty, batch_id, self._uri, self._filter, options)
        return FeedSlot(*feed, crawler.spider, {name: self._exporter}, crawler.settings, crawler)

    def _uri_of(self, batch_id: int) -> str:
        """The URI with its placeholders filled in, as Scrapy documents them."""
        spider, now = self._crawler.spider, datetime.now(UTC)
        params = {name: getattr(spider, name, None) for name in dir(spider)} | {
            "time": now.isoformat(timespec="seconds").replace(":", "-"),
            "batch_time": now.isoformat().replace(":", "-"),
            "batch_id": batch_id,
        }
        if function := self._options["uri_params"]:
            params = load_object(function)(params, spider) or params
        try:
            return apply_uri_params(self._uri, params)
        except KeyError as name:
            raise ArgumentError(f"the feed {_public(self._uri)} names {name}, which the spider lacks") from None


def _public(uri: str) -> str:
    """`uri` without its user name and password."""
    scheme, separator, rest = uri.partition("://")
    return scheme + separator + (rest if scheme == "file" else rest.rpartition("@")[2])
