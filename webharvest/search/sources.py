"""What the store gives to the index: pages with their images, records, and documents."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import orjson
from sqlalchemy import exists, select

from webharvest.documents.plain import page_text, texts_in
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import text_of, tidy
from webharvest.extraction.request_spec import RequestSpec
from webharvest.search.index import Entry, Source, digest_of
from webharvest.store.archive.page import Address, address_of
from webharvest.store.archive.reading import Archive, Found
from webharvest.store.codec import unpack
from webharvest.store.results import documents
from webharvest.store.results.downloads import batched, stream_batches
from webharvest.store.results.snapshot import Results
from webharvest.store.schema import contents, visits
from webharvest.values.tables import URL_TYPES, WISHES, Table
from webharvest.web import dom

# Takes the stamps of some sources by their keys, and returns the keys of those to read.
Stale = Callable[[Mapping[bytes, bytes]], list[bytes]]

_NOT_KEPT = "some pages are searched by title and links only, since they were not kept; crawl with -a archive=all"
_TITLE_FIELDS = ("title", "name", "标题", "名称", "タイトル", "件名")
_LONGEST_TITLE = 200
_PAGE, _RECORD, _DOCUMENT = b"p", b"r", b"d"


def stale_sources(results: Results, stale: Stale) -> Iterator[Source]:
    yield from _Pages(results).sources(stale)
    for table in results.record_tables:
        if table != WISHES:
            yield from _records(results, table, stale)
    yield from _documents(results, stale)


class _Pages:
    def __init__(self, results: Results) -> None:
        self._connection, self._plan = results.connection, results.run.plan
        self._archive = Archive(results.connection)

    def sources(self, stale: Stale) -> Iterator[Source]:
        query = select(*visits.c["key", "fetched_run", "checked_at", "fingerprint"])
        query = query.where(visits.c.live, exists().where(contents.c.visit == visits.c.key))
        # In this order, pages that are kept in one block are read together.
        for rows in stream_batches(self._connection, query.order_by(visits.c.position)):
            stamps = {_PAGE + key: digest_of(fetch) for key, *fetch in rows}
            for keys in batched(stale(stamps), 100):
                yield from self._load([key[1:] for key in keys], stamps)

    def _load(self, keys: list[bytes], stamps: Mapping[bytes, bytes]) -> Iterator[Source]:
        query = select(*visits.c["key", "url", "context", "rule", "fetched_run"], contents.c.pages)
        query = query.join(contents, contents.c.visit == visits.c.key).where(visits.c.key.in_(keys))
        loaded = [(row, unpack(row.pages)) for row in self._connection.execute(query.order_by(visits.c.position))]
        urls: dict[int | None, set[str]] = defaultdict(set)
        for visit, pages in loaded:
            urls[visit.fetched_run].update([visit.url], (page["url"] for page in pages))
        kept = {run: self._archive.in_run(some, run or 0) for run, some in urls.items()}
        for visit, pages in loaded:
            body = RequestSpec.decode(visit.key, visit.url, visit.context).body
            found = [_kept_version(kept[visit.fetched_run], page["url"], visit.url, body) for page in pages]
            rule = self._plan.rules.get(visit.rule)
            encoding = rule.encoding if rule else None
            shown = [(page["url"], page["title"], page["links"], page["images"]) for page in pages]
            version = digest_of([shown, encoding, [each and (each.run, each.series.digest) for each in found]])
            entries = partial(self._entries, pages, found, encoding)
            yield Source(
                _PAGE + visit.key, stamps[_PAGE + visit.key], version, entries, "" if all(found) else _NOT_KEPT
            )

    def _entries(
        self, pages: list[dict[str, Any]], found: list[Found | None], encoding: str | None
    ) -> Iterator[tuple[Entry, str]]:
        for page, version in zip(pages, found, strict=True):
            url = page["url"]
            if version and (kept := self._archive.read(version)).kind:
                types = (value.decode("latin-1") for name, value in reversed(kept.headers) if name == b"Content-Type")
                text = page_text(Document(url, kept.body, "; ".join(types), "utf-8" if kept.rendered else encoding))
            else:
                text = _joined([link.get("text") for link in page["links"]])
            yield Entry("page", url, _joined(page["title"]), text), url
            for image in page["images"]:
                caption, alt, around = (image.get(name) for name in ("caption", "alt", "parent_text"))
                if text := _joined([caption, alt, around]):
                    yield Entry("image", image["url"], _joined(caption or alt)[:_LONGEST_TITLE], text), url


def _kept_version(kept: Mapping[Address, Found], url: str, requested: str, body: str | None) -> Found | None:
    """The response that gave the page at `url`. After a redirect, a POST has usually become a GET."""
    posted = None if body is None else body.encode()
    after_redirect = kept.get(address_of(url)) if url != requested else None
    return kept.get(address_of(url, posted)) or after_redirect or kept.get(address_of(requested, posted))


def _records(results: Results, table: Table, stale: Stale) -> Iterator[Source]:
    for keys, _, records in results.records(table):
        by_key = {_RECORD + key: fields for key, fields in zip(keys, records, strict=True)}
        stamps = {key: digest_of(fields) for key, fields in by_key.items()}
        for key in stale(stamps):
            yield Source(key, stamps[key], stamps[key], partial(_record_entries, table, key[1:], by_key[key]))


def _record_entries(table: Table, key: bytes, fields: dict[str, Any]) -> Sequence[tuple[Entry, str]]:
    """Addresses are left out, or the name of a site would find all its records."""
    texts = {}
    for column in table.columns:
        if column.type not in URL_TYPES and (text := _joined(fields.get(column.name))):
            if column.type == "html":
                text = tidy(text_of(dom.parse(text, positions=False)), "lines")
            if not (text.startswith(("http://", "https://", "file://")) and len(text.split()) == 1):
                texts[column.name] = text
    named = (text for name, text in texts.items() if name.lower() in _TITLE_FIELDS)
    title = next(named, None) or next(iter(texts.values()), "")
    url = _joined(fields.get("page_url"))
    return [(Entry("record", url, title[:_LONGEST_TITLE], "\n".join(texts.values()), table.name, key), url)]


def _documents(results: Results, stale: Stale) -> Iterator[Source]:
    for rows in stream_batches(results.connection, documents.listed(results.run.plan, everything=True)):
        by_key = {_DOCUMENT + row.address: row for row in rows}
        stamps = {key: digest_of([row.sha256, row.name, row.source, row.problems]) for key, row in by_key.items()}
        keys = stale(stamps)
        texts = documents.texts_of(results.connection, [by_key[key].sha256 for key in keys])
        for key, text in zip(keys, texts, strict=True):
            file = by_key[key]
            entries = [(Entry("document", file.url, file.name, text), file.source or file.url)]
            problems = "; ".join(orjson.loads(file.problems))
            yield Source(
                key, stamps[key], stamps[key], entries.copy, problems and f"text not read: {file.url}: {problems}"
            )


def _joined(value: object) -> str:
    """Each different text in a value, on a line of its own. A user's pipeline may have put any JSON there."""
    return "\n".join(filter(None, dict.fromkeys(texts_in(value))))
