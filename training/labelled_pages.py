"""The labelled pages that the model of main text learns from, and a label for each of their lines."""

import csv
import gzip
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from webharvest.extraction.automatic.article.layout import Layout
from webharvest.extraction.page.document import Document

DATA = Path(os.environ.get("WEBHARVEST_TEST_DATA", "../shared"))
sys.path.append(str(DATA))
from check_sets import text_f1, tokens  # noqa: E402

__all__ = ["LabelledPage", "labelled_pages", "line_labels", "text_f1"]

# People disagree on what the main text of these kinds of page is, so their labels count less.
UNCLEAR_KINDS = ("service", "product", "collection", "listing")


@dataclass(frozen=True)
class LabelledPage:
    set: str
    name: str
    site: str
    document: Document
    text: str
    weight: float = 1
    # Made from another page, for training only.
    derived: bool = False


def labelled_pages() -> Iterator[LabelledPage]:
    for number, page in enumerate([*public_sets(), *chinese_and_japanese()]):
        yield page
        if page.set == "chinese and japanese" or (page.set != "mixed" and number % 3 == 0):
            yield shortened(page, 1 + number // 3 % 3)


def chinese_and_japanese() -> Iterator[LabelledPage]:
    """Model-labelled pages. Each run of main text is given by the first words of its first and its last line."""
    with (DATA / "corpus/MANIFEST.tsv").open(encoding="utf-8") as manifest:
        charsets = {row["file"]: row["header_charset"] for row in csv.DictReader(manifest, delimiter="\t")}
    for row in Path(__file__).with_name("chinese_and_japanese.tsv").read_text("utf-8").splitlines()[1:]:
        name, site, *openings = row.split("\t")
        body = (DATA / "corpus/pages" / name).read_bytes()
        document = Document("file:///page.html", body, f"text/html; charset={charsets[name]}")
        lines = [line.text for line in Layout(document.select("body")[0]).lines]
        edges = [0]
        for opening in openings:
            edges.append(next(n for n in range(edges[-1], len(lines)) if lines[n].startswith(opening)))
        text = [line for first, last in zip(edges[1::2], edges[2::2], strict=True) for line in lines[first : last + 1]]
        yield LabelledPage("chinese and japanese", name, site, document, "\n".join(text))


def shortened(page: LabelledPage, length: int) -> LabelledPage:
    """The page with only the first lines of its text. Notices are often that short, and the sets have few of them."""
    twin = Document(page.document.url, page.document.tree.html.encode(), "text/html; charset=utf-8")
    lines = Layout(twin.select("body")[0]).lines
    labels = line_labels([line.text for line in lines], page.text)
    text = [line for line, label in zip(lines, labels, strict=True) if label]
    for line in text[length:]:
        for node in line.nodes:
            node.extract()
    return LabelledPage(page.set, page.name, page.site, twin, "\n".join(line.text for line in text[:length]), 0.7, True)


def public_sets() -> Iterator[LabelledPage]:
    for name in ("articles", "news", "mixed"):
        folder = DATA / "corpus/sets" / name
        for label in map(json.loads, gzip.decompress((folder / "labels.jsonl.gz").read_bytes()).splitlines()):
            body = gzip.decompress((folder / f"{label['id']}.html.gz").read_bytes())
            # As a saved file, so that nothing depends on the address.
            document = Document("file:///page.html", body, "text/html; charset=utf-8")
            site = (urlsplit(label["url"]).hostname or "").removeprefix("www.")
            weight = 0.5 if label.get("kind") in UNCLEAR_KINDS else 1
            yield LabelledPage(name, label["id"], site, document, label["text"], weight)


def line_labels(lines: list[str], text: str) -> list[bool]:
    """Whether each line is part of the text."""
    wanted, words = tokens(text), [tokens(line) for line in lines]
    runs = set(zip(*(wanted[n:] for n in range(4)), strict=False))
    stream = [word for line in words for word in line]
    covered = {n + step for n in range(len(stream)) if tuple(stream[n : n + 4]) in runs for step in range(4)}
    matched, start = [], 0
    for line in words:
        matched.append(sum(n in covered for n in range(start, start + len(line))) > 0.6 * len(line))
        start += len(line)
    # A line of few words also matches a whole line of the text, if its neighbours match.
    whole = Counter(tuple(tokens(line)) for line in text.splitlines())
    labels = [
        found or bool(line and tuple(line) in whole and any(matched[max(0, n - 2) : n + 3]))
        for n, (line, found) in enumerate(zip(words, matched, strict=True))
    ]
    # Of a line that the page has more often than the text, the copies among other lines of the text count.
    copies, joined = defaultdict(list), f" {' '.join(wanted)} "
    for n, line in enumerate(words):
        if labels[n]:
            copies[" ".join(line)].append(n)
    support = [min(30, len(line)) * label for line, label in zip(words, labels, strict=True)]
    for line, numbers in copies.items():
        if len(numbers) > 1:
            numbers.sort(key=lambda n: -sum(support[max(0, n - 4) : n + 5]))
            for n in numbers[max(1, joined.count(f" {line} ")) :]:
                labels[n] = False
    return labels
