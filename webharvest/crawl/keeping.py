"""Turns responses into kept pages, without their cookies and credentials, and kept pages into responses."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from msgspec.structs import replace
from scrapy import Request
from scrapy.http import Response

from webharvest.crawl.links import as_fetched
from webharvest.crawl.visit import Visit
from webharvest.download.body import PAGE_CLASSES, document_of, headers_of
from webharvest.download.meta import FETCHED_AT, FILE, PART
from webharvest.download.rendering.setup import MISSED
from webharvest.extraction.page.document import Document
from webharvest.store.archive.page import KeptPage
from webharvest.web.session_ids import form_without_session_id
from webharvest.web.urls import resolve, without_fragment

_SECRET_HEADER = re.compile(rb"cookie|auth|token|secret|session|csrf|xsrf|api-?key|passw", re.IGNORECASE)
# These describe the connection, or the body before it was decoded.
_TRANSFER_HEADERS = frozenset({b"Connection", b"Keep-Alive", b"Transfer-Encoding", b"Content-Length"})
# Another cookie's value, such as the name of the last product seen, may well be part of the page's data.
_SECRET_COOKIE = re.compile(rb"(?:^|;)[^=;]*(?:sess|sid|token|auth|csrf|xsrf)[^=;]*=\"?([^;\"]+)", re.IGNORECASE)
# A shorter value may be in the page by chance.
_SHORTEST_SECRET = 12
_KINDS: dict[type, str] = {cls: kind for kind, cls in PAGE_CLASSES.items()}


def requested(visit: Visit, request: Request) -> tuple[str, bytes | None]:
    """The URL and the POST body under which the response to a request is kept."""
    is_first = _is_of_entry(request) and "redirect_times" not in request.meta
    url = visit.spec.url if is_first else _stored_url(request.url)
    if request.method == "GET":
        return url, None
    return url, form_without_session_id(request.body.decode("latin-1")).encode("latin-1")


def kept_pages_of(visit: Visit, response: Response, fetched_at: float) -> list[KeptPage]:
    """The redirect that led to the response, if any did, and the response, unless it is HTTP 304."""
    request, time = response.request, int(fetched_at)
    assert request is not None
    secrets = _secrets(request, response)
    url, posted = requested(visit, request)
    referer = visit.url if PART in request.meta else visit.lease.entry.source
    pages = []
    if hops := request.meta.get("redirect_urls"):
        spec = request.meta.get(PART) or visit.spec
        first = visit.spec.url if _is_of_entry(request) else _stored_url(hops[0])
        first_posted = None if spec.body is None else spec.body.encode()
        if (first, first_posted) != (url, posted):
            status = 307 if posted is not None else 301 if set(request.meta["redirect_reasons"]) <= {301, 308} else 302
            location = [(b"Location", url.encode())]
            pages.append(KeptPage(first, time, status, location, posted=_hide(first_posted, secrets), referer=referer))
    if response.status != 304:
        headers = [(name, value) for name, values in dict.items(response.headers) if _keeps(name) for value in values]
        if secrets:
            headers = [(name, _hide(value, secrets) or b"") for name, value in headers]
        body = _hide(response.body, secrets) if response.status < 400 else None
        kind = "" if body is None else _KINDS.get(type(response), "text")
        rendered, posted = "rendered" in response.flags, _hide(posted, secrets)
        missed = tuple(request.meta.get(MISSED, ()))
        pages.append(
            KeptPage(url, time, response.status, headers, body or b"", kind, rendered, posted, referer, missed)
        )
    return pages


def hide_session_id(visit: Visit, session_id: str) -> None:
    """Takes an id out of the visit's pages that the site has written into their links."""
    secrets = [session_id.encode()] if len(session_id) >= _SHORTEST_SECRET else []
    visit.responses = [replace(page, body=_hide(page.body, secrets) or b"") for page in visit.responses]


def response_of(page: KeptPage, request: Request) -> Response:
    """The kept page as the answer to a request. Its time is put in the request's meta."""
    request.meta.update({FETCHED_AT: page.fetched_at, MISSED: page.missed})
    cls = PAGE_CLASSES.get(page.kind, Response)
    response = cls(request.url, page.status, body=page.body, flags=["rendered"] if page.rendered else None)
    response.headers, response.request = headers_of(page.headers), request
    return response


def kept_document(page: KeptPage, encoding: str | None) -> Document:
    """The kept page as extraction reads it. `encoding` is the template's, if it names one."""
    response = response_of(page, Request(page.url, meta={"verbatim_url": True}))
    return document_of(response, encoding, page.url, datetime.fromtimestamp(page.fetched_at, UTC))


def _is_of_entry(request: Request) -> bool:
    return FILE in request.meta and PART not in request.meta


def _stored_url(url: str) -> str:
    return as_fetched(without_fragment(resolve(url) or url))


@lru_cache(maxsize=1000)
def _keeps(header: bytes) -> bool:
    return header.title() not in _TRANSFER_HEADERS and not _SECRET_HEADER.search(header)


def _secrets(request: Request, response: Response) -> list[bytes]:
    """The values of the session cookies. Some sites repeat them in their links and forms."""
    # The methods of Headers compare every name in turn, which costs more than all the rest.
    fields = (*dict.items(request.headers), *dict.items(response.headers))
    cookies = [value for name, values in fields if name.lower() in (b"cookie", b"set-cookie") for value in values]
    return [value for cookie in cookies for value in _SECRET_COOKIE.findall(cookie) if len(value) >= _SHORTEST_SECRET]


def _hide(content: bytes | None, secrets: list[bytes]) -> bytes | None:
    for secret in secrets:
        content = content and content.replace(secret, b"0" * len(secret))
    return content
