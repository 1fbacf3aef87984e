"""What each of a field's steps does to its texts."""

from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.text import BREAK, tidy
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.extraction.records.field_text import field_text, text_form
from webharvest.extraction.records.matches import Capture, Match
from webharvest.template.patterns import time_limit
from webharvest.template.rules import FieldRule
from webharvest.template.steps import Step
from webharvest.values.tables import URL_TYPES


def run_steps(evaluator: Evaluator, field: FieldRule, steps: tuple[Step, ...], found: list[Match]) -> list[str]:
    """The texts of the matches after all steps. Empty if a step's pattern times out."""
    texts = [text for match in found for text in _input_texts(evaluator, field, steps, match)]
    for step in steps:
        if id(step) in evaluator.stopped:
            return []
        try:
            texts = _apply(step, texts)
        except TimeoutError:
            evaluator.report_timeout(step, f'field "{field.name}"', f"the regex of <{step.kind}>")
            return []
    return texts


def _input_texts(evaluator: Evaluator, field: FieldRule, steps: tuple[Step, ...], match: Match) -> list[str]:
    """What the first step sees of a match. White space is collapsed, unless a step or the field needs it."""
    for step in steps:
        if step.kind == "drop":
            match = matches.without(match, step.subject or "")
    if field.type in URL_TYPES:
        is_text = isinstance(match, str | Capture | Json)
        return [matches.text(match).strip()] if is_text else list(matches.addresses(match, evaluator.document))
    form = text_form(field)
    text = field_text(match, form, evaluator.document)
    if form in ("html", "markdown", "lines") or any(s.kind == "split" and not (s.subject or s.pattern) for s in steps):
        return [text]
    if (field.whitespace or evaluator.whitespace) == "keep":
        return [tidy(text, "keep")]
    return [tidy(text, "keep").strip() if any(step.needs_spaces for step in steps) else tidy(text)]


def _apply(step: Step, texts: list[str]) -> list[str]:
    subject, pattern = step.subject or "", step.pattern
    match step.kind:
        case "replace" if pattern:
            return [pattern.compiled.sub(step.result, text, timeout=time_limit(text)) for text in texts]
        case "replace":
            return [text.replace(subject, step.result) for text in texts]
        case "split":
            return [part for text in texts for part in _split(step, text)]
        case "join":
            return [step.result.join(text for text in texts if text.strip())]
        case "map":
            return [step.result if text.strip().casefold() == subject.casefold() else text for text in texts]
        case "strip-tags":
            return list(map(matches.markup_text, texts))
        case "lower" | "upper":
            return [text.lower() if step.kind == "lower" else text.upper() for text in texts]
        case "unique":
            return list(dict.fromkeys(texts))
    return texts


def _split(step: Step, text: str) -> list[str]:
    if step.pattern:
        parts = step.pattern.compiled.split(text, timeout=time_limit(text))[:: step.pattern.compiled.groups + 1]
    elif step.subject:
        parts = text.split(step.subject)
    else:
        parts = [part for part in text.split(BREAK if BREAK in text else "\n") if part.strip()]
    if step.take is not None:
        index = step.take - 1 if step.take > 0 else step.take
        parts = [parts[index]] if abs(step.take) <= len(parts) else []
    return [part.strip() for part in parts]
