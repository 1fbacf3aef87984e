"""Blocking requests to the user's own services, such as a webhook or Scrapyd, through the environment's proxy."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from urllib.request import getproxies

import aiohttp
from scrapy.exceptions import DownloadConnectionRefusedError, IgnoreRequest
from scrapy.settings import Settings

from webharvest.download.client import Client, Route, as_scrapy_error
from webharvest.web.proxies import ProxyRules
from webharvest.web.urls import host_of

_KEPT_BYTES = 16 * 2**20


def call_service(url: str, body: bytes | None, headers: Mapping[str, str], timeout: float) -> tuple[int, bytes]:
    """Posts `body`, or gets the URL if it is None. Returns the status and the last 16 MiB of the answer.

    Redirects are not followed. Raises ConnectionError, whose text names no more of the URL than its host.
    """
    is_local = host_of(url) in ("localhost", "127.0.0.1", "[::1]")
    try:
        proxy = None if is_local else ProxyRules(getproxies()).for_url(url)
    except ValueError as error:
        raise ConnectionError(str(error)) from None
    route = Route(url, timeout, [("Accept-Encoding", "identity"), *headers.items()], proxy)
    # The caller's thread may have an event loop that is running.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _call(route, body)).result()


async def _call(route: Route, body: bytes | None) -> tuple[int, bytes]:
    client = Client(Settings(), guard=None)
    content = bytearray()
    try:
        async with (
            asyncio.timeout(route.timeout),
            await client.request(route, "GET" if body is None else "POST", body) as reply,
        ):
            async for chunk in reply.content.iter_any():
                content += chunk
                del content[:-_KEPT_BYTES]
        return reply.status, bytes(content)
    except (aiohttp.ClientError, OSError) as error:
        # The remedies are about templates.
        raise ConnectionError(str(as_scrapy_error(error, route.url, route.timeout)).partition(";")[0]) from None
    except (DownloadConnectionRefusedError, IgnoreRequest) as error:
        raise ConnectionError(str(error)) from None
    finally:
        await client.close()
