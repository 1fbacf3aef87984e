"""Splits a text file into rows and cells, if it is a CSV or TSV table."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from webharvest.seeds.columns import Row, header_and_body
from webharvest.seeds.lines import is_comment, lines_of
from webharvest.seeds.spelling import SCHEME, is_seed, unwrapped

_MAX_ROW_LINES = 100
_SEPARATORS = "\t,;|"


def separator_of(sample: list[str], name: str, folder: Path) -> str | None:
    """What divides the columns, or None for a plain list. URLs contain commas too, so a table has to show itself."""
    votes = {mark: _votes(sample, mark, name, folder) for mark in _SEPARATORS if any(mark in line for line in sample)}
    best = max(votes, key=votes.__getitem__, default=None)
    return best if best and votes[best] else None


def _votes(sample: list[str], separator: str, name: str, folder: Path) -> int:
    """How many lines the separator divides in a way that no URL would be divided."""
    header, body = header_and_body(rows_of(sample, separator), folder)
    divided = [row for row in body if len(row) > 1]
    if not header and all(SCHEME.match(cell) for row in body for cell in row):
        return 0  # nothing but URLs, so all are seeds
    if len(header) > 1 and any(len(row) == len(header) for row in divided):
        return 2 * len(sample) + len(divided)  # more than any separator without headings can get
    if len(divided) * 2 <= len(body):
        return 0
    if separator == "\t" or (not header and name.lower().endswith(".csv")):
        return len(divided)
    quoted = sum(f'"{separator}' in line or f"{separator} " in line for line in sample)
    return quoted + sum(_shows_columns(row, folder) for row in divided)


def _shows_columns(row: list[str], folder: Path) -> bool:
    return not is_seed(row[0], folder) or any(not cell or " " in cell or not cell.isascii() for cell in row[1:])


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Each row that is neither blank nor a comment, with the number of its first line."""
    numbered = enumerate(lines, 1)
    waiting: deque[tuple[int, str]] = deque()
    while first := waiting.popleft() if waiting else next(numbered, None):
        number, line = first
        if is_comment(line):
            continue
        if line.count('"') % 2:
            waiting.extend(islice(numbered, _MAX_ROW_LINES - len(waiting)))
            line = _whole_row(line, waiting, separator)
        cells = list(map(unwrapped, _split(line, separator)))
        if any(cells) and not is_comment(cells[0]):
            yield number, cells


def _whole_row(line: str, waiting: deque[tuple[int, str]], separator: str) -> str:
    """A quoted cell may run over several lines, but a stray quote must not swallow the rows after it."""
    for count, (_, following) in enumerate(waiting, 1):
        if following.count('"') % 2:
            row = line + "".join(later for _, later in islice(waiting, count))
            with suppress(csv.Error):
                if len(list(csv.reader(lines_of(row), delimiter=separator, skipinitialspace=True, strict=True))) == 1:
                    for _ in range(count):
                        waiting.popleft()
                    return row
            break
    return line.replace('"', "")


def _split(row: str, separator: str) -> list[str]:
    if '"' in row:
        with suppress(csv.Error):  # a cell too long to be a URL
            return next(csv.reader([row], delimiter=separator, skipinitialspace=True))
    return row.split(separator)
