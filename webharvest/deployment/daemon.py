"""Scrapyd's application, as deploy/scrapyd.conf names it: never without a password, and with none in its log."""

import os
import sys
from typing import Any

from scrapyd import app
from twisted.logger import LogEvent, globalLogPublisher

from webharvest.crawl.logs import redact


def application(config: Any) -> Any:
    # Even on loopback, any page open in a browser on this machine could upload an egg.
    if not all(os.environ.get(f"SCRAPYD_{name.upper()}") or config.get(name, "") for name in ("username", "password")):
        sys.exit("Error: whoever can reach Scrapyd can run code on it; set SCRAPYD_USERNAME and SCRAPYD_PASSWORD")
    # Observers share each event, and this one comes before the one that writes the log.
    globalLogPublisher.addObserver(_redact_arguments)  # type: ignore[arg-type]
    return app.application(config)


def _redact_arguments(event: LogEvent) -> None:
    if isinstance(arguments := event.get("args"), list):
        event["args"] = [redact(str(argument)) for argument in arguments]
