"""Copies a site's cookies from the crawl to a tab, and copies back those that the tab changed."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from http.cookiejar import Cookie, CookieJar
from typing import Any

from playwright.async_api import BrowserContext, Error
from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import WrappedRequest, WrappedResponse

from webharvest.web.urls import host_of, registered_domain


@asynccontextmanager
async def shared_cookies(
    jar: CookieJar, given: Mapping[str, str], url: str, context: BrowserContext
) -> AsyncIterator[None]:
    """`given` are the template's cookies for the page at `url`, which its scripts may want to read."""
    host = host_of(url)
    domain = registered_domain(host)
    cookies = [
        *({"name": name, "value": value, "domain": host, "path": "/"} for name, value in given.items()),
        *(_for_browser(cookie, host) for cookie in jar if f".{_domain(cookie, host)}".endswith(f".{domain}")),
    ]
    for cookie in cookies:
        # One at a time, as one that a browser would not have taken must not cost the others.
        with suppress(Error):
            await context.add_cookies([cookie])  # type: ignore[list-item]
    before = await context.cookies()
    yield
    for changed in await context.cookies():
        if changed not in before and f".{changed['domain']}".endswith(f".{domain}"):
            request = Request(f"https://{changed['domain'].removeprefix('.')}/")
            response = Response(request.url, headers={"Set-Cookie": _as_header(changed)})
            jar.extract_cookies(WrappedResponse(response), WrappedRequest(request))  # type: ignore[arg-type]


def _domain(cookie: Cookie, host: str) -> str:
    """The jar adds ".local" to a name without a dot."""
    return host if cookie.domain.removeprefix(".") == f"{host}.local" else cookie.domain


def _for_browser(cookie: Cookie, host: str) -> dict[str, Any]:
    return {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": _domain(cookie, host),
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly", "Httponly"))),
    }


def _as_header(cookie: Mapping[str, Any]) -> str:
    parts = [f"{cookie['name']}={cookie['value']}", f"Path={cookie['path']}"]
    if cookie["domain"].startswith("."):
        parts.append(f"Domain={cookie['domain']}")
    return "; ".join(parts + [flag for flag, key in (("Secure", "secure"), ("HttpOnly", "httpOnly")) if cookie[key]])
