"""A table's cells by column, where cells may span rows and columns."""

from webharvest.web.dom import Element

# The HTML Standard's limit.
_MAX_COLUMNS = 1000


class Grid:
    def __init__(self, table: Element) -> None:
        sections = (child for child in table if isinstance(child, Element))
        self._rows = [row for section in sections for row in section if isinstance(row, Element) and row.tag == "tr"]
        self._numbers: dict[object, int] = {row: number for number, row in enumerate(self._rows)}
        # For each row, the cell in each of its columns.
        self._cells: list[tuple[Element | None, ...]] = []
        hanging: dict[int, tuple[Element, int]] = {}
        for number, row in enumerate(self._rows):
            hanging = {column: (cell, end) for column, (cell, end) in hanging.items() if end > number}
            column = 0
            for cell in row:
                if isinstance(cell, Element) and cell.tag in ("td", "th"):
                    while column in hanging:
                        column += 1
                    for covered in range(column, min(column + _span(cell, "colspan"), _MAX_COLUMNS)):
                        hanging[covered] = cell, number + _span(cell, "rowspan")
            width = max(hanging, default=-1) + 1
            self._cells.append(tuple(hanging[each][0] if each in hanging else None for each in range(width)))

    @property
    def head(self) -> list[Element]:
        """The rows of headings at the top, or else the first row that has several cells."""
        rows: list[Element] = []
        for row, cells in zip(self._rows, self._cells, strict=True):
            if is_heading_row(row):
                rows.append(row)
            elif len(set(cells) - {None}) > 1 or rows:
                return rows or [row]
        return rows

    def below(self, heading: Element, row: Element | None = None) -> Element | None:
        """The cell under the heading: in the row, or else the next one down."""
        own = self._numbers.get(heading.parent)
        if own is None or heading not in self._cells[own]:
            return None
        end, column = own + _span(heading, "rowspan"), self._cells[own].index(heading)
        number = end if row is None else self._numbers.get(row, -1)
        cells = self._cells[number] if end <= number < len(self._rows) else ()
        return cells[column] if column < len(cells) else None


def is_heading_row(row: Element) -> bool:
    return row.select_one("td") is None or getattr(row.parent, "tag", "") == "thead"


def _span(cell: Element, attribute: str) -> int:
    written = (cell.attr(attribute) or "").strip()
    return max(int(written[:9]), 1) if written.isdecimal() else 1
