"""A table's cells by column, where cells may span rows and columns."""

from webharvest.web.dom import Element

# The HTML Standard's limit.
_MAX_COLUMNS = 1000


# For each column: the cell that covers it, and the number of the first row that it no longer covers.
_Covered = dict[int, tuple[Element, int]]


class Grid:
    """To save memory, it keeps only the cells that span rows. A row's other cells are found when asked for."""

    def __init__(self, table: Element) -> None:
        sections = (child for child in table if isinstance(child, Element))
        self._rows = [row for section in sections for row in section if isinstance(row, Element) and row.tag == "tr"]
        self._numbers: dict[object, int] = {row: number for number, row in enumerate(self._rows)}
        self._from_above: dict[int, _Covered] = {}
        self._corners: dict[Element, tuple[int, int] | None] = {}
        for number in range(len(self._rows)) if table.select_one("[rowspan]") else ():
            if hanging := {column: span for column, span in self._cells(number).items() if span[1] > number + 1}:
                self._from_above[number + 1] = hanging

    def _cells(self, number: int) -> _Covered:
        covered, column = dict(self._from_above.get(number, {})), 0
        for cell in self._rows[number]:
            if isinstance(cell, Element) and cell.tag in ("td", "th"):
                while column in covered:
                    column += 1
                for each in range(column, min(column + _span(cell, "colspan"), _MAX_COLUMNS)):
                    covered[each] = cell, number + _span(cell, "rowspan")
        return covered

    @property
    def head(self) -> list[Element]:
        """The rows of headings at the top, or else the first row that has several cells."""
        rows: list[Element] = []
        for number, row in enumerate(self._rows):
            if is_heading_row(row):
                rows.append(row)
            elif rows or len({cell for cell, _ in self._cells(number).values()}) > 1:
                return rows or [row]
        return rows

    def below(self, heading: Element, row: Element | None = None) -> Element | None:
        """The cell under the heading: in the row, or else the next one down."""
        if heading not in self._corners:
            own = self._cells(self._numbers[heading.parent]) if heading.parent in self._numbers else {}
            self._corners[heading] = next(((end, at) for at, (cell, end) in own.items() if cell == heading), None)
        end, column = self._corners[heading] or (len(self._rows), 0)
        number = end if row is None else self._numbers.get(row, -1)
        covered = self._cells(number) if end <= number < len(self._rows) else {}
        return covered[column][0] if column in covered else None


def is_heading_row(row: Element) -> bool:
    return row.select_one("td") is None or getattr(row.parent, "tag", "") == "thead"


def _span(cell: Element, attribute: str) -> int:
    if (written := cell.attr(attribute)) is None:
        return 1
    written = written.strip()
    return max(int(written[:9]), 1) if written.isdecimal() else 1
