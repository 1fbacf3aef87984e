"""Takes in a response's body: within its limit, and on disk if it is a large file."""

import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from scrapy.http import Headers, HtmlResponse, JsonResponse, Response, TextResponse, XmlResponse

from webharvest.download.errors import DiskError, RefusedError
from webharvest.extraction.page.document import Document
from webharvest.web.urls import resolve, split_credentials, without_fragment

# How much of a body tells what it is.
SNIFF_BYTES = 512
_MOST_IN_MEMORY = 256 * 1024

# The bytes that no text has, by the MIME Sniffing Standard, and the binary formats that begin as text.
_BINARY = re.compile(rb"\A(?:%PDF-|\{\\rtf|%!PS|GIF8[79]a|PK\x03\x04|Rar!|\xff\xd8\xff|\x89PNG|MZ[\x90P]\0)")
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_HTML = re.compile(
    rb"(?i)\A(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*"
    rb"<(?:!doctype html|html|head|body|script|title|meta|h1|div|form|table|p|a|b|br)[\s>]",
    re.DOTALL,
)
_UNSPECIFIC = ("", "application/octet-stream", "application/unknown", "unknown/unknown", "*/*")
_PLAIN = ("text/plain", "text/javascript", "application/javascript", "application/x-javascript")


def header(response: Response, name: bytes) -> str | None:
    value = response.headers.get(name)
    return value.decode("latin-1") if value else None


def headers_of(fields: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Filled directly, in the usual spelling: Headers' own methods search all the names for each one that they add."""
    values: dict[bytes, list[bytes]] = {}
    for name, value in fields:
        values.setdefault(b"ETag" if (title := name.title()) == b"Etag" else title, []).append(value)
    headers = Headers()
    dict.update(headers, values)
    return headers


def media_type_of(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()


def is_text(head: bytes) -> bool:
    return head.startswith((b"\xff\xfe", b"\xfe\xff")) or not _CONTROL.search(head)


def looks_like_html(head: bytes) -> bool:
    return bool(_HTML.match(head))


def page_class(content_type: str | None, disposition: str | None, head: bytes) -> type[TextResponse] | None:
    """The class of a response that is a page, judged by its headers and leading bytes. None for a file."""
    media_type = media_type_of(content_type)
    if _BINARY.match(head) or (disposition and disposition.lstrip().lower().startswith("attachment")):
        return None
    if media_type in ("text/html", "application/xhtml+xml", "application/vnd.wap.xhtml+xml"):
        return HtmlResponse
    if media_type.endswith(("/json", "+json")):
        return JsonResponse
    if media_type.endswith(("/xml", "+xml")) and not media_type.startswith("image/"):
        return XmlResponse
    if media_type in _UNSPECIFIC and looks_like_html(head):
        return HtmlResponse
    is_data = head.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b"<?xml", b"<rss", b"<feed", b"{", b"["))
    if is_text(head) and (media_type in (*_PLAIN, "") or (media_type in _UNSPECIFIC and is_data)):
        return TextResponse
    return None


def document_of(response: Response, encoding: str | None, url: str | None = None) -> Document:
    url = url or split_credentials(without_fragment(resolve(response.url) or response.url))[0]
    # A browser has already decoded a page that it rendered.
    encoding = "utf-8" if "rendered" in response.flags else encoding
    # Of several, the last names the type, and an earlier one may be the only one to name the charset.
    content_type = b"; ".join(reversed(response.headers.getlist(b"Content-Type"))).decode("latin-1")
    return Document(url, response.body, content_type, encoding)


class Body:
    """With a `spool` folder, a body that outgrows memory goes on in a file there."""

    def __init__(self, limit: int, setting: str, spool: Path | None = None) -> None:
        self._limit = limit
        self._setting = setting
        self._spool = spool
        self._pieces: list[bytes] = []
        self._file: BinaryIO | None = None
        self._size = 0
        self.path: str | None = None

    def expect(self, size: int) -> None:
        if self._limit and size > self._limit:
            raise RefusedError(f"larger than the limit of {self._limit:,} bytes ({self._setting})")

    def write(self, piece: bytes) -> None:
        self._size += len(piece)
        self.expect(self._size)
        self._pieces.append(piece)
        if self._spool is None or self._size <= _MOST_IN_MEMORY:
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
        """The body, unless it is in the file `path`."""
        if self._file:
            self._file.close()
        return b"".join(self._pieces)

    def discard(self) -> None:
        if self._file and self.path:
            os.unlink(self.path)
            with suppress(OSError):
                self._file.close()
