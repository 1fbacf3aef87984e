"""Times the workbench on a list of 500 KB, from a request to its parsed answer.

    python -m benchmarks.preview [--kilobytes 500] [--repeats 20]

Each preview is of a text that the server has not seen, as in typing. The exit status is 1 if a median is over 200 ms.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp
from scrapy.settings import Settings

from webharvest.ui.workbench.api import Workbench
from webharvest.ui.workbench.server import serving

TARGET_MS = 200
ROW = """<li class="notice">
  <img src="thumbs/{0}.png" alt=""><h3><a href="/art/{0}.html">关于开展第{0}次安全检查的通知</a></h3>
  <p class="summary">各区县、各有关单位：为做好第{0}期安全生产工作，现将有关事项通知如下，请认真贯彻执行。</p>
  <span class="office">第{1}办公室</span> <span class="date">2026年3月{1}日</span>
  <span class="views">浏览 {0} 次</span>
</li>
"""
FIELDS = """<field name="title" css="h3"/><field name="link" css="a" type="url"/>
  <field name="summary" css=".summary"/><field name="date" css=".date" type="date"/>
  <field name="views" css=".views" regex="\\d+" type="int"/>"""
PATTERN = '<h3><a href="(?<link>[^"]+)">(?<title>[^<]+)</a></h3>\\s*<p class="{}">(?<summary>[^<]+)'
PAGES = {
    "rows, five fields": f'<record name="notices" css="li.notice">{FIELDS}</record>',
    "rows, one field failing": f'<record name="notices" css="li.notice">{FIELDS}<field name="by" css=".of"/></record>',
    "rows by regex": f'<record name="notices"><regex><![CDATA[{PATTERN.format("summary")}]]></regex></record>',
    "a failing regex": f'<record name="notices"><regex><![CDATA[{PATTERN.format("lead")}]]></regex></record>',
    "links and images": "<links/><images/><follow/>",
}


def page_of(kilobytes):
    rows = range(kilobytes * 1024 // len(ROW.format(100, 10).encode()) + 1)
    listed = "".join(ROW.format(number, number % 28 + 1) for number in rows)
    return f'<!doctype html><meta charset="utf-8"><title>通知公告</title><ul>{listed}</ul>', len(rows)


def template_of(rules, remark=""):
    return f'<template><!-- {remark} --><page name="main">{rules}</page></template>'


async def measure(home, repeats):
    settings = Settings()
    settings.setmodule("webharvest.settings", "project")
    settings.setdict({"WEBHARVEST_HOME": str(home), "LOG_ENABLED": False}, "cmdline")
    async with serving(Workbench("", None, settings), 0) as access, aiohttp.ClientSession() as session:

        async def call(action, **order):
            url, started = f"http://{access.hosts[0]}/api/{action}?token={access.token}", time.perf_counter()
            async with session.post(url, json=order, raise_for_status=True) as response:
                return await response.json(), (time.perf_counter() - started) * 1000

        opened, elapsed = await call("open", address="list.html", text=template_of(""))
        print(f"{'opening the page':26}{elapsed:7.0f} ms")
        key, medians = opened["page"]["key"], []
        for name, rules in PAGES.items():
            before = time.process_time()
            results = [await call("preview", key=key, text=template_of(rules, number)) for number in range(repeats)]
            used = (time.process_time() - before) * 1000 / repeats
            times, rows = [elapsed for _, elapsed in results], results[-1][0]["tables"][0]["total"]
            medians.append(statistics.median(times))
            print(
                f"{name:26}{medians[-1]:7.0f} ms median {max(times):5.0f} ms slowest {used:5.0f} ms CPU {rows:7,} rows"
            )
        source, spans = opened["page"]["source"], opened["page"]["spans"]
        first, second = [n for n, span in enumerate(spans) if span and source.startswith("<a ", span[0])][:2]
        for edit in ("field", "rows"):
            places = [{"key": key, "element": each} for each in ([first, second] if edit == "rows" else [second])]
            _, elapsed = await call("edit", key=key, text=template_of(""), edit=edit, places=places)
            print(f"{f'a click, for {edit}':26}{elapsed:7.0f} ms")
    return max(medians)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kilobytes", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    html, rows = page_of(options.kilobytes)
    print(f"{len(html.encode()) / 1024:,.0f} KB, {rows:,} rows")
    with tempfile.TemporaryDirectory() as home:
        Path(home, "list.html").write_text(html, encoding="utf-8")
        raise SystemExit(asyncio.run(measure(home, options.repeats)) > TARGET_MS)


if __name__ == "__main__":
    main()
