"""The template as it stands in the editor."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from webharvest.errors import TemplateError
from webharvest.learning.editing import Where, has
from webharvest.learning.markup import Span, scan
from webharvest.template.library import Library
from webharvest.template.model import Template

_UNNAMED = "template"


@dataclass(frozen=True)
class Buffer:
    """A template's text, which may be invalid. `template` then raises the `error`."""

    library: Library
    name: str
    text: str

    @cached_property
    def template(self) -> Template:
        return self.library.parse(self.text, self.name or _UNNAMED)

    @cached_property
    def error(self) -> TemplateError | None:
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

    def spans(self, tag: str) -> list[Span]:
        return [span for span in scan(self.text).descendants() if span.tag == tag]

    def holds(self, where: Where) -> bool:
        """Whether the element is in this text, and not in a template that it extends."""
        return has(self.text, where)
