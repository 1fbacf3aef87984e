"""Times every writer on a store of many rows, beside Scrapy's CSV exporter and a pipeline that commits each item.

    python -m benchmarks.writers [--rows 1000000] [--shape records|links] [--only tsv,postgresql]

Our times include reading the store; the peers are handed their items. Each writer runs in a process of its own,
on a tenth of the rows and on all of them: flat memory shows as two similar peaks.
"""

import argparse
import multiprocessing
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path

from webharvest.export.formats import TABLE_FORMATS, writer_of
from webharvest.export.outputs import export
from webharvest.items import Page
from webharvest.store import schema
from webharvest.store.codec import pack, to_json
from webharvest.store.database import Store
from webharvest.store.plan import Plan
from webharvest.store.results.downloads import batched
from webharvest.values.tables import PAGE_URL, Column, Table

BOOKS = Table(
    "books", (PAGE_URL, Column("title"), Column("stock", "int"), Column("price", "decimal"), Column("on", "date"))
)
LINKS_PER_PAGE = 100
# At its pace a million rows take minutes, and its rate does not improve with more.
PIPELINE_ROWS = 20_000
DATABASES = {"sqlite": "sqlite3", "postgresql": "psycopg", "mariadb": "pymysql"}


def page_url(number):
    return f"https://books.example/shelf/{number // LINKS_PER_PAGE}.html"


def link(number):
    return {"url": f"https://books.example/book/{number}.html", "text": f"吾輩は猫である 第{number}刷", "rel": ""}


def book(number):
    values = (page_url(number), link(number)["text"], number % 50, f"{number % 9000}.50", "2026-03-05")
    return dict(zip(BOOKS.names, values, strict=True))


def fill(folder, shape, rows):
    folder.mkdir()
    store = Store(folder, "books", create=True)
    plan = Plan("books", "", "", False, (), (BOOKS,), {})
    with store.write() as connection:
        connection.execute(schema.runs.insert().values(id=1, state="finished", started_at=0, plan=to_json(plan)))
        for position, numbers in enumerate(batched(range(rows), LINKS_PER_PAGE)):
            url = page_url(numbers[0])
            key = schema.key_of(url)
            visit = {"key": key, "url": url, "host": "", "source": "", "rule": "", "depth": 0, "position": position}
            connection.execute(schema.visits.insert(), visit | {"file": False, "live": True, "gone": False, "run": 1})
            page = Page(url, 200, "書棚", "2026-03-05T09:00:00Z", list(map(link, numbers)) if shape == "links" else [])
            connection.execute(schema.contents.insert(), {"visit": key, "pages": pack([page]), "outlinks": b""})
            if shape == "records":
                found = {"kind": "books", "label": b'""', "visit": key, "is_record": True}
                books = [
                    found | {"key": schema.key_of(str(n)), "data": to_json(book(n)), "position": n} for n in numbers
                ]
                connection.execute(schema.item_rows.insert(), books)
    store.close()


def items(shape, rows):
    some = [book(n) if shape == "records" else {"page_url": page_url(n), **link(n)} for n in range(0, 10**6, 1000)]
    return islice(cycle(some), rows)


def scrapy_csv(folder, shape, rows):
    from scrapy.exporters import CsvItemExporter

    start = time.perf_counter()
    with (folder / "scrapy.csv").open("wb") as file:
        exporter = CsvItemExporter(file)
        exporter.start_exporting()
        for item in items(shape, rows):
            exporter.export_item(item)
        exporter.finish_exporting()
    return rows / (time.perf_counter() - start)


def commit_each_item(url, shape, rows):
    """The usual Scrapy pipeline. It has no key to keep, so a second run would double its rows."""
    import psycopg

    with psycopg.connect(url) as connection:
        names = list(next(items(shape, 1)))
        connection.execute(f"CREATE TABLE items ({', '.join(f'c{n} text' for n in range(len(names)))})")
        insert = f"INSERT INTO items VALUES ({', '.join(f'%({name})s' for name in names)})"
        start = time.perf_counter()
        for item in items(shape, rows):
            connection.execute(insert, item)
            connection.commit()
    return rows / (time.perf_counter() - start)


def write(folder, name, db):
    """Seconds, and the process's peak memory in MB."""
    if db:
        import_module("webharvest.export.database")
        import_module(DATABASES[name])
    else:
        writer_of(name)
    start = time.perf_counter()
    export(Store(folder, "books"), folder, [] if db else [name], db, folder)
    seconds = time.perf_counter() - start
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return seconds, int(peak.split()[1]) // 1024


def alone(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def measure(name, small, large, shape, rows):
    from tests.support.databases import MariaDB, PostgreSQL

    with ExitStack() as stack:
        if name in ("postgresql", "mariadb"):
            server = stack.enter_context(PostgreSQL(durable=True) if name == "postgresql" else MariaDB())
            urls = [server.new_database() for _ in range(3)]
        else:
            urls = ["sqlite:///results.db" if name == "sqlite" else None] * 2
        _, small_peak = alone(write, small, name, urls[0])
        seconds, peak = alone(write, large, name, urls[1])
        notes = []
        if name == "tsv":
            peer = alone(scrapy_csv, large, shape, rows)
            notes.append(f"{rows / seconds / peer:.1f}x Scrapy's CSV exporter ({peer:,.0f})")
        if name == "postgresql":
            peer = alone(commit_each_item, urls[2], shape, min(rows, PIPELINE_ROWS))
            notes.append(f"{rows / seconds / peer:.1f}x a commit for each item ({peer:,.0f})")
        if name in DATABASES:
            notes.append(f"{rows / alone(write, large, name, urls[1])[0]:,.0f} over existing rows")
    print(f"| {name} | {rows / seconds:,.0f} | {small_peak} | {peak} | {'; '.join(notes)} |", flush=True)


def main():
    names = [*TABLE_FORMATS, *DATABASES]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--shape", choices=["records", "links"], default="records")
    parser.add_argument("--only", type=lambda text: text.split(","), default=names)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        fill(small, chosen.shape, chosen.rows // 10)
        fill(large, chosen.shape, chosen.rows)
        print(f"| Writer | Rows a second | Peak MB, {chosen.rows // 10:,} rows | Peak MB, {chosen.rows:,} | |")
        print("|---|---|---|---|---|")
        for name in chosen.only:
            measure(name, small, large, chosen.shape, chosen.rows)


if __name__ == "__main__":
    main()
