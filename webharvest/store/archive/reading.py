"""Reads kept pages. Start with `Archive(connection).versions(url)`."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, func, select

from webharvest.store.archive.blocks import Blocks
from webharvest.store.archive.page import Address, KeptPage, address_of, decode, restore, unpack_later
from webharvest.store.results.downloads import batched, stream
from webharvest.store.schema import kept_pages, key_of

# A row of `kept_pages`.
Series = Row[*tuple[Any, ...]]

_MOST_REDIRECTS = 20
_KEPT = select(kept_pages).where(kept_pages.c.block.is_not(None))
_URLS = kept_pages.c.url.in_(bindparam("urls", expanding=True))
_IN_RUN = _KEPT.where(
    _URLS,
    kept_pages.c.run <= bindparam("run"),
    kept_pages.c.until_run.is_(None) | (kept_pages.c.until_run > bindparam("run")),
)


class Found(NamedTuple):
    """A version that is not yet read. `run` is the one that first fetched it."""

    run: int
    series: Series
    difference: bytes | None


class Archive:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._blocks = Blocks(connection)

    def is_empty(self) -> bool:
        return self._connection.execute(_KEPT.limit(1)).first() is None

    def versions(self, url: str, posted: bytes | None = None) -> list[KeptPage]:
        """All kept responses to a GET of `url`, or to a POST of `posted`, the oldest first."""
        return list(map(self.read, self.find(url, posted)))

    def find(self, url: str, posted: bytes | None = None) -> list[Found]:
        """The same versions, not yet read."""
        key, body = address_of(url, posted)
        query = _KEPT.filter_by(url=key, posted=body).order_by(kept_pages.c.run, kept_pages.c.id)
        return [found for series in self._connection.execute(query).all() for found in versions_in(series)]

    def versions_behind(self, url: str) -> list[KeptPage]:
        """The versions with a body of the page at `url`, or of the page that it last redirected to."""
        return [version for version in map(self.read, self.find_behind(url)) if version.kind]

    def find_behind(self, url: str) -> list[Found]:
        """All versions of that page, not yet read."""
        for _ in range(_MOST_REDIRECTS):
            found = self.find(url)
            if not found or not 300 <= (latest := self.read(found[-1])).status < 400:
                return found
            url = (latest.header(b"Location") or b"").decode()
        return []

    def everything(self) -> Iterator[KeptPage]:
        """All versions of all pages. They come in about the order in which the pages were first fetched."""
        for series in stream(self._connection, _KEPT.order_by(kept_pages.c.id)):
            yield from map(self.read, versions_in(series))

    def in_run(self, urls: Iterable[str], run: int) -> dict[Address, Found]:
        """For each request to one of the URLs, the version that was the latest when that run ended."""
        return {
            (series.url, series.posted): next(found for found in reversed(versions_in(series)) if found.run <= run)
            for keys in batched(map(key_of, urls))
            for series in self._connection.execute(_IN_RUN, {"urls": keys, "run": run})
        }

    def first_runs(self, urls: Iterable[str]) -> dict[str, int]:
        """For each URL that has any, the run since which all of its versions are kept."""
        gap = kept_pages.alias()
        later_gap = select(gap.c.id).where(gap.c.url == kept_pages.c.url, gap.c.block.is_(None))
        whole = ~later_gap.where(gap.c.run >= kept_pages.c.run).exists()
        query = select(kept_pages.c.url, func.min(kept_pages.c.run)).where(_URLS, whole).group_by(kept_pages.c.url)
        by_key = {key_of(url): url for url in urls}
        rows = (row for keys in batched(by_key) for row in self._connection.execute(query, {"urls": keys}))
        return {by_key[key]: run for key, run in rows}

    def read(self, found: Found) -> KeptPage:
        base = self._blocks.read(found.series.block, found.series.start, found.series.size)
        return restore(base, found.difference) if found.difference else decode(base)


def versions_in(series: Series) -> list[Found]:
    return [Found(series.run, series, None), *(Found(run, series, each) for run, each in unpack_later(series.later))]
