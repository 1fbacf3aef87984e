"""Collapses, removes or keeps the white space of every item, as the `whitespace` argument says."""

from typing import Any

from itemadapter import ItemAdapter

from webharvest.crawl.visit import current
from webharvest.extraction.page.text import tidy, tidy_record, tidy_value
from webharvest.items import File, Page, Record


class WhitespacePipeline:
    def process_item(self, item: Any) -> Any:
        visit = current.get()
        mode = visit.site.options.whitespace if visit else "collapse"
        if isinstance(item, Record):
            tidy_record(item, mode)
        elif isinstance(item, Page):
            item.title = tidy(item.title, mode)
            for link in item.links:
                link["text"] = tidy(link["text"], mode)
            for image in item.images:
                image["alt"] = tidy(image["alt"], mode)
                image["parent_text"] = tidy(image["parent_text"], mode)
                image["caption"] = tidy(image["caption"], mode)
        elif not isinstance(item, File):
            adapter = ItemAdapter(item)
            for name, value in adapter.items():
                if (tidied := tidy_value(value, mode)) != value:
                    adapter[name] = tidied
        return item
