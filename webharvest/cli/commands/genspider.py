"""Scrapy's `genspider`, which needs a place for the user's own code."""

import argparse

from scrapy.commands import genspider
from scrapy.exceptions import UsageError


class Command(genspider.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        if args and not self.settings["NEWSPIDER_MODULE"]:
            raise UsageError("this folder has no place for spiders; run `webharvest init .` first", print_help=False)
        super().run(args, opts)
