"""However ordinary sites change and fail, no row is lost without a word, and no row is made up."""

import random
from collections import Counter, defaultdict
from urllib.parse import urlsplit

import pytest

from tests.support.model_site import FAULTS, TABLES, TEMPLATE, ModelSite
from tests.support.rounds import DAY


def exported(project, origin):
    def of_site(table):
        return [row for row in project.rows(table) if row["page_url"].startswith(f"{origin}/")]

    rows = Counter((table, row["id"], row["value"]) for table in TABLES for row in of_site(table))
    # A picture is listed once for each page that shows it.
    return rows + Counter({("images", urlsplit(row["url"]).path, "") for row in of_site("images")})


def part_of(path):
    """A list's pages are one part of the site, and so is the tree of categories."""
    return "/c" if path.startswith("/c/") else path.partition("?")[0]


@pytest.mark.parametrize("seed", [2, 12, 28, 113])
def test_each_row_is_in_the_results_or_its_loss_is_named(shop, site, make_site, project, seed):
    chance = random.Random(seed)
    models = [ModelSite(site, chance, protected=True), ModelSite(make_site("127.0.0.2"), chance, protected=False)]
    shop.template(TEMPLATE.format(login=site.url("/login")), seeds=[])
    seeds = " ".join(model.site.url() for model in models)
    # For each site, the paths that have ever led to each row.
    ever = [defaultdict(set) for _ in models]
    for run, healthy in enumerate([chance.random() < 0.5, False, False, True]):
        for model, routes in zip(models, ever, strict=True):
            if run:
                model.change()
            paths = [] if healthy else chance.sample(sorted(model.pages)[not run :], chance.choice([0, 2, 6]))
            model.faults = {path: chance.choice(FAULTS) for path in paths}
            model.session_length = chance.choice([25, 1000])
            for row, route in model.routes.items():
                routes[row] |= route

        shop.crawl(
            DAY, status=0 if healthy else None, seeds=seeds, visit="all" if healthy else chance.choice(["all", "due"])
        )

        for model, routes in zip(models, ever, strict=True):
            origin = model.site.origin
            found = exported(project, origin)
            named = {url.removeprefix(origin) for url in project.column("errors", "url") if url.startswith(origin)}
            if healthy:
                assert (found, named) == (model.rows, set()), run
            assert [row for row in model.rows - found if not named & routes[row]] == [], run
            # A page that fails keeps its earlier rows, and so does the list that it is part of.
            parts = set(map(part_of, named))
            stale = found - model.rows
            assert [row for row in stale if not parts & set(map(part_of, routes[row]))] == [], run
