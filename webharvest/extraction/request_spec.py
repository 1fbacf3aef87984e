"""The one description of a request, from the rule that asks for it to the store, and its stored form."""

from typing import Any, Self

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace


class FollowState(Struct, frozen=True, omit_defaults=True):
    """What extraction passes from a page to the page that it leads to."""

    fields: dict[str, list[Any]] = field(default_factory=dict)  # inherited: each one's type, then its values
    posted: str = ""  # what tells a POST from the others to its URL
    counters: dict[str, int] = field(default_factory=dict)
    # The rest is for the next page of a list. How much of its `max` each <follow> has used, by the follow's index.
    used: dict[str, int] = field(default_factory=dict)
    seen: tuple[str, ...] = ()  # digests of some earlier pages of the list, the page before last
    # How many pages came before, and how many of the last gave nothing new.
    pages: int = 0
    empty: int = 0
    # A digest of the rows of the page before, and how many pages in a row have had them.
    alike: tuple[str, int] | None = None
    sitemap: bool = False  # whether a sitemap index or robots.txt says that the page is a sitemap
    branch: bool = False  # whether the link leads to another list, such as a category, and not to a further page


NO_STATE = FollowState()


class CustomRequest(Struct, frozen=True, omit_defaults=True):
    """The parts of a request that a spider subclass made. The callbacks are names of the spider's methods."""

    callback: str | None = None
    errback: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    cb_kwargs: dict[str, Any] = field(default_factory=dict)


class RequestSpec(Struct, frozen=True, omit_defaults=True):
    """A request that a template or a spider asks for. Extraction fills in the fields up to `lastmod`."""

    url: str = ""
    page: str | None = None  # the <page> that reads the response; None chooses it by URL
    # A body makes the request a POST. It is sent as UTF-8, so a form's body is already percent-encoded.
    body: str | None = None
    content_type: str | None = None
    state: FollowState = NO_STATE
    paging: bool = False  # whether it leads to another page of the same list
    # stop="known": the request is skipped if the page that asks for it holds nothing new.
    stop_known: bool = False
    # Whether a sitemap or feed that was a seed named it. It is then a seed too, and adds no depth.
    as_seed: bool = field(default=False, name="seed")
    lastmod: float | None = None  # the time of the last change, as a sitemap or feed gives it
    key: bytes = b""  # the same for all requests that the crawl counts as one
    method: str | None = None  # None is GET, or POST if there is a body
    custom: CustomRequest | None = field(default=None, name="request")
    fields_from: str = field(default="", name="carrier")  # the hex key of the page that passed the fields
    refused: str | None = None  # why the request is not sent, for errors.tsv
    template: str | None = None  # the template that reads the response, unless it is the one that owns the host
    redirected: bool = field(default=False, name="moved")  # whether it is the end of a redirect

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        return replace(self, **changes)

    def encode(self) -> bytes | None:
        """All but URL and key as JSON, the same for equal specs. None for a plain GET."""
        bare = replace(self, url="", key=b"", state=NO_STATE if self.state == NO_STATE else self.state)
        return None if bare == _PLAIN else _encode(bare)

    @staticmethod
    def decode(key: bytes, url: str, encoded: bytes | None) -> "RequestSpec":
        """The reverse of `encode`."""
        return replace(_decode(encoded), url=url, key=key) if encoded else RequestSpec(url, key=key)

    def extraction_input(self, *, with_seen: bool) -> list[Any]:
        """The parts that can change what is extracted from a response, as plain values for a fingerprint."""
        state = msgspec.json.decode(_encode(self.state if with_seen else replace(self.state, seen=())))
        custom = self.custom and msgspec.structs.asdict(self.custom)
        return [state, custom and (custom if any(custom.values()) else {})]


_PLAIN = RequestSpec()
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(RequestSpec).decode
