"""What a run was asked to do. It is stored with the run, so that exports and finalizing need no template."""

from dataclasses import dataclass, field

from webharvest.items import Problem
from webharvest.template.model import ImageFilter, Revisit
from webharvest.values.tables import Table


@dataclass(frozen=True, slots=True)
class Rule:
    """What the store needs to know of a template's <page>."""

    revisit: Revisit
    paged: bool
    image_filter: ImageFilter
    # Whether it has a record or a located follow, which can fail to match.
    has_locators: bool = False
    encoding: str | None = None  # the template's, if it names one
    # For each kind of record, the fields that some page must have a value for.
    expected_fields: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Root:
    """The folder of a local seed: its file: URL with a final slash, and its path as the user wrote it."""

    url: str
    written: str


@dataclass(frozen=True, slots=True)
class Plan:
    """Stored as JSON, so a new field needs a default. It holds no database URL, header or password."""

    spider: str
    # Digest of seeds, depth and scope.
    scope_fingerprint: str
    # Digest of the templates and of the options that shape items.
    extraction_fingerprint: str
    due_only: bool
    formats: tuple[str, ...]
    tables: tuple[Table, ...]
    # By "template/page".
    rules: dict[str, Rule]
    roots: tuple[Root, ...] = ()
    # Seeds that could not be read.
    problems: tuple[Problem, ...] = ()
    # Whether any <follow> passes fields on, and whether any site has a depth limit above 0.
    inherits_fields: bool = False
    depth_limited: bool = False
    # Which versions of pages are kept: "all", "latest" or "none".
    archive: str = "all"
    # The spider arguments that shape the results, as they were given.
    arguments: dict[str, str] = field(default_factory=dict)
    # Whether the results have the table `documents`.
    documents: bool = False
    # For each kind of record, its fields with from="main". Where the page is a document, they get its text.
    main_text_fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The argument `out`, if it was given. The commands in messages repeat it.
    out: str = ""

    @property
    def fingerprints(self) -> tuple[str, str]:
        return self.scope_fingerprint, self.extraction_fingerprint
