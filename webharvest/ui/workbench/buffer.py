"""The template as it stands in the editor."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from webharvest.errors import TemplateError
from webharvest.learning.editing import Where
from webharvest.learning.markup import Span, scan
from webharvest.template.library import Library
from webharvest.template.model import Template

_UNNAMED = "template"


@dataclass(frozen=True)
class Buffer:
    """`template` raises the `mistake`, if there is one."""

    library: Library
    name: str
    text: str

    @cached_property
    def template(self) -> Template:
        return self.library.parse(self.text, self.name or _UNNAMED)

    @cached_property
    def mistake(self) -> TemplateError | None:
        try:
            _ = self.template
        except TemplateError as error:
            return error
        return None

    @property
    def label(self) -> str:
        """What errors and examples call its file."""
        return f"{self.name or _UNNAMED}.xml"

    def with_text(self, text: str) -> Self:
        return replace(self, text=text)

    def lines_of(self, span: Span) -> range:
        """Those of an element's start tag."""
        first = self.text.count("\n", 0, span.start) + 1
        return range(first, first + self.text.count("\n", span.start, self.text.index(">", span.attributes_end)) + 1)

    def spans(self, tag: str) -> list[Span]:
        return [span for span in self._spans if span.tag == tag]

    def holds(self, where: Where) -> bool:
        """Whether the element is in this text, and not in a template that it extends."""
        return any(
            where.name in (None, span.get("name")) and where.line in self.lines_of(span)
            for span in self.spans(where.tag)
        )

    @cached_property
    def _spans(self) -> list[Span]:
        return list(scan(self.text).descendants())
