"""Builds the <field> that reads a value, from the value's occurrences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from webharvest.learning.candidates import Candidate, candidates
from webharvest.learning.evaluation import Scope
from webharvest.learning.occurrences import Occurrence, folded
from webharvest.learning.ranking import choose
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.type_inference import infer_type
from webharvest.template.locators import LOCATOR_NAMES
from webharvest.values.tables import ColumnType

# How many other rows or pages each candidate is tried on.
_MAX_TRIED = 12
_SPELT_OUT = re.compile(r"(?:https?://|www\.)[^\s…]+(?<!\.\.\.)")


@dataclass(frozen=True, slots=True)
class FieldProposal:
    """A learned <field>."""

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
        """The type to read its values with, before any conversion."""
        return "url" if self.attributes.get("type") in ("url", "file") else "text"

    def from_page(self) -> "FieldProposal":
        """The same field for a record with rows: each row gets the page's value."""
        fallbacks = tuple({"from": "page", **fallback} for fallback in self.fallbacks)
        return replace(self, attributes={"from": "page", **self.attributes}, fallbacks=fallbacks)


def propose(
    occurrences: Sequence[Occurrence], scope: Scope, others: Sequence[Scope], hints: Hints, further: Sequence[str] = ()
) -> FieldProposal | None:
    """The best field that reads one of the occurrences and all `further` values, or None. `others` rank it."""
    many = bool(further)
    found = list(candidates(occurrences, scope, hints, many=many))
    if many:
        excess = [_excess(each, further, scope) for each in found]
        least = min((count for count in excess if count is not None), default=-1)
        found = [candidate for candidate, count in zip(found, excess, strict=True) if count == least]
    return best_field(found, scope, others, hints, many=many) if found else None


def best_field(
    found: Sequence[Candidate], scope: Scope, others: Sequence[Scope], hints: Hints, *, many: bool = False
) -> FieldProposal:
    """The field made of the best of these candidates and its fallbacks."""
    tried = others[:: len(others) // _MAX_TRIED + 1]
    addresses, texts = ([each for each in found if each.occurrence.address is wanted] for wanted in (True, False))
    is_text = not addresses or any(_is_shown(each, tried) for each in texts)
    best, *fallbacks = choose(texts if is_text else addresses, scope, tried, many=many)
    read = ((each.values(c.attributes, many=many) for c in (best, *fallbacks)) for each in (scope, *others))
    seen = [value for results in read for value in next(filter(None, results), ())]
    kind = "url" if best.occurrence.address else infer_type(hints.name, seen)
    attributes = best.attributes | ({"type": kind} if kind != "text" else {}) | ({"many": "true"} if many else {})
    has_more = not many and any(len(set(each.values(best.attributes, many=True))) > 1 for each in (scope, *tried))
    ors = tuple(each.attributes for each in fallbacks)
    return FieldProposal(hints.name, attributes, ors, best.basis == "position", has_more and best.basis != "position")


def _is_shown(candidate: Candidate, others: Sequence[Scope]) -> bool:
    """Whether the text is meant, not the link's address. A whole URL is text if the other pages show theirs."""
    occurrence = candidate.occurrence
    if occurrence.text is not None or "://" not in occurrence.value:
        return occurrence.text is None
    values = [value for other in others for value in other.values(candidate.attributes)]
    is_seen = occurrence.node is not None and occurrence.attribute is None
    return is_seen and bool(values) and all(_SPELT_OUT.fullmatch(value) for value in values)


def _excess(candidate: Candidate, further: Sequence[str], scope: Scope) -> int | None:
    """How many values there are besides the wanted ones, or None if one of those is missing."""
    occurrence = candidate.occurrence
    values = scope.values(candidate.attributes, occurrence.kind, many=True)
    spelt = (scope.document.resolve(value) or value if occurrence.address else value for value in further)
    wanted = {folded(value) for value in (occurrence.value, *spelt)}
    return len(values) - len(wanted) if wanted <= set(map(folded, values)) else None
