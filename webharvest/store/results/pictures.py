"""The pictures of a harvest, wherever they come from: a page's images, a record's `file` fields, or a link."""

import mimetypes
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import select

from webharvest.store.results.downloads import stream
from webharvest.store.results.record_changes import record_name
from webharvest.store.results.snapshot import Results, TableBatch
from webharvest.store.schema import files, visits
from webharvest.values.tables import IMAGES, Table

# Older versions of Python do not know them.
_NEWER_TYPES = (".webp", ".avif")


class Picture(NamedTuple):
    path: str | None  # as in the table `files`; None if it was not downloaded
    url: str
    page_url: str
    # What describes it, such as its alt text or its record's name.
    texts: dict[str, str]
    record: bytes | None = None  # its record's key in the store


def is_picture(path: str) -> bool:
    return path.lower().endswith(_NEWER_TYPES) or (mimetypes.guess_type(path)[0] or "").startswith("image/")


def of_image(image: Mapping[str, Any], page_url: str) -> Picture:
    """`image` is one of a page's."""
    texts: dict[str, str] = {}
    for name in ("alt", "parent_text", "caption"):
        if (text := image.get(name)) and (name != "caption" or text not in texts.values()):
            texts[name.replace("_", " ")] = text
    return Picture(image["path"], image["url"], page_url, texts)


def of_record(table: Table, fields: Mapping[str, Any], key: bytes | None = None) -> Iterator[Picture]:
    """The downloaded pictures of a record whose paths are filled in."""
    for column in table.columns:
        if column.type == "file" and (paths := fields.get(column.name)):
            urls = fields.get(f"{column.name}_url")
            for path, url in zip(_listed(paths), _listed(urls), strict=False):
                if isinstance(path, str) and is_picture(path):
                    page_url = fields.get("page_url") or ""
                    yield Picture(path, url or "", page_url, {table.name: record_name(fields, page_url)}, key)


def of_records(batch: TableBatch) -> Iterator[Picture]:
    if any(column.type == "file" for column in batch.table.columns):
        names = batch.table.names
        for row, key in zip(batch.rows, batch.owners, strict=True):
            yield from of_record(batch.table, dict(zip(names, row, strict=True)), key)


def of_files(results: Results, limit: int | None = None) -> Iterator[Picture]:
    """The downloaded pictures, described only by their names."""
    query = select(*files.c["path", "url", "name"], visits.c.source).join(visits, visits.c.key == files.c.visit)
    query = query.where(visits.c.live, files.c.media_type.startswith("image/")).limit(limit)
    return (Picture(path, url, page, {"file": name}) for path, url, name, page in stream(results.connection, query))


def downloaded(results: Results) -> Iterator[Picture]:
    """Every downloaded picture. One that has several uses comes several times, with its best description first."""
    with_files = [table for table in results.record_tables if any(column.type == "file" for column in table.columns)]
    for batch in results.batches(with_files):
        yield from of_records(batch)
    if next(of_files(results, 1), None):
        for pages in results.pages.batches(raw_links=True):
            for page in pages:
                yield from (of_image(image, page.fields["url"]) for image in page.fields[IMAGES.name] if image["path"])
        yield from of_files(results)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
