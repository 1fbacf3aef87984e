"""The rows of the frontier, their keys, and the outlinks of a page."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple, Self

from orjson import Fragment

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store import codec
from webharvest.store.schema import key_of
from webharvest.web.session_ids import without_session_id

# The columns in which `frontier` and `visits` hold an entry.
ENTRY_COLUMNS = ("key", "url", "host", "file", "depth", "source", "context", "seed")


class Urgency(IntEnum):
    NORMAL = 0
    FORCED = 1  # fetch even if not due
    SKIPPED = 2  # keep what is stored, if anything is
    DUE = 3  # forced, and queued at the run's start as an earlier run left it
    RENEWED = 4  # was DUE, until the page before it in its list gave it a new spec
    REREAD = 5  # fetch a second time in this run, as the entries of its list may have shifted


class Entry(NamedTuple):
    """A request's row in the frontier. `source` is the URL of the page that led to it, and is empty for a seed."""

    spec: RequestSpec
    host: str
    file: bool = False
    depth: int = 0
    source: str = ""
    # The key of the seed from which the crawl came here.
    seed: bytes | None = None
    urgency: int = Urgency.NORMAL

    @property
    def key(self) -> bytes:
        return self.spec.key

    @property
    def url(self) -> str:
        return self.spec.url

    def columns(self) -> tuple[Any, ...]:
        """The values for ENTRY_COLUMNS."""
        spec = self.spec
        return spec.key, spec.url, self.host, self.file, self.depth, self.source, spec.encode(), self.seed


def page_key(url: str) -> bytes:
    """The key of a plain GET of a page that is chosen by its URL."""
    return key_of(without_session_id(url))


def file_key(url: str) -> bytes:
    return key_of(f"file\n{without_session_id(url)}")


def request_key(url: str, page: str, body: str) -> bytes:
    """The key of any other request."""
    return key_of(f"page {page}\n{without_session_id(url)}\n{body}")


@dataclass(slots=True)
class Outlinks:
    """All that a page leads to, before scope and depth are applied. It is stored for runs that do not read the page."""

    urls: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    requests: list[RequestSpec] = field(default_factory=list)

    def keys(self) -> list[bytes]:
        return [*map(page_key, self.urls), *map(file_key, self.files), *(spec.key for spec in self.requests)]

    def pack(self) -> bytes:
        specs = [{"key": s.key.hex(), "url": s.url, "context": Fragment(s.encode() or b"{}")} for s in self.requests]
        return codec.pack({"urls": self.urls, "files": self.files, "targets": specs})

    @classmethod
    def unpack(cls, packed: bytes | None) -> Self:
        urls, files, stored = codec.unpack(packed).values() if packed else ([], [], [])
        specs = [RequestSpec.decode(bytes.fromhex(s["key"]), s["url"], codec.to_json(s["context"])) for s in stored]
        return cls(urls, files, specs)
