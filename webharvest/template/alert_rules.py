"""What an <alert> watches. `variable` names the environment variable with its addresses."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Test = Literal["falls", "rises", "below", "above", "becomes"]


@dataclass(frozen=True, slots=True)
class Comparison:
    """`becomes` has a `text`. The others have an `amount`, which is a percentage of the old value if `is_percent`."""

    test: Test
    text: str = ""
    amount: Decimal = Decimal(0)
    is_percent: bool = False


@dataclass(frozen=True, slots=True)
class RecordAlert:
    """A change to a record matches if everything that is given holds. One of the `words` is enough."""

    variable: str
    kinds: frozenset[str]
    changes: frozenset[str]
    field: str | None
    words: tuple[str, ...]
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True, slots=True)
class FailureAlert:
    variable: str


@dataclass(frozen=True, slots=True)
class SilenceAlert:
    variable: str
    seconds: float


Alert = RecordAlert | FailureAlert | SilenceAlert
