"""Pages for each CPU second: the `article` template beside trafilatura with metadata, on the same real pages.

Usage: python -m benchmarks.articles [--rounds N] [SET...]

It needs `pip install trafilatura lxml_html_clean`, and the pages in the folder that WEBHARVEST_TEST_DATA names.
Both start from the page's bytes and give text, title, date and author. They take turns page by page, so that a busy
machine slows both alike. Each round is a new process, so that no cache holds anything from an earlier one.
"""

import argparse
import gzip
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import trafilatura

from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document
from webharvest.template.library import Library

URL = "https://site.example/page"
TEMPLATE = Library(Path(__file__).parent).parse('<template extends="article"/>')
# It has a date in words, which makes both load their date parsers before the clock starts.
FIRST_PAGE = "<html lang=de><h1>Die Nachtlinie</h1><p>5. März 2026</p><p>Sie fährt wieder.</p></html>".encode()


def with_webharvest(body: bytes) -> bool:
    document = Document(URL, body, "text/html; charset=utf-8")
    return bool(extract(document, TEMPLATE, TEMPLATE.pages["article"], whitespace="collapse").records[0]["text"])


def with_trafilatura(body: bytes) -> bool:
    return bool(trafilatura.extract(body.decode(), url=URL, with_metadata=True, output_format="json"))


CONTESTANTS: list[Callable[[bytes], bool]] = [with_webharvest, with_trafilatura]


def one_round(files: list[Path]) -> list[tuple[float, int]]:
    """For each contestant, its pages for each CPU second, and the number of pages on which it found text."""
    for read in CONTESTANTS:
        read(FIRST_PAGE)
    seconds, found = [0.0] * len(CONTESTANTS), [0] * len(CONTESTANTS)
    for file in files:
        body = gzip.decompress(file.read_bytes())
        for place, read in enumerate(CONTESTANTS):
            started = time.process_time()
            found[place] += read(body)
            seconds[place] += time.process_time() - started
    return [(len(files) / spent, count) for spent, count in zip(seconds, found, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["articles", "news", "mixed"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    folder = Path(os.environ["WEBHARVEST_TEST_DATA"], "corpus/sets")
    files = [file for name in options.sets for file in sorted((folder / name).glob("*.html.gz"))]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rounds = list(pool.map(one_round, [files] * options.rounds))
    rates = [statistics.median(each[place][0] for each in rounds) for place in range(len(CONTESTANTS))]
    for name, rate, (_, found) in zip(("webharvest", "trafilatura"), rates, rounds[0], strict=True):
        print(f"{name}: {rate:.0f} pages a CPU second, with text on {found} of {len(files)}")
    print(f"ratio: {rates[0] / rates[1]:.1f}")


if __name__ == "__main__":
    main()
