"""Times each page of the dashboard on a store of a million records and 300 sites, also while a crawl writes to it.

    python -m benchmarks.dashboard [--records 1000000] [--sites 300] [--home FOLDER]

The store comes from two real crawls of a shop on loopback. With --home it is kept there, and used again the next time.
The exit status is 1 if a page's median is over 300 ms.
"""

import argparse
import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from html import unescape
from pathlib import Path
from urllib.parse import urlencode

import aiohttp
import psutil
from aiohttp import web

TARGET_MS = 300
REPEATS = 5
ROWS_A_PAGE = 100
THINGS = ("kettle", "teapot", "cup", "caddy", "whisk", "tray", "急須", "湯呑み", "盖碗", "茶壶")
COLOURS = ("red", "green", "blue", "black", "white", "grey", "brown")
TEMPLATE = """<template><page name="list"><follow page="list" css="a.next"/>
  <record name="goods" css="li" key="sku">
    <field name="name" css="b"/><field name="sku" css="u"/><field name="price" css="i" type="decimal"/>
    <field name="added" css="s" type="date"/><field name="picture" css="img" type="file"/>
  </record>
</page></template>"""
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><title>{}</title><circle r="90"/></svg>'
GOODS = {"harvest": "shop", "table": "goods"}
UNFINISHED = re.compile(r"being read|Reading the store|will follow|being indexed")


class Shop:
    """Answers for every site, as their HTTP proxy. Each day, one price in a hundred is different."""

    def __init__(self, pages):
        self.pages, self.day = pages, 0

    async def answer(self, request):
        if request.path.endswith(".svg"):
            return web.Response(text=PICTURE.format(request.url), content_type="image/svg+xml")
        if request.path != "/":
            return web.Response(status=404)
        site, page = int(re.search(r"\d+", request.host)[0]), int(request.query.get("page", 1))
        first = (site * self.pages + page - 1) * ROWS_A_PAGE
        rows = "".join(map(self.row, range(first, first + ROWS_A_PAGE)))
        more = f'<a class="next" href="/?page={page + 1}">next</a>' * (page < self.pages)
        return web.Response(text=f"<title>Shop {site}</title><ul>{rows}</ul>{more}", content_type="text/html")

    def row(self, n):
        price = n * 7919 % 100_000 / 100 + self.day * (n % 100 == 0)
        picture = f'<img src="/{n}.svg">' * (n % 1000 == 0)
        values = f"<u>S{n}</u> <i>{price:.2f}</i> <s>2026-{n % 12 + 1:02}-{n % 28 + 1:02}</s>"
        return f"<li>{picture}<b>{COLOURS[n % 7]} {THINGS[n % 10]} no. {n}</b> {values}</li>"


def pages_of(records, key):
    page = {"harvest": "shop", "url": "http://shop1.example/"}
    return {
        "health": ("/", {}),
        "overview": ("/harvest", {"harvest": "shop"}),
        "site": ("/site", {"harvest": "shop", "site": "shop7.example"}),
        "changes": ("/changes", {"harvest": "shop"}),
        "table": ("/table", GOODS),
        "table, last page": ("/table", {**GOODS, "page": records // 50}),
        "table, sorted": ("/table", {**GOODS, "sort": "-price"}),
        "table, sorted, last page": ("/table", {**GOODS, "sort": "name", "page": records // 50}),
        "table, one site, sorted": ("/table", {**GOODS, "site": "shop7.example", "sort": "price"}),
        "table, rare word": ("/table", {**GOODS, "filter": "S12345"}),
        "table, word in 10%, sorted": ("/table", {**GOODS, "filter": "急須", "sort": "price"}),
        "table, word and condition": ("/table", {**GOODS, "filter": "kettle price<10", "sort": "added"}),
        "table, two conditions": ("/table", {**GOODS, "filter": "price<500 added>=2026-07", "sort": "name"}),
        "table, word in all, sorted": ("/table", {**GOODS, "filter": "no", "sort": "price"}),
        "table of pages": ("/table", {"harvest": "shop", "table": "pages"}),
        "gallery": ("/gallery", {"harvest": "shop"}),
        "record": ("/record", {"harvest": "shop", "key": key}),
        "differences": ("/page", page),
        "kept page": ("/frame", page),
        "search, rare word": ("/search", {"q": "S12345"}),
        "search, word in 1%": ("/search", {"q": "red 急須"}),
        "search, word in 10%": ("/search", {"q": "kettle"}),
    }


class Client:
    def __init__(self, session, url, process):
        self.session, self.process = session, psutil.Process(process.pid)
        self.origin, self.token = url.split("/?token=")

    async def get(self, path, query):
        started = time.perf_counter()
        async with self.session.get(f"{self.origin}{path}?{urlencode({**query, 'token': self.token})}") as response:
            response.raise_for_status()
            return await response.text(), (time.perf_counter() - started) * 1000

    def memory(self):
        sizes = [each.memory_info().rss >> 20 for each in (self.process, *self.process.children())]
        return f"server {sizes[0]} MB, largest other process {max(sizes[1:])} MB"

    async def prepare(self, title, path, query):
        """The first visit starts a copy or an index. The page answers meanwhile."""
        started, slowest = time.perf_counter(), 0
        while True:
            html, elapsed = await self.get(path, query)
            slowest = max(slowest, elapsed)
            if not UNFINISHED.search(html):
                break
            await asyncio.sleep(1)
        seconds = time.perf_counter() - started
        print(f"{title}: complete after {seconds:.1f} s, slowest answer {slowest:.0f} ms; {self.memory()}", flush=True)

    async def measure(self, pages):
        """For each page, the median time and the server's mean CPU time."""
        found = {}
        for name, (path, query) in pages.items():
            before = sum(self.process.cpu_times()[:2])
            times = [(await self.get(path, query))[1] for _ in range(REPEATS)]
            found[name] = statistics.median(times), (sum(self.process.cpu_times()[:2]) - before) * 1000 / REPEATS
        return found


async def run(home, records, sites):
    shop = Shop(-(-records // sites // ROWS_A_PAGE))
    runner = web.ServerRunner(web.Server(shop.answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    proxy = f"http://127.0.0.1:{runner.addresses[0][1]}"
    environment = {**os.environ, "WEBHARVEST_HOME": str(home), "http_proxy": proxy, "no_proxy": ""}

    async def scrapy(*words, **options):
        return await asyncio.create_subprocess_exec(sys.executable, "-m", "scrapy", *words, env=environment, **options)

    async def crawl():
        shop.day += 1
        return await scrapy("crawl", "shop", "-aseeds=seeds.txt", "-aworkers=1", "-sDOWNLOAD_DELAY=0", "-LERROR")

    if not (home / "harvest").exists():
        (home / "templates").mkdir(parents=True, exist_ok=True)
        (home / "templates/shop.xml").write_text(TEMPLATE, "utf-8")
        (home / "seeds.txt").write_text("".join(f"http://shop{n}.example/\n" for n in range(sites)), "utf-8")
        for _ in range(2):
            if await (await crawl()).wait():
                raise SystemExit("the crawl failed")
    print(f"{sites * shop.pages * ROWS_A_PAGE:,} records on {sites:,} sites", flush=True)
    started = [await scrapy("dashboard", "--no-browser", stdout=subprocess.PIPE)]
    try:
        async with aiohttp.ClientSession() as session:
            client = Client(session, (await started[0].stdout.readline()).decode().split()[-1], started[0])
            changes = unescape((await client.get("/changes", {"harvest": "shop"}))[0])
            pages = pages_of(records, re.search(r"&key=(\w+)", changes)[1])
            for name in ("health", "table", "table of pages", "gallery", "search, rare word"):
                await client.prepare(name, *pages[name])
            idle = await client.measure(pages)
            print(f"idle: {client.memory()}", flush=True)
            shop.day = int(time.time()) % 1000
            started.append(await crawl())
            while "queued" not in (await client.get("/", {}))[0]:
                if started[1].returncode is not None:
                    raise SystemExit("the crawl ended before it was seen")
                await asyncio.sleep(0.2)
            busy = await client.measure(pages)
            ended = "" if "queued" in (await client.get("/", {}))[0] else " (it ended before the last page)"
            print(f"during a crawl{ended}: {client.memory()}")
    finally:
        for process in started:
            if process.returncode is None:
                process.terminate()
                await process.wait()
        await runner.cleanup()
    print(f"{'ms':30}{'idle':>8}{'CPU':>8}{'crawl':>8}{'CPU':>8}")
    for name in pages:
        print(f"{name:30}" + "".join(f"{value:8.0f}" for value in (*idle[name], *busy[name])))
    return max(median for median, _ in (*idle.values(), *busy.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--sites", type=int, default=300)
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = (options.home or Path(temporary)).resolve()
        raise SystemExit(asyncio.run(run(home, options.records, options.sites)) > TARGET_MS)


if __name__ == "__main__":
    main()
