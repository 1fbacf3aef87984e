"""A page's links and frames."""

from collections.abc import Sequence

from propcache.api import cached_property

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import text_of
from webharvest.items import Link
from webharvest.web import dom
from webharvest.web.dom import Element
from webharvest.web.urls import FETCHABLE

_MAX_DEPTH = 512


def links_of(document: Document, regions: Sequence[Element] | None = None) -> list[Link]:
    """`document.links` in the regions, or in the whole page, with raw texts.

    As in a browser, an `href` that is no URL is listed as written.
    """
    resolve, lost = document.resolve, _LostTexts(document)
    # A lone tag name is looked up in an index, while a list of selectors is matched against every element.
    selector = "a, area" if document.select("area") else "a"
    return [
        {"url": resolve(href) or href, "text": text_of(anchor) or lost.text(anchor), "rel": anchor.attr("rel") or ""}
        for anchor in document.select(selector, regions)
        if (href := anchor.attr("href")) is not None
    ]


def frame_urls(document: Document) -> list[str]:
    """The distinct pages that the page's frames, and then its inline frames, load from elsewhere."""
    sources = (frame.attr("src") or "" for tag in ("frame", "iframe") for frame in document.select(tag))
    found = (document.resolve(source) for source in sources if source.strip())
    return list(dict.fromkeys(url for url in found if url and url.startswith(FETCHABLE)))


class _LostTexts:
    """The parser leaves an element empty past its depth limit, which old pages reach with unclosed <font> tags.

    A browser still puts a link's text inside the link, so there the text is taken from the source.
    """

    def __init__(self, document: Document) -> None:
        self._document = document

    def text(self, anchor: Element) -> str:
        if len(anchor) or len(list(anchor.ancestors)) < _MAX_DEPTH:
            return ""
        return text_of(dom.parse_fragment(self._markup.get(anchor, "")))

    @cached_property
    def _markup(self) -> dict[Element, str]:
        source = self._document.source.replace("\r\n", "\n")
        located = dom.parse(source, source_locations=True).select("a")
        return {
            anchor: source[tags.start_tag.end_offset : tags.end_tag.start_offset]
            for anchor, twin in zip(self._document.tree.select("a"), located, strict=False)
            if (tags := twin.source_location) and tags.end_tag
        }
