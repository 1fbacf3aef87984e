"""A template's elements, each knowing its file and line."""

from collections.abc import Mapping
from dataclasses import dataclass

from webharvest.errors import TemplateError
from webharvest.web.urls import resolve


@dataclass(frozen=True, slots=True)
class Node:
    """An element that the grammar has accepted."""

    tag: str
    attributes: Mapping[str, str]
    text: str
    children: tuple["Node", ...]
    file: str
    line: int

    def get(self, name: str) -> str | None:
        return self.attributes.get(name)

    def flag(self, name: str) -> bool | None:
        return None if name not in self.attributes else self.attributes[name] in ("true", "yes", "1")

    def integer(self, name: str) -> int | None:
        return None if name not in self.attributes else int(self.attributes[name])

    @property
    def name(self) -> str:
        return self.attributes.get("name", self.tag).strip()

    @property
    def value(self) -> str:
        """The `value` attribute, or else the text."""
        return self.attributes.get("value", self.text)

    def whole_url(self, written: str) -> str:
        """The absolute URL, written as a browser would. Raises TemplateError if it is none."""
        if (url := resolve(written)) is None or (self.tag == "login" and not url.startswith(("http:", "https:"))):
            raise self.error(f'url="{written}" is not a whole URL; begin it with https://')
        return url

    def all(self, tag: str) -> list["Node"]:
        return [child for child in self.children if child.tag == tag]

    def one(self, tag: str) -> "Node | None":
        found = self.all(tag)
        if len(found) > 1:
            raise found[1].error(f"<{self.tag}> has a second <{tag}>; merge it with the one on line {found[0].line}")
        return found[0] if found else None

    def named(self, tag: str) -> dict[str, "Node"]:
        """Children by name. Raises TemplateError for two names that are equal but for letter case."""
        found: dict[str, Node] = {}
        for child in self.all(tag):
            if (first := found.setdefault(child.name.casefold(), child)) is not child:
                raise child.error(f'line {first.line} also has a <{tag}> named "{first.name}"; rename one of them')
        return {child.name: child for child in found.values()}

    def error(self, cause: str) -> TemplateError:
        return TemplateError(self.file, self.line, cause)
