"""Where the crawl goes from a page that it has read."""

from collections.abc import Iterator

from webharvest.crawl.links import as_fetched, waypoint
from webharvest.crawl.state import CrawlState
from webharvest.crawl.traps import Traps
from webharvest.crawl.visit import Visit
from webharvest.extraction.page.document import Document
from webharvest.extraction.result import Extraction, Target
from webharvest.store.frontier.entries import Entry, Urgency
from webharvest.store.frontier.outcome import Landing


class Onward:
    def __init__(self, state: CrawlState) -> None:
        self._state = state
        self._guide = state.guide
        self._traps = Traps()

    def arrive(self, visit: Visit) -> bool:
        """Whether a page that may have redirected is still one to read. If it is not, the visit says why."""
        if visit.outcome is visit.first or visit.url in visit.site.bounds:
            return True
        if visit.is_seed:
            self._land(visit, visit.url, answered=True)
        elif "page" not in visit.context:
            visit.fail(f"redirects out of scope, to {visit.url}")
        return not visit.failed

    def entries(self, visit: Visit, document: Document, found: Extraction, refresh: str | None) -> Iterator[Entry]:
        """The pages that may be new to the frontier. All that the page leads to goes into the visit's trail.

        `refresh` is the response's header of that name.
        """
        urls, targets = self._with_refresh(
            visit, document.refreshes_to([refresh]) if refresh else document.refresh, found
        )
        new = self._guide.new_urls(visit, urls)
        endless, reason = self._traps.cut(document, found.images, visit.depth, new) if new else ([], "")
        if endless:
            visit.report(reason, endless[0])
            left = set(endless)
            urls, new = [url for url in urls if url not in left], [url for url in new if url not in left]
        points = [waypoint(visit.site, target) for target in targets]
        visit.trail.urls += urls
        visit.trail.targets += points
        yield from self._guide.targets(
            visit, points, Urgency.NORMAL, lambda: self._state.has_news(visit, found.records)
        )
        yield from self._guide.pages(visit, new)

    def _with_refresh(self, visit: Visit, refresh: str | None, found: Extraction) -> tuple[list[str], list[Target]]:
        """A refresh is one more link, and on a seed it may lead to where the site really is."""
        urls, targets, bounds = found.urls, found.targets, visit.site.bounds
        if not refresh or not refresh.startswith(("http", "file:")):
            return urls, targets
        refresh = as_fetched(refresh.partition("#")[0])
        if visit.is_seed and refresh.startswith("http") and refresh not in bounds and bounds.shares_domain(refresh):
            self._land(visit, refresh, answered=False)
        if "page" in visit.context or (visit.is_seed and not urls):
            return urls, [*targets, Target(refresh, visit.context.get("page"), state=visit.context.get("state"))]
        return [*urls, refresh] if visit.page and not visit.page.leaf else urls, targets

    def _land(self, visit: Visit, url: str, *, answered: bool) -> None:
        self._state.batch.landings.append(Landing(visit.site.template.name, url, answered))
        self._guide.land(visit.site, url)
