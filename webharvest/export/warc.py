"""Writes the kept pages and the downloads as a WARC 1.1 file."""

import logging
from datetime import UTC, datetime
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from sqlalchemy import Connection, select
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from webharvest.seeds.warc import RENDERED
from webharvest.store.archive.page import KeptPage
from webharvest.store.archive.reading import Archive
from webharvest.store.results.downloads import stream
from webharvest.store.schema import files, visits
from webharvest.version import __version__
from webharvest.web.urls import origin_of

logger = logging.getLogger(__name__)

FILE_NAME = "pages.warc.gz"
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# With these, a reader would refuse the body: it is decoded, and may be a browser's document.
_OF_THE_WIRE = (b"Content-Encoding", b"Content-Md5", b"Digest", b"Content-Digest", b"Content-Range")


def write_warc(connection: Connection, out: Path, folder: Path) -> None:
    """Writes FILE_NAME in `folder`: a response and a request for each version of a page, and for each download."""
    left_out = 0
    with (folder / FILE_NAME).open("wb") as file:
        writer = WARCWriter(file, gzip=True, warc_version="1.1")
        info = {"software": f"webharvest/{__version__}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(FILE_NAME, info))
        for page in Archive(connection).everything():
            _write(writer, page, BytesIO(page.body), len(page.body))
        downloads = select(files, visits.c.checked_at, visits.c.source).join(visits, visits.c.key == files.c.visit)
        for row in stream(connection, downloads.order_by(visits.c.position)):
            if not (path := out / row.path).is_file():
                left_out += 1
                continue
            headers = [(b"Content-Type", row.media_type.encode()), (b"Content-Disposition", _naming(row.name))]
            with path.open("rb") as body:
                _write(
                    writer,
                    KeptPage(row.url, int(row.checked_at), 200, headers, referer=row.source),
                    body,
                    path.stat().st_size,
                )
    if left_out:
        logger.warning("%s lacks %d downloads, which are deleted or in a remote FILES_STORE", FILE_NAME, left_out)


def _write(writer: Any, page: KeptPage, body: BinaryIO, size: int) -> None:
    fields = {"WARC-Date": f"{datetime.fromtimestamp(page.fetched_at, UTC):%Y-%m-%dT%H:%M:%SZ}"}
    headers = [(name, value) for name, value in page.headers if name not in _OF_THE_WIRE]
    if page.rendered:
        headers = [
            *(pair for pair in headers if pair[0] != b"Content-Type"),
            (b"Content-Type", b"text/html; charset=utf-8"),
        ]
    status = f"{page.status} {_PHRASES.get(page.status, 'Unknown')}"
    http = StatusAndHeaders(status, [*map(_as_text, headers), ("Content-Length", str(size))], protocol="HTTP/1.1")
    own = {**fields, RENDERED: "true"} if page.rendered else fields
    response = writer.create_warc_record(page.url, "response", body, size, warc_headers_dict=own, http_headers=http)
    if not page.url.startswith("http"):
        # A saved page or file has no HTTP headers of its own.
        media_type = (page.header(b"Content-Type") or b"application/octet-stream").decode("latin-1")
        if page.status == 200:
            body.seek(0)
            writer.write_record(writer.create_warc_record(page.url, "resource", body, size, media_type, fields))
        return
    origin, posted = origin_of(page.url), page.posted or b""
    asked = [("Host", origin.partition("://")[2]), *([("Referer", page.referer)] if page.referer else [])]
    if page.posted is not None:
        media_type = "application/json" if posted[:1] in (b"{", b"[") else "application/x-www-form-urlencoded"
        asked += [("Content-Type", media_type), ("Content-Length", str(len(posted)))]
    line = f"{'GET' if page.posted is None else 'POST'} {page.url.removeprefix(origin)} HTTP/1.1"
    http = StatusAndHeaders(line, asked, is_http_request=True)
    request = writer.create_warc_record(page.url, "request", BytesIO(posted), len(posted), http_headers=http)
    writer.write_request_response_pair(request, response)


def _as_text(header: tuple[bytes, bytes]) -> tuple[str, str]:
    name, value = (" ".join(part.decode(errors="replace").splitlines()) for part in header)
    return name, value


def _naming(name: str) -> bytes:
    return f"inline; filename*=UTF-8''{quote(name, safe='')}".encode()
