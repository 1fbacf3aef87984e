"""A web server on loopback for one user, with a token, a static page and a JSON interface."""

import asyncio
import inspect
import socket
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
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
from webharvest.ui.access import ADDRESS, Access, add_headers

ACCESS = web.AppKey("access", Access)

_MAX_REQUEST_BYTES = 8 * 2**20
_STATIC_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@asynccontextmanager
async def serve(
    name: str,
    port: int,
    calls: Mapping[str, Callable[[Any], Any]] | None = None,
    parse: Callable[[Any], Any] = dict,
    routes: Sequence[web.RouteDef] = (),
) -> AsyncIterator[Access]:
    """Serves the files in ui/NAME/static, for `scrapy NAME`, while the block runs. Port 0 is any free one.

    The first page is index.html, unless one of the `routes` is for "/".
    A POST to /api/CALL passes its JSON through `parse` to that one of the `calls`, and answers with the result as JSON.
    Calls that are not coroutines run one at a time in a thread. A HarvestError becomes status 422 with its message.
    """
    try:
        listener = socket.create_server((ADDRESS, port))
    except (OSError, OverflowError) as error:
        raise ArgumentError(f"cannot listen on port {port} ({error}); choose another, or leave out --port") from None
    access = Access(name, listener.getsockname()[1])
    app = web.Application(middlewares=[access.check, _report_errors], client_max_size=_MAX_REQUEST_BYTES)
    app[ACCESS] = access
    app.on_response_prepare.append(add_headers)
    app.add_routes([*routes, web.get(r"/static/{file:[a-z]+\.(?:css|js|svg)}", _static)])
    if all(route.path != "/" for route in routes):
        app.add_routes([web.get("/", _static)])
    with ThreadPoolExecutor(1) as worker:
        for key, call in (calls or {}).items():
            app.router.add_post(f"/api/{key}", partial(_call, call, parse, worker))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield access
        finally:
            await runner.cleanup()


@web.middleware
async def _report_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except HarvestError as error:
        raise web.HTTPUnprocessableEntity(text=redact(str(error))) from None


async def _static(request: web.Request) -> web.Response:
    name = request.match_info.get("file", "index.html")
    # The report has the same colours, and shares pieces with the dashboard.
    packages = (f"webharvest.ui.{request.app[ACCESS].name}", "webharvest.export")
    found = (resources.files(package) / "static" / name for package in packages)
    if (file := next((each for each in found if each.is_file()), None)) is None:
        raise web.HTTPNotFound
    return web.Response(body=file.read_bytes(), content_type=_STATIC_TYPES[name.rpartition(".")[2]], charset="utf-8")


async def _call(
    call: Callable[[Any], Any], parse: Callable[[Any], Any], worker: ThreadPoolExecutor, request: web.Request
) -> web.Response:
    try:
        argument = parse(orjson.loads(await request.read()))
    except orjson.JSONDecodeError:
        raise web.HTTPBadRequest(text="The request is not JSON.") from None
    if inspect.iscoroutinefunction(call):
        answer = await call(argument)
    else:
        answer = await asyncio.get_running_loop().run_in_executor(worker, call, argument)
    return web.Response(body=orjson.dumps(answer), content_type="application/json")
