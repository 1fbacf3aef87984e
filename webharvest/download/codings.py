"""Undoes a content coding piece by piece, so that a small body cannot fill the memory before it is measured."""

import zlib
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import brotli
from scrapy.exceptions import ResponseDataLossError

from webharvest.download.errors import RefusedError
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


# Registered codings that cannot be undone here. Any other word, such as "UTF-8", is ignored, as browsers do.
_UNSUPPORTED = ("compress", "x-compress", "dcb", "dcz", "exi", "pack200-gzip", "aes128gcm")
_MOST_CODINGS = 5


class _Chain(Decoder):
    """Undoes `outer`, which the server applied last, and then `inner`."""

    def __init__(self, inner: Decoder, outer: Decoder) -> None:
        self._inner, self._outer = inner, outer

    def pieces(self, chunk: bytes, last: bool) -> Iterator[bytes]:
        for piece in self._outer.pieces(chunk, last):
            yield from self._inner.pieces(piece, last=not piece)


def decoder_for(fields: Iterable[str], path: str) -> Decoder:
    """The decoder for a response's Content-Encoding fields. Raises RefusedError if they cannot be undone."""
    names = [name.strip().lower() for field in fields for name in field.split(",")]
    kinds = [CODINGS[name] for name in names if name in CODINGS]
    if len(kinds) > _MOST_CODINGS or any(name in _UNSUPPORTED for name in names):
        raise RefusedError(f'the content coding "{", ".join(names)[:100]}" is not supported')
    if kinds and path.endswith(kinds[0].archives):
        del kinds[0]
    decoders = [kind() for kind in kinds]
    return reduce(_Chain, decoders) if decoders else Decoder()
