"""An index of the responses in WARC files, in an SQLite file, so that an archive of any size takes little memory."""

import gzip
import io
import mmap
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stderr, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from webharvest.items import Problem
from webharvest.web.media_types import media_type_of, page_kind
from webharvest.web.urls import is_document, resolve, split_credentials, without_fragment

# In a record that we wrote: its body is a browser's document, in UTF-8.
RENDERED = "Webharvest-Rendered"

_GZIP_START, _PLAIN_START = b"\x1f\x8b\x08", b"\r\n\r\nWARC/1."
_DAMAGE = (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, ValueError, AttributeError, zlib.error)
_PIECE = 256 * 1024
_LONGEST_POST = 2**20
_TABLES = """
    CREATE TABLE source (stamp TEXT);
    CREATE TABLE problems (url TEXT, file TEXT, reason TEXT);
    CREATE TABLE requests (id TEXT, other TEXT, posted BLOB, referred INTEGER);
    CREATE TABLE responses (
        url TEXT, id TEXT, other TEXT, time REAL, status INTEGER, is_page INTEGER, digest TEXT, is_revisit INTEGER,
        file TEXT, start INTEGER, posted BLOB, referred INTEGER
    );
"""
# A request names its response, as ours and Heritrix's do, or the response names its request, as wget's does.
_JOIN = """
    UPDATE responses SET posted = r.posted, referred = r.referred FROM requests r WHERE r.other = responses.id;
    UPDATE responses SET posted = r.posted, referred = r.referred FROM requests r WHERE r.id = responses.other;
    UPDATE responses SET file = r.file, start = r.start, is_page = r.is_page, is_revisit = 0 FROM responses r
        WHERE responses.is_revisit AND NOT r.is_revisit AND r.digest = responses.digest;
    CREATE INDEX responses_url ON responses (url);
"""
# The latest answer counts. A passing failure, or a record without its body, counts only if there is no other.
_BEST = "ORDER BY is_revisit, status IN (206, 304, 429) OR status >= 500, time DESC, rowid DESC"


class Archived(NamedTuple):
    """A response. `pieces` gives its body, which may still have its Content-Encoding."""

    time: float
    status: int
    headers: list[tuple[bytes, bytes]]
    pieces: Iterator[bytes]
    rendered: bool
    # Why the body is not whole, if it is not.
    defect: str | None


class WarcIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = sqlite3.connect(path, timeout=600)

    def close(self) -> None:
        self._database.close()

    def update(self, files: Sequence[Path]) -> None:
        """Reads the files, unless the index is already of them. Each damaged part becomes a problem."""
        database = self._database
        stamp = repr([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
        with suppress(sqlite3.OperationalError):
            if database.execute("SELECT stamp FROM source").fetchone() == (stamp,):
                return
        drop = "".join(f"DROP TABLE IF EXISTS {name};" for name in ("source", "problems", "requests", "responses"))
        database.executescript(drop + _TABLES)
        for number, file in enumerate(files):
            self._add_file(self._seekable(file, number), file.name)
        database.executescript(_JOIN)
        with database:
            database.execute("INSERT INTO source VALUES (?)", [stamp])

    def pages(self, *, only_starts: bool) -> Iterator[str]:
        """The URL of each page, in the archive's order. With `only_starts`, of those that no other page led to."""
        is_best = f"rowid = (SELECT rowid FROM responses WHERE url = r.url AND posted IS NULL {_BEST} LIMIT 1)"
        # A start that redirects leads to its page.
        starts = "NOT coalesce(referred, 0) AND (is_page OR status IN (301, 302, 303, 307, 308))"
        query = f"SELECT url FROM responses r WHERE {starts if only_starts else 'is_page'} AND {is_best} ORDER BY rowid"
        return (url for (url,) in self._database.execute(query))

    def problems(self) -> list[Problem]:
        return [Problem(*row) for row in self._database.execute("SELECT * FROM problems")]

    @contextmanager
    def open(self, url: str, posted: bytes | None) -> Iterator[Archived | None]:
        """The response to a GET of the URL, or to a POST of `posted`. None if the archive has none."""
        query = f"SELECT time, file, start, is_revisit FROM responses WHERE url = ? AND posted IS ? {_BEST}"
        if not (found := self._database.execute(query, [_normal(url), posted]).fetchone()):
            yield None
            return
        time, path, start, is_revisit = found
        with open(path, "rb") as file:
            file.seek(start)
            record = next(WARCIterator(file))
            cut = record.rec_headers.get_header("WARC-Truncated")
            defect = cut and f"the archive has only a part of it (WARC-Truncated: {cut})"
            defect = "its body is in an earlier archive; name that one too" if is_revisit else defect
            headers = [(name.encode(), value.encode()) for name, value in record.http_headers.headers]
            body = record.raw_stream
            if "chunked" in record.http_headers.get_header("Transfer-Encoding", "").lower():
                body = ChunkedDataReader(body)
            pieces, rendered = iter(lambda: body.read(_PIECE), b""), bool(record.rec_headers.get_header(RENDERED))
            yield Archived(time, _status(record), headers, pieces, rendered, defect)

    def _seekable(self, file: Path, number: int) -> Path:
        """The file, or an unpacked copy if it was compressed as a whole, so that no record can be read alone."""
        with file.open("rb") as packed, redirect_stderr(io.StringIO()):
            try:
                records = WARCIterator(packed)
                next(records, None), next(records, None)
            except _DAMAGE as error:
                if "non-chunked gzip" in str(error):
                    copy = self._path.with_name(f"{self._path.name}.{number}.warc")
                    # What is cut off here shows as damage when the copy is read.
                    with (
                        gzip.open(file) as source,
                        copy.open("wb") as target,
                        suppress(EOFError, zlib.error, gzip.BadGzipFile),
                    ):
                        shutil.copyfileobj(source, target, 4096)
                    return copy
        return file

    def _add_file(self, path: Path, name: str) -> None:
        # warcio prints some of the damage that it finds.
        with path.open("rb") as file, redirect_stderr(io.StringIO()):
            size, is_packed = path.stat().st_size, file.read(3) == _GZIP_START
            start, damaged, url = 0, None, None
            while start < size:
                end, found_url = self._add_records(file, path, start)
                if end > start and damaged is not None:
                    self._note_damage(name, url, f"bytes {damaged:,} to {start:,} are damaged")
                    damaged = None
                if end >= size or not _has_more(file, end):
                    break
                if damaged is None:
                    damaged, url = end, found_url
                with closing(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)) as content:
                    next_start = content.find(_GZIP_START if is_packed else _PLAIN_START, end + 1)
                start = size if next_start < 0 else next_start + (0 if is_packed else 4)
            if damaged is not None:
                self._note_damage(name, url, f"it is cut short or damaged from byte {damaged:,} on")

    def _add_records(self, file: BinaryIO, path: Path, start: int) -> tuple[int, str | None]:
        """Indexes records until one is damaged. Returns where the last whole one ends, and the next one's URL."""
        file.seek(start)
        records, url = WARCIterator(file, check_digests=True), None
        with suppress(*_DAMAGE):
            for record in records:
                url = record.rec_headers.get_header("WARC-Target-URI")
                content = _beginning(record)
                begins = records.get_record_offset()
                length = records.get_record_length()
                if not _is_whole(record) or (records.err_count and not records.reader.decompressor):
                    break
                self._add(record, content, str(path), begins)
                start, url = max(records.offset, begins + length), None
        return start, url

    def _add(self, record: Any, content: bytes, path: str, start: int) -> None:
        field, http = record.rec_headers.get_header, record.http_headers
        url, ids = _normal(field("WARC-Target-URI", "")), (field("WARC-Record-ID"), field("WARC-Concurrent-To"))
        if not url.startswith(("http://", "https://")):
            return
        if record.rec_type == "request" and http:
            posted = None if http.protocol.upper() in ("GET", "HEAD") else content
            referred = bool(http.get_header("Referer")) and _normal(http.get_header("Referer")) != url
            self._database.execute("INSERT INTO requests VALUES (?, ?, ?, ?)", [*ids, posted, referred])
        elif record.rec_type in ("response", "revisit") and http and (status := _status(record)):
            time = datetime.fromisoformat(field("WARC-Date"))
            media_type = media_type_of(http.get_header("Content-Type"))
            is_page = status == 200 and _is_page(url, media_type, content)
            row = (url, *ids, time.replace(tzinfo=time.tzinfo or UTC).timestamp(), status, is_page)
            more = (field("WARC-Payload-Digest"), record.rec_type == "revisit", path, start)
            self._database.execute(f"INSERT INTO responses VALUES ({'?, ' * 10} NULL, NULL)", [*row, *more])

    def _note_damage(self, name: str, url: str | None, what: str) -> None:
        reason = f"{name}: {what}, so the records there{f', from {url} on,' if url else ''} are left out"
        self._database.execute("INSERT INTO problems VALUES (?, ?, ?)", [url or name, name, reason])


def _normal(url: str) -> str:
    return split_credentials(without_fragment(resolve(url) or ""))[0]


def _status(record: Any) -> int:
    code: str = record.http_headers.get_statuscode()
    return int(code) if code.isdecimal() else 0


def _beginning(record: Any) -> bytes:
    """A request's body, or the first bytes of a response's content."""
    if record.rec_type == "request":
        return bytes(record.raw_stream.read(_LONGEST_POST))
    return bytes(record.content_stream().read(512)) if record.rec_type == "response" else b""


def _is_page(url: str, media_type: str, head: bytes) -> bool:
    """JSON, XML and text are read only where a page leads to them, since most are parts of other pages."""
    return page_kind(media_type, head) == "html" and not is_document(url) and not url.endswith("/robots.txt")


def _is_whole(record: Any) -> bool:
    """Call it after the record is read to its end. Tools differ in how they digest a payload, but not a block."""
    return not record.raw_stream.limit and not any("block" in each for each in record.digest_checker.problems)


def _has_more(file: BinaryIO, start: int) -> bool:
    file.seek(start)
    return bool(file.read(4096).strip(b"\r\n\0"))
