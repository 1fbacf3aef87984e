"""Fetches single pages through the crawler's own downloader, for the commands that look at a page."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import AsyncCrawlerRunner, Crawler
from scrapy.http import Response, TextResponse
from scrapy.settings import Settings
from twisted.python.failure import Failure

from webharvest.crawl.failures import reason_for
from webharvest.crawl.kept import is_kept_address, read_kept
from webharvest.crawl.options import home_of
from webharvest.crawl.sites import Sites
from webharvest.download.body import document_of
from webharvest.download.meta import FILE, RENDER
from webharvest.errors import ArgumentError, HarvestError
from webharvest.extraction.page.document import Document
from webharvest.seeds import Seeds, seeds_from
from webharvest.spiders.polite import PoliteSpider
from webharvest.template.library import Library
from webharvest.template.model import Template
from webharvest.web.post_seeds import body_type, split_seed


def fetch(pages: Sequence[str], template: Template | None, settings: Settings) -> list[Document]:
    """The pages at these URLs or paths, with the template's tuning, login and encoding, or else the default one's.

    Raises HarvestError if any fails. It can be called again and again, from any thread that runs no event loop.
    An address that begins with `kept:` names a page that a crawl has kept.
    """
    if any(map(is_kept_address, pages)):
        found = (
            [read_kept(p, template, settings)] if is_kept_address(p) else fetch([p], template, settings) for p in pages
        )
        return list(chain.from_iterable(found))
    seeds = _seeds(pages, settings)
    documents = []
    for url, answer in _download(seeds.urls, seeds, template, settings).items():
        if isinstance(answer, str):
            raise HarvestError(f"{url}: {answer}")
        documents.append(answer)
    return documents


def fetch_links(
    urls: Sequence[str], pages: Sequence[str], settings: Settings, template: Template | None = None
) -> dict[str, Document | str]:
    """For each URL that one of the `pages` links to, its document or the reason why it has none.

    As in a crawl with those pages as its seeds, a link cannot reach a private address or a file that they do not name.
    """
    return _download(urls, _seeds(pages, settings), template, settings)


def _seeds(pages: Sequence[str], settings: Settings) -> Seeds:
    seeds = seeds_from(pages, home_of(settings))
    if seeds.problems:
        raise ArgumentError(seeds.problems[0].reason)
    if seeds.archives:
        raise ArgumentError(f"{seeds.archives[0].name} holds many pages; crawl it, and then name one as kept:URL")
    return seeds


def _download(
    urls: Sequence[str], seeds: Seeds, template: Template | None, settings: Settings
) -> dict[str, Document | str]:
    settings = settings.copy()
    settings.set("TWISTED_REACTOR_ENABLED", False, priority="cmdline")
    answers: dict[str, Document | str] = dict.fromkeys(urls, "the request was dropped")

    async def crawl(spool: Path) -> None:
        arguments = {"template": template or Library(home_of(settings)).get("site"), "seeds": seeds, "spool": spool}
        await AsyncCrawlerRunner(settings).crawl(_Fetcher, answers=answers, **arguments)

    # The browser's proxy needs a selector loop, which is not the default on Windows.
    with tempfile.TemporaryDirectory() as spool, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(crawl(Path(spool)))
    return answers


class _Fetcher(PoliteSpider):
    name = "fetch"
    template: Template
    spool: Path
    seeds: Seeds
    answers: dict[str, Document | str]

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.use(Sites(spider.template, spider.seeds, {}, crawler.settings), spider.spool)
        return spider

    async def start(self) -> AsyncIterator[Request]:
        for url in list(self.answers):
            meta: dict[str, Any] = {FILE: "never", "verbatim_url": True, "seed": url}
            if (page := self.template.page_for(url)) and page.render:
                meta[RENDER] = page.render
            address, body = split_seed(url)
            method, headers = ("GET", {}) if body is None else ("POST", {"Content-Type": body_type(body)})
            yield Request(address, self._keep, method, headers, body, meta=meta, errback=self._note, dont_filter=True)

    def _keep(self, response: Response) -> None:
        is_page = isinstance(response, TextResponse)
        answer = document_of(response, self.template.encoding) if is_page else "is a file, not a page"
        self.answers[response.meta["seed"]] = answer

    def _note(self, failure: Failure) -> None:
        self.answers[failure.request.meta["seed"]] = reason_for(failure.value)  # type: ignore[attr-defined]
