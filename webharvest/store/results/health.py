"""How a harvest and each of its sites are doing. It reads only what the end of a run has worked out."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, select

from webharvest.store.changes.alarms import Alarm
from webharvest.store.changes.failures import HOST
from webharvest.store.changes.finalize import changes_of
from webharvest.store.database import count_workers
from webharvest.store.frontier.outcome import Progress
from webharvest.store.history_schema import alarmed_visits, fill_rates
from webharvest.store.plan import Root
from webharvest.store.record_keys import site_name
from webharvest.store.results.downloads import stream
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import RunState, progress, seeds, visits

# The states of a site, the worst first. It is `waiting` until its first run stops.
STATES = ("failed", "blocked", "alarm", "empty", "partial", "waiting", "ok")
SAVED_PAGES = "saved pages"


class SeedState(NamedTuple):
    """The columns of the table `seeds`."""

    url: str
    name: str
    state: str | None
    reason: str | None
    pages: int | None
    records: int | None
    errors: int | None
    last_success: float | None
    oldest_check: float | None
    next_visit: float | None


@dataclass(frozen=True, slots=True)
class Site:
    """The seeds that share a host and port."""

    name: str
    label: str  # of its seeds, if they have the same one
    state: str
    reason: str
    seeds: tuple[SeedState, ...]  # the worst first
    pages: int
    records: int
    errors: int
    last_success: float | None
    # Unknown while a rule has stopped matching: its pages are checked, but keep their earlier rows.
    oldest_check: float | None
    next_visit: float | None
    # How often each field has a value, by record and field, the emptiest first. It is 0 while an alarm stands on it.
    fill_rates: dict[tuple[str, str], float]


@dataclass(frozen=True, slots=True)
class Health:
    run: Run  # the latest
    # "running", "unfinished", or the run's `verdict`.
    state: str
    progress: Progress
    alarms: list[Alarm]


def verdict(summary: Mapping[str, Any]) -> str:
    """A run's outcome, which is "finished" only if nothing went wrong."""
    if summary["outcome"] != "finished":
        return str(summary["outcome"])
    if summary["alarms"]:
        return "alarm"
    return "finished with errors" if summary["errors"] or summary.get("seeds_not_ok") else "finished"


def health_of(connection: Connection, run: Run) -> Health:
    finalized = latest_runs(connection, only_finalized=True)
    totals = Progress(*connection.execute(select(progress)).first() or ())
    if run.state is RunState.CRAWLING and count_workers(connection):
        state = "running"
    else:
        state = verdict(run.summary) if run.summary else "unfinished"
    return Health(run, state, totals, changes_of(connection, finalized[0]).alarms if finalized else [])


def site_names(connection: Connection, roots: Sequence[Root]) -> set[str]:
    return {site_of(url, roots) for (url,) in stream(connection, select(seeds.c.url))}


def site_of(url: str, roots: Sequence[Root] = (), known: Container[str] = ()) -> str:
    """The name of a page's site. A subdomain belongs to the nearest `known` site above it."""
    name = above = site_name(url, roots) or SAVED_PAGES
    while above and above not in known:
        above = above.partition(".")[2]
    return above or name


def sites_of(connection: Connection, health: Health) -> list[Site]:
    """The sites of the latest run, and the unusable lines of its seed list."""
    plan = health.run.plan
    grouped = defaultdict(list)
    query = select(*seeds.c[SeedState._fields]).where(seeds.c.run == health.run.id).order_by(seeds.c.position)
    for seed in map(SeedState._make, stream(connection, query)):
        grouped[site_of(seed.url, plan.roots)].append(seed)
    alarms = defaultdict(list)
    for alarm in health.alarms:
        alarms[site_of(alarm.page_url, plan.roots, grouped)].append(alarm)
    rates = _fill_rates(connection, health.run, grouped)
    for problem in plan.problems:
        if not problem.page_url:
            grouped[problem.url].append(SeedState(problem.url, "", "failed", problem.reason, 0, 0, 1, None, None, None))
    return [_site(name, some, alarms[name], rates.get(name, {})) for name, some in grouped.items()]


def rule_of(connection: Connection, alarm: Alarm) -> str | None:
    """The "template/page" whose rule has stopped matching, if the alarm is about one."""
    query = select(visits.c.rule).join(alarmed_visits, alarmed_visits.c.visit == visits.c.key)
    query = query.where(alarmed_visits.c.kind == alarm.kind, alarmed_visits.c.field == alarm.field)
    rule: str | None = connection.scalar(query.where(visits.c.url == alarm.page_url).limit(1))
    return rule


def _site(name: str, some: list[SeedState], alarms: list[Alarm], rates: dict[tuple[str, str], float]) -> Site:
    some.sort(key=lambda seed: STATES.index(seed.state or "waiting"))
    state, reason = some[0].state or "waiting", some[0].reason or ""
    if reason and (alike := sum(seed.state == state for seed in some)) < len(some):
        reason = f"{alike:,} of {len(some):,} seeds: {reason}"
    if alarms and STATES.index(state) > STATES.index("alarm"):
        first = alarms[0]
        state, reason = "alarm", first.message.partition(", such as " if first.kind == HOST else " on ")[0]
    rates = rates | {(alarm.kind, alarm.field): 0.0 for alarm in alarms if (alarm.kind, alarm.field) in rates}
    keeps_earlier_rows = any(alarm.kind != HOST for alarm in alarms)
    _, labels, _, _, pages, records, errors, successes, checks, next_visits = zip(*some, strict=True)
    return Site(
        name,
        labels[0] if len(set(labels)) == 1 else "",
        state,
        reason,
        tuple(some),
        sum(_known(pages)),
        sum(_known(records)),
        sum(_known(errors)),
        max(_known(successes), default=None),
        None if keeps_earlier_rows else min(_known(checks), default=None),
        min(_known(next_visits), default=None),
        dict(sorted(rates.items(), key=lambda pair: pair[1])),
    )


def _known(values: Iterable[Any]) -> Iterable[Any]:
    return (value for value in values if value is not None)


def _fill_rates(connection: Connection, run: Run, known: Container[str]) -> dict[str, dict[tuple[str, str], float]]:
    """By site, from the history that the alarms are based on."""
    # A file's path is filled in only when it is exported. The column beside it has its URL.
    fields = {(table.name, each.name) for table in run.plan.tables for each in table.columns if each.type != "file"}
    sums: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(lambda: defaultdict(lambda: [0.0, 0.0]))
    for host, rule, rates in stream(connection, select(*fill_rates.c["host", "rule", "rates"])):
        site = site_of(f"http://{host}/", (), known) if host else SAVED_PAGES
        for rate in orjson.loads(rates) if rule in run.plan.rules else ():
            if (field := (rate["kind"], rate["field"])) in fields and rate["pages"]:
                sums[site][field][0] += rate["filled"]
                sums[site][field][1] += rate["pages"]
    return {site: {field: min(filled / n, 1.0) for field, (filled, n) in some.items()} for site, some in sums.items()}
