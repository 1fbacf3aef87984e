"""Tracks a tab's requests, to tell when its page has loaded and which requests failed."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from scrapy.http import Response

from webharvest.download.body import header
from webharvest.web.media_types import media_type_of

# Times and random numbers, which scripts add to a URL to get past caches.
_NONCE = re.compile(r"\b1\d{9}(?:\d{3})?\b|\b0\.\d{8,}")
# A request that comes more often than this is a poll, which never ends.
_MOST_REPEATS = 2
_CODE_TYPES = ("javascript", "ecmascript", "text/css", "wasm")
_NOT_TO_KEEP = re.compile(r"no-store|no-cache|private|max-age=0\b", re.IGNORECASE)
_CACHE_SECONDS = 600.0
_MAX_CACHE_BYTES = 64 * 2**20


@dataclass(frozen=True, slots=True)
class FailedRequest:
    """A request is `essential` if it went to the page's own site, and may succeed at another try."""

    url: str
    reason: str
    essential: bool = False


class PageTraffic:
    """The requests of one tab. Its length is the number of different ones."""

    def __init__(self) -> None:
        self.failures: list[FailedRequest] = []
        self.pending: list[str] = []
        self.active_at = monotonic()
        # Seconds spent in download delays. They do not count against the page's time-out.
        self.delayed = 0.0
        self._counts: Counter[tuple[str, bytes]] = Counter()

    def __len__(self) -> int:
        return len(self._counts)

    @contextmanager
    def loading(self, url: str, body: bytes, delay: float) -> Iterator[None]:
        key = (_NONCE.sub("", url), body)
        self._counts[key] += 1
        if self._counts[key] > _MOST_REPEATS:
            yield
            return
        self.pending.append(url)
        self.delayed += delay
        self.active_at = monotonic()
        try:
            yield
        finally:
            self.pending.remove(url)
            self.active_at = monotonic()


class CodeCache:
    """The scripts and style sheets that pages share. Data is never kept."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[float, Response]] = {}
        self._bytes = 0

    def get(self, url: str) -> Response | None:
        until, response = self._entries.get(url, (0.0, None))
        return response if monotonic() < until else None

    def offer(self, url: str, response: Response) -> None:
        headers, control = response.headers, header(response, b"Cache-Control") or ""
        is_code = media_type_of(header(response, b"Content-Type")).endswith(_CODE_TYPES)
        is_static = b"ETag" in headers or b"Last-Modified" in headers or "max-age" in control
        varies = (header(response, b"Vary") or "").lower() not in ("", "accept-encoding") or b"Set-Cookie" in headers
        if response.status == 200 and is_code and is_static and not varies and not _NOT_TO_KEEP.search(control):
            self._bytes += len(response.body)
            if self._bytes > _MAX_CACHE_BYTES:
                self._entries, self._bytes = {}, len(response.body)
            # A copy, as Scrapy holds back further downloads while its own responses are alive.
            self._entries[url] = monotonic() + _CACHE_SECONDS, Response(url, headers=headers, body=response.body)
