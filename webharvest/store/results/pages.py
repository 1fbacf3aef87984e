"""Reads the pages of the current results, with their images filtered and joined to the stored files."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, bindparam, exists, select

from webharvest.store.codec import unpack_json
from webharvest.store.frontier.entries import page_key
from webharvest.store.plan import Plan
from webharvest.store.results.downloads import NOT_STORED, Download, Downloads, batched, stream
from webharvest.store.results.parts import WHOLE, Part
from webharvest.store.schema import contents, visits
from webharvest.template.model import ImageFilter

_BATCH_BYTES = 200_000
_BATCH_VISITS = 100
_KEEP_ALL = ImageFilter()
_LINKS_START, _LINKS_END = b',"links":[', b'],"images":['
_CONTENTS = select(contents.c.visit, contents.c.pages).where(contents.c.visit.in_(bindparam("keys", expanding=True)))


class StoredPage(NamedTuple):
    key: bytes  # the same in every run
    rule: str
    fields: dict[str, Any]  # those of a Page; each image also has a `path`


class Pages:
    """The pages of the live visits."""

    def __init__(self, connection: Connection, plan: Plan, downloads: Downloads) -> None:
        self._connection = connection
        self._downloads = downloads
        self._filters = {name: rule.image_filter for name, rule in plan.rules.items() if rule.image_filter != _KEEP_ALL}
        self._repeated: dict[str, int] | None = None

    def batches(
        self, *, raw_links: bool = False, sample: int | None = None, part: Part = WHOLE
    ) -> Iterator[list[StoredPage]]:
        """The pages in the order of discovery, or those of a random `sample` of visits.

        Links are most of a page's bytes: with `raw_links` they may stay unparsed, as an orjson.Fragment.
        """
        if self._repeated is None:
            self._repeated = self._count_repeated()
        for batch in self._stored(raw_links, sample, part):
            found = self._find_images(batch)
            for page in batch:
                images = page.fields["images"]
                for image in images:
                    image["path"], width, height = found.get(image["url"], NOT_STORED)
                    if width:
                        image["width"], image["height"] = width, height
                if wanted := self._filters.get(page.rule):
                    images[:] = [
                        image
                        for image in images
                        if _passes(
                            wanted,
                            download := found.get(image["url"], NOT_STORED),
                            self._repeated.get(download.path or image["url"], 0),
                        )
                    ]
            yield batch

    def _find_images(self, batch: Iterable[StoredPage]) -> dict[str, Download]:
        return self._downloads.find(image["url"] for page in batch for image in page.fields["images"])

    def _stored(self, raw_links: bool, sample: int | None = None, part: Part = WHOLE) -> Iterator[list[StoredPage]]:
        # Sorting the keys alone spares the database a temporary copy of every page.
        query = select(visits.c.key, visits.c.rule, visits.c.position).where(
            visits.c.live, *part.conditions(), exists().where(contents.c.visit == visits.c.key)
        )
        if sample:  # keys are digests, so the lowest ones are a random sample
            query = select(query.order_by(visits.c.key).limit(sample).subquery())
        batch: list[StoredPage] = []
        size = 0
        for some in batched(stream(self._connection, query.order_by("position")), _BATCH_VISITS):
            packed = dict(self._connection.execute(_CONTENTS, {"keys": [visit.key for visit in some]}).all())
            for key, rule, _ in some:
                source = unpack_json(packed[key])
                for number, fields in enumerate(_parse(source, raw_links)):
                    batch.append(StoredPage(b"%b%d" % (key, number), rule, fields))
                size += len(source)
                if size > _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def _count_repeated(self) -> dict[str, int]:
        """The number of pages of each image that is past some `max_pages`, by its path or else its URL."""
        limits = [wanted.max_pages for wanted in self._filters.values() if wanted.max_pages is not None]
        if not limits:
            return {}
        # A database with no name is a temporary file: most images occur once, and would fill the memory.
        with closing(sqlite3.connect("")) as tally:
            tally.execute("CREATE TABLE seen (image TEXT)")
            for batch in self._stored(raw_links=True):
                found = self._find_images(batch)
                for page in batch:
                    urls = (image["url"] for image in page.fields["images"])
                    distinct = {(found.get(url, NOT_STORED).path or url,) for url in urls}
                    tally.executemany("INSERT INTO seen VALUES (?)", distinct)
            counts = "SELECT image, count(*) FROM seen GROUP BY image HAVING count(*) > ?"
            return dict(tally.execute(counts, [min(limits)]))


def encoding_of(connection: Connection, plan: Plan, url: str) -> str | None:
    """The encoding that the template of a page names, if it names one."""
    rule = connection.scalar(select(visits.c.rule).where(visits.c.key == page_key(url)))
    encodings = {each.encoding for name, each in plan.rules.items() if rule in (None, name)}
    return encodings.pop() if len(encodings) == 1 else None


def _passes(wanted: ImageFilter, download: Download, pages: int) -> bool:
    """Whether the filter keeps an image that is on so many `pages`. An image of unknown size is kept."""
    return (
        (download.width is None or download.width >= wanted.min_width)
        and (download.height is None or download.height >= wanted.min_height)
        and (wanted.max_pages is None or pages <= wanted.max_pages)
    )


def _parse(source: bytes, raw_links: bool) -> Any:
    # Neither marker can be inside a text, where JSON escapes quotes.
    if not raw_links or not 0 <= (start := source.find(_LINKS_START)) < (end := source.find(_LINKS_END, start)):
        return orjson.loads(source)
    start += len(_LINKS_START)
    pages = orjson.loads(source[:start] + source[end:])
    pages[0]["links"] = orjson.Fragment(source[start - 1 : end + 1])
    return pages
