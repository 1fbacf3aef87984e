"""Renames, retypes and removes the clauses of a template, together with what refers to them."""

from collections.abc import Callable

from webharvest.errors import HarvestError
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.clicks import Edit, with_like_values
from webharvest.ui.workbench.evaluation import Clause, Trial


def clause_of(trial: Trial, key: str) -> Clause:
    clause = trial.clauses.get(key)
    if clause is None or not trial.buffer.holds(clause.where):
        raise HarvestError("this rule has no element of its own in the template; change it in the XML")
    return clause


def rename(trial: Trial, clause: Clause, name: str) -> Edit:
    buffer, old = trial.buffer, clause.rule.name
    if clause.owner and clause.rule.source == "group":
        raise HarvestError(f'"{old}" is named by its pattern; rename it there')
    text = editing.set_attributes(buffer.text, clause.where, {"name": name})
    attribute = "field" if clause.owner else "record"
    for where in _expects_of(buffer, clause):
        text = editing.set_attributes(text, where, {attribute: name})
    if clause.owner is None:
        return Edit(text, f"record:{name}")
    return Edit(_rekeyed(text, clause, lambda each: name if each == old else each), f"{clause.owner.id}/{name}")


def retype(trial: Trial, clause: Clause, kind: str, *, many: bool) -> Edit:
    attributes = {"type": None if kind == "text" else kind, "many": "true" if many else None}
    text = editing.set_attributes(trial.buffer.text, clause.where, attributes)
    if many and not clause.rule.many and (wider := with_like_values(trial, clause, text)) != text:
        return Edit(wider, clause.id, "The field has a new locator, which also takes the values beside this one.")
    return Edit(text, clause.id)


def remove(trial: Trial, clause: Clause) -> Edit:
    """A record goes with its last field."""
    owner = clause.owner
    if owner and owner.kind == "record" and len(owner.rule.fields) == 1 and not owner.rule.children:
        clause = owner
    text = trial.buffer.text
    if clause.owner:
        text = _rekeyed(text, clause, lambda each: "" if each == clause.rule.name else each)
    # From the last line up, so that the lines of the others hold.
    for where in sorted([clause.where, *_expects_of(trial.buffer, clause)], key=lambda where: -(where.line or 0)):
        text = editing.remove(text, where)
    return Edit(text)


def _expects_of(buffer: Buffer, clause: Clause) -> list[Where]:
    if clause.kind != "record":
        return []
    record = (clause.owner or clause).rule.name
    return [
        Where("expect", line=buffer.lines_of(span)[0])
        for span in buffer.spans("expect")
        if span.get("record") in (record, None)
        and span.get("follow") is None
        and (clause.owner is None or span.get("field") == clause.rule.name)
    ]


def _rekeyed(text: str, field: Clause, replacement: Callable[[str], str]) -> str:
    assert field.owner is not None
    key = getattr(field.owner.rule, "key", ())
    if field.rule.name not in key:
        return text
    return editing.set_attributes(
        text, field.owner.where, {"key": " ".join(filter(None, map(replacement, key))) or None}
    )
