"""Ends a run: finalizes it, exports the results, writes the summary and sends news. Uses nothing of Scrapy."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any

from webharvest.alerts.delivery import deliver
from webharvest.alerts.outbox import queue_alerts
from webharvest.errors import HarvestError
from webharvest.export.outputs import export, write_summary
from webharvest.store import lifecycle, seed_states
from webharvest.store.changes.finalize import RunChanges, changes_of, finalize
from webharvest.store.database import Store, count_workers
from webharvest.store.frontier.outcome import Progress
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import RunState
from webharvest.template.model import Template
from webharvest.values.tables import RESERVED_NAMES, documents_table

logger = logging.getLogger(__name__)

# The content of run.json.
Summary = dict[str, Any]

_AGAIN = "run the same command to go on"
_COUNTED = ("pages", "links", "images", "files", "errors")
_NAMED_SEEDS = 100


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a process has stopped working on its run. The default is that nothing was left to do."""

    reason: str = "finished"
    # Whether the user asked for it, with a limit or with CloseSpider.
    deliberate: bool = False
    failure: str | None = None
    network_lost: bool = False
    # The counts to report if the store can no longer be read.
    progress: Progress = field(default_factory=Progress)


@dataclass(frozen=True, slots=True)
class Finisher:
    store: Store
    out: Path
    formats: tuple[str, ...]
    db: str | None
    home: Path
    clock: Callable[[], float]
    alarms: bool = True
    history_days: float = inf
    webhook: str | None = None
    # The run's templates, the main one first, for their <alert>s. `backoff` is the first pause between tries.
    templates: Sequence[Template] = ()
    backoff: float = 1.0
    # Writes further outputs after the exports, such as Scrapy's feeds.
    write_feeds: Callable[[Store], Awaitable[None]] | None = None

    async def finish(self, run: Run, stop: Stop) -> Summary:
        """Ends the run if its frontier is empty, and otherwise leaves it to be resumed. Failures are in the summary."""
        try:
            with self.store.finishing():
                return await self._finish(run, stop)
        except HarvestError as error:
            summary = self._summary(run, "failed", f"{stop.failure or error}; {_AGAIN}", stop.progress, None, {})
            with suppress(HarvestError):
                write_summary(self.store, self.out, summary)
            self._notify(summary, ended=False)
            return summary

    async def _finish(self, run: Run, stop: Stop) -> Summary:
        store = self.store
        with store.read() as connection:
            run = next(each for each in latest_runs(connection, 20) if each.id == run.id)
            if run.state is RunState.FINISHED and run.summary:
                return {**run.summary, "ended_elsewhere": True}
            progress = lifecycle.progress_of(connection)
            alone = not store.shared or not count_workers(connection)
            outcome, why = _outcome(stop, progress, lifecycle.first_error(connection, run))
            earlier = latest_runs(connection, only_finalized=True)
        complete = not progress.queued and outcome != "interrupted" and not stop.failure
        harvested = progress.pages + progress.files > 0
        # A run that harvested nothing can raise alarms. With other seeds or templates, it would also remove results.
        same_plan = bool(earlier) and earlier[0].plan.fingerprints == run.plan.fingerprints
        changes = self._finalize(run) if complete and (harvested or same_plan) else None
        if changes:
            # Finalizing can find that pages were error pages.
            with store.read() as connection:
                progress = lifecycle.progress_of(connection)
                outcome, why = _outcome(stop, progress, lifecycle.first_error(connection, run))
            harvested = progress.pages + progress.files > 0 or any(changes.changes.values())
        rows: dict[str, int] = {}
        try:
            # Complete exports are replaced only by complete ones, unless the user stopped the run on purpose.
            if harvested and (complete or (alone and (stop.deliberate or not earlier))):
                rows = export(store, self.out, self.formats, self.db, self.home)
                if self.write_feeds and not stop.failure:
                    await self.write_feeds(store)
            elif complete:
                # With no format, this writes errors.tsv and changes.tsv alone.
                rows = export(store, self.out, (), None, self.home)
        except HarvestError as error:
            outcome, why, complete = "failed", f"{stop.failure or error}; {_AGAIN}", False
        summary = self._summary(run, outcome, why, progress, changes, rows)
        summary |= seed_summary(store, run, finalized=changes is not None)
        self._record(run, summary, (RunState.FINISHED if changes else RunState.ABANDONED) if complete else None)
        return summary

    def _finalize(self, run: Run) -> RunChanges:
        with self.store.write() as connection:
            if run.state is RunState.FINALIZED:
                return changes_of(connection, run)
            changes = finalize(connection, run, self.clock(), alarms=self.alarms, history_days=self.history_days)
            lifecycle.set_state(connection, run, RunState.FINALIZED)
        return changes

    def _record(self, run: Run, summary: Summary, final_state: RunState | None) -> None:
        """The state comes last: until then the same command writes the results again, and starts no new run."""
        with self.store.write() as connection:
            lifecycle.record_summary(connection, run, summary, self.clock())
        write_summary(self.store, self.out, summary)
        ended, has_alerts = final_state is not None, any(template.alerts for template in self.templates)
        with self.store.write() as connection:
            if final_state is not None:
                lifecycle.set_state(connection, run, final_state)
            if has_alerts:
                queue_alerts(connection, self.templates, run, summary, self.clock(), ended=ended)
        for warning in deliver(self.store, self.backoff) if has_alerts else ():
            logger.warning("%s", warning)
        self._notify(summary, ended=ended)

    def _notify(self, summary: Summary, *, ended: bool) -> None:
        if self.webhook:
            from webharvest.extensions import webhook

            if ended:
                webhook.deliver(self.store, self.webhook, summary)
            elif summary["outcome"] == "failed":
                webhook.tell_of_failure(self.webhook, summary)

    def _summary(
        self, run: Run, outcome: str, why: str, progress: Progress, changes: RunChanges | None, rows: dict[str, int]
    ) -> Summary:
        now = self.clock()
        alarms = [asdict(alarm) for alarm in changes.alarms] if changes else []
        return {
            "spider": run.plan.spider,
            "run": run.id,
            "outcome": outcome,
            "reason": why or (alarms[0]["message"] if alarms else ""),
            "started_at": _iso(run.started_at),
            "finished_at": _iso(now),
            "seconds": round(now - run.started_at, 2),
            **asdict(progress),
            **counts_of(rows, run),
            "changes": dict(changes.changes) if changes else {"added": 0, "changed": 0, "removed": 0},
            "alarms": alarms,
        }


def counts_of(rows: dict[str, int], run: Run) -> Summary:
    """The summary's counts, from the number of rows in each exported table."""
    counts = {name: rows[name] for name in _COUNTED if name in rows}
    records = {kind: count for kind, count in rows.items() if kind not in RESERVED_NAMES}
    if run.plan.documents and (documents := documents_table(run.plan.tables).name) in records:
        counts["documents"] = records.pop(documents)
    return {**counts, "records": records}


def seed_summary(store: Store, run: Run, *, finalized: bool) -> Summary:
    """Updates the states of the seeds, and returns their part of the summary."""
    with store.write() as connection:
        seed_states.update(connection, run, finalized=finalized)
        not_ok = islice(seed_states.rows_of(connection, run, only_not_ok=True), _NAMED_SEEDS)
        named = [{"seed": row.seed, "name": row.name, "state": row.state, "reason": row.reason} for row in not_ok]
        return {"seeds": seed_states.count_states(connection, run), "seeds_not_ok": named}


def _outcome(stop: Stop, progress: Progress, first_error: str | None) -> tuple[str, str]:
    if stop.failure:
        return "failed", f"{stop.failure}; {_AGAIN}"
    if progress.queued:
        return "interrupted", f"stopped ({stop.reason}) with {progress.queued:,} queued; {_AGAIN}"
    if stop.network_lost:
        return "interrupted", f"the network or the site went away; {_AGAIN}"
    if not progress.pages + progress.files:
        return "failed", f"nothing was harvested: {first_error or 'no page gave an item'}"
    return "finished", ""


def _iso(time: float) -> str:
    return datetime.fromtimestamp(int(time), UTC).isoformat()
