"""A spider that downloads as its templates say."""

from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings

from webharvest.crawl.download_state import DownloadState
from webharvest.crawl.sites import Sites


def add_components(settings: BaseSettings, name: str) -> None:
    """Adds the components that the setting `name` lists to Scrapy's own."""
    for setting, components in settings.getdict(name).items():
        base: dict[str, Any] = {**settings.getdict(f"{setting}_BASE"), **components}
        settings.set(f"{setting}_BASE", {k: v for k, v in base.items() if v is not None}, priority="spider")


class PoliteSpider(Spider):
    """Subclasses set `crawl_state` in `from_crawler`, for the download handlers and middlewares."""

    crawl_state: DownloadState

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_components(settings, "WEBHARVEST_DOWNLOAD_COMPONENTS")

    def use(self, sites: Sites, spool: Path) -> None:
        self.crawl_state = DownloadState(self.crawler, sites, spool)
