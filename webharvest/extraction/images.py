"""A page's images."""

from collections.abc import Sequence

from turbohtml import Element

from webharvest.extraction.document import Document
from webharvest.extraction.text import text_of
from webharvest.items import Image
from webharvest.template.model import ImageFilter

_ALL = ImageFilter()


def images_of(
    document: Document, regions: Sequence[Element] | None = None, image_filter: ImageFilter = _ALL
) -> list[Image]:
    return [
        {
            "url": url,
            "alt": i.attr("alt") or "",
            "parent_text": text_of(i.parent or i),
            "caption": "",
            "src": i.attr("src") or "",
        }
        for root in ([document.tree] if regions is None else regions)
        for i in root.iter_elements("img", include_self=True)
        if (url := image_source(i, document))
    ]


def image_source(element: Element, document: Document) -> str | None:
    written = element.attr("data-src") or element.attr("src")
    return document.resolve(written) if written else None


def wishes_of(document: Document, x_robots_tag: str = "") -> list[str]:
    said = " ".join([x_robots_tag, *(m.attr("content") or "" for m in document.tree.select("meta[name=robots i]"))])
    words = said.lower().replace(",", " ").split()
    return [wish for wish in ("noai", "noimageai") if wish in words]
