"""Prepares a crawl whose seeds are WARC files."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from scrapy.settings import BaseSettings

from webharvest.download.warc import INDEX_NAME
from webharvest.errors import ArgumentError, StoreError
from webharvest.seeds import Seeds
from webharvest.seeds.warc import WarcIndex
from webharvest.template.model import Template

_HANDLER = "webharvest.download.warc.WarcHandler"
_SETTINGS = {
    "DOWNLOAD_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "AUTOTHROTTLE_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
}
# All other middlewares serve the network: they log in, wait, try again, or start a browser.
_MIDDLEWARES = ("SiteSettingsMiddleware", "RedirectMiddleware", "DownloaderStats")


def pages_in_archives(seeds: Seeds, template: Template, out: Path, settings: BaseSettings) -> Seeds:
    """Indexes the archives, has `settings` answer every request from them, and returns their pages as seeds.

    A template that follows links to named pages starts where the archive's crawl did, as it would on the web.
    """
    navigates = any(rule.page for page in template.pages.values() for rule in page.follows if not rule.bare)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with closing(WarcIndex(out / INDEX_NAME)) as index:
            index.update(seeds.archives)
            urls = tuple(index.pages(only_starts=navigates)) or tuple(index.pages(only_starts=False))
            problems = (*seeds.problems, *index.problems())
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"cannot index {seeds.archives[0]} in {out}: {error}") from None
    if not urls:
        cause = f" ({problems[0].reason})" if problems else ""
        raise ArgumentError(f"seeds: {seeds.archives[0]} holds no HTML page from the web{cause}")
    settings.setdict(_SETTINGS, priority="cmdline")
    settings["DOWNLOAD_HANDLERS"].update({"http": _HANDLER, "https": _HANDLER}, priority="cmdline")
    middlewares = settings["DOWNLOADER_MIDDLEWARES_BASE"]
    for name in [name for name in middlewares if not name.endswith(_MIDDLEWARES)]:
        del middlewares[name]
    return replace(seeds, urls=urls, problems=problems)
