"""One spelling for the characters that pages write numbers and dates with."""

import re
import unicodedata

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

# Direction marks, zero-width spaces and soft hyphens, which a reader does not see.
_INVISIBLE = dict.fromkeys(
    [0xAD, 0x61C, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF]
)
# Superscripts, as in m², and circled list numbers would turn into digits of the number beside them.
_NO_DIGITS = dict.fromkeys(map(ord, f"{SUPERSCRIPTS}①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"), "*") | {ord("㎡"): "m*", ord("㎥"): "m*"}
_MARKS = dict.fromkeys(map(ord, "‐‑‒"), "-") | {ord("٫"): ".", ord("٬"): "'", ord("،"): ",", ord("٪"): "%"}
_TRANSLATION = _INVISIBLE | _NO_DIGITS | _MARKS
_OTHER_DIGIT = re.compile(r"[^\D0-9]")


def plain(text: str) -> str:
    """The text with full-width forms, and the digits of any script, as ASCII."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text.translate(_TRANSLATION))
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
