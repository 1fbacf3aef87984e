"""The editor's template, applied to the open page."""

from collections.abc import Mapping
from typing import Any

import msgspec

from webharvest.extraction.explain import Explanation, RuleResult
from webharvest.extraction.request_spec import FollowState
from webharvest.learning.editing import Where
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.highlights import Highlighter
from webharvest.ui.workbench.pages import OpenPage


class Evaluation(Explanation):
    """Reads the page with the <page> called `page_name`, or else as a seed. `carried` came with the link to it."""

    def __init__(
        self, buffer: Buffer, opened: OpenPage, page_name: str | None, carried: Mapping[str, Any] | None = None
    ) -> None:
        template = buffer.template
        by_url = template.page_for(opened.seed)
        page = template.pages.get(page_name or "") or by_url or next(iter(template.pages.values()))
        state = msgspec.convert(carried or {}, FollowState)
        super().__init__(opened.document, template, page, state=state, seed=page is by_url)
        self.buffer = buffer
        self.opened = opened
        self.document = opened.document
        self.highlighter = Highlighter(self.evaluator, opened.outline)

    @property
    def records(self) -> list[RuleResult]:
        return [result for result in self.rules.values() if result.tag == "record"]


def where_of(result: RuleResult) -> Where:
    """The rule's element in the template's text."""
    return Where(result.tag, None if result.tag == "follow" else result.name, line=result.line)
