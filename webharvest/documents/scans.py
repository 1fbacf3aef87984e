"""Puts together the pages of a PDF or OFD file, and names those that are only pictures."""

from collections.abc import Sequence

from webharvest.documents.text import Text

# A scanned page often has a little text over the picture, such as a page number or the scanner's name.
MOST_CHARACTERS = 30
_NAMED_PAGES = 10


def text_of_pages(pages: Sequence[str], scanned: Sequence[int]) -> Text:
    """`scanned` has the numbers of pages, from 1."""
    text = "\n".join(filter(None, pages))
    if not scanned:
        return Text(text)
    if len(scanned) == len(pages) or not text:
        return Text(text, ("it is a scan, with pictures in place of text; it needs OCR",))
    named = ", ".join(map(str, scanned[:_NAMED_PAGES])) + (", ..." if len(scanned) > _NAMED_PAGES else "")
    return Text(text, (f"it has a scan on {len(scanned)} of {len(pages)} pages ({named}); they need OCR",))
