"""Reports two different things that have one key on one site, as two shops in one mall can."""

from collections import defaultdict
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import orjson
from sqlalchemy import bindparam, select

from webharvest.items import Problem
from webharvest.store.changes.restoring import is_empty
from webharvest.store.changes.work import Work, pending
from webharvest.store.codec import to_json
from webharvest.store.history_schema import records
from webharvest.store.schema import items, visits

_own = visits.alias()
# Items that lost to a record of another seed. Both pages were checked in one run, so neither is out of date.
_LOSERS = (
    select(*items.c["visit", "kind", "label", "data"], records.c.data.label("kept"), _own.c.url.label("kept_url"))
    .add_columns(visits.c.url, visits.c.problems)
    .select_from(pending)
    .join(records, records.c.key == pending.c.key)
    .join(items, (items.c.key == pending.c.key) & (items.c.visit != records.c.visit))
    .join(visits, visits.c.key == items.c.visit)
    .join(_own, _own.c.key == records.c.visit)
    .where(visits.c.live, visits.c.seed != _own.c.seed, visits.c.checked_run == _own.c.checked_run)
    # Without this, SQLite would read all items, since their index has the order that is asked for.
    .where(items.c.key.in_(select(pending.c.key).correlate(None)))
    .order_by(items.c.visit, items.c.position)
)


def report_key_conflicts(work: Work) -> None:
    """Adds a row of errors.tsv to each page with a row that was left out for a record with which it shares no value."""
    updates = []
    for visit, group in groupby(chain.from_iterable(work.batches(_LOSERS)), attrgetter("visit")):
        by_kind = defaultdict(list)
        for row in group:
            if _shares_no_value(work, row):
                by_kind[row.kind].append(row)
        if by_kind:
            problems = [Problem(*each) for each in orjson.loads(row.problems or b"[]")]
            problems += [Problem(row.url, row.url, _reason(rows[0])) for rows in by_kind.values()]
            updates.append({"of": visit, "problems": to_json(list(dict.fromkeys(problems)))})
    if updates:
        work.connection.execute(visits.update().where(visits.c.key == bindparam("of")), updates)


def _shares_no_value(work: Work, row: Any) -> bool:
    lost, kept, key_parts = orjson.loads(row.data), orjson.loads(row.kept), orjson.loads(row.label).split(" | ")
    names = lost.keys() - {"page_url", *work.volatile.get(row.kind, ())}
    pairs = [(lost[name], kept.get(name)) for name in names if str(lost[name]) not in key_parts]
    compared = [one == other for one, other in pairs if not (is_empty(one) or is_empty(other))]
    return bool(compared) and not any(compared)


def _reason(row: Any) -> str:
    return (
        f'record "{row.kind}": rows were left out, because {row.kept_url} has other values under the same key, such as '
        f'"{orjson.loads(row.label)}"; add page_url, or another field that tells them apart, to the key'
    )
