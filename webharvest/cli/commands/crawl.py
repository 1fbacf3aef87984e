"""`scrapy crawl`, with errors as one line and an exit status that tells the truth."""

import argparse

from scrapy import Spider
from scrapy.commands import crawl

from webharvest.crawl.launch import fork_spares, prepare, run_crawl


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        prepare(self.settings)
        if len(args) == 1:
            fork_spares(self.settings, args[0], opts.spargs)

    def _run_crawler(self, spidercls: type[Spider] | str, opts: argparse.Namespace) -> None:
        assert self.crawler_process is not None
        self.exitcode = run_crawl(self.crawler_process, spidercls, opts.spargs)
