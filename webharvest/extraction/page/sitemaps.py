"""The pages that a sitemap, a sitemap index or a feed names."""

from datetime import UTC

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.xml_tree import XmlElement
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.extraction.request_spec import RequestSpec
from webharvest.values.dates import to_datetime
from webharvest.web.urls import without_fragment

_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "RDF": "item", "feed": "entry"}
_DATES = ("lastmod", "updated", "modified", "pubDate", "{*}date", "published")


def is_listing(document: Document) -> bool:
    return listed_pages(Evaluator(document)) is not None


def listed_pages(evaluator: Evaluator) -> list[RequestSpec] | None:
    """None if the document is no such list."""
    if evaluator.document.kind != "xml":
        return None
    if (entry_tag := _ENTRIES.get(evaluator.xml.tag.rpartition("}")[2])) is None:
        return None
    schemes = ("http:", "https:", "file:") if evaluator.document.url.startswith("file:") else ("http:", "https:")
    specs: dict[str, RequestSpec] = {}
    for entry in evaluator.xml.iter(entry_tag):
        url = next(matches.addresses(entry, evaluator.document), None) or _permalink(entry)
        if url and (url := without_fragment(url)).startswith(schemes):
            specs.setdefault(url, RequestSpec(url, as_seed=True, lastmod=_lastmod(entry)))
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
