"""What extraction hands to the crawler."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from webharvest.items import Image, Link, Record

if TYPE_CHECKING:
    from webharvest.extraction.follow.multipage import Article


@dataclass(frozen=True, slots=True)
class Target:
    """A request that a template rule asks for. All of it survives a round trip through JSON."""

    url: str
    # The <page> that reads the answer; None chooses it by URL, as for a seed.
    page: str | None = None
    # A body makes the request a POST. It is sent as UTF-8, so a form's is already percent-encoded.
    body: str | None = None
    content_type: str | None = None
    # Carried fields, counters and the like. Only extraction reads it.
    state: dict[str, Any] | None = None
    # Leads to the next page of the same list.
    paging: bool = False
    # stop="known": not worth a request once this page holds nothing new.
    stop_known: bool = False
    # Named by a sitemap or feed that was a seed: it is a seed too, and costs no hop.
    seed: bool = False
    # A sitemap's or feed's claim of the last change, as Unix time.
    lastmod: float | None = None


@dataclass(slots=True)
class Extraction:
    """All that a template takes from one response.

    The texts of title, links and images are raw, for the white space pipeline. Records are final.
    """

    title: str = ""
    links: list[Link] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    # From a bare <follow/>: distinct, without fragments, and not yet checked against the scope.
    urls: list[str] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    # To download: distinct, without fragments.
    image_urls: list[str] = field(default_factory=list)
    document_urls: list[str] = field(default_factory=list)
    # The next part of the same article. Its extraction, given this one as `earlier`, yields the records.
    continuation: Target | None = None
    # Reasons for errors.tsv, each with its field and value.
    problems: list[str] = field(default_factory=list)
    # While there is a continuation: what the parts so far have given. Only extraction reads it.
    article: "Article | None" = None
