"""Proposes a whole template for the open page."""

from collections.abc import Iterable, Mapping, Sequence
from html import unescape
from typing import Any

from webharvest.extraction.page.document import Document
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.markup import NewElement, Span
from webharvest.learning.proposal.site import LIST, propose_template
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.options import ACTIONS, RULES
from webharvest.ui.workbench.pages import OpenPage
from webharvest.ui.workbench.peers import Peer, Peers


def propose(buffer: Buffer, opened: OpenPage, peers: Peers, rows: bool | None) -> dict[str, Any]:
    """The text, the <page> that reads the open page, and what the user should check. It fetches a few more pages."""
    template = buffer.template
    page = next(iter(template.pages.values()))
    failures: dict[str, str] = {}

    def fetch(urls: Sequence[str]) -> Mapping[str, Document | str]:
        answers = peers.fetch(urls, opened, template, page)
        failures.update({url: answer for url, answer in answers.items() if isinstance(answer, str)})
        return {url: answer for url, answer in answers.items() if url not in failures}

    proposal = propose_template([opened.document], fetch, rows=rows)
    for name, document in proposal.samples:
        peers.add(Peer(document, name))
    own = next(name for name, document in proposal.samples if document is opened.document)
    text = _with_pages(buffer, proposal.pages, own, opened.seed)
    unread = [f"Linked pages that could not be read: {len(failures)}. {url}: {why}." for url, why in failures.items()]
    return {"text": text, "page_rule": own, "is_list": own == LIST, "notes": [*unread[:1], *proposal.notes]}


def _with_pages(buffer: Buffer, pages: Sequence[NewElement], own: str, seed: str) -> str:
    """The text with new pages and seed. How it fetches stays: its tuning, its login and the first page's browser."""
    text, old = buffer.text, buffer.spans("page")[:1]
    for tag in ("example", "page", "seed"):
        while editing.has(text, Where(tag)):
            text = editing.remove(text, Where(tag))
    for page in pages:
        text = editing.insert(text, editing.ROOT, page)
    for span in old:
        text = editing.set_attributes(text, Where("page", own), _attributes(span, ("render", "wait-for")))
        for action in (each for each in span.children if each.tag in ACTIONS):
            attributes = _attributes(action, action.attributes)
            text = editing.insert(text, Where("page", own), NewElement(action.tag, attributes), before=RULES)
    return editing.add_seed(text, seed)


def _attributes(span: Span, names: Iterable[str]) -> dict[str, str]:
    return {name: unescape(value) for name in names if (value := span.get(name)) is not None}
