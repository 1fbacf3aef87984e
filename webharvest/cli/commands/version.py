"""`scrapy version`, with the version of webharvest above Scrapy's."""

import argparse

from scrapy.commands import version

from webharvest.version import __version__


class Command(version.Command):
    def short_desc(self) -> str:
        return "Print the versions of webharvest and Scrapy"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        print(f"webharvest {__version__}")
        super().run(args, opts)
