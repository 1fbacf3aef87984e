"""Gives each request the settings of its site."""

from functools import cache

from scrapy import Request

from webharvest.crawl.scope import authority_of
from webharvest.crawl.sites import Site
from webharvest.download.meta import SITE
from webharvest.middlewares.base import Middleware


class SiteSettingsMiddleware(Middleware):
    """Runs first, and only fills in what is missing, so your own middlewares have the last word."""

    def process_request(self, request: Request) -> None:
        meta, sites = request.meta, self.state.sites
        site = meta.get(SITE) or meta.setdefault(SITE, sites.for_url(request.url))
        settings = site.settings
        host = meta["download_slot"] = authority_of(request.url).rpartition("@")[2]
        self.state.throttle.add(host)
        meta.setdefault("download_timeout", settings.timeout)
        meta.setdefault("max_retry_times", settings.retries)
        present = {name.lower() for name in request.headers}
        dict.update(request.headers, {name: [value] for lower, name, value in _headers(site) if lower not in present})


@cache
def _headers(site: Site) -> list[tuple[bytes, bytes, bytes]]:
    unique = {name.lower(): (name, value) for name, value in site.settings.headers.items()}
    return [(lower.encode(), name.encode(), value.encode()) for lower, (name, value) in unique.items()]
