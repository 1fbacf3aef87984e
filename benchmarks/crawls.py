"""Times webharvest beside its peers: `python -m benchmarks.crawls [WORKLOAD...]`."""

import argparse
import compileall
import itertools
import json
import shutil
import subprocess
import sys
import venv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import rows, sites
from benchmarks.race import ROOT, Contestant, race
from tests.deployment.server import Server as Scrapyd

HERE = Path(__file__).parent
PEERS = {"scrapling": "Scrapling", "crawlee": "Crawlee", "scrapy": "plain Scrapy"}
# Sized so that the fastest peer takes about 10 s on the machine of docs/performance.md.
PAGES = {
    "details_by_selector": 14_000,
    "details_by_pattern": 22_000,
    "lists_by_selector": 4500,
    "lists_by_pattern": 12_000,
}
# The jobs that are also run with a user's pipeline, and with a cookie.
VARIED = ("small", "details_by_selector", "lists_by_selector")
QUICK = ("small", "large", *PAGES, "saved", "store_size", "many_hosts", "tenfold")
# Only courtesy is lifted. The store, the guards, robots.txt and the exports stay on.
LIFTED = {"DOWNLOAD_DELAY": 0, "CONCURRENT_REQUESTS": 32, "CONCURRENT_REQUESTS_PER_DOMAIN": 32}


@dataclass
class Bench:
    work: Path
    server: sites.Server
    rounds: int
    peers: list[str]
    quick: bool = False
    scale: float = 1.0
    with_floor: bool = False

    def url(self, site: str, path: str = "index.html", origin: str | None = None) -> str:
        sites.build(self.work / "www", site)
        return f"{origin or self.server.http}/{site}/{path}"

    def index(self, site: str, pages: int) -> str:
        """The URL of a page that links to so many of the site's pages."""
        page = sites.build(self.work / "www", site) / f"{pages}-index.html"
        if not page.with_name(f"{pages - 1}.html").exists():
            raise SystemExit(f"the site {site} has fewer than {pages:,} pages; give a smaller --scale")
        page.write_text(sites.index(f"{n}.html" for n in range(pages)))
        return self.url(site, page.name)

    def ours(self, name="webharvest", read=None, settings=LIFTED, spider="site", **arguments) -> Contestant:
        out = self.work / "out" / name
        arguments = {"out": out, "format": "jsonl", "files": "none", **arguments}
        options = [*(f"-a{n}={v}" for n, v in arguments.items()), *(f"-s{n}={v}" for n, v in settings.items())]
        trust = {"SSL_CERT_FILE": str(self.server.certificate)}
        return Contestant(name, [sys.executable, "-m", "scrapy", "crawl", spider, *options], out, read, trust)

    def peer(self, peer: str, job: str, seed: str, read, file: str = "pages.jsonl") -> Contestant:
        out = self.work / "out" / peer
        trust = dict.fromkeys(("SSL_CERT_FILE", "CURL_CA_BUNDLE"), str(self.server.certificate))
        command = [self.peer_python(), HERE / "peers" / f"with_{peer}.py", job, seed, out / file]
        return Contestant(PEERS[peer], command, out, read, trust, is_peer=True)

    def floors(self, urls: Iterable[str], *template: Path) -> list[Contestant]:
        """With --floor: what is left of the job without our own work."""
        listed = self.work / "urls.txt"
        listed.write_text("\n".join(urls))
        return self.floor("download", listed) + self.floor("extract", listed, *template)

    def floor(self, stage: str, source: Path, *template: Path) -> list[Contestant]:
        out = self.work / "out" / stage
        command = [sys.executable, "-m", "benchmarks.floor", stage, source, out, *template]
        return [Contestant(f"floor: {stage}", command, out)] if self.with_floor else []

    def peer_python(self) -> Path:
        python, ready = self.work / "peers/bin/python", self.work / "peers/ready"
        if not ready.exists():
            venv.create(self.work / "peers", with_pip=True, clear=True)
            subprocess.run([python, "-m", "pip", "install", "-qr", HERE / "peers/requirements.txt"], check=True)
            ready.touch()
        return python

    def race(self, title: str, *contestants: Contestant) -> None:
        race(title, contestants, self.rounds, quick=self.quick)


def whole_site(bench: Bench, site: str, *, secure: bool = False) -> None:
    seed = bench.url(site, origin=bench.server.https if secure else None)
    ours = [bench.ours(read=rows.pages, seeds=seed)]
    if not bench.quick:
        ours.append(bench.ours("webharvest, one process", rows.pages, seeds=seed, workers=1))
        ours.append(bench.ours("webharvest, TSV", rows.pages, seeds=seed, format="tsv"))
    if site in VARIED:
        ours += variants(bench, rows.pages, seed)
    if not secure:
        folder = bench.work / "www" / site
        ours += bench.floors(bench.url(site, str(page.relative_to(folder))) for page in folder.rglob("*.html"))
    peers = [bench.peer(peer, "site", seed, rows.pages) for peer in bench.peers]
    bench.race(f"{sites.MANUALS[site][0]}{' over HTTPS with gzip' * secure}", *ours, *peers)


def records(bench: Bench, job: str) -> None:
    pages = round(PAGES[job] * bench.scale)
    seed, template = bench.index(job.partition("_")[0], pages), HERE / "templates" / f"{job}.xml"
    ours = [bench.ours(read=rows.records, seeds=seed, template=template)]
    if job in VARIED:
        ours += variants(bench, rows.records, seed, template=template)
    ours += bench.floors((f"{seed.rpartition('/')[0]}/{n}.html" for n in range(pages)), template)
    peers = [bench.peer(peer, job, seed, rows.records, "rows.jsonl") for peer in bench.peers]
    bench.race(f"{job.replace('_', ' ')}, {pages:,} pages", *ours, *peers)


def variants(bench: Bench, read, seed: str, **arguments) -> list[Contestant]:
    """The same job with a user's pipeline, and on a site that sets a cookie."""

    def with_pipeline(name: str, cls: str) -> Contestant:
        settings = {**LIFTED, "ITEM_PIPELINES": json.dumps({f"benchmarks.pipelines.{cls}": 100})}
        return bench.ours(name, read, settings, seeds=seed, **arguments)

    # The rows' URLs have another port, so they are not compared.
    cookie = bench.ours("with a cookie", seeds=seed.replace(bench.server.http, bench.server.cookie), **arguments)
    plain = [] if bench.quick else [with_pipeline("with a pipeline, one process", "Plain")]
    return [cookie, with_pipeline("with a pipeline that allows workers", "Declared"), *plain]


def saved(bench: Bench) -> None:
    folder, out = sites.build(bench.work / "www", "small"), bench.work / "out/parsel"
    script = [bench.peer_python(), HERE / "peers/with_parsel.py", folder, out]
    bench.race(
        "saved pages to image_and_text",
        bench.ours(read=rows.image_and_text, settings={}, seeds=folder, format="image_and_text"),
        *bench.floor("saved", folder),
        Contestant("parsel, that format alone", script, out, rows.image_and_text, is_peer=True),
    )


def store_size(bench: Bench) -> None:
    template = HERE / "templates/lists_by_selector.xml"
    ours = bench.ours(
        seeds=bench.index("lists", 100_000 // sites.ROWS), template=template, format="tsv", archive="none"
    )
    race("100,000 list records, without kept pages", [ours], 1)
    store, table = ((ours.out / name).stat().st_size for name in ("harvest.db", "rows.tsv"))
    print(f"  the store has {store / 1e6:.1f} MB, {store / table:.2f} times their TSV")


def downloads(bench: Bench) -> None:
    seed = bench.url("downloads")
    ours = bench.ours(read=rows.downloads, seeds=seed, files="all")
    bench.race("small downloads", ours, bench.peer("scrapy", "downloads", seed, rows.downloads))


def under_scrapyd(bench: Bench) -> None:
    seed, folder = bench.url("postgresql"), bench.work / "out/scrapyd"
    folder.mkdir(parents=True)
    daemon, out = Scrapyd(folder), folder / "results"
    daemon.start()
    try:
        subprocess.run([sys.executable, "-m", "scrapy", "deploy", daemon.url], cwd=ROOT, env=daemon.env, check=True)
        settings = [f"{name}={value}" for name, value in LIFTED.items()]
        job = partial(daemon.run, "site", seeds=seed, out=str(out), format="jsonl", files="none", setting=settings)
        scheduled = Contestant("as a Scrapyd job", job, out, rows.pages)
        bench.race("postgresql-doc-15 under Scrapyd", bench.ours(read=rows.pages, seeds=seed), scheduled)
    finally:
        daemon.stop()


def many_hosts(bench: Bench) -> None:
    origins = (f"http://127.0.0.{n}:{bench.server.logged}" for n in range(1, sites.HOSTS + 1))
    seeds = [bench.url("plain", f"{n}.html", origin) for origin in origins for n in range(sites.PAGES_PER_HOST)]
    (bench.work / "hosts.txt").write_text("\n".join(seeds))
    bench.server.log.write_text("")
    ours = bench.ours(settings={"DOWNLOAD_DELAY": 1}, seeds=bench.work / "hosts.txt")
    race(f"{sites.HOSTS} hosts with a delay of 1 s", [ours], 1)
    starts, slowest = defaultdict(list), 0.0
    for host, end, seconds, _ in map(str.split, bench.server.log.read_text().splitlines()):
        starts[host].append(float(end) - float(seconds))
        slowest = max(slowest, float(seconds))
    every = list(itertools.chain(*starts.values()))
    least = min(b - a for times in starts.values() for a, b in itertools.pairwise(sorted(times)))
    # With robots.txt, a host's pages are as many delays apart as there are pages.
    share = sites.PAGES_PER_HOST / (max(every) - min(every))
    print(f"  {len(every):,} requests at {share:.1%} of the allowed rate; the shortest gap was {least:.3f} s")
    print(f"  {sites.PAGES_PER_HOST / ours.seconds:.1%} over the whole process, with start-up and export")
    floor = sites.PAGES_PER_HOST + slowest
    print(f"  {floor / ours.seconds:.1%} against the floor of {floor:.1f} s, which includes one slow answer")


def tenfold(bench: Bench) -> None:
    runs = [bench.ours(name, seeds=bench.url(site)) for name, site in (("6,851 pages", "small"), ("68,511", "tenfold"))]
    bench.race("ten times the pages", *runs[bench.quick :])


def start_up(bench: Bench) -> None:
    home, seed = bench.work / "home", bench.url("plain", "0.html")
    (home / "templates").mkdir(parents=True, exist_ok=True)
    text = (HERE / "templates/details_by_selector.xml").read_text()
    for n in range(200):
        (home / f"templates/t{n}.xml").write_text(text.replace("<template>", f'<template hosts="site{n}.example">'))
    ours = bench.ours(read=rows.pages, settings={**LIFTED, "WEBHARVEST_HOME": home}, seeds=seed)
    race("one page, with 200 templates", [bench.peer("scrapy", "site", seed, rows.pages), ours], bench.rounds * 5)


def repeat(bench: Bench) -> None:
    seed = bench.url("large", origin=f"http://127.0.0.1:{bench.server.logged}")
    first, again = (bench.ours(read=rows.pages, seeds=seed) for _ in range(2))
    first.name, again.name, again.fresh = "first run", "repeat", False
    bench.race("a repeat of the unchanged large pages", first, again)
    sent = []
    for run in (first, again):
        bench.server.log.write_text("")
        run.run()
        sent.append(sum(int(line.split()[3]) for line in bench.server.log.read_text().splitlines()))
    print(f"  the repeat moved {sent[1] / sent[0]:.2%} of {sent[0] / 1e6:.0f} MB")


def limits(bench: Bench) -> None:
    files = (bench.ours(name, seeds=bench.url("huge", name), files="all") for name in ("tiny.zip", "huge.zip"))
    bench.race("a download of 1 GB", *files)
    pages = (bench.ours(f"{n:,} images", seeds=bench.url("plain", f"images-{n}.html")) for n in (1, 1000, 10_000))
    bench.race("images under one parent", *pages)
    (bench.work / "million.txt").write_text("".join(f"{bench.server.http}/plain/0.html?n={n}\n" for n in range(10**6)))
    settings = {**LIFTED, "CLOSESPIDER_PAGECOUNT": 20_000}
    race("a frontier of a million URLs", [bench.ours(settings=settings, seeds=bench.work / "million.txt")], 1)


WORKLOADS = {
    **{site: partial(whole_site, site=site) for site in sites.MANUALS},
    "https": partial(whole_site, site="postgresql", secure=True),
    **{job: partial(records, job=job) for job in PAGES},
    **{run.__name__: run for run in (saved, store_size, downloads, under_scrapyd, many_hosts, tenfold)},
    **{run.__name__: run for run in (start_up, repeat, limits)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"default: all of {', '.join(WORKLOADS)}")
    parser.add_argument("--rounds", type=int, help="default: 3, or 1 with --quick")
    parser.add_argument("--quick", action="store_true", help="the main workloads; a peer stops once another has won")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the pages of the details and lists")
    parser.add_argument("--floor", action="store_true", help="also time the libraries alone; see benchmarks/floor.py")
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=PEERS)
    parser.add_argument("--work", type=Path, default=ROOT / "benchmarks/.work", help="holds the sites and the peers")
    options = parser.parse_args()
    if unknown := set(options.workloads) - WORKLOADS.keys():
        parser.error(f"unknown workload {unknown.pop()}")
    # As pip does for the peers.
    compileall.compile_dir(ROOT / "webharvest", quiet=1)
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    rounds = options.rounds or (1 if options.quick else 3)
    with sites.serve(work / "www", work) as server:
        for name in options.workloads or (QUICK if options.quick else WORKLOADS):
            WORKLOADS[name](Bench(work, server, rounds, options.peers, options.quick, options.scale, options.floor))
            shutil.rmtree(work / "out")


if __name__ == "__main__":
    main()
