"""What every file format implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import IO, ClassVar

from webharvest.export.column_types import TypedColumn
from webharvest.store.results.snapshot import Cells
from webharvest.values.tables import Table


class Writer(ABC):
    """Writes one table to a binary file, which its caller closes."""

    # Whether links and images are inside their page, in place of tables of their own.
    nested: ClassVar[bool] = False
    # Whether the writer accepts a page's nested links as an orjson.Fragment.
    raw_links: ClassVar[bool] = False
    # Whether the writer needs `columns`, which can cost a pass over the rows.
    typed: ClassVar[bool] = False

    def __init__(self, file: IO[bytes], table: Table, columns: Sequence[TypedColumn] = ()) -> None:
        self.file = file
        self.table = table
        self.columns = columns
        self.start()

    def start(self) -> None:  # noqa: B027
        """Writes whatever precedes the rows."""

    @abstractmethod
    def write(self, rows: list[Cells]) -> None:
        """`rows` is never empty."""

    def finish(self) -> None:  # noqa: B027
        """Writes whatever follows the rows."""

    def abandon(self) -> None:  # noqa: B027
        """Frees the writer's resources after a failure."""


class TextWriter(Writer):
    """A format in which a row's text does not depend on other rows. So any process can encode some of them."""

    @classmethod
    @abstractmethod
    def encode(cls, table: Table, rows: list[Cells]) -> bytes:
        """`rows` is never empty."""

    def append(self, text: bytes) -> None:
        """Takes what `encode` gave, in pieces of any size."""
        self.file.write(text)

    def write(self, rows: list[Cells]) -> None:
        self.append(self.encode(self.table, rows))
