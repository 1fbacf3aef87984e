"""Finds one field that reads the right value in each of several rows or pages."""

from collections.abc import Sequence
from dataclasses import dataclass

from webharvest.learning.candidates import Candidate, candidates
from webharvest.learning.doubts import Reading, cell_of, is_struck_out
from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal, best_field
from webharvest.learning.occurrences import Occurrence
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage
from webharvest.learning.type_inference import is_price

# One locator for all examples may cost this much more than separate ones.
_SHARED_BONUS = 2.5


@dataclass(frozen=True, slots=True)
class Taught:
    """The right value in one row or page."""

    scope: Scope
    occurrence: Occurrence


def field_for_all(examples: Sequence[Taught], others: Sequence[Scope], hints: Hints) -> FieldProposal | None:
    """A field that reads every example: by one locator if a good one does, and else with an <or> for each kind."""
    pools = [_candidates(each, others, hints) for each in examples]
    if not all(pools):
        return None
    limit = max(min(each.cost for each in pool) for pool in pools) + _SHARED_BONUS
    for example, pool in zip(examples, pools, strict=True):
        shared = [each for each in pool if all(_verdict(each, other) for other in examples if other is not example)]
        if any(each.cost <= limit for each in shared):
            rest = [each.scope for each in examples if each is not example]
            return best_field(shared, example.scope, [*rest, *others], hints)
    if not (chain := _chain(examples, [each for pool in pools for each in pool])):
        return None
    first, *rest_of_chain = (each.attributes for each in chain)
    kind = {"type": "url"} if examples[0].occurrence.address else {}
    return FieldProposal(hints.name, first | kind, tuple(rest_of_chain))


def _candidates(example: Taught, others: Sequence[Scope], hints: Hints) -> list[Candidate]:
    """Those that stay in the example's column and read no former price on other pages, if there are any."""
    assert example.occurrence.node is not None
    found = list(candidates([example.occurrence], example.scope, hints))
    element = lineage(example.occurrence.node)[0]
    own = cell_of(Reading(element, example.scope.row))
    is_current = example.scope.row is None and is_price([example.occurrence.value]) and not is_struck_out(element)

    def strays(reading: Reading) -> bool:
        cell = cell_of(reading)
        return bool(own and cell and cell[0] == own[0] and cell != own) or (
            is_current and is_struck_out(reading.element)
        )

    def holds(candidate: Candidate) -> bool:
        read = (Reading(each, other.row) for other in others for each in other.elements(candidate.attributes)[:1])
        return not any(map(strays, read))

    return (list(filter(holds, found)) if own or is_current else found) or found


def _verdict(candidate: Candidate, example: Taught) -> bool | None:
    """Whether the candidate reads the example's value; None if it reads nothing there."""
    values = example.scope.values(candidate.attributes, example.occurrence.kind)
    return values == (example.occurrence.value,) if values else None


def _chain(examples: Sequence[Taught], pool: Sequence[Candidate]) -> list[Candidate]:
    """Locators in such an order that the first with a value has the right one, for each example. Empty if none do."""
    chain, left = [], list(examples)
    while left:
        judged = ((each, [_verdict(each, example) for example in left]) for each in pool)
        usable = [(each, verdicts) for each, verdicts in judged if any(verdicts) and False not in verdicts]
        if not usable:
            return []
        best, verdicts = min(usable, key=lambda pair: pair[0].cost - _SHARED_BONUS * pair[1].count(True))
        chain.append(best)
        left = [example for example, verdict in zip(left, verdicts, strict=True) if not verdict]
    return chain
