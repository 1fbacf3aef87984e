"""`crawl` as Scrapyd runs it."""

import argparse
import logging
import math

from scrapy.utils.misc import load_object

from webharvest.cli.commands import crawl
from webharvest.deployment.job_status import JobStatus


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        try:
            super().run(args, opts)
        except Exception as error:
            # It would go to Scrapyd's own log, and leave the job's empty.
            logging.getLogger(__name__).exception("the job crashed: %r", error)
            self.exitcode = 1
        if log := self.settings["LOG_FILE"]:
            result = JobStatus(self.exitcode, self._due_in(args[0], opts.spargs))
            # Not through logging, which LOG_LEVEL could silence.
            with open(log, "a", encoding="utf-8") as file:
                print(result, file=file)

    def _due_in(self, spider: str, arguments: dict[str, str]) -> int | None:
        from webharvest.crawl.options import Options, home_of
        from webharvest.crawl.watch import BAD_ARGUMENTS, LocalRunner

        assert self.settings is not None
        if self.exitcode == BAD_ARGUMENTS:
            return None
        place = {name: arguments.get(name) for name in ("out", "store")}
        runner = LocalRunner({spider: Options.parse(spider, place, home_of(self.settings))}, {}, self.settings)
        now = load_object(self.settings["WEBHARVEST_CLOCK"])()
        wanted = runner.next_round(spider, now)
        return None if wanted is None else math.ceil(wanted - now)
