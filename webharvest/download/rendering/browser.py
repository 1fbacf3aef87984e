"""One Chromium, started by scrapy-playwright when the first page needs it and again if it dies."""

import asyncio
import logging
import os
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import DEFAULT_BROWSER_PROVIDER, Config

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
    """Playwright's driver ends, and takes the browser with it, when this process does, however that ends."""

    def __init__(self, settings: Settings, program: str) -> None:
        self._config = Config.from_settings(settings)
        given = self._config.launch_options
        self._may_leave_sandbox = "chromium_sandbox" not in given
        self._config.launch_options = {
            "executable_path": program,
            "chromium_sandbox": True,
            # Scrapy finishes the pages in hand after a first Ctrl-C.
            **dict.fromkeys(("handle_sigint", "handle_sigterm", "handle_sighup"), False),
            "env": {
                name: value for name, value in os.environ.items() if not name.startswith(("WEBHARVEST", "SCRAPYD"))
            },
            **given,
            "args": [*_SWITCHES, *given.get("args", ())],
        }
        self._provider_class = load_object(settings["PLAYWRIGHT_BROWSER_PROVIDER"] or DEFAULT_BROWSER_PROVIDER)
        self._provider: Any = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()

    async def new_context(self, **options: Any) -> BrowserContext:
        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                await self.close()
                self._provider = self._provider_class(self._config)
                await self._provider.start()
                self._browser = await self._launch()
        return await self._browser.new_context(**options)

    async def close(self) -> None:
        browser, provider, self._browser, self._provider = self._browser, self._provider, None, None
        for part in filter(None, (browser, provider)):
            # A driver that has died fails with a plain Exception.
            with suppress(Exception):
                await asyncio.wait_for(part.close(), _CLOSING_SECONDS)

    async def _launch(self) -> Browser:
        options = self._config.launch_options
        try:
            browser: Browser = await self._provider.launch_browser()
        except Error as error:
            logger.debug("%s", error.message)
            if not (self._may_leave_sandbox and options["chromium_sandbox"]):
                raise BrowserError(f"{options['executable_path']} does not start; -L DEBUG shows why") from None
            options["chromium_sandbox"] = False
            browser = await self._launch()
            logger.warning("Chromium runs without its sandbox, which root and most containers cannot have")
        return browser
