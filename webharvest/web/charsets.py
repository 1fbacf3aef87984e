"""The encodings of the WHATWG Encoding Standard, which differ from Python's codecs of the same names."""

import codecs
import re
import unicodedata
from functools import cache, lru_cache

from webharvest.web import dom

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "UTF-8", codecs.BOM_UTF16_LE: "UTF-16LE", codecs.BOM_UTF16_BE: "UTF-16BE"}
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_SENT_AS_UTF8 = (None, "UTF-8", "UTF-16LE", "UTF-16BE", "replacement")
_HIGH_BYTES = range(0x81, 0xFF)
# The lead bytes that browsers write. They read more: Big5's Hong Kong rows, Shift_JIS's duplicate and private rows.
_LEAD_BYTES = {
    "GBK": _HIGH_BYTES,
    "gb18030": _HIGH_BYTES,
    "EUC-KR": _HIGH_BYTES,
    "EUC-JP": _HIGH_BYTES,
    "Big5": range(0xA1, 0xFF),
    "Shift_JIS": (*range(0x81, 0xED), *range(0xFA, 0xFD)),
}
_BIG5_LAST_WINS = "═╞╡╪十卅"
# Where the standard's encoders are not the reverse of its decoders.
_JIS_ROMAN = {"¥": b"\\", "‾": b"~"}
_GB_FORMERLY_PRIVATE = [*map(chr, range(0xE78D, 0xE797)), *"\ue81e\ue826\ue82b\ue82c\ue832\ue843\ue854\ue864"]
_ONE_WAY = {
    "Shift_JIS": {**_JIS_ROMAN, "−": b"\x81\x7c"},
    "EUC-JP": {**_JIS_ROMAN, "−": b"\xa1\xdd"},
    "GBK": {char: char.encode("gb18030") for char in _GB_FORMERLY_PRIVATE},
    "gb18030": {"€": b"\xa2\xe3", "\ue7c7": b"\x81\x35\xf4\x37"},
}
_TO_ASCII, _TO_ROMAN, _TO_KANJI = b"\x1b(B", b"\x1b(J", b"\x1b$B"


@lru_cache(maxsize=256)
def encoding_named(label: str) -> str | None:
    """The standard's name for a label, as `GBK` for `gb2312`, or None for a label that browsers do not know."""
    try:
        return dom.parse(b"", encoding=label).encoding
    except (LookupError, ValueError):
        return None


def marked_encoding(content: bytes) -> str | None:
    """The encoding that a byte order mark names."""
    return _BYTE_ORDER_MARKS.get(content[:3]) or _BYTE_ORDER_MARKS.get(content[:2])


def xml_label(content: bytes) -> str:
    """The encoding label in an XML declaration, or "". One that reads as ASCII cannot be UTF-16, so that is UTF-8."""
    label = found[1].decode() if (found := _XML_DECLARATION.match(content, 0, 4096)) else ""
    return "UTF-8" if encoding_named(label) in ("UTF-16LE", "UTF-16BE") else label


def detect_encoding(content: bytes) -> str:
    """The encoding that a byte order mark names or the bytes suggest. Plain ASCII counts as UTF-8."""
    found = dom.detect(content).encoding
    return "UTF-8" if found in (None, "UTF-8-SIG") or (found == "windows-1252" and content.isascii()) else str(found)


def decode(content: bytes, encoding: str) -> str:
    """The text without its byte order mark, with U+FFFD for malformed bytes."""
    text = content.decode("utf-8", "replace") if encoding == "UTF-8" else content.decode(f"whatwg-{encoding}")
    return text.removeprefix("\ufeff")


def encode(text: str, label: str, unmappable: bytes = b"&#%d;") -> bytes:
    """The bytes that a browser sends from a page in that encoding. `unmappable` formats a code point that it lacks."""
    encoding = encoding_named(label)
    if encoding is None or encoding in _SENT_AS_UTF8:
        return text.encode(errors="replace")
    if encoding == "ISO-2022-JP":
        return _encode_iso_2022_jp(text, unmappable)
    codes = _codes(encoding)
    return b"".join(codes.get(char) or _four_bytes(char, encoding) or unmappable % ord(char) for char in text)


def _four_bytes(char: str, encoding: str) -> bytes:
    """The code of a character that GBK lacks, if the encoding is gb18030."""
    return char.encode("gb18030", "ignore") if encoding == "gb18030" and char != "\ue5e5" else b""


@cache
def _codes(encoding: str) -> dict[str, bytes]:
    """Each character's bytes, found by running the decoder over every code: turbohtml has no encoders."""
    candidates = [bytes([byte]) for byte in range(0x100)]
    candidates += [bytes([lead, trail]) for lead in _LEAD_BYTES.get(encoding, ()) for trail in range(0x40, 0xFF)]
    codes: dict[str, bytes] = {}
    for code in candidates:
        char = decode(code, encoding)
        last_wins = encoding == "Big5" and char in _BIG5_LAST_WINS
        if len(char) == 1 and char != "\ufffd" and (char not in codes or last_wins):
            codes[char] = code
    return codes | _ONE_WAY.get(encoding, {})


def _encode_iso_2022_jp(text: str, unmappable: bytes) -> bytes:
    codes = _codes("EUC-JP")
    encoded, shift = bytearray(), _TO_ASCII
    for char in text:
        code = codes.get(_full_width(char)) or unmappable % ord(char)
        if char in _JIS_ROMAN:
            needed = _TO_ROMAN
        elif code.isascii():
            needed = _TO_ROMAN if shift == _TO_ROMAN and char not in "\\~" else _TO_ASCII
        else:
            needed, code = _TO_KANJI, bytes(byte & 0x7F for byte in code)
        encoded += code if needed == shift else needed + code
        shift = needed
    return bytes(encoded if shift == _TO_ASCII else encoded + _TO_ASCII)


def _full_width(char: str) -> str:
    """Half-width katakana as full-width, since ISO-2022-JP has no others."""
    if "ｦ" <= char <= "ﾝ" or char in "｡｢｣､･":
        return unicodedata.normalize("NFKC", char)
    return {"ﾞ": "゛", "ﾟ": "゜"}.get(char, char)
