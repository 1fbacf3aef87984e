"""Encodes values for the store: as JSON, or packed, which is JSON compressed with zstd."""

import sys
from decimal import Decimal
from typing import Any

import orjson
from itemadapter import ItemAdapter

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_compressor = zstd.ZstdCompressor(level=1)


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, set | frozenset | tuple):
        return list(value)
    if ItemAdapter.is_item(value):
        return ItemAdapter(value).asdict()
    raise TypeError(f"{type(value).__name__} is not a JSON value")


def to_json(value: object) -> bytes:
    """JSON with exact decimals as text and dates in ISO 8601."""
    # orjson's result holds a buffer of several KiB, however short it is. The copy does not.
    return bytes(memoryview(orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS)))


def pack(value: object) -> bytes:
    return _compressor.compress(to_json(value), zstd.ZstdCompressor.FLUSH_FRAME)


def unpack_json(packed: bytes) -> bytes:
    return zstd.decompress(packed)


def unpack(packed: bytes) -> Any:
    return orjson.loads(unpack_json(packed))
