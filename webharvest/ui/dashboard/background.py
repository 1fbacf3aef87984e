"""Runs long jobs in other processes, where they hold up no page."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Hashable
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.pool import AsyncResult
from time import monotonic
from typing import Any, TypeVar

from webharvest.errors import HarvestError
from webharvest.search.updating import update_index
from webharvest.ui.dashboard.harvests import Harvest

T = TypeVar("T")

_PROCESSES = 2
# A job for a small harvest ends within this time, so its page is complete at once.
_WAIT_SECONDS = 0.1
# While a crawl runs, a job rests this many times as long as it worked.
_REST = 5


@dataclass(frozen=True, slots=True)
class _Job:
    stamp: object
    started_at: float
    result: "AsyncResult[float]"


class Background:
    def __init__(self) -> None:
        # A fork would copy the state of the server's threads.
        self._pool = multiprocessing.get_context("spawn").Pool(_PROCESSES, _prepare_process)
        self._jobs: dict[Hashable, _Job] = {}
        self._lock = threading.Lock()
        self._closed = False

    def refresh(self, stamp: object, work: Callable[..., object], *arguments: Hashable, rests: bool = False) -> bool:
        """Starts `work(*arguments)` unless it is running. Returns whether it has been done for this `stamp`.

        Raises the error of the last try. The next call then tries again.
        """
        key = (work, *arguments)
        with self._lock:
            job = self._jobs.get(key)
            if job is None or (job.stamp != stamp and _is_free(job, rests)):
                job = self._jobs[key] = _Job(stamp, monotonic(), self._pool.apply_async(_timed, (work, arguments)))
        job.result.wait(max(0, job.started_at + _WAIT_SECONDS - monotonic()))
        if job.result.ready() and not job.result.successful():
            self._jobs.pop(key, None)
            job.result.get()
        return job.result.ready() and job.stamp == stamp

    def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Waits for the result."""
        result = self._pool.apply_async(work, arguments)
        while not result.ready():
            if self._closed:
                raise HarvestError("the dashboard has stopped")
            result.wait(0.2)
        return result.get()

    def close(self) -> None:
        self._closed = True
        self._pool.terminate()


def update_indexes(*harvests: Harvest) -> None:
    """Raises HarvestError for those that failed, after it has done the others."""
    failures = []
    for harvest in harvests:
        try:
            with closing(harvest.open()) as store:
                update_index(store, harvest.out)
        except HarvestError as error:
            failures.append(str(error))
    if failures:
        raise HarvestError("; ".join(failures))


def _is_free(job: _Job, rests: bool) -> bool:
    """A job that has failed stays until its error has been shown."""
    if not (job.result.ready() and job.result.successful()):
        return False
    return not rests or monotonic() > job.started_at + (1 + _REST) * job.result.get()


def _timed(work: Callable[..., object], arguments: tuple[Any, ...]) -> float:
    started_at = monotonic()
    work(*arguments)
    return monotonic() - started_at


def _prepare_process() -> None:
    # Ctrl-C reaches every process of the terminal. The server ends this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    # Imported now, so that the first table does not wait for it.
    import webharvest.ui.dashboard.copying  # noqa: F401
