"""One Chromium, which starts when the first page needs it, and again if it dies."""

import asyncio
import logging
import os
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright
from scrapy.settings import Settings

from webharvest.download.rendering.setup import BrowserError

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
    """Playwright's driver ends when this process does, even after a kill, and takes the browser with it."""

    def __init__(self, settings: Settings, program: str) -> None:
        given = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        self._may_leave_sandbox = "chromium_sandbox" not in given
        self._options = {
            "executable_path": program,
            "chromium_sandbox": True,
            # Scrapy finishes the pages in hand after a first Ctrl-C.
            **dict.fromkeys(("handle_sigint", "handle_sigterm", "handle_sighup"), False),
            "env": {name: text for name, text in os.environ.items() if not name.startswith(("WEBHARVEST", "SCRAPYD"))},
            **given,
            "args": [*_SWITCHES, *given.get("args", ())],
        }
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()

    async def new_context(self, **options: Any) -> BrowserContext:
        """Takes the options of Playwright's `new_context`. Raises BrowserError if the browser does not start."""
        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                await self.close()
                self._driver = await async_playwright().start()
                self._browser = await self._launch(self._driver)
        return await self._browser.new_context(**options)

    async def close(self) -> None:
        browser, driver, self._browser, self._driver = self._browser, self._driver, None, None
        for stop in filter(None, (browser.close if browser else None, driver.stop if driver else None)):
            # A driver that has died fails with a plain Exception.
            with suppress(Exception):
                await asyncio.wait_for(stop(), _CLOSING_SECONDS)

    async def _launch(self, driver: Playwright) -> Browser:
        options = self._options
        try:
            browser = await driver.chromium.launch(**options)
        except Error as error:
            logger.debug("%s", error.message)
            if not (self._may_leave_sandbox and options["chromium_sandbox"]):
                raise BrowserError(f"{options['executable_path']} does not start; -L DEBUG shows why") from None
            options["chromium_sandbox"] = False
            browser = await self._launch(driver)
            logger.warning("Chromium runs without its sandbox, which root and most containers cannot have")
        return browser
