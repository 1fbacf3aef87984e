"""`scrapy deploy`: validates the templates, and makes them a Scrapyd's newest version."""

import argparse
import io

from scrapy.exceptions import UsageError

from webharvest import installation
from webharvest.cli import command
from webharvest.errors import HarvestError, TemplateError


class Command(command.HarvestCommand):
    usage = "[options] [TARGET]"
    summary = "Check the templates and deploy them to Scrapyd"
    details = "TARGET is a URL, or the NAME of a [deploy:NAME] section of scrapy.cfg."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("-p", "--project", help="the project's name on Scrapyd (default: the target's)")
        parser.add_argument("-v", "--version", help="the version's name (default: the time)")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from dataclasses import replace

        from webharvest.deployment.egg import write_egg
        from webharvest.deployment.release import release
        from webharvest.deployment.scrapyd import Scrapyd

        if len(args) > 1:
            raise UsageError
        scrapyd = Scrapyd.at(args[0] if args else "default")
        scrapyd = replace(scrapyd, project=opts.project or scrapyd.project)
        names = self._valid_templates()
        write_egg(egg := io.BytesIO(), self.home)
        version, spiders = release(scrapyd, egg.getvalue(), names, opts.version)
        print(f"Deployed version {version} of {scrapyd.project} to {scrapyd.url} with {', '.join(spiders)}")

    def _valid_templates(self) -> list[str]:
        from webharvest.learning.examples import check_examples
        from webharvest.template.library import Library

        # The variables that a template reads are the server's.
        library = Library(self.home, offline=True)
        errors: list[TemplateError] = []
        for name in library.names():
            try:
                errors += check_examples(library.get(name))
            except TemplateError as error:
                errors.append(error)
        if errors:
            others = f" ({installation.command()} validate shows {len(errors) - 1} more)" * (len(errors) > 1)
            raise HarvestError(f"nothing was deployed: {errors[0]}{others}")
        return library.names()
