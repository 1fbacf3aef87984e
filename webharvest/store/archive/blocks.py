"""Stores pages of one host together in compressed blocks, which takes half the space of compressing each alone."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from sqlalchemy import Connection, bindparam, select

from webharvest.store.archive.page import LEVEL
from webharvest.store.codec import zstd
from webharvest.store.results.downloads import batched
from webharvest.store.schema import kept_pages, page_blocks

# The least size of a full block, before compression. Reading one page decompresses its whole block.
FULL = 256 * 1024
# A smaller block compresses badly, and is merged with others later.
_SMALL_BYTES = 64 * 1024
_CACHED_BLOCKS = 32

# The id of a block, and where a page starts in it.
Place = tuple[int, int]

_compressor = zstd.ZstdCompressor(LEVEL)
_INSERT = page_blocks.insert().returning(page_blocks.c.id)
_DATA = select(page_blocks.c.data).where(page_blocks.c.id == bindparam("id"))
_SMALL = select(*page_blocks.c["id", "host", "size"]).where(
    page_blocks.c.host.in_(bindparam("hosts", expanding=True)), page_blocks.c.size < _SMALL_BYTES
)
_MOVE = kept_pages.update().where(kept_pages.c.id == bindparam("row"))


class Blocks:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._content = lru_cache(_CACHED_BLOCKS)(self._load)

    def read(self, block: int, start: int, size: int) -> bytes:
        return self._content(block)[start : start + size]

    def add(self, host: str, pages: Sequence[bytes]) -> list[Place]:
        """Stores encoded pages, and returns the place of each."""
        places: list[Place] = []
        left, starts, content = sum(map(len, pages)), [], bytearray()
        for page in pages:
            starts.append(len(content))
            content += page
            left -= len(page)
            if not left or min(len(content), left) >= FULL:
                data = _compressor.compress(content, zstd.ZstdCompressor.FLUSH_FRAME)
                row = {"host": host, "size": len(content), "data": data}
                block = self._connection.execute(_INSERT, row).scalar_one()
                places += [(block, start) for start in starts]
                starts, content = [], bytearray()
        return places

    def merge_small(self, hosts: Collection[str]) -> None:
        """Joins a host's small blocks once they would fill one. A slow crawl commits a page or two at a time."""
        small: dict[str, dict[int, int]] = defaultdict(dict)
        for some in batched(hosts):
            for block, host, size in self._connection.execute(_SMALL, {"hosts": some}):
                small[host][block] = size
        self.rewrite({host: list(sizes) for host, sizes in small.items() if sum(sizes.values()) >= FULL})

    def rewrite(self, blocks_of_host: Mapping[str, Sequence[int]]) -> None:
        """Replaces the blocks by new ones that hold only the pages that `kept_pages` still has."""
        execute = self._connection.execute
        for host, every in blocks_of_host.items():
            for blocks in batched(every, 100):
                query = select(*kept_pages.c["id", "block", "start", "size"]).where(kept_pages.c.block.in_(blocks))
                rows = execute(query.order_by(kept_pages.c.block, kept_pages.c.start)).all()
                pages = [self.read(*row[1:]) for row in rows]
                execute(page_blocks.delete().where(page_blocks.c.id.in_(blocks)))
                if places := list(zip(rows, self.add(host, pages), strict=True)):
                    execute(_MOVE, [{"row": row.id, "block": block, "start": start} for row, (block, start) in places])

    def _load(self, block: int) -> bytes:
        return zstd.decompress(self._connection.execute(_DATA, {"id": block}).scalar_one())
