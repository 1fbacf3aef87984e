"""Scrapy's cookie jars, with an offline check for public suffixes."""

from collections.abc import Iterable
from http.cookiejar import Cookie

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http.cookies import CookieJar

from webharvest.web.urls import host_of, registered_domain


class Cookies(CookiesMiddleware):
    def _process_cookies(self, cookies: Iterable[Cookie], *, jar: CookieJar, request: Request) -> None:
        """Scrapy's own check for public suffixes downloads the list of them, blocking and with no time-out."""
        host = host_of(request.url).lower()
        for cookie in cookies:
            domain = cookie.domain.removeprefix(".")
            if domain in (host, f"{host}.local") or len(domain) >= len(registered_domain(host)):
                jar.set_cookie_if_ok(cookie, request)
