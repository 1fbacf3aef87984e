"""Runs a round of `crawl -a visit=due` for each spider whenever something is due.

All that it knows comes from the stores, so it can be stopped and started at any time.
"""

import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from scrapy.settings import BaseSettings

from webharvest.crawl import child
from webharvest.crawl.options import Options
from webharvest.errors import StoreError
from webharvest.store.database import Store
from webharvest.store.run import latest_runs
from webharvest.store.schedule.due import next_due
from webharvest.store.schema import RunState
from webharvest.template.model import DAY, HOUR

BAD_ARGUMENTS = 2
_POLL = 0.1
# Pages that fall due within this time of a round share the next one, unless the template asks for more haste.
_GAP = 60.0


class Round(Protocol):
    def status(self) -> int | None:
        """The exit status, or None while it runs."""

    def stop(self) -> None:
        """Asks it to end, leaving its run to be resumed."""


class Runner(Protocol):
    """Where rounds run."""

    def start(self, spider: str) -> Round: ...

    def next_round(self, spider: str, now: float) -> float | None:
        """When the next round is wanted, after one has ended. None if its run did not get to the end."""


class LocalRunner:
    """Each round is a child process, which ends if this one does."""

    def __init__(self, options: Mapping[str, Options], arguments: Mapping[str, str], settings: BaseSettings) -> None:
        self._options = options
        self._arguments = {**arguments, "visit": "due"}
        self._settings = settings
        self._settled: dict[str, int] = {}

    def start(self, spider: str) -> Round:
        job = {"spider": spider, "arguments": self._arguments}
        return _Process(child.start("webharvest.crawl.child_crawl", job, self._settings))

    def next_round(self, spider: str, now: float) -> float | None:
        options = self._options[spider]
        try:
            with closing(Store(options.out, spider, options.store)) as store, store.read() as connection:
                runs, due = latest_runs(connection), next_due(connection)
        except StoreError:
            return None
        if not runs or runs[0].state is not RunState.FINISHED or runs[0].id == self._settled.get(spider):
            return None
        self._settled[spider] = runs[0].id
        gap = min([_GAP, *(rule.revisit.every or rule.revisit.min for rule in runs[0].plan.rules.values())])
        # A round a day at least, to pick up new seeds and templates.
        return min(max(now + DAY if due is None else due, now + gap), now + DAY)


@dataclass(frozen=True, slots=True)
class _Process:
    process: subprocess.Popen[bytes]

    def status(self) -> int | None:
        if self.process.poll() is not None and self.process.stdin:
            self.process.stdin.close()
        return self.process.returncode

    def stop(self) -> None:
        child.stop(self.process.stdin)


@dataclass(slots=True)
class _Watched:
    spider: str
    wake_at: float = 0.0
    round: Round | None = None
    rounds: int = 0
    failures: int = 0


def watch(spiders: Sequence[str], runner: Runner, clock: Callable[[], float], rounds: int | None = None) -> int:
    """Goes on until a signal, or for so many rounds of each spider. Returns the exit status."""
    pending = [_Watched(spider) for spider in spiders]
    stopping = False
    status = 0

    def stop(*_: object) -> None:
        nonlocal stopping
        stopping = True
        for watched in pending:
            if watched.round:
                watched.round.stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    while pending := [watched for watched in pending if watched.round or not (stopping or watched.rounds == rounds)]:
        for watched in pending:
            if watched.round is None:
                if clock() >= watched.wake_at and not stopping:
                    watched.round = runner.start(watched.spider)
            elif (ended := watched.round.status()) is not None:
                watched.round, watched.rounds = None, watched.rounds + 1
                if ended == BAD_ARGUMENTS and watched.rounds == 1:
                    status = ended
                    stop()
                elif watched.rounds == rounds:
                    status = status or ended
                elif not stopping:
                    _plan_next_round(watched, runner, clock())
        time.sleep(_POLL)
    return status


def _plan_next_round(watched: _Watched, runner: Runner, now: float) -> None:
    wanted = runner.next_round(watched.spider, now)
    watched.failures = 0 if wanted else watched.failures + 1
    watched.wake_at = wanted or now + min(_GAP * 2 ** min(watched.failures - 1, 10), HOUR)
    what = "next round" if wanted else "the round did not finish; trying again"
    print(f"{watched.spider}: {what} at {datetime.fromtimestamp(watched.wake_at):%Y-%m-%d %H:%M:%S}", flush=True)
