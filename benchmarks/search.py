"""Times making the search index, searching it, and updating it after a change.

    python -m benchmarks.search [--documents 100000]

The store is filled directly. Half of the documents are kept HTML pages and half are text files. Each has about 2 KB of
made-up Chinese, Japanese or English, whose words follow Zipf's law. Queries are taken from the texts, so common words
are asked for most often.
"""

import argparse
import hashlib
import random
import re
import statistics
import string
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import psutil

from webharvest.documents.reading import read_documents
from webharvest.items import Page
from webharvest.search.index import FILE_NAME
from webharvest.search.query import search
from webharvest.search.updating import update_index
from webharvest.store import schema
from webharvest.store.archive.page import KeptPage
from webharvest.store.archive.writing import keep_pages
from webharvest.store.codec import pack, to_json
from webharvest.store.database import Store, put_rows
from webharvest.store.plan import Plan
from webharvest.store.results.downloads import batched

HAN = [chr(0x4E00 + 6 * number) for number in range(3000)]
KANA = [chr(code) for code in range(0x3042, 0x3094)]
HTML = [(b"Content-Type", b"text/html; charset=utf-8")]
RANDOM = random.Random(1)


class Language:
    def __init__(self, letters: list[str], lengths: tuple[int, ...], space: str, marks: str, words: int) -> None:
        weights = list(accumulate(1 / rank for rank in range(10, len(letters) + 10)))
        self._words = [
            "".join(RANDOM.choices(letters, cum_weights=weights, k=RANDOM.choice(lengths))) for _ in range(40_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(2, 40_002)))
        self._space, self._marks, self._count = space, marks, words

    def text(self) -> str:
        words = RANDOM.choices(self._words, cum_weights=self._weights, k=self._count)
        clauses = (self._space.join(some) + RANDOM.choice(self._marks) for some in batched(words, 8))
        return "\n".join(self._space.join(some) for some in batched(clauses, 6))


LANGUAGES = (
    Language(HAN, (1, 2, 2, 2, 3), "", "，，。", 320),
    Language(KANA + HAN[:2000], (1, 2, 2, 3, 4), "", "、。", 270),
    Language(list(string.ascii_lowercase), (2, 3, 4, 5, 7, 9), " ", ",.", 340),
)


def fill(store: Store, out: Path, numbers: range, run: int) -> list[str]:
    """Writes the documents as a run would, and returns one text in a hundred."""
    sample = []
    with store.write() as connection:
        plan = to_json(Plan("site", "", "", False, ("tsv",), (), {}))
        put_rows(connection, schema.runs, [{"id": run, "state": "finished", "started_at": run, "plan": plan}])
        for some in batched(numbers):
            visits, contents, files, kept = [], [], [], []
            for number in some:
                url, text, is_file = f"https://a.example/{number}", LANGUAGES[number % 3].text(), bool(number % 2)
                key, content = schema.key_of(url), text.encode()
                sample += [text] * (number % 100 == 0)
                place = {"key": key, "url": url, "host": "", "file": is_file, "depth": 0, "source": "", "rule": ""}
                visits.append(place | {"position": number, "live": True, "run": run, "fetched_run": run, "gone": False})
                if is_file:
                    (out / (name := f"{number}.txt")).write_bytes(content)
                    file = {"visit": key, "address": key, "url": url, "path": name, "name": name, "bytes": len(content)}
                    files.append(file | {"sha256": hashlib.sha256(content).hexdigest(), "media_type": "text/plain"})
                else:
                    contents.append({"visit": key, "pages": pack([Page(url, 200, text[:20], "")]), "outlinks": b""})
                    kept.append(KeptPage(url, run, 200, HTML, b"<html><p>" + content.replace(b"\n", b"<p>"), "html"))
            for table, rows in ((schema.visits, visits), (schema.contents, contents), (schema.files, files)):
                put_rows(connection, table, rows)
            keep_pages(connection, run, kept)
    return sample


def queries(texts: list[str]) -> dict[str, list[str]]:
    def taken(pattern: str) -> list[str]:
        return [RANDOM.choice(found) for text in texts if (found := re.findall(pattern, text))][:40]

    by_length = {f"{length} CJK": taken(f"[\u3040-\u9fff]{{{length}}}") for length in (1, 2, 4)}
    return by_length | {"1 English word": taken("[a-z]+"), "2 English words": taken("[a-z]+ [a-z]+")}


def cpu_seconds() -> float:
    """With those of the reader's process, once it has ended."""
    return sum(psutil.Process().cpu_times()[:4])


def timed(what: str, count: int, work) -> None:
    start, cpu = time.perf_counter(), cpu_seconds()
    work()
    wall, cpu = time.perf_counter() - start, cpu_seconds() - cpu
    print(f"{what:<28}{wall:7.2f} s{cpu:7.2f} s CPU{count / max(cpu, 0.01):8,.0f} a CPU second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    count = parser.parse_args().documents
    with tempfile.TemporaryDirectory() as folder, closing(Store(out := Path(folder), "site", create=True)) as store:
        texts = fill(store, out, range(count), 1)
        timed("reading the files", count // 2, lambda: read_documents(store, out, everything=True))
        timed("making the index", count, lambda: update_index(store, out))
        print(f"index: {(out / FILE_NAME).stat().st_size / 1e6:,.0f} MB")
        every = []
        for name, some in queries(texts).items():
            times, totals = [], []
            for words in some:
                start = time.process_time()
                totals.append(search(store, out, words).total)
                times.append((time.process_time() - start) * 1000)
            assert all(totals)
            every += times
            hits = statistics.median(totals)
            print(f"{name:<18}median {statistics.median(times):6.1f} ms CPU, most {max(times):6.1f}, {hits:7,.0f} hits")
        print(f"all queries       median {statistics.median(every):6.1f} ms CPU")
        fill(store, out, range(count // 100), 2)
        timed("updating after 1% changed", count // 100, lambda: update_index(store, out))


if __name__ == "__main__":
    main()
