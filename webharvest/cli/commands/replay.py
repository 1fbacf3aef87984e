"""`scrapy replay`: compares revisit policies on a record of real changes."""

import argparse
import json
import re
from dataclasses import asdict

from scrapy.exceptions import UsageError

from webharvest.cli import command
from webharvest.errors import ArgumentError

_UNITS = {"m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
# Past this a replay takes hours, which is more likely a slip in --every than a wish.
_MOST_FETCHES = 20_000_000


class Command(command.HarvestCommand):
    usage = "[options] <trace>"
    summary = "Compare revisit policies on a trace of changes"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--every", default="7d", help="the mean time between a page's fetches (default: 7d)")
        parser.add_argument("--json", action="store_true", help="print the scores as JSON")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.revisit.replay import replay
        from webharvest.revisit.trace import parse_trace
        from webharvest.web.charsets import decode, detect_encoding

        if len(args) != 1:
            raise UsageError
        every = _seconds(opts.every)
        try:
            content = (self.home / args[0]).read_bytes()
        except OSError as error:
            raise ArgumentError(f"{args[0]}: {error.strerror}; name a trace file") from None
        pages = parse_trace(args[0], decode(content, detect_encoding(content)))
        if (fetches := sum(page.end - page.start for page in pages) / every) > _MOST_FETCHES:
            raise ArgumentError(
                f"--every {opts.every} makes {fetches:,.0f} fetches, over the {_MOST_FETCHES:,} allowed; lengthen it"
            )
        scores = replay(pages, every)
        if opts.json:
            print(json.dumps({name: asdict(score) for name, score in scores.items()}, indent=2))
            return
        print(f"{len(pages):,} pages, {sum(len(page.changes) for page in pages):,} changes\n")
        print(f"{'policy':<14}{'fetches':>12}{'mean delay, days':>18}{'stale share':>13}")
        for name, score in scores.items():
            print(f"{name:<14}{score.fetches:>12,}{score.mean_delay_days:>18.3f}{score.stale_share:>13.2%}")


def _seconds(written: str) -> float:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([a-z]+)", written.strip().lower())
    if not match or match[2] not in _UNITS or not float(match[1]):
        raise ArgumentError(f'--every "{written}" is not a length of time; write it as 30m, 12h, 7d or 2w')
    return float(match[1]) * _UNITS[match[2]]
