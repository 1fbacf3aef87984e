"""`scrapy search`: finds words in a harvest's pages, records, images and documents."""

import argparse
import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from webharvest import installation
from webharvest.cli import command
from webharvest.errors import ArgumentError, suggest

if TYPE_CHECKING:
    from webharvest.search.query import Found

_SHOWN_HITS, _SHOWN_NOTES = 20, 5
_JSON_FIELDS = ("kind", "url", "page_url", "title", "snippet", "score", "table", "path")


class Command(command.SpiderCommand):
    usage = "[options] <spider> <word> ..."
    summary = "Search a harvest's pages, records, images and documents"
    details = "A hit has all the words. The arguments out and store mean what they do for crawl."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print each hit as a line of JSON")
        parser.add_argument("--kind", default="", help="only page, record, image or document; or several, with commas")
        parser.add_argument(
            "--limit", type=int, metavar="N", help=f"hits to print (default: {_SHOWN_HITS}; all with --json)"
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.search.index import FILE_NAME
        from webharvest.search.query import KINDS, search

        if len(args) < 2:
            raise UsageError
        if opts.limit is not None and not 0 < opts.limit < 2**63:
            raise ArgumentError(f"--limit {opts.limit} cannot be used; give a number of hits, from 1")
        named = [name.removesuffix("s") for name in opts.kind.lower().replace(",", " ").split()]
        if unknown := next((name for name in named if name not in KINDS), None):
            raise ArgumentError(f'--kind: unknown value "{unknown}"; {suggest(unknown, KINDS)}')
        kinds = [kind for kind in KINDS if kind in named] or KINDS
        options, store = self.open_store(args[:1], opts)
        if sys.stderr.isatty() and not (options.out / FILE_NAME).exists():
            print("Making the index; later searches will be quick.", file=sys.stderr)
        with closing(store):
            limit = opts.limit or (None if opts.json else _SHOWN_HITS)
            found = search(store, options.out, " ".join(args[1:]), kinds=kinds, limit=limit)
        if opts.json:
            # JSON's own escapes keep a line valid in any encoding.
            escape = (sys.stdout.encoding or "").lower() != "utf-8"
            for hit in found.hits:
                print(json.dumps({name: getattr(hit, name) for name in _JSON_FIELDS}, ensure_ascii=escape))
        else:
            _print_hits(found)
        sys.stdout.flush()
        for note in found.notes[:_SHOWN_NOTES]:
            print(f"Note: {note}", file=sys.stderr)
        if (more := len(found.notes) - _SHOWN_NOTES) > 0:
            remedy = f"`{installation.command()} export {args[0]} -a documents=yes` lists them in errors.tsv"
            print(f"Note: the text of {more:,} more files was not read; {remedy}", file=sys.stderr)


def _print_hits(found: "Found") -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True, highlight=False)
    for hit in found.hits:
        snippet = Text(hit.snippet)
        for start, end in hit.marks:
            snippet.stylize("bold red", start, end)
        console.print(Text.assemble((f"[{hit.table or hit.kind}] ", "cyan"), (hit.title, "bold")))
        console.print(Text(f"  {hit.url}" + ("" if hit.page_url == hit.url else f"  (on {hit.page_url})"), "dim"))
        console.print(Text.assemble("  ", snippet, "\n") if hit.snippet else "")
    if len(found.hits) < found.total:
        print(f"{len(found.hits):,} of {found.total:,} hits; --limit shows more")
    else:
        print(f"{found.total:,} {'hit' if found.total == 1 else 'hits'}")
