"""Proposes a named and typed field for each value that varies between pages of one kind, or between rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal, propose
from webharvest.learning.labels import stem_of
from webharvest.learning.naming import as_name, label_name, name_for
from webharvest.learning.occurrences import folded
from webharvest.learning.proposal.varying import Sample, Value
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage
from webharvest.learning.type_inference import infer_type, is_price
from webharvest.web.dom import Element

_MAX_TRIED = 80
_MAX_LOCATOR = 160
# A value this long is the same thing wherever the page has it.
_DISTINCT_LENGTH = 8
_COUNTER = re.compile(
    r"(?i)(?<![a-z])(?:views|viewed|hits|clicks|visits)|[浏瀏][览覽]|[点點][击擊]|[阅閱][读讀]|访问|閲覧|アクセス数|조회"
)


@dataclass(frozen=True, slots=True)
class Column:
    """A field, with its text on each sample. Columns are written in the order of their `position`."""

    field: FieldProposal
    texts: tuple[str, ...]
    weight: float
    position: tuple[int, int]
    label: str | None = None


def add_columns(columns: list[Column], samples: Sequence[Sample], index: int, values: Sequence[Value]) -> None:
    """Adds a column for each of these values of `samples[index]` that none of the `columns` has."""
    hints = Hints(values=tuple(each.occurrence.value for each in values if each.varies and each.weight > 0))
    for number, value in sorted(enumerate(values), key=lambda pair: -pair[1].weight)[:_MAX_TRIED]:
        text = folded(value.occurrence.value)
        is_taken = any(folded(each.texts[index]) == text for each in columns) and (index or not value.varies)
        if value.weight > 0 and not is_taken and (column := _column(value, samples, hints, (index, number))):
            same = next((each for each in columns if _repeats(column, each)), None)
            if same is None and column.weight > 0:
                columns.append(column)


def texts_of(field: FieldProposal, scopes: Iterable[Scope]) -> tuple[str, ...]:
    """The field's value in each scope, before any conversion; "" where it has none."""
    locators = (field.locator, *field.fallbacks)
    return tuple(next((value for each in locators for value in scope.values(each, field.kind)), "") for scope in scopes)


def _column(value: Value, samples: Sequence[Sample], hints: Hints, position: tuple[int, int]) -> Column | None:
    own, sample = value.occurrence, samples[position[0]]
    assert own.node is not None
    occurrences = [own]
    if value.weight > 0.5 and len(own.value) >= _DISTINCT_LENGTH and sample.scope.row is None and not value.label:
        elsewhere = sample.finder.occurrences(own.value)
        occurrences += (each for each in elsewhere if each.text is None and not each.address and each != own)
    others = [each.scope for each in samples if each is not sample]
    if (field := propose(occurrences, sample.scope, others, replace(hints, name=value.label or ""))) is None:
        return None
    scopes = [each.scope for each in samples]
    texts = texts_of(field, scopes)
    if texts_of(plain := replace(field, fallbacks=()), scopes) == texts:
        # To keep the template short, a fallback stays only if a sample needs it.
        field = plain
    filled = list(filter(None, texts))
    if others and not _holds(field, value, texts):
        return None
    name = value.name or label_name(value.label or "")
    kind = "url" if own.address else "price" if is_price(filled) else infer_type(value.label or "", filled)
    name = name or _name(field, lineage(own.node)[0], kind)
    if kind == "int" and infer_type(name, filled) == "text":
        kind = "text"
    attributes = field.locator | ({"type": kind} if kind != "text" else {})
    attributes |= {"volatile": "true"} if _COUNTER.search(f"{name} {own.value if len(own.value) < 20 else ''}") else {}
    weight = value.weight - 0.4 * field.fragile - 1.0 * (1 - len(filled) / len(texts))
    return Column(replace(field, name=name, attributes=attributes), texts, weight, position, value.label)


def _holds(field: FieldProposal, value: Value, texts: Sequence[str]) -> bool:
    """Whether the field's texts on several samples show that it reads one thing, and one that is a page's own."""
    filled, own = list(filter(None, texts)), value.occurrence
    assert own.node is not None
    written = "".join(field.locator.values())
    if len(written) > _MAX_LOCATOR or "../../.." in written:
        return False
    if not value.label and value.varies:
        by_words = field.locator.get("xpath", "").count("normalize-space(),") and len(filled) < len(texts)
        return len(set(filled)) > 1 and not by_words
    if len(set(filled)) > 1 or not value.label:
        return True
    is_link = value.varies and lineage(own.node)[0].closest("a")
    return not (field.fragile or is_link or (len(filled) < 2 and len(own.value) > 60))


def _name(field: FieldProposal, element: Element, kind: str) -> str:
    """For a value with no label. `title` and `text` are kept for the page's own."""
    if kind == "price":
        return "price"
    path = [part for part in re.split("[.:]", field.locator.get("meta", "")) if part != "name"]
    names = (as_name(path[-1]), *(name_for(each, kind, ()) for each in lineage(element)[:2]))
    # Classes such as `e_bk` are generated.
    return next(
        (name for name in names if name not in ("title", "text") and re.search(r"[^\W_]{3}|[^ -~]", name)), "value"
    )


def _repeats(column: Column, earlier: Column) -> bool:
    """Whether the column adds nothing to an earlier one."""
    if column.field.locator == earlier.field.locator:
        return True
    if column.label and earlier.label and stem_of(column.label) != stem_of(earlier.label):
        # A film's director may be its writer too.
        return False
    if not column.label and column.field.fragile and column.field.name == earlier.field.name != "value":
        # A further item of a list, such as the second size.
        return True
    both = [
        (folded(own), folded(other)) for own, other in zip(column.texts, earlier.texts, strict=True) if own and other
    ]
    if not column.label and len(set(both)) > 1 and all(own == other for own, other in both):
        return True
    same = all(not own or folded(own) == folded(other) for own, other in zip(column.texts, earlier.texts, strict=True))
    return same and (len(set(filter(None, column.texts))) > 1 or column.field.name == earlier.field.name)
