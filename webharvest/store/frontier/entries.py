"""What a run wants to fetch, and what a page leads to."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import orjson

from webharvest.store.schema import key_of

# Only the names that web frameworks reserve: `sid` or `session` may well choose the content.
_SESSION = re.compile(
    r";jsessionid=[^?/]*|(?<=[?&])(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=[^&]*&?",
    re.IGNORECASE,
)

# In the context of an entry with carried fields: the key, in hex, of the page that carried them.
CARRIER = "carrier"


class Urgency(IntEnum):
    NORMAL = 0
    FORCED = 1  # fetch even if not due
    SKIPPED = 2  # keep what is stored, if anything is
    DUE = 3  # forced, and queued at the run's start as an earlier run left it
    RENEWED = 4  # was DUE, until the page before it in its list gave it a new context


class Entry(NamedTuple):
    """A row of the frontier."""

    key: bytes
    url: str
    host: str
    file: bool
    depth: int
    source: str
    context: bytes | None = None
    urgency: int = Urgency.NORMAL


def is_onward(context: bytes | None) -> bool:
    """Whether an entry is reached from another page of its list."""
    return context is not None and b'"paging":true' in context and "paging" in orjson.loads(context)


def page_key(url: str) -> bytes:
    """The key of a plain GET of a page that is chosen by its URL."""
    return key_of(_without_session(url))


def file_key(url: str) -> bytes:
    return key_of(f"file\n{_without_session(url)}")


def request_key(url: str, page: str, body: str) -> bytes:
    """The key of any other request."""
    return key_of(f"page {page}\n{_without_session(url)}\n{body}")


def _without_session(url: str) -> str:
    return _SESSION.sub("", url).rstrip("?&") if "=" in url and _SESSION.search(url) else url


@dataclass(slots=True)
class Trail:
    """Everything that a page leads to, before scope and depth have their say. An unchanged page replays it."""

    urls: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # Any other request: {"key": its entry's key in hex, "url": ..., "context": {...}}.
    targets: list[dict[str, Any]] = field(default_factory=list)

    def keys(self) -> list[bytes]:
        others = (bytes.fromhex(target["key"]) for target in self.targets)
        return [*map(page_key, self.urls), *map(file_key, self.files), *others]
