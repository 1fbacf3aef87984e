"""How many labelled values `scrapy learn` gets right, and how long it takes to learn.

    python -m benchmarks.learn CORPUS [--starts 5] [--unlabelled 2] [--verbose]

CORPUS has a folder for each site, with its pages and a labels.json: {"page.htm": {"field": ["value", ...]}}.
One page teaches the first value of each field, and the pages after it are given without labels. On every page but the
teacher, a field that has labels is right if the template's value is one of them.
"""

import argparse
import html
import json
import time
from collections import Counter
from pathlib import Path

from webharvest.extraction.page.document import Document
from webharvest.extraction.records.values import as_text
from webharvest.learning.induction import learn
from webharvest.learning.writing import Draft, read_page
from webharvest.template.library import Library


def clean(label: str) -> str:
    return " ".join(html.unescape(label).split())


def read(file: Path) -> Document:
    return Document(file.absolute().as_uri(), file.read_bytes())


def measure(site: Path, start: int, unlabelled: int, verbose: bool) -> tuple[Counter[str], float]:
    """The count of each verdict, and the seconds that learning took. A field that the teacher lacks is `untaught`."""
    labels = json.loads((site / "labels.json").read_bytes())
    names = sorted(labels)
    names = names[start:] + names[:start]
    taught = {field: [clean(values[0])] for field, values in labels[names[0]].items() if values}
    began = time.perf_counter()
    learned = learn([read(site / name) for name in names[: unlabelled + 1]], taught)
    seconds = time.perf_counter() - began
    draft = Draft(learned, "item")
    template = Library(site).parse(draft.text())
    if verbose:
        print(site.name, names[0], *learned.failures, draft.text(), sep="\n")
    counts: Counter[str] = Counter()
    for name in names[1:]:
        record = next(iter(read_page(template, template.pages[draft.page], read(site / name)).records), {})
        for field, values in labels[name].items():
            value, wanted = as_text(record.get(field)), list(map(clean, values))
            if wanted or value:
                miss = (
                    "untaught" if field not in taught else "invented" if not wanted else "wrong" if value else "empty"
                )
                verdict = "right" if value in wanted else miss
                counts[verdict] += 1
                if verbose and verdict != "right":
                    print(f"  {verdict}: {site.name} {name} {field}: {value[:100]!r}, labelled {wanted}")
    return counts, seconds


def line(name: str, counts: Counter[str], seconds: float) -> str:
    labelled = counts.total() - counts["invented"]
    faults = ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("wrong", "empty", "untaught", "invented"))
    share = f"{counts['right']:5}/{labelled:<5} {counts['right'] / (labelled or 1):6.1%}"
    return f"{name:28} {share}  {faults}; slowest {seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--starts", type=int, default=1, help="teach with each of this many first pages in turn")
    parser.add_argument("--unlabelled", type=int, default=2, help="pages given besides the teacher")
    parser.add_argument("--verbose", action="store_true", help="print each template and each miss")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    slowest = 0.0
    for labels in sorted(options.corpus.glob("*/labels.json")):
        results = [measure(labels.parent, n, options.unlabelled, options.verbose) for n in range(options.starts)]
        counts, seconds = sum((counts for counts, _ in results), Counter[str]()), max(took for _, took in results)
        print(line(labels.parent.name, counts, seconds))
        total, slowest = total + counts, max(slowest, seconds)
    print(line("all", total, slowest))


if __name__ == "__main__":
    main()
