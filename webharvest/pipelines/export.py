"""Ends a process's part in a run: settles the run if it is complete, writes the results, and says how it went."""

import shutil
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler

from webharvest.crawl.state import CrawlState
from webharvest.errors import HarvestError
from webharvest.export.outputs import export, write_summary
from webharvest.extensions.feeds import StoreFeedExporter
from webharvest.extensions.progress import run_ended
from webharvest.extensions.workers import Workers
from webharvest.store import lifecycle
from webharvest.store.changes.finalize import RunChanges, changes_of, finalize
from webharvest.store.frontier.outcome import Progress
from webharvest.store.frontier.worker import count_workers
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import RunState
from webharvest.values.tables import RESERVED_NAMES

_AGAIN = "run the same command to go on"
_COUNTED = ("pages", "links", "images", "files", "errors")


class ExportPipeline:
    """Exports are views of the store, so they hold the whole run however often it was resumed."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._state = CrawlState.of(crawler)
        self._feeds = crawler.get_extension(StoreFeedExporter)
        if not self._state.is_child:
            if self._feeds:
                self._feeds.check()
            crawler.signals.connect(self._end, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def _end(self, reason: str, error: bool = False) -> None:
        state = self._state
        # Should anything unforeseen go wrong below, the exit status still says so.
        self._crawler.stats.set_value("finish_reason_error", True)
        if workers := self._crawler.get_extension(Workers):
            await workers.dismiss(finished=reason == "finished")
        # Stopping at a limit that the user set, or with CloseSpider, is a success, as it is in Scrapy.
        deliberate = not error and reason not in ("finished", "shutdown", "memusage_exceeded")
        try:
            with state.store.finishing():
                summary = await self._conclude(reason, deliberate)
        except HarvestError as failure:
            why = f"{state.failure or failure}; {_AGAIN}"
            summary = self._summary(state.run, "failed", why, state.progress, None, {})
            with suppress(HarvestError):
                write_summary(state.store, state.options.out, summary)
            self._notify(summary, ended=False)
        state.store.close()
        succeeded = summary["outcome"] == "finished" or (summary["outcome"] == "interrupted" and deliberate)
        self._crawler.stats.set_value("finish_reason_error", not succeeded or bool(summary["alarms"]))
        await self._crawler.signals.send_catch_log_async(run_ended, summary=summary)

    async def _conclude(self, reason: str, deliberate: bool) -> dict[str, Any]:
        state, store, options = self._state, self._state.store, self._state.options
        with store.read() as connection:
            run = next(run for run in latest_runs(connection, 20) if run.id == state.run.id)
            if run.state is RunState.FINISHED and run.summary:
                return {**run.summary, "ended_elsewhere": True}
            progress = lifecycle.progress_of(connection)
            alone = not store.shared or not count_workers(connection)
            first_error = lifecycle.first_error(connection, run)
            has_finished_before = bool(latest_runs(connection, only_finalized=True))
        outcome, why = self._outcome(reason, progress, first_error)
        complete = not progress.queued and outcome != "interrupted" and not state.failure
        harvested = progress.pages + progress.files > 0
        settlement = self._settle(run) if complete and (harvested or has_finished_before) else None
        rows: dict[str, int] = {}
        try:
            # Exports that are whole give way only to others that are, or at the user's own wish.
            if harvested and (complete or (alone and (deliberate or not has_finished_before))):
                rows = export(store, options.out, options.formats, options.db, state.home)
                if self._feeds and not state.failure:
                    await self._feeds.write(store)
            elif complete:
                # With no format, this writes errors.tsv and changes.tsv alone.
                rows = export(store, options.out, (), None, state.home)
        except HarvestError as error:
            outcome, why, complete = "failed", f"{state.failure or error}; {_AGAIN}", False
        summary = self._summary(run, outcome, why, progress, settlement, rows)
        self._record(run, summary, (RunState.FINISHED if settlement else RunState.ABANDONED) if complete else None)
        if alone or complete:
            shutil.rmtree(self._state.spool, ignore_errors=True)
        return summary

    def _record(self, run: Run, summary: dict[str, Any], final_state: RunState | None) -> None:
        """The state comes last: until then the same command writes the results again, and starts no new run."""
        state, store = self._state, self._state.store
        with store.write() as connection:
            lifecycle.record_summary(connection, run, summary, state.clock())
        write_summary(store, state.options.out, summary)
        if final_state is not None:
            with store.write() as connection:
                lifecycle.set_state(connection, run, final_state)
        self._notify(summary, ended=final_state is not None)

    def _notify(self, summary: dict[str, Any], *, ended: bool) -> None:
        if url := self._crawler.settings["WEBHARVEST_WEBHOOK"]:
            from webharvest.extensions import webhook

            if ended:
                webhook.deliver(self._state.store, url, summary)
            elif summary["outcome"] == "failed":
                webhook.tell_of_failure(url, summary)

    def _outcome(self, reason: str, progress: Progress, first_error: str | None) -> tuple[str, str]:
        if self._state.failure:
            return "failed", f"{self._state.failure}; {_AGAIN}"
        if progress.queued:
            return "interrupted", f"stopped ({reason}) with {progress.queued:,} queued; {_AGAIN}"
        if self._state.network_lost:
            return "interrupted", f"the network or the site went away; {_AGAIN}"
        if not progress.pages + progress.files:
            return "failed", f"nothing was harvested: {first_error or 'no page gave an item'}"
        return "finished", ""

    def _settle(self, run: Run) -> RunChanges:
        state, settings = self._state, self._crawler.settings
        with state.store.write() as connection:
            if run.state is RunState.FINALIZED:
                return changes_of(connection, run)
            alarms, days = settings.getbool("WEBHARVEST_ALARMS"), settings.getfloat("WEBHARVEST_HISTORY_DAYS")
            settlement = finalize(connection, run, state.clock(), alarms=alarms, history_days=days)
            lifecycle.set_state(connection, run, RunState.FINALIZED)
        return settlement

    def _summary(
        self,
        run: Run,
        outcome: str,
        why: str,
        progress: Progress,
        settlement: RunChanges | None,
        rows: dict[str, int],
    ) -> dict[str, Any]:
        now = self._state.clock()
        counts = {**asdict(progress), **{name: rows[name] for name in _COUNTED if name in rows}}
        alarms = [asdict(alarm) for alarm in settlement.alarms] if settlement else []
        return {
            "spider": run.plan.spider,
            "run": run.id,
            "outcome": outcome,
            "reason": why or (alarms[0]["message"] if alarms else ""),
            "started_at": _iso(run.started_at),
            "finished_at": _iso(now),
            "seconds": round(now - run.started_at, 2),
            **counts,
            "records": {kind: n for kind, n in rows.items() if kind not in RESERVED_NAMES},
            "changes": dict(settlement.changes) if settlement else {"added": 0, "changed": 0, "removed": 0},
            "alarms": alarms,
        }


def _iso(time: float) -> str:
    return datetime.fromtimestamp(int(time), UTC).isoformat()
