"""TSV for programs and CSV for spreadsheets."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from typing import IO, Any

from webharvest.export.cells import as_text
from webharvest.export.writer import Writer
from webharvest.store.results import Row

# Spreadsheets skip leading white space, and those set to Japanese or Chinese accept the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|[\s\0]*[-=+@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Excel splits a line at semicolons in many locales, which would free what follows one to be a formula.
_CSV_SPECIAL = re.compile(r'[,;\t"\r\n]')
_TSV_SPECIAL = re.compile(r'[\t"\r\n]')


def tsv_lines(rows: list[Row]) -> str:
    """As the `excel-tab` dialect with LF. The csv module is several times slower, and leaves a lone CR unquoted."""
    try:
        lines = list(map("\t".join, rows))
    except TypeError:
        rows = [[value if type(value) is str else as_text(value) for value in row] for row in rows]
        lines = list(map("\t".join, rows))
    tabs = len(rows[0]) - 1
    for number, line in enumerate(lines):
        if '"' in line or "\n" in line or "\r" in line or line.count("\t") != tabs or not line:
            lines[number] = _line(rows[number], "\t", _TSV_SPECIAL)
    lines.append("")
    return "\n".join(lines)


def csv_lines(rows: list[Row]) -> str:
    return "".join(_line(map(inert, map(as_text, row)), ",", _CSV_SPECIAL) + "\r\n" for row in rows)


def inert(cell: str) -> str:
    """A cell that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def _line(cells: Iterable[str], separator: str, special: re.Pattern[str]) -> str:
    quoted = ['"' + cell.replace('"', '""') + '"' if special.search(cell) else cell for cell in cells]
    return separator.join(quoted) or '""'  # readers skip an empty line


class TsvWriter(Writer):
    def start(self) -> None:
        self.write([self.table.names])

    def write(self, rows: list[Row]) -> None:
        self.file.write(tsv_lines(rows).encode())


class CsvWriter(Writer):
    def start(self) -> None:
        self.file.write(codecs.BOM_UTF8)  # without it Excel assumes the machine's legacy encoding
        self.write([self.table.names])

    def write(self, rows: list[Row]) -> None:
        self.file.write(csv_lines(rows).encode())


class RowWriter:
    """A csv.writer for any dialect that quotes every line break, not only those of the dialect's line ending."""

    def __init__(self, text: IO[str], dialect: Any) -> None:
        self._text = text
        self._ending = dialect.lineterminator
        self._line = io.StringIO()
        self._writer = csv.writer(self._line, dialect, lineterminator="\r\n")

    def write(self, cells: Iterable[Any]) -> None:
        self._line.truncate(self._line.seek(0))
        self._writer.writerow(cells)
        self._text.write(self._line.getvalue().removesuffix("\r\n") + self._ending)
