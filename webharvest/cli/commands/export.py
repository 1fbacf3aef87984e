"""`scrapy export`: the stored results in any format or database."""

import argparse
from contextlib import closing

from webharvest.cli import command


class Command(command.SpiderCommand):
    summary = "Write a spider's stored results, without crawling"
    details = "The arguments out, format, db, store and documents mean what they do for crawl."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--history", action="store_true", help="also write every version of each record")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.export.outputs import check_outputs, export

        options, store = self.open_store(args, opts)
        outputs = (options.out, options.formats, options.db, self.home)
        with closing(store):
            check_outputs(*outputs)
            rows = export(store, *outputs, history=opts.history, documents=options.documents)
        counts = ", ".join(f"{count:,} {table}" for table, count in rows.items())
        print(f"Exported {counts} to {options.out}{' and the database' if options.db else ''}")
