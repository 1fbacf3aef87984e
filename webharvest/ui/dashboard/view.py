"""One request for a page: what it asks for, and how the page links to others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from webharvest.errors import ArgumentError
from webharvest.export.markup import Markup, tag
from webharvest.ui.dashboard.background import Background
from webharvest.ui.dashboard.harvests import Harvest, Harvests


@dataclass(frozen=True, slots=True)
class View:
    harvests: Harvests
    background: Background
    now: float
    path: str
    # The parameters of the address, with the token. A cookie would also go to other servers on this machine.
    query: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        return self.query.get(name, "")

    def number(self, name: str, default: int = 1) -> int:
        """A parameter that counts from 1."""
        text = self[name]
        return max(int(text), 1) if text.isdecimal() and len(text) < 13 else default

    @property
    def harvest(self) -> Harvest:
        if (found := self.harvests.all().get(self["harvest"])) is None:
            raise ArgumentError(f'there is no harvest "{self["harvest"]}" in the working folder')
        return found

    def of(self, harvest: Harvest) -> Self:
        """For links into another harvest."""
        return type(self)(self.harvests, self.background, self.now, self.path, {**self.query, "harvest": harvest.name})

    def link(self, path: str, **parameters: object) -> str:
        """The address of a page of the same harvest. Empty parameters are left out."""
        given = {"harvest": self["harvest"], **parameters, "token": self["token"]}
        return f"{path}?{urlencode({name: value for name, value in given.items() if value not in (None, '')})}"

    def changed(self, **parameters: object) -> str:
        """The address of this page with other parameters, from its first rows unless they name a `page`."""
        return self.link(self.path, **{**self.query, "page": None, **parameters})

    def hidden(self, *names: str) -> list[Markup]:
        """Makes a form pass on the token and these parameters."""
        return [tag("input", type="hidden", name=name, value=self[name]) for name in (*names, "token") if self[name]]
