"""The spider that every template generates."""

from collections.abc import AsyncIterator, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from webharvest.crawl.failures import judge
from webharvest.crawl.guide import as_fetched, waypoint
from webharvest.crawl.harvest import INCOMING, Harvest
from webharvest.crawl.options import NAMES, Options, home_of
from webharvest.crawl.requests import Requests
from webharvest.crawl.shipped import located
from webharvest.crawl.sites import Sites
from webharvest.crawl.traps import Traps
from webharvest.crawl.visit import Visit, current
from webharvest.download.body import document_of, header
from webharvest.download.meta import ERRBACK, FILE, PART, RENDER
from webharvest.download.render_setup import MISSED
from webharvest.errors import ArgumentError
from webharvest.extraction.document import Document
from webharvest.extraction.images import wishes_of
from webharvest.extraction.page import extract
from webharvest.extraction.result import Extraction, Target
from webharvest.extraction.sitemaps import is_listing
from webharvest.items import Page, Record
from webharvest.pipelines.files import DownloadsPipeline
from webharvest.pipelines.store import record_key
from webharvest.seeds import read_seeds, seeds_from
from webharvest.spiders.polite import PoliteSpider, add_components
from webharvest.store.entries import Entry, Urgency
from webharvest.store.outcome import Result
from webharvest.tables import WISHES
from webharvest.template.library import Library
from webharvest.template.model import PageRule


class TemplateSpider(PoliteSpider):
    """Override `parse` to add to, change or replace what the template takes from a page."""

    generated_from: ClassVar[str]
    harvest: Harvest
    requests: Requests

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_components(settings, "WEBHARVEST_HARVEST_COMPONENTS")
        settings.set("SCHEDULER", "webharvest.scheduler.StoreScheduler", priority="spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """A subclass takes further arguments by having class attributes of their names."""
        # Scrapyd adds `_job` and `_version`.
        own = {n: v for n, v in kwargs.items() if n.startswith("_") or (n not in NAMES and _declares(cls, n))}
        arguments = {name: value for name, value in kwargs.items() if name not in own}
        spider = super().from_crawler(crawler, *args, **own)
        spider.arguments = kwargs
        spider._prepare(arguments)
        return spider

    arguments: dict[str, Any]

    def _prepare(self, arguments: dict[str, Any]) -> None:
        settings, home = self.settings, home_of(self.settings)
        library = Library(home)
        path = arguments.get("template")
        template = library.load(Path(located(path, home)).expanduser()) if path else library.get(self.generated_from)
        options = Options.parse(self.name, {**template.arguments, **arguments}, home)
        if options.seeds:
            seeds = read_seeds(located(options.seeds, home), home)
        elif template.seeds or self.start_urls:
            seeds = seeds_from([*template.seeds, *self.start_urls], home)
        else:
            raise ArgumentError("no seeds: add -a seeds=list.txt, or a URL or a folder in place of the list")
        routes = self.generated_from == "site" and not path
        self.use(Sites(template, seeds, arguments, settings, library if routes else None), options.out / INCOMING)
        self.harvest = Harvest(self.crawler, self.name, options, self.sites, seeds)
        self.requests = Requests(self, self.harvest)
        self._traps = Traps()
        # A Request for each link costs a tenth of a page's time, so it is built only where other code could look.
        self._watched = bool(settings.getdict("SPIDER_MIDDLEWARES")) or type(self).parse is not TemplateSpider.parse

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are already in the frontier. A subclass may yield further requests."""
        nothing: tuple[Request, ...] = ()
        for request in nothing:
            yield request

    def receive(self, response: Response, **kwargs: Any) -> Any:
        """The callback of every request. Only a page with a new body goes on to `parse`."""
        visit = current.get()
        assert visit is not None
        if response.status == 304:
            return self._unchanged(visit)
        first = PART not in response.meta
        outcome = visit.outcome
        if first and (response.meta.get(FILE) == "only" or not isinstance(response, TextResponse)):
            outcome = visit.outcome = visit.first
            outcome.etag, outcome.last_modified = header(response, b"ETag"), header(response, b"Last-Modified")
            return self._download(visit, response)
        if not isinstance(response, TextResponse):
            return visit.fail(f"the next part, {response.url}, is not a page")
        if first and not self._arrive(visit):
            return None
        # One part's validators say nothing of the others.
        outcome.etag = header(response, b"ETag") if first else None
        outcome.last_modified = header(response, b"Last-Modified") if first else None
        if self._watched:
            encoding = document_of(response, visit.site.template.encoding).encoding
            response = response.replace(encoding=encoding)
        return self.parse(response, **kwargs)

    def receive_failure(self, failure: Failure) -> Any:
        """The errback of every request. It calls a subclass's own errback, if the request had one."""
        request: Request = failure.request  # type: ignore[attr-defined]
        visit = self.requests.answer(request)
        assert visit is not None
        judge(self.harvest, visit, request, failure.value)
        errback = request.meta.get(ERRBACK)
        return (getattr(self, errback) if isinstance(errback, str) else errback)(failure) if errback else None

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Page | Record | Request]:
        """Yields the page's item, its records, and requests for what it leads to."""
        visit = current.get()
        assert visit is not None
        site, part = visit.site, response.meta.get(PART)
        document = document_of(response, site.template.encoding, None if part else self._url_of(visit, response))
        # A sitemap or feed needs no <page> of its own.
        page = visit.page or (PageRule("") if visit.is_seed and is_listing(document) else None)
        if page is None:
            visit.fail(f"no <page> of {site.template.name}.xml has a url pattern that matches")
            return
        found = extract(
            document,
            site.template,
            page,
            whitespace=site.options.whitespace,
            state=part.state if part else visit.context.get("state"),
            earlier=visit.earlier,
            seed=visit.is_seed,
        )
        for reason in found.problems:
            visit.report(reason)
        for reason, url in response.meta.get(MISSED, ()):
            visit.report(reason, url)
        self._want_files(visit, found)
        fetched_at = datetime.fromtimestamp(int(self.harvest.clock()), UTC).isoformat()
        yield Page(document.url, response.status, found.title, fetched_at, found.links, found.images)
        yield from found.records
        for wish in wishes_of(document, header(response, b"X-Robots-Tag") or ""):
            yield Record(WISHES.name, f"{document.url} {wish}", {"page_url": document.url, "wish": wish})
        yield from self._lead(visit, self._onward(visit, document, found))
        if found.continuation:
            visit.earlier = found
            request = self.requests.for_part(visit, found.continuation)
            request.meta[RENDER] = visit.page and visit.page.render
            yield request

    @staticmethod
    def _url_of(visit: Visit, response: Response) -> str | None:
        """The visit's own spelling of its URL, unless the response is to some other request."""
        usual = FILE in response.meta and (visit.outcome is not visit.first or "redirect_times" not in response.meta)
        return visit.url if usual else None

    def _arrive(self, visit: Visit) -> bool:
        """Whether a page that may have redirected is still one to read."""
        if visit.outcome is visit.first or visit.url in visit.site.bounds:
            return True
        if visit.is_seed:
            self._land(visit, visit.url)
        elif "page" not in visit.context:
            visit.fail(f"redirects out of scope, to {visit.url}")
        return not visit.failed

    def _land(self, visit: Visit, url: str) -> None:
        visit.landing = f"{visit.site.template.name} {url}"
        self.harvest.guide.land(visit.site, url)

    def _unchanged(self, visit: Visit) -> Iterator[Request]:
        if visit.outcome.known is None:
            visit.fail("HTTP 304 Not Modified, though nothing was stored")
        elif self._arrive(visit):
            visit.outcome.result = Result.UNCHANGED
            yield from self._lead(visit, self.harvest.guide.replay(visit, visit.stored_trail()))

    async def _download(self, visit: Visit, response: Response) -> AsyncIterator[Any]:
        downloads = self.crawler.get_item_pipeline(DownloadsPipeline)
        if downloads and (file := await downloads.keep(visit, response)):
            yield file

    @staticmethod
    def _want_files(visit: Visit, found: Extraction) -> None:
        files = visit.site.options.files
        visit.image_urls = found.image_urls if files in ("all", "images") else []
        visit.other_urls = found.document_urls if files in ("all", "documents") else []

    def _onward(self, visit: Visit, document: Document, found: Extraction) -> Iterator[Entry]:
        guide, site, trail = self.harvest.guide, visit.site, visit.trail
        urls, targets = found.urls, found.targets
        if refresh := document.refresh:
            if visit.is_seed and refresh not in site.bounds and site.bounds.shares_domain(refresh):
                self._land(visit, as_fetched(refresh))
            if "page" in visit.context or (visit.is_seed and not urls):
                targets = [*targets, Target(refresh, visit.context.get("page"), state=visit.context.get("state"))]
            elif visit.page and not visit.page.leaf:
                urls = [*urls, refresh]
        new = guide.new_urls(visit, urls)
        endless, reason = self._traps.cut(document, found.images, visit.depth, new) if new else ([], "")
        if endless:
            visit.report(reason, endless[0])
            left = set(endless)
            urls, new = [url for url in urls if url not in left], [url for url in new if url not in left]
        points = [waypoint(site, target) for target in targets]
        trail.urls += urls
        trail.targets += points
        records = found.records
        yield from guide.targets(
            visit, points, Urgency.NORMAL, lambda: self.harvest.has_news(visit, list(map(record_key, records)))
        )
        yield from guide.pages(visit, new)

    def _lead(self, visit: Visit, entries: Iterable[Entry]) -> Iterator[Request]:
        for entry in entries:
            if self._watched and not entry.file:
                yield self.requests.for_entry(entry)
            else:
                self.harvest.guide.add(visit, entry)


def _declares(cls: type, name: str) -> bool:
    return hasattr(cls, name) and not hasattr(TemplateSpider, name)
