"""The key under which the store knows a record. It holds within one site, so two sites can use the same ids.

It has two parts: a digest of the record's kind and its own key, and then a digest of its site.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from webharvest.store.plan import Root
from webharvest.store.schema import key_of
from webharvest.web.urls import origin_of

SITE_BYTES = 8

# An id in one of these forms is meant to be the same in every feed that has the entry.
_GLOBAL_ID = re.compile(r"(?:https?|tag|urn):|[0-9a-f]{8}-?(?:[0-9a-f]{4}-?){3}[0-9a-f]{12}$", re.IGNORECASE)


def site_name(url: str, roots: Sequence[Root] = ()) -> str:
    """The host and port of a page, without `www.`, so that http and https with or without it are one site.

    Saved pages are one site, with an empty name, unless the run has several folders of them.
    """
    if url.startswith("file:"):
        return min((root.url for root in roots if url.startswith(root.url)), default="") if len(roots) > 1 else ""
    return origin_of(url).partition("://")[2].removeprefix("www.")


@lru_cache(maxsize=1024)
def site_part(site: str) -> bytes:
    return key_of(site)[:SITE_BYTES]


def record_key(kind: str, key: str, site: str, feed: bytes | None = None) -> bytes:
    """`feed` is the key of the feed that has the record. An id such as 101 holds only within its feed."""
    return key_of(f"{kind}\n{key}") + site_part(feed.hex() if feed and not _GLOBAL_ID.match(key) else site)


def with_site_of(kind: str, key: str, other: bytes) -> bytes:
    """The key of a record on the same site as the record with the key `other`."""
    return record_key(kind, key, "")[:-SITE_BYTES] + other[-SITE_BYTES:]


def without_site(key: bytes) -> bytes:
    return key[:-SITE_BYTES]
