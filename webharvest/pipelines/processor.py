"""The ITEM_PROCESSOR: Scrapy's pipeline manager, with less work for each item."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from scrapy.pipelines import ItemPipelineManager
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.deprecate import argument_is_required


class ItemProcessor(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        """Returns the item as the last pipeline leaves it. Only a pipeline that returns something else is awaited."""
        for step in self._steps:
            if (result := step(item)) is not item:
                item = await ensure_awaitable(result)
        return item

    @cached_property
    def _steps(self) -> list[Callable[[Any], Any]]:
        spider = self.crawler and self.crawler.spider
        methods = filter(None, self.methods["process_item"])
        return [partial(each, spider=spider) if argument_is_required(each, "spider") else each for each in methods]
