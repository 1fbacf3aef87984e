"""What spiders yield. All of them work with itemadapter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict

from webharvest.values.estimates import Estimate

Whitespace = Literal["collapse", "remove", "keep"]
FieldWhitespace = Literal["collapse", "remove", "keep", "lines"]


class Link(TypedDict):
    url: str
    text: str
    rel: str


class Image(TypedDict):
    url: str
    alt: str
    parent_text: str
    caption: str
    caption_source: str
    width: int | None  # as the page declares it; exports give the size of a downloaded file
    height: int | None
    src: str  # the attribute as written, for the image_and_text format


@dataclass(slots=True)
class Page:
    """One item for the page with its links and images: an item per link would cost more than the crawl."""

    url: str
    status: int
    title: str
    fetched_at: str
    links: list[Link] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)


class Record(dict[str, Any]):
    """One row of the table `kind`: `page_url`, then the template's fields with typed values.

    `key` identifies the row across pages and runs, in a form that people can read. A `file` field holds None
    beside its `<name>_url`; exports fill in the stored path. `raw_fields` names the texts that the white space
    pipeline must tidy, each with the field's own mode if it has one. `estimates` names the dates that were read with
    the time of the fetch; the store keeps an earlier date that agrees with one.
    """

    __slots__ = ("equal_key", "estimates", "key", "kind", "raw_fields")

    def __init__(
        self,
        kind: str,
        key: str,
        values: dict[str, Any],
        raw_fields: Mapping[str, FieldWhitespace | None] | None = None,
    ) -> None:
        super().__init__(values)
        self.kind = kind
        self.key = key
        self.raw_fields = raw_fields or {}
        self.estimates: dict[str, Estimate] | None = None
        # For a row with neither key nor link: its key, without the number that equal rows get.
        self.equal_key: str | None = None


@dataclass(slots=True)
class File:
    """A stored download. `path` is relative to the output folder, or a URI in a remote FILES_STORE."""

    url: str
    path: str
    sha256: str
    bytes: int
    media_type: str
    name: str
    width: int | None = None
    height: int | None = None


class Problem(NamedTuple):
    """A row of errors.tsv."""

    url: str
    page_url: str
    reason: str
