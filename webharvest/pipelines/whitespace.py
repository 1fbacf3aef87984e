"""Applies the `whitespace` argument."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import current
from webharvest.extraction.page.text import Whitespace, tidy
from webharvest.items import File, Page, Record


class WhitespacePipeline:
    def __init__(self, usual: Whitespace) -> None:
        self._usual = usual

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlState.of(crawler).options.whitespace)

    def process_item(self, item: Any) -> Any:
        visit = current.get()
        mode = visit.site.options.whitespace if visit else self._usual
        if isinstance(item, Page):
            _tidy_page(item, mode)
        # A template's record was tidied before its types were converted, and its HTML and Markdown must stay.
        elif not isinstance(item, Record | File):
            adapter = ItemAdapter(item)
            for name, value in adapter.items():
                if (tidied := _tidied(value, mode)) != value:
                    adapter[name] = tidied
        return item


def _tidy_page(page: Page, mode: Whitespace) -> None:
    page.title = tidy(page.title, mode)
    for link in page.links:
        link["text"] = tidy(link["text"], mode)
    for image in page.images:
        image["alt"] = tidy(image["alt"], mode)
        image["parent_text"] = tidy(image["parent_text"], mode)
        image["caption"] = tidy(image["caption"], mode)


def _tidied(value: object, mode: Whitespace) -> object:
    if isinstance(value, str):
        return tidy(value, mode)
    return [_tidied(part, mode) for part in value] if isinstance(value, list) else value
