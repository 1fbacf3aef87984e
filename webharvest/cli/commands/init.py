"""`webharvest init`: makes a working folder."""

import argparse

from scrapy.exceptions import UsageError

from webharvest.cli import command


class Command(command.HarvestCommand):
    usage = "FOLDER"
    summary = "Make a working folder, with a first template, a seed list and a place for your own code"
    details = "Files that are already there are left as they are."

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.cli.working_folder import fill

        if len(args) != 1:
            raise UsageError
        folder = self.home / args[0]
        for name in fill(folder):
            print(f"Kept your {name}")
        print(f"{folder} is ready. To try it:\n")
        if folder.resolve() != self.home:
            print(f'  cd "{args[0]}"')
        print("  webharvest crawl first -a seeds=seeds.txt\n\nThen put your own sites in seeds.txt.")
