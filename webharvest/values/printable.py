"""Makes text from pages and lists safe to show in a terminal or a message."""

import re

# Control characters, direction marks that reorder the text around them, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without colour codes and without the characters that a terminal would take for commands."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    """The printable text, with one space for each run of white space."""
    return " ".join(filter(None, map(printable, text.split())))
