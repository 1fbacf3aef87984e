"""Pages that do not exist. Such a page is removed, but a gap must not end its list."""

from webharvest.crawl.links import with_key
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit
from webharvest.extraction.follow.paging import has_no_end, requests_behind_gap
from webharvest.store.frontier.outcome import Result

REST_UNREAD = "; any later pages of this list were not read"


def record_missing(state: CrawlState, visit: Visit, reason: str) -> None:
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
        if not any(each.paging for each in visit.stored_outlinks().requests):
            return
    outcome = visit.outcome
    outcome.result, outcome.error, outcome.fingerprint = Result.FETCHED, None, fingerprint
    # Every counter without an end runs into missing pages. If it does so at once, its URL may be wrong.
    if not is_end or (spec.state.pages == 1 and not spec.state.empty):
        visit.report(reason)
    visit.outlinks.requests = [with_key(visit.site, each) for each in onward]
    for entry in state.links.from_stored(visit, visit.outlinks):
        state.links.add(visit, entry)
