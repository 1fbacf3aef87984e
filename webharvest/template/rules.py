"""What a <page> takes and follows, as extraction sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Any, Literal

from webharvest.items import FieldWhitespace
from webharvest.template.locators import Locator
from webharvest.template.patterns import Pattern
from webharvest.template.steps import Step
from webharvest.values.tables import ColumnType


@dataclass(frozen=True, slots=True, eq=False)
class FieldRule:
    """One <field>. Rules are compared by identity, so that what is compiled from one is quick to look up."""

    name: str
    line: int
    type: ColumnType = "text"
    locators: tuple[Locator, ...] = ()
    steps: tuple[Step, ...] = ()
    # From text to a number, date or boolean; raises ValueError with cause and remedy. None for the other types.
    convert: Callable[..., Any] | None = None
    # What the locators start from: the match, the pattern's group of this name, or nothing on this page.
    source: Literal["match", "group", "none"] = "match"
    # A <follow> may pass a value for it, which is used if the page has none.
    inherited: bool = False
    many: bool = False
    default: Any = None
    required: bool = False
    # Whether it is reported if no row of a run has a value for it.
    expected: bool = True
    volatile: bool = False
    continued: bool = False
    whitespace: FieldWhitespace | None = None


@dataclass(frozen=True, slots=True)
class RecordRule:
    """Without locators it is one record for the page, or for its parent."""

    name: str
    line: int
    locators: tuple[Locator, ...]
    fields: tuple[FieldRule, ...]
    key: tuple[str, ...] = ()
    children: tuple["RecordRule", ...] = ()
    # The column that holds this record's key for its children, and whether the record has that column too.
    key_column: str = ""
    has_key_column: bool = False
    # True reports a page that has none, and False leaves out a page's one record where it is empty.
    required: bool | None = None


@dataclass(frozen=True, slots=True)
class Counter:
    name: str
    # `start` and `to` are numbers, or captures as in `{pages}-1`.
    start: str
    step: int
    to: str | None


@dataclass(frozen=True, slots=True)
class RequestForm:
    """How to build a request; the texts hold {placeholders}."""

    url: str | None = None
    body: str | None = None
    content_type: str | None = None
    params: tuple[tuple[str, str], ...] = ()
    method: str | None = None
    form: Locator | None = None
    counters: tuple[Counter, ...] = ()
    placeholders: frozenset[str] = frozenset()
    # Those of them that the rule does not fill itself, so that a field must bring them to its page.
    brought: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class FollowRule:
    """A <follow> or a <continue>."""

    line: int
    page: str | None = None
    locators: tuple[Locator, ...] = ()
    fields: tuple[FieldRule, ...] = ()
    # The names of the fields that travel. The others only fill placeholders.
    carries: tuple[str, ...] = ()
    request: RequestForm | None = None
    max: int | None = None
    stop_known: bool = False
    allow: Pattern | None = None
    deny: Pattern | None = None
    inherit: bool = True
    # How many pages in a row may give nothing new.
    max_empty: int | None = None

    @property
    def bare(self) -> bool:
        """Whether it follows every link in scope."""
        return not (self.locators or self.request or self.page)


@dataclass(frozen=True, slots=True)
class LinksRule:
    locators: tuple[Locator, ...]
    download_images: bool
    download_documents: bool


@dataclass(frozen=True, slots=True)
class ImagesRule:
    locators: tuple[Locator, ...]
    download: bool


Rule = FieldRule | RecordRule | FollowRule | LinksRule | ImagesRule


@dataclass(frozen=True, slots=True)
class Expectation:
    """One <expect>: of a `field`, of a `count`, or of a link that is followed to the page `follow`."""

    line: int
    text: str
    record: str | None
    field: str | None
    row: int | None
    count: int | None
    follow: str | None
    contains: bool


@dataclass(frozen=True, slots=True)
class Example:
    template_file: str
    line: int
    file: Traversable
    url: str
    page: str | None
    expectations: tuple[Expectation, ...]
