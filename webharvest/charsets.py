"""The encodings of the WHATWG Encoding Standard, which differ from Python's codecs of the same names."""

from functools import lru_cache

import turbohtml
import turbohtml.detect  # registers the whatwg-* decoders


@lru_cache(maxsize=256)
def encoding_named(label: str) -> str | None:
    """The standard's name for a label, as `GBK` for `gb2312`, or None for a label that browsers do not know."""
    try:
        return turbohtml.parse(b"", encoding=label).encoding
    except (LookupError, ValueError):
        return None


def decode(content: bytes, encoding: str) -> str:
    """The text without its byte order mark, with U+FFFD for malformed bytes."""
    return content.decode(f"whatwg-{encoding}").removeprefix("\ufeff")


def encode(text: str, encoding: str, unmappable: str = "&#{};") -> bytes:
    return text.encode(encoding, "xmlcharrefreplace")
