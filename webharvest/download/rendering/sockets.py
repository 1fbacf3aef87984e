"""A tab's WebSockets, which Scrapy's downloader cannot carry, behind the same guard."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

import aiohttp
from aiohttp import web
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from yarl import URL

from webharvest.crawl.download_state import DownloadState
from webharvest.download.connector import Connecting, Connector, connecting
from webharvest.download.meta import SITE
from webharvest.download.rendering.traffic import PageTraffic
from webharvest.middlewares.credentials import CredentialsMiddleware
from webharvest.middlewares.robots import RobotsMiddleware
from webharvest.middlewares.site_settings import SiteSettingsMiddleware

if TYPE_CHECKING:
    from webharvest.crawl.sites import Site

_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse
# Later messages are taken for a ticker, which never ends.
_FIRST_SECONDS = 3.0


async def relay_socket(
    crawler: Crawler, request: Request, incoming: web.BaseRequest, traffic: PageTraffic
) -> web.StreamResponse:
    """Returns when either end closes. Raises if the socket cannot be opened."""
    guard, url = DownloadState.of(crawler).guard, request.url
    site: Site = request.meta[SITE]
    async with AsyncExitStack() as stack:
        with traffic.loading(url, b"", 0), _refusals():
            await _prepare(crawler, request)
            fields = {str(name): value for name, value in request.headers.to_unicode_dict().items()}
            headers = {name: value for name, value in fields.items() if not name.lower().startswith("sec-websocket")}
            for_proxy = {name: headers.pop(name) for name in list(headers) if name.lower() == "proxy-authorization"}
            if proxy := request.meta.get("proxy"):
                guard.check_name(url)
            connecting.set(Connecting(None if proxy else url))
            timeout = aiohttp.ClientTimeout(total=request.meta["download_timeout"])
            session = aiohttp.ClientSession(
                connector=Connector(guard, None), timeout=timeout, middlewares=[_no_redirect]
            )
            await stack.enter_async_context(session)
            server_side = await session.ws_connect(
                URL(url, encoded=True),
                protocols=incoming.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split(),
                headers=headers if url.startswith("https:") else headers | for_proxy,
                proxy=proxy,
                proxy_headers=for_proxy,
                ssl=site.settings.verify or not site.lax_for(url),
                max_msg_size=site.settings.page_limit,
            )
        browser_side = web.WebSocketResponse(protocols=[server_side.protocol] if server_side.protocol else [])
        await browser_side.prepare(incoming)
        pumps = [
            asyncio.create_task(_pump(browser_side, server_side, traffic)),
            asyncio.create_task(_pump(server_side, browser_side, traffic)),
        ]
        try:
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for pump in pumps:
                pump.cancel()
            await asyncio.gather(*pumps, return_exceptions=True)
    return browser_side


@contextmanager
def _refusals() -> Iterator[None]:
    """aiohttp reports the guard's refusal as a connection that failed."""
    try:
        yield
    except aiohttp.ClientConnectorError as error:
        target = connecting.get()
        raise (target.refusal if target and target.refusal else error) from None


async def _prepare(crawler: Crawler, request: Request) -> None:
    for kind in (SiteSettingsMiddleware, RobotsMiddleware, CredentialsMiddleware, HttpProxyMiddleware):
        middleware: Any = crawler.get_downloader_middleware(kind)
        if middleware and (waiting := middleware.process_request(request)):
            await waiting


async def _no_redirect(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp would follow one with the site's headers. A browser follows none."""
    response = await send(request)
    if response.status != 101:
        response.close()
        raise ConnectionError(f"HTTP {response.status} in place of a WebSocket")
    return response


async def _pump(source: _Socket, sink: _Socket, traffic: PageTraffic) -> None:
    opened_at = monotonic()
    async for message in source:
        await (sink.send_str if message.type is aiohttp.WSMsgType.TEXT else sink.send_bytes)(message.data)
        if monotonic() - opened_at < _FIRST_SECONDS:
            traffic.active_at = monotonic()
