"""Chooses each request's proxy."""

import sys
from collections.abc import Mapping
from typing import Any
from urllib import request as system

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webharvest.download.meta import SITE
from webharvest.errors import ArgumentError
from webharvest.middlewares.base import Middleware
from webharvest.web.proxies import ProxyRules
from webharvest.web.urls import host_of

# The proxy that this middleware put into `meta["proxy"]`. A redirect or a retry gets a new choice.
_CHOSEN = "webharvest_proxy"


class ProxyMiddleware(Middleware):
    """A `meta["proxy"]` of the user's comes first, then the template's proxy, then the environment's or system's.

    Raises ArgumentError at the start if the environment names a proxy that cannot be used.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        sites = self.state.sites
        is_used = crawler.settings.getbool("HTTPPROXY_ENABLED") and sites.origins != {"file://"}
        try:
            self._rules = ProxyRules(system.getproxies() if is_used else {})
        except ValueError as error:
            raise ArgumentError(str(error)) from None
        # The system's settings have their own list of exceptions.
        self._from_system = sys.platform != "linux" and not system.getproxies_environment()
        of_templates = [site.settings.proxy for site in sites.by_name.values() if site.settings.proxy]
        proxies = [*of_templates, *self._rules.by_scheme.values()]
        if not proxies:
            raise NotConfigured
        if crawler.settings["DOWNLOAD_BIND_ADDRESS"] and any(proxy.startswith("socks") for proxy in proxies):
            raise ArgumentError("DOWNLOAD_BIND_ADDRESS cannot be used with a SOCKS proxy; remove one of them")

    def process_request(self, request: Request) -> None:
        meta, url = request.meta, request.url
        if own_proxy(meta) or not url.startswith("http"):
            return
        proxy = meta[SITE].settings.proxy or self.state.sites.for_url(url).settings.proxy
        if (
            not proxy
            and (proxy := self._rules.for_url(url))
            and self._from_system
            and system.proxy_bypass(host_of(url))
        ):
            proxy = None
        meta["proxy"] = meta[_CHOSEN] = proxy


def own_proxy(meta: Mapping[str, Any]) -> dict[str, Any]:
    """The meta that gives another request the proxy which the user's code set for this one. Empty if it set none."""
    is_own = "proxy" in meta and (_CHOSEN not in meta or meta["proxy"] != meta[_CHOSEN])
    return {"proxy": meta["proxy"]} if is_own else {}
