"""What a worker takes from the store, and what it returns."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from webharvest.items import File, Problem
from webharvest.store.archive.page import KeptPage
from webharvest.store.frontier.entries import Entry
from webharvest.values.estimates import Estimate


class Known(NamedTuple):
    """The results that an earlier visit left."""

    run: int
    checked_run: int | None
    checked_at: float | None
    due_at: float | None
    fingerprint: bytes | None
    etag: str | None
    last_modified: str | None
    outlinks: bytes | None  # packed
    path: str | None
    size: int | None
    # Why the last attempt failed, if it did.
    error: str | None
    outline: bytes | None = None  # JSON


class Lease(NamedTuple):
    """An entry that one worker holds, with its earlier results."""

    id: int
    entry: Entry
    known: Known | None
    # If the last attempt left no results: when the next is due, and why it failed.
    retry_at: float | None = None
    error: str | None = None


class ItemRow(NamedTuple):
    """A record or other item, ready for the `items` table."""

    kind: str
    key: bytes
    label: bytes
    data: bytes
    equal_key: bytes | None = None


class SeedRedirect(NamedTuple):
    """Where a seed has led. It widens the template's scope, as a seed does."""

    template: str
    url: str
    # Whether the address has passed the address check and answered. The target of a refresh has not.
    answered: bool


class Result(Enum):
    FETCHED = auto()
    UNCHANGED = auto()  # HTTP 304
    KEPT = auto()  # not requested
    GONE = auto()
    FAILED = auto()
    UNREACHABLE = auto()  # failed, and worth another try if the run is resumed


@dataclass(slots=True)
class Outcome:
    """All that one entry yielded. It is committed whole or not at all."""

    entry: Entry
    known: Known | None
    rule: str = ""
    fingerprint: bytes | None = None
    result: Result = Result.FETCHED
    checked_at: float | None = None
    error: str | None = None
    # As in the table `visits`.
    blocked: int = 0
    outline: bytes | None = None
    body_id: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    pages: list[bytes] = field(default_factory=list)  # each a Page, as JSON
    # `pages` and the Outlinks, packed. Packing happens outside the transaction, which workers take in turns.
    contents: tuple[bytes, bytes] | None = None
    rows: list[ItemRow] = field(default_factory=list)
    # For the rows that have estimated dates, by their place in `rows`.
    estimates: dict[int, dict[str, Estimate]] = field(default_factory=dict)
    file: File | None = None
    problems: list[Problem] = field(default_factory=list)


@dataclass(slots=True)
class Batch:
    """One transaction's worth of work."""

    # A lease's outcome, then that of the page that it redirected to, if it did.
    outcomes: list[tuple[Lease, Outcome, Outcome | None]] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    seed_redirects: list[SeedRedirect] = field(default_factory=list)
    extra_fields: dict[tuple[str, str], None] = field(default_factory=dict)
    requests: int = 0
    responses: list[KeptPage] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Progress:
    queued: int = 0
    pages: int = 0
    files: int = 0
    errors: int = 0
    unchanged: int = 0
    requests: int = 0
