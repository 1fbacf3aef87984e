"""Entries as Scrapy requests, and back."""

from typing import TYPE_CHECKING, Any

import orjson
from scrapy import Request

from webharvest.crawl.links import as_fetched
from webharvest.crawl.scope import authority_of
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit, context_of, current
from webharvest.download.meta import ENTRY, ERRBACK, FILE, PART, RENDER, SITE
from webharvest.extraction.result import Target
from webharvest.store.codec import to_json
from webharvest.store.frontier.entries import Entry, Urgency, page_key, request_key
from webharvest.web.urls import origin_of, resolve, without_fragment

if TYPE_CHECKING:
    from webharvest.spiders.base import TemplateSpider

_OUR_META = frozenset({SITE, ENTRY, FILE, "verbatim_url", "handle_httpstatus_list", "is_start_request", "depth"})
_CONDITIONS = ("If-None-Match", "If-Modified-Since")


class Requests:
    """Knows the visit of every request that is in the engine."""

    def __init__(self, spider: "TemplateSpider", state: CrawlState) -> None:
        self._spider = spider
        self._state = state
        self._referer = spider.settings.getbool("REFERER_ENABLED")
        self._visits: dict[int, Visit] = {}
        self._transient: set[bytes] = set()

    def first(self, visit: Visit) -> Request | None:
        """The request for a visit's entry. None fails the visit."""
        entry, context = visit.lease.entry, visit.context
        # Where a bare <follow/> comes upon a file, the template says whether it wants any.
        named = entry.depth == 0 or "page" in context
        welcome = visit.site.options.files != "none" and (named or visit.site.downloads_links)
        wanted = "only" if entry.file else "also" if welcome else "never"
        meta = {SITE: visit.site, FILE: wanted, "verbatim_url": True, "handle_httpstatus_list": [304]}
        if visit.page and visit.page.render:
            meta[RENDER] = visit.page.render
        request = self._build(entry.url, context, meta, entry.source)
        if entry.file:
            request.headers[b"Accept"] = b"*/*"
            request.headers[b"Accept-Encoding"] = b"identity"
        if entry.depth == 0:
            request.meta["is_start_request"] = True
        if custom := context.get("request"):
            names = (custom["callback"], custom["errback"])
            if missing := [name for name in names if name and not hasattr(self._spider, name)]:
                visit.fail(f"the spider no longer has the method {missing[0]}")
                return None
            request.meta.update(custom["meta"])
            request.cb_kwargs.update(custom["cb_kwargs"])
            request.callback = getattr(self._spider, custom["callback"]) if custom["callback"] else request.callback
            request.meta[ERRBACK] = custom["errback"]
        elif validators := self._state.validators(visit):
            request.headers.update(validators)
        return request

    def for_entry(self, entry: Entry) -> Request:
        """What the spider yields where someone else's code may want to see, change or drop it."""
        return self._build(entry.url, context_of(entry), {ENTRY: entry, "verbatim_url": True}, "")

    def for_part(self, visit: Visit, target: Target) -> Request:
        context = {"body": target.body, "content_type": target.content_type} if target.body is not None else {}
        meta = {
            SITE: visit.site,
            FILE: "never",
            PART: target,
            RENDER: visit.page and visit.page.render,
            "verbatim_url": True,
        }
        return self._build(as_fetched(target.url), context, meta, visit.url)

    def _build(self, url: str, context: dict[str, Any], meta: dict[str, Any], source: str) -> Request:
        spider, body = self._spider, context.get("body")
        method = context.get("method") or ("GET" if body is None else "POST")
        request = Request(url, spider.receive, method, body=body, meta=meta, errback=spider.receive_failure)
        if content_type := context.get("content_type"):
            request.headers[b"Content-Type"] = content_type
        if self._referer and source.startswith("http") and not (source[4] == "s" and url[4] != "s"):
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
        if request.errback != self._spider.receive_failure:
            request.meta[ERRBACK] = request.errback
            request.errback = self._spider.receive_failure
        fingerprint = self._spider.crawler.request_fingerprinter.fingerprint(request)
        known = fingerprint in self._transient
        self._transient.add(fingerprint)
        return request.dont_filter or not known

    def _queue(self, visit: Visit, request: Request) -> bool:
        """Whether the request could be turned into an entry."""
        guide = self._state.guide
        entry: Entry | None = request.meta.get(ENTRY)
        point = None if request.dont_filter else self._waypoint(request, context_of(entry) if entry else {})
        if point is None:
            return False
        if entry and point["url"] == entry.url and "request" not in point["context"]:
            guide.add(visit, entry)
        else:
            point["context"].setdefault("request", {})
            visit.trail.targets.append(point)
            for entry in guide.targets(visit, [point], Urgency.NORMAL, lambda: True):
                guide.add(visit, entry)
        return True

    def _queue_start(self, request: Request) -> None:
        if (point := self._waypoint(request, {})) is None:
            raise ValueError(
                f"{request} comes from no page and cannot be stored: give it no headers or cookies, a callback that is"
                " a method of the spider, and only JSON values in meta and cb_kwargs"
            )
        url, context = point["url"], point["context"]
        site = self._state.sites.add_seed(url)
        self._state.guide.land(site, url)
        entry = Entry(bytes.fromhex(point["key"]), url, authority_of(url), False, 0, "", to_json(context))
        self._state.batch.entries.append(entry)

    def _waypoint(self, request: Request, context: dict[str, Any]) -> dict[str, Any] | None:
        """The request as a Trail holds it. None if JSON cannot hold it, or if it may carry credentials."""
        spider = self._spider
        if request.cookies or {name.lower() for name in request.headers} - {b"referer", b"content-type"}:
            return None
        ours = (None, spider.receive, spider.parse, spider.receive_failure)
        methods = [None if method in ours else method for method in (request.callback, request.errback)]
        if any(method and getattr(method, "__self__", None) is not spider for method in methods):
            return None
        callback, errback = (method and method.__name__ for method in methods)
        meta = {name: value for name, value in request.meta.items() if name not in _OUR_META}
        custom = {"callback": callback, "errback": errback, "meta": meta, "cb_kwargs": request.cb_kwargs}
        try:
            if "proxy" in meta or "http_pass" in meta or orjson.loads(orjson.dumps(custom)) != custom:
                return None
            body = request.body.decode()
        except (TypeError, UnicodeDecodeError):
            return None
        url = as_fetched(without_fragment(resolve(request.url) or request.url))
        if any(custom.values()):
            context["request"] = custom
        if request.method != "GET":
            content_type = (request.headers.get(b"Content-Type") or b"").decode("latin-1")
            context.update(method=request.method, body=body, content_type=content_type)
        plain = request.method == "GET" and not context.get("page") and not callback
        key = page_key(url) if plain else request_key(url, callback or context.get("page", ""), body)
        return {"key": key.hex(), "url": url, "context": context}
