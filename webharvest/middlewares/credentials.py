"""Cookies, and everything else that must stay with its own origin."""

from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from w3lib.http import basic_auth_header

from webharvest.crawl.sites import Site
from webharvest.download.meta import SITE
from webharvest.middlewares.base import Middleware
from webharvest.middlewares.cookie_log import CookieLog, SetCookies
from webharvest.scrapy_internals import cookies_middleware
from webharvest.web.octets import escape_octets
from webharvest.web.session_ids import ids_in_cookies, remember_ids
from webharvest.web.urls import host_of, origin_of, plain_twin, registered_domain

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

_ATTACHED = "webharvest_attached"
# A repeat renews a Max-Age, which is in whole seconds.
_REPEAT_SECONDS = 0.25


class CredentialsMiddleware(Middleware):
    """Attaches credentials to each request again, so that a redirect cannot take them to another origin."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._log = None if self.state.cookie_file is None else CookieLog(self.state.cookie_file)
        # The cookies that went into the jar last, and until when a repeat of them is passed over.
        self._latest: tuple[SetCookies, float] = SetCookies("", []), 0.0

    @cached_property
    def cookies(self) -> "CookiesMiddleware":
        """Built when the first cookie arrives, because its imports slow the start."""
        return cookies_middleware(self.crawler, _may_set_cookie)

    @property
    def has_cookies(self) -> bool:
        return "cookies" in vars(self) and any(map(len, self.cookies.jars.values()))

    def process_request(self, request: Request) -> None:
        site: Site = request.meta[SITE]
        for name in request.meta.pop(_ATTACHED, ()):
            request.headers.pop(name, None)
        self._read_log()
        if site.settings.keep_cookies and ("cookies" in vars(self) or request.cookies):
            self.cookies.process_request(request)
        sites = self.state.sites
        if not sites.have_credentials:
            return
        private: dict[str, str | bytes] = {}
        origin = origin_of(request.url)
        if pair := sites.credentials.get(origin) or sites.credentials.get(plain_twin(origin)):
            private["Authorization"] = basic_auth_header(*pair, encoding="utf-8")
        # A file on one template's host may well be wanted by another template's page.
        if owner := next((s for s in (site, sites.for_url(request.url)) if s.trusts(request.url)), None):
            private.update(owner.settings.private_headers)
            if cookies := _cookies(request, owner, private.pop("Cookie", "")):
                private["Cookie"] = cookies
        for name, value in private.items():
            request.headers[name] = value
        request.meta[_ATTACHED] = list(private)

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta[SITE].settings.keep_cookies and b"Set-Cookie" in response.headers:
            # The jar takes text, and a cookie in GBK must go back with the same bytes.
            values = [escape_octets(value) for value in response.headers.getlist(b"Set-Cookie")]
            # Of the URL, only the host and the folder matter to a cookie.
            folder = request.url.partition("?")[0].partition("#")[0]
            folder = folder.rpartition("/")[0] if folder.count("/") > 2 else folder
            if not request.meta.get("dont_merge_cookies"):
                session_ids = ids_in_cookies(values, request.url)
                self._receive(SetCookies(f"{folder}/", values, request.meta.get("cookiejar"), session_ids))
        return response

    def _receive(self, cookies: SetCookies) -> None:
        """Many sites repeat their cookies in every response, and parsing them takes as long as parsing a page."""
        self._read_log()
        if cookies == self._latest[0] and monotonic() < self._latest[1]:
            return
        if self._log and isinstance(cookies.jar, str | int | None):
            self._log.append(cookies)
            self._read_log()
        else:
            self._put_in_jar(cookies)

    def _read_log(self) -> None:
        for cookies in self._log.read_new() if self._log else ():
            self._put_in_jar(cookies)

    def _put_in_jar(self, cookies: SetCookies) -> None:
        request = Request(cookies.url, meta={"cookiejar": cookies.jar, "verbatim_url": True})
        self.cookies.process_response(request, Response(cookies.url, headers={b"Set-Cookie": cookies.values}))
        remember_ids(cookies.session_ids)
        self._latest = cookies, monotonic() + _REPEAT_SECONDS


def _may_set_cookie(domain: str, request: Request) -> bool:
    """A site cannot set a cookie for a public suffix, such as co.jp."""
    host = host_of(request.url).lower()
    return domain in (host, f"{host}.local") or len(domain) >= len(registered_domain(host))


def _cookies(request: Request, site: Site, written: str | bytes) -> str:
    """The template's cookies, except those that the server has replaced."""
    from_jar = (request.headers.get(b"Cookie") or b"").decode(errors="replace")
    given = [f"{name}={value}" for name, value in site.settings.cookies.items()]
    pairs = [pair.strip() for pair in (*str(written).split(";"), *given, *from_jar.split(";")) if pair.strip()]
    return "; ".join({pair.partition("=")[0]: pair for pair in pairs}.values())
