"""Adds each item to its visit, which the scheduler commits whole."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit, current
from webharvest.items import File, Page, Record
from webharvest.store.codec import to_json
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.record_keys import with_site_of
from webharvest.values.tables import RESERVED_NAMES, WISHES


class StorePipeline:
    """Opens the store when it is built: after the checks of all other components, and before the scheduler."""

    def __init__(self, state: CrawlState) -> None:
        state.open()
        self._state = state
        tables = [table for site in state.sites.by_name.values() for table in site.template.tables]
        self._fields: dict[str, set[str]] = {}
        for table in (*tables, WISHES):
            self._fields.setdefault(table.name, set()).update(table.names)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlState.of(crawler))

    def process_item(self, item: Any) -> Any:
        visit = current.get()
        if visit is None:
            raise ValueError("only items that come from a response can be stored")
        if isinstance(item, Page):
            visit.outcome.pages.append(to_json(item))
        elif isinstance(item, File):
            visit.outcome.file = item
        else:
            record = item if isinstance(item, Record) else _as_record(item, visit)
            declared = self._fields.get(record.kind, set())
            if not record.keys() <= declared:
                extra = dict.fromkeys((record.kind, str(name)) for name in record if name not in declared)
                visit.extra_fields.update(extra)
            if record.estimates:
                visit.outcome.estimates[len(visit.outcome.rows)] = record.estimates
            key = self._state.record_key(visit, record)
            visit.outcome.rows.append(
                ItemRow(record.kind, key, to_json(record.key), to_json(record), _equal_key(record, key))
            )
        return item


def _equal_key(record: Record, key: bytes) -> bytes | None:
    if record.equal_key is None or record.equal_key == record.key:
        return None if record.equal_key is None else key
    # A user's code may have given the record another key.
    plain, _, number = record.key.rpartition(" #")
    return with_site_of(record.kind, plain, key) if plain == record.equal_key and number.isdecimal() else None


def _as_record(item: Any, visit: Visit) -> Record:
    """Any other item is a row of the table named after its class, known across runs by its place on its page."""
    name = type(item).__name__.lower()
    kind = "items" if name in ("dict", "item") else f"{name}_items" if name in RESERVED_NAMES else name
    number = len(visit.outcome.rows) + 1
    place = visit.url if visit.spec.encode() is None else f"{visit.url} {visit.lease.entry.key.hex()[:8]}"
    return Record(kind, f"{place} #{number}", {"page_url": visit.url, **ItemAdapter(item).asdict()})
