"""A selector that may reach a node, with an estimate of how well it holds on other pages."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

Basis = Literal["data", "label", "wording", "name", "position"]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_a-zA-Z]+")


@dataclass(frozen=True, slots=True)
class SelectorCandidate:
    """`cost` is about 1 for a selector that names the value, and 5 or more for one that counts positions."""

    xpath: str
    css: str | None
    cost: float
    basis: Basis = "position"
    # If set, this is a `label` locator, and `css` is the region to look in.
    label: str | None = None

    @property
    def attributes(self) -> dict[str, str]:
        if self.label:
            return ({"css": self.css} if self.css else {}) | {"label": self.label}
        return {"css": self.css} if self.css else {"xpath": self.xpath}

    def then(self, xpath: str, css: str | None, cost: float, *, counts: bool = False) -> "SelectorCandidate":
        """The selector with one more step. Set `counts` if the step relies on a position."""
        basis = "position" if counts and self.basis == "name" else self.basis
        return SelectorCandidate(self.xpath + xpath, self.css and css and self.css + css, self.cost + cost, basis)

    def plus_cost(self, cost: float) -> "SelectorCandidate":
        return replace(self, cost=self.cost + cost)


@dataclass(frozen=True)
class Hints:
    """The field's name, and all the values that are known to belong to this one page."""

    name: str = ""
    values: tuple[str, ...] = ()

    def names_field(self, text: str) -> bool:
        """Whether a label, id or class contains a word of the field's name."""
        text = text.casefold()
        return any(word in text for word in self._name_words)

    def repeats_value(self, text: str) -> bool:
        """Whether a text repeats one of the page's values, and so will differ on other pages."""
        words = {word for word in words_of(text) if len(word) > 2 or not word.isascii()}
        if words and any(words <= known or (known and known <= words) for known in self._value_words):
            return True
        return any(len(value) > 1 and not value.isascii() and value in text for value in self.values)

    @cached_property
    def _name_words(self) -> list[str]:
        return [word[:6] for word in words_of(self.name) if len(word) > 2 or not word.isascii()]

    @cached_property
    def _value_words(self) -> list[set[str]]:
        return [{word for word in words_of(value) if len(word) > 2} for value in self.values if len(value) < 100]


def words_of(text: str) -> list[str]:
    """The words and numbers of a text or a camelCase name, in lower case."""
    return [word.casefold() for word in _WORD.findall(text)]


def literal(text: str) -> str:
    """The text as an XPath string."""
    if "'" not in text:
        return f"'{text}'"
    return f'"{text}"' if '"' not in text else "concat('" + "', \"'\", '".join(text.split("'")) + "')"
