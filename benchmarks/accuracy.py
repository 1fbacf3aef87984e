"""Scores the shipped templates on labelled real pages, and fails if a figure is worse than its limit.

Usage: python -m benchmarks.accuracy [SET...]

The pages and their scorer, check_sets.py, are in the folder that WEBHARVEST_TEST_DATA names. The limits guard against
regressions on pages that were used for tuning. docs/automatic.md has the figures for sites that were left out.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.race import ROOT

# For each set, the lowest value that each measure may have.
FLOORS: dict[str, dict[str, float]] = {
    "articles": {"text": 0.97},
    "news": {"text": 0.965, "title": 0.85, "date": 0.98, "author": 0.92, "caption": 0.97},
    "products": {"price": 0.89, "sku": 0.93, "availability": 0.94},
    "mixed": {"text": 0.84},
    "lists": {"rows": 0.97, "next": 0.97},
    "pagers": {"next": 0.93, "none_where_none": 0.95},
}
# The highest values, for measures that count mistakes.
CEILINGS: dict[str, dict[str, float]] = {"products": {"wrong_prices": 7}}


def failures(name: str, scores: dict[str, float]) -> list[str]:
    low = [(measure, "below", limit) for measure, limit in FLOORS[name].items() if scores[measure] < limit]
    high = [(measure, "above", limit) for measure, limit in CEILINGS.get(name, {}).items() if scores[measure] > limit]
    return [f"{name}: {measure} is {scores[measure]}, {side} {limit}" for measure, side, limit in low + high]


def main() -> None:
    scorer = Path(os.environ["WEBHARVEST_TEST_DATA"], "check_sets.py").resolve()
    found = []
    for name in sys.argv[1:] or FLOORS:
        line = subprocess.run([sys.executable, scorer, name], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        print(line.decode(), end="", flush=True)
        found += failures(name, json.loads(line))
    if found:
        sys.exit("\n".join([*found, "`check_sets.py --worst 10 SET` names the worst pages."]))


if __name__ == "__main__":
    main()
