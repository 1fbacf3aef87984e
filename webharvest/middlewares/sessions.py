"""Fetches the pages that set a site's session cookies, in a run that would not otherwise visit them."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from webharvest.crawl.state import CrawlState
from webharvest.download.meta import FILE, SITE
from webharvest.errors import StoreError
from webharvest.middlewares.base import Middleware
from webharvest.store.frontier.session_pages import add_session_pages, session_pages_of
from webharvest.web.urls import host_of, registered_domain

logger = logging.getLogger(__name__)

# Some sites set a new cookie on every page.
_MOST_COOKIES = 10


@dataclass(slots=True)
class _Session:
    # Cookies' names with the pages that set them, as the store has them.
    pages: dict[str, str]
    # The names that this process has been given.
    held: set[str] = field(default_factory=set)
    beginning: asyncio.Task[None] | None = None


class SessionMiddleware(Middleware):
    """Many sites answer only a visitor who has a cookie from their front page, and cookies end with the process."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawl = CrawlState.of(crawler)
        self._sessions: dict[str, _Session] = {}

    async def process_request(self, request: Request) -> None:
        if self._starts_midway and _is_crawled(request):
            session = self._session(_domain(request))
            if next(iter(session.pages.values()), request.url) == request.url:
                return
            if session.beginning is None:
                session.beginning = asyncio.create_task(self._begin(session))
            if not session.beginning.done():
                await asyncio.shield(session.beginning)

    def process_response(self, request: Request, response: Response) -> Response:
        if (
            b"Set-Cookie" in response.headers
            and _is_crawled(request)
            and request.method == "GET"
            and request.meta[FILE] != "only"
        ):
            names = [
                line.partition(b"=")[0].strip() for line in response.headers.getlist(b"Set-Cookie") if b"=" in line
            ]
            self._note(_domain(request), [name[:100].decode("latin-1") for name in names], request.url)
        return response

    @property
    def _starts_midway(self) -> bool:
        return self._crawl.resumed or self._crawl.run.plan.due_only

    def _session(self, domain: str) -> _Session:
        if domain not in self._sessions:
            session = self._sessions[domain] = _Session({})
            # The scheduler deals with a store that has gone away.
            with suppress(StoreError), self._crawl.store.read() as connection:
                if self._starts_midway or self._crawl.is_child:
                    session.pages = session_pages_of(connection, domain)
        return self._sessions[domain]

    def _note(self, domain: str, names: list[str], url: str) -> None:
        session = self._session(domain)
        new = dict.fromkeys([name for name in names if name not in session.pages], url)
        if len(session.held) < _MOST_COOKIES:
            session.held.update(names)
        if new and len(session.pages) < _MOST_COOKIES:
            with suppress(StoreError), self._crawl.store.write() as connection:
                add_session_pages(connection, domain, new, replace=not session.pages)
                session.pages |= new

    async def _begin(self, session: _Session) -> None:
        for url in dict.fromkeys(url for name, url in session.pages.items() if name not in session.held):
            meta = {SITE: self.state.sites.for_url(url), "verbatim_url": True, "dont_retry": True}
            try:
                await self.crawler.engine.download_async(Request(url, NO_CALLBACK, meta=meta))
            except Exception as error:
                logger.warning("%s, where the site begins its session: %s", url[:300], error)


def _is_crawled(request: Request) -> bool:
    """Not a request for robots.txt, a login or a session."""
    return FILE in request.meta and request.meta[SITE].settings.keep_cookies and request.url.startswith("http")


def _domain(request: Request) -> str:
    return registered_domain(host_of(request.url))
