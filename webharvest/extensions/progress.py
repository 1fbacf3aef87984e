"""Shows how a run is going, and how it ended."""

import asyncio
import logging
import shutil
import sys
from collections import deque
from pathlib import Path
from time import monotonic
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.log import get_scrapy_root_handler

from webharvest.crawl.logs import redact
from webharvest.crawl.state import CrawlState
from webharvest.export.cells import counted, duration

logger = logging.getLogger(__name__)

# A signal, sent with `summary`, the content of run.json, once the results are written.
run_ended = object()

_TERMINAL_INTERVAL = 0.25
_SHOWN_SEEDS = 10
_RATE_SECONDS = 10


class ProgressLine:
    """In a terminal, one line that is drawn over; otherwise a log line every LOGSTATS_INTERVAL."""

    def __init__(self, crawler: Crawler) -> None:
        self._state = CrawlState.of(crawler)
        if self._state.is_child:
            raise NotConfigured
        self._settings = settings = crawler.settings
        self._logs_here = settings.getbool("LOG_ENABLED") and not settings["LOG_FILE"]
        self._live = sys.stderr.isatty() and settings.getbool("LOG_ENABLED")
        self._interval = _TERMINAL_INTERVAL if self._live else settings.getfloat("LOGSTATS_INTERVAL")
        self._samples: deque[tuple[float, int]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._stop, signals.spider_closed)
        crawler.signals.connect(self._show_summary, run_ended)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _start(self) -> None:
        state = self._state
        verb = "Resuming" if state.resumed else "Starting"
        self._print(f"{verb} run {state.run.id} of {state.run.plan.spider}: {state.progress.queued:,} queued")
        if self._live and self._logs_here and (handler := get_scrapy_root_handler()):
            handler.addFilter(self._erase)
        self._measure()
        self._schedule()

    def _schedule(self) -> None:
        if self._interval:
            self._timer = asyncio.get_running_loop().call_later(self._interval, self._show)

    def _measure(self) -> float:
        """Pages and files a second, lately."""
        now, progress, samples = monotonic(), self._state.progress, self._samples
        samples.append((now, progress.pages + progress.files))
        while len(samples) > 2 and now - samples[0][0] > _RATE_SECONDS:
            samples.popleft()
        return (samples[-1][1] - samples[0][1]) / max(now - samples[0][0], 1e-9)

    def _show(self) -> None:
        progress, rate = self._state.progress, self._measure()
        line = (
            f"{progress.pages:,} done, {max(progress.queued, 0):,} queued, {counted(progress.files, 'file')}, "
            f"{counted(progress.errors, 'error')}, {rate:,.1f}/s"
        )
        if self._live:
            self._draw(line)
        else:
            logger.info(line)
        self._schedule()

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            self._draw("Writing the results")

    def _show_summary(self, summary: dict[str, Any]) -> None:
        out = self._state.options.out
        shown = out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out
        if summary.get("pages") or summary.get("files"):
            counts = [counted(summary["pages"], "page"), *(f"{n:,} {kind}" for kind, n in summary["records"].items())]
            counts += [counted(summary["files"], "file"), counted(summary["errors"], "error")]
            self._print(f"{summary['outcome'].capitalize()} in {duration(summary['seconds'])}: {', '.join(counts)}")
            if summary["run"] > 1 and summary["outcome"] == "finished":
                self._print("Since the last run: " + ", ".join(f"{n:,} {how}" for how, n in summary["changes"].items()))
            if "ended_elsewhere" in summary:
                self._print("Another worker has written the results")
            else:
                self._print(f"Results are in {shown}; report.html there gives an overview")
        self._show_seeds(summary)
        for alarm in summary.get("alarms", ()):
            self._print(alarm["message"], logging.ERROR)
        if summary["outcome"] != "finished":
            self._print(summary["reason"], logging.ERROR if summary["outcome"] == "failed" else logging.WARNING)

    def _show_seeds(self, summary: dict[str, Any]) -> None:
        if not_ok := summary.get("seeds_not_ok"):
            states = ", ".join(f"{count:,} {state}" for state, count in summary["seeds"].items() if count)
            self._print(f"Seeds: {states}; see seeds.tsv")
            for seed in not_ok[:_SHOWN_SEEDS]:
                name = f"{seed['name']} {seed['seed']}".strip()
                self._print(f"  {seed['state']}: {name[:200]}: {seed['reason'][:300]}")

    def _print(self, text: str, level: int = logging.INFO) -> None:
        if self._live or (level >= logging.ERROR and not self._logs_here):
            if self._live:
                self._draw("")
            print(("Error: " if level >= logging.ERROR else "") + redact(text), file=sys.stderr)
        if not (self._live and self._logs_here):
            logger.log(level, "%s", text)

    @staticmethod
    def _draw(line: str) -> None:
        # Spaces erase the line, because the classic Windows console prints escape sequences as text.
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{' ' * width}\r{line[:width]}", end="", file=sys.stderr, flush=True)

    def _erase(self, record: logging.LogRecord) -> bool:
        self._draw("")
        return True
