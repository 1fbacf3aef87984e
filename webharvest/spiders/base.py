"""The spider that every template generates."""

from collections.abc import AsyncIterator, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from webharvest.crawl.bundled import resolve_bundled_path
from webharvest.crawl.checks import check_settings
from webharvest.crawl.error_pages import ErrorPages
from webharvest.crawl.failures import record_failure
from webharvest.crawl.keeping import hide_session_id
from webharvest.crawl.missing_pages import check_copy
from webharvest.crawl.options import NAMES, Options, home_of
from webharvest.crawl.outlinks import LinkFollower
from webharvest.crawl.requests import Requests
from webharvest.crawl.sites import Sites
from webharvest.crawl.state import CrawlState
from webharvest.crawl.user_components import user_components, user_spider_classes
from webharvest.crawl.visit import Visit, current
from webharvest.download.body import document_of, header
from webharvest.download.meta import ERRBACK, FILE, PART
from webharvest.download.rendering.setup import MISSED
from webharvest.errors import ArgumentError
from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import wishes_of
from webharvest.extraction.page.sitemaps import is_listing, robots_request
from webharvest.extraction.records.evaluator import TooManyRowsError
from webharvest.items import Page, Record
from webharvest.pipelines.files import DownloadsPipeline
from webharvest.scrapy_internals import has_receivers
from webharvest.seeds import Seeds, read_seeds, seeds_from
from webharvest.spiders.polite import PoliteSpider, add_components
from webharvest.store.frontier.entries import Entry
from webharvest.store.frontier.outcome import Result
from webharvest.template.library import Library
from webharvest.template.model import PageRule
from webharvest.values.tables import WISHES
from webharvest.web.session_ids import session_id_of

# Defaults for generated spiders. Their priority is above Scrapy's defaults and below the project's settings.
_DEFAULTS = {
    "ITEM_PROCESSOR": "webharvest.pipelines.processor.ItemProcessor",
    "MEDIA_ALLOW_REDIRECTS": True,
    "MEDIA_CACHE_SIZE": 10_000,
}


class TemplateSpider(PoliteSpider):
    """Override `parse` to add to, change or replace what the template takes from a page."""

    generated_from: ClassVar[str]
    crawl_state: CrawlState
    requests: Requests
    # Given when a past run is repeated on its kept pages.
    _seeds: Seeds | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_components(settings, "WEBHARVEST_HARVEST_COMPONENTS")
        # Below the user's own settings, so that another scheduler is refused and not ignored.
        settings.set("SCHEDULER", "webharvest.crawl.scheduler.StoreScheduler", priority="addon")
        settings.setdict(_DEFAULTS, priority="command")
        if "generated_from" in vars(cls):
            # Only a subclass can have `allowed_domains`.
            settings["DOWNLOADER_MIDDLEWARES_BASE"].pop("scrapy.downloadermiddlewares.offsite.OffsiteMiddleware", None)

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        """`scrapy shell` and its like would take the spider `site` for any host that ends in .site."""
        return False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """A subclass takes further arguments by having class attributes of their names."""
        # Scrapyd adds `_job` and `_version`.
        own = {n: v for n, v in kwargs.items() if n.startswith("_") or (n not in NAMES and _declares(cls, n))}
        arguments = {name: value for name, value in kwargs.items() if name not in own}
        spider = super().from_crawler(crawler, *args, **own)
        spider._prepare(arguments)
        spider.crawl_state.arguments = kwargs
        return spider

    def _prepare(self, arguments: dict[str, Any]) -> None:
        settings, home = self.settings, home_of(self.settings)
        check_settings(settings)
        library = Library(home, writes="db" not in arguments)
        path = arguments.get("template")
        path = path and Path(resolve_bundled_path(path, home)).expanduser()
        template = library.load(path) if path else library.get(self.generated_from)
        options = Options.parse(self.name, {**template.arguments, **arguments}, home)
        if self._seeds is not None:
            seeds = self._seeds
        elif options.seeds:
            seeds = read_seeds(resolve_bundled_path(options.seeds, home), home)
        elif template.seeds or self.start_urls:
            seeds = seeds_from([*template.seeds, *self.start_urls], home)
        elif type(self).start is not TemplateSpider.start:
            seeds = Seeds()
        else:
            raise ArgumentError("no seeds: add -a seeds=list.txt, or a URL or a folder in place of the list")
        if seeds.archives:
            from webharvest.crawl.warc_seeds import pages_in_archives

            seeds = pages_in_archives(seeds, template, options.out, settings)
        routes = self.generated_from in ("site", "lists") and not path
        sites = Sites(template, seeds, arguments, settings, library if routes else None)
        self.crawl_state = CrawlState(self.crawler, self.name, options, sites, seeds)
        self.requests = Requests(self, self.crawl_state, self.receive, self.receive_failure)
        self._error_pages = ErrorPages(self.crawl_state)
        self._follower = LinkFollower(self.crawl_state)
        self._shows_requests = user_spider_classes(self.crawler) or user_components(self.crawler, "SPIDER_MIDDLEWARES")

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are already in the frontier. A subclass may yield further requests."""
        return
        yield

    def receive(self, response: Response, **kwargs: Any) -> Any:
        """The callback of every request. Only a page with a new body goes on to `parse`."""
        visit = current.get()
        assert visit is not None
        if response.status == 304:
            if "redirect_times" in response.meta and not visit.lease.entry.file:
                self.crawl_state.keep(visit, response)
            return self._unchanged(visit)
        first = PART not in response.meta
        outcome = visit.outcome
        if first and (response.meta.get(FILE) == "only" or not isinstance(response, TextResponse)):
            outcome = visit.outcome = visit.first
            outcome.etag, outcome.last_modified = header(response, b"ETag"), header(response, b"Last-Modified")
            return self._download(visit, response)
        if not isinstance(response, TextResponse):
            return visit.fail(f"the next part, {response.url}, is not a page")
        document = self._document(visit, response)
        if (retry := self._error_pages.check(visit, response, document)) or visit.failed or visit.is_missing:
            return retry
        self.crawl_state.keep(visit, response)
        if first and not self._follower.check_redirect(visit):
            return None
        # The validators of one part of an article do not cover the other parts.
        outcome.etag = header(response, b"ETag") if first else None
        outcome.last_modified = header(response, b"Last-Modified") if first else None
        if self._overrides_parse():
            # So that `response.css` in a subclass reads the same text as the template does.
            response = response.replace(encoding=document.encoding)
        visit.parsed = response, document
        return self.parse(response, **kwargs)

    def receive_failure(self, failure: Failure) -> Any:
        """The errback of every request. It calls a subclass's own errback, if the request had one."""
        request: Request = failure.request  # type: ignore[attr-defined]
        visit = self.requests.answer(request)
        assert visit is not None
        record_failure(self.crawl_state, visit, request, failure.value, stopping=not self.crawler.engine.running)
        errback = request.meta.get(ERRBACK)
        return (getattr(self, errback) if isinstance(errback, str) else errback)(failure) if errback else None

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Page | Record | Request]:
        """Yields the page's item, its records, and requests for what it leads to."""
        visit = current.get()
        assert visit is not None
        site, part = visit.site, response.meta.get(PART)
        parsed, visit.parsed = visit.parsed, None
        document = parsed[1] if parsed and parsed[0] is response else self._document(visit, response)
        state = (part or visit.spec).state
        visit.is_feed = is_listing(document, state)
        if state.sitemap and not visit.is_feed:
            visit.fail("this should be a sitemap, but it lists no pages")
            return
        # A sitemap or feed needs no <page> of its own.
        page = visit.page or (PageRule("") if visit.is_seed and visit.is_feed else None)
        if page is None:
            visit.fail(f"no <page> of {site.template.name}.xml has a url pattern that matches")
            return
        try:
            found = extract(
                document,
                site.template,
                page,
                whitespace=site.options.whitespace,
                state=state,
                earlier=visit.earlier,
                seed=visit.is_seed,
                raw=not self._overrides_parse(),
            )
        except TooManyRowsError as error:
            visit.fail(str(error))
            return
        if not part:
            check_copy(self.crawl_state, visit, found)
        if visit.is_missing:
            return
        if site.template.sitemaps and not visit.lease.entry.source and document.url.startswith("http"):
            found.requests.append(robots_request(document.url))
        if document.session_links:
            self.requests.note_session(response, document.session_links)
            for session_id in set(map(session_id_of, document.session_links)):
                hide_session_id(visit, session_id or "")
        for reason in found.problems:
            visit.report(reason)
        for reason, url in response.meta.get(MISSED, ()):
            visit.report(reason, url)
        visit.image_urls = found.image_urls if site.options.files in ("all", "images") else []
        visit.other_urls = found.document_urls if site.options.files in ("all", "documents") else []
        fetched_at = document.fetched_at.isoformat() if document.fetched_at else ""
        yield Page(document.url, response.status, found.title, fetched_at, found.links, found.images)
        yield from found.records
        for wish in wishes_of(document, header(response, b"X-Robots-Tag") or ""):
            yield Record(WISHES.name, f"{document.url} {wish}", {"page_url": document.url, "wish": wish})
        yield from self._follow(visit, self._follower.entries(visit, document, found, header(response, b"Refresh")))
        if found.continuation:
            visit.earlier = found
            yield self.requests.for_part(visit, found.continuation)

    def _overrides_parse(self) -> bool:
        """A subclass reads the records before the white space pipeline has, and needs their final text."""
        return type(self).parse is not TemplateSpider.parse

    def _document(self, visit: Visit, response: Response) -> Document:
        """The page, under the visit's own spelling of its URL unless the response is to some other request."""
        meta = response.meta
        own = FILE in meta and PART not in meta and (visit.outcome is not visit.first or "redirect_times" not in meta)
        fetched_at = datetime.fromtimestamp(int(self.crawl_state.fetch_time(response)), UTC)
        document = document_of(response, visit.site.template.encoding, visit.url if own else None, fetched_at)
        document.seed, document.seed_name = self.crawl_state.seed_of(visit)
        return document

    def _unchanged(self, visit: Visit) -> Iterator[Request]:
        if visit.outcome.known is None:
            visit.fail("HTTP 304 Not Modified, though nothing was stored")
        elif self._follower.check_redirect(visit):
            visit.outcome.result = Result.UNCHANGED
            yield from self._follow(visit, self.crawl_state.links.from_stored(visit, visit.stored_outlinks()))

    async def _download(self, visit: Visit, response: Response) -> AsyncIterator[Any]:
        downloads = self.crawler.get_item_pipeline(DownloadsPipeline)
        if downloads and (file := await downloads.receive(visit, response)):
            yield file
        for record in visit.file_records():
            yield record

    def _follow(self, visit: Visit, entries: Iterable[Entry]) -> Iterator[Request]:
        """A request would only be turned into its entry again, so it is built only if the user's code can see it."""
        is_seen = self._shows_requests or has_receivers(self.crawler, signals.request_scheduled)
        for entry in entries:
            if entry.file or not is_seen:
                self.crawl_state.links.add(visit, entry)
            else:
                yield self.requests.for_entry(entry)


def _declares(cls: type, name: str) -> bool:
    return hasattr(cls, name) and not hasattr(TemplateSpider, name)
