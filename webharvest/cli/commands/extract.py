"""`scrapy extract`: shows what a template takes from one page, and why it finds nothing where it does."""

import argparse
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from webharvest.cli.command import QUIET, SpiderCommand
from webharvest.errors import ArgumentError

if TYPE_CHECKING:
    from webharvest.extraction.page.document import Document
    from webharvest.template.model import Template

_SHOWN_ROWS = 50
# Of records too wide for a line, which are shown one below the other.
_SHOWN_WIDE_RECORDS = 5


class Command(SpiderCommand):
    usage = "[options] NAME_OR_FILE URL_OR_FILE"
    summary = "Show what a template takes from one page"
    default_settings = QUIET

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--page", metavar="NAME", help="the template's page to apply (default: as for a seed)")
        parser.add_argument("--url", help="the address that a saved file came from")
        parser.add_argument("--json", action="store_true", help="print JSON instead of tables")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.extraction.summary import check_page_name, summarize
        from webharvest.store.codec import to_json
        from webharvest.template.library import Library

        if len(args) != 2:
            raise UsageError
        file = self.home / args[1]
        saved = "://" not in args[1] and file.is_file()
        template = Library(self.home, offline=saved, writes=False).find(args[0])
        check_page_name(template, opts.page)
        document = _read(file, opts.url, template) if saved else self._fetch(args[1], template, opts.page)
        summary = summarize(document, template, opts.page, by_url=not saved or bool(opts.url))
        if opts.json:
            sys.stdout.buffer.write(to_json(summary) + b"\n")
        else:
            _show(summary, template)

    def _fetch(self, url: str, template: "Template", page: str | None) -> "Document":
        from dataclasses import replace

        from webharvest.crawl.fetch import fetch

        assert self.settings is not None
        if page:
            template = replace(template, pages={page: replace(template.pages[page], url=None)})
        return fetch([url], template, self.settings)[0]


def _read(file: Path, url: str | None, template: "Template") -> "Document":
    from webharvest.extraction.page.document import Document
    from webharvest.web.urls import file_url, resolve

    if (address := resolve(url or file_url(file.resolve()))) is None:
        raise ArgumentError(f'--url "{url}" is not a whole URL; begin it with https://')
    try:
        return Document(address, file.read_bytes(), encoding=template.encoding, fetched_at=datetime.now(UTC))
    except OSError as error:
        raise ArgumentError(f"{file} cannot be read ({error.strerror}); check its permissions") from None


def _show(summary: dict[str, Any], template: "Template") -> None:
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from webharvest.extraction.records.evaluator import clip
    from webharvest.extraction.records.values import as_text
    from webharvest.values.printable import printable

    # Nothing is wrapped for a pipe, so that a value can be searched for.
    console = Console(highlight=False, width=None if Console().is_terminal else 10_000)

    def cell(value: Any) -> Text:
        return Text(printable(clip(as_text(value), 600)))

    def table(title: str, names: list[str], rows: list[list[Any]], left_out: int = 0) -> None:
        if not rows:
            return
        shown = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for name in names:
            shown.add_column(cell(name), overflow="fold")
        for row in rows[:_SHOWN_ROWS]:
            shown.add_row(*map(cell, row))
        console.print(Text(f"\n{title}", "bold"))
        with console.capture() as captured:
            console.print(shown)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()))
        if left_out := left_out + len(rows[_SHOWN_ROWS:]):
            print(f" and {left_out} more; --json lists all")

    def records_table(name: str, names: list[str], records: list[dict[str, Any]]) -> None:
        rows = [[record.get(column) for column in names] for record in records]
        columns = zip(names, *rows[:_SHOWN_ROWS], strict=True)
        # A table stays legible while its longest cells fold once.
        width = sum(max(cell_len(cell(value).plain) for value in column) + 3 for column in columns)
        if len(rows) > 1 and width <= 2 * console.width:
            table(f"{name}: {len(rows)} records", names, rows)
            return
        for number, row in enumerate(rows[:_SHOWN_WIDE_RECORDS], 1):
            title = f"{name}: record {number} of {len(rows)}" if len(rows) > 1 else f"{name}: 1 record"
            values = row if len(rows) == 1 else [clip(as_text(value), 150) for value in row]
            pairs = [list(pair) for pair in zip(names, values, strict=True)]
            table(title, ["field", "value"], pairs, len(rows) - number if number == _SHOWN_WIDE_RECORDS else 0)

    console.print(cell(f'{summary["url"]} as the page "{summary["page"]}": {summary["title"]}'.removesuffix(": ")))
    columns_of = {each.name: each.columns for each in template.tables}
    for name, records in summary["records"].items():
        names = [column.name for column in columns_of[name] if column.name != "page_url" and column.type != "file"]
        records_table(name, names, records)
    follows = [
        [each["page"], each["url"], each["body"], [f"{name}={as_text(v)}" for name, v in each["fields"].items()]]
        for each in summary["follow"]
    ]
    table(f"Follows: {len(follows)}", ["page", "url", "body", "fields"], follows)
    table("Continues on", ["url"], [[url] for url in filter(None, [summary["continue"]])])
    for name, columns in (("links", ["url", "text"]), ("images", ["url", "alt"])):
        rows = [[each[column] for column in columns] for each in summary[name]]
        table(f"{name.title()}: {len(rows)}", columns, rows)
    table("Downloads", ["url"], [[url] for url in summary["downloads"]])
    empty = [[each["line"], f"{each['kind']} {each['rule']}", each["reason"]] for each in summary["empty"]]
    table("Found nothing", ["line", "rule", "why"], empty)
    table("Problems", ["for errors.tsv"], [[problem] for problem in summary["problems"]])
