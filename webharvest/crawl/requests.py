"""Builds Scrapy requests from request specs, and request specs from the requests that a spider yields."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import orjson
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.referer import RefererMiddleware

from webharvest.crawl.links import as_fetched
from webharvest.crawl.scope import authority_of
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit, current
from webharvest.download.meta import ENTRY, ERRBACK, FILE, PART, RENDER, SITE, SITEMAP
from webharvest.extraction.request_spec import CustomRequest, RequestSpec
from webharvest.store.frontier.entries import Entry, page_key, request_key
from webharvest.web.session_ids import FORM_MARK, session_id_of, without_session_id
from webharvest.web.urls import origin_of, resolve, without_fragment

_OUR_META = frozenset(
    {SITE, SITEMAP, ENTRY, FILE, "verbatim_url", "handle_httpstatus_list", "is_start_request", "depth"}
)
_MOST_SESSION_LINKS = 200_000
_CONDITIONS = ("If-None-Match", "If-Modified-Since")


class Requests:
    """Knows the visit of every request that is in the engine. All its requests have `callback` and `errback`."""

    def __init__(
        self, spider: Spider, state: CrawlState, callback: Callable[..., Any], errback: Callable[..., Any]
    ) -> None:
        self._spider, self._callback, self._errback = spider, callback, errback
        self._state = state
        self._referer = spider.settings.getbool("REFERER_ENABLED")
        is_chosen = self._referer and spider.settings.getpriority("REFERRER_POLICY")
        self._referrer_policy = RefererMiddleware(spider.settings).default_policy() if is_chosen else None
        self._visits: dict[int, Visit] = {}
        self._transient: set[bytes] = set()
        # URLs as their pages wrote them, where that was with a session id that no cookie holds. They are never stored.
        self._session_links: OrderedDict[str, str] = OrderedDict()

    @staticmethod
    def of(crawler: Crawler) -> "Requests":
        requests: Requests = vars(crawler.spider)["requests"]
        return requests

    def first(self, visit: Visit) -> Request | None:
        """The request for a visit's entry, or None if the visit has failed."""
        entry, spec = visit.lease.entry, visit.spec
        # Where a bare <follow/> finds a file, the template says whether it wants any.
        named = entry.depth == 0 or spec.page is not None
        allowed = visit.site.options.files != "none" and (named or visit.site.downloads_links)
        wanted = "only" if entry.file else "also" if allowed else "never"
        meta = {SITE: visit.site, FILE: wanted, "verbatim_url": True, "handle_httpstatus_list": [304]}
        if visit.is_seed:
            meta[SITEMAP] = visit.spec.state.sitemap
        if visit.page and visit.page.render:
            meta[RENDER] = visit.page.render
        request = self._build(self._in_session(spec), meta, entry.source)
        if entry.file:
            request.headers[b"Accept"] = b"*/*"
            request.headers[b"Accept-Encoding"] = b"identity"
        if entry.depth == 0:
            request.meta["is_start_request"] = True
        if custom := spec.custom:
            names = (custom.callback, custom.errback)
            if missing := [name for name in names if name and not hasattr(self._spider, name)]:
                visit.fail(f"the spider no longer has the method {missing[0]}")
                return None
            request.meta.update(custom.meta)
            request.cb_kwargs.update(custom.cb_kwargs)
            request.callback = getattr(self._spider, custom.callback) if custom.callback else request.callback
            request.meta[ERRBACK] = custom.errback
        elif validators := self._state.validators(visit):
            request.headers.update(validators)
        return request

    def for_entry(self, entry: Entry) -> Request:
        """The request that the spider yields for an entry, which a user's code may change or drop."""
        return self._build(entry.spec, {ENTRY: entry, "verbatim_url": True}, "")

    def for_part(self, visit: Visit, spec: RequestSpec) -> Request:
        """The request for the next part of the visit's article."""
        render = visit.page and visit.page.render
        meta = {SITE: visit.site, FILE: "never", PART: spec, RENDER: render, "verbatim_url": True}
        return self._build(self._in_session(spec.but(url=as_fetched(spec.url))), meta, visit.url)

    def note_session(self, response: Response, links: list[str]) -> None:
        """Makes the requests for the page's `links` send their session ids, unless a cookie sends them."""
        cookies = [*response.headers.getlist(b"Set-Cookie")] if self._spider.settings.getbool("COOKIES_ENABLED") else []
        cookies += response.request.headers.getlist(b"Cookie") if response.request else []
        for link in links:
            # A site may compare the id in a form with that in its cookie.
            if FORM_MARK in link or not any((session_id_of(link) or "").encode() in cookie for cookie in cookies):
                self._session_links[without_session_id(link)] = link
        while len(self._session_links) > _MOST_SESSION_LINKS:
            self._session_links.popitem(last=False)

    @property
    def has_session_links(self) -> bool:
        return bool(self._session_links)

    def _in_session(self, spec: RequestSpec) -> RequestSpec:
        if spec.body is not None and (form := self._session_links.get(f"{spec.url}{FORM_MARK}{spec.body}".rstrip("?"))):
            spec = spec.but(body=form.partition(FORM_MARK)[2])
        return spec.but(url=link) if (link := self._session_links.get(spec.url)) else spec

    def _build(self, spec: RequestSpec, meta: dict[str, Any], source: str) -> Request:
        url, method = spec.url, spec.method or ("GET" if spec.body is None else "POST")
        request = Request(url, self._callback, method, body=spec.body, meta=meta, errback=self._errback)
        if spec.content_type:
            request.headers[b"Content-Type"] = spec.content_type
        if self._referrer_policy:
            if source.startswith("http") and (referrer := self._referrer_policy.referrer(source, url)):
                request.headers[b"Referer"] = referrer
        elif self._referer and source.startswith("http") and not (source[4] == "s" and url[4] != "s"):
            # A browser's default: other origins learn only the origin, and http learns nothing of https.
            origin = origin_of(source)
            request.headers[b"Referer"] = source if url.startswith(origin + "/") else origin + "/"
        return request

    def send(self, request: Request, visit: Visit) -> None:
        self._visits[request.id] = visit
        visit.unanswered.add(request.id)

    def answer(self, request: Request) -> Visit | None:
        """Marks the request as answered, and makes its visit the current one."""
        visit = self._visits.get(request.id)
        if visit is not None:
            visit.unanswered.discard(request.id)
        current.set(visit)
        return visit

    def retire(self, request: Request) -> Visit:
        return self._visits.pop(request.id)

    def abandon(self) -> None:
        for visit in self._visits.values():
            visit.abandoned = True

    def adopt(self, request: Request) -> Visit | None:
        """The visit that the request is to be part of. None if it has become an entry, or is not wanted."""
        visit = self._visits.get(request.parent_id or 0)
        if visit is None:
            self._queue_start(request)
        elif visit.abandoned:
            pass
        elif request.parent_id in visit.unanswered:
            visit.unanswered.discard(request.parent_id)
            self._follow_redirect(visit, request)
            return visit
        elif PART in request.meta or not self._queue(visit, request):
            return visit if self._is_new(request) else None
        return None

    def _follow_redirect(self, visit: Visit, request: Request) -> None:
        if "redirect_times" not in request.meta or PART in request.meta or FILE not in request.meta:
            return
        before = visit.outcome
        self._state.move(visit, without_fragment(resolve(request.url) or request.url))
        if visit.outcome is not before:
            request.meta[RENDER] = visit.page and visit.page.render
            for name in _CONDITIONS:
                request.headers.pop(name, None)
            request.headers.update(self._state.validators(visit))

    def _is_new(self, request: Request) -> bool:
        """Requests that cannot be stored are part of the visit that made them, and remembered by this process."""
        if PART in request.meta:
            return True
        if request.errback != self._errback:
            request.meta[ERRBACK] = request.errback
            request.errback = self._errback
        fingerprint = self._spider.crawler.request_fingerprinter.fingerprint(request)
        known = fingerprint in self._transient
        self._transient.add(fingerprint)
        return request.dont_filter or not known

    def _queue(self, visit: Visit, request: Request) -> bool:
        """Whether the request could be turned into an entry."""
        entry: Entry | None = request.meta.get(ENTRY)
        if entry and self._is_untouched(request, entry):
            self._state.links.add(visit, entry)
            return True
        spec = None if request.dont_filter else self._spec_of(request, entry.spec if entry else RequestSpec())
        if spec is None:
            return False
        if entry and spec.url == entry.url and spec.custom is None:
            self._state.links.add(visit, entry)
            return True
        spec = spec.but(custom=spec.custom or CustomRequest())
        visit.outlinks.requests.append(spec)
        for entry in self._state.links.requests(visit, [spec], lambda: True):
            self._state.links.add(visit, entry)
        return True

    def _is_untouched(self, request: Request, entry: Entry) -> bool:
        """Whether the request is still the plain GET that `for_entry` built."""
        added = request.headers or request.cookies or request.cb_kwargs or request.dont_filter or len(request.meta) > 2
        built = (entry.url, "GET", self._callback, self._errback)
        return not added and (request.url, request.method, request.callback, request.errback) == built

    def _queue_start(self, request: Request) -> None:
        if (spec := self._spec_of(request, RequestSpec())) is None:
            raise ValueError(
                f"{request} comes from no page and cannot be stored: give it no headers or cookies, a callback that is"
                " a method of the spider, and only JSON values in meta and cb_kwargs"
            )
        self._state.links.widen_scope(self._state.sites.add_seed(spec.url), spec.url)
        self._state.batch.entries.append(Entry(spec, authority_of(spec.url), seed=spec.key))

    def _spec_of(self, request: Request, spec: RequestSpec) -> RequestSpec | None:
        """`spec`, changed to match the request. None if JSON cannot hold the request, or if it may hold credentials."""
        if request.cookies or {name.lower() for name in request.headers} - {b"referer", b"content-type"}:
            return None
        ours = (None, self._callback, self._spider.parse, self._errback)
        methods = [None if method in ours else method for method in (request.callback, request.errback)]
        if any(method and getattr(method, "__self__", None) is not self._spider for method in methods):
            return None
        callback, errback = (method.__name__ if method else None for method in methods)
        meta = {name: value for name, value in request.meta.items() if name not in _OUR_META}
        values = [meta, request.cb_kwargs]
        try:
            if "proxy" in meta or "http_pass" in meta or orjson.loads(orjson.dumps(values)) != values:
                return None
            body = request.body.decode()
        except (TypeError, UnicodeDecodeError):
            return None
        if callback or errback or any(values):
            spec = spec.but(custom=CustomRequest(callback, errback, *values))
        if request.method != "GET":
            content_type = (request.headers.get(b"Content-Type") or b"").decode("latin-1")
            spec = spec.but(method=request.method, body=body, content_type=content_type)
        url = as_fetched(without_fragment(resolve(request.url) or request.url))
        plain = request.method == "GET" and not spec.page and not callback
        return spec.but(url=url, key=page_key(url) if plain else request_key(url, callback or spec.page or "", body))
