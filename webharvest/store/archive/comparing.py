"""Compares a draft with the real store: what differs, and what the templates no longer find."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, func, select

from webharvest.store import codec
from webharvest.store.archive.draft import NEVER_FETCHED, UNREAD, Draft, is_whole
from webharvest.store.changes.restoring import is_empty
from webharvest.store.database import Store
from webharvest.store.history_schema import held_keys, past_records, records
from webharvest.store.record_keys import SITE_BYTES
from webharvest.store.results.downloads import stream, stream_batches
from webharvest.store.schema import contents, visits

SHOWN = 10

# A site's part of a record key, a kind of record, and a field.
_Output = tuple[bytes, str, str]


class Example(NamedTuple):
    key: str
    old: Any
    new: Any


@dataclass(slots=True)
class Comparison:
    """Pairs of numbers are those of the real store and of the draft. Pages that are not kept count for neither."""

    runs: int
    not_kept: int
    pages: tuple[int, int] = (0, 0)
    past_versions: tuple[int, int] = (0, 0)
    # By kind: how many current records are "added", "changed" and "removed".
    records: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # By kind and field: how many current records have another value, and one of them.
    fields: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], Example] = field(default_factory=dict)
    # By kind and field, for all that today's templates declare: how many current records have a value.
    filled: dict[tuple[str, str], list[int]] = field(default_factory=dict)
    had_values: bool = False
    # How many pages and files the templates want that were never fetched, and the first few.
    missing: int = 0
    missing_urls: list[str] = field(default_factory=list)
    # By site: the time before which the templates do not fit its pages, as after a redesign.
    readable_since: dict[bytes, float] = field(default_factory=dict)

    def lost(self, share: float) -> list[str]:
        """A sentence for each thing of which the draft has no more than this share."""
        counts = {f'the field "{name}" of "{kind}" has a value in': pair for (kind, name), pair in self.filled.items()}
        found = [
            f"{what} {new:,} records, not {old:,}" for what, (old, new) in counts.items() if new <= old * share < old
        ]
        if not found and self.had_values and self.filled and not any(new for _, new in self.filled.values()):
            found.append("the template finds no value on any kept page")
        if self.pages[1] <= self.pages[0] * share < self.pages[0]:
            found.append(f"the template reads {self.pages[1]:,} pages, not {self.pages[0]:,}")
        return found


def compare(real: Store, draft: Draft, *, all_history: bool) -> Comparison:
    """With `all_history`, the templates are taken to fit the pages of all times."""
    result = Comparison(len(draft.runs), draft.runs[-1].not_kept)
    declared = ((t.name, c.name) for t in draft.plan.tables for c in t.columns[1:] if c.type != "file")
    result.filled = {output: [0, 0] for output in declared}
    with real.read() as old, draft.store.read() as new:
        unread = set(new.scalars(select(visits.c.key).where(UNREAD)))
        held = set() if is_whole(old, draft) else set(old.scalars(select(held_keys.c.key)))
        has_page = (contents.c.visit == visits.c.key) & (func.length(contents.c.pages) > len(codec.pack([])))
        pages = select(visits.c.key).where(visits.c.live, has_page)
        result.pages = (sum(key not in unread for (key,) in stream(old, pages)), sum(1 for _ in stream(new, pages)))
        count_past = select(func.count()).select_from(past_records)
        result.past_versions = (old.execute(count_past).scalar_one(), new.execute(count_past).scalar_one())
        _compare_records(result, _current(old, unread, held), _current(new, set(), held))
        never = visits.c.live & visits.c.error.contains(NEVER_FETCHED)
        result.missing = new.execute(select(func.count()).where(never)).scalar_one()
        result.missing_urls = list(new.scalars(select(visits.c.url).where(never).order_by("position").limit(SHOWN)))
        if len(draft.runs) > 1 and not all_history:
            result.readable_since = _readable_since(old, new, draft.runs[0].finalized_at)
    return result


def _current(connection: Connection, unread: set[bytes], held: set[bytes]) -> Iterator[Any]:
    query = select(*records.c["key", "kind", "label", "data", "visit"]).order_by(records.c.key)
    return (row for row in stream(connection, query) if row.visit not in unread and row.key not in held)


def _compare_records(result: Comparison, old_rows: Iterator[Any], new_rows: Iterator[Any]) -> None:
    """Both are in the order of their keys."""
    old, new = next(old_rows, None), next(new_rows, None)
    while old or new:
        key = min(row.key for row in (old, new) if row)
        pair = [row if row and row.key == key else None for row in (old, new)]
        either = pair[0] or pair[1]
        assert either is not None
        sides: list[dict[str, Any]] = [orjson.loads(row.data) if row else {} for row in pair]
        before, after = sides
        for side, values in enumerate(sides):
            for name, value in values.items():
                if not is_empty(value) and (counts := result.filled.get((either.kind, name))):
                    counts[side] += 1
        result.had_values |= bool(before)
        if not (before and after):
            result.records[either.kind]["added" if after else "removed"] += 1
        elif before != after:
            result.records[either.kind]["changed"] += 1
            for name in {**after, **before}:
                if before.get(name) != after.get(name):
                    result.fields[either.kind, name] += 1
                    example = Example(orjson.loads(either.label), before.get(name), after.get(name))
                    result.examples.setdefault((either.kind, name), example)
        old, new = next(old_rows, None) if pair[0] else old, next(new_rows, None) if pair[1] else new


def _readable_since(old: Connection, new: Connection, start: float) -> dict[bytes, float]:
    """A field that most of a site's records have now, and that once had values where the draft has none, shows it."""
    old_first, _ = _first_values(old)
    new_first, current = _first_values(new)
    since: dict[bytes, float] = {}
    for (site, kind, name), first in new_first.items():
        is_usual = 2 * current[site, kind, name] >= current[site, kind, "page_url"]
        if is_usual and max(start, old_first.get((site, kind, name), inf)) < first:
            since[site] = max(first, since.get(site, first))
    return since


def _first_values(connection: Connection) -> tuple[dict[_Output, float], Counter[_Output]]:
    """For each field, when it first had a value, and in how many current records it has one."""
    first: dict[_Output, float] = {}
    current: Counter[_Output] = Counter()
    for table in (records, past_records):
        for batch in stream_batches(connection, select(*table.c["key", "kind", "data", "since"])):
            for key, kind, data, since in batch:
                outputs = [
                    (key[-SITE_BYTES:], kind, n) for n, value in orjson.loads(data).items() if not is_empty(value)
                ]
                first.update((output, since) for output in outputs if since < first.get(output, inf))
                current.update(outputs if table is records else ())
    return first, current
