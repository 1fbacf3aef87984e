"""The pages that are open in the workbench."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from scrapy.settings import Settings

from webharvest.crawl.fetch import fetch
from webharvest.crawl.kept import is_kept_address, kept_url
from webharvest.crawl.options import home_of
from webharvest.errors import ArgumentError, HarvestError
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import text_of, tidy
from webharvest.learning.examples import load_example, page_of
from webharvest.seeds import Seeds, seeds_from
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import Example
from webharvest.ui.access import new_secret
from webharvest.ui.workbench.assets import Asset, Assets
from webharvest.ui.workbench.outline import Outline
from webharvest.web.urls import FETCHABLE, origin_of, path_of, resolve

SAMPLE = "sample:"

# Enough for a few tabs. Going back fetches a page again.
_KEPT_PAGES = 8
_SHELL_TEXT = 150


@dataclass(frozen=True)
class OpenPage:
    """A fetched or saved page, with what is needed to show it."""

    # Whoever knows it may see the page's sanitized copy and its assets, and nothing else.
    key: str
    # As the address bar shows it.
    address: str
    # As a template names it: before redirects, and without a password.
    seed: str
    document: Document
    outline: Outline
    assets: Assets
    # Whether its assets may come from the web.
    online: bool
    # What in the template decided how it was read, if it was fetched.
    fetched_with: tuple[Any, ...] | None
    # The name of the <page> with which it was opened.
    page_rule: str | None = None

    @cached_property
    def is_shell(self) -> bool:
        """Whether the page has scripts and almost no text."""
        return bool(self.document.select("script[src]")) and len(tidy(text_of(self.document.tree))) < _SHELL_TEXT

    @property
    def lacks_assets(self) -> bool:
        """Whether the page is offline, and refers to styles or images on the web."""
        if self.online:
            return False
        named = (each.attr("href") or each.attr("src") for each in self.document.select("img, link[rel~=stylesheet]"))
        return any((self.document.resolve(each) or "").startswith("http") for each in named if each)

    async def asset(self, url: str) -> Asset:
        if resolve(url) != url or not url.startswith(FETCHABLE if self.online else "file:"):
            raise HarvestError("this page may not load that address")
        # As browsers do; some image servers refuse a request without it.
        referer = f"{origin_of(self.document.url)}/" if self.document.url.startswith("http") else ""
        return await self.assets.get(url, referer)


def fetch_options(template: Template, page: PageRule) -> tuple[Any, ...]:
    """The parts of a template that affect how a page is fetched and decoded."""
    tuning = template.tuning
    return template.encoding, page.render, template.login and template.login.url, tuning.user_agent, [*tuning.headers]


def address_of(example: Example) -> str:
    """What the address bar shows for an example's sample."""
    return SAMPLE + "/".join(PurePath(str(example.file)).parts[-2:])


class Pages:
    """The most recently opened pages, by key."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[str, OpenPage] = {}

    def __getitem__(self, key: str) -> OpenPage:
        if key not in self._open:
            raise HarvestError("this page is no longer open; fetch it again")
        return self._open[key]

    def latest(self) -> list[OpenPage]:
        """The open pages, the newest first."""
        return list(reversed(self._open.values()))

    async def open(
        self, address: str, template: Template, wanted: PageRule | None, *, insist: bool, online: bool
    ) -> tuple[OpenPage, PageRule]:
        """The page at a URL, path or `address_of` an example, and the <page> that reads it.

        That is `wanted`, unless the address asks for another and the caller does not `insist`.
        """
        example = next((each for each in template.examples if address_of(each) == address), None)
        is_kept = is_kept_address(address)
        seeds = self._origin_of(example) if example else self._seeds_of(kept_url(address) if is_kept else address)
        seed = seeds.urls[0]
        by_url = page_of(template, example) if example else template.page_for(seed)
        if by_url and (wanted is None or (not insist and (by_url.url or example))):
            wanted = by_url
        rule = wanted or next(iter(template.pages.values()))
        if example:
            document = load_example(template, example)
        else:
            alone = replace(template, pages={rule.name: replace(rule, url=None)})
            [document] = await asyncio.to_thread(fetch, [address], alone, self._settings)
            if not is_kept:
                address = str(path_of(seed)) if seed.startswith("file:") else _readable(document.url)
        page = OpenPage(
            new_secret(),
            address,
            seed,
            document,
            await asyncio.to_thread(Outline, document),
            Assets(seeds, template, self._settings),
            online=online or not (example or is_kept or seed.startswith("file:")),
            fetched_with=None if example or is_kept else fetch_options(template, rule),
            page_rule=rule.name,
        )
        self._open[page.key] = page
        if len(self._open) > _KEPT_PAGES:
            await self._open.pop(next(iter(self._open))).assets.close()
        return page, rule

    async def aclose(self) -> None:
        await asyncio.gather(*(page.assets.close() for page in self._open.values()))

    def _origin_of(self, example: Example) -> Seeds:
        """The sample of a saved page has that page's styles and images, while the page is there."""
        with suppress(ArgumentError):
            return replace(self._seeds_of(example.url), urls=(example.url,))
        return Seeds((example.url,))

    def _seeds_of(self, address: str) -> Seeds:
        try:
            seeds = seeds_from([address], home_of(self._settings))
        except ArgumentError as error:
            raise ArgumentError(str(error).removeprefix("seeds: ")) from None
        if len(seeds.urls) > 1:
            raise ArgumentError(f'"{address}" names {len(seeds.urls):,} pages; open one of them')
        return seeds


def _readable(url: str) -> str:
    """With the path's Chinese or Japanese spelled out, where typing that gives the same URL."""
    plain = unquote(url)
    return plain if plain.isprintable() and resolve(plain) == url else url
