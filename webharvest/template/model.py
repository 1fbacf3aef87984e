"""What a template says, as the crawler sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from webharvest.template.alert_rules import Alert
from webharvest.template.hosts import entries_for
from webharvest.values.tables import Table

if TYPE_CHECKING:
    from webharvest.template.locators import Locator
    from webharvest.template.patterns import Pattern
    from webharvest.template.rules import Example, FollowRule, ImagesRule, LinksRule, RecordRule

HOUR = 3600.0
DAY = 24 * HOUR


@dataclass(frozen=True, slots=True)
class Tuning:
    """How to treat the template's hosts. None leaves a value to Scrapy's settings."""

    delay: float | None = None
    concurrency: int | None = None
    timeout: float | None = None
    retries: int | None = None
    user_agent: str | None = None
    proxy: str | None = field(default=None, repr=False)
    verify: bool | None = None
    legacy_tls: bool | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cookies: Mapping[str, str] = field(default_factory=dict, repr=False)
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Boost:
    """Multiplies importance between two Unix times."""

    factor: float
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Revisit:
    """Intervals are in seconds; `budget` is in fetches a day."""

    min: float = HOUR
    max: float = 180 * DAY
    every: float | None = None
    importance: float = 1.0
    budget: float | None = None
    boosts: tuple[Boost, ...] = ()


@dataclass(frozen=True, slots=True)
class Click:
    css: str
    optional: bool = False


@dataclass(frozen=True, slots=True)
class Type:
    css: str
    text: str
    enter: bool = False


@dataclass(frozen=True, slots=True)
class LoadMore:
    """Clicks `css`, or without it scrolls, until no `rows` are added or that has happened `max` times."""

    css: str | None
    rows: str | None
    max: int
    optional: bool = False

    @property
    def written(self) -> str:
        return f'<load-more css="{self.css}">' if self.css else "<scroll>"


Action = Click | Type | LoadMore


@dataclass(frozen=True, slots=True)
class Render:
    """Fetch with a browser, perform the `actions`, and wait for the CSS selector `wait_for` if there is one."""

    wait_for: str | None = None
    actions: tuple[Action, ...] = ()


@dataclass(frozen=True, slots=True)
class ImageFilter:
    """Which images to leave out: small ones, icons, and those on more than `max_pages` pages."""

    min_width: int = 0
    min_height: int = 0
    icons: bool = True
    max_pages: int | None = None


@dataclass(frozen=True, slots=True)
class Login:
    """The form on the page at `url`, what to fill in, and what the answer shows."""

    url: str
    form: "Locator | None" = None
    params: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    success: "tuple[Locator, ...]" = ()
    failure: "tuple[Locator, ...]" = ()


@dataclass(frozen=True, slots=True)
class PageRule:
    """One <page>. `revisit` and `render` already include what the template says for all pages."""

    name: str
    revisit: Revisit = Revisit()
    render: Render | None = None
    image_filter: ImageFilter = ImageFilter()
    url: "Pattern | None" = None
    links: "LinksRule | None" = None
    images: "ImagesRule | None" = None
    follows: "tuple[FollowRule, ...]" = ()
    continuation: "FollowRule | None" = None
    records: "tuple[RecordRule, ...]" = ()

    @property
    def leaf(self) -> bool:
        """Whether the page follows nothing."""
        return not self.follows

    @property
    def has_locators(self) -> bool:
        """Whether the page looks for something in particular: a record, or the links of a located follow."""
        return bool(self.records) or any(not follow.bare for follow in self.follows)

    @property
    def expected_fields(self) -> dict[str, tuple[str, ...]]:
        """For each kind of record, the fields that some row must fill. A list of values is often empty."""
        expected: dict[str, tuple[str, ...]] = {}
        records = list(self.records)
        for record in records:
            if record.required is not False and not any(each.origin for each in record.locators):
                records += record.children
                if names := [field.name for field in record.fields if field.expected and not field.many]:
                    expected[record.name] = tuple(dict.fromkeys((*expected.get(record.name, ()), *names)))
        return expected

    @property
    def paged(self) -> bool:
        """Whether the page is part of a list that runs over several pages."""
        return any(not follow.bare and follow.page in (self.name, None) for follow in self.follows)


@dataclass(frozen=True, slots=True)
class Template:
    name: str
    # Changes with the template and with those that it extends, but never with the value of a secret.
    fingerprint: str
    pages: Mapping[str, PageRule]
    # One for each record name, `page_url` first.
    tables: tuple[Table, ...] = ()
    description: str = ""
    hosts: tuple[str, ...] = ()
    encoding: str | None = None
    # Spider arguments that the template sets, as text: format, db, depth, scope, files, whitespace.
    arguments: Mapping[str, str] = field(default_factory=dict, repr=False)
    # With ranges expanded, and relative paths made absolute.
    seeds: tuple[str, ...] = ()
    # Whether the sitemaps that the robots.txt of each seed's site names are seeds too.
    sitemaps: bool = False
    # Whether a field has from="seed" or from="seed_name".
    reads_seed: bool = False
    alerts: tuple[Alert, ...] = ()
    tuning: Tuning = field(default_factory=Tuning)
    login: Login | None = None
    # What a block page shows.
    blocked: "tuple[Locator, ...]" = ()
    # The values of the variables that it reads, to be kept out of logs.
    secrets: tuple[str, ...] = field(default=(), repr=False)
    examples: "tuple[Example, ...]" = ()

    def owns(self, url: str) -> bool:
        """Whether `hosts` names the URL's host."""
        return bool(self.hosts) and any(entry in self.hosts for entry in entries_for(url))

    def page_for(self, url: str) -> PageRule | None:
        """The first page whose `url` pattern matches or that has none."""
        return next((page for page in self.pages.values() if page.url is None or page.url.occurs_in(url)), None)
