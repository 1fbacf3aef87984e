"""TSV for programs and CSV for spreadsheets."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

from webharvest.export.cells import as_text
from webharvest.export.writer import Writer
from webharvest.store.results.snapshot import Cells

# Spreadsheets skip leading white space, and those set to Japanese or Chinese accept the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|[\s\0]*[-=+@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Excel splits a line at semicolons in many locales, which would free what follows one to be a formula.
_CSV_SPECIAL = ',;\t"\r\n'
_SNIFFED_ROWS = 20_000
_TSV_SPECIAL = '\t"\r\n'


def _lines(columns: Iterable[Sequence[str]], separator: str, special: str, ending: str) -> bytes:
    """Works on whole columns. The csv module is several times slower, and leaves a lone CR unquoted."""
    lines = list(map(separator.join, zip(*(_quoted(cells, special) for cells in columns), strict=True)))
    if "" in lines:  # readers skip an empty line
        lines = [line or '""' for line in lines]
    return ending.join([*lines, ""]).encode()


def _texts(values: Sequence[Any]) -> Sequence[str]:
    types = set(map(type, values))
    return values if types == {str} else list(map(str if types == {int} else as_text, values))


def _quoted(cells: Sequence[str], special: str) -> Sequence[str]:
    column = "".join(cells)
    if not (present := "".join(character for character in special if character in column)):
        return cells
    needs_quotes = re.compile(f"[{present}]").search
    return ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]


def inert(cell: str) -> str:
    """A cell that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


class TsvWriter(Writer):
    """The `excel-tab` dialect, with LF.

    DuckDB judges a file's quoting by its first rows, and fails at a quoted cell after them. In such a file the first
    cell is quoted too, which changes no value.
    """

    def start(self) -> None:
        self.file.write(_lines(zip(self.table.names), "\t", _TSV_SPECIAL, "\n"))
        self._body = self.file.tell()
        self._plain_rows = 0
        self._quotes = False

    def write(self, rows: list[Cells]) -> None:
        lines = _lines(map(_texts, zip(*rows, strict=True)), "\t", _TSV_SPECIAL, "\n")
        self.file.write(lines)
        if not self._quotes:
            plain, quote, _ = lines.partition(b'"')
            self._quotes = bool(quote)
            self._plain_rows += plain.count(b"\n") if quote else len(rows)

    def finish(self) -> None:
        if self._quotes and self._plain_rows > _SNIFFED_ROWS:
            self._quote_first_cell()

    def _quote_first_cell(self) -> None:
        file = self.file
        file.seek(self._body)
        cell = re.split(b"[\t\n]", file.readline())[0]
        end, rest = file.seek(0, io.SEEK_END), self._body + len(cell)
        while end > rest:
            start = file.seek(max(rest, end - 2**20))
            chunk = file.read(end - start)
            file.seek(start + len(b'""'))
            file.write(chunk)
            end = start
        file.seek(self._body)
        file.write(b'"%b"' % cell)


class CsvWriter(Writer):
    def start(self) -> None:
        self.file.write(codecs.BOM_UTF8)  # without it Excel assumes the machine's legacy encoding
        self.write([self.table.names])

    def write(self, rows: list[Cells]) -> None:
        columns = (list(map(inert, _texts(values))) for values in zip(*rows, strict=True))
        self.file.write(_lines(columns, ",", _CSV_SPECIAL, "\r\n"))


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
