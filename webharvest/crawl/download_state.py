"""What the download handlers and downloader middlewares of one process share."""

from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler

from webharvest.crawl.checks import check_settings
from webharvest.crawl.sites import Sites
from webharvest.crawl.throttle import Throttle
from webharvest.download.guard import Guard


class DownloadState:
    """Enough to fetch single pages. A crawl has the subclass CrawlState, which adds the store."""

    def __init__(self, crawler: Crawler, sites: Sites, spool: Path) -> None:
        # By now the template's own <setting> elements are among the settings.
        check_settings(crawler.settings)
        self.crawler = crawler
        self.sites = sites
        # The folder where large downloads are written while they arrive.
        self.spool = spool
        self.guard = Guard(sites.origins, crawler.settings.getlist("WEBHARVEST_PRIVATE_HOSTS"))
        self.throttle = Throttle(crawler, sites)
        # Whether a host that used to answer has gone, and no other has answered since.
        self.network_lost = False
        # The descriptor of the file through which this machine's workers share their cookies, if they can.
        self.cookie_file: int | None = None

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """Returns the crawler's state, which its spider makes before Scrapy builds any other component."""
        state = getattr(crawler.spider, "crawl_state", None)
        if not isinstance(state, cls):
            raise TypeError(f"the spider {crawler.spidercls.name} is not generated from a template")
        return state
