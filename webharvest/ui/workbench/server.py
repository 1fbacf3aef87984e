"""The workbench's routes: its calls, and the open pages with their assets."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from aiohttp import web

from webharvest.ui.access import FILE_POLICY, Access, page_policy
from webharvest.ui.server import ACCESS, serve
from webharvest.ui.workbench.api import Workbench
from webharvest.ui.workbench.requests import ApiRequest
from webharvest.ui.workbench.sanitize import sanitize_css, sanitize_html

_CALLS = ("start", "open", "preview", "examples", "link", "edit", "save", "propose", "gather", "compare", "trial")


@asynccontextmanager
async def serving(workbench: Workbench, port: int) -> AsyncIterator[Access]:
    """Serves the workbench while the block runs. Port 0 is any free one."""
    calls = {name: getattr(workbench, name) for name in _CALLS}
    routes = (
        web.get("/pages/{key}/", partial(_page, workbench)),
        web.get("/pages/{key}/asset", partial(_asset, workbench)),
    )
    async with aclosing(workbench.pages), serve("workbench", port, calls, ApiRequest.of, routes) as access:
        yield access


async def _page(workbench: Workbench, request: web.Request) -> web.Response:
    page = workbench.pages[request.match_info["key"]]
    # Under the server's other name: a browser has six connections to each, and slow images must not hold up typing.
    assets = f"{request.app[ACCESS].other_origin(request.host)}/pages/{page.key}/"
    html = await asyncio.to_thread(sanitize_html, page.document, page.outline.numbers, assets)
    return web.Response(text=html, content_type="text/html", headers={"Content-Security-Policy": page_policy(assets)})


async def _asset(workbench: Workbench, request: web.Request) -> web.Response:
    asset = await workbench.pages[request.match_info["key"]].asset(request.query.get("url", ""))
    headers = {
        # An SVG image is a document too, when its address is opened.
        "Content-Security-Policy": FILE_POLICY,
        "Access-Control-Allow-Origin": request.app[ACCESS].other_origin(request.host),
        "Cache-Control": "private, max-age=3600",
    }
    if asset.media_type == "text/css" or request.headers.get("Sec-Fetch-Dest") == "style":
        return web.Response(text=sanitize_css(asset.css, asset.url, ""), content_type="text/css", headers=headers)
    # Browsers know other images, and fonts, by their bytes.
    kind = "image/svg+xml" if asset.media_type == "image/svg+xml" else "application/octet-stream"
    return web.Response(body=asset.body, content_type=kind, headers=headers)
