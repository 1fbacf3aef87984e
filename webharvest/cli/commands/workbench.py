"""`scrapy workbench`: a local web page on which a template is written by pointing and typing."""

import argparse

from scrapy.exceptions import UsageError

from webharvest.cli import serving


class Command(serving.ServerCommand):
    usage = "[options] [NAME] [URL_OR_FILE]"
    summary = "Write a template in the browser, by clicking on a page"

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.ui.workbench.api import Workbench
        from webharvest.ui.workbench.server import serving

        if len(args) == 1 and ("://" in args[0] or args[0].lower().endswith((".html", ".htm"))):
            args = ["", *args]
        if len(args) > 2:
            raise UsageError
        name, address = [*args, "", ""][:2]
        assert self.settings is not None
        workbench = Workbench(name.removeprefix("templates/").removesuffix(".xml"), address or None, self.settings)
        self.serve(serving(workbench, opts.port), opts)
