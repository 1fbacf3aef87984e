"""The HTTP download handler: aiohttp, with address guard, size limits and a time-out on stalls."""

import asyncio
import logging
import re
from collections.abc import Callable
from functools import lru_cache, partial
from ipaddress import ip_address
from time import monotonic
from urllib.parse import quote_from_bytes

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    ResponseDataLossError,
)
from scrapy.http import Response, XmlResponse
from scrapy.http.response.body_file import BodyFileResponse

from webharvest.crawl.download_state import DownloadState
from webharvest.download.body import SNIFF_BYTES, Body, headers_of, is_sitemap, page_class
from webharvest.download.client import Client, Route, as_scrapy_error
from webharvest.download.codings import GZIP_MAGIC, Gzip, decoder_for
from webharvest.download.connector import current
from webharvest.download.errors import RefusedError
from webharvest.download.meta import FILE, FIRST_BYTES, SITE, SITEMAP, TRANSFERS
from webharvest.web.octets import escape_octets
from webharvest.web.urls import resolve, split_credentials, without_fragment

logger = logging.getLogger(__name__)

# Bytes a second. A download may take any time while it averages this rate.
SLOWEST_RATE = 1024
_ip_address = lru_cache(maxsize=1024)(ip_address)
_REDIRECTS = (300, 301, 302, 303, 307, 308)
_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")


class HttpHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._state = DownloadState.of(crawler)
        self._client = Client(crawler.settings, self._state.guard)
        self._warn_size = crawler.settings.getint("DOWNLOAD_WARNSIZE")

    async def close(self) -> None:
        await self._client.close()

    async def download_request(self, request: Request) -> Response:
        meta, started = request.meta, monotonic()
        timeout = meta.get("download_timeout") or 1e9
        meta.get(TRANSFERS, set()).add(asyncio.current_task())
        route = route_of(request, partial(self._state.throttle.mark_sent, meta["download_slot"]))
        try:
            async with asyncio.timeout(timeout) as deadline:
                reply = await self._client.request(route, request.method, request.body)
                meta["download_latency"] = monotonic() - started
                try:
                    response = await self._read(request, reply, deadline, timeout)
                finally:
                    reply.release()
        except (OSError, aiohttp.ClientError) as error:
            raise as_scrapy_error(error, request.url, timeout) from None
        exchange = current.get()
        response.ip_address = _ip_address(exchange.address) if exchange.address else None
        response.certificate = exchange.certificate
        response.protocol = "HTTP/{}.{}".format(*reply.version) if reply.version else None
        if 0 < meta.get("download_warnsize", self._warn_size) < reply.content.total_bytes:
            logger.warning("%s is larger than DOWNLOAD_WARNSIZE", request.url)
        return response

    async def _read(
        self, request: Request, reply: aiohttp.ClientResponse, deadline: asyncio.Timeout, timeout: float
    ) -> Response:
        path = reply.url.raw_path.lower()
        decoder = decoder_for(reply.headers.getall("Content-Encoding", ()), path)
        enough = request.meta.get(FIRST_BYTES)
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
                    body.write(piece[: enough - body.size] if enough else piece)
                    if body.size == enough:
                        last = True
                        break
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
        headers.pop(b"Content-Encoding", None)
        if reply.status in _REDIRECTS and (location := headers.get(b"Location")):
            headers[b"Location"] = _destination(location, request.url)
            # Scrapy follows a 300 only if it has no body.
            content = b"" if reply.status == 300 else content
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
        if FIRST_BYTES not in request.meta:
            body.expect(reply.content_length or 0)
        return kind or Response, body

    @staticmethod
    def _page_body(request: Request) -> Body:
        limit = request.meta.get("download_maxsize", request.meta[SITE].settings.page_limit)
        return Body(request.meta.get(FIRST_BYTES, limit), "DOWNLOAD_MAXSIZE")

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


def route_of(request: Request, on_send: Callable[[], None] | None = None) -> Route:
    """How a request that has passed the middlewares is to be sent."""
    url, meta, site = request.url, request.meta, request.meta[SITE]
    if "redirect_times" in meta or "verbatim_url" not in meta:
        url = split_credentials(without_fragment(resolve(url) or url))[0]
    verify = site.settings.verify or not site.lax_for(url)
    return Route(
        url,
        # Just before the overall time-out, so that a host that cannot be reached is told from a slow page.
        0.9 * (meta.get("download_timeout") or 1e9),
        [(name.decode(), escape_octets(value)) for name, values in dict.items(request.headers) for value in values],
        meta.get("proxy"),
        verify,
        # A site that needs the exception for its certificate tends to have old protocols too.
        legacy_tls=not verify or bool(site.template.tuning.legacy_tls and site.trusts(url)),
        bind_address=meta.get("bindaddress"),
        on_send=on_send,
    )
