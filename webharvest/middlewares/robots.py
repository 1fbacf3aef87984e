"""Obeys robots.txt (RFC 9309), including Crawl-delay."""

import asyncio
from dataclasses import dataclass
from time import monotonic

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.utils.misc import build_from_crawler, load_object

from webharvest.crawl.scope import authority_of
from webharvest.download.body import header
from webharvest.download.errors import DiskError, HostGoneError, RefusedError, RobotsUnavailableError
from webharvest.download.meta import FIRST_BYTES, SITE
from webharvest.middlewares.base import Middleware
from webharvest.middlewares.proxies import own_proxy
from webharvest.web.charsets import encoding_named
from webharvest.web.robots import PARSED_BYTES, comparable, product_token, rules_for
from webharvest.web.urls import origin_of

# The RFC says that a file should not be kept for more than a day.
_KEPT_SECONDS = 24 * 3600
_MOST_KEPT = 10_000


@dataclass(frozen=True, slots=True)
class _Rules:
    parser: RobotParser | None
    expires_at: float
    # Why nothing is fetched from the origin, whatever the parser says.
    refusal: str | None = None


class RobotsMiddleware(Middleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._rules: dict[str, _Rules] = {}
        self._reading: dict[str, asyncio.Task[_Rules]] = {}
        self._agent = crawler.settings["ROBOTSTXT_USER_AGENT"]

    async def process_request(self, request: Request) -> None:
        meta, url = request.meta, request.url
        if meta.get("dont_obey_robotstxt") or not url.startswith("http"):
            return
        settings = meta[SITE].settings
        if not settings.obey_robots:
            return
        origin, agent = origin_of(url), product_token(self._agent or settings.user_agent)
        rules = self._rules.get(origin)
        if rules is None or rules.expires_at < monotonic():
            if origin not in self._reading:
                self._reading[origin] = asyncio.create_task(self._read(request, origin, agent))
                self._reading[origin].add_done_callback(lambda _: self._reading.pop(origin))
            rules = await asyncio.shield(self._reading[origin])
        if rules.refusal:
            raise RefusedError(rules.refusal)
        if rules.parser and not rules.parser.allowed(comparable(url), agent):
            self.crawler.stats.inc_value("robotstxt/forbidden")
            raise RefusedError("forbidden by robots.txt")

    async def _read(self, page_request: Request, origin: str, agent: str) -> _Rules:
        """Raises a failure in the request that asked, so that the usual retries and backoff apply."""
        meta = {
            SITE: page_request.meta[SITE],
            "dont_obey_robotstxt": True,
            "dont_retry": True,
            "is_robotstxt_request": True,
            FIRST_BYTES: PARSED_BYTES,
            "bindaddress": page_request.meta.get("bindaddress"),
            **own_proxy(page_request.meta),
        }
        request = Request(f"{origin}/robots.txt", NO_CALLBACK, meta=meta, dont_filter=True)
        parser = None
        try:
            response = await self.crawler.engine.download_async(request)
        except (HostGoneError, DiskError):
            raise
        except IgnoreRequest:
            # Redirected in a loop or to a refused address, which counts as having none.
            pass
        else:
            if response.status >= 500 or response.status == 429:
                raise RobotsUnavailableError(f"robots.txt answers HTTP {response.status}, which disallows the host")
            if response.status < 300:
                cls = load_object(self.crawler.settings["ROBOTSTXT_PARSER"])
                label = (header(response, b"Content-Type") or "").partition("charset=")[2].strip('" ')
                labels = (page_request.meta[SITE].template.encoding or "", label)
                # Only rules that are not valid UTF-8 need an encoding.
                legacy = next((name for name in map(encoding_named, labels) if name and name != "UTF-8"), None)
                parser = build_from_crawler(cls, self.crawler, rules_for(response.body, agent, legacy))
                await self.crawler.signals.send_catch_log_async(
                    signals.robots_parsed, robotparser=parser, request=page_request, response=response
                )
        host, delay = authority_of(request.url), parser and parser.crawl_delay(agent)
        refusal = None
        if delay and delay > self.crawler.settings.getfloat("WEBHARVEST_MAX_PAUSE"):
            refusal = f"robots.txt asks for {delay:g} seconds between requests, over WEBHARVEST_MAX_PAUSE"
        elif delay:
            self.state.throttle.slow_down(host, delay)
        self.state.throttle[host].delay_known = True
        if len(self._rules) >= _MOST_KEPT:
            del self._rules[next(iter(self._rules))]
        rules = self._rules[origin] = _Rules(parser, monotonic() + _KEPT_SECONDS, refusal)
        return rules
