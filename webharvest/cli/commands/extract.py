"""`scrapy extract`: shows what a template takes from one page, and why it finds nothing where it does."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from webharvest.cli.command import QUIET, HarvestCommand
from webharvest.errors import ArgumentError, suggest

if TYPE_CHECKING:
    from webharvest.extraction.explain import Explanation
    from webharvest.extraction.page.document import Document
    from webharvest.template.model import PageRule, Template

_SHOWN_ROWS = 50
# Of records too wide for a line, which are shown one below the other.
_SHOWN_WIDE_RECORDS = 5


class Command(HarvestCommand):
    usage = "[options] NAME_OR_FILE URL_OR_FILE"
    summary = "Show what a template takes from one page"
    default_settings = QUIET

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--page", metavar="NAME", help="the template's page to apply (default: as for a seed)")
        parser.add_argument("--url", help="the address that a saved file came from")
        parser.add_argument("--json", action="store_true", help="print JSON instead of tables")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.extraction.explain import Explanation
        from webharvest.store.codec import to_json
        from webharvest.template.library import Library

        if len(args) != 2:
            raise UsageError
        file = self.home / args[1]
        saved = "://" not in args[1] and file.is_file()
        template = Library(self.home, offline=saved, writes=False).find(args[0])
        if opts.page and opts.page not in template.pages:
            raise ArgumentError(f'{template.name} has no page "{opts.page}"; {suggest(opts.page, template.pages)}')
        document = _read(file, opts.url, template) if saved else self._fetch(args[1], template, opts.page)
        pages = _candidates(template, document.url, opts.page, by_url=not saved or bool(opts.url))
        results = [Explanation(document, template, page, seed=True) for page in pages]
        best = max(results, key=lambda each: sum(bool(r.attempts) and not r.failures for r in each.rules.values()))
        summary = _summary(document, best)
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
        return Document(address, file.read_bytes(), encoding=template.encoding)
    except OSError as error:
        raise ArgumentError(f"{file} cannot be read ({error.strerror}); check its permissions") from None


def _candidates(template: "Template", url: str, name: str | None, *, by_url: bool) -> "list[PageRule]":
    """The <page>s to try: the named one, or the one whose pattern fits the URL, or else all."""
    if name:
        return [template.pages[name]]
    chosen = template.page_for(url)
    if chosen and chosen.url and by_url:
        return [chosen]
    return sorted(template.pages.values(), key=lambda page: page is not chosen)


def _summary(document: "Document", explanation: "Explanation") -> dict[str, Any]:
    from webharvest.extraction.page.text import tidy

    found, page = explanation.extraction, explanation.page
    records: dict[str, list[dict[str, Any]]] = {}
    for record in found.records:
        records.setdefault(record.kind, []).append(dict(record))
    follows = [
        {
            "url": target.url,
            "page": target.page,
            "body": target.body,
            "fields": {name: v[1] if len(v) == 2 else v[1:] for name, v in target.state.fields.items()},
        }
        for target in found.requests
    ]
    return {
        "url": document.url,
        "page": page.name,
        "title": tidy(document.title),
        "records": records,
        "follow": follows + [{"url": url, "page": None, "body": None, "fields": {}} for url in found.urls],
        "continue": found.continuation and found.continuation.url,
        "links": [{**link, "text": tidy(link["text"])} for link in found.links],
        "images": [{"url": image["url"], "alt": tidy(image["alt"])} for image in found.images],
        "downloads": list(dict.fromkeys(found.document_urls + found.image_urls)),
        "empty": [
            {
                "rule": ".".join(filter(None, (r.owner.name if r.owner else None, r.name))),
                "kind": r.kind,
                "line": r.line,
                "reason": reason,
            }
            for r in explanation.rules.values()
            if (reason := explanation.reason(r))
        ],
        "problems": found.problems,
    }


def _show(summary: dict[str, Any], template: "Template") -> None:
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from webharvest.cli.tables import printable
    from webharvest.extraction.records.evaluator import clip
    from webharvest.extraction.records.values import as_text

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
