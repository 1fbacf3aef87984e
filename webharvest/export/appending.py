"""Joins a new feed to the end of an earlier one, so that the result is one valid file.

Each function writes the first `keep` bytes of `old` (all of its items, if None) and then the items of `new` to
`joined`. It returns where the new items begin, which is a `keep` for replacing them. It raises ValueError if `old`
is not of the format.
"""

import csv
import io
import os
import re
import shutil
from itertools import count, islice
from typing import IO, Any

from webharvest.export.delimited import write_rows

File = IO[bytes]

_EDGE = 4096
_JSON_END = re.compile(rb"\s*\]\s*\Z")
_JSON_START = re.compile(rb"\[\s*(?P<empty>\])?")
_XML_END = re.compile(rb"</[^<>]+>\s*\Z")
_XML_START = re.compile(rb"<[^?][^<>]*>\n?")


def join_bytes(old: File, keep: int | None, new: File, joined: File, *, lines: bool) -> int:
    """With `lines`, the last line of `old` gets a line break if it has none."""
    keep = _size(old) if keep is None else keep
    _copy(old, keep, joined)
    if lines and _tail(old, keep)[-1:] not in (b"", b"\n"):
        joined.write(b"\n")
    start = joined.tell()
    shutil.copyfileobj(new, joined)
    return start


def join_json(old: File, keep: int | None, new: File, joined: File) -> int:
    keep = end_of_json(old) if keep is None else keep
    _copy(old, keep, joined)
    opening = _JSON_START.search(new.read(_EDGE))
    assert opening
    if not opening["empty"] and not _tail(old, keep).endswith(b"["):
        joined.write(b",")
    new.seek(opening.start() + 1)
    shutil.copyfileobj(new, joined)
    return keep


def join_xml(old: File, keep: int | None, new: File, joined: File) -> int:
    """The root keeps the name that it has in `old`."""
    end = end_of_xml(old)
    keep = end if keep is None else keep
    _copy(old, keep, joined)
    opening = _XML_START.search(new.read(_EDGE))
    assert opening
    _copy(new, end_of_xml(new), joined, opening.end())
    _copy(old, _size(old), joined, end)
    return keep


def join_table(old: File, keep: int | None, new: File, joined: File, encoding: str, dialect: Any) -> int:
    """The one header has the columns of `old`, and then those that only `new` has. Here `keep` counts rows."""
    csv.field_size_limit(2**31 - 1)
    texts = [io.TextIOWrapper(file, encoding, newline="") for file in (old, new, joined)]
    try:
        earlier, later = (csv.reader(text, dialect) for text in texts[:2])
        header, added = next(earlier, []), next(later, [])
        mark = "\ufeff" if header and header[0].startswith("\ufeff") else ""  # as Excel saves it
        header[:1] = [name.removeprefix(mark) for name in header[:1]]
        names = header + [name for name in added if name not in header]
        texts[2].write(mark)
        write_rows(texts[2], [names], dialect)
        counter = count()
        kept = zip(islice(earlier, keep), counter, strict=False)
        write_rows(texts[2], (row + [""] * (len(names) - len(row)) for row, _ in kept), dialect)
        by_name = (dict(zip(added, row, strict=True)) for row in later)
        write_rows(texts[2], ([cells.get(name, "") for name in names] for cells in by_name), dialect)
    except csv.Error as error:
        raise ValueError(str(error)) from error
    finally:
        for text in texts:
            text.detach()
    return next(counter)


def end_of_json(file: File) -> int:
    return _end(file, _JSON_END, "a JSON array")


def end_of_xml(file: File) -> int:
    return _end(file, _XML_END, "XML")


def _end(file: File, closing: re.Pattern[bytes], what: str) -> int:
    size = _size(file)
    if not (found := closing.search(_tail(file, size))):
        raise ValueError(f"it does not end as {what} does")
    return size - len(found[0])


def _size(file: File) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: File, end: int) -> bytes:
    return file.read(end - file.seek(max(0, end - _EDGE)))


def _copy(source: File, end: int, target: File, start: int = 0) -> None:
    source.seek(start)
    while chunk := source.read(min(2**20, end - source.tell())):
        target.write(chunk)
