"""One Chromium, which starts when the first page needs it, and again if it dies."""

import asyncio
import logging
import os
import threading
from collections.abc import Coroutine
from contextlib import closing, suppress
from typing import Any, TypeVar

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright
from scrapy.settings import Settings

from webharvest.download.rendering.setup import SANDBOX_REMEDY, BrowserError, uses_sandbox

T = TypeVar("T")

logger = logging.getLogger(__name__)

_SWITCHES = (
    # No name resolves and no packet leaves, except to a tab's own proxy.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # The only certificate that it ever sees is that proxy's. The downloader checks the real ones.
    "--ignore-certificate-errors",
    "--disable-remote-fonts",
    "--disable-gpu",
)
_CLOSING_SECONDS = 10


class Chromium:
    """All use of Playwright goes through `run`, because Scrapy's event loop on Windows cannot start a process.

    Playwright's driver ends when this process does, even after a kill, and takes the browser with it.
    """

    def __init__(self, settings: Settings, program: str) -> None:
        given = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        self._options = {
            "executable_path": program,
            "chromium_sandbox": uses_sandbox(settings),
            # Scrapy finishes the pages in hand after a first Ctrl-C.
            **dict.fromkeys(("handle_sigint", "handle_sigterm", "handle_sighup"), False),
            "env": {name: text for name, text in os.environ.items() if not name.startswith(("WEBHARVEST", "SCRAPYD"))},
            **given,
            "args": [*_SWITCHES, *given.get("args", ())],
        }
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._loop = _start_loop()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Awaits a coroutine that uses the browser, in the browser's thread."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    async def close(self) -> None:
        await self.run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def new_context(self, **options: Any) -> BrowserContext:
        """Takes the options of Playwright's `new_context`. Raises BrowserError if the browser does not start."""
        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                await self._stop()
                self._driver = await async_playwright().start()
                self._browser = await self._launch(self._driver)
        return await self._browser.new_context(**options)

    async def _stop(self) -> None:
        browser, driver, self._browser, self._driver = self._browser, self._driver, None, None
        for stop in filter(None, (browser.close if browser else None, driver.stop if driver else None)):
            # A driver that has died fails with a plain Exception.
            with suppress(Exception):
                await asyncio.wait_for(stop(), _CLOSING_SECONDS)

    async def _launch(self, driver: Playwright) -> Browser:
        try:
            return await driver.chromium.launch(**self._options)
        except Error as error:
            logger.debug("%s", error.message)
            no_sandbox = self._options["chromium_sandbox"] and "sandbox" in error.message.lower()
            cause = f"its sandbox cannot run here; {SANDBOX_REMEDY}" if no_sandbox else "-L DEBUG shows why"
            raise BrowserError(f"{self._options['executable_path']} does not start; {cause}") from None


def _start_loop() -> asyncio.AbstractEventLoop:
    """An event loop that can start processes, running in a thread of its own."""
    # Only Windows has the first, and there the second cannot start processes.
    loop: asyncio.AbstractEventLoop = getattr(asyncio, "ProactorEventLoop", asyncio.SelectorEventLoop)()

    def run() -> None:
        with closing(loop):
            loop.run_forever()

    threading.Thread(target=run, name="browser", daemon=True).start()
    return loop
