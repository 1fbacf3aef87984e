"""The pages that a sitemap or a feed names, and the sitemaps that an index or robots.txt names."""

import re
from datetime import UTC

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.xml_tree import XmlElement
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.request_spec import NO_STATE, FollowState, RequestSpec
from webharvest.values.dates import to_datetime
from webharvest.web.urls import origin_of, resolve, without_fragment

_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "RDF": "item", "feed": "entry"}
_DATES = ("lastmod", "updated", "modified", "pubDate", "{*}date", "published")
_ROBOTS = "/robots.txt"
_SITEMAP = FollowState(sitemap=True)
_SITEMAP_LINE = re.compile(r"^[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", re.IGNORECASE | re.MULTILINE)
_URL_LINE = re.compile(r"\s*https?://", re.IGNORECASE)


def is_listing(document: Document, state: FollowState) -> bool:
    return listed_pages(Evaluator(document), state) is not None


def robots_request(url: str) -> RequestSpec:
    """The request for the robots.txt of the URL's site, to read its `Sitemap:` lines."""
    return RequestSpec(origin_of(url) + _ROBOTS, as_seed=True, state=_SITEMAP)


def listed_pages(evaluator: Evaluator, state: FollowState) -> list[RequestSpec] | None:
    """The requests for what the document lists. None if it is no such list."""
    document = evaluator.document
    root = evaluator.xml.tag.rpartition("}")[2] if document.kind == "xml" else ""
    if root in _ENTRIES:
        found = [
            (next(matches.addresses(entry, document), None) or _permalink(entry) or "", _lastmod(entry))
            for entry in evaluator.xml.iter(_ENTRIES[root])
        ]
        return _requests(evaluator, found, _SITEMAP if root == "sitemapindex" else NO_STATE)
    if document.url == origin_of(document.url) + _ROBOTS:
        found = [(resolve(url, document.url) or url, None) for url in _SITEMAP_LINE.findall(document.source)]
        if not found:
            evaluator.report("robots.txt names no sitemap; give the sitemap's URL as a seed")
        return _requests(evaluator, found, _SITEMAP)
    if (state.sitemap or "sitemap" in document.url.lower()) and _URL_LINE.match(document.source):
        lines = filter(None, map(str.strip, document.source.splitlines()))
        return _requests(evaluator, [(resolve(line) or line, None) for line in lines], NO_STATE)
    return None


def _requests(evaluator: Evaluator, found: list[tuple[str, float | None]], state: FollowState) -> list[RequestSpec]:
    schemes = ("http:", "https:", "file:") if evaluator.document.url.startswith("file:") else ("http:", "https:")
    specs: dict[str, RequestSpec] = {}
    unusable = [url for url, _ in found if not url.startswith(schemes)]
    if unusable:
        evaluator.report(f'{len(unusable):,} of its entries have no http or https address, as in "{clip(unusable[0])}"')
    for url, lastmod in found:
        if (url := without_fragment(url)).startswith(schemes):
            specs.setdefault(url, RequestSpec(url, as_seed=True, lastmod=lastmod, state=state))
    return list(specs.values())


def _permalink(entry: XmlElement) -> str | None:
    guid = entry.find("guid")
    return (guid.text or "").strip() if guid is not None and guid.get("isPermaLink") != "false" else None


def _lastmod(entry: XmlElement) -> float | None:
    written = next(filter(None, map(entry.findtext, _DATES)), None)
    try:
        moment = to_datetime(written or "")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
