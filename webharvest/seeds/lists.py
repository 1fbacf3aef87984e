"""List files as people save them: plain lines, or a spreadsheet's CSV or TSV with a column of URLs."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from webharvest.errors import ArgumentError
from webharvest.seeds.spelling import SCHEME, existing_path, is_bare_url, split_urls, unwrapped
from webharvest.web.charsets import decode, detect_encoding

# A line number, and what that line gives as a seed.
Entry = tuple[int, str]

_NOT_TEXT = {
    b"PK\x03\x04": "a workbook, document or archive",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "a rich text file",
    b"\x1f\x8b": "a compressed file",
}
_SAMPLE_LINES = 200
_MAX_ROW_LINES = 100
_SEPARATORS = "\t,;|"
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_PLAIN_WORD = re.compile(r"\w[!#-+\--:<-{}~]*")  # printable ASCII without quotes and separators
_COMMENT = re.compile(r"\s#")
_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{1,4}$", re.IGNORECASE)
_ATTEMPT = re.compile(r"[:：][/／]|^[!-~]*[./\\][a-z][!-~]*$", re.IGNORECASE)
_URL_HEADING = re.compile(
    r"(?:(?:page|start|seed)[ _-]?)?(?:urls?|links?|seeds?|网址|網址|链接|連結|リンク)", re.IGNORECASE
)


def entries_of(text: str, name: str, folder: Path) -> Iterator[Entry]:
    """What the list offers as seeds, good or bad, without its comments, its blank rows and the titles at its top."""
    lines = (line for line in _lines(text) if line.strip() and not _is_comment(line))
    sample = list(islice(lines, _SAMPLE_LINES))
    separator = _separator(sample, name, folder)
    entries = _cells(text, separator, folder) if separator else _plain_entries(text, folder)
    for number, value in entries:
        # A mistyped first seed is no title.
        if _is_seed(value, folder) or _ATTEMPT.search(value[:200]):
            yield number, value
            break
    yield from entries


def list_text(content: bytes, name: str) -> str:
    """The text of a list file. Raises ArgumentError for another kind of file."""
    for start, kind in _NOT_TEXT.items():
        if content.startswith(start):
            raise ArgumentError(f"{name}: this is {kind}; save the list as CSV or plain text")
    text = decode(content, detect_encoding(content))
    if (nul := text.find("\0")) >= 0:
        number = text.count("\n", 0, nul) + 1
        raise ArgumentError(f"{name}:{number}: a NUL byte, so this is not text; save the list as UTF-8")
    return text


def _lines(text: str) -> Iterator[str]:
    """Line by line, as `splitlines` would double the memory that a long list takes."""
    return map(re.Match.group, _LINE.finditer(text))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "```"))


def _is_seed(value: str, folder: Path) -> bool:
    return bool(SCHEME.match(value) or existing_path(value, folder) or is_bare_url(value))


def _plain_entries(text: str, folder: Path) -> Iterator[Entry]:
    for number, line in enumerate(_lines(text), 1):
        if _PLAIN_WORD.fullmatch(value := unwrapped(line)):
            yield number, value
        elif value.strip('\t,;| "') and not _is_comment(value):
            yield from ((number, seed) for seed in _seeds_in_line(value, folder))


def _seeds_in_line(line: str, folder: Path) -> list[str]:
    """A line may hold several URLs, or a label or comment beside one. A path or a URL may also contain spaces."""
    if not SCHEME.match(line) and existing_path(line, folder):
        return [line]
    line = unwrapped(_COMMENT.split(line, 1)[0])
    words = [unwrapped(part) for word in line.split() for part in split_urls(word)] or [line]
    found = [word for word in words if SCHEME.match(word)]
    if found == words[:1] and len(words) > 1 and _continues_url(words[0], words[-1]):
        return [line]
    if all(SCHEME.match(word) or is_bare_url(word) for word in words):
        return words
    return found or (words[:1] if is_bare_url(words[0]) else [line])


def _continues_url(start: str, end: str) -> bool:
    """As in `https://example.org/annual report.pdf`."""
    in_path = start.count("/") > 2 and not start.endswith("/") and not _FILE_NAME.search(start)
    return in_path and bool(_FILE_NAME.search(end)) and not is_bare_url(end)


def _separator(sample: list[str], name: str, folder: Path) -> str | None:
    """What divides the columns, or None for a plain list. URLs contain commas too, so a table has to show itself."""
    votes = {mark: _votes(sample, mark, name, folder) for mark in _SEPARATORS if any(mark in line for line in sample)}
    best = max(votes, key=votes.__getitem__, default=None)
    return best if best and votes[best] else None


def _votes(sample: list[str], separator: str, name: str, folder: Path) -> int:
    """How many lines the separator divides in a way that no URL would be divided."""
    header, body = _header_and_body([row for _, row in _rows(sample, separator)], folder)
    divided = [row for row in body if len(row) > 1]
    if not header and all(SCHEME.match(cell) for row in body for cell in row):
        return 0  # nothing but URLs, so all are seeds
    if len(header) > 1 and any(len(row) == len(header) for row in divided):
        return len(divided) + 1
    if len(divided) * 2 <= len(body):
        return 0
    if separator == "\t" or (not header and name.lower().endswith(".csv")):
        return len(divided)
    quoted = sum(f'"{separator}' in line or f"{separator} " in line for line in sample)
    return quoted + sum(_shows_columns(row, folder) for row in divided)


def _shows_columns(row: list[str], folder: Path) -> bool:
    return not _is_seed(row[0], folder) or any(not cell or " " in cell or not cell.isascii() for cell in row[1:])


def _header_and_body(rows: list[list[str]], folder: Path) -> tuple[list[str], list[list[str]]]:
    """The last row above the first seed, and the rows that hold seeds."""
    seeded = [index for index, row in enumerate(rows) if any(_is_seed(cell, folder) for cell in row)]
    return rows[seeded[0] - 1] if seeded and seeded[0] else [], [rows[index] for index in seeded]


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is neither blank nor a comment, with the number of its first line."""
    numbered = enumerate(lines, 1)
    waiting: deque[tuple[int, str]] = deque()
    while first := waiting.popleft() if waiting else next(numbered, None):
        number, line = first
        if _is_comment(line):
            continue
        if line.count('"') % 2:
            waiting.extend(islice(numbered, _MAX_ROW_LINES - len(waiting)))
            line = _whole_row(line, waiting, separator)
        cells = list(map(unwrapped, _split(line, separator)))
        if any(cells) and not _is_comment(cells[0]):
            yield number, cells


def _whole_row(line: str, waiting: deque[tuple[int, str]], separator: str) -> str:
    """A quoted cell may run over several lines, but a stray quote must not swallow the rows after it."""
    for count, (_, following) in enumerate(waiting, 1):
        if following.count('"') % 2:
            row = line + "".join(later for _, later in islice(waiting, count))
            with suppress(csv.Error):
                if len(list(csv.reader(_lines(row), delimiter=separator, skipinitialspace=True, strict=True))) == 1:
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


def _cells(text: str, separator: str, folder: Path) -> Iterator[Entry]:
    sample = [row for _, row in islice(_rows(_lines(text), separator), _SAMPLE_LINES)]
    header, body = _header_and_body(sample, folder)
    column = _url_column(header, body, folder)
    for number, row in _rows(_lines(text), separator):
        if row == header:
            continue
        cell = row[column] if column < len(row) else ""
        if column == len(header) - 1:
            cell = separator.join(row[column:]).rstrip(separator)  # an unquoted URL that contains the separator
        if SCHEME.match(cell) and _PLAIN_WORD.fullmatch(cell):
            yield number, cell
        elif cell and _is_seed(cell, folder):
            yield from ((number, seed) for seed in (_seeds_in_line(cell, folder) if cell.split()[1:] else [cell]))
        else:  # a row that is out of line with the others, or else a bad one
            yield number, next(filter(SCHEME.match, row), cell or separator.join(row))


def _url_column(header: list[str], body: list[list[str]], folder: Path) -> int:
    """The column headed as one of URLs, else the one with most of them; a whole URL counts for more than a bare one."""
    scores: Counter[int] = Counter()
    for row in body:
        scores.update({at: 2 if SCHEME.match(cell) else 1 for at, cell in enumerate(row) if _is_seed(cell, folder)})
    headed = [at for at, heading in enumerate(header) if at in scores and _URL_HEADING.fullmatch(heading)]
    return max(headed or sorted(scores), key=scores.__getitem__, default=0)
