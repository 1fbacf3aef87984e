"""What the workbench's page can ask for. Each call brings the editor's whole text, so no tab depends on another."""

import asyncio
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from scrapy.settings import Settings

from webharvest.crawl.options import home_of
from webharvest.errors import HarvestError
from webharvest.installation import shipped
from webharvest.template.library import Library
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.clicks import link_at
from webharvest.ui.workbench.comparing import compare
from webharvest.ui.workbench.edits import Editor
from webharvest.ui.workbench.evaluation import Edit, Evaluation
from webharvest.ui.workbench.folder import ConflictError, Folder
from webharvest.ui.workbench.pages import SAMPLE, OpenPage, Pages
from webharvest.ui.workbench.peers import MAX_PEERS, Peer, Peers
from webharvest.ui.workbench.preview import preview
from webharvest.ui.workbench.proposing import propose
from webharvest.ui.workbench.requests import ApiRequest
from webharvest.ui.workbench.samples import failures_of, with_sample, with_values_accepted
from webharvest.ui.workbench.start import BLANK, first_address, first_text, name_for, seeded
from webharvest.ui.workbench.trial import try_template
from webharvest.web.urls import is_document

Answer = Mapping[str, Any]


class Workbench:
    """Each public method answers the call of its name, or raises HarvestError.

    `text` is shown as an unsaved change to the template, and `page_rule` names the <page> that reads the `address`.
    """

    def __init__(
        self, name: str, address: str | None, settings: Settings, text: str | None = None, page_rule: str | None = None
    ) -> None:
        self._settings = settings
        self._home = home_of(settings)
        self._folder = Folder(self._home)
        self._name = first_text(name, self._folder, Library(self._home)).name
        self._address = address
        self._offer = {"text": text, "page_rule": page_rule}
        self.pages = Pages(settings)
        self._peers = Peers(settings)

    def start(self, request: ApiRequest) -> Answer:
        disk = first_text(self._name, self._folder, Library(self._home))
        address = self._address or first_address(self._buffer(ApiRequest(disk.name, disk.text)))
        grammar = (shipped("templates") / "template.xsd").read_text("utf-8")
        return {"disk": disk, "address": address, "grammar": grammar, **self._offer}

    async def open(self, request: ApiRequest) -> Answer:
        """If a rule of an earlier page leads to the address, the page is read as a crawl would read it."""
        is_sample = request.address.startswith(SAMPLE)
        buffer = Buffer(Library(self._home, offline=is_sample, writes=False), request.name, request.text)
        template = _valid(buffer).template
        if request.carried is None and not request.keeps_rule and request.address not in template.seeds:
            request = await asyncio.to_thread(self._as_followed, request, buffer)
        wanted = template.pages.get(request.page_rule or "")
        page, rule = await self.pages.open(
            request.address, template, wanted, insist=request.keeps_rule, online=request.online
        )
        self._peers.add(Peer(page.document, None if request.carried is None else rule.name, request.carried))
        return {
            "page": _page_view(page),
            "page_rule": rule.name,
            "carried": request.carried,
            "name": name_for(page.seed, buffer.library),
            "text": seeded(buffer, page.seed),
            "empty": seeded(buffer.with_text(BLANK), page.seed),
        }

    def preview(self, request: ApiRequest) -> Answer:
        buffer = self._buffer(request)
        if error := buffer.error:
            is_here = error.file == buffer.label
            return {"error": {"line": error.line if is_here else None, "cause": error.cause if is_here else str(error)}}
        return preview(buffer, self._evaluation(request, buffer) if request.key else None)

    def examples(self, request: ApiRequest) -> Answer:
        """Empty if the template has a mistake, which the preview reports."""
        buffer = self._buffer(request)
        return {} if buffer.error else {"count": len(buffer.template.examples), "failures": failures_of(buffer)}

    def link(self, request: ApiRequest) -> Answer:
        """Where a clicked link leads, with what a crawl would carry there."""
        evaluation = self._evaluation(request, _valid(self._buffer(request)))
        _, url = link_at(evaluation, evaluation.opened.outline.element(request.element))
        spec = evaluation.request_for(url)
        return {"url": url, "page_rule": spec and spec.page, "carried": spec and msgspec.to_builtins(spec.state)}

    def edit(self, request: ApiRequest) -> Edit:
        buffer = _valid(self._buffer(request))
        if request.edit == "accept":
            return Edit(with_values_accepted(buffer))
        edit = Editor(self.pages, self._peers, buffer).apply(request)
        if error := buffer.with_text(edit.text).error:
            raise HarvestError(error.cause)
        return edit

    async def propose(self, request: ApiRequest) -> Answer:
        buffer = _valid(Buffer(Library(self._home, writes=False), request.name, request.text))
        return await asyncio.to_thread(propose, buffer, self.pages[request.key or ""], self._peers, request.rows)

    async def gather(self, request: ApiRequest) -> Answer:
        """Fetches a few more pages of the open page's kind, to compare it with."""
        buffer = _valid(Buffer(Library(self._home, writes=False), request.name, request.text))
        return {"failures": await asyncio.to_thread(lambda: list(self._gather(self._evaluation(request, buffer))))}

    def compare(self, request: ApiRequest) -> Answer:
        buffer = self._buffer(request)
        if buffer.error or not request.key:
            return {}
        evaluation = self._evaluation(request, buffer)
        table, warnings = compare(evaluation, self._peers.like(evaluation.document, buffer.template, evaluation.page))
        return {"table": table, "warnings": warnings}

    async def trial(self, request: ApiRequest) -> Answer:
        return await asyncio.to_thread(try_template, _valid(self._buffer(request)), self._settings)

    def save(self, request: ApiRequest) -> Answer:
        """A template with a mistake is saved as it is."""
        text, buffer = request.text, self._buffer(request)
        try:
            self._folder.check(request.name, request.version)
            evaluation = (
                self._evaluation(request, buffer) if request.sample and request.key and not buffer.error else None
            )
            if evaluation and evaluation.page.records:
                text = with_sample(evaluation, self._folder)
            disk = self._folder.write(request.name, text, request.version)
        except ConflictError as error:
            return {"conflict": str(error), "disk": error.found}
        self._name = disk.name
        return {"disk": disk, "error": buffer.error and str(buffer.error)}

    def _buffer(self, request: ApiRequest) -> Buffer:
        return Buffer(Library(self._home, offline=True), request.name, request.text)

    def _evaluation(self, request: ApiRequest, buffer: Buffer) -> Evaluation:
        return Evaluation(buffer, self.pages[request.key or ""], request.page_rule, request.carried)

    def _as_followed(self, request: ApiRequest, buffer: Buffer) -> ApiRequest:
        for page in self.pages.latest():
            if spec := Evaluation(buffer, page, page.page_rule).request_for(request.address):
                changes = {"page_rule": spec.page, "keeps_rule": bool(spec.page)}
                return msgspec.structs.replace(request, carried=msgspec.to_builtins(spec.state), **changes)
        return request

    def _gather(self, evaluation: Evaluation) -> Iterator[str]:
        """Yields the reason for each page that failed."""
        buffer, page = evaluation.buffer, evaluation.page
        earlier = (Evaluation(buffer, each, each.page_rule) for each in self.pages.latest())
        for source in (evaluation, *earlier):
            specs = (each for each in source.extraction.requests if each.page == page.name and not each.body)
            wanted = {
                each.url: each for each in specs if each.url != evaluation.document.url and not is_document(each.url)
            }
            urls = list(wanted)[:: len(wanted) // MAX_PEERS + 1]
            for url, answer in self._peers.fetch(urls, source.opened, buffer.template, page).items():
                if isinstance(answer, str):
                    yield f"{url} could not be compared: {answer}"
                else:
                    self._peers.add(Peer(answer, page.name, msgspec.to_builtins(wanted[url].state)))
            if urls:
                return


def _valid(buffer: Buffer) -> Buffer:
    if buffer.error:
        raise HarvestError(f"correct the template first: {buffer.error}")
    return buffer


def _page_view(page: OpenPage) -> Answer:
    document, outline = page.document, page.outline
    return {
        "key": page.key,
        "address": page.address,
        "url": document.url,
        "kind": document.kind,
        "encoding": document.encoding,
        "frame": f"/pages/{page.key}/" if outline.elements else None,
        "offline": page.lacks_assets,
        "source": outline.source,
        "spans": [outline.spans.get(number) for number in range(len(outline.elements))],
    }
