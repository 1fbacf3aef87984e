"""Excel workbooks, in which text is always text."""

import logging
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from webharvest.export.cells import as_text
from webharvest.export.column_types import TypedColumn
from webharvest.export.writer import Writer
from webharvest.store.results.snapshot import Cells

logger = logging.getLogger(__name__)

SHEET_ROWS = 1_048_576
CELL_UNITS = 32_767  # of UTF-16
_EXACT_DIGITS = 15
# Excel has no earlier days, and takes 1900 for a leap year.
_FIRST_YEAR = 1901
_NOT_IN_SHEET_NAME = re.compile(r"[^\w -]")


class XlsxWriter(Writer):
    """A number or date that Excel cannot hold exactly, such as a time with a zone, is written as text."""

    typed = True

    def start(self) -> None:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": str(Path(self.file.name).parent)}
        self._book = Workbook(self.file, options)
        self._bold = self._book.add_format({"bold": True})
        self._day_formats = {
            "date": self._book.add_format({"num_format": "yyyy-mm-dd"}),
            "datetime": self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        self._cut = 0
        self._add_sheet()

    def write(self, rows: list[Cells]) -> None:
        for row in rows:
            if self._row == SHEET_ROWS:
                self._add_sheet()
            for number, (column, value) in enumerate(zip(self.columns, row, strict=True)):
                if value is not None and value != "":
                    self._write_cell(number, column, value)
            self._row += 1

    def finish(self) -> None:
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        if self._cut:
            name = Path(self.file.name).name
            logger.warning("%s: cells cut at Excel's limit of %s characters: %d", name, f"{CELL_UNITS:,}", self._cut)

    def abandon(self) -> None:
        for sheet in self._book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()

    def _add_sheet(self) -> None:
        count = len(self._book.worksheets())
        name = _NOT_IN_SHEET_NAME.sub("_", self.table.name)[:26]
        # Excel keeps the name "History" for itself.
        self._sheet = self._book.add_worksheet(f"{name} {count + 1}" if count or name.lower() == "history" else name)
        self._sheet.freeze_panes(1, 0)
        for number, column in enumerate(self.columns):
            self._sheet.set_column(number, number, 40 if column.kind == "text" else 22)
            self._sheet.write_string(0, number, column.name, self._bold)
        self._row = 1

    def _write_cell(self, number: int, column: TypedColumn, value: Any) -> None:
        typed = None if column.many or column.kind == "text" else column.convert(value)
        if isinstance(typed, bool):
            self._sheet.write_boolean(self._row, number, typed)
        elif isinstance(typed, float) or (isinstance(typed, int | Decimal) and _is_exact(typed)):
            self._sheet.write_number(self._row, number, typed)
        elif isinstance(typed, date) and column.kind in self._day_formats and typed.year >= _FIRST_YEAR:
            self._sheet.write_datetime(self._row, number, typed, self._day_formats[column.kind])
        else:
            self._sheet.write_string(self._row, number, self._fit(as_text(value)))

    def _fit(self, text: str) -> str:
        if len(text) <= CELL_UNITS // 2 or len(units := text.encode("utf-16-le")) <= 2 * CELL_UNITS:
            return text
        self._cut += 1
        note = f"… [cut at Excel's limit; the other formats hold all {len(text):,} characters]"
        return units[: 2 * (CELL_UNITS - len(note))].decode("utf-16-le", errors="ignore") + note


def _is_exact(number: int | Decimal) -> bool:
    return len(Decimal(number).as_tuple().digits) <= _EXACT_DIGITS
