"""Pages that do not exist, and the other pages that sites send in their place. A gap must not end its list."""

from webharvest.crawl.links import with_key
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit
from webharvest.extraction.follow.paging import has_no_end, names_first_page, requests_behind_gap
from webharvest.extraction.result import Extraction
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import Result
from webharvest.store.schema import key_of
from webharvest.web.url_families import falls_back_to_front_page, numbers_of

REST_UNREAD = "; any later pages of this list were not read"


def record_missing(state: CrawlState, visit: Visit, reason: str, *, by_status: bool = False) -> None:
    """A page of a list counts as one without rows, so that a counter goes on and a cut list raises an alarm."""
    spec, page, fingerprint = visit.spec, visit.page, visit.first.fingerprint
    visit.fail(reason, Result.GONE)
    visit.is_missing = True
    if not (page and visit.is_further_page):
        return
    onward = requests_behind_gap(visit.url, visit.site.template, page, spec.state)
    is_end = has_no_end(page, spec.state) and bool(onward or spec.state.empty)
    if not (onward or is_end):
        reason = visit.outcome.error = reason + REST_UNREAD
        if not visit.lease.known:
            return
    outcome = visit.outcome
    outcome.result, outcome.error, outcome.fingerprint = Result.FETCHED, None, fingerprint
    # Every counter without an end runs into missing pages. If it does so at once, its URL may be wrong.
    if not is_end or (by_status and spec.state.pages == 1 and not spec.state.empty):
        visit.report(reason)
    visit.outlinks.requests = [with_key(visit.site, each) for each in onward]
    for entry in state.links.from_stored(visit, visit.outlinks):
        state.links.add(visit, entry)


def check_front_page(state: CrawlState, visit: Visit) -> None:
    """Does not let a site's front page pass for the page that has redirected to it."""
    first, page = visit.first, visit.page
    is_same_kind = page and page.has_locators and visit.outcome.rule == first.rule
    if not (page and is_same_kind and falls_back_to_front_page(first.entry.url, visit.url)):
        return
    reason = f"redirects to the site's front page, {visit.url}"
    accept_id = f"page-{key_of(visit.url).hex()[:10]}"
    had_results = first.known and not any(spec.redirected for spec in Outlinks.unpack(first.known.outlinks).requests)
    if visit.is_further_page or (accept_id in state.accepted and not visit.is_seed):
        record_missing(state, visit, reason)
    elif visit.is_seed and (page.leaf or had_results):
        visit.fail(f"{reason}; if the page has moved, correct the seed")
    elif page.leaf or had_results:
        visit.fail(f"{reason}; if such pages are really gone, run once with -s WEBHARVEST_ACCEPT={accept_id}")
    else:
        visit.report(f"{reason}, which was read in its place", first.entry.url)


def check_copy(state: CrawlState, visit: Visit, found: Extraction) -> None:
    """A further page of a list is missing if the site sends an earlier one in its place."""
    if not (found.repeats and visit.is_further_page):
        return
    entry, before = visit.first.entry, visit.spec.state
    onward = [spec for spec in found.requests if spec.paging]
    # A pager's link to the first page may have another address than the seed.
    lost_numbers = set(numbers_of(entry.url)) - set(numbers_of(visit.url)) - {0, 1}
    if visit.outcome is not visit.first:
        is_first = not lost_numbers and [spec.url for spec in onward] != [entry.url]
        is_first = names_first_page(before.counters) if before.counters else is_first
        # Past the end of a list, many sites lead back to its last page.
        if not (is_first or (visit.url == entry.source and before.pages > 1)):
            record_missing(state, visit, f"redirects to an earlier page of its list, {visit.url}")
    elif found.repeats_first and not before.counters and [0, *numbers_of(entry.url)][-1] > 1:
        leads_back = len(onward) == 1 and before.pages > 1 and numbers_of(onward[0].url) < numbers_of(entry.url)
        if leads_back or not onward:
            record_missing(state, visit, "the site sent the first page of the list in its place")
