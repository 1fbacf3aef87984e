"""Shows how time and memory grow with the rows of one page: python -m benchmarks.growth [time|memory|limit]

time: CPU for each documented locator, at two sizes. A ratio near 1 means that time is linear in the rows.
memory: peak memory of a whole crawl of one saved page, less that of a crawl of a page with one row.
limit: what a crawl says of a page with more rows than the limit.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document
from webharvest.template.library import Library

SIZES = (2_000, 16_000)


def terms(rows):
    return "<title>T</title><h2>Head</h2><dl>" + "".join(f"<dt>t{n}</dt><dd><b>d{n}</b></dd>" for n in range(rows))


def items(rows):
    row = '<li class="row"><a href="/{0}">t{0}</a> <span>Price: {0}</span></li>\n'
    return '<title>T</title><meta name="a" content="b"><h2>Head</h2><ul id="u">' + "".join(map(row.format, range(rows)))


def table(rows):
    row = '<tr><td><a href="/{0}">Item {0}</a></td><td>{0}.50</td><td>2026-03-05</td></tr>\n'
    return "<table><tr><th>Name<th>Price<th>Date</tr>" + "".join(map(row.format, range(rows))) + "</table>"


def unclosed(rows):
    return "".join(f'<div class="row"><a href="/{n}">t{n}</a>' for n in range(rows))


def feed(rows):
    row = "<item><title>t{0}</title><link>/{0}</link></item>"
    return "<rss><channel><generator>g</generator>" + "".join(map(row.format, range(rows))) + "</channel></rss>"


def api(rows):
    return json.dumps(
        {"n": 1, "rows": [{"name": f"Item {n}", "price": n + 0.5, "date": "2026-03-05"} for n in range(rows)]}
    )


def offers(rows):
    graph = [{"@type": "Offer", "name": f"t{n}", "price": n} for n in range(rows)]
    return f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>'


# The page, the record's locator and the field's locator.
LOCATORS = [
    *((terms, 'css="dt"', f'css="{css}"') for css in ("+ dd", "+ dd b", "+ dd > b::text", "~ dd", "+ dd + dt")),
    *((terms, 'css="dt"', f'xpath="{path}"') for path in ("following-sibling::dd[1]", "following-sibling::*[1]/b")),
    *((terms, 'css="dd"', f'xpath="{path}"') for path in ("preceding-sibling::dt[1]", "preceding::dt[1]")),
    (terms, 'css="dt"', 'xpath="following-sibling::dd"'),
    (terms, 'css="dt"', 'xpath="normalize-space(following-sibling::dd[1])"'),
    *((terms, f'css="{css}"', "") for css in ("dt + dd", "dt ~ dd", "dt + dd::text", "dd:nth-of-type(2n)")),
    *((items, f'css="{css}"', "") for css in ("li:nth-child(odd)", "li:not(:first-child)", "li:not(:last-child)")),
    *((items, 'css="li"', f'css="{css}"') for css in ("a", "> a", "a::text", "a::attr(href)", "span:contains(P)")),
    *((items, 'css="li"', f'xpath="{path}"') for path in ("a", "//a", "//title", "/html/head/title", "(//h2)[1]")),
    *((items, 'css="li"', f'xpath="{path}"') for path in ("../@id", "../../h2", "ancestor::body/h2")),
    *((items, 'css="li"', f'xpath="{path}"') for path in ("preceding::h2[1]", "string(//title)", "count(../li)")),
    (items, 'css="li"', 'xpath="../preceding-sibling::h2[1]"'),
    (items, "xpath=\"//li[has-class('row')]\"", "xpath=\"a[re:test(., 't')]\""),
    (items, 'css="li"', 'xpath="//title" regex="T"'),
    (items, 'css="li"', 'from="page" css="h2"'),
    (items, 'css="li"', 'from="url" regex="\\w+"'),
    (items, 'css="li"', 'meta="a"'),
    (items, 'css="li"', 'label="Price"'),
    (items, 'css="li"', 'regex="Price: (\\d+)"'),
    (items, 'css="li"', 'like="Price: {n}"'),
    (items, 'css="a" regex="t"', ""),
    (items, 'regex="&lt;li.*?>(?P&lt;f>t\\d+)&lt;.*?Price: (?P&lt;g>\\d+)"', ""),
    (items, 'like="&lt;li {*}>&lt;a {*}>{f}&lt;/a> &lt;span>{g}&lt;/span>"', ""),
    (items, 'label="Price"', ""),
    (table, 'css="tr"', 'label="Price"'),
    (table, 'css="tr"', 'css="td:nth-child(2)"'),
    (table, 'css="tr"', 'xpath="ancestor::table//th[2]"'),
    (unclosed, 'css=".row"', 'css="a"'),
    *((feed, 'xpath="//item"', f'xpath="{path}"') for path in ("title", "../generator", "//generator")),
    (feed, 'css="item"', 'css="+ item title"'),
    (api, 'json="rows"', 'json="name"'),
    (api, 'json="rows"', 'from="page" json="n"'),
    (offers, 'meta="Offer"', 'meta="name"'),
    (offers, 'meta="Offer"', 'meta="Product.name"'),
]
FIELDS = '<field name="name" {}/><field name="price" type="price" {}/><field name="date" type="date" {}/>'
CRAWLS = [
    (api, 200_000, 'json="rows"', FIELDS.format("", "", "")),
    (table, 100_000, 'css="tr"', FIELDS.format('css="a"', 'label="Price"', 'css="td:last-child"')),
]


def template(record, fields):
    return f'<template><page name="p"><record name="rows" {record}>{fields}</record></page></template>'


def show_time():
    print(f"{'record':44} {'field':50} µs a row at {SIZES[0]:,} and {SIZES[1]:,}, and their ratio")
    for page, record, field in LOCATORS:
        rules = Library(Path()).parse(template(record, f'<field name="f" {field}/>'))
        costs = []
        for rows in SIZES:
            document, start = Document("http://site.test/", page(rows).encode()), time.process_time()
            extract(document, rules, rules.pages["p"], whitespace="collapse")
            costs.append((time.process_time() - start) / rows * 1e6)
        print(f"{record[:44]:44} {field:50} {costs[0]:7.1f} {costs[1]:7.1f} {costs[1] / costs[0]:5.1f}", flush=True)


def crawl(page, rows, record, fields):
    """The peak memory in bytes, the number of records and the errors of a crawl of one saved page."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "templates").mkdir()
        (home / "templates/big.xml").write_text(template(record, fields))
        (saved := home / ("page.json" if page is api else "page.html")).write_text(page(rows))
        arguments = [f"-aseeds={saved}", f"-aout={home / 'out'}", "-aworkers=1"]
        process = subprocess.Popen(
            [sys.executable, "-m", "scrapy", "crawl", "big", *arguments],
            env={**os.environ, "WEBHARVEST_HOME": name},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        peak = os.wait4(process.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        tables = (home / "out/rows.tsv", home / "out/errors.tsv")
        records, errors = (path.read_text().splitlines()[1:] if path.exists() else [] for path in tables)
        return peak, len(records), errors


def show_memory():
    for page, rows, *rules in CRAWLS:
        base, (peak, records, _) = crawl(page, 1, *rules)[0], crawl(page, rows, *rules)
        print(f"{page.__name__}: {records:,} records, peak {peak >> 20} MiB, {(peak - base) // rows:,} bytes a row")


def show_limit():
    from webharvest.extraction.records.evaluator import MAX_ROWS

    peak, records, errors = crawl(api, MAX_ROWS + 1, *CRAWLS[0][2:])
    print(f"{MAX_ROWS + 1:,} rows: {records} records, peak {peak >> 20} MiB, errors.tsv: {errors}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("time", "memory", "limit"):
        {"time": show_time, "memory": show_memory, "limit": show_limit}[part]()
