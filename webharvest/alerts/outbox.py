"""Puts a run's digests in the store, where they wait until they are delivered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, func, select

from webharvest.alerts.digest import Digest
from webharvest.alerts.matching import matches
from webharvest.alerts.problems import Problem, failures, run_failure, silences
from webharvest.store.history_schema import alert_messages, alerted_problems
from webharvest.store.results.record_changes import RecordChange, record_changes
from webharvest.store.run import Run
from webharvest.store.schema import RunState, runs
from webharvest.template.alert_rules import FailureAlert, RecordAlert, SilenceAlert
from webharvest.template.model import Template


def queue_alerts(
    connection: Connection, templates: Sequence[Template], run: Run, summary: dict[str, Any], now: float, *, ended: bool
) -> None:
    """Adds one message for each variable of addresses that has news.

    Call it in the transaction that ends the run, so that it happens once. A run that has not `ended` reports only its
    own failure. The rules of the first template cover the whole run, and those of the others their own hosts.
    """
    rules = [(rule, template) for template in templates for rule in template.alerts]

    def covers(template: Template, url: object) -> bool:
        return template is templates[0] or not url or template.owns(str(url))

    standing: defaultdict[str, dict[str, Problem]] = defaultdict(dict)
    for rule, template in rules:
        if isinstance(rule, FailureAlert):
            found = failures(connection, run, summary) if ended else run_failure(summary)
        elif isinstance(rule, SilenceAlert) and ended:
            found = silences(connection, run, rule.seconds, now)
        else:
            continue
        standing[rule.variable] |= {problem.id: problem for problem in found if covers(template, problem.url)}
    digests = {rule.variable: Digest() for rule, _ in rules}
    for variable, problems in standing.items():
        _add_problems(connection, variable, problems, digests[variable], is_complete=ended)
    for change in _untold_changes(connection, run) if ended else ():
        matched = defaultdict(list)
        for rule, template in rules:
            if (
                isinstance(rule, RecordAlert)
                and covers(template, change.fields.get("page_url"))
                and matches(rule, change)
            ):
                matched[rule.variable].append(rule)
        for variable, its_rules in matched.items():
            digests[variable].add_change(change, its_rules)
    for variable, digest in digests.items():
        if digest.counts:
            message = orjson.dumps([digest.title(run.plan.spider), digest.body()])
            connection.execute(alert_messages.insert().values(variable=variable, message=message, sent=b"{}"))


def _untold_changes(connection: Connection, run: Run) -> Iterator[RecordChange]:
    """The run's changes, after those of runs that were finalized but never ended, as happens after a crash."""
    ended = select(func.max(runs.c.id)).where(runs.c.state == RunState.FINISHED, runs.c.id < run.id).correlate(None)
    since = select(runs.c.id, runs.c.state).where(runs.c.id > func.coalesce(ended.scalar_subquery(), 0))
    states = dict(connection.execute(since.order_by(runs.c.id)).all())
    # A run that was abandoned has no changes, and leaves the earlier ones to the next run.
    for number in states if states[run.id] == RunState.FINISHED else ():
        yield from record_changes(connection, number)


def _add_problems(
    connection: Connection, variable: str, problems: dict[str, Problem], digest: Digest, *, is_complete: bool
) -> None:
    """Adds the problems that are new. If `problems` is complete, it also adds those that are over."""
    own = alerted_problems.c.variable == variable
    stored = orjson.loads(connection.scalar(select(alerted_problems.c.problems).where(own)) or b"[]")
    told = {problem.id: problem for problem in map(Problem._make, stored)}
    for problem in problems.values():
        if problem.id not in told:
            digest.add_problem(problem, is_over=False)
    for problem in told.values():
        if is_complete and problem.id not in problems:
            digest.add_problem(problem, is_over=True)
    kept = problems if is_complete else told | problems
    connection.execute(alerted_problems.delete().where(own))
    connection.execute(
        alerted_problems.insert().values(variable=variable, problems=orjson.dumps([*map(tuple, kept.values())]))
    )
