"""Submits a template's login form before the first request to its hosts, and again when the session has ended."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.http.request import NO_CALLBACK

from webharvest.crawl.sites import Site
from webharvest.download.body import document_of, header
from webharvest.download.errors import LoginError, SessionEndedError
from webharvest.download.meta import FILE, LOGIN, SITE
from webharvest.errors import HarvestError
from webharvest.extraction.follow.login import asks_for_login, logged_in, submission
from webharvest.middlewares.base import Middleware
from webharvest.template.model import Login
from webharvest.web.urls import origin_of, resolve

logger = logging.getLogger(__name__)

_SESSION = "webharvest_session"
_TRIES = "webharvest_login_tries"
_MOST_TRIES = 3
# Sites lock an account that logs in again and again. After this many logins that did not help, the next one must wait
# for this many answers that show a live session.
_FUTILE_LOGINS = 6
_ANSWERS_BETWEEN = 10


@dataclass(slots=True)
class _Session:
    login: asyncio.Task[None]
    number: int = 0
    futile_logins: int = 0
    answers: int = 0


class LoginMiddleware(Middleware):
    """Each process logs in for itself, so no session cookie is ever stored."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not any(site.template.login for site in self.state.sites.by_name.values()):
            raise NotConfigured
        self._sessions: dict[Site, _Session] = {}

    async def process_request(self, request: Request) -> None:
        meta = request.meta
        site: Site = meta[SITE]
        if LOGIN in meta and request.body and not site.may_log_in_at(request.url):
            raise HarvestError(f"the form leads to {origin_of(request.url)}, which is not among the template's hosts")
        if site.template.login and LOGIN not in meta and "is_robotstxt_request" not in meta and meta["download_slot"]:
            if site not in self._sessions:
                self._sessions[site] = _Session(asyncio.create_task(self._log_in(site)))
            session = self._sessions[site]
            # The end of a redirect belongs to the session of its start.
            meta.setdefault(_SESSION, session.number)
            await asyncio.shield(session.login)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        meta = request.meta
        if _SESSION not in meta or FILE not in meta or not meta[SITE].may_log_in_at(request.url):
            return response
        site: Site = meta[SITE]
        session, login, tries = self._sessions[site], site.template.login, meta.get(_TRIES, 0)
        assert login is not None
        if not _has_ended(request, response, login):
            session.answers += 1
            if tries and response.status < 400 and not _location(response):
                session.futile_logins = 0
            return response
        may_log_in = session.futile_logins < _FUTILE_LOGINS or session.answers >= _ANSWERS_BETWEEN
        if tries >= _MOST_TRIES or (meta[_SESSION] == session.number and not may_log_in):
            if response.status in (401, 403):
                return response
            raise SessionEndedError("the site asks for a login, though the crawl has logged in again")
        if meta[_SESSION] == session.number:
            session.login = asyncio.create_task(self._log_in_again(site))
            session.number, session.futile_logins, session.answers = session.number + 1, session.futile_logins + 1, 0
        url = meta.get("redirect_urls", [request.url])[0] if request.method == "GET" else request.url
        again = request.replace(url=url, meta={**meta, _TRIES: tries + 1})
        del again.meta[_SESSION]
        return again

    async def _log_in_again(self, site: Site) -> None:
        """A failure does not stop the run: the session may be alive, and only one page closed to this user."""
        try:
            await self._log_in(site)
        except LoginError as error:
            logger.warning("%s", error)

    async def _log_in(self, site: Site) -> None:
        template = site.template
        assert template.login is not None
        try:
            form = await self._fetch(site, template.login.url)
            spec = submission(document_of(form, template.encoding), template.login)
            headers = {"Referer": form.url, "Content-Type": spec.content_type}
            method = "GET" if spec.body is None else "POST"
            answer = await self._fetch(site, spec.url, method=method, body=spec.body, headers=headers)
            if not logged_in(document_of(answer, template.encoding), template.login):
                raise HarvestError(f"the answer (HTTP {answer.status}) does not show that it worked")
        except Exception as error:
            raise LoginError(f"{template.name}.xml: the login at {template.login.url} failed: {error}") from None

    async def _fetch(self, site: Site, url: str, **options: Any) -> Response:
        # The user names this form. Sites often list it in robots.txt to keep search engines out.
        meta = {SITE: site, LOGIN: True, "dont_obey_robotstxt": True, "verbatim_url": True}
        return await self.crawler.engine.download_async(Request(url, NO_CALLBACK, meta=meta, **options))


def _has_ended(request: Request, response: Response, login: Login) -> bool:
    """Whether the site sends the request to its login page, refuses it, or shows its login form."""
    if _is_login_page(request.meta.get("redirect_urls", [request.url])[0], login):
        return False
    if location := _location(response):
        # A form on the front page says nothing: sites also send requests for removed pages there.
        return _is_login_page(location, login) and urlsplit(login.url)[2:4] != ("/", "")
    if response.status in (401, 403):
        return True
    if not isinstance(response, HtmlResponse) or b"password" not in response.body.lower():
        return False
    return asks_for_login(document_of(response, None), login)


def _location(response: Response) -> str | None:
    location = header(response, b"Location") if 300 <= response.status < 400 else None
    return location and resolve(location, response.url)


def _is_login_page(url: str, login: Login) -> bool:
    """Sites add parameters, such as the page to return to."""
    given, wanted = urlsplit(url), urlsplit(login.url)
    same_path = given.path.partition(";")[0].rstrip("/") == wanted.path.rstrip("/")
    return same_path and given.netloc == wanted.netloc and {*parse_qsl(wanted.query)} <= {*parse_qsl(given.query)}
