"""A response's headers and body. A body is kept within its size limit, and a large file goes to disk."""

import os
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from scrapy.http import Headers, HtmlResponse, JsonResponse, Response, TextResponse, XmlResponse

from webharvest.download.codings import GZIP_MAGIC
from webharvest.download.errors import DiskError, RefusedError
from webharvest.extraction.page.document import Document
from webharvest.web.media_types import media_type_of, page_kind
from webharvest.web.urls import resolve, split_credentials, without_fragment

# How much of a body tells what it is.
SNIFF_BYTES = 512
_MOST_IN_MEMORY = 256 * 1024

PAGE_CLASSES = {"html": HtmlResponse, "json": JsonResponse, "xml": XmlResponse, "text": TextResponse}


def header(response: Response, name: bytes) -> str | None:
    value = response.headers.get(name)
    return value.decode("latin-1") if value else None


def headers_of(fields: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Scrapy's Headers for the fields, with the names in their usual case."""
    values: dict[bytes, list[bytes]] = {}
    for name, value in fields:
        values.setdefault(b"ETag" if (title := name.title()) == b"Etag" else title, []).append(value)
    headers = Headers()
    # The methods of Headers search all the names for each one that they add.
    dict.update(headers, values)
    return headers


def page_class(content_type: str | None, disposition: str | None, head: bytes) -> type[TextResponse] | None:
    """The class of a response that is a page, judged by its headers and leading bytes. None for a file."""
    if disposition and disposition.lstrip().lower().startswith("attachment"):
        return None
    kind = page_kind(media_type_of(content_type), head)
    return PAGE_CLASSES[kind] if kind else None


def is_sitemap(expected: bool | None, path: str, head: bytes) -> bool:
    """Whether a response that looks like a file is a sitemap. `expected` is the request's meta key SITEMAP."""
    if head.startswith(GZIP_MAGIC):
        if path.endswith(".xml.gz") or "sitemap" in path:
            return True
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, SNIFF_BYTES)
    return bool(expected or (expected is not None and (b"<urlset" in head or b"<sitemapindex" in head)))


def document_of(
    response: Response, encoding: str | None, url: str | None = None, fetched_at: datetime | None = None
) -> Document:
    """The response as extraction reads it. `encoding` is the template's, if it names one."""
    url = url or split_credentials(without_fragment(resolve(response.url) or response.url))[0]
    # A browser has already decoded a page that it rendered.
    encoding = "utf-8" if "rendered" in response.flags else encoding
    # Of several, the last names the type, and an earlier one may be the only one to name the charset.
    content_type = b"; ".join(reversed(response.headers.getlist(b"Content-Type"))).decode("latin-1")
    return Document(url, response.body, content_type, encoding, fetched_at or datetime.now(UTC))


class Body:
    """Collects a body of at most `limit` bytes. With a `spool` folder, a large body is written to the file `path`.

    `setting` names the limit in the RefusedError for a body that is too large.
    """

    def __init__(self, limit: int, setting: str, spool: Path | None = None) -> None:
        self._limit = limit
        self._setting = setting
        self._spool = spool
        self._pieces: list[bytes] = []
        self._file: BinaryIO | None = None
        self.size = 0
        self.path: str | None = None

    def expect(self, size: int) -> None:
        if self._limit and size > self._limit:
            raise RefusedError(f"larger than the limit of {self._limit:,} bytes ({self._setting})")

    def write(self, piece: bytes) -> None:
        self.size += len(piece)
        self.expect(self.size)
        self._pieces.append(piece)
        if self._spool is None or self.size <= _MOST_IN_MEMORY:
            return
        try:
            if self._file is None:
                self._spool.mkdir(parents=True, exist_ok=True)
                descriptor, self.path = tempfile.mkstemp(dir=self._spool)
                self._file = os.fdopen(descriptor, "wb")
            self._file.writelines(self._pieces)
            self._file.flush()
        except OSError as error:
            raise DiskError(f"cannot write a download to {self._spool}: {error.strerror}") from None
        self._pieces.clear()

    def finish(self) -> bytes:
        """Returns the body, or no bytes if it is in the file `path`."""
        if self._file:
            self._file.close()
        return b"".join(self._pieces)

    def discard(self) -> None:
        if self._file and self.path:
            with suppress(OSError):
                self._file.close()
            os.unlink(self.path)
