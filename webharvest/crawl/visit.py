"""The work on one leased entry, from its first request to its last item."""

from contextvars import ContextVar

from scrapy.http import Response

from webharvest.crawl.sites import Site
from webharvest.extraction.extract import extract_file
from webharvest.extraction.page.document import Document
from webharvest.extraction.request_spec import RequestSpec
from webharvest.extraction.result import Extraction
from webharvest.items import Problem, Record
from webharvest.store.archive.page import KeptPage
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import Lease, Outcome, Result
from webharvest.template.model import PageRule

# The visit whose response is being read. It stays set while its items are in the pipelines.
current: ContextVar["Visit | None"] = ContextVar("visit", default=None)


class Visit:
    """Retries, redirects and the parts of an article are all one visit, which is committed whole or not at all."""

    def __init__(self, lease: Lease, site: Site, page: PageRule | None) -> None:
        self.lease = lease
        self.site = site
        self.page = page
        # These say where the keys of its records hold. The name is found when the first record comes.
        self.site_name = ""
        self.is_feed = False
        # After a redirect, `outcome` is that of the page at its end, and `first` that of the leased entry.
        self.first = self.outcome = Outcome(lease.entry, lease.known)
        self.outlinks = Outlinks()
        # To keep, unless the visit fails.
        self.responses: list[KeptPage] = []
        # Kind and name of its items' fields that no template declares, in order.
        self.extra_fields: dict[tuple[str, str], None] = {}
        # Downloads that wait for the page's item to reach the files pipeline.
        self.image_urls: list[str] = []
        self.other_urls: list[str] = []
        # The response that is being read, and its parsed page.
        self.parsed: tuple[Response, Document] | None = None
        # The article so far, while it has further parts.
        self.earlier: Extraction | None = None
        # How many requests are waiting or in the engine, and the ids of those that have had no answer or failure.
        self.open = 0
        self.unanswered: set[int] = set()
        # Exceptions that the spider or a pipeline raised.
        self.faults: list[str] = []
        # Nothing of it is to be committed: its entry will be leased again.
        self.abandoned = False
        # Whether the page does not exist. As a page of a list, it may still lead on.
        self.is_missing = False

    @property
    def spec(self) -> RequestSpec:
        return self.lease.entry.spec

    @property
    def url(self) -> str:
        return self.outcome.entry.url

    @property
    def depth(self) -> int:
        return self.lease.entry.depth

    @property
    def is_seed(self) -> bool:
        """Whether the user named it, or a sitemap that the user named."""
        entry = self.lease.entry
        return not entry.file and entry.depth == 0

    @property
    def is_further_page(self) -> bool:
        """Whether it is the second or a later page of a list."""
        return self.spec.paging and not self.spec.state.branch

    def stored_outlinks(self) -> Outlinks:
        known = self.outcome.known
        return Outlinks.unpack(known and known.outlinks)

    def report(self, reason: str, url: str | None = None) -> None:
        """Adds a row to errors.tsv for something that the page lacks."""
        self.outcome.problems.append(Problem(url or self.url, self.url, reason))

    def file_records(self) -> list[Record]:
        """The records of a followed link that has led to a file, not to a page. They hold the inherited fields."""
        if not (self.page and self.spec.page) or self.failed:
            return []
        found = extract_file(self.url, self.page, self.spec.state, self.site.options.whitespace)
        for reason in found.problems:
            self.report(reason)
        return found.records

    def fail(self, reason: str, result: Result = Result.FAILED) -> None:
        """Earlier results stand, unless the page is gone. The failure is that of the URL that was wanted."""
        first = self.first
        self.outcome = self.first = Outcome(first.entry, first.known, first.rule, result=result, error=reason)
        self.outlinks = Outlinks()
        self.earlier = None

    def block(self, reason: str) -> Outcome:
        """Fails the visit because the site sent an error page in place of the page."""
        self.fail(reason)
        self.outcome.blocked = 1
        return self.outcome

    def account_for_faults(self) -> None:
        """After an exception, the earlier results stand. Without any, the partial ones are kept until the next run."""
        outcome = self.outcome
        if outcome.known or not (outcome.pages or outcome.rows or outcome.file):
            self.fail(self.faults[0])
        else:
            outcome.etag = outcome.last_modified = outcome.fingerprint = None
            for fault in self.faults:
                self.report(fault)

    @property
    def failed(self) -> bool:
        return self.outcome.error is not None
