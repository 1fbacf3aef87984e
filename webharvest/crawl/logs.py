"""Keeps secrets and bulk out of the log."""

import logging
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from scrapy import LogRootFormatter
from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter, LogFormatterResult

_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
_TOKEN = re.compile(r"(?i)([?&;](?:\w*[_-])?(?:token|secret|password|passwd|pwd|apikey|key|signature)=)[^&\s'\">]+")
# Hiding "1" or "en" wherever it occurs would garble the log and protect nothing.
_SHORTEST_SECRET = 4
_secrets: set[str] = set()


def hide(secrets: Iterable[str]) -> None:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            _secrets.update((secret, quote(secret, safe=""), quote_plus(secret)))


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return _TOKEN.sub(r"\1***", _USERINFO.sub("***@", text))


class RedactingFormatter(LogRootFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class QuietLogFormatter(LogFormatter):
    """Builds no debugging record for each page unless it will be shown."""

    verbose = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "QuietLogFormatter":
        formatter = cls()
        formatter.verbose = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        return formatter

    def crawled(self, *args: Any, **kwargs: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().crawled(*args, **kwargs) if self.verbose else None

    def scraped(self, *args: Any, **kwargs: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().scraped(*args, **kwargs) if self.verbose else None
