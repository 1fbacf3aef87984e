"""The editor's template, applied to the open page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from webharvest.extraction.explain import Explanation, RuleResult
from webharvest.extraction.page.document import Document
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Attempt
from webharvest.extraction.request_spec import FollowState, RequestSpec
from webharvest.learning.editing import Where
from webharvest.learning.evaluation import Scope
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.highlights import Highlighter
from webharvest.ui.workbench.pages import OpenPage
from webharvest.web.dom import Element
from webharvest.web.urls import without_fragment


@dataclass(frozen=True, slots=True)
class Edit:
    """The template's new text, and what to tell the user about it."""

    text: str
    # The id of the rule that it made or changed.
    chosen: str | None = None
    remark: str | None = None
    # An element that another field reads, and that would make rows with the clicked one.
    twin: int | None = None
    # If the open page is now reached by a link: the <page> that reads it, and what the link carries.
    page_rule: str | None = None
    carried: Any = None


class Evaluation(Explanation):
    """Reads the page with the <page> called `page_name`, or else as a seed.

    `carried` came with the link to it, and is None if no rule was seen to lead there. `peers` are pages of its kind.
    """

    def __init__(
        self,
        buffer: Buffer,
        opened: OpenPage,
        page_name: str | None,
        carried: Mapping[str, Any] | None = None,
        peers: Sequence[Document] = (),
    ) -> None:
        template = buffer.template
        by_url = template.page_for(opened.seed)
        page = template.pages.get(page_name or "") or by_url or next(iter(template.pages.values()))
        state = msgspec.convert(carried or {}, FollowState)
        super().__init__(opened.document, template, page, state=state, seed=page is by_url)
        self.buffer = buffer
        self.opened = opened
        self.carried = carried
        self.peers = peers
        self.document = opened.document
        self.highlighter = Highlighter(self.evaluator, opened.outline)

    def after(self, text: str) -> "Evaluation":
        """The same page, read with an edited template."""
        return Evaluation(self.buffer.with_text(text), self.opened, self.page.name, self.carried, self.peers)

    @property
    def records(self) -> list[RuleResult]:
        return [result for result in self.rules.values() if result.tag == "record"]

    @property
    def lists(self) -> list[RuleResult]:
        """The rules whose matches are rows that can have fields: records, and follows to another <page>."""
        follows = (each for each in self.rules.values() if each.tag == "follow" and each.name)
        rules = (*self.records, *(each for each in follows if each.name != self.page.name))
        return [each for each in rules if rows_of(each)]

    @property
    def where(self) -> Where:
        return Where("page", self.page.name)

    @cached_property
    def scope(self) -> Scope:
        return Scope.of(self.document)

    def scopes_elsewhere(self, owner: RuleResult | None) -> list[Scope]:
        """The other pages of this kind, and the owner's rows on them."""
        pages = [Scope.of(each) for each in self.peers]
        rules = [owner.rule] if owner and owner.rule.locators else []
        found = ((page, matches.content(match)) for page in pages for rule in rules for match in page.matches(rule))
        return [*pages, *(page.at(row) for page, row in found if type(row) is Element)]

    def request_for(self, url: str) -> RequestSpec | None:
        """The GET with which a rule follows a link to the URL."""
        found, wanted = self.extraction, without_fragment(url)
        specs = (*found.requests, *map(RequestSpec, found.urls))
        return next((each for each in specs if each.url == wanted and not each.body), None)

    def element_read(self, attempt: Attempt) -> Element | None:
        """The element that holds the attempt's first match."""
        numbers = (each.element for each in self.highlighter.highlights([attempt]) if each.element is not None)
        return next((self.opened.outline.elements[number] for number in numbers), None)


def rows_of(result: RuleResult) -> list[Element]:
    contents = (matches.content(match) for attempt in result.attempts for match in attempt.matches)
    return [each for each in contents if type(each) is Element]


def row_in(attempt: Attempt) -> Element | None:
    """The row in which a field was read."""
    row = None if attempt.scope is None else matches.content(attempt.scope)
    return row if type(row) is Element else None


def where_of(result: RuleResult) -> Where:
    """The rule's element in the template's text."""
    return Where(result.tag, None if result.tag == "follow" else result.name, line=result.line)
