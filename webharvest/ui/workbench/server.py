"""The workbench's web server."""

import asyncio
import inspect
import socket
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from importlib import resources
from typing import Any

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler

from webharvest.crawl.logs import redact
from webharvest.errors import ArgumentError, HarvestError
from webharvest.template.source import MAX_BYTES
from webharvest.ui.access import ADDRESS, Access, add_headers, page_policy
from webharvest.ui.workbench.api import Order, Workbench
from webharvest.ui.workbench.sanitize import inert_css, inert_html

_STATIC_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@asynccontextmanager
async def serving(workbench: Workbench, port: int) -> AsyncIterator[Access]:
    """Listens on loopback while the block runs. Port 0 is any free one."""
    try:
        listener = socket.create_server((ADDRESS, port))
    except (OSError, OverflowError) as error:
        raise ArgumentError(f"cannot listen on port {port} ({error}); choose another, or leave out --port") from None
    access = Access(listener.getsockname()[1])
    # One thread does the work, so that two saves never interleave, and assets keep coming meanwhile.
    with ThreadPoolExecutor(1) as worker:
        runner = web.AppRunner(_application(workbench, access, worker), access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield access
        finally:
            await runner.cleanup()
            await workbench.pages.close()


def _application(workbench: Workbench, access: Access, worker: ThreadPoolExecutor) -> web.Application:
    app = web.Application(middlewares=[access.check, _as_one_line], client_max_size=4 * MAX_BYTES)
    app.on_response_prepare.append(add_headers)
    app.router.add_get("/", _static)
    app.router.add_get(r"/static/{name:[a-z]+\.(?:css|js|svg)}", _static)
    app.router.add_get("/pages/{key}/", partial(_page, workbench, access))
    app.router.add_get("/pages/{key}/asset", partial(_asset, workbench, access))
    for name in ("start", "open", "preview", "examples", "link", "edit", "save"):
        app.router.add_post(f"/api/{name}", partial(_call, getattr(workbench, name), worker))
    return app


@web.middleware
async def _as_one_line(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except HarvestError as error:
        raise web.HTTPUnprocessableEntity(text=redact(str(error))) from None


async def _static(request: web.Request) -> web.Response:
    name = request.match_info.get("name", "index.html")
    file = resources.files("webharvest.ui.workbench") / "static" / name
    if not file.is_file():
        raise web.HTTPNotFound
    return web.Response(body=file.read_bytes(), content_type=_STATIC_TYPES[name.rpartition(".")[2]], charset="utf-8")


async def _call(method: Callable[[Order], Any], worker: ThreadPoolExecutor, request: web.Request) -> web.Response:
    try:
        order = Order.of(orjson.loads(await request.read()))
    except orjson.JSONDecodeError:
        raise web.HTTPBadRequest(text="The request is not JSON.") from None
    if inspect.iscoroutinefunction(method):
        answer = await method(order)
    else:
        answer = await asyncio.get_running_loop().run_in_executor(worker, method, order)
    return web.Response(body=orjson.dumps(answer), content_type="application/json")


def _assets_folder(access: Access, request: web.Request) -> str:
    """Under the server's other name: a browser has six connections to each, and slow images must not hold up typing."""
    return f"{access.other_origin(request.host)}/pages/{request.match_info['key']}/"


async def _page(workbench: Workbench, access: Access, request: web.Request) -> web.Response:
    page, assets = workbench.pages[request.match_info["key"]], _assets_folder(access, request)
    html = await asyncio.to_thread(inert_html, page.document, page.outline.numbers, assets)
    return web.Response(text=html, content_type="text/html", headers={"Content-Security-Policy": page_policy(assets)})


async def _asset(workbench: Workbench, access: Access, request: web.Request) -> web.Response:
    asset = await workbench.pages[request.match_info["key"]].asset(request.query.get("url", ""))
    headers = {
        # An SVG image is a document too, when its address is opened.
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
        "Access-Control-Allow-Origin": access.other_origin(request.host),
        "Cache-Control": "private, max-age=3600",
    }
    if asset.media_type == "text/css" or request.headers.get("Sec-Fetch-Dest") == "style":
        return web.Response(text=inert_css(asset.css, asset.url, ""), content_type="text/css", headers=headers)
    # Browsers know other images, and fonts, by their bytes.
    kind = "image/svg+xml" if asset.media_type == "image/svg+xml" else "application/octet-stream"
    return web.Response(body=asset.body, content_type=kind, headers=headers)
