"""One version of a page, and its stored form."""

from hashlib import sha1

from msgspec import Struct, msgpack

from webharvest.store.codec import zstd
from webharvest.store.schema import key_of

LEVEL = 2

# A request, as the columns `url` and `posted` of `kept_pages` hold it.
Address = tuple[bytes, bytes]


class KeptPage(Struct, frozen=True, array_like=True):
    """A response. One that redirects or says that the page is gone has no body."""

    url: str
    fetched_at: int  # Unix time of the first fetch that got this body
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes = b""  # without any Content-Encoding
    kind: str = ""  # "html", "xml", "json" or "text"
    rendered: bool = False  # whether the body is a browser's document, in UTF-8
    posted: bytes | None = None  # the body of the request, if it was no GET
    referer: str = ""  # the page that led to it; empty for a seed
    missed: tuple[tuple[str, str], ...] = ()  # a reason and a URL for each thing that the browser could not do

    def header(self, name: bytes) -> bytes | None:
        """The last value of a header, whose name must be in its usual case."""
        return next((value for found, value in reversed(self.headers) if found == name), None)

    @property
    def digest(self) -> int:
        """Equal for two responses that count as one version."""
        content = self.body or (self.header(b"Location") or b"")
        return int.from_bytes(sha1(content, usedforsecurity=False).digest()[:6]) << 10 | self.status


def address_of(url: str, posted: bytes | None = None) -> Address:
    return key_of(url), b"" if posted is None else key_of(posted.hex())


encode = msgpack.Encoder().encode
decode = msgpack.Decoder(KeptPage).decode


def difference(base: bytes, encoded: bytes) -> bytes:
    """Compresses an encoded page, leaving out what it shares with `base`."""
    return zstd.compress(encoded, LEVEL, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def restore(base: bytes, compressed: bytes) -> KeptPage:
    """The reverse of `difference`."""
    return decode(zstd.decompress(compressed, zstd.ZstdDict(base, is_raw=True).as_prefix))


def pack_later(versions: list[tuple[int, bytes]]) -> bytes | None:
    """The column `later`, from each version's run and `difference`. Differences are alike, so they compress again."""
    return zstd.compress(encode(versions), LEVEL) if versions else None


def unpack_later(packed: bytes | None) -> list[tuple[int, bytes]]:
    return msgpack.decode(zstd.decompress(packed), type=list[tuple[int, bytes]]) if packed else []
