"""Chooses the lines of a page that are its main text."""

import json
from functools import cache
from importlib.resources import files
from itertools import accumulate
from math import exp

from webharvest.extraction.automatic.article.datelines import is_only_date
from webharvest.extraction.automatic.article.features import Features
from webharvest.extraction.automatic.article.forest import Forest
from webharvest.extraction.automatic.article.layout import Box, Layout, Line
from webharvest.extraction.automatic.article.notices import names_file

Model = tuple[Forest, Forest]

# The second stage looks at the lines whose first probability is between these.
UNSURE = 0.05, 0.98
# With no line above this probability, the page has no text that can be told from its surroundings.
_WEAK = 0.2


@cache
def shipped_model() -> Model:
    first, second = json.loads(files(__package__).joinpath("model.json").read_bytes())
    return Forest(**first), Forest(**second)


def probabilities(features: Features, model: Model) -> list[float]:
    """For each line, how likely it is to be main text."""
    first, second = model
    shared: dict[int, int] = {}
    odds = {}
    for number, (context, own) in zip(features.judged, features.first_stage(), strict=True):
        if (leaves := shared.get(id(context))) is None:
            leaves = shared[id(context)] = first.leaves(context)
        odds[number] = first.log_odds(first.leaves(own, len(context), leaves))
    chances = {number: _probability(value) for number, value in odds.items()}
    unsure = [number for number, chance in chances.items() if UNSURE[0] < chance < UNSURE[1]]
    for number, row in zip(unsure, features.second_stage(features.spread(chances), unsure), strict=True):
        chances[number] = _probability(odds[number] + second.log_odds(second.leaves(row)))
    return features.spread(chances)


def _probability(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


def likely_lines(layout: Layout, chances: list[float]) -> list[int]:
    """The lines that the model takes for main text. There are none if the evidence is weak."""
    if max(chances, default=0) < _WEAK:
        return []
    # The less sure the model is of a page, the more it costs to leave a likely line out.
    ranked = sorted(zip(chances, (line.size for line in layout.lines), strict=True), reverse=True)
    right, taken = [*accumulate(chance * size for chance, size in ranked)], accumulate(size for _, size in ranked)
    expected_f1 = max(2 * part / (size + right[-1]) for part, size in zip(right, taken, strict=True))
    threshold = min(0.58 * expected_f1**2, 0.9 * ranked[0][0])
    kept = [chance > threshold for chance in chances]
    _keep_whole(layout, kept)
    numbers = [number for number, keep in enumerate(kept) if keep and layout.lines[number].nodes]
    return [] if _are_links([layout.lines[number] for number in numbers]) else numbers


def _are_links(lines: list[Line]) -> bool:
    """Whether the lines are a menu, or the rows of a list with their dates."""
    linked = sum(line.size for line in lines if line.linked > 0.6 or (line.size < 24 and is_only_date(line.text)))
    return linked > 0.9 * sum(line.size for line in lines) and not any(map(names_file, lines[:5]))


def _keep_whole(layout: Layout, kept: list[bool]) -> None:
    """Keep all of a table, list, quotation or paragraph that is mostly kept, and short lines between kept ones."""
    lines = layout.lines
    sizes = [0, *accumulate(line.size * keep for line, keep in zip(lines, kept, strict=True))]
    done = 0
    for box in layout.boxes:
        if box.start >= done and box.end - box.start > 1 and _is_unit(box, layout):
            enclosed = box.start > 0 and box.end < len(lines) and kept[box.start - 1] and kept[box.end]
            needed = 0 if enclosed and box.tag in ("table", "blockquote", "pre") else 0.5
            if sizes[box.end] - sizes[box.start] >= needed * layout.size(box):
                kept[box.start : box.end] = [True] * (box.end - box.start)
                done = box.end


def _is_unit(box: Box, layout: Layout) -> bool:
    if box.tag == "table":
        # A table that lays out the page has long cells.
        return layout.size(box) < 60 * (box.end - box.start) and box.element.select_one("table") is None
    return box.tag in ("blockquote", "pre")
