"""Undoes a content coding piece by piece, so that a small body cannot fill the memory before it is measured."""

import zlib
from collections.abc import Iterator
from typing import Any

import brotli
from scrapy.exceptions import ResponseDataLossError

from webharvest.store.codec import zstd

GZIP_MAGIC = b"\x1f\x8b"
_PIECE = 1024 * 1024


class Decoder:
    """Leaves the body as it is."""

    # Some servers call an archive's own compression a content coding; the user wants the archive.
    archives: tuple[str, ...] = ()
    _stream: Any = None

    def pieces(self, chunk: bytes, last: bool) -> Iterator[bytes]:
        """Yields the decoded chunk in pieces, and an empty one after the last. Raises ResponseDataLossError."""
        try:
            yield from filter(None, self._feed(chunk))
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise ResponseDataLossError("the compressed body is damaged") from None
        if last:
            if self._is_midway():
                raise ResponseDataLossError("the compressed body is cut short")
            yield b""

    def _feed(self, data: bytes) -> Iterator[bytes]:
        yield data

    def _is_midway(self) -> bool:
        return self._stream is not None and not self._stream.eof


class Gzip(Decoder):
    archives = (".gz", ".tgz", ".svgz")

    def _feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None or self._stream.eof:
                if self._stream is not None and not data.startswith(GZIP_MAGIC[: len(data)]):
                    return
                self._stream = zlib.decompressobj(_window_bits(data))
            yield self._stream.decompress(data, _PIECE)
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
        if self._stream and not self._stream.eof:
            yield self._stream.decompress(b"")


def _window_bits(start: bytes) -> int:
    """Servers that say "deflate" send it both with and without zlib's header."""
    if start[0] == GZIP_MAGIC[0]:
        return 31
    return 15 if start[0] & 0x0F == 8 else -15


class Brotli(Decoder):
    archives = (".br",)

    def _feed(self, data: bytes) -> Iterator[bytes]:
        if data:
            self._stream = self._stream or brotli.Decompressor()
            while piece := self._stream.process(data, output_buffer_limit=_PIECE):
                yield piece
                data = b""

    def _is_midway(self) -> bool:
        return self._stream is not None and not self._stream.is_finished()


class Zstandard(Decoder):
    archives = (".zst",)

    def _feed(self, data: bytes) -> Iterator[bytes]:
        while data or (self._stream and not (self._stream.eof or self._stream.needs_input)):
            if self._stream is None or self._stream.eof:
                self._stream = zstd.ZstdDecompressor()
            yield self._stream.decompress(data, _PIECE)
            data = self._stream.unused_data if self._stream.eof else b""


CODINGS: dict[str, type[Decoder]] = {"gzip": Gzip, "x-gzip": Gzip, "deflate": Gzip, "br": Brotli, "zstd": Zstandard}


def decoder_for(coding: str, path: str) -> Decoder:
    kind = CODINGS.get(coding, Decoder)
    return Decoder() if path.endswith(kind.archives) else kind()
