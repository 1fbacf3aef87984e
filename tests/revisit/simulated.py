"""Simulated change traces. `python -m tests.revisit.simulated news|bursts` prints one."""

import random
import sys
from datetime import UTC, datetime

from tests.support.rounds import DAY, HOUR, START


def _poisson(rng, start, end, mean_gap):
    while (start := start + rng.expovariate(1 / mean_gap)) < end:
        yield start


def news(rng):
    """30 days of 8 news sites: a front page that changes hourly and less at night, sections, and articles that cool."""
    end = 30 * DAY
    for site in range(8):
        for page, gap in enumerate([HOUR, 4 * HOUR, 8 * HOUR, DAY, 30 * DAY]):
            times = [t for t in _poisson(rng, 0, end, gap) if t % DAY > 7 * HOUR or rng.random() < 0.2]
            yield site, page, 0, end, times
        for page, born in enumerate(_poisson(rng, 0, end, 2 * DAY), 5):
            edits = (born + rng.expovariate(1 / (8 * HOUR)) for _ in range(rng.randrange(4)))
            yield site, page, born, end, [t for t in edits if t < end]


def bursts(rng):
    """A year of 30 quiet sites, each with a few busy spells that reach most of its pages."""
    end = 365 * DAY
    for site in range(30):
        spells = [(t, min(end, t + rng.uniform(3, 20) * DAY)) for t in _poisson(rng, 0, end, 120 * DAY)]
        for page in range(5):
            busy = [t for spell in spells if rng.random() < 0.7 for t in _poisson(rng, *spell, DAY)]
            yield site, page, 0, end, [*_poisson(rng, 0, end, 200 * DAY), *busy]


def trace(model, seed=1):
    lines = ["site\tpage\tevent\ttime"]
    for site, page, start, end, times in model(random.Random(seed)):
        for event, time in [("start", start), *(("change", t) for t in sorted(times)), ("end", end)]:
            lines.append(f"s{site}\tp{page}\t{event}\t{datetime.fromtimestamp(START + time, UTC):%FT%TZ}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(trace({"news": news, "bursts": bursts}[sys.argv[1]]), end="")
