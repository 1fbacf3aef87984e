"""Expands a template's <seed>s."""

import re
from itertools import product
from math import prod
from pathlib import Path

from webharvest.template.node import Node
from webharvest.template.source import Source
from webharvest.template.variables import refuse_variables
from webharvest.web.post_seeds import post_seed

MAX_SEEDS = 1_000_000

_RANGE = re.compile(r"\{\s*(\d{1,18})\s*\.\.\s*(\d{1,18})\s*(?:\.\.\s*([1-9]\d{0,17})\s*)?\}")


def seeds_of(root: Node, source: Source) -> tuple[str, ...]:
    """One seed a line, with ranges expanded and the paths of existing files made absolute."""
    seeds: list[str] = []
    for node in root.all("seed"):
        if not node.text:
            raise node.error("<seed> is empty; put a URL between <seed> and </seed>")
        for line in filter(None, map(str.strip, refuse_variables(node.text, node).splitlines())):
            urls = _expand(line, MAX_SEEDS - len(seeds), node)
            if (body := node.get("body")) is not None:
                bodies = _expand(refuse_variables(body, node), (MAX_SEEDS - len(seeds)) // len(urls), node)
                urls = [post_seed(url, each) for url in urls for each in bodies]
            seeds += urls
    if isinstance(folder := source.folder, Path):
        paths = {seed for seed in seeds if "://" not in seed and len(seed) < 250 and (folder / seed).exists()}
        seeds = [str((folder / seed).resolve()) if seed in paths else seed for seed in seeds]
    return tuple(dict.fromkeys(seeds))


def _expand(seed: str, room: int, node: Node) -> list[str]:
    texts = _RANGE.split(seed)[::4]
    if wrong := re.search(r"\{(?!\}[,}\s]|\}$)[\w\s]*(?:\.+|-|~|…)?[\w\s.]*\}", "\0".join(texts)):
        raise node.error(f"{wrong[0]} is not a range; write {{1..40}}, {{001..120}} or {{0..200..20}}")
    ranges, widths = [], []
    for first, last, step in _RANGE.findall(seed):
        direction = 1 if int(first) <= int(last) else -1
        ranges.append(range(int(first), int(last) + direction, int(step or 1) * direction))
        widths.append(max((len(end) for end in (first, last) if end.startswith("0")), default=1))
    if prod(map(len, ranges)) > room:
        raise node.error(f"the seeds come to more than the limit of {MAX_SEEDS:,}; use a <follow> with a <counter>")
    escaped = [text.replace("%", "%%") for text in texts]
    form = escaped[0] + "".join(f"%0{width}d{text}" for width, text in zip(widths, escaped[1:], strict=True))
    return [form % numbers for numbers in product(*ranges)]
