"""Searches a harvest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from webharvest.search.index import KINDS as KINDS
from webharvest.search.index import Kind as Kind
from webharvest.search.index import open_index
from webharvest.search.snippets import pattern_of, snippet_of
from webharvest.search.tokens import expression_of, terms_of
from webharvest.search.updating import update_index
from webharvest.store.database import Store
from webharvest.store.results.downloads import NOT_STORED, Downloads
from webharvest.values.printable import one_line


@dataclass(frozen=True, slots=True)
class Hit:
    """`title` and `snippet` are plain text from the harvest, on one line."""

    kind: Kind
    url: str  # an image's or document's own; otherwise the page's
    page_url: str
    title: str
    snippet: str
    marks: tuple[tuple[int, int], ...]  # the start and end of each place in `snippet` that has one of the words
    score: float
    table: str  # of a record
    key: bytes  # of a record, in the store
    path: str | None  # of a stored image or document, as in the table `files`


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]
    total: int  # 0 if `offset` is past the last hit
    # What the index lacks, such as the text of a scan.
    notes: list[str]


def search(
    store: Store,
    out: Path,
    words: str,
    *,
    kinds: Sequence[Kind] = KINDS,
    limit: int | None = 20,
    offset: int = 0,
    update: bool = True,
) -> Found:
    """What has all the `words`, the best first. Words in quotes are a phrase, and `word*` is the start of a word.

    Without `update`, it searches the index as it is and never waits. Raises ArgumentError if `words` has no word.
    """
    terms = terms_of(words)
    if update:
        update_index(store, out)
    pattern, hits, total = pattern_of(terms), [], 0
    with open_index(out) as index, store.read() as connection:
        downloads = Downloads(connection)
        for count, score, entry, page_url in index.find(expression_of(terms), kinds, limit, offset):
            total, url = count, entry.url
            path = downloads.find([url]).get(url, NOT_STORED).path if entry.kind in ("image", "document") else None
            shown = (one_line(entry.title), *snippet_of(entry.text, pattern))
            hits.append(Hit(entry.kind, url, page_url, *shown, score, entry.table, entry.key, path))
        return Found(hits, total, [] if index.stamp is None else list(map(one_line, index.notes())))
