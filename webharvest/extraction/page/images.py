"""A page's images, with the text that describes them."""

import re
from collections.abc import Iterator, Sequence

from webharvest.extraction.page.captions import Captions, first_element
from webharvest.extraction.page.context_text import ContextTexts
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.image_urls import best_url, candidates, is_placeholder
from webharvest.items import Image
from webharvest.template.model import ImageFilter
from webharvest.web.dom import Element
from webharvest.web.session_ids import without_session_id

PARENT_TEXT_LIMIT = 2000

_EVERY_IMAGE = ImageFilter()
_MANY_IMAGES = 200
_ICON_PIXELS = 48
_ICON_WORD = re.compile(
    r"(?<![a-z])(?:favicons?|icons?|ico|emojis?|emoticons?|smil(?:ey|ie)s?|sprites?|spacer)(?![a-z])"
)
_PIXELS = re.compile(r"\s*(\d{1,9})(?:\.\d*)?\s*(?:px)?\s*", re.ASCII | re.IGNORECASE)
_WISHES = ("noai", "noimageai")


def images_of(
    document: Document, regions: Sequence[Element] | None = None, image_filter: ImageFilter = _EVERY_IMAGE
) -> list[Image]:
    """`document.images` in the regions, or in the whole page, with raw texts. One that has no source is left out."""
    elements = document.select("img", regions)
    if not elements:
        return []
    urls = {element: image_source(element, document) for element in elements}
    _merge_noscript_copies(urls, document)
    if image_filter != _EVERY_IMAGE:
        urls = {element: url for element, url in urls.items() if url and _passes(element, url, image_filter)}
    contexts = ContextTexts(document.tree)
    if len(urls) > _MANY_IMAGES:
        contexts.holding(document.tree)  # one reading of the whole page then serves them all
    captions = Captions(document, contexts)
    return [
        {
            "url": url,
            "alt": element.attr("alt") or "",
            "parent_text": contexts.excerpt(parent, PARENT_TEXT_LIMIT, around=element),
            "caption": caption,
            "caption_source": source,
            "width": _declared(element, "width"),
            "height": _declared(element, "height"),
            "src": without_session_id(element.attr("src") or ""),
        }
        for element, url in urls.items()
        if url and (parent := element.parent)
        for caption, source in [captions.of(element, parent)]
    ]


def image_source(element: Element, document: Document) -> str | None:
    """The URL of the real and largest file behind an <img>, or None if it names none."""
    address = best_url(element, _in_picture(element))
    return document.resolve(address) if address.strip() else None


def wishes_of(document: Document, x_robots_tag: str = "") -> list[str]:
    """Which of `noai` and `noimageai` the page asks for, in <meta name="robots"> or its X-Robots-Tag header."""
    said = [meta.attr("content") or "" for meta in document.select("meta[name=robots i]")]
    words = re.findall(r"[\w-]+", " ".join([x_robots_tag, *said]).lower())
    return [wish for wish in _WISHES if wish in words]


def _in_picture(image: Element) -> bool:
    return isinstance(parent := image.parent, Element) and parent.tag == "picture"


def _merge_noscript_copies(urls: dict[Element, str | None], document: Document) -> None:
    """Drop each image in a <noscript> that repeats one outside, which takes its URL if it has only a placeholder."""
    inside = set(document.tree.select("noscript img"))
    fallbacks = {image: noscript for image in urls if image in inside and (noscript := image.closest("noscript"))}
    if not fallbacks:
        return
    shown = {url for image in urls if image not in fallbacks for url in _candidate_urls(image, document)}
    seen = set()
    for fallback, noscript in fallbacks.items():
        if not shown.isdisjoint(_candidate_urls(fallback, document)):
            del urls[fallback]
        elif noscript not in seen:
            seen.add(noscript)
            twins = (each for each in _neighbours(noscript) if each not in fallbacks and _stands_for(each, fallback))
            if (twin := next(twins, None)) and twin in urls:
                url = urls.pop(fallback)
                if not any(candidates(twin, _in_picture(twin))):
                    urls[twin] = url or urls[twin]


def _candidate_urls(image: Element, document: Document) -> Iterator[str | None]:
    return (document.resolve(address) for address, _ in candidates(image, _in_picture(image)))


def _neighbours(noscript: Element) -> Iterator[Element]:
    """The images that come straight before and after, bare or in a wrapper of their own."""
    for siblings in (noscript.previous_siblings, noscript.next_siblings):
        sibling = first_element(siblings)
        if sibling and len(images := list(sibling.iter_elements("img", include_self=True))) == 1:
            yield images[0]


def _stands_for(image: Element, fallback: Element) -> bool:
    """Whether a lazy image and a <noscript> one with other URLs are one picture. A tracking pixel is not."""
    alt, fallback_alt = image.attr("alt") or "", fallback.attr("alt") or ""
    if not is_placeholder(image.attr("src") or "") or _declared(fallback, "width") in (0, 1):
        return False
    return alt == fallback_alt or not (alt or any(candidates(image, _in_picture(image))))


def _passes(image: Element, url: str, image_filter: ImageFilter) -> bool:
    """Whether the filter keeps the image, by the size that the page declares for it."""
    width, height = _declared(image, "width"), _declared(image, "height")
    limits = ((width, image_filter.min_width), (height, image_filter.min_height))
    if any(size is not None and size < least for size, least in limits):
        return False
    if image_filter.icons:
        return True
    if sizes := [size for size in (width, height) if size is not None]:
        return max(sizes) > _ICON_PIXELS
    path = "" if url.startswith("data:") else url.partition("?")[0].split("/", 3)[-1]
    return not _ICON_WORD.search(f"{path} {image.attr('class') or ''}".lower())


def _declared(image: Element, dimension: str) -> int | None:
    written = image.attr(dimension)
    return int(pixels[1]) if written and (pixels := _PIXELS.fullmatch(written)) else None
