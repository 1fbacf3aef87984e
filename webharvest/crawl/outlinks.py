"""Decides where the crawl goes from a page that it has read."""

from collections.abc import Iterator
from functools import partial

from webharvest.crawl.links import as_fetched, with_key
from webharvest.crawl.missing_pages import check_front_page
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit
from webharvest.extraction.follow.login import logs_out
from webharvest.extraction.page.document import Document
from webharvest.extraction.request_spec import RequestSpec
from webharvest.extraction.result import Extraction
from webharvest.store.frontier.entries import Entry
from webharvest.store.frontier.outcome import SeedRedirect


class LinkFollower:
    def __init__(self, state: CrawlState) -> None:
        self._state = state
        self._links = state.links

    def check_redirect(self, visit: Visit) -> bool:
        """Whether a page that may have redirected is still to be read. If not, it has failed or is missing."""
        if visit.outcome is not visit.first:
            check_front_page(self._state, visit)
        if visit.outcome is not visit.first and visit.url not in visit.site.bounds:
            if visit.is_seed:
                self._add_seed_redirect(visit, visit.url, answered=True)
            elif not visit.spec.page:
                visit.fail(f"redirects out of scope, to {visit.url}")
        return not (visit.failed or visit.is_missing)

    def entries(self, visit: Visit, document: Document, found: Extraction, refresh: str | None) -> Iterator[Entry]:
        """Adds to the visit's outlinks, and yields the pages that may be new. `refresh` is the response's header."""
        refresh = document.refreshes_to([refresh]) if refresh else document.refresh
        urls, specs = self._with_refresh(visit, refresh, found)
        if visit.site.template.login or visit.site.template.tuning.cookies:
            urls = [url for url in urls if not logs_out(url)]
        new = self._links.new_urls(visit, urls)
        if left := self._links.traps.observe(visit, document, found, new):
            urls, new = [url for url in urls if url not in left], [url for url in new if url not in left]
        specs = [with_key(visit.site, spec) for spec in specs]
        visit.outlinks.urls += urls
        visit.outlinks.requests += specs
        has_news = partial(self._state.has_news, visit, found.records)
        yield from self._links.requests(visit, specs, has_news)
        yield from self._links.pages(visit, new)

    def _with_refresh(
        self, visit: Visit, refresh: str | None, found: Extraction
    ) -> tuple[list[str], list[RequestSpec]]:
        """A refresh is one more link, and on a seed it may lead to where the site really is."""
        urls, specs, bounds = found.urls, found.requests, visit.site.bounds
        if not refresh or not refresh.startswith(("http", "file:")):
            return urls, specs
        refresh = as_fetched(refresh.partition("#")[0])
        if visit.is_seed and refresh.startswith("http") and refresh not in bounds and bounds.shares_domain(refresh):
            self._add_seed_redirect(visit, refresh, answered=False)
        if visit.spec.page or (visit.is_seed and not urls):
            return urls, [*specs, RequestSpec(refresh, visit.spec.page, state=visit.spec.state)]
        return [*urls, refresh] if visit.page and not visit.page.leaf else urls, specs

    def _add_seed_redirect(self, visit: Visit, url: str, *, answered: bool) -> None:
        self._state.batch.seed_redirects.append(SeedRedirect(visit.site.template.name, url, answered))
        self._links.widen_scope(visit.site, url)
