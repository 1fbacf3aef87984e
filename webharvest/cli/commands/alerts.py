"""`scrapy alerts`: sends a test message, or the alerts that could not be delivered."""

import argparse
from contextlib import closing

from scrapy.exceptions import UsageError

from webharvest.cli import command
from webharvest.errors import ArgumentError, HarvestError


class Command(command.SpiderCommand):
    summary = "Send the alerts that are still waiting, or a test message"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--test", action="store_true", help="send a test message to each address of the template")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError
        if failures := self._test(args[0], opts) if opts.test else self._send_waiting(args, opts):
            raise HarvestError("; ".join(failures))

    def _test(self, spider: str, opts: argparse.Namespace) -> list[str]:
        from webharvest.alerts.delivery import addresses_in
        from webharvest.template.library import Library

        template = Library(self.home, offline=True).find(opts.spargs.get("template", spider))
        if not template.alerts:
            raise ArgumentError(f'{template.name}.xml has no <alert>; add one, such as <alert on="failure"/>')
        failures = []
        for variable in dict.fromkeys(rule.variable for rule in template.alerts):
            for address in addresses_in(variable):
                if address.send(f"{spider}: test", f"Alerts about {spider} will arrive here.", pause=0):
                    print(f"Sent to {address.name}")
                else:
                    failures.append(f"{address.name} did not take the message")
        return failures

    def _send_waiting(self, args: list[str], opts: argparse.Namespace) -> list[str]:
        from webharvest.alerts.delivery import deliver

        assert self.settings is not None
        _, store = self.open_store(args, opts)
        with closing(store), store.finishing():
            failures = deliver(store, self.settings.getfloat("WEBHARVEST_BACKOFF"))
        if not failures:
            print("No alert is waiting now")
        return failures
