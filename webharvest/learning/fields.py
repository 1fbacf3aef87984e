"""From the spots of a value to the <field> that reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from webharvest.learning.candidates import candidates
from webharvest.learning.kinds import type_of
from webharvest.learning.ranking import choose
from webharvest.learning.spots import Spot, folded
from webharvest.learning.trial import Scope
from webharvest.learning.ways import Hints
from webharvest.tables import ColumnType
from webharvest.template.locators import LOCATOR_NAMES

# How many other rows or pages each candidate is tried on.
_MAX_TRIED = 12


@dataclass(frozen=True, slots=True)
class FieldProposal:
    name: str
    # The locator, `type` and `many`.
    attributes: dict[str, str]
    # The locators of its <or>s.
    fallbacks: tuple[dict[str, str], ...] = ()
    # Rests on positions alone, which other pages may not share.
    fragile: bool = False
    # Takes one value where some page or row has several.
    has_more: bool = False

    @property
    def locator(self) -> dict[str, str]:
        return {name: value for name, value in self.attributes.items() if name in LOCATOR_NAMES}

    @property
    def kind(self) -> ColumnType:
        """How its values read before any conversion."""
        return "url" if self.attributes.get("type") in ("url", "file") else "text"

    def from_page(self) -> "FieldProposal":
        """For a record with rows, each of which gets this value of the page's."""
        fallbacks = tuple({"from": "page", **fallback} for fallback in self.fallbacks)
        return replace(self, attributes={"from": "page", **self.attributes}, fallbacks=fallbacks)


def propose(
    spots: Sequence[Spot], scope: Scope, others: Sequence[Scope], hints: Hints, further: Sequence[str] = ()
) -> FieldProposal | None:
    """The field that reads one of the spots, and with it the `further` values, if any locator does."""
    many = bool(further)
    found = list(candidates(spots, scope, hints, many=many))
    if many:
        excess = [_excess(scope.values(c.attributes, c.spot.kind, many=True), c.spot, further, scope) for c in found]
        least = min((count for count in excess if count is not None), default=-1)
        found = [candidate for candidate, count in zip(found, excess, strict=True) if count == least]
    if not found:
        return None
    addresses = [candidate for candidate in found if candidate.spot.address]
    is_shown = any(not c.spot.address and c.spot.text is None and "://" not in c.spot.value for c in found)
    found = [candidate for candidate in found if not candidate.spot.address] if is_shown else addresses or found
    tried = others[:: len(others) // _MAX_TRIED + 1]
    best, *fallbacks = choose(found, scope, tried, many=many)
    seen = [
        value
        for each in (scope, *others)
        for value in next(filter(None, (each.values(c.attributes, many=many) for c in (best, *fallbacks))), ())
    ]
    kind = "url" if best.spot.address else type_of(hints.name, seen)
    attributes = best.attributes | ({"type": kind} if kind != "text" else {}) | ({"many": "true"} if many else {})
    has_more = not many and any(len(set(each.values(best.attributes, many=True))) > 1 for each in (scope, *tried))
    ors = tuple(each.attributes for each in fallbacks)
    return FieldProposal(hints.name, attributes, ors, best.basis == "position", has_more and best.basis != "position")


def _excess(values: Sequence[str], spot: Spot, further: Sequence[str], scope: Scope) -> int | None:
    """How many values there are besides the wanted ones, or None if one of those is missing."""
    spelt = (scope.document.resolve(value) or value if spot.address else value for value in further)
    wanted = {folded(value) for value in (spot.value, *spelt)}
    return len(values) - len(wanted) if wanted <= set(map(folded, values)) else None
