"""A tab's WebSockets, which Scrapy's downloader cannot carry, behind the same guard."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial
from time import monotonic
from typing import Any

import aiohttp
from aiohttp import web
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError

from webharvest.crawl.download_state import DownloadState
from webharvest.download.client import Client, as_scrapy_error
from webharvest.download.http import route_of
from webharvest.download.meta import SITE
from webharvest.download.rendering.traffic import PageTraffic
from webharvest.middlewares.credentials import CredentialsMiddleware
from webharvest.middlewares.proxies import ProxyMiddleware
from webharvest.middlewares.robots import RobotsMiddleware
from webharvest.middlewares.site_settings import SiteSettingsMiddleware

_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse
# Later messages are taken for a ticker, which never ends.
_FIRST_SECONDS = 3.0


async def relay_socket(
    crawler: Crawler, request: Request, incoming: web.BaseRequest, traffic: PageTraffic
) -> web.StreamResponse:
    """Returns when either end closes. Raises if the socket cannot be opened."""
    url, timeout, limit = request.url, request.meta["download_timeout"], request.meta[SITE].settings.page_limit
    protocols = incoming.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()
    for name in [name for name in request.headers if name.lower().startswith(b"sec-websocket")]:
        del request.headers[name]
    client = Client(crawler.settings, DownloadState.of(crawler).guard, middlewares=[_no_redirect])
    connect = partial(aiohttp.ClientSession.ws_connect, protocols=protocols, max_msg_size=limit)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(client.close)
        with traffic.loading(url, b"", 0):
            await _prepare(crawler, request)
            try:
                async with asyncio.timeout(timeout or None):
                    server_side = await client.open(route_of(request), connect)
            except (OSError, aiohttp.ClientError) as error:
                raise as_scrapy_error(error, url, timeout) from None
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


async def _prepare(crawler: Crawler, request: Request) -> None:
    for kind in (SiteSettingsMiddleware, RobotsMiddleware, CredentialsMiddleware, ProxyMiddleware):
        middleware: Any = crawler.get_downloader_middleware(kind)
        if middleware and (waiting := middleware.process_request(request)):
            await waiting


async def _no_redirect(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp would follow one with the site's headers. A browser follows none."""
    response = await send(request)
    if response.status != 101:
        response.close()
        raise DownloadFailedError(f"HTTP {response.status} in place of a WebSocket")
    return response


async def _pump(source: _Socket, sink: _Socket, traffic: PageTraffic) -> None:
    opened_at = monotonic()
    async for message in source:
        await (sink.send_str if message.type is aiohttp.WSMsgType.TEXT else sink.send_bytes)(message.data)
        if monotonic() - opened_at < _FIRST_SECONDS:
            traffic.active_at = monotonic()
