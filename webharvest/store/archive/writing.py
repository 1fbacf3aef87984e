"""Adds versions to the kept pages, and deletes old ones."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from webharvest.store.archive.blocks import Blocks
from webharvest.store.archive.page import KeptPage, address_of, difference, encode, pack_later, unpack_later
from webharvest.store.archive.reading import Archive, versions_in
from webharvest.store.bulk import BulkInsert
from webharvest.store.codec import unpack
from webharvest.store.results.downloads import batched
from webharvest.store.schema import contents, kept_pages, key_of, page_blocks, visits
from webharvest.web.urls import origin_of

# A series ends at this many versions, since its row is written again for each.
_MOST_VERSIONS = 64
# It also ends when a difference is larger than this share of the page, which is about half the compressed page.
_LARGEST_DIFFERENCE = 1 / 16
# A difference of this size is mostly the time and the headers.
_SMALL_DIFFERENCE = 200

_COLUMNS = ["url", "posted", "run", "digest", "later", "replaced_at", "until_run", "until", "size", "block", "start"]
_add = BulkInsert(kept_pages, _COLUMNS)
_CURRENT = select(kept_pages).where(
    kept_pages.c.url.in_(bindparam("urls", expanding=True)), kept_pages.c.until_run.is_(None)
)
_CHANGE = (
    kept_pages.update()
    .where(kept_pages.c.id == bindparam("row"))
    .values(replaced_at=func.coalesce(kept_pages.c.replaced_at, bindparam("at", type_=kept_pages.c.until.type)))
)


def keep_pages(connection: Connection, run: int, pages: Sequence[KeptPage], *, enabled: bool = True) -> None:
    """Adds each page that differs from its latest version.

    If not `enabled`, it only notes that the latest version of such a page is no longer the current one.
    """
    by_address = {address_of(page.url, page.posted): page for page in pages}
    current = {
        (series.url, series.posted): series
        for urls in batched({url for url, _ in by_address})
        for series in connection.execute(_CURRENT, {"urls": urls})
    }
    blocks, new, gaps, longer, ended = Blocks(connection), [], [], [], []
    for address, page in by_address.items():
        series = current.get(address)
        is_kept = series is not None and series.block is not None
        if not (enabled or is_kept):
            continue
        digest = page.digest
        if series and series.digest == digest:
            continue
        if series:
            change = {"row": series.id, "at": page.fetched_at}
            if enabled and is_kept and len(later := unpack_later(series.later)) + 1 < _MOST_VERSIONS:
                short = difference(blocks.read(series.block, series.start, series.size), encode(page))
                if len(short) <= _SMALL_DIFFERENCE + series.size * _LARGEST_DIFFERENCE:
                    longer.append({**change, "digest": digest, "later": pack_later([*later, (run, short)])})
                    continue
            ended.append({**change, "until_run": run, "until": page.fetched_at})
        if enabled:
            new.append((page, (*address, run, digest, None, None, None, None)))
        else:
            gaps.append((*address, run, 0, None, None, None, None, 0, None, 0))
    for changes in filter(None, (longer, ended)):
        connection.execute(_CHANGE, changes)
    _add(connection, gaps)
    _start_series(connection, blocks, new)


def _start_series(connection: Connection, blocks: Blocks, new: Sequence[tuple[KeptPage, tuple[Any, ...]]]) -> None:
    """Stores each page in a block, and adds its row. The tuples hold the row's columns up to `until`."""
    by_host = defaultdict(list)
    for page, row in new:
        by_host[origin_of(page.url)].append((encode(page), row))
    rows = []
    for host, some in by_host.items():
        places = blocks.add(host, [encoded for encoded, _ in some])
        rows += [(*row, len(encoded), *place) for (encoded, row), place in zip(some, places, strict=True)]
    _add(connection, rows)
    blocks.merge_small(by_host)


def prune_versions(connection: Connection, cutoff: float) -> None:
    """Deletes the versions that a newer one replaced at or before `cutoff`."""
    archive, blocks = Archive(connection), Blocks(connection)
    outdated = select(kept_pages).where(kept_pages.c.replaced_at <= cutoff).order_by(kept_pages.c.block).limit(500)
    while rows := connection.execute(outdated).all():
        shortened = []
        for series in rows:
            if series.until is not None and series.until <= cutoff:
                continue
            versions = [(found.run, archive.read(found)) for found in versions_in(series)]
            while len(versions) > 1 and versions[1][1].fetched_at <= cutoff:
                del versions[0]
            (run, first), *others = versions
            later = pack_later([(number, difference(encode(first), encode(page))) for number, page in others])
            replaced_at = others[0][1].fetched_at if others else series.until
            row = (series.url, series.posted, run, series.digest, later, replaced_at, series.until_run, series.until)
            shortened.append((first, row))
        _delete(connection, blocks, kept_pages.c.id.in_([series.id for series in rows]))
        _start_series(connection, blocks, shortened)


def forget_pages(connection: Connection, dead: ColumnElement[bool]) -> None:
    """Deletes all versions of the pages of the `dead` visits, unless another visit has the same URL."""
    if connection.execute(select(visits.c.url).where(dead).limit(1)).first() is None:
        return
    alone = visits.c.url.not_in(select(visits.c.url).where(~dead).correlate(None))
    query = select(visits.c.url, contents.c.pages).outerjoin(contents, contents.c.visit == visits.c.key)
    query = query.where(dead, alone, ~visits.c.file).execution_options(yield_per=200)
    blocks = Blocks(connection)
    for batch in connection.execute(query).partitions():
        parts = {page["url"] for _, pages in batch if pages for page in unpack(pages)}
        for urls in batched(parts.union(url for url, _ in batch)):
            _delete(connection, blocks, kept_pages.c.url.in_(list(map(key_of, urls))))


def _delete(connection: Connection, blocks: Blocks, which: ColumnElement[bool]) -> None:
    affected = set(connection.scalars(kept_pages.delete().where(which).returning(kept_pages.c.block))) - {None}
    by_host = defaultdict(list)
    for block, host in connection.execute(select(*page_blocks.c["id", "host"]).where(page_blocks.c.id.in_(affected))):
        by_host[host].append(block)
    blocks.rewrite(by_host)
