"""A further process of a run: `python -m webharvest.assist`, started by the Workers extension."""

from scrapy.crawler import AsyncCrawlerProcess

from webharvest import child
from webharvest.launch import prepare, run_crawl

if __name__ == "__main__":
    order, settings = child.take_order()
    settings.setdict({"WEBHARVEST_ASSIST": True, "LOG_FILE_APPEND": True}, priority="cmdline")
    settings["FEEDS"].clear()
    prepare(settings)
    raise SystemExit(run_crawl(AsyncCrawlerProcess(settings), order["spider"], order["arguments"]))
