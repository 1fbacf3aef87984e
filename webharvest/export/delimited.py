"""TSV for programs and CSV for spreadsheets."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import IO, Any

from webharvest.export.cells import as_text
from webharvest.export.writer import TextWriter
from webharvest.store.results.snapshot import Cells
from webharvest.values.tables import Table

# Spreadsheets skip leading white space, and those set to Japanese or Chinese accept the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|[\s\0]*[-=+@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Excel splits a line at semicolons in many locales, which would free what follows one to be a formula.
_CSV_SPECIAL = ',;\t"\r\n'
_USUAL_QUOTING = (csv.QUOTE_MINIMAL, '"', True, None)
_SNIFFED_ROWS = 20_000
_TSV_SPECIAL = '\t"\r\n'


def _lines(columns: Iterable[Sequence[str]], separator: str, special: str, ending: str) -> str:
    """The rows as text, with quotes around each cell that holds a `special` character."""
    # The csv module is several times slower than this work on whole columns, and can leave a lone CR unquoted.
    lines = list(map(separator.join, zip(*(_quoted(cells, special) for cells in columns), strict=True)))
    if "" in lines:  # readers skip an empty line
        lines = [line or '""' for line in lines]
    return ending.join([*lines, ""])


def _texts(values: Sequence[Any]) -> Sequence[str]:
    types = set(map(type, values))
    return values if types == {str} else list(map(str if types == {int} else as_text, values))


def _quoted(cells: Sequence[str], special: str) -> Sequence[str]:
    column = "".join(cells)
    if not (present := "".join(character for character in special if character in column)):
        return cells
    needs_quotes = re.compile(f"[{re.escape(present)}]").search
    return ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]


def escape_formula(cell: str) -> str:
    """Puts an apostrophe in front of a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


class TsvWriter(TextWriter):
    """The `excel-tab` dialect, with LF.

    DuckDB judges a file's quoting by its first rows, and fails at a quoted cell after them. In such a file the first
    cell is quoted too, which changes no value.
    """

    def start(self) -> None:
        self.file.write(_lines(zip(self.table.names), "\t", _TSV_SPECIAL, "\n").encode())
        self._body = self.file.tell()
        self._plain_rows = 0
        self._quotes = False

    @classmethod
    def encode(cls, table: Table, rows: list[Cells]) -> bytes:
        return _lines(map(_texts, zip(*rows, strict=True)), "\t", _TSV_SPECIAL, "\n").encode()

    def append(self, text: bytes) -> None:
        self.file.write(text)
        if not self._quotes:
            plain, quote, _ = text.partition(b'"')
            self._quotes = bool(quote)
            self._plain_rows += plain.count(b"\n")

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


class CsvWriter(TextWriter):
    """CSV that a spreadsheet opens safely, in any locale."""

    def start(self) -> None:
        self.file.write(codecs.BOM_UTF8)  # without it Excel assumes the machine's legacy encoding
        self.write([self.table.names])

    @classmethod
    def encode(cls, table: Table, rows: list[Cells]) -> bytes:
        columns = (list(map(escape_formula, _texts(values))) for values in zip(*rows, strict=True))
        return _lines(columns, ",", _CSV_SPECIAL, "\r\n").encode()


def write_rows(text: IO[str], rows: Iterable[Sequence[str]], dialect: Any) -> None:
    """Writes rows in any dialect of the csv module. One with the usual quoting gives the same text as the writers."""
    if (dialect.quoting, dialect.quotechar, dialect.doublequote, dialect.escapechar) != _USUAL_QUOTING:
        csv.writer(text, dialect).writerows(rows)
        return
    separator, ending = dialect.delimiter, dialect.lineterminator
    for _, of_one_length in groupby(rows, len):
        while batch := list(islice(of_one_length, 1000)):
            text.write(_lines(zip(*batch, strict=True), separator, separator + '"\r\n', ending))
