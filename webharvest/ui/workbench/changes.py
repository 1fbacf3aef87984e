"""Renames, retypes and removes the rules of a template, together with what refers to them."""

from collections.abc import Callable

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.clicks import Edit, with_like_values
from webharvest.ui.workbench.evaluation import Evaluation, where_of


def rule_of(evaluation: Evaluation, key: str) -> RuleResult:
    """The rule with that id. Raises HarvestError if it has no element in the editor's text."""
    result = evaluation.rules.get(key)
    if result is None or not evaluation.buffer.holds(where_of(result)):
        raise HarvestError("this rule has no element of its own in the template; change it in the XML")
    return result


def rename(evaluation: Evaluation, result: RuleResult, name: str) -> Edit:
    """Renames a record or a field, also in its key and its <expect>s."""
    buffer, old = evaluation.buffer, result.rule.name
    if result.owner and result.rule.source == "group":
        raise HarvestError(f'"{old}" is named by its pattern; rename it there')
    text = editing.set_attributes(buffer.text, where_of(result), {"name": name})
    attribute = "field" if result.owner else "record"
    for where in _expects_of(buffer, result):
        text = editing.set_attributes(text, where, {attribute: name})
    if result.owner is None:
        return Edit(text, f"record:{name}")
    return Edit(_rekeyed(text, result, lambda each: name if each == old else each), f"{result.owner.id}/{name}")


def retype(evaluation: Evaluation, result: RuleResult, kind: str, *, many: bool) -> Edit:
    """Sets a field's type, and whether it takes many values."""
    attributes = {"type": None if kind == "text" else kind, "many": "true" if many else None}
    text = editing.set_attributes(evaluation.buffer.text, where_of(result), attributes)
    if many and not result.rule.many and (wider := with_like_values(evaluation, result, text)) != text:
        return Edit(wider, result.id, "The field has a new locator, which also takes the values beside this one.")
    return Edit(text, result.id)


def remove(evaluation: Evaluation, result: RuleResult) -> Edit:
    """Removes a rule and its <expect>s. Removing a record's last field removes the record."""
    owner = result.owner
    if owner and owner.kind == "record" and len(owner.rule.fields) == 1 and not owner.rule.children:
        result = owner
    text = evaluation.buffer.text
    if result.owner:
        text = _rekeyed(text, result, lambda each: "" if each == result.rule.name else each)
    # From the last line up, so that the lines of the others hold.
    for where in sorted(
        [where_of(result), *_expects_of(evaluation.buffer, result)], key=lambda where: -(where.line or 0)
    ):
        text = editing.remove(text, where)
    return Edit(text)


def _expects_of(buffer: Buffer, result: RuleResult) -> list[Where]:
    if result.kind != "record":
        return []
    record = (result.owner or result).rule.name
    return [
        Where("expect", line=span.lines[0])
        for span in buffer.spans("expect")
        if span.get("record") in (record, None)
        and span.get("follow") is None
        and (result.owner is None or span.get("field") == result.rule.name)
    ]


def _rekeyed(text: str, field: RuleResult, replacement: Callable[[str], str]) -> str:
    assert field.owner is not None
    key = getattr(field.owner.rule, "key", ())
    if field.rule.name not in key:
        return text
    return editing.set_attributes(
        text, where_of(field.owner), {"key": " ".join(filter(None, map(replacement, key))) or None}
    )
