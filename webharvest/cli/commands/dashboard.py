"""`scrapy dashboard`: a local web page over all the harvests in the working folder."""

import argparse

from webharvest.cli import serving
from webharvest.errors import ArgumentError


class Command(serving.ServerCommand):
    usage = "[options] [<spider>...]"
    summary = "See the harvests' health, tables, changes and kept pages in the browser"
    details = "With a spider's name it shows only that harvest, and out and store mean what they do for crawl."

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.ui.dashboard.harvests import Harvests
        from webharvest.ui.dashboard.server import serving

        assert self.settings is not None
        if opts.spargs and len(args) != 1:
            raise ArgumentError("-a describes one harvest; give the name of its spider too, and no other")
        harvests = Harvests(self.home, dict.fromkeys(args, opts.spargs))
        self.serve(serving(harvests, self.settings, opts.port), opts)
