"""Decides whether a change to a record matches an <alert>."""

import unicodedata
from decimal import Decimal, InvalidOperation

from webharvest.export.cells import as_text
from webharvest.store.results.record_changes import RecordChange
from webharvest.template.alert_rules import Comparison, RecordAlert


def matches(rule: RecordAlert, change: RecordChange) -> bool:
    if change.kind not in rule.kinds or change.change not in rule.changes:
        return False
    if rule.field is None:
        texts = [as_text(value) for name, value in change.fields.items() if not name.endswith("_url")]
        return _has_word(rule.words, "\n".join(texts))
    if change.change == "changed":
        if rule.field not in change.differences:
            return False
        old, new = change.differences[rule.field]
    else:
        old, new = None, as_text(change.fields.get(rule.field))
    # With a comparison, the words choose the record: field="price" falls="10%" words="kettle".
    searched = "\n".join(map(as_text, change.fields.values())) if rule.comparisons else new
    return _has_word(rule.words, searched) and all(_holds(comparison, old, new) for comparison in rule.comparisons)


def _has_word(words: tuple[str, ...], text: str) -> bool:
    folded = _fold(text) if words else ""
    return not words or any(_fold(word) in folded for word in words)


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _holds(comparison: Comparison, old: str | None, new: str) -> bool:
    """`old` is None for a record that is new. A threshold counts when it is crossed, not while it stays so."""
    if comparison.test == "becomes":
        return old is not None and _fold(new) == _fold(comparison.text) != _fold(old)
    before, after, amount = _number(old), _number(new), comparison.amount
    if after is None:
        return False
    if comparison.test == "below":
        return after < amount and (before is None or before >= amount)
    if comparison.test == "above":
        return after > amount and (before is None or before <= amount)
    if before is None:
        return False
    step = before - after if comparison.test == "falls" else after - before
    return step > 0 and step >= (abs(before) * amount / 100 if comparison.is_percent else amount)


def _number(text: str | None) -> Decimal | None:
    try:
        number = Decimal(text or "")
    except InvalidOperation:
        return None
    return number if number.is_finite() else None
