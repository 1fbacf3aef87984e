"""What is due, and when."""

from typing import Any

import orjson
from sqlalchemy import Connection, Select, bindparam, case, func, literal, literal_column, select

from webharvest.revisit.budget import urgency
from webharvest.store.codec import pack, to_json
from webharvest.store.database import upsert
from webharvest.store.entries import Trail, Urgency
from webharvest.store.history_schema import evidence, list_pages
from webharvest.store.run import Run, previous_run
from webharvest.store.schema import contents, frontier, items, visits
from webharvest.store.timetable import Timetable
from webharvest.template.model import DAY, HOUR

DUE_AT = func.coalesce(visits.c.due_at, 0.0)

_DUE = Urgency.DUE.value
_ENTRY = ("key", "url", "host", "file", "depth", "source", "context")
_LENGTHS = {
    "up to 2 hours": 2 * HOUR,
    "2 to 12 hours": 12 * HOUR,
    "12 hours to 2 days": 2 * DAY,
    "2 to 10 days": 10 * DAY,
    "10 to 45 days": 45 * DAY,
    "over 45 days": None,
}


def queue_due(connection: Connection, run: Run, now: float) -> int:
    """Puts the live visits that are due on the frontier, and returns their number.

    Where a budget is too small for all, the most urgent go, and the others are put off.
    """
    timetable = Timetable(connection, run, now)
    if previous := previous_run(connection, run):
        timetable.follow_rules(previous.plan)
    due = visits.c.live & (now >= DUE_AT)
    added = 0
    for budget, rules in timetable.budgets.values():
        waiting = due & visits.c.rule.in_(rules)
        allowance = budget.allowance(now)
        if connection.scalar(select(visits.c.position).where(waiting).offset(allowance).limit(1)) is None:
            added += _queue(connection, select(visits.c.key).where(waiting))
            continue
        value: Any = urgency(now, func.coalesce(evidence.c.seen_at, visits.c.due_at, 0.0), evidence.c.wait)  # type: ignore[arg-type]
        ranked = select(visits.c.key).outerjoin(evidence, evidence.c.visit == visits.c.key).where(waiting)
        ranked = ranked.order_by(value.desc().nulls_first(), visits.c.position).limit(allowance)
        added += _queue(connection, ranked)
        # Settling charges the budget; this only finds when it will next allow a fetch.
        budget.spend(allowance, now)
        later = max(budget.next_fetch(), now + min(timetable.revisit(rule).min for rule in rules))
        # The crawler fetches any seed or link that is due, so the others must not look so.
        chosen = select(frontier.c.id).where(frontier.c.key == visits.c.key, frontier.c.urgency == _DUE).exists()
        connection.execute(visits.update().where(waiting, ~chosen).values(due_at=later))
    budgeted = [rule for _, rules in timetable.budgets.values() for rule in rules]
    added += _queue(connection, select(visits.c.key).where(due, visits.c.rule.not_in(budgeted)))
    _forget_earlier_pages(connection)
    return added


def _forget_earlier_pages(connection: Connection) -> None:
    """A list's page is taken for a repeat if it matches the digest of an earlier one, which its context holds.

    Those digests are from another run, and since then the entries may have shifted by just a page.
    """
    has_rows = select(items.c.visit).where(items.c.visit == frontier.c.key).exists()
    query = (
        select(frontier.c.id, frontier.c.context)
        .join(contents, contents.c.visit == frontier.c.key)
        .where(frontier.c.key.in_(select(list_pages.c.visit).where(list_pages.c.part > 0)))
        .where(frontier.c.context.is_not(None), has_rows | (contents.c.trail != pack(Trail())))
    )
    for batch in connection.execute(query.execution_options(yield_per=1000)).partitions():
        contexts = {number: orjson.loads(context) for number, context in batch}
        for context in contexts.values():
            context.get("state", {}).pop("seen", None)
        rows = [{"number": number, "context": to_json(context)} for number, context in contexts.items()]
        connection.execute(frontier.update().where(frontier.c.id == bindparam("number")), rows)


def _queue(connection: Connection, chosen: Select[Any]) -> int:
    entries = chosen.with_only_columns(*visits.c[_ENTRY], literal(_DUE), maintain_column_froms=True)
    insert = upsert(connection, frontier).from_select([*_ENTRY, "urgency"], entries)
    insert = insert.on_conflict_do_update(index_elements=["key"], set_={"urgency": _DUE})
    return connection.execute(insert.execution_options(preserve_rowcount=True)).rowcount


def next_due(connection: Connection) -> float | None:
    """When the next page or file is due, or None if there is none."""
    due: float | None = connection.scalar(select(func.min(DUE_AT)).where(visits.c.live))
    return due


def intervals(connection: Connection) -> list[tuple[str, int]]:
    """How many pages have each length of revisit interval, the shortest first. Lengths that none has are left out."""
    *bounded, (longest, _) = _LENGTHS.items()
    length = case(*((evidence.c.wait <= most, name) for name, most in bounded), else_=longest).label("span")
    query = (
        select(length, func.count())
        .join_from(visits, evidence, evidence.c.visit == visits.c.key)
        .where(visits.c.live, ~visits.c.file, evidence.c.wait.is_not(None))
        .group_by(literal_column("span"))
    )
    counts = dict(connection.execute(query).all())
    return [(name, counts[name]) for name in _LENGTHS if name in counts]
