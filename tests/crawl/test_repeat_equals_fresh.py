"""However a site changes, a repeat run exports what a first run would, and its changes lead from one to the other."""

import random

import pytest

from tests.support.notices import results
from tests.support.samples import PDF, links, png
from tests.support.site import Reply, redirect

PATHS = [f"/{n}" for n in range(24)]


def answer(chance, path):
    """Redirects lead only onward: a loop is a failure, and a page that fails keeps its earlier results."""
    images = "".join(f'<img src="/i{chance.randrange(5)}.png" alt="{chance.randrange(2)}">' for _ in range(2))
    page = links(*chance.sample(PATHS, 4), title=chance.randrange(3)) + images
    return chance.choice(
        [
            *[page] * 6,
            PDF + bytes([chance.randrange(2)]),
            redirect(f"/{int(path[1:]) + chance.randrange(1, 6)}"),
            Reply(status=404),
        ]
    )


def keys(out):
    found = results(out)
    return {(table, row[0]) for table in ("pages", "files") for row in found[f"{table}.tsv"]}


@pytest.mark.parametrize("seed", range(4))
def test_a_repeat_run_equals_a_first_run(project, site, seed):
    chance = random.Random(seed)
    arguments = {"seeds": site.url(), "depth": chance.choice(["", 2])}
    site.answers.update({path: answer(chance, path) for path in PATHS})
    site["/"] = links(*PATHS[:4])
    project.crawl(**arguments)
    for round_ in range(2):
        before = keys(project.out)
        site.answers.update({path: answer(chance, path) for path in chance.sample(PATHS, 8)})
        site.answers.update({f"/i{n}.png": png(chance.randrange(2) + 2 * n) for n in range(4)})
        fresh = project.home / f"fresh-{round_}"
        project.crawl(**arguments)
        project.crawl(**arguments, out=fresh)

        repeated, expected = results(project.out), results(fresh)
        for table in ("pages.tsv", "links.tsv", "images.tsv", "files.tsv"):
            assert repeated[table] == expected[table]
        assert [row[0] for row in repeated["errors.tsv"]] == [row[0] for row in expected["errors.tsv"]]
        after = keys(project.out)
        for change, difference in (("added", after - before), ("removed", before - after)):
            rows = [row for row in project.rows("changes") if row["kind"] in ("pages", "files")]
            assert {(row["kind"], row["key"]) for row in rows if row["change"] == change} == difference
