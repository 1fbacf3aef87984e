"""Carries bytes that are not UTF-8, such as a cookie in GBK, through libraries that only take text.

Each such byte becomes one character from the end of Unicode's private use area, and can be changed back exactly.
"""

import re

_ESCAPES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_ESCAPED = re.compile(rb"\xf4\x8f[\xba\xbb][\x80-\xbf]")


def escape_octets(raw: bytes) -> str:
    return raw.decode() if raw.isascii() else raw.decode(errors="surrogateescape").translate(_ESCAPES)


def restore_octets(encoded: bytes) -> bytes:
    """The bytes that `escape_octets` was given, from its result in UTF-8."""
    return _ESCAPED.sub(lambda found: bytes([ord(found[0].decode()) & 0xFF]), encoded)
