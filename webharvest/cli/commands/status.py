"""`scrapy status`: the health of every site, or one harvest's last runs, what is due and why, and its busiest pages."""

import argparse
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING

from scrapy.utils.misc import load_object

from webharvest.cli import command
from webharvest.errors import ArgumentError, StoreError

if TYPE_CHECKING:
    from webharvest.store.run import Run

_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))


class Command(command.SpiderCommand):
    def syntax(self) -> str:
        return "[options] [<spider>]"

    def short_desc(self) -> str:
        return "Show the health of all sites, or one harvest's last runs and what is due"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--rows", type=int, metavar="N", help="rows in each table (default: 10, or all sites)")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from webharvest.store.changes.finalize import changes_of
        from webharvest.store.run import latest_runs
        from webharvest.store.schedule import status

        assert self.settings is not None
        if opts.rows is not None and opts.rows < 1:
            raise ArgumentError(f"--rows {opts.rows} shows nothing; give 1 or more")
        now = load_object(self.settings["WEBHARVEST_CLOCK"])()
        if not args:
            self._print_health(opts, now)
            return
        opts.rows = opts.rows or 10
        with closing(self.open_store(args, opts)[1]) as store, store.read() as connection:
            runs = latest_runs(connection, opts.rows)
            finalized = latest_runs(connection, only_finalized=True)
            alarms = changes_of(connection, finalized[0]).alarms if finalized else []
            counts = status.due_counts(connection, now)
            soonest, busiest = status.soonest(connection, opts.rows), status.busiest(connection, opts.rows)
        header = ("run", "started", "outcome", "requests", "pages", "errors", "added", "changed", "removed")
        _table("Runs", header, map(_run_row, runs))
        _table("Alarms", (), ([alarm.message] for alarm in alarms))
        _table("Due", ("when", "pages", "files"), counts)
        rows = ((_due(p.due_at, now), _length(p.wait), p.why, p.url) for p in soonest)
        _table("Next", ("due", "interval", "why", "url"), rows)
        busy = (
            (p.changes, _time(p.changed_at), _length(p.rate and 1 / p.rate), _length(p.wait), p.url) for p in busiest
        )
        _table("Busiest", ("changes", "last change", "one in", "interval", "url"), busy)

    def _print_health(self, opts: argparse.Namespace, now: float) -> None:
        from webharvest.export.pieces import percent, short
        from webharvest.ui.dashboard import wording
        from webharvest.ui.dashboard.harvests import Harvests, worst_first

        if opts.spargs:
            raise ArgumentError("-a describes a spider's harvest; give the name of the spider too")
        if not (statuses := Harvests(self.home).statuses()):
            raise StoreError(f"there is no harvest in {self.home}; crawl first, or name a spider and its -a out=")
        runs = ((s.harvest.name, s.state, wording.run_text(s.health, now) if s.health else s.error) for s in statuses)
        _table("Harvests", (), runs)
        _table("Alarms", (), ((s.harvest.name, a.message) for s in statuses if s.health for a in s.health.alarms))
        sites = worst_first(statuses)
        rows = (
            (
                *(short(f"{site.name} {site.label}", 50), harvest.name, site.state, site.records, site.errors),
                next((f"{percent(n)} {name * (n < 1)}" for (_, name), n in site.fill_rates.items()), ""),
                wording.ago(site.last_success, now),
                wording.age(site.oldest_check, now),
                wording.due(site.next_visit, now),
                short(site.reason),
            )
            for harvest, site in sites[: opts.rows]
        )
        header = ("site", "harvest", "state", "records", "errors", "lowest fill", "last success", "age of data")
        title = (
            f"Sites (the first {opts.rows:,} of {len(sites):,})" if (opts.rows or len(sites)) < len(sites) else "Sites"
        )
        _table(title, (*header, "next visit", "reason"), rows)


def _run_row(run: "Run") -> Sequence[object]:
    if not (summary := run.summary):
        return (run.id, _time(run.started_at), "unfinished", *[""] * 6)
    outcome = "alarm" if summary["alarms"] else summary["outcome"]
    counts = [summary[name] for name in ("requests", "pages", "errors")]
    return (run.id, _time(run.started_at), outcome, *counts, *summary["changes"].values())


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from webharvest.cli.tables import print_table

    if rows := list(rows):
        print_table(title, header, rows)
        print()


def _time(time: float | None) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}" if time else ""


def _due(time: float, now: float) -> str:
    return "now" if time <= now else _time(time)


def _length(seconds: float | None) -> str:
    if not seconds:
        return ""
    name, size = next(((name, size) for name, size in _UNITS if seconds >= size), ("seconds", 1))
    number = f"{seconds / size:.1f}".removesuffix(".0")
    return f"{number} {name.removesuffix('s') if number == '1' else name}"
