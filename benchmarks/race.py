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

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def run(self) -> None:
        if self.fresh:
            shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(parents=True, exist_ok=True)
        os.sync()
        started = time.perf_counter()
        if callable(self.command):
            self.command()
        else:
            self._execute(self.command)
        self.times.append(time.perf_counter() - started)

    def _execute(self, words: Sequence[object]) -> None:
        peak = self.out.with_name("peak")
        # GNU time is a small parent. A child of this process would start with this one's peak.
        command = ["/usr/bin/time", "--format=%M", f"--output={peak}", *map(str, words)]
        done = subprocess.run(command, cwd=ROOT, env={**os.environ, **self.environment}, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{self.name} failed:\n{done.stderr[-3000:]}")
        self.peak_mb = max(self.peak_mb, int(peak.read_text()) / 1024)


def race(title: str, contestants: Sequence[Contestant], rounds: int) -> None:
    """Ratios are each contestant's median time over the first one's."""
    for _ in range(rounds):
        for contestant in contestants:
            contestant.run()
    results = [(contestant.name, contestant.rows(contestant.out)) for contestant in contestants if contestant.rows]
    first = results[0][1] if results else set()
    for name, rows in results:
        if not rows or len(rows) != len(first) or len(rows - first) > _LENIENCY * len(first):
            odd = "\n".join(str(min(side, key=str, default=""))[:1500] for side in (first - rows, rows - first))
            raise SystemExit(f"{title}: {name} has other rows ({len(rows)} against {len(first)})\n{odd}")
    differing = max((len(rows - first) for _, rows in results), default=0)
    print(f"\n{title}" + (f": {len(first):,} rows from each, of which {differing} differ" if results else ""))
    for contestant in contestants:
        spread = f"{min(contestant.times):.2f}-{max(contestant.times):.2f}"
        ratio = contestant.seconds / contestants[0].seconds
        figures = f"{contestant.seconds:7.2f} s ({spread:>11}) {ratio:6.2f}x {contestant.peak_mb:6.0f} MB"
        print(f"  {contestant.name:28} {figures}", flush=True)
