"""What the project's commands share. It is outside commands/, where Scrapy takes every class for a command."""

import argparse
import io
import sys
from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError
from scrapy.utils.conf import arglist_to_dict

from webharvest import installation
from webharvest.crawl.launch import complain
from webharvest.errors import HarvestError

if TYPE_CHECKING:
    from webharvest.crawl.options import Options
    from webharvest.store.database import Store

QUIET: dict[str, Any] = {"LOG_ENABLED": False}


class ForPlainSpiders(ScrapyCommand):
    """Refuses a template's spider, for which a Scrapy command would begin a run and abandon an unfinished one."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process is not None
        loader, name = self.crawler_process.spider_loader, opts.spider
        if name in loader.list() and (template := getattr(loader.load(name), "generated_from", None)):
            remedy = f"`{installation.command()} extract {template} URL` shows what its template takes from a page"
            raise UsageError(
                f'the spider "{name}" runs only under `{installation.command()} crawl`; {remedy}', print_help=False
            )
        super().run(args, opts)  # type: ignore[safe-super]


class HarvestCommand(ScrapyCommand):
    """A HarvestError from `execute` is shown as one line, and sets the exit status."""

    requires_project = True
    requires_crawler_process = False
    default_settings: ClassVar[dict[str, Any]] = {}
    # For the help: the arguments, one line about the command, and any further sentences.
    usage = "[options] <spider>"
    summary = details = ""

    def syntax(self) -> str:
        return self.usage

    def short_desc(self) -> str:
        return self.summary

    def long_desc(self) -> str:
        return f"{self.summary}. {self.details}".strip()

    @property
    def home(self) -> Path:
        from webharvest.crawl.options import home_of

        assert self.settings is not None
        return home_of(self.settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        # A terminal or pipe that cannot show a page's characters gets their codes.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            self.execute(args, opts)
        except HarvestError as error:
            self.exitcode = complain(error)

    @abstractmethod
    def execute(self, args: list[str], opts: argparse.Namespace) -> None: ...


class SpiderCommand(HarvestCommand):
    """A command about a spider's harvest, which takes the spider's `-a` arguments."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        text = "a spider argument, as for crawl"
        parser.add_argument("-a", dest="spargs", action="append", default=[], metavar="NAME=VALUE", help=text)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        try:
            opts.spargs = arglist_to_dict(opts.spargs)
        except ValueError:
            raise UsageError("Invalid -a value, use -a NAME=VALUE", print_help=False) from None
        assert self.settings is not None
        self.settings.set("WEBHARVEST_KEPT_IN", {n: opts.spargs[n] for n in ("out", "store") if n in opts.spargs})

    def options_of(self, spider: str, arguments: dict[str, str]) -> "Options":
        """The arguments, over those of the spider's template. Stored results need no template that works."""
        from webharvest.crawl.options import stored_options

        return stored_options(spider, arguments, self.home)

    def open_store(self, args: list[str], opts: argparse.Namespace) -> "tuple[Options, Store]":
        """The options and the existing store of the one spider that `args` names."""
        from webharvest.store.database import Store

        if len(args) != 1:
            raise UsageError
        options = self.options_of(args[0], opts.spargs)
        return options, Store(options.out, args[0], options.store)
