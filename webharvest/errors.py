"""Failures that users can act on. Each is shown as one line, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarvestError(Exception):
    """The message gives place, value and remedy."""


class ArgumentError(HarvestError):
    """An argument or a seed list cannot be used."""


class TemplateError(HarvestError):
    """A template cannot be used."""

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}" if line else f"{file}: {cause}")
        self.file = file
        self.line = line
        self.cause = cause


class StoreError(HarvestError):
    """The store cannot be opened, read or written. A `passing` failure may end by itself."""

    def __init__(self, message: str, *, passing: bool = False) -> None:
        super().__init__(message)
        self.passing = passing


class ExportError(HarvestError):
    """An output cannot be written."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a word that is not among `choices`: the nearest one, or else all of them."""
    choices = list(choices)
    if nearest := get_close_matches(word.lower(), choices, n=1):
        return f'did you mean "{nearest[0]}"?'
    return f"choose from {', '.join(choices)}"
