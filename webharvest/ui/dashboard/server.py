"""The dashboard's routes: its pages, stored files, downloads, and the way to the workbench."""

import asyncio
import mimetypes
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from webharvest.crawl.logs import redact
from webharvest.errors import ArgumentError, HarvestError, suggest
from webharvest.export.file_names import portable_name
from webharvest.export.markup import tag
from webharvest.export.pieces import message
from webharvest.store.results.downloads import NOT_STORED
from webharvest.store.results.pictures import is_picture
from webharvest.ui.access import FILE_POLICY, Access, new_secret, page_policy
from webharvest.ui.dashboard import layout
from webharvest.ui.dashboard.background import Background
from webharvest.ui.dashboard.copying import write_download
from webharvest.ui.dashboard.harvests import Harvest, Harvests
from webharvest.ui.dashboard.layout import Page
from webharvest.ui.dashboard.pages import harvest, health, kept, record, search, tables
from webharvest.ui.dashboard.view import View
from webharvest.ui.server import ACCESS, serve

_PAGES: dict[str, Callable[[View], Page]] = {
    "/": health.health_page,
    "/harvest": harvest.harvest_page,
    "/site": harvest.site_page,
    "/changes": harvest.changes_page,
    "/table": tables.table_page,
    "/gallery": tables.gallery_page,
    "/record": record.record_page,
    "/page": kept.kept_page,
    "/search": search.search_page,
}

_Handler = Callable[[View, web.Request], Awaitable[web.StreamResponse]]


@asynccontextmanager
async def serving(harvests: Harvests, settings: Settings, port: int) -> AsyncIterator[Access]:
    """Serves the dashboard while the block runs. Port 0 is any free one."""
    with closing(Background()) as background:
        async with AsyncExitStack() as workbenches:
            routes = _Dashboard(harvests, background, settings, workbenches).routes()
            async with serve("dashboard", port, routes=routes) as access:
                yield access


class _Dashboard:
    def __init__(
        self, harvests: Harvests, background: Background, settings: Settings, workbenches: AsyncExitStack
    ) -> None:
        self._harvests, self._background, self._settings = harvests, background, settings
        self._workbenches = workbenches
        self._clock = load_object(settings["WEBHARVEST_CLOCK"])
        # A kept page asks for its pictures with this key, and so never holds the token.
        self._assets = f"/pages/{new_secret()}/"

    def routes(self) -> list[web.RouteDef]:
        handlers: dict[str, _Handler] = {
            **dict.fromkeys(_PAGES, self._page),
            "/frame": self._frame,
            "/file": self._file,
            "/download": self._download,
            "/repair": self._repair,
        }
        routes = [web.get(path, partial(self._answer, handler)) for path, handler in handlers.items()]
        return [*routes, web.get(self._assets + "{harvest}/asset", self._asset)]

    async def _answer(self, handler: _Handler, request: web.Request) -> web.StreamResponse:
        query = {**request.query, "token": request.app[ACCESS].token}
        view = View(self._harvests, self._background, self._clock(), request.path, query)
        try:
            return await handler(view, request)
        except HarvestError as error:
            text = redact(str(error))
            page = Page(text, [tag("p", message(text[:1].upper() + text[1:]), class_="alarm")])
            return web.Response(text=layout.render(view, page), content_type="text/html", status=422)

    async def _page(self, view: View, request: web.Request) -> web.Response:
        html = await asyncio.to_thread(lambda: layout.render(view, _PAGES[view.path](view)))
        return web.Response(text=html, content_type="text/html")

    async def _frame(self, view: View, request: web.Request) -> web.Response:
        assets = f"http://{request.host}{self._assets}{view.harvest.name.encode().hex()}/"
        html = await asyncio.to_thread(kept.inert_copy, view, assets)
        return web.Response(
            text=html, content_type="text/html", headers={"Content-Security-Policy": page_policy(assets)}
        )

    async def _asset(self, request: web.Request) -> web.StreamResponse:
        for name, found in self._harvests.all().items():
            if name.encode().hex() == request.match_info["harvest"]:
                return await _stored_file(found, request.query.get("url", ""))
        raise web.HTTPNotFound

    async def _file(self, view: View, request: web.Request) -> web.StreamResponse:
        return await _stored_file(view.harvest, view["url"])

    async def _download(self, view: View, request: web.Request) -> web.StreamResponse:
        if (format_name := view["format"]) not in tables.DOWNLOADS:
            raise ArgumentError(f'unknown format "{format_name}"; {suggest(format_name, tables.DOWNLOADS)}')
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "download")
            arguments = (view.harvest, view["table"], tables.selection_of(view), format_name, path)
            await asyncio.to_thread(lambda: self._background.run(write_download, *arguments))
            response = web.StreamResponse(headers=_attachment(f"{view['table']}.{format_name}"))
            response.content_length = path.stat().st_size
            await response.prepare(request)
            with path.open("rb") as file:
                while chunk := file.read(2**18):
                    await response.write(chunk)
        return response

    async def _repair(self, view: View, request: web.Request) -> web.StreamResponse:
        from webharvest.ui.dashboard.repair import workbench_for
        from webharvest.ui.workbench.server import serving as serving_workbench

        workbench = await asyncio.to_thread(workbench_for, view.harvest, view["alarm"], self._settings)
        access = await self._workbenches.enter_async_context(serving_workbench(workbench, 0))
        raise web.HTTPSeeOther(access.url)


async def _stored_file(found: Harvest, url: str) -> web.StreamResponse:
    """Only what the store lists is served. Anything but a picture is saved, not shown."""

    def find() -> str | None:
        with found.results() as results:
            return results.downloads.find([url]).get(url, NOT_STORED).path

    if not (stored := await asyncio.to_thread(find)) or not (path := found.out / stored).is_file():
        raise web.HTTPNotFound(text="This file is not stored on this machine.")
    headers = {"Content-Security-Policy": FILE_POLICY, "Cache-Control": "private, max-age=60"}
    if is_picture(stored):
        headers["Content-Type"] = mimetypes.guess_type(stored)[0] or f"image/{path.suffix[1:].lower()}"
    else:
        headers |= _attachment(path.name)
    return web.FileResponse(path, headers=headers)


def _attachment(name: str) -> dict[str, str]:
    disposition = f"attachment; filename*=UTF-8''{quote(portable_name(name), safe='')}"
    return {"Content-Type": "application/octet-stream", "Content-Disposition": disposition}
