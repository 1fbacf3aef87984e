"""Times the store alone: committing, finalizing and exporting a first run, and then a run that finds no change.

    python -m benchmarks.store [--pages 2000] [--rows 50] [--repeat 304|200] [--due 1] [--workers 1] [--postgresql]

Nothing is fetched. The pages are made up, and are leased and committed as a crawl does it.
"""

import argparse
import gc
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select

from webharvest.crawl.finish import seed_summary
from webharvest.export.outputs import export
from webharvest.export.report import render_report
from webharvest.extraction.request_spec import RequestSpec
from webharvest.items import Page
from webharvest.store import lifecycle, seed_states
from webharvest.store.changes.finalize import finalize
from webharvest.store.codec import pack, to_json
from webharvest.store.database import Store
from webharvest.store.frontier.entries import Entry, Outlinks, page_key
from webharvest.store.frontier.host_slots import SlotRequest
from webharvest.store.frontier.outcome import Batch, ItemRow, Lease, Outcome, Result
from webharvest.store.frontier.worker import Worker
from webharvest.store.plan import Plan, Rule
from webharvest.store.record_keys import record_key
from webharvest.store.schema import RunState, visits
from webharvest.template.model import DAY, ImageFilter, Revisit
from webharvest.values.tables import PAGE_URL, Column, Table

START = 1_767_225_600.0
HOST = "shop.example"
SEED = page_key(f"https://{HOST}/lists/0.html")
GOODS = Table("goods", (PAGE_URL, *map(Column, ("link", "title", "published", "price"))))
PLAN = Plan("shop", "scope", "template", False, (), (GOODS,), {"shop/list": Rule(Revisit(), False, ImageFilter())})
SUMMARY = {"spider": "shop", "run": 1, "outcome": "finished", "reason": "", "started_at": "2026-01-01", "seconds": 1}
SUMMARY |= dict.fromkeys(("requests", "unchanged", "queued", "pages", "files", "errors"), 0)
SUMMARY |= {"alarms": [], "changes": {}}
LINKS_A_PAGE = 10


def collect_as_in_a_crawl() -> None:
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@contextmanager
def timed(what: str) -> Iterator[None]:
    start, cpu = time.perf_counter(), cpu_seconds()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{what:<34}{time.perf_counter() - start:7.2f} s{cpu_seconds() - cpu:7.2f} s CPU{peak:6.0f} MB peak")


def entry(number: int, source: str = "") -> Entry:
    url = f"https://{HOST}/lists/{number}.html"
    return Entry(RequestSpec(url, key=page_key(url)), HOST, depth=int(bool(source)), source=source, seed=SEED)


def row(url: str, number: int, position: int) -> ItemRow:
    link = f"https://{HOST}/item/{number}-{position}.html"
    values = (url, link, f"关于开展安全检查的通知 {number * position}", "2026-03-05", f"{number % 999}.{position:02}")
    key = record_key(GOODS.name, link, HOST)
    return ItemRow(GOODS.name, key, to_json(link), to_json(dict(zip(GOODS.names, values, strict=True))))


def visit(lease: Lease, batch: Batch, options: argparse.Namespace, now: float) -> None:
    """The pages form a tree, and are read evenly over an hour."""
    url = lease.entry.url
    number = int(url.rpartition("/")[2].removesuffix(".html"))
    outcome = Outcome(lease.entry, lease.known, "shop/list", checked_at=now + 3600 * number / options.pages)
    batch.outcomes.append((lease, outcome, None))
    first = number * LINKS_A_PAGE + 1
    found = [entry(each, url) for each in range(first, min(first + LINKS_A_PAGE, options.pages))]
    if not (lease.known and options.due):
        batch.entries += found
    if lease.known and options.repeat == 304:
        outcome.result = Result.UNCHANGED
        return
    page = Page(url, 200, "商品一覧", "2026-01-01T00:00:00+00:00")
    outcome.pages, outcome.contents = [to_json(page)], (pack([page]), Outlinks([each.url for each in found]).pack())
    outcome.rows = [row(url, number, position) for position in range(options.rows)]


def work(out: Path, url: str | None, run: int, options: argparse.Namespace, now: float) -> None:
    with closing(Store(out, "shop", url)) as store:
        worker = Worker(store, run, 600, by_depth=False, incremental=run > 1 and bool(options.due))
        worker.register()
        batch, request = Batch(), SlotRequest(32, 0, 0, max(20, min(500, 5000 // options.rows)))
        while worker.commit(batch, {}, (), ()) and worker.run_is_open:
            batch = Batch()
            for grant in worker.claim([HOST], 0, (), lambda _: request)[0]:
                for lease in grant.leases:
                    visit(lease, batch, options, now)
            if not batch.outcomes:
                time.sleep(0.01)
        worker.leave()


def run_once(store: Store, out: Path, url: str | None, plan: Plan, options: argparse.Namespace, now: float) -> None:
    with timed("start"):
        run, _ = lifecycle.begin(store, plan, [entry(0)], now)
        with store.write() as connection:
            seed_states.register(connection, run, [seed_states.Seed(SEED, entry(0).url)])
    store.close()
    with timed("make up and commit the pages"), multiprocessing.get_context("fork").Pool(options.workers) as pool:
        pool.starmap(work, [(out, url, run.id, options, now)] * options.workers, 1)
        pool.close()
        pool.join()
    with timed("finalize"), store.write() as connection:
        finalize(connection, run, now + 3600)
        lifecycle.set_state(connection, run, RunState.FINISHED)
    with timed("seed states"):
        seed_summary(store, run, finalized=True)
    with timed(f"export as {options.format}"):
        counts = export(store, out, options.format.split(","), None, out)
    with timed("report"):
        render_report(store, {**SUMMARY, "records": counts})
    if counts["pages"] != options.pages or counts.get(GOODS.name) not in (None, options.pages * options.rows):
        raise SystemExit(f"rows were lost or doubled: {counts}")
    store.close()
    if not url and (table := out / "goods.tsv").exists():
        size = (out / "harvest.db").stat().st_size
        print(f"the store has {size / 1e6:.1f} MB, {size / table.stat().st_size:.2f} times the records' TSV")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--rows", type=int, default=50, help="records on a page")
    parser.add_argument("--repeat", type=int, choices=(200, 304), default=304, help="the answer in the second run")
    parser.add_argument("--due", type=float, help="the second run visits only this share of the pages")
    parser.add_argument("--format", default="tsv")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--postgresql", action="store_true", help="start a server, and keep the store there")
    options = parser.parse_args()
    collect_as_in_a_crawl()
    with ExitStack() as stack:
        out, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if options.postgresql:
            from tests.support.databases import PostgreSQL

            url = stack.enter_context(PostgreSQL()).new_database()
        store = Store(out, "shop", url, create=True)
        print(f"A first run of {options.pages:,} pages with {options.pages * options.rows:,} records")
        run_once(store, out, url, PLAN, options, START)
        now = START + DAY
        if options.due:
            with store.read() as connection:
                times = select(visits.c.due_at).order_by(visits.c.due_at).limit(1)
                now = connection.scalars(times.offset(max(0, int(options.pages * options.due) - 1))).one()
        print(f"\nA second run, in which {options.due or 1:.0%} of the pages answer {options.repeat}, unchanged")
        run_once(store, out, url, replace(PLAN, due_only=bool(options.due)), options, now)


if __name__ == "__main__":
    main()
