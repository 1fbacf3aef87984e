"""The least time that a job can take with our libraries: `python -m benchmarks.floor STAGE URLS OUTPUT [TEMPLATE]`.

URLS is a file that lists every page, so no link has to be found. Each core gets a process with its share of them.
There is no store, no kept page, no check, no pipeline and no export. The stages are:

download   Scrapy, without middlewares, fetches each page and drops it.
extract    It also applies the template, and appends the items as lines of JSON.
saved      URLS is a folder. Scrapy is only imported. Each page is parsed, and its file of images is written.
"""

import gc
import os
import sys
from pathlib import Path

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from benchmarks.race import ROOT
from webharvest.processes import count_cores
from webharvest.web import dom

REQUESTS_IN_FLIGHT = 32


def extractor(template_file):
    from webharvest.extraction.extract import extract
    from webharvest.extraction.page.document import Document
    from webharvest.store.codec import to_json
    from webharvest.template.library import Library

    template = Library(ROOT).load(Path(template_file)) if template_file else Library(ROOT).get("site")

    def lines(response):
        document = Document(response.url, response.body, response.headers[b"Content-Type"].decode())
        found = extract(document, template, template.page_for(response.url), whitespace="collapse")
        return b"\n".join([*map(to_json, found.records or [[found.title, found.links, found.images]]), b""])

    return lines


def download(urls, read, output):
    class Spider(scrapy.Spider):
        name = "floor"

        async def start(self):
            for url in urls:
                yield scrapy.Request(url, dont_filter=True, meta={"verbatim_url": True})

        def parse(self, response):
            if read:
                output.write(read(response))

    settings = {
        **dict.fromkeys(("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"), REQUESTS_IN_FLIGHT // count_cores()),
        **{f"{kind}_BASE": {} for kind in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")},
        "LOG_LEVEL": "ERROR",
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        "TWISTED_REACTOR_ENABLED": False,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(crawler := process.create_crawler(Spider))
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    process.start()
    assert not any("exception" in name for name in crawler.stats.get_stats())


def read_saved(pages, folder, output):
    for page in pages:
        tree = dom.parse(page.read_bytes(), positions=False)
        rows = [(image.attr("src"), image.attr("alt"), image.parent.text) for image in tree.select("img")]
        target = output / page.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text("".join("\t".join("".join((cell or "").split()) for cell in row) + "\n" for row in rows))


def main(stage, source, output, template=None):
    source, output, cores = Path(source), Path(output), count_cores()
    pages = sorted(source.rglob("*.html")) if stage == "saved" else source.read_text().split()
    read = extractor(template) if stage == "extract" else None
    number = next((n for n in range(1, cores) if not os.fork()), 0)
    if stage == "saved":
        read_saved(pages[number::cores], source, output)
    else:
        with (output / f"{number}.jsonl").open("wb") as file:
            download(pages[number::cores], read, file)
    if not number and sum(os.wait()[1] for _ in range(1, cores)):
        sys.exit("a process has failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
