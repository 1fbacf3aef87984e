"""Chooses among candidates by their cost, by what they give in other scopes, and by their agreement there."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from statistics import fmean

from webharvest.extraction.records import matches
from webharvest.learning.candidates import Candidate
from webharvest.learning.evaluation import Scope
from webharvest.learning.false_matches import Impostors
from webharvest.learning.occurrences import Spot

Values = tuple[str, ...]

_MAX_FALLBACKS = 2
# The most that a fallback may cost when no page has shown the need for it.
_SPARE_COST = 6.0
# The most that a locator costs whose names tell one thing, and one whose names speak of the field itself.
_SURE_COST = 2.4
_NAMING_COST = 1.6
_BY_TEXT = re.compile(r"normalize-space\(\)[=,]")
_KINDS = (("9", r"\d+"), ("a", r"[A-Za-zÀ-ɏ]+(?: [A-Za-zÀ-ɏ]+)*"), ("字", r"[^\W\d_a]+"))


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a candidate gives in each of the other scopes."""

    candidate: Candidate
    values: tuple[Values, ...]
    # How much it relies on the order of what it finds: the mean, over all scopes, of `_ambiguity`.
    ambiguity: float
    # For each of the other scopes, from 0 to 1: how likely it has found something else there.
    suspicions: tuple[float, ...]


def choose(
    candidates: Sequence[Candidate], scope: Scope, others: Sequence[Scope], *, many: bool = False
) -> list[Candidate]:
    """The best candidate, followed by its fallbacks."""
    impostors = Impostors(scope)
    # Two spots can share a locator, which has one vote all the same.
    distinct: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        distinct.setdefault(str(candidate.attributes), candidate)
    outcomes = [_outcome(candidate, scope, others, impostors, many) for candidate in distinct.values()]
    votes = [_votes(outcomes, number) for number in range(len(others))]
    outcomes.sort(key=lambda outcome: _cost(outcome, votes))
    chosen = outcomes[:1]
    for outcome in outcomes:
        if _fills_gap(outcome, chosen):
            chosen.append(outcome)
    if scope.row is None and len(chosen) == 1:
        for test in (_is_around, _is_spare):
            chosen += [outcome for outcome in outcomes if test(outcome, chosen[0]) and outcome not in chosen][:1]
    return [outcome.candidate for outcome in chosen[: _MAX_FALLBACKS + 1]]


def _outcome(candidate: Candidate, scope: Scope, others: Sequence[Scope], impostors: Impostors, many: bool) -> Outcome:
    values = tuple(other.values(candidate.attributes, candidate.spot.kind, many=many) for other in others)
    ambiguity = 0.0 if many else fmean(_ambiguity(candidate, each) for each in (scope, *others))
    return Outcome(candidate, values, ambiguity, tuple(impostors.suspicion(candidate, other) for other in others))


def _ambiguity(candidate: Candidate, scope: Scope) -> float:
    """0 if it finds one text, 1 for two, and up to 2 for more: those are a list, most often of other things."""
    found = scope.locate(candidate.attributes)
    if len(found) < 2:
        return 0.0
    if candidate.spot.address:
        count = len(set(scope.values(candidate.attributes, "url", many=True)))
    else:
        count = len({"".join(matches.text(match).split()) for match in found[:8]} - {""})
    return 0.0 if count < 2 else min(count / 2, 2.0)


def _votes(outcomes: Sequence[Outcome], number: int) -> dict[Values, float]:
    """Each value's share of the votes in one scope. A spot votes once for a value, with its cheapest candidate."""
    ballots: dict[Values, dict[Spot, float]] = defaultdict(dict)
    for outcome in outcomes:
        if values := outcome.values[number]:
            spot = outcome.candidate.spot
            weight = exp(-0.6 * (outcome.candidate.cost + outcome.ambiguity)) * _fit(spot, values[0]) ** 2
            weight *= 1 - outcome.suspicions[number]
            if outcome.candidate.listed and _is_constant(outcome):
                weight *= 0.4
            ballots[values][spot] = max(weight, ballots[values].get(spot, 0.0))
    best = max((sum(ballot.values()) for ballot in ballots.values()), default=0.0) or 1.0
    return {values: sum(ballot.values()) / best for values, ballot in ballots.items()}


def _cost(outcome: Outcome, votes: Sequence[dict[Values, float]]) -> float:
    candidate = outcome.candidate
    cost = candidate.cost + 1.2 * outcome.ambiguity
    if not votes:
        return cost + 2.0 * (_echoes(candidate) or _leans(candidate))
    # A label that is missing says that the value is; any other locator may just have failed.
    is_evident = candidate.basis == "label" and candidate.cost < 2
    missing = 3.0 if is_evident else 4.5 if candidate.cost < _SURE_COST else 5.5
    if is_evident and not any(outcome.values):
        return cost + missing
    cost += 7.0 * fmean(outcome.suspicions)
    cost += fmean(
        3.0 * (1 - shares[values]) + 3.5 * (1 - _fit(candidate.spot, values[0])) if values else missing
        for values, shares in zip(outcome.values, votes, strict=True)
    )
    # What never changes may be part of the site's frame, equal to the value by chance, or found by its own words.
    return cost + _is_constant(outcome) * (2.0 - 0.8 * is_evident + 1.2 * _echoes(candidate) + 1.7 * candidate.listed)


def _fit(spot: Spot, value: str) -> float:
    """Titles need not look alike."""
    return max(likeness(spot.value, value), 0.85 * (spot.text is None and spot.is_heading))


def _is_constant(outcome: Outcome) -> bool:
    return all(values[:1] in ((), (outcome.candidate.spot.value,)) for values in outcome.values)


def _echoes(candidate: Candidate) -> bool:
    """Whether it looks for words of the value, which only another value can show to be a label's."""
    return candidate.basis == "wording"


def _agrees(outcome: Outcome, other: Outcome) -> bool:
    return all(a == b for a, b in zip(outcome.values, other.values, strict=True) if a and b)


def _fills_gap(outcome: Outcome, chosen: Sequence[Outcome]) -> bool:
    """Whether it reads a likely value where the chosen find none."""
    candidate, first = outcome.candidate, chosen[0].candidate
    gains = [values for n, values in enumerate(outcome.values) if values and not any(c.values[n] for c in chosen)]
    if not gains or 1 in outcome.suspicions or not _agrees(outcome, chosen[0]):
        return False
    # Where a label or a name is absent, whatever has moved into its place is another thing.
    is_vague = candidate.basis == "position" or (outcome.ambiguity and candidate.cost > _NAMING_COST)
    if is_vague and first.basis != "position":
        return _outlasts(outcome, chosen[0])
    # Agreeing on a second value is better proof of one field than the looks of a third.
    is_proven = any(
        a and a == b and a[0] != first.spot.value for a, b in zip(outcome.values, chosen[0].values, strict=True)
    )
    return all(likeness(candidate.spot.value, values[0]) > (0.3 if is_proven else 0.5) for values in gains)


def _outlasts(outcome: Outcome, first: Outcome) -> bool:
    """Whether the first's label was the taught page's alone, while all others have a like value here, under none."""
    taught = outcome.candidate.spot.value
    is_alike = all(values and likeness(taught, values[0]) > 0.9 for values in outcome.values)
    is_whole = outcome.candidate.spot.text is None
    return is_alike and is_whole and not any(first.values) and not any(outcome.suspicions)


def _is_spare(outcome: Outcome, first: Outcome) -> bool:
    """Whether it gives the same values by other means, and so may hold on a page where the first does not."""
    candidate, chosen = outcome.candidate, first.candidate
    if outcome.values != first.values or not any(outcome.values):
        return False
    if _leans(chosen):
        return not _leans(candidate) and (candidate.basis == "position" or not outcome.ambiguity)
    if outcome.ambiguity or candidate.basis == "position":
        return False
    if candidate.spot == chosen.spot:
        # Without its label, a cell with a class such as "value" may hold anything.
        return candidate.basis != chosen.basis and candidate.cost < _SURE_COST
    return candidate.cost < (_SURE_COST if _is_constant(outcome) else _SPARE_COST)


def _leans(candidate: Candidate) -> bool:
    """Whether it goes by a text that is no label of the value's, such as a note that other pages may lack."""
    return candidate.basis == "position" and bool(_BY_TEXT.search(candidate.attributes.get("xpath", "")))


def _is_around(outcome: Outcome, first: Outcome) -> bool:
    """Whether it is the first without its last steps: the cell, for a value that is a link on these pages only."""
    inner, outer = (next(iter(each.candidate.attributes.values())) for each in (first, outcome))
    return (
        outcome.values == first.values
        and not outcome.ambiguity
        and outcome.candidate.basis in ("label", "name")
        and bool(re.fullmatch(r"(?: > | |//?)(?:a|b|strong|em|font)(?:\[1\])?", inner.removeprefix(outer)))
        and inner != outer
    )


def likeness(taught: str, value: str) -> float:
    """From 0 to 1: how much the two look like values of one field."""
    first, second = _pairs(taught), _pairs(value)
    make = 2 * len(first & second) / (len(first) + len(second))
    size = min(len(taught), len(value)) / max(len(taught), len(value))
    is_label = value.endswith((":", "：")) and not taught.endswith((":", "："))
    return min(0.15 + 0.65 * make + 0.3 * min(1.0, 2 * size), 1.0) * (0.3 if is_label else 1.0)


def _pairs(text: str) -> set[str]:
    """The kinds of characters in the text, and which follows which."""
    text = text[:200]
    for mark, pattern in _KINDS:
        text = re.sub(pattern, mark, text)
    text = f"^{text}$"
    return {*text[1:-1], *(text[start : start + 2] for start in range(len(text) - 1))}
