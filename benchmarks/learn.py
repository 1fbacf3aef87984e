"""How many labelled values `scrapy learn` gets right, and how long it takes to learn.

    python -m benchmarks.learn CORPUS [--starts 5] [--unlabelled 2] [--no-values] [--verbose]

CORPUS has a folder for each site, with its pages and a labels.json: {"page.htm": {"field": ["value", ...]}}.
One page teaches the first value of each field, and the pages after it are given without labels. On every page but the
teacher, a field that has labels is right if the template's value is one of them.

With --no-values, the same pages are given with no label at all. Each labelled field is then scored, on the pages that
were not given, by the one column that has most of its values. A typed column is compared with the converted label.
"""

import argparse
import html
import json
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from webharvest.extraction.page.document import Document
from webharvest.extraction.records.values import as_text
from webharvest.learning.induction import learn
from webharvest.learning.proposal.site import propose_template
from webharvest.learning.writing import Draft, read_page, template_text
from webharvest.template.library import Library
from webharvest.template.rules import FieldRule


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
                counts["right" if value in wanted else miss] += 1
                if verbose and value not in wanted:
                    print(f"  {miss}: {site.name} {name} {field}: {value[:100]!r}, labelled {wanted}")
    return counts, seconds


def measure_without_values(site: Path, start: int, unlabelled: int, verbose: bool) -> tuple[Counter[str], float]:
    labels = json.loads((site / "labels.json").read_bytes())
    names = sorted(labels)
    names = names[start:] + names[:start]
    began = time.perf_counter()
    proposal = propose_template([read(site / name) for name in names[: unlabelled + 1]])
    seconds = time.perf_counter() - began
    template = Library(site).parse(text := template_text(proposal.pages))
    if verbose:
        print(site.name, names[0], text, *proposal.notes, sep="\n")
    page = list(template.pages.values())[-1]
    records = {
        name: next(iter(read_page(template, page, read(site / name)).records), {}) for name in names[unlabelled + 1 :]
    }
    counts: Counter[str] = Counter()
    for field in {field for each in labels.values() for field in each}:
        cases = [(record, labels[name][field]) for name, record in records.items() if labels[name].get(field)]
        columns = (
            [verdict(rule, record.get(rule.name), wanted) for record, wanted in cases]
            for rule in page.records[0].fields
        )
        counts.update(best := max(columns, key=lambda verdicts: verdicts.count("right")))
        if verbose and set(best) - {"right"}:
            print(f"  {site.name} {field}: {dict(Counter(best))}")
    return counts, seconds


def verdict(rule: FieldRule, value: object, labels: list[str]) -> str:
    # Some labels begin with the colon that ends the words before the value.
    for label in (clean(each).lstrip(": ") for each in labels):
        with suppress(ValueError):
            if value is not None and value == (rule.convert(label) if rule.convert else label):
                return "right"
    return "wrong" if value else "empty"


def line(name: str, counts: Counter[str], seconds: float) -> str:
    labelled = counts.total() - counts["invented"]
    faults = ", ".join(f"{counts[kind]} {kind}" for kind in ("wrong", "empty", "untaught", "invented"))
    share = f"{counts['right']:5}/{labelled:<5} {counts['right'] / (labelled or 1):6.1%}"
    return f"{name:28} {share}  {faults}; slowest {seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--starts", type=int, default=1, help="teach with each of this many first pages in turn")
    parser.add_argument("--unlabelled", type=int, default=2, help="pages given besides the teacher")
    parser.add_argument("--no-values", action="store_true", help="give no example values")
    parser.add_argument("--verbose", action="store_true", help="print each template and each miss")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    slowest, run = 0.0, measure_without_values if options.no_values else measure
    for labels in sorted(options.corpus.glob("*/labels.json")):
        results = [run(labels.parent, n, options.unlabelled, options.verbose) for n in range(options.starts)]
        counts, seconds = sum((counts for counts, _ in results), Counter[str]()), max(took for _, took in results)
        print(line(labels.parent.name, counts, seconds))
        total, slowest = total + counts, max(slowest, seconds)
    print(line("all", total, slowest))


if __name__ == "__main__":
    main()
