"""The download handler for a crawl of WARC files. It answers from them, and never asks the network."""

from collections.abc import Iterable
from itertools import chain

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response, XmlResponse
from scrapy.http.response.body_file import BodyFileResponse

from webharvest.crawl.download_state import DownloadState
from webharvest.download.body import SNIFF_BYTES, Body, headers_of, is_sitemap, page_class
from webharvest.download.codings import GZIP_MAGIC, Gzip, decoder_for
from webharvest.download.errors import RefusedError
from webharvest.download.meta import FETCHED_AT, FILE, SITE, SITEMAP
from webharvest.seeds.warc import Archived, WarcIndex
from webharvest.web.urls import resolve

# In the output folder.
INDEX_NAME = ".warc-index"


class WarcHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spool = DownloadState.of(crawler).spool
        self._index = WarcIndex(self._spool.with_name(INDEX_NAME))

    async def close(self) -> None:
        self._index.close()

    async def download_request(self, request: Request) -> Response:
        with self._index.open(request.url, None if request.method == "GET" else request.body) as found:
            if found is None or found.defect:
                raise RefusedError((found and found.defect) or "not in the archive")
            request.meta[FETCHED_AT] = found.time
            return self._response(request, found)

    def _response(self, request: Request, found: Archived) -> Response:
        headers, meta, path = headers_of(found.headers), request.meta, request.url.partition("?")[0].lower()
        media, disposition, location = (
            (headers.get(name) or b"").decode(errors="replace")
            for name in (b"Content-Type", b"Content-Disposition", b"Location")
        )
        decoder = decoder_for((field.decode("latin-1") for field in headers.pop(b"Content-Encoding", ())), path)
        pieces = (piece for chunk in chain(found.pieces, [b""]) for piece in decoder.pieces(chunk, not chunk))
        head = b""
        while len(head) < SNIFF_BYTES and (piece := next(pieces, None)) is not None:
            head += piece
        kind = None if meta.get(FILE) == "only" else page_class(media, disposition, head[:SNIFF_BYTES])
        if kind is None and meta.get(FILE) != "only" and is_sitemap(meta.get(SITEMAP), path, head[:SNIFF_BYTES]):
            kind = XmlResponse
        limits, is_file = meta[SITE].settings, kind is None and FILE in meta and 200 <= found.status < 300
        if is_file and meta[FILE] == "never":
            return Response(request.url, found.status, flags=["skipped"])
        body = Body(limits.page_limit, "DOWNLOAD_MAXSIZE")
        if is_file:
            body = Body(limits.file_limit, "WEBHARVEST_FILE_MAXSIZE", self._spool)
        content = _collect(body, chain([head], pieces))
        if kind and content.startswith(GZIP_MAGIC):
            content = _collect(Body(limits.page_limit, "DOWNLOAD_MAXSIZE"), Gzip().pieces(content, last=True))
        if location:
            headers[b"Location"] = resolve(location, request.url) or location
        response = (
            BodyFileResponse(request.url, found.status, body_file=body.path)
            if body.path
            else (kind or Response)(
                request.url, found.status, body=content, flags=["rendered"] if found.rendered else None
            )
        )
        response.headers = headers
        return response


def _collect(body: Body, pieces: Iterable[bytes]) -> bytes:
    try:
        for piece in pieces:
            body.write(piece)
    except BaseException:
        body.discard()
        raise
    return body.finish()
