"""The tables that users get, described once for every format."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# `json` is any value: it is the type of the fields that users' own Python code adds.
ColumnType = Literal[
    "text", "html", "markdown", "int", "decimal", "price", "date", "datetime", "bool", "url", "file", "json"
]
NUMBER_TYPES = ("int", "decimal", "price")
DATE_TYPES = ("date", "datetime")
URL_TYPES = ("url", "file")


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: ColumnType = "text"
    many: bool = False
    volatile: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    columns: tuple[Column, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)


PAGE_URL = Column("page_url", "url")
URL = Column("url", "url")

PAGES = Table("pages", (URL, Column("status", "int"), Column("title"), Column("fetched_at", "datetime")))
LINKS = Table("links", (PAGE_URL, URL, Column("text"), Column("rel")))
_IMAGE_TEXTS = map(Column, ("alt", "parent_text", "caption", "path", "caption_source"))
IMAGES = Table("images", (PAGE_URL, URL, *_IMAGE_TEXTS, Column("width", "int"), Column("height", "int")))
FILES = Table(
    "files", (URL, Column("path"), Column("sha256"), Column("bytes", "int"), Column("media_type"), Column("name"))
)
CHANGES = Table("changes", tuple(map(Column, ("change", "kind", "key", "field", "old", "new"))))
ERRORS = Table("errors", (URL, PAGE_URL, Column("reason")))
SEEDS = Table(
    "seeds",
    (
        *(Column("seed", "url"), Column("name"), Column("state"), Column("reason")),
        *(Column(name, "int") for name in ("pages", "records", "files", "errors")),
        Column("last_success", "datetime"),
    ),
)
# A page's `noai` or `noimageai` request. Its rows are records, so the table exists only where there are any.
WISHES = Table("wishes", (PAGE_URL, Column("wish")))

# A template's record cannot take a name that another output has.
RESERVED_NAMES = frozenset(
    {table.name for table in (PAGES, LINKS, IMAGES, FILES, CHANGES, ERRORS, WISHES)} | {"run", "report", "history"}
)


def documents_table(records: Iterable[Table]) -> Table:
    """The text of the stored files. It is `documents_` if a kind of record is named "documents"."""
    name, taken = "documents", {table.name.lower() for table in records}
    while name in taken:
        name += "_"
    return Table(name, (URL, Column("name"), Column("text")))
