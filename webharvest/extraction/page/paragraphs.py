"""An element's text with one line for each paragraph, list item and table row."""

import copy

from webharvest.extraction.page.text import BREAK, text_of, tidy
from webharvest.web.dom import Element

_BETWEEN_CELLS = " | "
# A longer cell belongs to a table that lays out the page, and has paragraphs of its own.
_LONGEST_CELL = 1000


def paragraphs_of(element: Element) -> str:
    """Tidy lines, joined by line breaks. The cells of a row are joined by a bar, and an empty cell keeps its place."""
    if element.tag in ("tr", "pre") or element.select_one("tr, pre") is not None:
        element = copy.deepcopy(element)
        for code in [*element.iter_elements("pre", include_self=True)][::-1]:
            code.text = text_of(code).replace("\n", BREAK)
        for row in [*element.iter_elements("tr", include_self=True)]:
            if row.select_one("tr") is None:
                _join_cells(row)
    return "\n".join(filter(None, map(tidy, text_of(element).split(BREAK))))


def _join_cells(row: Element) -> None:
    cells = [tidy(text_of(cell)) for cell in row if isinstance(cell, Element) and cell.tag in ("td", "th")]
    if sum(map(bool, cells)) > 1 and max(map(len, cells)) <= _LONGEST_CELL:
        row.text = _BETWEEN_CELLS.join(cells)
