"""The rounds of `scrapy watch` as jobs on a Scrapyd, whose stores the watcher need not be able to read."""

import sys
import uuid
from collections.abc import Collection, Mapping, Sequence
from time import monotonic
from typing import Any

import orjson
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webharvest.crawl.logs import redact
from webharvest.deployment.job_status import Receipt
from webharvest.deployment.scrapyd import Scrapyd, UnreachableError
from webharvest.errors import ArgumentError, HarvestError, suggest

_POLL_SECONDS = 1.0


class ScrapydRunner:
    def __init__(
        self, scrapyd: Scrapyd, spiders: Collection[str], arguments: Mapping[str, str], settings: BaseSettings
    ) -> None:
        listed = scrapyd.get("listspiders")["spiders"]
        for spider in spiders:
            if spider not in listed:
                raise ArgumentError(f'{scrapyd.url} has no spider "{spider}"; deploy it, or {suggest(spider, listed)}')
        given = [name for name in settings if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]]
        self._scrapyd = scrapyd
        self._order = {**arguments, "visit": "due", "setting": [f"{n}={_as_text(settings[n])}" for n in given]}
        self._jobs: dict[str, _Job] = {}

    def start(self, spider: str) -> "_Job":
        self._jobs[spider] = _Job(self._scrapyd, spider, self._order)
        return self._jobs[spider]

    def next_round(self, spider: str, now: float) -> float | None:
        receipt = self._jobs[spider].receipt
        return None if receipt is None or receipt.rest is None else now + receipt.rest


def _as_text(value: object) -> str:
    return orjson.dumps(value.copy_to_dict()).decode() if isinstance(value, BaseSettings) else str(value)


class _Job:
    """Scheduled once the spider has no other job, whoever started that. It waits out a Scrapyd that is away."""

    def __init__(self, scrapyd: Scrapyd, spider: str, order: Mapping[str, str | Sequence[str]]) -> None:
        self._scrapyd = scrapyd
        self._spider = spider
        self._order = order
        self._id = uuid.uuid4().hex
        self._scheduled = self._stopping = self._cancelled = self._away = False
        self._look_at = 0.0
        self.receipt: Receipt | None = None

    def status(self) -> int | None:
        if self.receipt is None and monotonic() >= self._look_at:
            try:
                self.receipt, self._away = self._look(), False
            except HarvestError as error:
                passing = isinstance(error, UnreachableError) and not self._stopping
                if not (passing and self._away):
                    self._say(str(error))
                self.receipt, self._away = None if passing else Receipt(1), passing
            self._look_at = monotonic() + _POLL_SECONDS
        return self.receipt.status if self.receipt else None

    def stop(self) -> None:
        self._stopping, self._look_at = True, 0.0

    def _look(self) -> Receipt | None:
        jobs = self._scrapyd.get("listjobs")
        if finished := next((job for job in jobs["finished"] if job["id"] == self._id), None):
            return self._read_receipt(finished)
        active = [job["id"] for job in (*jobs["pending"], *jobs["running"]) if job["spider"] == self._spider]
        if self._id in active:
            self._scheduled = True
            if self._stopping and not self._cancelled:
                self._cancelled = True
                self._scrapyd.post("cancel", {"job": self._id})
        elif self._stopping:
            return Receipt(0)
        elif self._scheduled:
            raise HarvestError(f"Scrapyd no longer knows job {self._id}")
        elif not active:
            self._scrapyd.post("schedule", {**self._order, "spider": self._spider, "jobid": self._id})
            self._scheduled = True
            print(f"{self._spider}: job {self._id} scheduled", flush=True)
        return None

    def _read_receipt(self, job: Mapping[str, Any]) -> Receipt:
        if not job["log_url"]:
            raise HarvestError(f"job {self._id} has no log, which is where it reports; set logs_dir in scrapyd.conf")
        lines = self._scrapyd.last_lines(job["log_url"], 200)
        receipt = Receipt.among(lines) or Receipt(1)
        if receipt.status and not self._cancelled:
            errors = [line.partition("ERROR: ")[2] for line in lines if "ERROR: " in line]
            cause = errors[-1] if errors else "the job failed"
            self._say(f"{cause} ({self._scrapyd.url}{job['log_url'].removeprefix('/')})")
        return receipt

    def _say(self, trouble: str) -> None:
        print(f"{self._spider}: {redact(trouble)}", file=sys.stderr, flush=True)
