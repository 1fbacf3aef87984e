"""Chooses among candidates by their cost, by what they give in other scopes, and by their agreement there."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from statistics import fmean

from webharvest.extraction import hits
from webharvest.learning.candidates import Candidate
from webharvest.learning.spots import Spot, folded
from webharvest.learning.trial import Scope

Values = tuple[str, ...]

_MAX_FALLBACKS = 2
# The most that a fallback may cost when no page has shown the need for it.
_SPARE_COST = 4.0
_KINDS = (("9", r"\d+"), ("a", r"[A-Za-zÀ-ɏ]+(?: [A-Za-zÀ-ɏ]+)*"), ("字", r"[^\W\d_a]+"))


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a candidate gives in each of the other scopes."""

    candidate: Candidate
    values: tuple[Values, ...]
    # The share of all scopes in which it finds several different texts, and so relies on their order.
    ambiguity: float


def choose(
    candidates: Sequence[Candidate], scope: Scope, others: Sequence[Scope], *, many: bool = False
) -> list[Candidate]:
    """The best candidate, followed by its fallbacks."""
    outcomes = [_outcome(candidate, scope, others, many) for candidate in candidates]
    votes = [_votes(outcomes, number) for number in range(len(others))]
    costs = {id(outcome): _cost(outcome, votes) for outcome in outcomes}
    chosen: list[Outcome] = []
    for outcome in sorted(outcomes, key=lambda outcome: costs[id(outcome)]):
        if not chosen or (len(chosen) <= _MAX_FALLBACKS and _fills_gap(outcome, chosen)):
            chosen.append(outcome)
    for outcome in sorted(outcomes, key=lambda outcome: costs[id(outcome)]):
        if len(chosen) == 1 and scope.row is None and _is_spare(outcome, chosen[0]):
            chosen.append(outcome)
    return [outcome.candidate for outcome in chosen]


def _outcome(candidate: Candidate, scope: Scope, others: Sequence[Scope], many: bool) -> Outcome:
    values = tuple(other.values(candidate.attributes, candidate.spot.kind, many=many) for other in others)
    ambiguity = 0.0 if many else fmean(_is_ambiguous(candidate, each) for each in (scope, *others))
    return Outcome(candidate, values, ambiguity)


def _is_ambiguous(candidate: Candidate, scope: Scope) -> bool:
    found = scope.hits(candidate.attributes)
    if len(found) < 2:
        return False
    if candidate.spot.address:
        return len(set(scope.values(candidate.attributes, "url", many=True))) > 1
    return len({"".join(hits.text(hit).split()) for hit in found[:6]} - {""}) > 1


def _votes(outcomes: Sequence[Outcome], number: int) -> dict[Values, float]:
    """Each value's share of the votes in one scope. A spot votes once for a value, with its cheapest candidate."""
    ballots: dict[Values, dict[Spot, float]] = defaultdict(dict)
    for outcome in outcomes:
        if values := outcome.values[number]:
            spot = outcome.candidate.spot
            weight = exp(-0.6 * (outcome.candidate.cost + outcome.ambiguity)) * likeness(spot.value, values[0]) ** 2
            ballots[values][spot] = max(weight, ballots[values].get(spot, 0.0))
    best = max((sum(ballot.values()) for ballot in ballots.values()), default=0.0) or 1.0
    return {values: sum(ballot.values()) / best for values, ballot in ballots.items()}


def _cost(outcome: Outcome, votes: Sequence[dict[Values, float]]) -> float:
    candidate = outcome.candidate
    cost = candidate.cost + 1.2 * outcome.ambiguity
    if not votes:
        return cost
    taught = candidate.spot.value
    # A label that is missing says that the value is; any other locator may just have failed.
    missing = 3.0 if candidate.basis == "label" and candidate.cost < 2 else 5.5
    cost += fmean(
        3.0 * (1 - shares[values]) + 3.5 * (1 - likeness(taught, values[0])) if values else missing
        for values, shares in zip(outcome.values, votes, strict=True)
    )
    # What never changes may be part of the site's frame, and equal to the value by chance.
    return cost + 1.2 * all(values[:1] in ((), (taught,)) for values in outcome.values)


def _agrees(outcome: Outcome, other: Outcome) -> bool:
    return all(a == b for a, b in zip(outcome.values, other.values, strict=True) if a and b)


def _fills_gap(outcome: Outcome, chosen: Sequence[Outcome]) -> bool:
    """Whether it reads a likely value where the chosen find none."""
    candidate, first = outcome.candidate, chosen[0].candidate
    gains = [values for n, values in enumerate(outcome.values) if values and not any(c.values[n] for c in chosen)]
    if not gains or not _agrees(outcome, chosen[0]):
        return False
    # Where a label or a name is absent, whatever has moved into its place is another thing.
    if first.basis != "position" and (candidate.basis == "position" or outcome.ambiguity):
        return False
    return all(likeness(candidate.spot.value, values[0]) > 0.5 for values in gains)


def _is_spare(outcome: Outcome, first: Outcome) -> bool:
    """Whether it gives the same values by other means, and so may hold on a page where the first does not."""
    candidate = outcome.candidate
    return (
        outcome.values == first.values
        and any(outcome.values)
        and candidate.basis != "position"
        and candidate.cost < _SPARE_COST
        and not outcome.ambiguity
        and (candidate.spot != first.candidate.spot or candidate.basis != first.candidate.basis)
    )


def likeness(taught: str, value: str) -> float:
    """From 0 to 1: how much the two look like values of one field."""
    if folded(taught) == folded(value):
        return 1.0
    first, second = _pairs(taught), _pairs(value)
    make = 2 * len(first & second) / (len(first) + len(second))
    size = min(len(taught), len(value)) / max(len(taught), len(value))
    is_label = value.endswith((":", "：")) and not taught.endswith((":", "："))
    return (0.15 + 0.55 * make + 0.3 * min(1.0, 2 * size)) * (0.3 if is_label else 1.0)


def _pairs(text: str) -> set[str]:
    """The kinds of characters in the text, and which follows which."""
    text = text[:200]
    for mark, pattern in _KINDS:
        text = re.sub(pattern, mark, text)
    text = f"^{text}$"
    return {*text[1:-1], *(text[start : start + 2] for start in range(len(text) - 1))}
