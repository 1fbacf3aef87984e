"""Chooses and changes the key, by which a later crawl knows a row again."""

from dataclasses import replace

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.learning import editing
from webharvest.ui.workbench.evaluation import Edit, Evaluation, where_of


def with_key(evaluation: Evaluation, edit: Edit, record_id: str, *, only: str | None = None) -> Edit:
    """Gives a list without a key the first field that differs in each row, a link if there is one.

    With `only`, no other field than the one with that id is considered.
    """
    if not record_id.startswith("record:") or evaluation.buffer.with_text(edit.text).error:
        return edit
    edited = evaluation.after(edit.text)
    record = edited.rules[record_id]
    if record.rule.key or not edited.buffer.holds(where_of(record)):
        return edit
    rows = [row for row in edited.extraction.records if row.kind == record.name]
    fields = (each for each in edited.fields_of(record) if only in (None, each.id) and not each.rule.many)
    for field in sorted(fields, key=lambda each: each.rule.type != "url"):
        values = {row[field.rule.name] for row in rows} - {None, ""}
        is_name = field.rule.type in ("url", "text") and any(map(str.isalpha, "".join(map(str, values))))
        if is_name and len(values) == len(rows) > 1 and field.name != "image":
            # Another page of the list may have another row with the same words.
            key = f"page_url {field.name}" if field.rule.type == "text" and edited.page.paged else field.rule.name
            remark = f"{edit.remark or ''} Rows are known by “{field.name}”, so a later crawl shows what changed."
            return replace(
                edit, text=editing.set_attributes(edit.text, where_of(record), {"key": key}), remark=remark.strip()
            )
    return edit


def set_key(evaluation: Evaluation, field: RuleResult, wanted: bool) -> Edit:
    """Adds the field to its record's key, or takes it out."""
    record = field.owner
    if record is None or record.tag != "record":
        raise HarvestError("only a record's field can be a key; open the page that this value goes to")
    names = [each for each in record.rule.key if each not in (field.name, "page_url")] + [field.rule.name] * wanted
    text = editing.set_attributes(evaluation.buffer.text, where_of(record), {"key": " ".join(names) or None})
    return Edit(text, field.id)
