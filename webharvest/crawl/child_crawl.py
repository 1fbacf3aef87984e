"""A crawl in a process of its own: a further worker of a run, a round of `scrapy watch`, or `webharvest.run`."""

from scrapy.crawler import AsyncCrawlerProcess

from webharvest.crawl import child
from webharvest.crawl.launch import fork_spares, prepare, run_crawl

if __name__ == "__main__":
    job, settings = child.read_job()
    if "parent" in job:
        settings.setdict({"WEBHARVEST_PARENT": job["parent"], "LOG_FILE_APPEND": True}, priority="cmdline")
        settings["FEEDS"].clear()
    prepare(settings)
    if "parent" not in job:
        fork_spares(settings, job["spider"], job["arguments"])
    raise SystemExit(run_crawl(AsyncCrawlerProcess(settings), job["spider"], job["arguments"]))
