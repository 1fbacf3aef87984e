"""Answers one tab's requests through Scrapy's downloader, with the same checks, delays and logins as pages."""

import asyncio
import base64
from collections import defaultdict
from time import monotonic
from weakref import WeakSet

from aiohttp import web
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from webharvest.crawl.download_state import DownloadState
from webharvest.crawl.failures import reason_for
from webharvest.crawl.scope import authority_of
from webharvest.crawl.sites import Site
from webharvest.download.body import header
from webharvest.download.errors import RefusedError
from webharvest.download.meta import SITE, TRANSFERS
from webharvest.download.rendering.sockets import relay_socket
from webharvest.download.rendering.traffic import CodeCache, FailedRequest, PageTraffic
from webharvest.extraction.page.document import Document
from webharvest.middlewares.proxies import own_proxy
from webharvest.web.media_types import media_type_of
from webharvest.web.octets import escape_octets
from webharvest.web.urls import host_of, origin_of, registered_domain

# Stands for "file://" in the browser, which so never has a page that may read the disk.
LOCAL_ORIGIN = "https://saved.invalid"
MOST_REQUESTS = 500
_MOST_SENT_BYTES = 16 * 2**20
# The downloader, or the proxy's own server, has its own of these.
_NOT_RELAYED = frozenset(
    ("accept-encoding", "alt-svc", "content-encoding", "content-length", "expect", "host", "transfer-encoding")
) | {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "upgrade"}
_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


class Relay:
    def __init__(
        self, crawler: Crawler, cache: CodeCache, page_request: Request, response: Response, source: Document
    ) -> None:
        self._crawler = crawler
        self._state = DownloadState.of(crawler)
        self._cache = cache
        self._site: Site = page_request.meta[SITE]
        self._inherited = own_proxy(page_request.meta) | {"bindaddress": page_request.meta.get("bindaddress")}
        self._is_local = source.url.startswith("file:")
        self._domain = registered_domain(host_of(source.url))
        self._origin = origin_of(source.url)
        # The page's address in the browser.
        self.address = source.url.replace("file://", LOCAL_ORIGIN, 1) if self._is_local else source.url
        self._source: Response | None = _initial_page(response, source)
        # A tab at one of these has not been redirected: it has its own page, or the answer to a form.
        self.own_urls = {self.address}
        self.delay = self._state.throttle.delay(authority_of(source.url))
        self.traffic = PageTraffic()
        self._transfers: WeakSet[asyncio.Task[Response]] = WeakSet()
        # Scrapy's queues cannot give a request back, so a tab's requests wait here, where they end with the tab.
        self._host_limits: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(4))

    async def answer(self, url: str, incoming: web.BaseRequest) -> web.StreamResponse:
        accept = incoming.headers.get("Accept", "")
        if self._source is not None and accept.startswith("text/html"):
            source, self._source = self._source, None
            self.own_urls.add(url)
            return _for_browser(source)
        # Images are the files pipeline's business, and no row is built from sound or video.
        if accept.startswith("image/"):
            return web.Response(body=_PIXEL, content_type="image/gif", headers={"Access-Control-Allow-Origin": "*"})
        if incoming.headers.get("Accept-Encoding", "").startswith("identity;q=1") or "Ping-To" in incoming.headers:
            return web.Response(status=204)
        try:
            request = self._request(url, incoming, await incoming.clone(client_max_size=_MOST_SENT_BYTES).read())
            if incoming.headers.get("Upgrade", "").lower() == "websocket":
                return await relay_socket(self._crawler, request, incoming, self.traffic)
            return _for_browser(await self._fetch(request))
        except Exception as error:
            essential = self.is_own(url) and not isinstance(error, RefusedError)
            self.traffic.failures.append(FailedRequest(url, reason_for(error), essential))
            # With a body, so that a tab that was sent here keeps the address.
            return web.Response(status=502, text="Not loaded")

    def is_own(self, url: str) -> bool:
        """Whether the URL belongs to the page's own site."""
        host = host_of(url)
        # An address has no domain to share, and its ports may belong to different sites.
        same = origin_of(url) == self._origin if host[-1:].isdigit() else registered_domain(host) == self._domain
        return same or self._site.template.owns(url)

    def close(self) -> None:
        """Cancels the downloads that still run, such as a long poll, which would keep a host slot busy."""
        for transfer in self._transfers:
            transfer.cancel()

    def _request(self, url: str, incoming: web.BaseRequest, body: bytes) -> Request:
        own = self.is_own(url)
        if len(self.traffic) >= MOST_REQUESTS:
            raise RefusedError(f"the page makes more than the limit of {MOST_REQUESTS} requests")
        if incoming.headers.get("Accept") == "text/event-stream":
            raise RefusedError("server-sent events are not relayed")
        if origin_of(url) == LOCAL_ORIGIN:
            if not self._is_local or incoming.headers.get("Sec-Fetch-Dest") not in ("script", "style", "document"):
                raise RefusedError("refused: a saved page may run the scripts in its folder, but not read its files")
            url = url.replace(LOCAL_ORIGIN, "file://", 1)
        sends = incoming.method not in ("GET", "HEAD", "OPTIONS") or "Upgrade" in incoming.headers
        if sends and not own and origin_of(url) in self._state.sites.origins:
            raise RefusedError("refused: one seed's page may not send to another seed")
        if incoming.method == "POST":
            self.own_urls.add(url)
        headers = {name: value for name, value in incoming.headers.items() if name.lower() not in _NOT_RELAYED}
        # A browser sends cookies to any port and scheme. The downloader adds the template's where they belong.
        given = {f"{name}={value}" for name, value in self._site.settings.cookies.items()}
        if cookies := [pair for pair in headers.pop("Cookie", "").split("; ") if pair and pair not in given]:
            headers["Cookie"] = "; ".join(cookies)
        meta = {
            SITE: self._site,
            TRANSFERS: self._transfers,
            **self._inherited,
            # The browser follows redirects and keeps cookies, and a failure is tried again with its whole page.
            **dict.fromkeys(("verbatim_url", "dont_redirect", "dont_merge_cookies", "dont_retry"), True),
            # Another site's script must not use up the page's time.
            "download_timeout": self._site.settings.timeout / (1 if own else 4),
        }
        return Request(url, NO_CALLBACK, incoming.method, headers, body, meta=meta, dont_filter=True)

    async def _fetch(self, request: Request) -> Response:
        url, host = request.url, authority_of(request.url)
        if request.method == "GET" and (kept := self._cache.get(url)):
            return kept
        throttle = self._state.throttle
        with self.traffic.loading(url, request.body, throttle.delay(host) * throttle[host].concurrency):
            async with self._host_limits[host]:
                if self.is_own(url):
                    await asyncio.sleep(throttle[host].paused_until - monotonic())
                download = asyncio.create_task(self._crawler.engine.download_async(request))
                # Nobody waits for it if the tab has closed, and asyncio would log its failure.
                download.add_done_callback(lambda done: done.cancelled() or done.exception())
                response = await asyncio.shield(download)
        if response.status >= 500 or response.status in (408, 429):
            self.traffic.failures.append(FailedRequest(url, f"HTTP {response.status}", self.is_own(url)))
        elif response.status in (401, 403):
            self.traffic.failures.append(FailedRequest(url, f"HTTP {response.status}"))
        elif request.method == "GET":
            self._cache.offer(url, response)
        return response


def _initial_page(response: Response, source: Document) -> Response:
    """The page in the encoding that webharvest has chosen. Its cookies are in the jar already."""
    headers = response.headers.copy()
    media_type = media_type_of(header(response, b"Content-Type"))
    headers[b"Content-Type"] = f"{media_type if 'xhtml' in media_type else 'text/html'}; charset={source.encoding}"
    headers.pop(b"Set-Cookie", None)
    return Response(response.url, headers=headers, body=response.body)


def _for_browser(response: Response) -> web.Response:
    headers = [
        (name.decode("latin-1"), escape_octets(value))
        for name, values in response.headers.items()
        for value in values
        if name.decode("latin-1").lower() not in _NOT_RELAYED
    ]
    return web.Response(status=response.status, headers=headers, body=response.body)
