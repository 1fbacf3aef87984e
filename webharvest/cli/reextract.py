"""The work of `scrapy reextract`: rewrites the store, exports, and prints what differs."""

import gc
import logging
from dataclasses import asdict
from datetime import datetime
from typing import Any

from scrapy.settings import Settings

from webharvest.cli.tables import print_table
from webharvest.crawl.finish import counts_of, seed_summary
from webharvest.crawl.lock import lock_folder
from webharvest.crawl.options import Options, home_of
from webharvest.crawl.reextract.job import Reextraction
from webharvest.errors import ArgumentError
from webharvest.export.outputs import check_outputs, export, write_summary
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text
from webharvest.store import lifecycle
from webharvest.store.archive.comparing import Comparison
from webharvest.store.changes.finalize import changes_of
from webharvest.store.changes.work import CHANGE_NAMES
from webharvest.store.database import Store
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import RunState
from webharvest.values.printable import printable


def reextract(
    name: str, store: Store, options: Options, given: dict[str, str], settings: Settings, *, dry_run: bool
) -> int:
    """Returns the exit status. Arguments that are not given are those of the last crawl."""
    if "seeds" in given:
        print("The argument seeds is not used: each run is repeated with the seeds that it had.")
    # Each error is in errors.tsv, and would otherwise be logged once for each run.
    logging.getLogger("webharvest").setLevel(logging.ERROR)
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    with lock_folder(options.out):
        with store.read() as connection:
            if not (runs := latest_runs(connection)):
                raise ArgumentError("the store holds no run; crawl first")
        arguments = {**runs[0].plan.arguments, "format": ",".join(runs[0].plan.formats), **given}
        outputs = (options.out, options.formats if "format" in given else runs[0].plan.formats, options.db)
        if not dry_run:
            check_outputs(*outputs, home_of(settings))
        comparison = Reextraction(name, store, options, arguments, settings).rewrite_history(dry_run=dry_run)
        _show(comparison)
        if dry_run:
            print("Nothing was changed; run it without --dry-run to rewrite the results.")
            return 0
        rows = export(store, *outputs, home_of(settings))
        alarms = _update_summary(store, options, rows)
    print(f"Exported {', '.join(f'{count:,} {table}' for table, count in rows.items())} to {options.out}")
    for alarm in alarms:
        print(f"Alarm: {printable(alarm['message'])}")
    return int(bool(alarms))


def _update_summary(store: Store, options: Options, rows: dict[str, int]) -> list[dict[str, Any]]:
    """Corrects run.json, seeds.tsv and the report. Returns the alarms that stand."""
    with store.read() as connection:
        run: Run = latest_runs(connection)[0]
        changes = changes_of(connection, run)
    alarms = [asdict(alarm) for alarm in changes.alarms]
    if run.summary and run.state is not RunState.CRAWLING:
        seeds = seed_summary(store, run, finalized=run.state is not RunState.ABANDONED)
        summary = {**run.summary, **counts_of(rows, run), **seeds, "changes": changes.changes, "alarms": alarms}
        if summary["outcome"] == "finished":
            summary["reason"] = alarms[0]["message"] if alarms else ""
        with store.write() as connection:
            lifecycle.record_summary(connection, run, summary, run.finished_at or run.started_at)
        write_summary(store, options.out, summary)
    return alarms


def _show(found: Comparison) -> None:
    print(f"Read the kept pages of {found.runs:,} run{'s' if found.runs != 1 else ''}.")
    counts = [("pages", *found.pages), ("earlier versions of records", *found.past_versions)]
    print_table("Results", ("", "before", "now"), counts)
    records = [(kind, *(changes[name] for name in CHANGE_NAMES)) for kind, changes in found.records.items()]
    print_table("Current records that differ", ("record", *CHANGE_NAMES), records)
    if not records:
        print("No current record differs.")
    fields = [
        (*output, count, *(clip(as_text(value), 40) for value in found.examples[output]))
        for output, count in found.fields.items()
    ]
    print_table("Fields that differ", ("record", "field", "rows", "example", "before", "now"), fields)
    for lost in found.lost(0):
        print(f"Warning: {printable(lost)}.")
    if found.not_kept:
        print(f"{found.not_kept:,} pages have no kept copy, so their results stay. The next crawl reads them.")
    if found.readable_since:
        since = datetime.fromtimestamp(max(found.readable_since.values()))
        print(
            f"On {len(found.readable_since):,} site(s), the template finds less on the pages from before "
            f"{since:%Y-%m-%d %H:%M}, so that history stays as it is. To rewrite it too, add -s WEBHARVEST_ALARMS=0."
        )
    title = f"Wanted by the template, but never fetched: {found.missing:,}. The next crawl fetches them"
    more = (
        [[f"and {found.missing - len(found.missing_urls):,} more"]] if found.missing > len(found.missing_urls) else []
    )
    print_table(title, (), [*([url] for url in found.missing_urls), *more])
