"""The other pages that the workbench has seen. Those of the open page's kind show what a locator must withstand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scrapy.settings import Settings

from webharvest.crawl.fetch import fetch_links
from webharvest.extraction.page.document import Document
from webharvest.learning.evaluation import Scope
from webharvest.learning.proposal.site import has_same_layout
from webharvest.template.model import PageRule, Template
from webharvest.ui.workbench.pages import OpenPage
from webharvest.web.urls import host_of

MAX_PEERS = 4

_KEPT = 24


@dataclass(frozen=True, slots=True)
class Peer:
    """A page, with the <page> and the values that a link gave it, if a rule led there."""

    document: Document
    page_rule: str | None = None
    carried: Mapping[str, Any] | None = None


class Peers:
    """The most recently seen pages, by URL."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._seen: dict[str, Peer] = {}

    def add(self, peer: Peer) -> None:
        if peer.document.kind == "html":
            self._seen = dict([*self._seen.items(), (peer.document.url, peer)][-_KEPT:])

    def like(self, document: Document, template: Template, page: PageRule) -> list[Peer]:
        """The pages that a rule gives to this <page>, or that are laid out as the document is."""

        def is_like(peer: Peer) -> bool:
            if peer.page_rule in template.pages:
                return peer.page_rule == page.name
            is_near = host_of(peer.document.url) == host_of(document.url)
            # A page that links here and is no seed of this <page> is the list that this page belongs to.
            is_own = peer.document.url not in template.seeds or template.page_for(peer.document.url) is page
            return is_near and is_own and has_same_layout(Scope.of(document), Scope.of(peer.document))

        others = [each for url, each in reversed(self._seen.items()) if url != document.url]
        return list(filter(is_like, others))[:MAX_PEERS] if document.kind == "html" else []

    def fetch(
        self, urls: Sequence[str], source: OpenPage, template: Template, page: PageRule
    ) -> dict[str, Document | str]:
        """What the source's links lead to, or why they lead nowhere. From a saved page, only saved pages are read."""
        known = {url: self._seen[url].document for url in urls if url in self._seen}
        scheme = "file:" if source.seed.startswith("file:") else "http"
        wanted = [url for url in urls if url not in known and url.startswith(scheme) and source.fetched_with]
        alone = replace(template, pages={page.name: replace(page, url=None)})
        return {**known, **(fetch_links(wanted, [source.seed], self._settings, alone) if wanted else {})}
