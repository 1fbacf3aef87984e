"""Finds the stored files of the current results by their URLs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, Executable, Row, bindparam, func, select

from webharvest.store.schema import files, key_of, visits
from webharvest.values.tables import FILES
from webharvest.web.urls import without_fragment

T = TypeVar("T")

BATCH_ROWS = 500
_BATCH_BYTES = 1_000_000
_SAMPLE_STEP = 16

_LIVE = select(files).join(visits, visits.c.key == files.c.visit).where(visits.c.live)
# The last row for an address is the one that a dictionary keeps: the first found.
_BY_ADDRESS = (
    _LIVE.with_only_columns(files.c.address, files.c.path, files.c.width, files.c.height)
    .where(files.c.address.in_(bindparam("addresses", expanding=True)))
    .order_by(visits.c.position.desc())
)


class Download(NamedTuple):
    path: str | None = None
    width: int | None = None
    height: int | None = None


NOT_STORED = Download()


def batched(values: Iterable[T], size: int = BATCH_ROWS) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch


def stream_batches(connection: Connection, query: Executable) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """The rows of `query`, through a server-side cursor where there is a server.

    Long rows, such as articles, come in smaller batches. A sample of each batch sets the size of the next.
    """
    with connection.execute(query, execution_options={"yield_per": BATCH_ROWS}) as result:
        size = _SAMPLE_STEP
        while batch := result.fetchmany(size):
            sample = batch[::_SAMPLE_STEP]
            length = sum(len(cell) for row in sample for cell in row if isinstance(cell, (bytes, str)))
            size = min(BATCH_ROWS, 4 * size, 1 + _BATCH_BYTES * len(sample) // (length + 1))
            yield batch


def stream(connection: Connection, query: Executable) -> Iterator[Row[*tuple[Any, ...]]]:
    return chain.from_iterable(stream_batches(connection, query))


class Downloads:
    """The stored files of the live visits."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def find(self, urls: Iterable[str]) -> dict[str, Download]:
        """The stored file for each of the URLs that has one."""
        if not self._any:
            return {}
        addresses = {url: key_of(without_fragment(url)) for url in set(urls)}
        found = {
            address: Download(*download)
            for batch in batched(addresses.values())
            for address, *download in self._connection.execute(_BY_ADDRESS, {"addresses": batch})
        }
        return {url: found[address] for url, address in addresses.items() if address in found}

    def listed(self) -> Iterator[Row[*tuple[Any, ...]]]:
        """Each address once, followed by the columns of FILES, in the order of discovery."""
        rank = func.row_number().over(partition_by=files.c.address, order_by=visits.c.position)
        ranked = _LIVE.add_columns(visits.c.position, rank.label("rank")).subquery()
        listed = select(*ranked.c["address", *FILES.names])
        return stream(self._connection, listed.where(ranked.c.rank == 1).order_by(ranked.c.position))

    @cached_property
    def _any(self) -> bool:
        return self._connection.execute(select(files.c.visit).limit(1)).first() is not None
