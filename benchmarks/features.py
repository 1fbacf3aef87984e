"""Times each feature through each interface, on few pages and on many: `python -m benchmarks.features`.

No speed was tuned on these pages. They are Debian's Apache and PostgreSQL manuals, and for `product` and `lists`,
copies of the real shops and lists in the folder that WEBHARVEST_TEST_DATA names.
"""

import argparse
import codecs
import gzip
import os
import shutil
import sys
from pathlib import Path

from benchmarks import sites
from benchmarks.crawls import LIFTED, Bench
from benchmarks.kept_pages import command
from benchmarks.race import ROOT, Contestant

FEW, COPIES = 10, 12
_RUN = """
import sys, webharvest
harvest = webharvest.run("site", seeds=sys.argv[1], out=sys.argv[2], depth=0, files="none", settings={}, quiet=True)
assert harvest.ok and harvest.rows("pages")
"""
_EXTRACT = """
import sys, pathlib, webharvest
for url in pathlib.Path(sys.argv[1]).read_text().split():
    page = pathlib.Path(sys.argv[2], url.split("/", 3)[3])
    webharvest.extract("article", page.read_bytes(), url=url).rows("articles")
"""


def copies(www: Path, name: str) -> list[Path]:
    """The pages of a labelled set. They are stored as UTF-8, whatever they declare."""
    pages = []
    for packed in sorted(Path(os.environ["WEBHARVEST_TEST_DATA"], "corpus/sets", name).glob("*.html.gz")):
        for copy in range(COPIES):
            pages.append(page := www / f"real-{name}" / str(copy) / packed.stem)
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_bytes(codecs.BOM_UTF8 + gzip.decompress(packed.read_bytes()))
    return pages


def features(bench: Bench, pages: dict[str, list[Path]]) -> None:
    """`pages` has the files for each spider."""
    www, out, crawls = bench.work / "www", bench.work / "out/python", []
    for spider, files in pages.items():
        (listed := bench.work / f"{spider}.txt").write_text(
            "\n".join(f"{bench.server.http}/{file.relative_to(www)}" for file in files)
        )
        name = f"crawl {spider}, {len(files):,} pages"
        crawls.append(bench.ours(name, spider=spider, seeds=listed, depth=0))
    site, seeds = crawls[0], bench.work / "site.txt"
    bench.race(
        "features",
        *crawls,
        command("reextract", site, "reextract"),
        command("export to WARC", site, "export", "-aformat=warc"),
        bench.ours("crawl of that WARC file", seeds=site.out / "pages.warc.gz", depth=0),
        command("first search", site, "search", "index"),
        command("second search", site, "search", "server"),
        Contestant("webharvest.run", [sys.executable, "-c", _RUN.format(LIFTED), seeds, out], out),
        Contestant("webharvest.extract of article", [sys.executable, "-c", _EXTRACT, seeds, www], out),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", type=Path, default=ROOT / "benchmarks/.work", help="holds the sites")
    options = parser.parse_args()
    (work := options.work.resolve()).mkdir(parents=True, exist_ok=True)
    with sites.serve(work / "www", work) as server:
        www = work / "www"
        manuals = sorted(
            page for name in ("apache", "postgresql") for page in sites.build(www, name).glob("*/**/*.html")
        )
        many = {"site": manuals, "article": manuals, "product": copies(www, "products"), "lists": copies(www, "lists")}
        for pages in ({spider: files[:: len(files) // FEW][:FEW] for spider, files in many.items()}, many):
            features(Bench(work, server, options.rounds, []), pages)
            shutil.rmtree(work / "out")


if __name__ == "__main__":
    main()
