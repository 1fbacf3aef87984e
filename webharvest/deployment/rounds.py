"""The rounds of `scrapy watch` as jobs on a Scrapyd, whose stores the watcher need not be able to read."""

import sys
import uuid
from collections.abc import Collection, Mapping, Sequence
from time import monotonic
from typing import Any

import orjson
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webharvest.crawl.logs import redact
from webharvest.deployment.job_status import JobStatus
from webharvest.deployment.scrapyd import Scrapyd, UnreachableError
from webharvest.errors import ArgumentError, HarvestError, suggest

_POLL_SECONDS = 1.0


class ScrapydRunner:
    """Runs each round of a spider as a job. Raises ArgumentError if the server lacks one of the spiders."""

    def __init__(
        self, scrapyd: Scrapyd, spiders: Collection[str], arguments: Mapping[str, str], settings: BaseSettings
    ) -> None:
        listed = scrapyd.get("listspiders")["spiders"]
        for spider in spiders:
            if spider not in listed:
                raise ArgumentError(f'{scrapyd.url} has no spider "{spider}"; deploy it, or {suggest(spider, listed)}')
        given = [name for name in settings if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]]
        self._scrapyd = scrapyd
        self._parameters = {**arguments, "visit": "due", "setting": [f"{n}={_as_text(settings[n])}" for n in given]}
        self._jobs: dict[str, _Job] = {}

    def start(self, spider: str) -> "_Job":
        self._jobs[spider] = _Job(self._scrapyd, spider, self._parameters)
        return self._jobs[spider]

    def next_round(self, spider: str, now: float) -> float | None:
        result = self._jobs[spider].result
        return None if result is None or result.due_in is None else now + result.due_in


def _as_text(value: object) -> str:
    return orjson.dumps(value.copy_to_dict()).decode() if isinstance(value, BaseSettings) else str(value)


class _Job:
    """A job that is scheduled as soon as its spider has no other. It waits for a Scrapyd that cannot be reached."""

    def __init__(self, scrapyd: Scrapyd, spider: str, parameters: Mapping[str, str | Sequence[str]]) -> None:
        self._scrapyd = scrapyd
        self._spider = spider
        self._parameters = parameters
        self._id = uuid.uuid4().hex
        self._scheduled = self._stopping = self._cancelled = self._unreachable = False
        self._poll_at = 0.0
        self.result: JobStatus | None = None

    def status(self) -> int | None:
        """The exit status, or None until the job has ended."""
        if self.result is None and monotonic() >= self._poll_at:
            try:
                self.result, self._unreachable = self._poll(), False
            except HarvestError as error:
                temporary = isinstance(error, UnreachableError) and not self._stopping
                if not (temporary and self._unreachable):
                    self._warn(str(error))
                self.result, self._unreachable = None if temporary else JobStatus(1), temporary
            self._poll_at = monotonic() + _POLL_SECONDS
        return self.result.status if self.result else None

    def stop(self) -> None:
        self._stopping, self._poll_at = True, 0.0

    def _poll(self) -> JobStatus | None:
        jobs = self._scrapyd.get("listjobs")
        if finished := next((job for job in jobs["finished"] if job["id"] == self._id), None):
            return self._read_status(finished)
        active = [job["id"] for job in (*jobs["pending"], *jobs["running"]) if job["spider"] == self._spider]
        if self._id in active:
            self._scheduled = True
            if self._stopping and not self._cancelled:
                self._cancelled = True
                self._scrapyd.post("cancel", {"job": self._id})
        elif self._stopping:
            return JobStatus(0)
        elif self._scheduled:
            raise HarvestError(f"Scrapyd no longer knows job {self._id}")
        elif not active:
            self._scrapyd.post("schedule", {**self._parameters, "spider": self._spider, "jobid": self._id})
            self._scheduled = True
            print(f"{self._spider}: job {self._id} scheduled", flush=True)
        return None

    def _read_status(self, job: Mapping[str, Any]) -> JobStatus:
        if not job["log_url"]:
            raise HarvestError(f"job {self._id} has no log, which is where it reports; set logs_dir in scrapyd.conf")
        lines = self._scrapyd.last_lines(job["log_url"], 200)
        result = JobStatus.from_log(lines) or JobStatus(1)
        if result.status and not self._cancelled:
            errors = [line.partition("ERROR: ")[2] for line in lines if "ERROR: " in line]
            cause = errors[-1] if errors else "the job failed"
            self._warn(f"{cause} ({self._scrapyd.url}{job['log_url'].removeprefix('/')})")
        return result

    def _warn(self, trouble: str) -> None:
        print(f"{self._spider}: {redact(trouble)}", file=sys.stderr, flush=True)
