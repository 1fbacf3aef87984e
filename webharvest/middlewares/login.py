"""Submits a template's login form before the first request to its hosts."""

import asyncio
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from webharvest.crawl.sites import Site
from webharvest.download.body import document_of
from webharvest.download.errors import LoginError
from webharvest.download.meta import LOGIN, SITE
from webharvest.errors import HarvestError
from webharvest.middlewares.base import Middleware
from webharvest.web.urls import origin_of


class LoginMiddleware(Middleware):
    """Each process logs in for itself, so no session cookie is ever stored."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not any(site.template.login for site in self.state.sites.by_name.values()):
            raise NotConfigured
        self._logins: dict[Site, asyncio.Task[None]] = {}

    async def process_request(self, request: Request) -> None:
        meta = request.meta
        site: Site = meta[SITE]
        if LOGIN in meta and request.body and not site.may_log_in_at(request.url):
            raise HarvestError(f"the form leads to {origin_of(request.url)}, which is not among the template's hosts")
        if site.template.login and LOGIN not in meta and "is_robotstxt_request" not in meta and meta["download_slot"]:
            if site not in self._logins:
                self._logins[site] = asyncio.create_task(self._log_in(site))
            await asyncio.shield(self._logins[site])

    async def _log_in(self, site: Site) -> None:
        from webharvest.extraction.follow.login import logged_in, submission

        template = site.template
        assert template.login is not None
        try:
            form = await self._fetch(site, template.login.url)
            target = submission(document_of(form, template.encoding), template.login)
            headers = {"Referer": form.url, "Content-Type": target.content_type}
            method = "GET" if target.body is None else "POST"
            answer = await self._fetch(site, target.url, method=method, body=target.body, headers=headers)
            if not logged_in(document_of(answer, template.encoding), template.login):
                raise HarvestError(f"the answer (HTTP {answer.status}) does not show that it worked")
        except Exception as error:
            raise LoginError(f"{template.name}.xml: the login at {template.login.url} failed: {error}") from None

    async def _fetch(self, site: Site, url: str, **options: Any) -> Response:
        # The user sends the crawl to this form by name, which robots.txt commonly keeps search engines from.
        meta = {SITE: site, LOGIN: True, "dont_obey_robotstxt": True, "verbatim_url": True}
        return await self.crawler.engine.download_async(Request(url, NO_CALLBACK, meta=meta, **options))
