"""List files as people save them: plain lines, CSV, TSV or an Excel workbook."""

from collections.abc import Callable, Iterator
from itertools import dropwhile, islice
from pathlib import Path

from webharvest.errors import ArgumentError
from webharvest.seeds.columns import SAMPLE_ROWS, seeds_in_table
from webharvest.seeds.delimited import rows_of, separator_of
from webharvest.seeds.lines import Listed, is_comment, is_title, lines_of, seeds_in_line
from webharvest.seeds.spelling import unwrapped
from webharvest.seeds.workbooks import sheets_of
from webharvest.web.charsets import decode, detect_encoding

_WORKBOOK = b"PK\x03\x04"
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel or Word file",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "a rich text file",
    b"\x1f\x8b": "a compressed file",
}
# With fewer bytes outside ASCII, the detector often names the wrong legacy encoding.
_BYTES_FOR_A_SURE_GUESS = 20


def read_file(content: bytes, name: str, folder: Path, report: Callable[[str], None]) -> Iterator[tuple[str, Listed]]:
    """What the list offers as seeds, good or bad, each with the name of its file or sheet.

    Comments, blank rows and titles are left out. `report` gets a message for each doubt. Raises ArgumentError for a
    file that is no list.
    """
    if content.startswith(_WORKBOOK):
        sheets = sheets_of(content, name)
        for title, rows in sheets.items():
            place = f"{name}[{title}]" if len(sheets) > 1 else name
            offered = list(seeds_in_table(iter(rows), "\t", folder, lambda doubt: report(f"{name}: {doubt}")))
            yield from ((place, listed) for listed in offered)
            if rows and not offered and len(sheets) > 1:
                remedy = "write each address with https://, or hide the sheet if it has no seeds"
                report(f"{place}: the sheet was left out, as nothing in it looks like an address; {remedy}")
        return
    encoding = detect_encoding(content)
    text = _text(content, encoding, name)
    evidence = len(content) - len(text.encode("ascii", "ignore"))
    is_sure = encoding.startswith(("UTF", "ISO-2022")) or evidence >= _BYTES_FOR_A_SURE_GUESS
    for listed in _read_text(text, name, folder, report):
        if not is_sure and not (listed.value + listed.label).isascii():
            lost = "its label" if listed.value.isascii() else "the line"
            report(f"{name}:{listed.number}: {lost} is left out, as the encoding is unclear; save the list as UTF-8")
            listed = listed._replace(label="")
        if is_sure or listed.value.isascii():
            yield name, listed


def _text(content: bytes, encoding: str, name: str) -> str:
    for start, kind in _NOT_TEXT.items():
        if content.startswith(start):
            raise ArgumentError(f"{name}: this is {kind}; save the list as XLSX, CSV or plain text")
    text = decode(content, encoding)
    if (nul := text.find("\0")) >= 0:
        number = text.count("\n", 0, nul) + 1
        raise ArgumentError(f"{name}:{number}: a NUL byte, so this is not text; save the list as UTF-8")
    return text


def _read_text(text: str, name: str, folder: Path, report: Callable[[str], None]) -> Iterator[Listed]:
    sample = list(islice((line for line in lines_of(text) if line.strip() and not is_comment(line)), SAMPLE_ROWS))
    if separator := separator_of(sample, name, folder):
        rows = rows_of(lines_of(text), separator)
        return seeds_in_table(rows, separator, folder, lambda doubt: report(f"{name}: {doubt}"))
    return dropwhile(lambda listed: is_title(listed.value, folder), _read_lines(text, folder))


def _read_lines(text: str, folder: Path) -> Iterator[Listed]:
    for number, line in enumerate(lines_of(text), 1):
        if (value := unwrapped(line)).strip('\t,;| "') and not is_comment(value):
            yield from seeds_in_line(number, line, folder)
