"""`scrapy validate`: checks templates and their examples, offline."""

import argparse

from webharvest.cli.command import HarvestCommand
from webharvest.errors import TemplateError


class Command(HarvestCommand):
    usage = "[NAME_OR_FILE ...]"
    summary = "Check templates and their examples, offline"

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.learning.examples import check_examples
        from webharvest.template.library import Library

        library = Library(self.home, offline=True)
        for name in args or library.names():
            try:
                template = library.find(name)
                errors = list(check_examples(template))
            except TemplateError as error:
                errors = [error]
            for failure in errors:
                print(failure)
                self.exitcode = 1
            if not errors:
                checks = sum(len(example.expectations) for example in template.examples)
                print(f"{name}: ok" + f" (examples: {len(template.examples)}, values checked: {checks})" * bool(checks))
