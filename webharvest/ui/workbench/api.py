"""What the workbench's page can ask for. Each call brings the editor's whole text, so no tab depends on another."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec
from scrapy.settings import Settings

from webharvest.crawl.options import home_of
from webharvest.errors import ArgumentError, HarvestError
from webharvest.installation import shipped
from webharvest.template.library import Library
from webharvest.ui.workbench import changes, clicks
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.clicks import Edit
from webharvest.ui.workbench.evaluation import Evaluation
from webharvest.ui.workbench.folder import ConflictError, Folder
from webharvest.ui.workbench.pages import SAMPLE, OpenPage, Pages
from webharvest.ui.workbench.preview import preview
from webharvest.ui.workbench.samples import failures_of, with_sample, with_values_accepted
from webharvest.ui.workbench.start import first_address, first_text, name_for, seeded

Answer = Mapping[str, Any]

_CLICKS = {"field": clicks.add_field, "link": clicks.add_link, "follow": clicks.add_follow}


class ApiRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The JSON body of a call. Each call uses only some of the members."""

    name: str = ""
    text: str = ""
    # The open page, the <page> that reads it, and what the link to it carries.
    key: str | None = None
    page_rule: str | None = None
    carried: dict[str, Any] | None = None
    # To open a page.
    address: str = ""
    keeps_rule: bool = False
    online: bool = False
    # To edit: the elements that were clicked, or the rule of the template and what it becomes.
    edit: str = ""
    element: int = -1
    other: int = -1
    rule: str = ""
    value: str = ""
    many: bool = False
    # To save.
    version: str | None = None
    sample: bool = False

    @classmethod
    def of(cls, given: object) -> Self:
        try:
            return msgspec.convert(given, cls)
        except msgspec.ValidationError:
            raise ArgumentError("the workbench cannot read this request; load its page again") from None


class Workbench:
    """Each public method answers the call of its name, or raises HarvestError."""

    def __init__(self, name: str, address: str | None, settings: Settings) -> None:
        self._home = home_of(settings)
        self._folder = Folder(self._home)
        self._name = first_text(name, self._folder, Library(self._home)).name
        self._address = address
        self.pages = Pages(settings)

    def start(self, request: ApiRequest) -> Answer:
        disk = first_text(self._name, self._folder, Library(self._home))
        address = self._address or first_address(self._buffer(ApiRequest(disk.name, disk.text)))
        return {"disk": disk, "address": address, "grammar": (shipped("templates") / "template.xsd").read_text("utf-8")}

    async def open(self, request: ApiRequest) -> Answer:
        is_sample = request.address.startswith(SAMPLE)
        buffer = Buffer(Library(self._home, offline=is_sample, writes=False), request.name, request.text)
        template = _valid(buffer).template
        wanted = template.pages.get(request.page_rule or "")
        page, rule = await self.pages.open(
            request.address, template, wanted, insist=request.keeps_rule, online=request.online
        )
        return {
            "page": _page_view(page),
            "page_rule": rule.name,
            "name": name_for(page.seed, buffer.library),
            "text": seeded(buffer, page.seed),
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
        _, url = clicks.link_at(evaluation, evaluation.opened.outline.element(request.element))
        wanted = url.partition("#")[0]
        spec = next((each for each in evaluation.extraction.requests if each.url == wanted and not each.body), None)
        return {"url": url, "page_rule": spec and spec.page, "carried": spec and msgspec.to_builtins(spec.state)}

    def edit(self, request: ApiRequest) -> Edit:
        buffer = _valid(self._buffer(request))
        if request.edit == "accept":
            return Edit(with_values_accepted(buffer))
        edit = _edited(self._evaluation(request, buffer), request)
        if error := buffer.with_text(edit.text).error:
            raise HarvestError(error.cause)
        return edit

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


def _valid(buffer: Buffer) -> Buffer:
    if buffer.error:
        raise HarvestError(f"correct the template first: {buffer.error}")
    return buffer


def _edited(evaluation: Evaluation, request: ApiRequest) -> Edit:
    element = evaluation.opened.outline.element
    if click := _CLICKS.get(request.edit):
        return click(evaluation, element(request.element))
    if request.edit == "rows":
        return clicks.make_rows(evaluation, element(request.other), element(request.element))
    if request.edit not in ("rename", "retype", "remove"):
        raise ArgumentError(f'there is no edit "{request.edit}"')
    rule = changes.rule_of(evaluation, request.rule)
    if request.edit == "retype":
        return changes.retype(evaluation, rule, request.value, many=request.many)
    return (
        changes.rename(evaluation, rule, request.value)
        if request.edit == "rename"
        else changes.remove(evaluation, rule)
    )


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
