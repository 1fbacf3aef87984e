"""What keeping pages costs, and how fast they are read again: `python -m benchmarks.kept_pages [PART...]`."""

import argparse
import shutil
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

from benchmarks import rows, sites
from benchmarks.crawls import Bench
from benchmarks.race import ROOT, Contestant
from webharvest.store.archive.reading import Archive
from webharvest.store.database import FILE_NAME, Store

RUNS = 30


def kept_bytes(out: Path) -> int:
    """The space that the kept pages take in the store's file, with their indexes and unused parts of its pages."""
    with closing(sqlite3.connect(out / FILE_NAME)) as store:
        names = "SELECT name FROM sqlite_master WHERE tbl_name IN ('kept_pages', 'page_blocks')"
        return store.execute(f"SELECT sum(pgsize) FROM dbstat WHERE name IN ({names})").fetchone()[0]


def body_bytes(out: Path) -> int:
    with closing(Store(out, "site")) as store, store.read() as connection:
        return sum(len(page.body) for page in Archive(connection).everything())


def command(name: str, crawl: Contestant, *words: str, read=None) -> Contestant:
    """Another command on the harvest that `crawl` has made."""
    line = [sys.executable, "-m", "scrapy", words[0], "site", f"-aout={crawl.out}", *words[1:]]
    return Contestant(name, line, crawl.out, read, fresh=False)


def cost(bench: Bench) -> None:
    for site in ("small", "large"):
        without = bench.ours("archive=none", rows.pages, seeds=bench.url(site), archive="none")
        kept = bench.ours("pages kept", rows.pages, seeds=bench.url(site))
        bench.race(f"keeping the {site} pages", without, kept)
        size = body_bytes(kept.out)
        print(f"  they take {kept_bytes(kept.out) / size:.1%} of their {size / 1e6:.0f} MB")


def versions(bench: Bench) -> None:
    folder, source = bench.work / "www/stamped", Path(sites.MANUALS["small"][1])
    folder.mkdir(parents=True, exist_ok=True)
    crawl = bench.ours(seeds=f"{bench.server.http}/stamped/index.html")
    sizes = []
    for run in range(RUNS):
        for number, page in enumerate(sorted(source.glob("*.html"))):
            stamp = f"<!-- 2026-03-{run + 1:02} {run * 7 % 24:02}:{number // 60:02}:{number % 60:02} {'.' * run} -->"
            (folder / page.name).write_bytes(page.read_bytes().replace(b"</body>", f"{stamp}</body>".encode()))
        crawl.run()
        crawl.fresh = False
        sizes.append((kept_bytes(crawl.out), (crawl.out / FILE_NAME).stat().st_size, body_bytes(crawl.out)))
    kept, store, bodies = (last / first for first, last in zip(sizes[0], sizes[-1], strict=True))
    print(f"\n{RUNS} runs of pages that differ in a timestamp, against one")
    print(f"  {bodies:.1f} times the bodies take {kept:.2f} times the space; the whole store takes {store:.2f} times")


def reextract(bench: Bench) -> None:
    template = ROOT / "benchmarks/templates/details_by_selector.xml"
    for site, more, read in (
        ("small", {}, rows.pages),
        ("large", {}, rows.pages),
        ("details", {"template": template}, rows.records),
    ):
        crawl = bench.ours("crawl", read, seeds=bench.url(site), **more)
        crawl.run()
        crawl.times.clear()
        bench.race(f"reading the {site} pages again", command("reextract", crawl, "reextract", read=read), crawl)


def memory(bench: Bench) -> None:
    for site in ("small", "tenfold"):
        crawl = bench.ours(site, seeds=bench.url(site))
        crawl.run()
        again, export = command("reextract", crawl, "reextract"), command("to WARC", crawl, "export", "-aformat=warc")
        harvest = bench.ours("from WARC", seeds=crawl.out / "pages.warc.gz")
        bench.race(f"the {site} archive", again, export, harvest)


def pywb(bench: Bench) -> None:
    crawl = bench.ours(seeds=bench.url("small", "0/index.html"), format="warc", files="all")
    crawl.run()
    python = bench.work / "pywb/bin/python"
    if not python.exists():
        venv.create(bench.work / "pywb", with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "pywb", "setuptools<81"], check=True)
    line = [python, ROOT / "benchmarks/peers/with_pywb.py", crawl.out / "pages.warc.gz"]
    subprocess.run(line, cwd=crawl.out, stderr=subprocess.DEVNULL, check=True)


PARTS = {part.__name__: part for part in (cost, versions, reextract, memory, pywb)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", type=Path, default=ROOT / "benchmarks/.work", help="holds the sites")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()}")
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    with sites.serve(work / "www", work) as server:
        for name in options.parts or PARTS:
            PARTS[name](Bench(work, server, options.rounds, []))
            shutil.rmtree(work / "out")


if __name__ == "__main__":
    main()
