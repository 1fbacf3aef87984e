"""`scrapy learn`: writes a template from example values, or proposes repairs to one."""

import argparse

from scrapy.exceptions import UsageError

from webharvest.cli.command import QUIET, SpiderCommand
from webharvest.errors import ArgumentError, suggest

_LEARNING_OPTIONS = ("field", "record", "to", "force", "rows")
_REPAIR_OPTIONS = ("page", "apply")


class Command(SpiderCommand):
    usage = "PAGE [MORE_PAGES ...] [--field NAME=VALUE ...] [--to FILE.xml] | --repair NAME PAGE"
    summary = "Write a template for a site, or repair one"
    default_settings = QUIET

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add(
            "--field", action="append", metavar="NAME=VALUE", help="a field and its first page's value; by default, all"
        )
        add("--record", metavar="NAME", help="the name of the table; items by default")
        add("--to", metavar="FILE.xml", help="where to write the template; without it, it is only shown")
        add("--force", action="store_true", default=None, help="replace the file if it exists")
        add("--rows", action=argparse.BooleanOptionalAction, help="whether the first page is a list")
        add("--url", help="the address that the first page came from, if it is a saved file")
        add("--repair", metavar="NAME", help="propose new locators for this template, as a diff")
        add("--page", metavar="NAME", help="with --repair, the template's page to repair if not the one that fits")
        add("--apply", action="store_true", default=None, help="with --repair, change the template")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.cli.learn import repair_template, write_template

        assert self.settings is not None
        if unknown := [word for word in args if word.startswith("--")]:
            options = [f"--{name}" for name in (*_LEARNING_OPTIONS, *_REPAIR_OPTIONS, "url", "repair")]
            raise ArgumentError(f"there is no option {unknown[0]}; {suggest(unknown[0], options)}")
        if not args or (opts.repair and len(args) > 1):
            raise UsageError
        for name in _LEARNING_OPTIONS if opts.repair else _REPAIR_OPTIONS:
            if getattr(opts, name) is not None:
                raise ArgumentError(
                    f"--{name} {'does not go' if opts.repair else 'goes only'} with --repair; remove it"
                )
        if opts.repair:
            repair_template(args[0], opts, self.settings, self.options_of)
        else:
            write_template(args, opts, self.settings)
