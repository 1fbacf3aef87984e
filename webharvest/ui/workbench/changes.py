"""Renames, retypes and removes the rules of a template, together with what refers to them."""

from collections.abc import Callable

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.extraction.records import matches
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.pointer import Pointer
from webharvest.ui.workbench.clicks import ADDRESSES, link_at
from webharvest.ui.workbench.corrections import correct, with_like_values
from webharvest.ui.workbench.evaluation import Edit, Evaluation, where_of
from webharvest.ui.workbench.follows import remove_follow
from webharvest.ui.workbench.samples import expects_of, without_expects


def rule_of(evaluation: Evaluation, key: str) -> RuleResult:
    """The rule with that id. Raises HarvestError if it has no element in the editor's text."""
    result = evaluation.rules.get(key)
    if result and result.owner and result.rule.source == "none" and result.rule.inherited:
        raise HarvestError(f'"{result.name}" comes from the page that links here; go back, and change it there')
    if result is None or not evaluation.buffer.holds(where_of(result)):
        raise HarvestError("this rule has no element of its own in the template; change it in the XML")
    return result


def rename(evaluation: Evaluation, result: RuleResult, name: str) -> Edit:
    """Renames a record or a field, also in its key and its <expect>s."""
    if result.tag not in ("record", "field"):
        raise HarvestError(f"a <{result.tag}> has no name")
    buffer, old = evaluation.buffer, result.rule.name
    if result.owner and result.rule.source == "group":
        raise HarvestError(f'"{old}" is named by its pattern; rename it there')
    text = editing.set_attributes(buffer.text, where_of(result), {"name": name})
    attribute = "field" if result.owner else "record"
    for where in expects_of(buffer, result):
        text = editing.set_attributes(text, where, {attribute: name})
    if result.owner is None:
        return Edit(text, f"record:{name}")
    return Edit(_rekeyed(text, result, lambda each: name if each == old else each), f"{result.owner.id}/{name}")


def retype(evaluation: Evaluation, result: RuleResult, kind: str, *, many: bool) -> Edit:
    """Sets a field's type, and whether it takes many values. Its locator changes if it could not give those."""
    attributes = {"type": None if kind == "text" else kind, "many": "true" if many else None}
    text = plain = editing.set_attributes(evaluation.buffer.text, where_of(result), attributes)
    if evaluation.buffer.with_text(text).error:
        return Edit(text)
    attempt = next((each for each in result.attempts if each.matches), None)
    element = attempt and evaluation.element_read(attempt)
    if kind in ADDRESSES and result.rule.type not in ADDRESSES and element and element.closest("a[href]"):
        edited = evaluation.after(text)
        link, url = link_at(evaluation, element)
        if attempt and url not in matches.addresses(attempt.matches[0], evaluation.document):
            text = correct(edited, edited.rules[result.id], Pointer(link), (), ()).text
    if many and (not result.rule.many or kind == "file"):
        text = with_like_values(evaluation.after(text), result.id)
    remark = "The field has a new locator, which also takes the values like this one."
    return Edit(text, result.id, remark if many and text != plain else None)


def set_flag(evaluation: Evaluation, result: RuleResult, name: str, wanted: bool) -> Edit:
    """Sets an attribute such as `continued`."""
    text = editing.set_attributes(evaluation.buffer.text, where_of(result), {name: "true" if wanted else None})
    return Edit(text, result.id)


def remove(evaluation: Evaluation, result: RuleResult) -> Edit:
    """Removes a rule and its <expect>s, and keeps its comments. Removing a record's last field removes the record."""
    owner, buffer = result.owner, evaluation.buffer
    if result.tag == "follow":
        return remove_follow(evaluation, result)
    if owner and owner.kind == "record" and len(owner.rule.fields) == 1 and not owner.rule.children:
        result = owner
    text = without_expects(buffer, result)
    if result.owner:
        text = _rekeyed(text, result, lambda each: "" if each == result.rule.name else each)
    # Without its line, which the removed <expect>s may have changed.
    where = (
        where_of(result) if result.kind != "record" else Where(result.tag, result.name, _record_of(evaluation, result))
    )
    text = editing.remove(text, where)
    if owner and owner.tag == "follow" and len(owner.rule.fields) == 1:
        target = Where("record", inside=Where("page", owner.name))
        if editing.has(text, target) and not editing.has(text, Where("field", inside=target)):
            text = editing.remove(text, target)
    return Edit(text)


def _record_of(evaluation: Evaluation, result: RuleResult) -> Where:
    return Where("record", result.owner.name, evaluation.where) if result.owner else evaluation.where


def _rekeyed(text: str, field: RuleResult, replacement: Callable[[str], str]) -> str:
    assert field.owner is not None
    key = getattr(field.owner.rule, "key", ())
    if field.rule.name not in key:
        return text
    return editing.set_attributes(
        text, where_of(field.owner), {"key": " ".join(filter(None, map(replacement, key))) or None}
    )
