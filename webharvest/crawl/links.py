"""Turns what a page leads to into frontier entries: scope, depth and the limits on URLs have their say here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from webharvest.crawl.scope import authority_of
from webharvest.crawl.sites import Site, Sites
from webharvest.crawl.traps import repeats_itself
from webharvest.crawl.visit import Visit
from webharvest.extraction.result import Target
from webharvest.store.codec import to_json
from webharvest.store.frontier.entries import CARRIER, Entry, Trail, Urgency, file_key, page_key, request_key
from webharvest.web.urls import FETCHABLE, canonical_file_url, resolve, split_credentials

_WEB = ("http://", "https://")
# Forgetting costs only some duplicate inserts, which the frontier ignores.
_MOST_REMEMBERED = 100_000


def as_fetched(url: str) -> str:
    """The spelling under which a URL is fetched and stored."""
    return canonical_file_url(url) if url.startswith("file:") and resolve(url) else split_credentials(url)[0]


def key_for(site: Site, url: str, page: str | None, body: str | None) -> bytes:
    """Naming the page that the URL would choose anyway makes the same entry as not naming it."""
    if body is None and (page is None or ((usual := site.template.page_for(url)) and usual.name == page)):
        return page_key(url)
    return request_key(url, page or "", body or "")


def waypoint(site: Site, target: Target) -> dict[str, Any]:
    """A target as a Trail holds it."""
    url = as_fetched(target.url)
    names = ("page", "body", "content_type", "state", "paging", "stop_known", "seed", "lastmod")
    context = {name: value for name in names if (value := getattr(target, name)) is not None and value is not False}
    return {"key": key_for(site, url, target.page, target.body).hex(), "url": url, "context": context}


class Guide:
    def __init__(self, sites: Sites, url_limit: int, queue: Callable[[Entry], None]) -> None:
        self._sites = sites
        self._queue = queue
        self._url_limit = url_limit
        # For each site, the least depth at which a URL was queued or turned down. This spares building an entry,
        # let alone a Request, for all the links that every page of a site repeats.
        self._seen: defaultdict[Site, dict[str, int]] = defaultdict(dict)
        self._seen_files: set[str] = set()

    def forget(self) -> None:
        self._seen.clear()
        self._seen_files.clear()

    def land(self, site: Site, url: str) -> None:
        """A seed has led to `url`, and the crawl goes on there."""
        site.bounds.add(url)
        self._seen[site].clear()

    def add(self, visit: Visit, entry: Entry) -> None:
        """Queues the entry with the next commit, and not with its visit's: later pages rely on it being there."""
        self._queue(entry)
        if not entry.file and entry.context is None:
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
        for url in [url for url in urls if seen.get(url, depth + 1) > depth]:
            if not url.startswith(schemes):
                continue
            # A link that is no URL is listed as written.
            if resolve(url) and as_fetched(url) in site.bounds:
                new.append(url)
            else:
                seen[url] = 0
        return new

    def pages(self, visit: Visit, urls: Iterable[str], urgency: Urgency = Urgency.NORMAL) -> Iterator[Entry]:
        for url in map(as_fetched, urls):
            context = {"refused": reason} if (reason := repeats_itself(url)) else {}
            yield self._entry(visit, page_key(url), url, context, visit.depth + 1, urgency)

    def files(self, visit: Visit, urls: Iterable[str], urgency: Urgency = Urgency.NORMAL) -> Iterator[Entry]:
        if len(self._seen_files) > _MOST_REMEMBERED:
            self._seen_files.clear()
        for url in urls:
            if url in self._seen_files:
                continue
            if self._may_name(visit, url):
                self._seen_files.add(url)
                yield self._entry(visit, file_key(url), url, {}, visit.depth + 1, urgency, file=True)

    def targets(
        self, visit: Visit, waypoints: Iterable[dict[str, Any]], urgency: Urgency, has_news: Callable[[], bool]
    ) -> Iterator[Entry]:
        """`has_news` says whether the page lists anything that no earlier run knew."""
        limit = visit.site.options.depth
        for point in waypoints:
            url, context = point["url"], dict(point["context"])
            depth = visit.depth + (not context.get("seed") and not context.get("moved"))
            if limit is not None and depth > limit:
                continue
            if self._may_name(visit, url) and self._admits(visit.site, url, context):
                if "fields" in context.get("state", ()):
                    context[CARRIER] = visit.outcome.entry.key.hex()
                chosen = urgency
                if context.get("paging") and urgency is Urgency.NORMAL:
                    skipped = Urgency.SKIPPED if context.get("stop_known") else Urgency.NORMAL
                    chosen = Urgency.FORCED if has_news() else skipped
                yield self._entry(visit, bytes.fromhex(point["key"]), url, context, depth, chosen)

    def replay(self, visit: Visit, trail: Trail, urgency: Urgency = Urgency.NORMAL) -> Iterator[Entry]:
        """What a page led to when it was last read."""
        yield from self.targets(visit, trail.targets, urgency, lambda: False)
        yield from self.pages(visit, self.new_urls(visit, trail.urls), urgency)
        yield from self.files(visit, trail.files, urgency)

    @staticmethod
    def _depth_that_counts(visit: Visit) -> int:
        return 0 if visit.site.options.depth is None else visit.depth + 1

    @staticmethod
    def _may_name(visit: Visit, url: str) -> bool:
        if not url.startswith(FETCHABLE) or not resolve(url):
            visit.report("not an http or https address", url)
        elif url.startswith("file:") and not visit.url.startswith("file:"):
            visit.report("refused: a remote page cannot name a local file", url)
        else:
            return True
        return False

    @staticmethod
    def _admits(site: Site, url: str, context: dict[str, Any]) -> bool:
        """A rule that picks its links is trusted beyond the seeds' folders, but never to roam the whole web."""
        if context.get("moved") or "request" in context:
            return True
        if site.options.scope:
            return url in site.bounds
        page = site.template.pages.get(context.get("page", "")) or site.template.page_for(url)
        roams = page is not None and not page.leaf and not context.get("seed") and not url.startswith("file:")
        if roams and not site.template.owns(url) and not site.bounds.shares_domain(url):
            context["refused"] = "on another site; add its host to the template's hosts"
        return True

    def _entry(
        self, visit: Visit, key: bytes, url: str, context: dict[str, Any], depth: int, urgency: int, file: bool = False
    ) -> Entry:
        if len(url) > self._url_limit:
            context["refused"] = f"the URL has {len(url):,} characters, over the limit of {self._url_limit:,}"
        usual = self._sites.for_url(url)
        if usual is not visit.site and (usual is self._sites.main or "page" in context or file):
            context["template"] = visit.site.template.name
        host = "" if "refused" in context else authority_of(url)
        return Entry(key, url, host, file, depth, visit.url, to_json(context) if context else None, urgency)
