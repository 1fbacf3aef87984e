"""Times finalizing a first run, choosing what is due among its pages, and finalizing the run of what was due.

    python -m benchmarks.due [--pages 1000000] [--due 0.1] [--budget N] [--store postgresql://...]

The store is filled directly, with one record on each page; nothing is fetched.
"""

import argparse
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, select

from benchmarks.store import START, collect_as_in_a_crawl, timed
from webharvest.store import lifecycle
from webharvest.store.bulk import BulkInsert
from webharvest.store.changes.finalize import finalize
from webharvest.store.codec import to_json
from webharvest.store.database import Store
from webharvest.store.plan import Plan, Rule
from webharvest.store.run import Run
from webharvest.store.schedule.due import queue_due
from webharvest.store.schema import RunState, frontier, item_rows, key_of, runs, visits
from webharvest.template.model import DAY, ImageFilter, Revisit
from webharvest.values.tables import PAGE_URL, Column, Table

GOODS = Table("goods", (PAGE_URL, Column("price")))


def start_run(connection: Connection, number: int, plan: Plan, now: float) -> Run:
    connection.execute(runs.insert().values(id=number, state=RunState.CRAWLING, started_at=now, plan=to_json(plan)))
    return Run(number, RunState.CRAWLING, now, None, plan, None)


def fill(connection: Connection, pages: int) -> None:
    """The pages were read evenly over one day."""
    same = {"file": False, "depth": 1, "source": "https://shop.example/", "rule": "shop/item", "live": True}
    same |= {"gone": False, "run": 1, "first_run": 1, "fetched_run": 1, "checked_run": 1}
    add_visits = BulkInsert(visits, ["key", "url", "host", "position", "checked_at", *same])
    add_items = BulkInsert(item_rows, ["visit", "position", "kind", "key", "label", "data"])
    for first in range(0, pages, 10_000):
        urls = {n: f"https://shop{n % 100}.example/goods/{n}.html" for n in range(first, min(first + 10_000, pages))}
        rows = [(key_of(url), url, url.split("/")[2], n, START + DAY * n / pages) for n, url in urls.items()]
        add_visits(connection, [(*row, *same.values()) for row in rows])
        data = ((key, url, to_json({"page_url": url, "price": n})) for key, url, _, n, _ in rows)
        add_items(connection, [(key, 0, "goods", key_of(f"goods\n{url}"), to_json(url), d) for key, url, d in data])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--due", type=float, default=0.1, help="the share of the pages that are due")
    parser.add_argument("--budget", type=float, help="fetches a day")
    parser.add_argument("--store", help="the URL of an empty PostgreSQL database")
    options = parser.parse_args()
    collect_as_in_a_crawl()
    rules = {"shop/item": Rule(Revisit(budget=options.budget), False, ImageFilter())}
    plan = Plan("shop", "reach", "recipe", False, (), (GOODS,), rules)
    with tempfile.TemporaryDirectory() as out, closing(Store(Path(out), "shop", options.store, create=True)) as store:
        with store.write() as connection:
            run = start_run(connection, 1, plan, START)
            fill(connection, options.pages)
        with timed(f"finalize {options.pages:,} new pages"), store.write() as connection:
            finalize(connection, run, START + DAY)
            lifecycle.set_state(connection, run, RunState.FINALIZED)
        with store.write() as connection:
            times = select(visits.c.due_at).order_by(visits.c.due_at)
            now = connection.scalars(times.offset(max(0, int(options.pages * options.due) - 1)).limit(1)).one()
            run = start_run(connection, 2, replace(plan, due_only=True), now)
        with timed("choose what is due"), store.write() as connection:
            queued = queue_due(connection, run, now)
        with store.write() as connection:
            answered = visits.update().where(visits.c.key.in_(select(frontier.c.key)))
            connection.execute(answered.values(run=2, checked_run=2, checked_at=now))
        with timed(f"finalize {queued:,} unchanged pages"), store.write() as connection:
            finalize(connection, run, now)


if __name__ == "__main__":
    main()
