"""The revisit policy's state in the store, and the due times that follow from it."""

from collections.abc import Sequence
from functools import cache, partial
from struct import Struct
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from webharvest.revisit.budget import Budget, Demand
from webharvest.revisit.change_rate import USUAL_RATE, ChangeRate, SiteRate
from webharvest.revisit.policy import Policy, Reason, Wait, phase_of
from webharvest.revisit.time_of_day import TimeOfDay
from webharvest.store.bulk import BulkUpdate, RowAddress
from webharvest.store.codec import to_json
from webharvest.store.database import put_rows
from webharvest.store.history_schema import policy_states, visit_history
from webharvest.store.plan import Plan
from webharvest.store.run import Run
from webharvest.store.schema import visits
from webharvest.template.model import DAY, Revisit

FILES = ""
# Images and attachments are seldom replaced, so a new one is trusted as if it had been watched this long.
_FILE_TRUST = 7 * DAY
_ESTIMATE = Struct(f"<{len(ChangeRate._fields)}d")

# SQLite finds a row faster by its number than by its key, which takes a search in an index.
_VISIT, _HISTORY = RowAddress(visits), RowAddress(visit_history)
TIMED = (
    select(_VISIT.label("visit_row"), _HISTORY.label("history_row"))
    .add_columns(*visits.c["host", "rule", "position", "due_at"])
    .add_columns(*visit_history.c["estimate", "seen_at", "wait", "failures"])
    .join_from(visits, visit_history, visit_history.c.visit == visits.c.key)
    .where(visits.c.live)
)
# A row of TIMED, when its wait begins, the wait, and the values of further columns of `visit_history`.
Timing = tuple[Row[*tuple[Any, ...]], float, Wait, tuple[Any, ...]]
_REASON_NAMES = {reason: reason.name for reason in Reason}
_set_due = BulkUpdate(visits, ["due_at", "row"], bindparam("row") == _VISIT)


@cache
def _history_writer(names: tuple[str, ...]) -> BulkUpdate:
    return BulkUpdate(visit_history, ["row", "wait", "reason", *names], bindparam("row") == _HISTORY)


def pack_estimate(estimate: ChangeRate) -> bytes:
    return _ESTIMATE.pack(*estimate)


def unpack_estimate(packed: bytes) -> ChangeRate:
    return ChangeRate._make(_ESTIMATE.unpack(packed))


def revisits_of(plan: Plan) -> dict[str, Revisit]:
    """The <revisit> of each rule. Files get the widest of the pages' bounds, and their budget if all share one."""
    found = {name: rule.revisit for name, rule in plan.rules.items()}
    pages = list(found.values()) or [Revisit()]
    shared = len({_budget_name(name, revisit) for name, revisit in found.items()}) == 1
    found[FILES] = Revisit(
        max(page.min for page in pages),
        max(page.max for page in pages),
        max(page.every or 0 for page in pages) if all(page.every for page in pages) else None,
        budget=pages[0].budget if shared else None,
    )
    return found


def _budget_name(rule: str, revisit: Revisit) -> str:
    """The pages of a template that name the same number share that many fetches."""
    return f"{rule.rpartition('/')[0]}/{revisit.budget}"


class Schedule:
    """Sets when visits are due. Call `save` to store the changes to the policy and the budgets."""

    def __init__(self, connection: Connection, run: Run, now: float) -> None:
        self._connection = connection
        self._run = run
        self._now = now
        self._revisits = revisits_of(run.plan)
        self._stored = {(kind, name): state for kind, name, state in connection.execute(select(policy_states))}
        self.policy = Policy()
        for (kind, name), state in self._stored.items():
            if kind == "site":
                host, _, rule = name.partition(" ")
                self.policy.sites[host, rule] = SiteRate(**orjson.loads(state))
            elif kind == "time_of_day":
                self.policy.time_of_day = TimeOfDay(**orjson.loads(state))
        # Each budget with the rules that share it, by name.
        self.budgets: dict[str, tuple[Budget, list[str]]] = {}
        self._budget_of: dict[str, Budget] = {}
        for rule, revisit in self._revisits.items():
            if revisit.budget:
                name = _budget_name(rule or next(iter(self._revisits)), revisit)
                state = self._stored.get(("budget", name))
                new = Budget(**orjson.loads(state)) if state else Budget(revisit.budget, now - DAY)
                self._budget_of[rule], rules = self.budgets.setdefault(name, (new, []))
                rules.append(rule)

    def revisit(self, rule: str) -> Revisit:
        return self._revisits.get(rule) or Revisit()

    def wait(self, site: SiteRate, rule: str, estimate: ChangeRate, at: float, position: int) -> Wait:
        if rule == FILES:
            estimate = estimate._replace(watched=max(estimate.watched, _FILE_TRUST * (rule not in self._budget_of)))
        price = budget.price if (budget := self._budget_of.get(rule)) else None
        return self.policy.wait(site, estimate, at, self.revisit(rule), price, phase_of(position))

    def put(self, timings: Sequence[Timing], *names: str) -> None:
        """Stores the waits and due times. `names` are the further columns of `visit_history` that the timings set."""
        waits = [(row[1], wait.seconds, _REASON_NAMES[wait.reason], *more) for row, _, wait, more in timings]
        _history_writer(names)(self._connection, waits)
        _set_due(self._connection, [(self._due(at, wait), row[0]) for row, at, wait, _ in timings])

    def spend(self, fetched: ColumnElement[bool]) -> None:
        """Charges the budgets for these visits, and updates their prices."""
        for budget, rules in self.budgets.values():
            count = select(func.count()).where(fetched, visits.c.rule.in_(rules))
            budget.spend(self._connection.execute(count).scalar_one(), max(self._run.started_at, budget.at))
            budget.reprice(self._now, partial(self._demand, rules))

    def follow_rules(self, earlier: Plan) -> None:
        """Reschedules the visits whose <revisit> is not what it was in the `earlier` plan."""
        before = revisits_of(earlier)
        if not (rules := [rule for rule, revisit in self._revisits.items() if before.get(rule, revisit) != revisit]):
            return
        for budget, sharing in self.budgets.values():
            budget.priced_at = None
            budget.reprice(self._now, partial(self._demand, sharing))
        query = TIMED.where(
            visits.c.rule.in_(rules), visit_history.c.estimate.is_not(None), visit_history.c.failures == 0
        )
        for batch in self._connection.execute(query.execution_options(yield_per=1000)).partitions():
            timings: list[Timing] = []
            for row in batch:
                site = self.policy.site((row.host, row.rule))
                wait = self.wait(site, row.rule, unpack_estimate(row.estimate), row.seen_at, row.position)
                timings.append((row, row.seen_at, wait, ()))
            self.put(timings)

    def save(self) -> None:
        states: dict[tuple[str, str], object] = {("time_of_day", ""): self.policy.time_of_day}
        states |= {("site", " ".join(key)): site for key, site in self.policy.sites.items() if site.exposure}
        states |= {("budget", name): budget for name, (budget, _) in self.budgets.items()}
        rows = [
            {"kind": kind, "name": name, "state": packed}
            for (kind, name), state in states.items()
            if (packed := to_json(state)) != self._stored.get((kind, name))
        ]
        put_rows(self._connection, policy_states, rows)

    def _due(self, at: float, wait: Wait) -> float:
        """A fixed interval counts from just before the run, or a job that starts as often would miss every other."""
        if wait.reason is Reason.EVERY:
            start = max(self._run.started_at, at - wait.seconds / 2) if at >= self._run.started_at else at
            at = start - min(60.0, wait.seconds / 100)
        return at + wait.seconds

    def _demand(self, rules: list[str]) -> Demand:
        query = (
            select(visits.c.rule, visit_history.c.rate, func.count())
            .join(visit_history, visit_history.c.visit == visits.c.key)
            .where(visits.c.live, visits.c.rule.in_(rules))
            .group_by(visits.c.rule, visit_history.c.rate)
        )
        return [
            (self.revisit(rule), rate or USUAL_RATE, pages) for rule, rate, pages in self._connection.execute(query)
        ]
