"""One spelling for the characters that pages write numbers and dates with."""

import unicodedata

# Direction marks, zero-width spaces and soft hyphens, which a reader does not see.
_INVISIBLE = dict.fromkeys([0xAD, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF])
# Superscripts, as in m², and circled list numbers would turn into digits of the number beside them.
_NO_DIGITS = dict.fromkeys(map(ord, "⁰¹²³⁴⁵⁶⁷⁸⁹㎡㎥①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"), "*")
_TRANSLATION = _INVISIBLE | _NO_DIGITS | dict.fromkeys(map(ord, "‐‑‒"), "-")


def plain(text: str) -> str:
    """The text with full-width forms as ASCII."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text.translate(_TRANSLATION))
