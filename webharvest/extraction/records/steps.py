"""What each of a field's steps does to its texts."""

from webharvest.extraction.page.text import BREAK
from webharvest.extraction.records import matches
from webharvest.template.patterns import time_limit
from webharvest.template.steps import Step


def apply_step(step: Step, texts: list[str]) -> list[str]:
    """Raises TimeoutError for a runaway pattern."""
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
        parts = parts[step.take - (step.take > 0) :][:1] if abs(step.take) <= len(parts) else []
    return [part.strip() for part in parts]
