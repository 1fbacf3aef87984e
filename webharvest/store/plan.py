"""What a run was asked to do, kept with it so that exports and settling need no template."""

from dataclasses import dataclass
from typing import Any, Self

from webharvest.items import Problem
from webharvest.template.model import Boost, ImageFilter, Revisit
from webharvest.values.tables import Column, Table


@dataclass(frozen=True, slots=True)
class Rule:
    """What the store needs to know of a template's <page>."""

    revisit: Revisit
    paged: bool
    image_filter: ImageFilter


@dataclass(frozen=True, slots=True)
class Root:
    """The folder of a local seed: its file: URL with a final slash, and its path as the user wrote it."""

    url: str
    written: str


@dataclass(frozen=True, slots=True)
class Plan:
    """Holds no secret: no database URL, header or password."""

    spider: str
    # Digest of seeds, depth and scope.
    scope_fingerprint: str
    # Digest of the templates and of the options that shape items.
    extraction_fingerprint: str
    due_only: bool
    formats: tuple[str, ...]
    tables: tuple[Table, ...]
    # By "template/page".
    rules: dict[str, Rule]
    roots: tuple[Root, ...] = ()
    # Seeds that could not be read.
    problems: tuple[Problem, ...] = ()
    # Whether any <follow> carries fields, and whether a depth limit cuts off links some way from the seeds.
    inherits_fields: bool = False
    depth_limited: bool = False

    @property
    def fingerprints(self) -> tuple[str, str]:
        return self.scope_fingerprint, self.extraction_fingerprint

    @classmethod
    def from_json(cls, plan: dict[str, Any]) -> Self:
        return cls(
            plan["spider"],
            plan["scope_fingerprint"],
            plan["extraction_fingerprint"],
            plan["due_only"],
            tuple(plan["formats"]),
            tuple(Table(t["name"], tuple(Column(**c) for c in t["columns"])) for t in plan["tables"]),
            {name: _rule(rule) for name, rule in plan["rules"].items()},
            tuple(Root(**root) for root in plan["roots"]),
            tuple(Problem(*problem) for problem in plan["problems"]),
            plan["inherits_fields"],
            plan["depth_limited"],
        )


def _rule(rule: dict[str, Any]) -> Rule:
    boosts = tuple(Boost(**boost) for boost in rule["revisit"]["boosts"])
    return Rule(Revisit(**{**rule["revisit"], "boosts": boosts}), rule["paged"], ImageFilter(**rule["image_filter"]))
