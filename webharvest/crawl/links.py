"""Turns a page's outlinks into frontier entries, within the scope, the depth and the limits on URLs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from webharvest.crawl.scope import authority_of
from webharvest.crawl.sites import Site, Sites
from webharvest.crawl.traps import Traps, repeats_itself
from webharvest.crawl.visit import Visit
from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.frontier.entries import Entry, Outlinks, Urgency, file_key, page_key, request_key
from webharvest.web.session_ids import without_session_id
from webharvest.web.urls import FETCHABLE, canonical_file_url, resolve, split_credentials

_WEB = ("http://", "https://")
# Forgetting costs only some duplicate inserts, which the frontier ignores.
_MOST_REMEMBERED = 100_000


def as_fetched(url: str) -> str:
    """The spelling under which a URL is fetched and stored."""
    if url.startswith("file:") and resolve(url):
        return canonical_file_url(url)
    return without_session_id(split_credentials(url)[0])


def with_key(site: Site, spec: RequestSpec) -> RequestSpec:
    """The spec with its stored URL and its key. Naming the page that the URL would choose anyway changes no key."""
    url, page = as_fetched(spec.url), spec.page
    if spec.body is None and (page is None or ((usual := site.template.page_for(url)) and usual.name == page)):
        return spec.but(url=url, key=page_key(url))
    return spec.but(url=url, key=request_key(url, page or "", spec.body or ""))


class Links:
    """Builds entries, and passes those that are added to `queue`.

    `had_news` says whether the list of a page that is not read again may still have news on its next page.
    """

    def __init__(
        self, sites: Sites, url_limit: int, queue: Callable[[Entry], None], had_news: Callable[[Visit], bool]
    ) -> None:
        self._sites = sites
        self._queue = queue
        self._had_news = had_news
        self._url_limit = url_limit
        self.traps = Traps()
        # For each site, the least depth at which a URL was queued or turned down. This spares building an entry
        # for all the links that every page of a site repeats.
        self._seen: defaultdict[Site, dict[str, int]] = defaultdict(dict)
        self._seen_files: set[str] = set()

    def forget(self) -> None:
        self._seen.clear()
        self._seen_files.clear()

    def skip_seeds(self, urls: Iterable[str]) -> None:
        """Notes seeds that are in the frontier, so that links to them need no entries. Saved pages are all seeds."""
        for url in islice(urls, _MOST_REMEMBERED // 2):
            self._seen[self._sites.for_url(url)][url] = 0

    def widen_scope(self, site: Site, url: str) -> None:
        """Treats `url` as one more seed of the site."""
        site.bounds.add(url)
        self._seen[site].clear()

    def add(self, visit: Visit, entry: Entry) -> None:
        """Queues the entry with the next commit, and not with its visit's: later pages rely on it being there."""
        self._queue(entry)
        if not entry.file and entry.spec.encode() is None:
            self._seen[visit.site][entry.url] = self._depth_that_counts(visit)

    def new_urls(self, visit: Visit, urls: Iterable[str]) -> list[str]:
        """The links of a bare <follow/> that are in scope and may be new to the frontier."""
        site = visit.site
        if site.options.depth is not None and visit.depth >= site.options.depth:
            return []
        seen, depth = self._seen[site], self._depth_that_counts(visit)
        if len(seen) > _MOST_REMEMBERED:
            seen.clear()
        schemes = FETCHABLE if visit.url.startswith("file:") else _WEB
        new = []
        for url in [url for url in urls if seen.get(url, depth + 1) > depth and url.startswith(schemes)]:
            # A link that is no URL is listed as written.
            if resolve(url) and as_fetched(url) in site.bounds:
                new.append(url)
            else:
                seen[url] = 0
        return new

    def pages(self, visit: Visit, urls: Iterable[str]) -> Iterator[Entry]:
        for url in map(as_fetched, urls):
            spec = RequestSpec(url, key=page_key(url), refused=repeats_itself(url))
            yield self._entry(visit, spec, visit.depth + 1)

    def files(self, visit: Visit, urls: Iterable[str]) -> Iterator[Entry]:
        if len(self._seen_files) > _MOST_REMEMBERED:
            self._seen_files.clear()
        for url in urls:
            if url not in self._seen_files and self._may_link(visit, url):
                self._seen_files.add(url)
                yield self._entry(visit, RequestSpec(url, key=file_key(url)), visit.depth + 1, file=True)

    def requests(self, visit: Visit, specs: Iterable[RequestSpec], has_news: Callable[[], bool]) -> Iterator[Entry]:
        """The specs must have their keys. `has_news` says whether the list's next page must be read."""
        site, limit = visit.site, visit.site.options.depth
        for spec in specs:
            depth = visit.depth + (not spec.as_seed and not spec.redirected)
            if (limit is not None and depth > limit) or not self._may_link(visit, spec.url):
                continue
            if not spec.redirected and not spec.state.sitemap and spec.custom is None:
                if site.options.scope and spec.url not in site.bounds:
                    continue
                if not site.options.scope and self._leaves_site(site, spec):
                    spec = spec.but(refused="on another site; add its host to the template's hosts")
            if spec.state.fields:
                spec = spec.but(fields_from=visit.outcome.entry.key.hex())
            urgency = Urgency.NORMAL
            if spec.paging:
                urgency = Urgency.FORCED if has_news() else Urgency.SKIPPED if spec.stop_known else Urgency.NORMAL
            yield self._entry(visit, spec, depth, urgency)

    def from_stored(self, visit: Visit, outlinks: Outlinks) -> Iterator[Entry]:
        """The entries that a page led to when it was last read."""
        yield from self.requests(visit, outlinks.requests, lambda: self._had_news(visit))
        yield from self.pages(visit, self.new_urls(visit, outlinks.urls))
        yield from self.files(visit, outlinks.files)

    @staticmethod
    def _depth_that_counts(visit: Visit) -> int:
        return 0 if visit.site.options.depth is None else visit.depth + 1

    @staticmethod
    def _may_link(visit: Visit, url: str) -> bool:
        if not url.startswith(FETCHABLE) or not resolve(url):
            visit.report("not an http or https address", url)
        elif url.startswith("file:") and not visit.url.startswith("file:"):
            visit.report("refused: a remote page cannot name a local file", url)
        else:
            return True
        return False

    @staticmethod
    def _leaves_site(site: Site, spec: RequestSpec) -> bool:
        """A located <follow> may fetch a page of another site, but not one from which the crawl would go on."""
        page = site.template.pages.get(spec.page or "") or site.template.page_for(spec.url)
        goes_on = page is not None and not page.leaf and not spec.as_seed and not spec.url.startswith("file:")
        return goes_on and not site.template.owns(spec.url) and not site.bounds.shares_domain(spec.url)

    def _entry(
        self, visit: Visit, spec: RequestSpec, depth: int, urgency: int = Urgency.NORMAL, file: bool = False
    ) -> Entry:
        url = spec.url
        if len(url) > self._url_limit:
            spec = spec.but(refused=f"the URL has {len(url):,} characters, over the limit of {self._url_limit:,}")
        usual = self._sites.for_url(url)
        if usual is not visit.site and (usual is self._sites.main or spec.page or file):
            spec = spec.but(template=visit.site.template.name)
        host = "" if spec.refused else authority_of(url)
        return Entry(spec, host, file, depth, visit.url, visit.lease.entry.seed, urgency)
