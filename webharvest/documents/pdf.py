"""The text of a PDF file."""

from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from webharvest.documents import scans
from webharvest.documents.lines import join_wrapped
from webharvest.documents.text import LockedError, Text

# The share of a page that the pictures of a scan cover.
_COVERED = 0.4
# PDFium puts one of these in place of a hyphen that ends a line.
_HYPHENS = {0x02: "", 0xFFFE: ""}


def read_pdf(content: bytes) -> Text:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise LockedError from None
        raise
    pages, scanned, damaged = [], [], []
    with closing(document):
        for number in range(1, len(document) + 1):
            try:
                with closing(document[number - 1]) as page:
                    text = page.get_textpage().get_text_range().translate(_HYPHENS)
                    if len(text.strip()) <= scans.MOST_CHARACTERS and _is_picture(page):
                        scanned.append(number)
            except pypdfium2.PdfiumError:
                text = ""
                damaged.append(number)
            pages.append(join_wrapped(text.splitlines()))
    found = scans.text_of_pages(pages, scanned)
    if damaged:
        problem = f"it is damaged on {len(damaged)} of {len(pages)} pages, from page {damaged[0]}"
        return Text(found.text, (*found.problems, problem))
    return found


def _is_picture(page: pypdfium2.PdfPage) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area >= page.get_width() * page.get_height() * _COVERED)
