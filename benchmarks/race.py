"""Runs contestants in turn, checks that they agree, and prints medians."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The peers read nested links and malformed URLs otherwise than a browser does.
_LENIENCY = 0.02
_KILLED = 128 + 9


@dataclass
class Contestant:
    """`command` writes into `out`, from which `rows` reads what must be the same for all."""

    name: str
    command: Sequence[object] | Callable[[], object]
    out: Path
    rows: Callable[[Path], set[Hashable]] | None = None
    environment: dict[str, str] = field(default_factory=dict)
    # Whether each run starts with an empty output folder.
    fresh: bool = True
    times: list[float] = field(default_factory=list)
    # Of its largest process.
    peak_mb: float = 0.0
    # Of all its processes, in its last run.
    cpu_seconds: float = 0.0
    is_peer: bool = False
    # Whether it was stopped before its end, so that its time is only a lower bound.
    stopped: bool = False

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def run(self, limit: float | None = None) -> None:
        if self.fresh:
            shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(parents=True, exist_ok=True)
        os.sync()
        started = time.perf_counter()
        if callable(self.command):
            self.command()
        else:
            self._execute(self.command, limit)
        self.times.append(time.perf_counter() - started)

    def _execute(self, words: Sequence[object], limit: float | None) -> None:
        peak = self.out.with_name("peak")
        words = ["timeout", "--signal=KILL", "--foreground", limit, *words] if limit else words
        # GNU time is a small parent. A child of this process would start with this one's peak.
        command = ["/usr/bin/time", "--format=%M %U %S", f"--output={peak}", *map(str, words)]
        done = subprocess.run(command, cwd=ROOT, env={**os.environ, **self.environment}, capture_output=True, text=True)
        self.stopped = bool(limit) and done.returncode == _KILLED
        if done.returncode and not self.stopped:
            raise SystemExit(f"{self.name} failed:\n{done.stderr[-3000:]}")
        kilobytes, user, system = map(float, peak.read_text().split()[-3:])
        self.peak_mb, self.cpu_seconds = max(self.peak_mb, kilobytes / 1024), user + system


def race(title: str, contestants: Sequence[Contestant], rounds: int, *, quick: bool = False) -> None:
    """Ratios are each contestant's median time over the first one's.

    With `quick`, a peer is stopped once it has taken longer than another peer, since it cannot be the fastest.
    """
    peers = [each for each in contestants if each.is_peer]
    for _ in range(rounds):
        for contestant in contestants:
            others = [peer.seconds for peer in peers if peer.times and peer is not contestant and not peer.stopped]
            contestant.run(min(others, default=None) if quick and contestant.is_peer else None)
    results = [(each.name, each.rows(each.out)) for each in contestants if each.rows and not each.stopped]
    first = results[0][1] if results else set()
    for name, rows in results:
        if not rows or len(rows) != len(first) or len(rows - first) > _LENIENCY * len(first):
            odd = "\n".join(str(min(side, key=str, default=""))[:1500] for side in (first - rows, rows - first))
            raise SystemExit(f"{title}: {name} has other rows ({len(rows)} against {len(first)})\n{odd}")
    differing = max((len(rows - first) for _, rows in results), default=0)
    print(f"\n{title}" + (f": {len(first):,} rows from each, of which {differing} differ" if results else ""))
    fastest = min((peer for peer in peers if not peer.stopped), key=lambda peer: peer.seconds, default=None)
    for contestant in contestants:
        spread = f"{min(contestant.times):.2f}-{max(contestant.times):.2f}"
        ratio = contestant.seconds / contestants[0].seconds
        figures = f"{contestant.seconds:7.2f} s ({spread:>11}) {ratio:6.2f}x {contestant.peak_mb:6.0f} MB"
        figures += f" {contestant.cpu_seconds:6.1f} s CPU"
        note = "  stopped: it takes longer" if contestant.stopped else "  fastest peer" * (contestant is fastest)
        print(f"  {contestant.name:36} {figures}{note}", flush=True)
