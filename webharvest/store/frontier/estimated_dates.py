"""Keeps a date that was read with the time of the fetch, such as "3 hours ago", the same from run to run."""

from itertools import islice
from typing import Any, NamedTuple

import orjson
from msgspec.json import decode, encode
from sqlalchemy import Connection, select

from webharvest.store.codec import to_json
from webharvest.store.database import put_rows
from webharvest.store.frontier.outcome import Outcome
from webharvest.store.schema import estimated_dates, items, key_of
from webharvest.values.estimates import Estimate, can_be_same

_KEYS_A_QUERY = 5000


class _Reading(NamedTuple):
    """What is kept of a record: a digest of its other values, and each estimated value with how it was read."""

    others: str
    dates: dict[str, tuple[Any, Estimate]]


def keep_earlier_dates(connection: Connection, outcomes: list[Outcome]) -> None:
    """Puts the earlier date in each row whose estimated date agrees with it, and stores the dates for the next run."""
    places = ((outcome, position) for outcome in outcomes for position in outcome.estimates)
    while some := list(islice(places, _KEYS_A_QUERY)):
        keys = {outcome.rows[position].key for outcome, position in some}
        stored = connection.execute(select(estimated_dates).where(estimated_dates.c.key.in_(keys)))
        readings = {key: decode(data, type=_Reading) for key, data in stored}
        for outcome, position in some:
            row = outcome.rows[position]
            values = orjson.loads(row.data)
            readings[row.key] = _reconcile(values, outcome.estimates[position], readings.get(row.key))
            outcome.rows[position] = row._replace(data=to_json(values))
        put_rows(connection, estimated_dates, [{"key": key, "data": encode(readings[key])} for key in sorted(keys)])


def forget_unused_dates(connection: Connection) -> None:
    has_item = select(items.c.key).where(items.c.key == estimated_dates.c.key).exists()
    connection.execute(estimated_dates.delete().where(~has_item))


def _reconcile(values: dict[str, Any], estimates: dict[str, Estimate], earlier: _Reading | None) -> _Reading:
    """Changes `values` in place. The same words in an unchanged record are the same date: the page was not updated."""
    others = key_of(repr([value for name, value in values.items() if name not in (*estimates, "page_url")])).hex()
    dates = {}
    for name, estimate in estimates.items():
        dates[name] = values.get(name), estimate
        if earlier and name in earlier.dates and values.get(name):
            old, how = earlier.dates[name]
            if (how.text == estimate.text and others == earlier.others) or can_be_same(
                old, how, values[name], estimate
            ):
                values[name] = old
                # The date stays as exact as it first was, but the words are now these.
                dates[name] = old, Estimate(estimate.text, how.slack, how.kind)
    return _Reading(others, dates)
