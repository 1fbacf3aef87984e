"""`scrapy reextract`: applies today's template to the kept pages."""

import argparse

from webharvest.cli import command


class Command(command.SpiderCommand):
    summary = "Apply today's template to the kept pages, and rewrite the results and their history"
    details = "It sends no request. The arguments out, store, template, format and db mean what they do for crawl."
    default_settings = command.QUIET

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--dry-run", action="store_true", help="only say what would differ")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from contextlib import closing

        from webharvest.cli.reextract import reextract

        assert self.settings is not None
        options, store = self.open_store(args, opts)
        with closing(store):
            self.exitcode = reextract(args[0], store, options, opts.spargs, self.settings, dry_run=opts.dry_run)
