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
from webharvest.learning.false_matches import FalseMatches
from webharvest.learning.occurrences import Occurrence

Values = tuple[str, ...]

_MAX_FALLBACKS = 2
# The most that a fallback may cost when no page has shown the need for it.
_MAX_FALLBACK_COST = 6.0
# The most that a locator costs whose names tell one thing, and one whose names speak of the field itself.
_SURE_COST = 2.4
_NAMING_COST = 1.6
_BY_TEXT = re.compile(r"normalize-space\(\)[=,]")
_KINDS = (("9", r"\d+"), ("a", r"[A-Za-zÀ-ɏ]+(?: [A-Za-zÀ-ɏ]+)*"), ("字", r"[^\W\d_a]+"))


@dataclass(frozen=True, slots=True)
class CandidateResult:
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
    false_matches = FalseMatches(scope)
    # Two occurrences can share a locator, which has one vote all the same.
    distinct: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        distinct.setdefault(str(candidate.attributes), candidate)
    results = [_evaluate(candidate, scope, others, false_matches, many) for candidate in distinct.values()]
    votes = [_votes(results, number) for number in range(len(others))]
    results.sort(key=lambda result: _cost(result, votes))
    chosen = results[:1]
    for result in results:
        if _fills_gap(result, chosen):
            chosen.append(result)
    if scope.row is None and len(chosen) == 1:
        for test in (_is_container, _is_independent):
            chosen += [result for result in results if test(result, chosen[0]) and result not in chosen][:1]
    return [result.candidate for result in chosen[: _MAX_FALLBACKS + 1]]


def _evaluate(
    candidate: Candidate, scope: Scope, others: Sequence[Scope], false_matches: FalseMatches, many: bool
) -> CandidateResult:
    values = tuple(other.values(candidate.attributes, candidate.occurrence.kind, many=many) for other in others)
    ambiguity = 0.0 if many else fmean(_ambiguity(candidate, each) for each in (scope, *others))
    suspicions = tuple(false_matches.suspicion(candidate, other) for other in others)
    return CandidateResult(candidate, values, ambiguity, suspicions)


def _ambiguity(candidate: Candidate, scope: Scope) -> float:
    """0 if the candidate matches one text, 1 for two, and up to 2 for more."""
    found = scope.locate(candidate.attributes)
    if len(found) < 2:
        return 0.0
    if candidate.occurrence.address:
        count = len(set(scope.values(candidate.attributes, "url", many=True)))
    else:
        count = len({"".join(matches.text(match).split()) for match in found[:8]} - {""})
    return 0.0 if count < 2 else min(count / 2, 2.0)


def _votes(results: Sequence[CandidateResult], number: int) -> dict[Values, float]:
    """Each value's share of the votes in one scope. An occurrence votes once, with its cheapest candidate."""
    ballots: dict[Values, dict[Occurrence, float]] = defaultdict(dict)
    for result in results:
        if values := result.values[number]:
            occurrence = result.candidate.occurrence
            weight = exp(-0.6 * (result.candidate.cost + result.ambiguity)) * _fit(occurrence, values[0]) ** 2
            weight *= 1 - result.suspicions[number]
            if result.candidate.listed and _is_constant(result):
                weight *= 0.4
            ballots[values][occurrence] = max(weight, ballots[values].get(occurrence, 0.0))
    best = max((sum(ballot.values()) for ballot in ballots.values()), default=0.0) or 1.0
    return {values: sum(ballot.values()) / best for values, ballot in ballots.items()}


def _cost(result: CandidateResult, votes: Sequence[dict[Values, float]]) -> float:
    candidate = result.candidate
    cost = candidate.cost + 1.2 * result.ambiguity
    if not votes:
        return cost + 2.0 * (_depends_on_value(candidate) or _depends_on_note(candidate))
    # A label that is missing says that the value is; any other locator may just have failed.
    is_evident = candidate.basis == "label" and candidate.cost < 2
    missing = 3.0 if is_evident else 4.5 if candidate.cost < _SURE_COST else 5.5
    if is_evident and not any(result.values):
        return cost + missing
    cost += 7.0 * fmean(result.suspicions)
    cost += fmean(
        3.0 * (1 - shares[values]) + 3.5 * (1 - _fit(candidate.occurrence, values[0])) if values else missing
        for values, shares in zip(result.values, votes, strict=True)
    )
    # What never changes may be part of the site's frame, equal to the value by chance, or found by its own words.
    penalty = 2.0 - 0.8 * is_evident + 1.2 * _depends_on_value(candidate) + 1.7 * candidate.listed
    return cost + penalty if _is_constant(result) else cost


def _fit(occurrence: Occurrence, value: str) -> float:
    """The value's similarity to the example. It is always high for a headline, since titles differ freely."""
    return max(similarity(occurrence.value, value), 0.85 * (occurrence.text is None and occurrence.is_heading))


def _is_constant(result: CandidateResult) -> bool:
    return all(values[:1] in ((), (result.candidate.occurrence.value,)) for values in result.values)


def _depends_on_value(candidate: Candidate) -> bool:
    """Whether the locator looks for words of the example value, which other values may lack."""
    return candidate.basis == "wording"


def _agrees(result: CandidateResult, other: CandidateResult) -> bool:
    return all(a == b for a, b in zip(result.values, other.values, strict=True) if a and b)


def _fills_gap(result: CandidateResult, chosen: Sequence[CandidateResult]) -> bool:
    """Whether the result has a likely value in a scope where the chosen ones have none."""
    candidate, first = result.candidate, chosen[0].candidate
    gains = [values for n, values in enumerate(result.values) if values and not any(c.values[n] for c in chosen)]
    if not gains or 1 in result.suspicions or not _agrees(result, chosen[0]):
        return False
    # Where a label or a name is absent, whatever has moved into its place is another thing.
    is_vague = candidate.basis == "position" or (result.ambiguity and candidate.cost > _NAMING_COST)
    if is_vague and first.basis != "position":
        return _replaces_missing_label(result, chosen[0])
    # Agreeing on a second value is better proof of one field than the looks of a third.
    is_proven = any(
        a and a == b and a[0] != first.occurrence.value for a, b in zip(result.values, chosen[0].values, strict=True)
    )
    return all(similarity(candidate.occurrence.value, values[0]) > (0.3 if is_proven else 0.5) for values in gains)


def _replaces_missing_label(result: CandidateResult, first: CandidateResult) -> bool:
    """Whether only the example has the first locator's label, and all other scopes a similar value here."""
    given = result.candidate.occurrence.value
    is_alike = all(values and similarity(given, values[0]) > 0.9 for values in result.values)
    is_whole = result.candidate.occurrence.text is None
    return is_alike and is_whole and not any(first.values) and not any(result.suspicions)


def _is_independent(result: CandidateResult, first: CandidateResult) -> bool:
    """Whether the result has the first's values by other means, and so may work where the first fails."""
    candidate, chosen = result.candidate, first.candidate
    if result.values != first.values or not any(result.values):
        return False
    if _depends_on_note(chosen):
        return not _depends_on_note(candidate) and (candidate.basis == "position" or not result.ambiguity)
    if result.ambiguity or candidate.basis == "position":
        return False
    if candidate.occurrence == chosen.occurrence:
        # Without its label, a cell with a class such as "value" may hold anything.
        return candidate.basis != chosen.basis and candidate.cost < _SURE_COST
    return candidate.cost < (_SURE_COST if _is_constant(result) else _MAX_FALLBACK_COST)


def _depends_on_note(candidate: Candidate) -> bool:
    """Whether the locator starts from a text that is not a label, and that other pages may lack."""
    return candidate.basis == "position" and bool(_BY_TEXT.search(candidate.attributes.get("xpath", "")))


def _is_container(result: CandidateResult, first: CandidateResult) -> bool:
    """Whether it is the first locator without its last step: the cell, for a value that is not always a link."""
    inner, outer = (next(iter(each.candidate.attributes.values())) for each in (first, result))
    return (
        result.values == first.values
        and not result.ambiguity
        and result.candidate.basis in ("label", "name")
        and bool(re.fullmatch(r"(?: > | |//?)(?:a|b|strong|em|font)(?:\[1\])?", inner.removeprefix(outer)))
        and inner != outer
    )


def similarity(given: str, value: str) -> float:
    """From 0 to 1: how much the two look like values of one field."""
    first, second = _pairs(given), _pairs(value)
    structure = 2 * len(first & second) / (len(first) + len(second))
    size = min(len(given), len(value)) / max(len(given), len(value))
    is_label = value.endswith((":", "：")) and not given.endswith((":", "："))
    return min(0.15 + 0.65 * structure + 0.3 * min(1.0, 2 * size), 1.0) * (0.3 if is_label else 1.0)


def _pairs(text: str) -> set[str]:
    """The kinds of characters in the text, and which follows which."""
    text = text[:200]
    for mark, pattern in _KINDS:
        text = re.sub(pattern, mark, text)
    text = f"^{text}$"
    return {*text[1:-1], *(text[start : start + 2] for start in range(len(text) - 1))}
