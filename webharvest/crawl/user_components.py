"""What the user's own pipelines, middlewares, extensions and spider need of a run."""

from itertools import takewhile

from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

_SETTINGS = ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS")


def user_components(crawler: Crawler, setting: str) -> list[type]:
    """The classes that a setting such as ITEM_PIPELINES enables. Ours are in the settings that end in _BASE."""
    return [load_object(name) for name, order in crawler.settings.getdict(setting).items() if order is not None]


def user_spider_classes(crawler: Crawler) -> list[type]:
    """The spider's class and its bases, up to the generated one."""
    return list(takewhile(lambda cls: "generated_from" not in vars(cls), crawler.spidercls.__mro__))


def user_classes(crawler: Crawler) -> list[type]:
    """The user's components, and the spider's class if it is the user's."""
    components = [cls for setting in _SETTINGS for cls in user_components(crawler, setting)]
    return components + user_spider_classes(crawler)[:1]


def why_one_process(crawler: Crawler, *, by_script: bool = True) -> str | None:
    """Why the user's code keeps the run from starting further processes unasked, if it does.

    A component may write one file or count items, unless it says `needs_one_process = False`. A script that runs the
    crawler itself may have connected to its signals; that counts only with `by_script`.
    """
    if by_script and not crawler.settings.getbool("WEBHARVEST_STARTED_BY_COMMAND"):
        return "a script runs the crawler"
    needy = next((cls for cls in user_classes(crawler) if getattr(cls, "needs_one_process", True)), None)
    return f"{getattr(needy, '__name__', needy)} does not say needs_one_process = False" if needy else None


def needs_unchanged_pages(pipeline: type) -> bool:
    """Whether pages must be fetched whole for this pipeline: a page that answers 304 gives no items."""
    return getattr(pipeline, "needs_unchanged_pages", True)
