"""Makes a spider of each template."""

from functools import cache
from typing import TYPE_CHECKING

from scrapy import Spider
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader

if TYPE_CHECKING:
    from webharvest.spiders.base import TemplateSpider


@cache
def generated(name: str) -> "type[TemplateSpider]":
    """The spider of templates/NAME.xml. The template is read when a crawl starts, so a broken one stops no other."""
    from webharvest.spiders.base import TemplateSpider

    return type(f"{name.title()}Spider", (TemplateSpider,), {"name": name, "generated_from": name})


class TemplateSpiderLoader(SpiderLoader):
    """A Python spider takes the place of the template that has its name."""

    def __init__(self, settings: BaseSettings) -> None:
        from webharvest.crawl.options import home_of
        from webharvest.template.library import Library

        super().__init__(settings)
        self._templates = Library(home_of(settings)).names()

    def load(self, spider_name: str) -> type[Spider]:
        if spider_name in self._templates and spider_name not in super().list():
            return generated(spider_name)
        return super().load(spider_name)

    def list(self) -> list[str]:
        return sorted({*super().list(), *self._templates})
