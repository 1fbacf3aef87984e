"""A spider that downloads as its templates say."""

from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings

from webharvest.crawl.sites import Sites
from webharvest.crawl.throttle import Pacing
from webharvest.download.guard import Guard


def add_components(settings: BaseSettings, name: str) -> None:
    """Adds the components that the setting `name` lists to Scrapy's own."""
    for setting, components in settings.getdict(name).items():
        base: dict[str, Any] = {**settings.getdict(f"{setting}_BASE"), **components}
        settings.set(f"{setting}_BASE", {k: v for k, v in base.items() if v is not None}, priority="spider")


class PoliteSpider(Spider):
    """The download handlers and middlewares share these attributes."""

    sites: Sites
    pacing: Pacing
    guard: Guard
    # Where large downloads are written while they arrive.
    spool: Path
    # Whether a host that used to answer has gone, and no other has answered since.
    network_lost = False

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_components(settings, "WEBHARVEST_DOWNLOAD_COMPONENTS")

    def use(self, sites: Sites, spool: Path) -> None:
        self.sites = sites
        self.spool = spool
        self.guard = Guard(sites.origins, self.settings.getlist("WEBHARVEST_PRIVATE_HOSTS"))
        self.pacing = Pacing(self.crawler, sites)
