"""Gives a downloaded page to a tab of its own, and returns the document that its scripts leave."""

import asyncio
from contextlib import AsyncExitStack, suppress
from importlib import resources
from time import monotonic

from parsel import css2xpath
from playwright.async_api import BrowserContext, Error, Page, ProxySettings
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from webharvest.crawl.sites import Site
from webharvest.download.body import Body
from webharvest.download.meta import RENDER, SITE
from webharvest.download.rendering import actions
from webharvest.download.rendering.browser import Chromium
from webharvest.download.rendering.cookies import shared_cookies
from webharvest.download.rendering.proxy import proxy_to
from webharvest.download.rendering.relay import LOCAL_ORIGIN, Relay
from webharvest.download.rendering.setup import MISSED, RenderError
from webharvest.download.rendering.traffic import CodeCache, FailedRequest
from webharvest.extraction.page.document import Document
from webharvest.middlewares.credentials import CredentialsMiddleware
from webharvest.template.model import Render
from webharvest.web.urls import without_fragment

_POLL_SECONDS = 0.05
# A page is done after this long without a request, a change or a timer about to go off.
_QUIET_SECONDS = 0.3
# Or this long after its last request, as a clock or a slide show never stops.
_ANIMATION_SECONDS = 3.0
# For a tab to answer, beyond the page's own time.
_GRACE_SECONDS = 10.0
_MOST_REPORTED = 10
_SCRIPT = resources.files("webharvest.download.rendering").joinpath("renderer.js").read_text("utf-8")


class Renderer:
    def __init__(self, crawler: Crawler, program: str) -> None:
        self._crawler = crawler
        self._chromium = Chromium(crawler.settings, program)
        self._cache = CodeCache()

    async def close(self) -> None:
        await self._chromium.close()

    async def render(self, request: Request, response: Response, source: Document) -> Response:
        """Returns the rendered page, or a redirect if a script went to another URL. Raises RenderError.

        `meta[MISSED]` then lists the page's requests that failed.
        """
        site: Site = request.meta[SITE]
        relay = Relay(self._crawler, self._cache, request, response, source)
        credentials = self._crawler.get_downloader_middleware(CredentialsMiddleware)
        jar = None
        if credentials and site.settings.keep_cookies and not source.url.startswith("file:"):
            jar = credentials.cookies.jars[request.meta.get("cookiejar")].jar

        async def in_browser(proxy: ProxySettings) -> Response:
            async with AsyncExitStack() as stack:
                agent = (request.headers.get(b"User-Agent") or b"").decode()
                context = await self._chromium.new_context(
                    proxy=proxy, user_agent=agent, service_workers="block", accept_downloads=False
                )
                stack.push_async_callback(_close, context)
                if jar is not None:
                    given = site.settings.cookies if site.trusts(source.url) else {}
                    await stack.enter_async_context(shared_cookies(jar, given, source.url, context))
                await context.add_init_script(_SCRIPT + (actions.SCRIPT if request.meta[RENDER].actions else ""))
                return await _Tab(await context.new_page(), relay, request).read(response)

        try:
            async with proxy_to(relay.answer) as proxy:
                return await self._chromium.run(in_browser(proxy))
        except Error as error:
            raise RenderError(f"the browser failed: {error.message.splitlines()[0]}", temporary=True) from None
        finally:
            relay.close()


async def _close(context: BrowserContext) -> None:
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(context.close(), _GRACE_SECONDS)


class _Tab:
    """Reads one page. It runs in the browser's thread, and only reads the relay's state."""

    def __init__(self, page: Page, relay: Relay, request: Request) -> None:
        self.page = page
        self._relay = relay
        self._traffic = relay.traffic
        self._request = request
        self._render: Render = request.meta[RENDER]
        self._wait_for = self._render.wait_for
        self._timeout: float = request.meta["download_timeout"] or 1e9
        self._limit: int = request.meta.get("download_maxsize", request.meta[SITE].settings.page_limit)
        self._started = self._last_answer_at = monotonic()
        # On a busy machine, the tab knows of a request well before the relay does, and of its answer well after.
        self._open: set[object] = set()
        page.on("request", lambda incoming: self._open.add(incoming))
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)

    def _ended(self, incoming: object) -> None:
        self._open.discard(incoming)
        self._last_answer_at = monotonic()

    @property
    def _seconds_left(self) -> float:
        return self._started + self._timeout + self._traffic.delayed - monotonic()

    async def read(self, response: Response) -> Response:
        address = self._relay.address
        await self.page.goto(address, wait_until="commit", timeout=(self._timeout + _GRACE_SECONDS) * 1000)
        if moved := await self._wait_until_loaded(None if self._render.actions else self._wait_for):
            return Response(response.url, 303, {"Location": moved.replace(LOCAL_ORIGIN, "file://", 1)})
        problems = await actions.perform(self, self._render.actions, self._wait_for) if self._render.actions else []
        self._report_failures()
        self._request.meta[MISSED] += [(problem, response.url) for problem in problems]
        html = await self.call("__webharvest?.html", address, self._limit)
        if html is None:
            raise RenderError("the page went elsewhere while it was being read", temporary=True)
        body = html.replace(LOCAL_ORIGIN, "file://").encode()
        Body(self._limit, "DOWNLOAD_MAXSIZE").expect(len(body) or self._limit + 1)
        headers = response.headers.copy()
        for name in (b"ETag", b"Last-Modified", b"Content-Length"):
            headers.pop(name, None)
        return HtmlResponse(response.url, response.status, headers, body, flags=["rendered"], encoding="utf-8")

    async def settle(self, wait_for: str | None = None) -> None:
        """Waits until the page has come to rest after an action. Each action has the whole time-out."""
        self._last_answer_at = monotonic()
        self._started = self._last_answer_at - self._traffic.delayed
        await self._wait_until_loaded(wait_for, may_leave=False)

    async def _wait_until_loaded(self, wait_for: str | None, *, may_leave: bool = True) -> str | None:
        """Waits until the page is done. Returns the URL that it has gone to instead, if any."""
        xpath = css2xpath(wait_for) if wait_for else ""
        ready_at = None
        while True:
            if seen := await self.call("__webharvest?.look", wait_for or "", xpath):
                found, idle, location = seen.split(" ", 2)
                location = without_fragment(location)
                moved = may_leave and location.startswith("http") and location not in self._relay.own_urls
                ready_at = (ready_at or monotonic()) if found == "1" or moved else None
                if ready_at and (self._is_done(ready_at, float(idle)) or self._seconds_left <= 0):
                    return location if moved else None
            if self._seconds_left <= 0:
                raise RenderError(
                    self._why_not_done(wait_for), temporary=any(failure.essential for failure in self._traffic.failures)
                )
            await asyncio.sleep(_POLL_SECONDS)

    def _is_done(self, ready_at: float, idle: float) -> bool:
        traffic, now = self._traffic, monotonic()
        if (
            not (traffic.pending or self._open)
            and min(idle, now - max(traffic.active_at, self._last_answer_at)) >= _QUIET_SECONDS
        ):
            return True
        # With its selector there, a page need not wait for a long poll. After an action, a request may bring rows.
        if traffic.pending and (self._render.actions or not self._wait_for):
            return False
        return now - max(traffic.active_at, ready_at) >= _ANIMATION_SECONDS + self._relay.delay

    def _why_not_done(self, wait_for: str | None) -> str:
        traffic = self._traffic
        written = "wait-for" if wait_for == self._wait_for else "the selector"
        what = f'"{wait_for}" did not appear' if wait_for else "the page did not load"
        failures = [*sorted(traffic.failures, key=lambda failure: not failure.essential), *self._unanswered()]
        cause = f"{failures[0].url[:300]} was not loaded: {failures[0].reason}" if failures else f"check {written}"
        return f"{what} in {self._timeout:g} seconds; {cause}"

    def _unanswered(self) -> list[FailedRequest]:
        reason = f"no answer in {self._timeout:g} seconds"
        return [FailedRequest(url, reason, self._relay.is_own(url)) for url in self._traffic.pending]

    def _report_failures(self) -> None:
        """Lists the failed requests in `meta[MISSED]`. Without wait-for, an essential one raises RenderError.

        If the wait-for element has appeared, only the essential ones are listed.
        """
        failures = {
            failure.url: failure for failure in self._traffic.failures if failure.essential or not self._wait_for
        }
        if not self._wait_for:
            failures |= {failure.url: failure for failure in self._unanswered()}
        if not self._wait_for and (
            essential := next((failure for failure in failures.values() if failure.essential), None)
        ):
            raise RenderError(
                f"its script asked for {essential.url[:300]}: {essential.reason}; if the page is whole without that, "
                "name an element of it in wait-for",
                temporary=True,
            )
        reported = list(failures.values())[:_MOST_REPORTED]
        self._request.meta[MISSED] = [(f"not loaded by the browser: {m.reason}", m.url) for m in reported]

    async def call(self, function: str, *arguments: object) -> str | None:
        """The result of a function of renderer.js or rows.js. None while the tab is between two documents."""
        call = f"given => window.{function}(given[0], given[1])"
        try:
            async with asyncio.timeout(max(self._seconds_left, 0) + min(self._timeout, _GRACE_SECONDS)):
                result: str | None = await self.page.evaluate(call, list(arguments))
        except TimeoutError:
            raise RenderError(f"a script has kept the page busy for over {self._timeout:g} seconds") from None
        except Error as error:
            if "navigat" not in error.message:
                raise
            return None
        return result
