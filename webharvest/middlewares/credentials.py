"""Cookies, and everything else that must stay with its own origin."""

from collections.abc import Iterable
from http.cookiejar import Cookie
from typing import TYPE_CHECKING, cast

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from w3lib.http import basic_auth_header

from webharvest.download.meta import SITE
from webharvest.urls import host_of, origin_of, plain_twin, registered_domain

if TYPE_CHECKING:
    from webharvest.crawl.sites import Site
    from webharvest.spiders.polite import PoliteSpider

_ATTACHED = "webharvest_attached"


class CredentialsMiddleware(CookiesMiddleware):
    """Attaches credentials to each request afresh, so that none is carried along by a redirect."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "CredentialsMiddleware":
        middleware = cls(crawler.settings.getbool("COOKIES_DEBUG"))
        middleware.crawler = crawler
        return middleware

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        site: Site = request.meta[SITE]
        for name in request.meta.pop(_ATTACHED, ()):
            request.headers.pop(name, None)
        if site.manners.keep_cookies and (self.jars or request.cookies):
            super().process_request(request)
        sites = cast("PoliteSpider", self.crawler.spider).sites
        if not sites.have_credentials:
            return
        private: dict[str, str | bytes] = {}
        origin = origin_of(request.url)
        if pair := sites.credentials.get(origin) or sites.credentials.get(plain_twin(origin)):
            private["Authorization"] = basic_auth_header(*pair, encoding="utf-8")
        # A file on one template's host may well be wanted by another template's page.
        if owner := next((s for s in (site, sites.for_url(request.url)) if s.trusts(request.url)), None):
            private.update(owner.manners.private_headers)
            if cookies := _cookies(request, owner, private.pop("Cookie", "")):
                private["Cookie"] = cookies
        for name, value in private.items():
            request.headers[name] = value
        request.meta[_ATTACHED] = list(private)

    def process_response(self, request: Request, response: Response, spider: Spider | None = None) -> Response:
        if request.meta[SITE].manners.keep_cookies and b"Set-Cookie" in response.headers:
            super().process_response(request, response)
        return response

    def _process_cookies(self, cookies: Iterable[Cookie], *, jar: CookieJar, request: Request) -> None:
        """Scrapy's own check for public suffixes downloads the list of them, blocking and with no time-out."""
        host = host_of(request.url).lower()
        for cookie in cookies:
            domain = cookie.domain.removeprefix(".")
            if domain in (host, f"{host}.local") or len(domain) >= len(registered_domain(host)):
                jar.set_cookie_if_ok(cookie, request)


def _cookies(request: Request, site: "Site", written: str | bytes) -> str:
    """The template's cookies, less those that the server has since set anew."""
    from_jar = (request.headers.get(b"Cookie") or b"").decode(errors="replace")
    given = [f"{name}={value}" for name, value in site.manners.cookies.items()]
    pairs = [pair.strip() for pair in (*str(written).split(";"), *given, *from_jar.split(";")) if pair.strip()]
    return "; ".join({pair.partition("=")[0]: pair for pair in pairs}.values())
