"""What the workbench's page can ask for. Each call brings the editor's whole text, so no tab depends on another."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from scrapy.settings import Settings

from webharvest.crawl.options import home_of
from webharvest.errors import ArgumentError, HarvestError
from webharvest.template.library import Library
from webharvest.template.source import shipped_folder
from webharvest.ui.workbench import changes, clicks
from webharvest.ui.workbench import start as beginning
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.clicks import Edit
from webharvest.ui.workbench.evaluation import Trial
from webharvest.ui.workbench.folder import ConflictError, Folder
from webharvest.ui.workbench.pages import SAMPLE, OpenPage, Pages
from webharvest.ui.workbench.preview import preview
from webharvest.ui.workbench.samples import failures_of, with_sample, with_values_accepted

Answer = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Order:
    name: str = ""
    text: str = ""
    # The open page, the <page> that reads it, and what the link to it carries.
    key: str | None = None
    page_rule: str | None = None
    carried: dict | None = None  # type: ignore[type-arg]
    # To open a page.
    address: str = ""
    keeps_rule: bool = False
    online: bool = False
    # To edit: the elements that were clicked, or the clause of the template and what it becomes.
    edit: str = ""
    element: int = -1
    other: int = -1
    clause: str = ""
    value: str = ""
    many: bool = False
    # To save.
    version: str | None = None
    sample: bool = False

    @classmethod
    def of(cls, given: object) -> "Order":
        types: dict[str, Any] = {field.name: field.type for field in fields(cls)}
        if not isinstance(given, dict) or not all(
            isinstance(value, types.get(key, ())) for key, value in given.items()
        ):
            raise ArgumentError("the workbench cannot read this request; load its page again")
        return cls(**given)


class Workbench:
    """Each public method answers the call of its name, or raises HarvestError."""

    def __init__(self, name: str, address: str | None, settings: Settings) -> None:
        self._home = home_of(settings)
        self._folder = Folder(self._home)
        self._name = beginning.first_text(name, self._folder, Library(self._home)).name
        self._address = address
        self.pages = Pages(settings)

    def start(self, order: Order) -> Answer:
        disk = beginning.first_text(self._name, self._folder, Library(self._home))
        address = self._address or beginning.first_address(self._buffer(Order(disk.name, disk.text)))
        return {"disk": disk, "address": address, "grammar": (shipped_folder() / "template.xsd").read_text("utf-8")}

    async def open(self, order: Order) -> Answer:
        is_sample = order.address.startswith(SAMPLE)
        buffer = Buffer(Library(self._home, offline=is_sample, writes=False), order.name, order.text)
        template = _mended_first(buffer).template
        wanted = template.pages.get(order.page_rule or "")
        page, rule = await self.pages.open(
            order.address, template, wanted, insist=order.keeps_rule, online=order.online
        )
        return {
            "page": _page_view(page),
            "page_rule": rule.name,
            "name": beginning.name_for(page.seed, buffer.library),
            "text": beginning.seeded(buffer, page.seed),
        }

    def preview(self, order: Order) -> Answer:
        buffer = self._buffer(order)
        if error := buffer.mistake:
            is_here = error.file == buffer.label
            return {"error": {"line": error.line if is_here else None, "cause": error.cause if is_here else str(error)}}
        return preview(buffer, self._trial(order, buffer) if order.key else None)

    def examples(self, order: Order) -> Answer:
        """Empty if the template has a mistake, which the preview reports."""
        buffer = self._buffer(order)
        return {} if buffer.mistake else {"count": len(buffer.template.examples), "failures": [*failures_of(buffer)]}

    def link(self, order: Order) -> Answer:
        """Where a clicked link leads, with what a crawl would carry there."""
        trial = self._trial(order, _mended_first(self._buffer(order)))
        url = clicks.link_url(trial, trial.page.outline.element(order.element))
        targets = (each for each in trial.extraction.targets if each.url == url.partition("#")[0] and not each.body)
        target = next(targets, None)
        return {"url": url, "page_rule": target and target.page, "carried": target and target.state}

    def edit(self, order: Order) -> Edit:
        buffer = _mended_first(self._buffer(order))
        if order.edit == "accept":
            return Edit(with_values_accepted(buffer))
        edit = _edited(self._trial(order, buffer), order)
        if mistake := buffer.with_text(edit.text).mistake:
            raise HarvestError(mistake.cause)
        return edit

    def save(self, order: Order) -> Answer:
        """A template with a mistake is saved as it is."""
        text, buffer = order.text, self._buffer(order)
        try:
            self._folder.check(order.name, order.version)
            if order.sample and order.key and not buffer.mistake and (trial := self._trial(order, buffer)).rule.records:
                text = with_sample(trial, self._folder)
            disk = self._folder.write(order.name, text, order.version)
        except ConflictError as error:
            return {"conflict": str(error), "disk": error.found}
        self._name = disk.name
        return {"disk": disk, "mistake": buffer.mistake and str(buffer.mistake)}

    def _buffer(self, order: Order) -> Buffer:
        return Buffer(Library(self._home, offline=True), order.name, order.text)

    def _trial(self, order: Order, buffer: Buffer) -> Trial:
        return Trial(buffer, self.pages[order.key or ""], order.page_rule, order.carried)


def _mended_first(buffer: Buffer) -> Buffer:
    if buffer.mistake:
        raise HarvestError(f"mend the template first: {buffer.mistake}")
    return buffer


def _edited(trial: Trial, order: Order) -> Edit:
    element = trial.page.outline.element
    match order.edit:
        case "field":
            return clicks.add_field(trial, element(order.element))
        case "link":
            return clicks.add_link(trial, element(order.element))
        case "rows":
            return clicks.make_rows(trial, element(order.other), element(order.element))
        case "follow":
            return clicks.add_follow(trial, element(order.element))
        case "rename":
            return changes.rename(trial, changes.clause_of(trial, order.clause), order.value)
        case "retype":
            return changes.retype(trial, changes.clause_of(trial, order.clause), order.value, many=order.many)
        case "remove":
            return changes.remove(trial, changes.clause_of(trial, order.clause))
    raise ArgumentError(f'there is no edit "{order.edit}"')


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
