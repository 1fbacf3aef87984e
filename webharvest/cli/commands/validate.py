"""`scrapy validate`: checks templates and their examples, offline."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from webharvest.cli.command import HarvestCommand
from webharvest.errors import TemplateError

if TYPE_CHECKING:
    from webharvest.template.model import Template


class Command(HarvestCommand):
    def syntax(self) -> str:
        return "[NAME_OR_FILE ...]"

    def short_desc(self) -> str:
        return "Check templates and their examples, offline"

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.template.library import Library

        library = Library(self.home, offline=True)
        for name in args or library.names():
            try:
                template = library.find(name)
                errors = list(failures(template))
            except TemplateError as error:
                errors = [error]
            for failure in errors:
                print(failure)
                self.exitcode = 1
            if not errors:
                checks = sum(len(example.expectations) for example in template.examples)
                print(f"{name}: ok" + f" (examples: {len(template.examples)}, values checked: {checks})" * bool(checks))


def failures(template: "Template") -> Iterator[TemplateError]:
    """Where a template that loads disagrees with its examples."""
    from webharvest.extraction.expectations import check_example
    from webharvest.extraction.page.document import Document

    for example in template.examples:
        try:
            body = example.file.read_bytes()
        except (OSError, KeyError):
            cause = f"the example's file {example.file} cannot be read; save the page there, or correct the path"
            yield TemplateError(example.template_file, example.line, cause)
            continue
        for line, cause in check_example(template, example, Document(example.url, body, encoding=template.encoding)):
            yield TemplateError(example.template_file, line, cause)
