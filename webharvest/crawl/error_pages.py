"""Makes an error page a failed fetch, and slows down on a host that sends them."""

from collections import Counter
from dataclasses import replace

import orjson
from scrapy import Request
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response

from webharvest.crawl.missing_pages import record_missing
from webharvest.crawl.scope import authority_of
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit
from webharvest.download.meta import PART
from webharvest.extraction.error_pages import (
    FRAMED,
    LONG_MESSAGE,
    SHORT_TEXT,
    Outline,
    ShortPage,
    heading_of,
    is_login_redirect,
    is_renamed_as_error,
    may_be_error,
    values_of,
)
from webharvest.extraction.extract import extract
from webharvest.extraction.follow.login import shows
from webharvest.extraction.follow.paging import MAX_EMPTY_COUNTED
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.result import Extraction
from webharvest.store.codec import to_json
from webharvest.store.results.earlier import earlier_page

# Error pages in a row from one host. The first few are retried. After many, only some requests are still sent.
_RETRIED = 3
_TOO_MANY = 30
_ONE_IN = 20
_LONGEST_PAUSE = 4


class ErrorPages:
    def __init__(self, state: CrawlState) -> None:
        self._state = state
        self._backoff = state.crawler.settings.getfloat("WEBHARVEST_BACKOFF")

    def check(self, visit: Visit, response: Response, document: Document) -> Request | None:
        """Fails the visit if the response is an error page, or returns a request to try again with."""
        template, request = visit.site.template, response.request
        assert request is not None
        if template.blocked and shows(document, template.blocked, "blocked"):
            return self._reject(visit, request, f"a block page, as <blocked> in {template.name}.xml describes it")
        if visit.url.startswith("file:"):
            return None
        if (asked := response.meta.get("redirect_urls")) and is_login_redirect(asked[0], document):
            remedy = "the page may be closed to this user" if template.login else "add a <login> to the template"
            visit.block(f"redirects to a login form, {document.url.partition('?')[0]}; {remedy}")
            return None
        is_part = PART in response.meta
        is_suspect, is_known = may_be_error(document), visit.outcome.known is not None and not is_part
        known = visit.outcome.known if is_known else None
        before = Outline(*orjson.loads(known.outline)) if known and known.outline else None
        is_renamed = is_suspect and before and is_renamed_as_error(document, before, visit.page)
        page = ShortPage.of(document, LONG_MESSAGE if is_renamed else SHORT_TEXT) if is_suspect or is_known else None
        if page and is_known and not page.is_bare and page.may_be_copy:
            visit.outcome.body_id = FRAMED + page.id
            is_suspect = is_suspect or bool(before and page.may_replace(before, len(response.body)))
        if page and is_suspect and page.id not in self._state.accepted:
            found, given = _own_values(visit, document)
            earlier = None
            if is_known:
                with self._state.store.read() as connection:
                    earlier = earlier_page(connection, visit.outcome.entry.key)
            earlier = earlier and replace(earlier, values=earlier.values - given)
            # A kept page passed this check when it was fetched.
            suspicion = None if self._state.repeats_run else page.suspicion(visit.page, found, earlier)
            remedy = f"if it is the real page, run once with -s WEBHARVEST_ACCEPT={page.id}"
            if suspicion:
                reason = f"{suspicion.reason}; {remedy}"
                if suspicion.by_wording:
                    return self._reject(visit, request, reason)
                visit.block(reason).body_id = page.id
                return None
            if not is_part and page.is_not_found(found, earlier, is_list=visit.is_further_page):
                self._state.keep(visit, response)
                record_missing(
                    self._state, visit, f'the page says that it does not exist: "{clip(page.text)}"; {remedy}'
                )
                return None
            # The pages past a counter's end all have one body.
            is_past_end = visit.spec.state.counters and visit.spec.state.empty >= MAX_EMPTY_COUNTED
            if not (is_part or is_past_end) and page.is_placeholder(found, earlier):
                visit.outcome.body_id = page.id
        if not is_part:
            visit.outcome.outline = to_json(tuple(Outline(len(response.body), heading_of(document))))
        self._state.blocked_in_a_row.pop(visit.lease.entry.host, None)
        return None

    def _reject(self, visit: Visit, request: Request, reason: str) -> Request | None:
        counts, host, spider = self._state.blocked_in_a_row, visit.lease.entry.host, self._state.crawler.spider
        if host and spider and not self._state.repeats_run:
            counts[host] += 1
            pause = self._backoff * min(2 ** (min(counts[host], _TOO_MANY) - 1), _LONGEST_PAUSE)
            self._state.throttle.pause(authority_of(request.url), pause)
            if counts[host] <= _RETRIED and (retry := get_retry_request(request, spider=spider, reason="error page")):
                visit.unanswered.add(request.id)
                return retry
        visit.block(reason)
        return None


def _own_values(visit: Visit, document: Document) -> tuple[Extraction, frozenset[str]]:
    """Returns what the template finds in the page itself, and the values that it gives for any page at this URL.

    Those are defaults, inherited fields and parts of the URL. An error page has them too.
    """
    if visit.page is None:
        return Extraction(), frozenset()
    blank = Document(document.url, b"<html></html>", "text/html")
    blank.seed, blank.seed_name = document.seed, document.seed_name
    mode, state = visit.site.options.whitespace, visit.spec.state
    found, anyway = (
        extract(each, visit.site.template, visit.page, whitespace=mode, state=state, alone=True)
        for each in (document, blank)
    )
    given = values_of(anyway.records)
    for record in found.records:
        for name in [name for name, value in record.items() if values_of([{name: value}]) & given]:
            del record[name]
    # A page's only record counts as one, however many kinds of record it is spread over.
    if len(found.records) > 1 and len({record.kind for record in found.records}) == len(found.records):
        for record in found.records[1:]:
            found.records[0].update(record)
        del found.records[1:]
    # A counter leads on from any page.
    found.requests = [spec for spec in found.requests if not (spec.state.counters or spec in anyway.requests)]
    return found, given


def skip_if_blocked(visit: Visit, blocked_in_a_row: Counter[str]) -> None:
    """Fails most visits to a host that keeps sending error pages, without a request."""
    host = visit.lease.entry.host
    if blocked_in_a_row[host] >= _TOO_MANY and blocked_in_a_row[host] % _ONE_IN:
        blocked_in_a_row[host] += 1
        visit.block(f"not requested, since the host has sent {_TOO_MANY} error or block pages in a row")
