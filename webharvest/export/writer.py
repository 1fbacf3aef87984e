"""What every file format implements."""

from abc import ABC, abstractmethod
from typing import IO, Any, ClassVar

import orjson

from webharvest.store.pages import Links
from webharvest.store.results import Row
from webharvest.tables import Table


class Writer(ABC):
    """Writes one table to a binary file, which its caller closes."""

    # Whether links and images are inside their page, in place of tables of their own.
    nested: ClassVar[bool] = False
    links: ClassVar[Links] = "parsed"
    # Whether every value must be of its column's type, as `survey` ensures.
    typed: ClassVar[bool] = False

    def __init__(self, file: IO[bytes], table: Table) -> None:
        self.file = file
        self.table = table
        self.start()

    def start(self) -> None:  # noqa: B027
        """Writes whatever precedes the rows."""

    @abstractmethod
    def write(self, rows: list[Row]) -> None:
        """`rows` is never empty."""

    def finish(self) -> None:  # noqa: B027
        """Writes whatever follows the rows."""


def as_text(value: Any) -> str:
    """A JSON value in a cell: text as it is, null as nothing, and anything else as JSON."""
    if type(value) is str:
        return value
    return "" if value is None else orjson.dumps(value).decode()
