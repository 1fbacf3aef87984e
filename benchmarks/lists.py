"""Times list detection on real pages, and on a page that grows.

Usage: python benchmarks/lists.py FOLDER, where FOLDER is corpus/sets/lists of the test data.
"""

import gzip
import json
import sys
import time
from pathlib import Path
from statistics import median

from webharvest.extraction.automatic.lists.listing import find_listing
from webharvest.extraction.page.document import Document

ROWS = {
    "items": '<li><a href="/art/{n}.html">Notice number {n} about road works</a><span>2026-03-05</span></li>',
    "headings": '<h3>2026-03-05</h3><ul><li><a href="/art/{n}.html">Notice number {n} about road works</a></li></ul>',
    "scripts": '<p><a href="#" onclick="show({n})">Notice {n} about road works</a> 03-05 <a href="?p={n}">{n}</a>',
}


def milliseconds(url: str, body: bytes) -> float:
    """The least CPU time of three detections, without parsing."""
    times = []
    for _ in range(3):
        document = Document(url, body, "text/html; charset=utf-8")
        assert document.tree is not None
        start = time.process_time()
        find_listing(document)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def main(folder: Path) -> None:
    labels = map(json.loads, gzip.decompress((folder / "labels.jsonl.gz").read_bytes()).splitlines())
    times = [
        milliseconds(each["url"], gzip.decompress((folder / f"{each['id']}.html.gz").read_bytes())) for each in labels
    ]
    print(f"{len(times)} real pages: median {median(times):.1f} ms, slowest {max(times):.0f} ms")
    script = "<script>function show(n) { location = '/art/' + n }</script>"
    for name, row in ROWS.items():
        for count in (100, 1000, 10_000):
            body = script + "".join(row.format(n=n) for n in range(count))
            each = 1000 * milliseconds("https://notices.example/", body.encode()) / count
            print(f"{name}, {count:,} rows: {each:.0f} µs a row")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
