"""Reads the rows of an Excel workbook."""

import warnings
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from webharvest.errors import ArgumentError
from webharvest.seeds.columns import Row
from webharvest.seeds.lines import is_comment
from webharvest.seeds.spelling import SCHEME, is_bare_url, unwrapped

# About 200,000 rows. A workbook takes many times its size in memory.
MAX_UNPACKED_BYTES = 64 * 2**20
_MAX_CELLS = 5_000_000


def sheets_of(content: bytes, name: str) -> dict[str, list[Row]]:
    """The rows that are not blank, for each visible sheet. Raises ArgumentError if the workbook cannot be read."""
    from openpyxl import load_workbook

    too_large = ArgumentError(f"{name}: the workbook is too large for a seed list; save the list as CSV")
    try:
        if sum(member.file_size for member in ZipFile(BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
            raise too_large
        # The warnings are about styles and extensions that would be lost on saving.
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (load_workbook(BytesIO(content), data_only=only) for only in (True, False))
    except ArgumentError:
        raise
    except Exception as error:  # openpyxl has no error class for a damaged file
        raise ArgumentError(f"{name}: this is no readable XLSX workbook; save the list as CSV or XLSX") from error
    sheets = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
    if any(sheet.max_row * sheet.max_column > _MAX_CELLS for sheet in sheets):
        raise too_large
    return {sheet.title: list(_rows(sheet, formulas[sheet.title])) for sheet in sheets}


def _rows(values: Any, formulas: Any) -> Iterator[Row]:
    for number, (row, formula_row) in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
        texts = ["" if cell.value is None else unwrapped(str(cell.value)) for cell in row]
        # The address behind a linked name goes into a further column.
        links = ["" if _is_address(text) else _link(cell) for text, cell in zip(texts, formula_row, strict=True)]
        if any(texts + links) and not is_comment(texts[0]):
            yield number, texts + links


def _is_address(text: str) -> bool:
    return bool(SCHEME.match(text)) or is_bare_url(text)


def _link(cell: Any) -> str:
    if cell.hyperlink and cell.hyperlink.target:
        link = str(cell.hyperlink.target)
    else:
        link = next(iter(str(cell.value).split('"')[1:2]), "") if cell.data_type == "f" else ""
    return link if SCHEME.match(link) else ""
