"""Trains the model of main text, or measures it on sites that were left out.

Usage: python training/main_text.py [--cross-validate] [--worst N]

It needs `pip install -e .[train]`, and the labelled pages in the folder that WEBHARVEST_TEST_DATA names.
"""

import argparse
import gc
import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import lightgbm
import numpy as np
from labelled_pages import LabelledPage, labelled_pages, line_labels, text_f1

from webharvest.extraction.automatic.article import features, main_text
from webharvest.extraction.automatic.article.article import Article
from webharvest.extraction.automatic.article.forest import UNIT, Forest
from webharvest.extraction.page.structured import StructuredData

FOLDS = 5
# Random thresholds and the features' signs keep the trees from learning single sites by heart.
PARAMETERS = {
    "objective": "binary",
    "num_leaves": 16,
    "learning_rate": 0.12,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 63,
    "min_data_in_leaf": 40,
    "lambda_l2": 20,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
FIRST_TREES, SECOND_TREES = 160, 60


@dataclass
class Example:
    """One page. `rows`, `labels` and `weights` are about its judged lines."""

    page: LabelledPage
    features: features.Features
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def example(page: LabelledPage) -> Example | None:
    article = Article(page.document, StructuredData(page.document))
    if not (page.text and article.layout.lines and (judged := article.features.judged)):
        return None
    labels = np.array(line_labels([line.text for line in article.layout.lines], page.text), dtype=float)
    # A line counts by its share of the page's text, so that every page counts about the same.
    weights = np.array([line.size / 6 + 1 for line in article.layout.lines]) ** 0.75
    weights *= 60 * page.weight / (weights @ labels + 0.15 * weights.sum() + 20)
    rows = np.array([context + own for context, own in article.features.first_stage()], dtype=float)
    return Example(page, article.features, rows, labels[judged], weights[judged])


def fold_of(page: LabelledPage, salt: int) -> int:
    return hashlib.sha256(page.site.encode()).digest()[salt] % FOLDS


def fit(parts: list[tuple[np.ndarray, ...]], names: list[str], trees: int) -> lightgbm.Booster:
    """Each part has rows, labels, weights, and the log odds that the trees are to correct."""
    rows, labels, weights, odds = map(np.concatenate, zip(*parts, strict=True))
    signs = [{"+": 1, "-": -1}.get(name[-1], 0) for name in names]
    data = lightgbm.Dataset(rows, labels, weight=weights, init_score=odds)
    return lightgbm.train(PARAMETERS | {"monotone_constraints": signs}, data, trees)


def train(examples: list[Example]) -> list[dict]:
    """Both stages, as the model file holds them."""

    def first_stage(chosen: list[Example]) -> lightgbm.Booster:
        parts = [(each.rows, each.labels, each.weights, np.zeros(len(each.rows))) for each in chosen]
        return fit(parts, features.FIRST_STAGE, FIRST_TREES)

    # The second stage must learn from the mistakes that the first makes on sites that it has not seen.
    parts = []
    for third in range(3):
        booster = first_stage([each for each in examples if fold_of(each.page, 2) % 3 != third])
        for each in examples:
            if fold_of(each.page, 2) % 3 == third:
                chances, judged = booster.predict(each.rows, num_threads=1), np.array(each.features.judged)
                if (unsure := (chances > main_text.UNSURE[0]) & (chances < main_text.UNSURE[1])).any():
                    spread = each.features.spread(dict(zip(judged.tolist(), chances.tolist(), strict=True)))
                    more = each.features.second_stage(spread, judged[unsure].tolist())
                    odds = np.log(chances[unsure] / (1 - chances[unsure]))
                    parts.append((np.array(more), each.labels[unsure], each.weights[unsure], odds))
    return [exported(first_stage(examples)), exported(fit(parts, features.SECOND_STAGE, SECOND_TREES))]


def exported(booster: lightgbm.Booster) -> dict:
    def tree(node: dict) -> int | list:
        if "leaf_value" in node:
            return round(node["leaf_value"] / UNIT)
        threshold = float(f"{node['threshold']:.4g}")
        return [node["split_feature"], threshold, tree(node["left_child"]), tree(node["right_child"])]

    trees = [tree(each["tree_structure"]) for each in booster.dump_model()["tree_info"]]
    return {"features": booster.num_feature(), "trees": trees}


def cross_validate(pages: list[LabelledPage], examples: list[Example], worst: int) -> None:
    """Prints each set's mean F1, with every page read by a model that was trained without its site."""
    scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for fold in range(FOLDS):
        first, second = train([each for each in examples if fold_of(each.page, 1) != fold])
        model = Forest(**first), Forest(**second)
        for page in pages:
            if fold_of(page, 1) == fold and not page.derived:
                article = Article(page.document, StructuredData(page.document), model=model)
                text = "\n".join(article.layout.lines[number].text for number in article.text_lines)
                scores[page.set][page.name] = text_f1(page.text, text, 1 if page.set == "mixed" else 4)
    for name, by_page in scores.items():
        lowest = {page: round(by_page[page], 2) for page in sorted(by_page, key=by_page.get)[:worst]}
        print(f"{name}: {mean(by_page.values()):.3f} on {len(by_page)} pages", lowest or "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cross-validate", action="store_true", help="measure, and leave the model file as it is")
    parser.add_argument("--worst", type=int, default=0, help="also name this many of each set's worst pages")
    options = parser.parse_args()
    gc.disable()  # Every page stays in memory, so collecting would only take time.
    pages = list(labelled_pages())
    examples = list(filter(None, map(example, pages)))
    if options.cross_validate:
        cross_validate(pages, examples, options.worst)
    else:
        model = json.dumps(train(examples), separators=(",", ":"))
        Path(main_text.__file__).with_name("model.json").write_text(model + "\n")


if __name__ == "__main__":
    main()
