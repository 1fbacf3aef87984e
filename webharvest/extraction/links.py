"""A page's links and frames."""

from collections.abc import Sequence

from turbohtml import Element

from webharvest.extraction.document import Document
from webharvest.extraction.text import text_of
from webharvest.items import Link


def links_of(document: Document, regions: Sequence[Element] | None = None) -> list[Link]:
    return [
        {"url": url, "text": text_of(a), "rel": a.attr("rel") or ""}
        for root in ([document.tree] if regions is None else regions)
        for a in root.iter_elements(("a", "area"), include_self=True)
        if (href := a.attr("href")) is not None and (url := document.resolve(href))
    ]


def frame_urls(document: Document) -> list[str]:
    frames = document.tree.select("frame[src], iframe[src]")
    return [url for frame in frames if (url := document.resolve(frame.attr("src") or ""))]
