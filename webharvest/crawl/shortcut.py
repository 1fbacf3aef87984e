"""The short way from a page to its items, for a crawl with no audience."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.http import Response, TextResponse
from twisted.python.failure import Failure

from webharvest.crawl.failures import reason_for
from webharvest.download.errors import RefusedError
from webharvest.download.local import read_file
from webharvest.download.meta import FILE, RENDER

if TYPE_CHECKING:
    from webharvest.spiders.base import TemplateSpider

logger = logging.getLogger(__name__)


class Shortcut:
    """Skips the spider middlewares and the scraper's tasks, and for a saved page the downloader too.

    Files and failures always take Scrapy's way. Every component must have been built.
    """

    def __init__(self, spider: "TemplateSpider") -> None:
        self._spider = spider
        self._engine = spider.crawler.engine
        scraper = self._engine.scraper
        self._long_way: Callable[[Response | Failure, Request], Any] = scraper.enqueue_scrape
        if not spider.crawl_state.audience.sees_output:
            scraper.enqueue_scrape = self._scrape  # type: ignore[method-assign]

    def read_saved(self, request: Request) -> bool:
        """Reads a saved page here and now. False leaves the request to the engine."""
        if self._spider.crawl_state.audience or request.meta.get(FILE) == "only" or request.meta.get(RENDER):
            return False
        try:
            response = read_file(request, self._spider.crawl_state.sites)
        except RefusedError:
            return False
        response.request = request
        return self._read(response, request)

    def _scrape(self, result: Response | Failure, request: Request) -> Any:
        if isinstance(result, Response) and result.request is request and self._read(result, request):
            return None
        return self._long_way(result, request)

    def _read(self, response: Response, request: Request) -> bool:
        is_page = isinstance(response, TextResponse) and 200 <= response.status < 300
        if not (is_page or response.status == 304) or request.meta.get(FILE) in ("only", None):
            return False
        visit = self._spider.requests.answer(request)
        assert visit is not None
        try:
            further = list(self._spider.receive(response) or ())
        except Exception as error:
            logger.exception("Error reading %s", request.url)
            visit.faults.append(f"the spider raised {reason_for(error)}")
            return True
        for part in further:
            part.parent_id = request.id
            self._engine.crawl(part)
        return True
