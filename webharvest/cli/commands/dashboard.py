"""`scrapy dashboard`: a local web page over all the harvests in the working folder."""

import argparse

from webharvest.cli import serving
from webharvest.errors import ArgumentError


class Command(serving.ServerCommand):
    usage = "[options] [<spider>...]"
    summary = "See the harvests' health, tables, changes and kept pages in the browser"
    details = "With names of spiders it shows only their harvests, and out and store mean what they do for crawl."

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.ui.dashboard.harvests import Harvests
        from webharvest.ui.dashboard.server import serving

        assert self.settings is not None
        if opts.spargs and not args:
            raise ArgumentError("-a describes a spider's harvest; give the name of the spider too")
        if "out" in opts.spargs and len(args) > 1:
            raise ArgumentError("several spiders cannot share one folder; leave out -a out=, or name one spider")
        harvests = Harvests(self.home, dict.fromkeys(args, opts.spargs))
        self.serve(serving(harvests, self.settings, opts.port), opts)
