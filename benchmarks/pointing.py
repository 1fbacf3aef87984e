"""How many labelled values a template gets that was made by pointing at those of one page.

    python -m benchmarks.pointing CORPUS [--sets labelled lists products] [--half 0] [--verbose]

CORPUS is the folder `corpus` of the test data. The workbench's own edits are used, without a browser.

labelled, products: On a site's first page, each value is clicked, or selected if a click takes more or less than it.
Values that the first page does not show as text are counted apart.
Two other pages are open beside it, without labels. The template is scored on all pages but the first. Then, as a user
would, the first page on which a field is wrong gets one Correct, and the pages that taught nothing are scored again.
Where a page shows the value several times, the place is the one that `scrapy learn` finds most likely.

lists: The links of the first and the third row are clicked with Rows. The score is the share of labelled row links
that the template gives, on that page and on the site's other pages.

--half 0 or 1 takes every second site, so that the others can be left out while tuning.
"""

import argparse
import gzip
import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from benchmarks.learn import clean, read, verdict
from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.extraction.records import matches
from webharvest.learning.candidates import candidates
from webharvest.learning.evaluation import Scope
from webharvest.learning.occurrences import ValueFinder
from webharvest.learning.pointer import Pointer, value_at
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import lineage, shown
from webharvest.template.library import Library
from webharvest.ui.workbench import clicks, corrections, lists
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Evaluation
from webharvest.ui.workbench.outline import Outline
from webharvest.ui.workbench.pages import OpenPage
from webharvest.ui.workbench.start import BLANK
from webharvest.values.numbers import to_decimal
from webharvest.web.dom import Text
from webharvest.web.urls import host_of, without_fragment

LIBRARY = Library(Path(__file__).parent, offline=True)


def opened(document):
    return OpenPage("", "", document.url, document, Outline(document), None, False, None)


def evaluate(text, page, peers=()):
    return Evaluation(Buffer(LIBRARY, "", text), page, None, None, [each.document for each in peers if each != page])


def spellings(field, value):
    """A price is labelled as a number, and shown as the site writes it."""
    if field != "price" or not re.fullmatch(r"[\d.]+", value):
        return [clean(value).lstrip(": ")]
    plain = [format(Decimal(value), form) for form in (",.2f", ".2f", ",.0f", ".0f")[: 2 if Decimal(value) % 1 else 4]]
    swapped = [each.translate(str.maketrans(",.", marks)) for each in plain for marks in (".,", " ,")]
    return plain + swapped


def pointer_for(page, field, value):
    scope = Scope.of(page.document)
    finder = ValueFinder(scope)
    found = [each for text in spellings(field, value) for each in finder.occurrences(text)]
    seen = [each for each in found if each.node and not each.attribute and not lineage(each.node)[0].closest("head")]
    best = min(candidates(seen, scope, Hints(field)), key=lambda each: each.cost, default=None)
    if best is None:
        return None
    node, text = best.occurrence.node, best.occurrence.value
    element, own = lineage(node)[0], node.data if isinstance(node, Text) else ""
    click = Pointer(element, own, max(own.find(text), 0) + 1)
    taken = value_at(scope, click)[0].value
    return (
        click if taken == text or (field == "price" and len(taken) < len(text) + 5) else Pointer(element, text, 0, True)
    )


def is_right(evaluation, key, field, labels):
    result = evaluation.rules[key]
    value = result.attempts[0].value if result.attempts else None
    if field == "price" and value is not None:
        with suppress(ValueError):
            amount = value if isinstance(value, Decimal | int) else to_decimal(value, money=True)
            return any(amount == to_decimal(clean(each), money=True) for each in labels)
    return verdict(result.rule, value, labels) == "right"


def measure_values(pages, verbose):
    """`pages` are pairs of a document and its labels by field."""
    pages, counts = [(opened(document), labels) for document, labels in pages], Counter()
    peers = [page for page, _ in pages[:3]]
    for field in sorted({field for _, labels in pages for field in labels}):
        labelled = [(page, labels[field]) for page, labels in pages if labels.get(field)]
        if len(labelled) < 2:
            continue
        (first, values), *rest = labelled
        if (pointer := pointer_for(first, field, values[0])) is None:
            counts["not shown"] += len(rest)
            continue
        counts["values selected" if pointer.selected else "values clicked"] += 1
        try:
            edit = clicks.add_field(evaluate(BLANK, first, peers), pointer)
        except HarvestError:
            counts.update({"labelled": len(rest), "labelled after": len(rest)})
            continue
        text, key = edit.text, edit.chosen
        wrong = [each for each in rest if not is_right(evaluate(text, each[0]), key, field, each[1])]
        counts.update({"labelled": len(rest), "right": len(rest) - len(wrong)})
        for page, labels in wrong[:1] if len(rest) > 1 else ():
            if second := pointer_for(page, field, labels[0]):
                with suppress(HarvestError):
                    there = evaluate(text, page, peers)
                    text = corrections.correct(
                        there, there.rules[key], second, [(evaluate(text, first), pointer)], []
                    ).text
                    rest = [each for each in rest if each[0] is not page]
        after = sum(is_right(evaluate(text, page), key, field, labels) for page, labels in rest) if wrong else len(rest)
        counts.update({"labelled after": len(rest), "right after": after})
        if verbose and wrong:
            print(
                f"  {field} {values[0][:40]!r}: {len(wrong)} wrong, then {len(rest) - after}",
                edit.text[50:-40],
                text[50:-40],
            )
    return counts


def measure_rows(pages, verbose):
    (document, labels), counts = pages[0], Counter()
    links = {}
    for link in sorted(document.select("a[href]"), key=lambda each: len(shown(each))):
        links[without_fragment(next(matches.addresses(link, document), ""))] = link
    clicked = [Pointer(links[url]) for url in labels["rows"] if url in links][:3:2]
    if len(clicked) < 2:
        return Counter({"not shown": len(labels["rows"])})
    text = BLANK
    with suppress(HarvestError):
        text = lists.make_rows(evaluate(BLANK, opened(document)), *clicked).text
        text = clicks.add_link(evaluate(text, opened(document)), clicked[0]).text
    for page, own in pages:
        records = evaluate(text, opened(page)).extraction.records
        urls = {without_fragment(value) for row in records for value in row.values() if isinstance(value, str)}
        right = len(urls.intersection(own["rows"]))
        counts.update({"labelled": len(set(own["rows"])), "right": right, "further rows": max(len(records) - right, 0)})
        if verbose and not right == len(set(own["rows"])) == len(records):
            print(f"  {own['id']}: {right} of {len(set(own['rows']))}, in {len(records)} rows", text[35:250])
    return counts


def sites_of(corpus, name):
    if name == "labelled":
        for path in sorted(corpus.glob("labelled/*/labels.json")):
            labels = json.loads(path.read_bytes())
            yield path.parent.name, [(read(path.parent / page), labels[page]) for page in sorted(labels)]
        return
    folder, sites = corpus / "sets" / name, defaultdict(list)
    for each in map(json.loads, gzip.decompress((folder / "labels.jsonl.gz").read_bytes()).splitlines()):
        body = gzip.decompress((folder / f"{each['id']}.html.gz").read_bytes())
        labels = each if name == "lists" else {field: each[field] for field in ("price", "sku")}
        sites[host_of(each["url"])].append((Document(each["url"], body, "text/html; charset=utf-8"), labels))
    yield from sorted(sites.items())


def line(name, counts):
    shares = (
        f"{counts['right' + when]}/{total} {counts['right' + when] / total:.1%}{when and ' after one Correct'}"
        for when in ("", " after")
        if (total := counts["labelled" + when])
    )
    return f"{name:28}" + "; ".join(
        [
            *shares,
            *(
                f"{counts[each]} {each}"
                for each in ("values clicked", "values selected", "not shown", "further rows")
                if counts[each]
            ),
        ]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sets", nargs="+", default=["labelled", "lists", "products"])
    parser.add_argument("--half", type=int, choices=(0, 1))
    parser.add_argument("--verbose", action="store_true", help="print each site, and the template of each miss")
    options = parser.parse_args()
    for name in options.sets:
        total = Counter()
        for number, (site, pages) in enumerate(sites_of(options.corpus, name)):
            if options.half in (None, number % 2):
                total += (counts := (measure_rows if name == "lists" else measure_values)(pages, options.verbose))
                if options.verbose and counts and name != "lists":
                    print(line(site, counts), flush=True)
        print(line(name, total), flush=True)


if __name__ == "__main__":
    main()
