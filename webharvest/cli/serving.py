"""What the commands that run a local web page share."""

import argparse
import asyncio
import signal
import threading
from contextlib import AbstractAsyncContextManager, suppress
from typing import TYPE_CHECKING

from webharvest.cli.command import QUIET, SpiderCommand

if TYPE_CHECKING:
    from webharvest.ui.access import Access


class ServerCommand(SpiderCommand):
    # Failures are shown in the browser.
    default_settings = QUIET

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--port", type=int, default=0, help="the port on 127.0.0.1; any free one by default")
        parser.add_argument("--no-browser", action="store_true", help="only print the address")

    def serve(self, server: "AbstractAsyncContextManager[Access]", opts: argparse.Namespace) -> None:
        """Runs the server until Ctrl-C."""
        # A shell starts background jobs with SIGINT ignored.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            asyncio.run(_serve(server, opts))


async def _serve(server: "AbstractAsyncContextManager[Access]", opts: argparse.Namespace) -> None:
    import webbrowser

    async with server as access:
        print(f"The {access.name} is at {access.url}\nPress Ctrl-C to stop it.", flush=True)
        if not opts.no_browser:
            # Some browsers' commands return only when their window closes.
            threading.Thread(target=webbrowser.open, args=[access.ticket_url], daemon=True).start()
        await asyncio.Event().wait()
