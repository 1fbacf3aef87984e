"""`scrapy watch`: harvests what is due, again and again."""

import argparse

from scrapy.exceptions import UsageError
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.misc import load_object

from webharvest.cli import command
from webharvest.errors import ArgumentError


class Command(command.SpiderCommand):
    usage = "[options] <spider>..."
    summary = "Keep harvests up to date, fetching each page when it is due"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--rounds", type=int, metavar="N", help="stop after N rounds of each spider")
        parser.add_argument("--scrapyd", metavar="TARGET", help="run the rounds as jobs there; see deploy for TARGET")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.crawl.watch import LocalRunner, Runner, watch

        assert self.settings is not None
        if not args:
            raise UsageError
        if opts.rounds is not None and opts.rounds < 1:
            raise ArgumentError(f"--rounds {opts.rounds} is no rounds at all; give 1 or more")
        if (visit := opts.spargs.get("visit", "due")) != "due":
            raise ArgumentError(f"visit={visit}: watch fetches only what is due; leave the argument out")
        self._refuse_plain_spiders(args)
        options = {spider: self.options_of(spider, opts.spargs) for spider in args}
        if len({each.out for each in options.values()}) < len(options):
            raise ArgumentError("several spiders cannot share one folder; leave out -a out=, or watch each by itself")
        runner: Runner = LocalRunner(options, opts.spargs, self.settings)
        if opts.scrapyd:
            from webharvest.deployment.rounds import ScrapydRunner
            from webharvest.deployment.scrapyd import Scrapyd

            runner = ScrapydRunner(Scrapyd.at(opts.scrapyd), options, opts.spargs, self.settings)
        self.exitcode = watch(list(options), runner, load_object(self.settings["WEBHARVEST_CLOCK"]), opts.rounds)

    def _refuse_plain_spiders(self, names: list[str]) -> None:
        assert self.settings is not None
        loader = get_spider_loader(self.settings)
        for name in set(names) & set(loader.list()):
            if not hasattr(loader.load(name), "generated_from"):
                raise ArgumentError(f'"{name}" is a plain Scrapy spider, with no store to tell what is due; use cron')
