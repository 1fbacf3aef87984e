"""Says what a failed request means for its visit."""

import asyncio
from http import HTTPStatus

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.internet.defer import CancelledError

from webharvest.crawl.missing_pages import REST_UNREAD, record_missing
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit
from webharvest.download.body import header
from webharvest.download.errors import DiskError, LoginError, RefusedError, SessionEndedError, is_unreachable
from webharvest.download.meta import FILE, PART
from webharvest.store.frontier.outcome import Result
from webharvest.web.session_ids import without_session_id
from webharvest.web.urls import resolve

_BLOCKING = (401, 403, 407, 429, 451)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def reason_for(error: BaseException | None) -> str:
    """The error as one line for errors.tsv."""
    if isinstance(error, HttpError):
        status = error.response.status
        location = header(error.response, b"Location") if 300 <= status < 400 else None
        elsewhere = location and not (resolve(location, error.response.url) or "").startswith("http")
        unfollowed = ", to an address that is not http or https" if elsewhere else ""
        return f"HTTP {status} {_PHRASES.get(status, '')}".strip() + unfollowed
    text = str(error).partition("\n")[0]
    if text == "max redirections reached":
        return "too many redirects"
    ours = type(error).__module__.startswith(("scrapy.", "webharvest."))
    return text if ours and text else f"{type(error).__name__}: {text}".removesuffix(": ")


def record_failure(
    state: CrawlState, visit: Visit, request: Request, error: BaseException | None, *, stopping: bool
) -> None:
    """Fails the visit, or abandons it to be tried again if the cause lies in this process."""
    url = without_session_id(request.url)
    if isinstance(error, DiskError | LoginError):
        visit.abandoned = True
        state.abort(str(error))
    elif stopping and isinstance(error, DownloadCancelledError | CancelledError | asyncio.CancelledError):
        visit.abandoned = True
    elif PART in request.meta:
        result = Result.UNREACHABLE if is_unreachable(error) else Result.FAILED
        visit.fail(f"the next part, {url}, failed: {reason_for(error)}", result)
        visit.outcome.blocked = _blocked(error)
    elif FILE not in request.meta:
        visit.report(reason_for(error), url)
    else:
        reason = reason_for(error) + (f" (redirected to {url[:300]})" if url != visit.lease.entry.url else "")
        if isinstance(error, HttpError) and error.response.status in (404, 410):
            if not visit.lease.entry.file:
                state.keep(visit, error.response)
            record_missing(state, visit, reason, by_status=True)
            return
        # A known page's stored links are followed.
        reason += REST_UNREAD if visit.is_further_page and not visit.lease.known else ""
        visit.fail(reason, Result.UNREACHABLE if is_unreachable(error) else Result.FAILED)
        visit.outcome.blocked = _blocked(error)


def _blocked(error: BaseException | None) -> int:
    """The value for the column `visits.blocked`. Healthy sites forbid pages to robots, so that raises no alarm."""
    if isinstance(error, RefusedError) and str(error) == "forbidden by robots.txt":
        return -1
    is_refused = isinstance(error, HttpError) and error.response.status in _BLOCKING
    return int(is_refused or isinstance(error, SessionEndedError))
