"""A page's links and frames."""

from collections.abc import Sequence

from turbohtml import Element

from webharvest.extraction.document import Document
from webharvest.extraction.text import text_of
from webharvest.items import Link


def links_of(document: Document, regions: Sequence[Element] | None = None) -> list[Link]:
    """`document.links` in the regions, or in the whole page, with raw texts.

    As in a browser, an `href` that is no URL is listed as written.
    """
    resolve = document.resolve
    # A lone tag name is looked up in an index, while a list of selectors is matched against every element.
    selector = "a, area" if document.select("area") else "a"
    return [
        {"url": resolve(href) or href, "text": text_of(anchor), "rel": anchor.attr("rel") or ""}
        for anchor in document.select(selector, regions)
        if (href := anchor.attr("href")) is not None
    ]


def frame_urls(document: Document) -> list[str]:
    """The distinct pages that the page's frames, and then its inline frames, load from elsewhere."""
    sources = (frame.attr("src") or "" for tag in ("frame", "iframe") for frame in document.select(tag))
    found = (document.resolve(source) for source in sources if source.strip())
    return list(dict.fromkeys(url for url in found if url and url.startswith(("http:", "https:", "file:"))))
