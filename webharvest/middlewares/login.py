"""Submits a template's login form before the first request to its hosts, and again when the session has ended."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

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
from webharvest.extraction.follow.login import asks_for_login, is_login_page, logged_in, login_links, shows, submission
from webharvest.middlewares.base import Middleware
from webharvest.template.model import Login
from webharvest.web.urls import origin_of, resolve

logger = logging.getLogger(__name__)

_SESSION = "webharvest_session"
_TRIES = "webharvest_login_tries"
_SIGNS = "webharvest_guest_signs"
_MOST_TRIES = 3
# The sign of a page that lacks what <success> names. Every other sign is the text of a link to the login page.
_NO_SUCCESS = "<success>"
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
    last_login_failed: bool = False
    success_seen: bool = False
    # Signs of a guest's view: those that members get too, and those that a new login has removed from a page.
    harmless: set[str] = field(default_factory=set)
    proven: set[str] = field(default_factory=set)

    def guest_signs(self, response: Response, site: Site) -> frozenset[str]:
        """What suggests that the site has answered as it answers a guest, with a notice or with less content."""
        login = site.template.login
        if login is None or response.status != 200 or not isinstance(response, HtmlResponse):
            return frozenset()
        document = document_of(response, site.template.encoding)
        if login.success and shows(document, login.success, "login"):
            self.success_seen = True
            return frozenset()
        return (login_links(document, login) | ({_NO_SUCCESS} if self.success_seen else set())) - self.harmless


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
        if is_login_page(meta.get("redirect_urls", [request.url])[0], login):
            return response
        has_ended = _has_ended(response, login)
        signs = frozenset() if has_ended else session.guest_signs(response, site)
        if not has_ended and not signs:
            session.answers += 1
            if tries and response.status < 400 and not _location(response):
                session.futile_logins = 0
                # A site may leave its menu out of some pages, so the lack of <success> never proves anything.
                session.proven |= meta.get(_SIGNS, set()) - session.harmless - {_NO_SUCCESS}
            return response
        may_log_in = session.futile_logins < _FUTILE_LOGINS or session.answers >= _ANSWERS_BETWEEN
        if tries >= _MOST_TRIES or (meta[_SESSION] == session.number and not may_log_in):
            if response.status in (401, 403):
                return response
            if signs and not signs & session.proven and not session.last_login_failed:
                session.harmless |= signs
                return response
            raise SessionEndedError("the site asks for a login, though the crawl has logged in again")
        if meta[_SESSION] == session.number:
            session.login = asyncio.create_task(self._log_in_again(site))
            session.number, session.futile_logins, session.answers = session.number + 1, session.futile_logins + 1, 0
        url = meta.get("redirect_urls", [request.url])[0] if request.method == "GET" else request.url
        again = request.replace(url=url, meta={**meta, _TRIES: tries + 1, _SIGNS: signs})
        del again.meta[_SESSION]
        return again

    async def _log_in_again(self, site: Site) -> None:
        """A failure does not stop the run: the session may be alive, and only one page closed to this user."""
        try:
            await self._log_in(site)
            self._sessions[site].last_login_failed = False
        except LoginError as error:
            self._sessions[site].last_login_failed = True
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


def _has_ended(response: Response, login: Login) -> bool:
    """Whether the site sends the request to its login page, refuses it, or shows its login form."""
    if location := _location(response):
        # A form on the front page says nothing: sites also send requests for removed pages there.
        return is_login_page(location, login) and urlsplit(login.url)[2:4] != ("/", "")
    if response.status in (401, 403):
        return True
    if not isinstance(response, HtmlResponse) or b"password" not in response.body.lower():
        return False
    return asks_for_login(document_of(response, None), login)


def _location(response: Response) -> str | None:
    location = header(response, b"Location") if 300 <= response.status < 400 else None
    return location and resolve(location, response.url)
