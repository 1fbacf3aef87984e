"""The HTTP download handler: aiohttp, with address guard, size limits and a time-out on stalls."""

import asyncio
import re
from functools import partial
from time import monotonic
from urllib.parse import quote_from_bytes

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)
from scrapy.http import Response, XmlResponse
from scrapy.http.response.body_file import BodyFileResponse
from yarl import URL

from webharvest.crawl.download_state import DownloadState
from webharvest.download.body import SNIFF_BYTES, Body, headers_of, is_sitemap, page_class
from webharvest.download.codings import CODINGS, GZIP_MAGIC, Gzip, decoder_for
from webharvest.download.connector import connecting, open_session, request_options
from webharvest.download.errors import RefusedError
from webharvest.download.meta import FILE, SITE, SITEMAP, TRANSFERS
from webharvest.web.urls import host_of, resolve, split_credentials, without_fragment

# Bytes a second. A download may take any time while it averages this rate.
SLOWEST_RATE = 1024
_REDIRECTS = (301, 302, 303, 307, 308)
_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")


class HttpHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._state = DownloadState.of(crawler)
        address = crawler.settings["DOWNLOAD_BIND_ADDRESS"]
        self._session = open_session(self._state.guard, (address, 0) if isinstance(address, str) else address)

    async def close(self) -> None:
        await self._session.close()

    async def download_request(self, request: Request) -> Response:
        timeout = request.meta.get("download_timeout") or 1e9
        started = monotonic()
        try:
            async with asyncio.timeout(timeout) as deadline:
                reply = await self._send(request, timeout)
                request.meta["download_latency"] = monotonic() - started
                try:
                    return await self._read(request, reply, deadline, timeout)
                finally:
                    reply.release()
        except (TimeoutError, aiohttp.ClientError) as error:
            raise as_scrapy_error(error, request.url, timeout) from None

    async def _send(self, request: Request, timeout: float) -> aiohttp.ClientResponse:
        meta = request.meta
        url = request.url
        if "redirect_times" in meta or "verbatim_url" not in meta:
            url = split_credentials(without_fragment(resolve(url) or url))[0]
        meta.get(TRANSFERS, set()).add(asyncio.current_task())
        on_send = partial(self._state.throttle.mark_sent, meta["download_slot"])
        return await self._session.request(
            request.method,
            URL(url, encoded=True),
            data=request.body or None,
            allow_redirects=False,
            # Just before the overall time-out, so that a host that cannot be reached is told from a slow page.
            timeout=aiohttp.ClientTimeout(sock_connect=timeout * 0.9, ceil_threshold=1e9),
            **request_options(request, self._state.guard, on_send),
        )

    async def _read(
        self, request: Request, reply: aiohttp.ClientResponse, deadline: asyncio.Timeout, timeout: float
    ) -> Response:
        path = reply.url.raw_path.lower()
        coding = reply.headers.get("Content-Encoding", "").strip().lower()
        decoder = decoder_for(coding, path)
        if reply.status == 206 and b"Range" not in request.headers and _is_partial(reply):
            raise ResponseDataLossError("the body is cut short: the server sent only a part (HTTP 206)")
        clock = asyncio.get_running_loop().time
        allowed_until, head = clock() + timeout, b""
        kind: type[Response] | None = None
        body: Body | None = None
        try:
            while True:
                chunk = await reply.content.readany()
                last = reply.content.at_eof()
                for piece in decoder.pieces(chunk, last):
                    if body is None:
                        head += piece
                        if len(head) < SNIFF_BYTES and (piece or not last):
                            continue
                        kind, body = self._begin(request, reply, head[:SNIFF_BYTES], path)
                        if body is None:
                            return Response(request.url, reply.status, reply.raw_headers, flags=["skipped"])
                        piece = head
                    body.write(piece)
                if last:
                    break
                allowed_until += len(chunk) / SLOWEST_RATE
                deadline.reschedule(min(allowed_until, clock() + timeout))
            assert body is not None and kind is not None
            content = body.finish()
        except BaseException:
            if body is not None:
                body.discard()
            raise
        headers = headers_of(reply.raw_headers)
        if coding in CODINGS:
            del headers[b"Content-Encoding"]
        if reply.status in _REDIRECTS and (location := headers.get(b"Location")):
            headers[b"Location"] = _destination(location, request.url)
        if kind is XmlResponse and content.startswith(GZIP_MAGIC):
            content = self._unzip_sitemap(request, content)
        response = (
            BodyFileResponse(request.url, reply.status, body_file=body.path)
            if body.path
            else kind(request.url, reply.status, body=content)
        )
        response.headers = headers
        return response

    def _begin(
        self, request: Request, reply: aiohttp.ClientResponse, head: bytes, path: str
    ) -> tuple[type[Response], Body | None]:
        """The response's class, and where its body goes: nowhere, if it is a file and none is wanted."""
        wanted, settings = request.meta.get(FILE), request.meta[SITE].settings
        kind: type[Response] | None = None
        if wanted != "only":
            kind = page_class(reply.headers.get("Content-Type"), reply.headers.get("Content-Disposition"), head)
            if kind is None and is_sitemap(request.meta.get(SITEMAP), path, head):
                kind = XmlResponse
        if kind is not None or wanted is None or not 200 <= reply.status < 300:
            body = self._page_body(request)
        elif wanted == "never":
            return Response, None
        else:
            body = Body(settings.file_limit, "WEBHARVEST_FILE_MAXSIZE", self._state.spool)
        body.expect(reply.content_length or 0)
        return kind or Response, body

    @staticmethod
    def _page_body(request: Request) -> Body:
        return Body(request.meta.get("download_maxsize", request.meta[SITE].settings.page_limit), "DOWNLOAD_MAXSIZE")

    def _unzip_sitemap(self, request: Request, content: bytes) -> bytes:
        body = self._page_body(request)
        for piece in Gzip().pieces(content, last=True):
            body.write(piece)
        return body.finish()


def _is_partial(reply: aiohttp.ClientResponse) -> bool:
    """Some servers answer 206 to every request, and send the whole."""
    written = reply.headers.get("Content-Range", "").strip()
    found = _RANGE.fullmatch(written)
    return int(found[1]) + 1 < int(found[2]) if found else bool(written)


def _destination(location: bytes, base: str) -> str:
    """Where a browser goes. Scrapy would read `\\` and the like otherwise."""
    url = resolve(quote_from_bytes(location, bytes(range(0x21, 0x7F))), base)
    if url is None:
        raise RefusedError(f'redirects to "{location[:200].decode(errors="replace")}", which is no URL')
    return url


def as_scrapy_error(error: Exception, url: str, timeout: float) -> Exception:
    """RetryMiddleware knows which of Scrapy's exceptions deserve another try."""
    host = host_of(url)
    if isinstance(error, aiohttp.ClientConnectorError) and (target := connecting.get()) and target.refusal:
        return target.refusal
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = getattr(error.certificate_error, "verify_message", "not trusted")
        return RefusedError(f'bad certificate ({cause}); to accept it for this site, set <tuning verify="false">')
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return CannotResolveHostError(f"cannot find the host {error.host}")
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = "refused" if isinstance(error.os_error, ConnectionRefusedError) else error.os_error.strerror or "reset"
        return DownloadConnectionRefusedError(f"cannot connect to {error.host}:{error.port}: {cause}")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return DownloadConnectionRefusedError(f"cannot connect to {host}: no answer in {timeout:g} seconds")
    if isinstance(error, TimeoutError):
        return DownloadTimeoutError(f"timed out: silent for {timeout:g} seconds, or slower than 1 KB a second")
    if isinstance(error, aiohttp.ClientPayloadError):
        return ResponseDataLossError("the body is cut short")
    if isinstance(error, aiohttp.InvalidURL):
        return RefusedError("not a URL that can be fetched")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return DownloadFailedError(f"the proxy answered HTTP {error.status}")
    if isinstance(error, aiohttp.ClientResponseError):
        return DownloadFailedError(f"not an HTTP response: {error.message.partition(':')[0][:100]}")
    return DownloadFailedError("the server closed the connection")
