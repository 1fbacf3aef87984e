"""Applies one <page> of a template to one document."""

from typing import Any

from webharvest.extraction.document import Document
from webharvest.extraction.images import images_of
from webharvest.extraction.links import frame_urls, links_of
from webharvest.extraction.result import Extraction
from webharvest.extraction.text import Whitespace
from webharvest.template.model import PageRule, Template
from webharvest.urls import is_document, without_fragment


def extract(
    document: Document,
    template: Template,
    page: PageRule,
    *,
    whitespace: Whitespace,
    state: dict[str, Any] | None = None,
    earlier: Extraction | None = None,
    seed: bool = False,
) -> Extraction:
    result = Extraction(document.title, links_of(document), images_of(document, None, page.image_filter))
    for url in dict.fromkeys(map(without_fragment, [*(link["url"] for link in result.links), *frame_urls(document)])):
        if url.startswith(("http:", "https:", "file:")):
            (result.document_urls if is_document(url) else result.urls).append(url)
    result.image_urls = list(dict.fromkeys(without_fragment(image["url"]) for image in result.images))
    return result
