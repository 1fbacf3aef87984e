"""`scrapy workbench`: a local web page on which a template is written by pointing and typing."""

import argparse
import asyncio
import signal
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from webharvest.cli.command import QUIET, SpiderCommand

if TYPE_CHECKING:
    from webharvest.ui.workbench.api import Workbench


class Command(SpiderCommand):
    usage = "[options] [NAME] [URL_OR_FILE]"
    summary = "Write a template in the browser, by clicking on a page"
    # A page's failures are shown in the browser.
    default_settings = QUIET

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--port", type=int, default=0, help="the port on 127.0.0.1; any free one by default")
        parser.add_argument("--no-browser", action="store_true", help="only print the address")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.ui.workbench.api import Workbench

        if len(args) == 1 and ("://" in args[0] or args[0].lower().endswith((".html", ".htm"))):
            args = ["", *args]
        if len(args) > 2:
            raise UsageError
        name, address = [*args, "", ""][:2]
        assert self.settings is not None
        workbench = Workbench(name.removeprefix("templates/").removesuffix(".xml"), address or None, self.settings)
        # A shell starts background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            asyncio.run(_serve(workbench, opts))


async def _serve(workbench: "Workbench", opts: argparse.Namespace) -> None:
    import webbrowser

    from webharvest.ui.workbench.server import serving

    async with serving(workbench, opts.port) as access:
        print(f"The workbench is at {access.url}\nPress Ctrl-C to stop it.", flush=True)
        if not opts.no_browser:
            # Some browsers' commands return only when their window closes.
            threading.Thread(target=webbrowser.open, args=[access.ticket_url], daemon=True).start()
        await asyncio.Event().wait()
