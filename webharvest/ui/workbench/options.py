"""The edits that concern a whole page or template: a browser, files, pictures and the locale."""

from webharvest.errors import HarvestError
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.fields import FieldProposal
from webharvest.learning.markup import NewElement
from webharvest.learning.pointer import Pointer
from webharvest.template.model import LoadMore
from webharvest.ui.workbench.changes import remove
from webharvest.ui.workbench.clicks import owner_for, with_field
from webharvest.ui.workbench.evaluation import Edit, Evaluation
from webharvest.ui.workbench.follows import locator_of
from webharvest.ui.workbench.warnings import is_unreached

RULES = ("links", "images", "follow", "continue", "record")
ACTIONS = ("click", "type", "scroll", "load-more")
_CONTROLS = "a, button, input, [role=button], [onclick]"


def options_of(evaluation: Evaluation) -> dict[str, bool | str]:
    """The state of each control."""
    page, root = evaluation.page, evaluation.buffer.spans("template")[0]
    loads = [each for each in (page.render.actions if page.render else ()) if isinstance(each, LoadMore)]
    return {
        "browser": bool(page.render),
        "scroll": any(each.css is None for each in loads),
        "pictures": bool(page.images and page.images.download),
        "attachments": bool(_attachment_fields(evaluation)),
        "locale": root.get("locale") or "",
        "unreached": is_unreached(evaluation),
        "parts": bool(page.continuation),
    }


def set_option(evaluation: Evaluation, name: str, value: str) -> Edit:
    """An empty value turns the option off."""
    text = evaluation.buffer.text
    if name == "locale":
        return Edit(editing.set_attributes(text, editing.ROOT, {"locale": value or None}))
    if name == "seed":
        return Edit(editing.add_seed(text, evaluation.opened.seed))
    if name == "attachments":
        return _with_attachments(evaluation) if value else _without_attachments(evaluation)
    if name == "browser":
        text = text if value else _without(text, evaluation, *ACTIONS)
        changes = {"render": "true"} if value else {"render": None, "wait-for": None}
        text = editing.set_attributes(text, evaluation.where, changes)
        if not value and evaluation.after(text).page.render:
            text = editing.set_attributes(text, evaluation.where, {"render": "false"})
        return Edit(text)
    parts = {"scroll": NewElement("scroll"), "pictures": NewElement("images", {"download": "true", "icons": "false"})}
    if name not in parts:
        raise HarvestError(f'there is no option "{name}"')
    text = _without(text, evaluation, parts[name].tag)
    return Edit(editing.insert(text, evaluation.where, parts[name], before=RULES) if value else text)


def add_load_more(evaluation: Evaluation, pointer: Pointer) -> Edit:
    """Has a browser click the button until it adds no rows."""
    locator = locator_of(evaluation, pointer.element.closest(_CONTROLS) or pointer.element, None)
    if "css" not in locator:
        raise HarvestError("no selector tells this button from the others; write <load-more css> in the template")
    text = _without(evaluation.buffer.text, evaluation, "load-more")
    return Edit(editing.insert(text, evaluation.where, NewElement("load-more", locator), before=RULES))


def _without(text: str, evaluation: Evaluation, *tags: str) -> str:
    for tag in tags:
        while editing.has(text, where := Where(tag, inside=evaluation.where)):
            text = editing.remove(text, where)
    return text


def _attachment_fields(evaluation: Evaluation) -> list[str]:
    fields = (field for record in evaluation.page.records for field in record.fields)
    return [field.name for field in fields if any(each.origin == "attachments" for each in field.locators)]


def _with_attachments(evaluation: Evaluation) -> Edit:
    owner = owner_for(evaluation, None)
    field = FieldProposal("attachments", {"from": "attachments", "type": "file", "many": "true"})
    return with_field(evaluation, None if owner is None or owner.rule.locators else owner, field)


def _without_attachments(evaluation: Evaluation) -> Edit:
    found = (each for each in evaluation.rules.values() if each.owner and each.name in _attachment_fields(evaluation))
    field = next(found, None)
    return remove(evaluation, field) if field else Edit(evaluation.buffer.text)
