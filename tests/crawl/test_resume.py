"""The same command goes on where it stopped, and ends with the results of an unbroken run."""

import json
import os
import random
import resource
import signal
import threading
import time
from contextlib import closing

import pytest

from tests.support import notices
from tests.support.samples import PDF, links, wait_until
from tests.support.site import Reply
from webharvest.store.archive.reading import Archive
from webharvest.store.database import Store

# WEBHARVEST_TEST_KILLS=100 is the long form.
KILLS = int(os.environ.get("WEBHARVEST_TEST_KILLS", 8))
PIPELINE = """
import asyncio

class Awaiting:
    async def process_item(self, item):
        await asyncio.sleep(0.002)
        return item
"""


@pytest.fixture
def job(project, site):
    """The arguments of a crawl, and the results of an unbroken one."""

    def make(size, answers=()):
        project.template("city", notices.TEMPLATE)
        seed = notices.fill(site, size)
        site.answers.update(answers)
        project.crawl("city", seeds=seed, out=project.home / "unbroken")
        expected = notices.results(project.home / "unbroken")
        assert len(expected["notices.tsv"]) == size and expected["errors.tsv"] == []
        site.hits.clear()
        return {"seeds": seed}, expected

    return make


def kept_pages(out):
    with closing(Store(out, "city")) as store, store.read() as connection:
        return sorted((page.url, page.body) for page in Archive(connection).everything())


def hold(site, path):
    """Keeps the first request for `path` waiting. Returns the events of its arrival and of its release."""
    arrived, released, answer = threading.Event(), threading.Event(), site.answers[path]

    def wait(hit):
        site[path] = answer
        arrived.set()
        released.wait(60)
        return answer

    site[path] = wait
    return arrived, released


@pytest.mark.timeout(60 * KILLS)
@pytest.mark.parametrize("pipelines", [{}, {"mine.Awaiting": 5}], ids=["default", "own pipeline"])
def test_killed_at_random_moments(project, site, job, pipelines):
    project.write("mine.py", PIPELINE)
    arguments, expected = job(120)
    arguments["settings"] = {"ITEM_PIPELINES": pipelines}
    chance, kills = random.Random(4), 0
    while kills < KILLS:
        out = project.home / f"after-{kills}"
        words = project.crawl_words("city", f"-O{out}.json", out=out, workers=chance.choice([1, 1, 2]), **arguments)
        process = None
        while process is None or process.returncode:
            process, goal = project.start(*words), len(site.hits) + chance.randrange(1, 260)
            # Every other process is also killed if it gets as far as writing the results.
            exporting = out / (".staging" if kills % 2 else "never")
            wait_until(lambda: len(site.hits) >= goal or exporting.exists() or process.poll() is not None)  # noqa: B023
            time.sleep(chance.random() * 0.05)
            kills += process.poll() is None
            process.kill()
            assert "Traceback" not in process.communicate()[0]
            assert notices.results(out)["files/"].items() <= expected["files/"].items()
        assert notices.results(out) == expected
        assert kept_pages(out) == kept_pages(project.home / "unbroken") != []
        assert sum("attachment" in item for item in json.loads(out.with_suffix(".json").read_text())) == 120


def test_ten_chained_pages_killed_while_the_fifth_is_in_flight(project, site):
    site.answers.update({f"/{n}": links(*[f"/{n + 1}"] * (n < 10), title=n) for n in range(1, 11)})
    arrived, released = hold(site, "/5")
    process = project.start(*project.crawl_words(seeds=site.url("/1")))
    assert arrived.wait(60)
    assert "another run is using" in project.crawl(seeds=site.url("/1"), status=1)
    process.kill(), process.wait(), released.set()
    site.hits.clear()

    assert "Resuming run 1" in project.crawl(seeds=site.url("/1"))

    assert site.paths() == [f"/{n}" for n in range(5, 11)]
    assert project.column("pages", "title") == [str(n) for n in range(1, 11)]


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_in_the_middle_of_an_article(project, site, job, presses):
    arguments, expected = job(30)
    arrived, released = hold(site, "/n/12?part=2")
    process = project.start(*project.crawl_words("city", **arguments))
    assert arrived.wait(60)
    for _ in range(presses):
        process.send_signal(signal.SIGINT)
        time.sleep(0.5)
    if presses == 1:
        released.set()
    output = process.communicate(timeout=50)[0]
    assert process.returncode == 1 and "run the same command to go on" in output and "Traceback" not in output
    assert project.summary()["outcome"] == "interrupted" and project.rows("errors") == []

    project.crawl("city", **arguments)

    assert notices.results(project.out) == expected
    assert project.summary()["run"] == 1


def test_an_interrupted_run_leaves_earlier_exports_alone(project, site):
    site["/"], site["/a"] = links("/a"), links(title="old")
    project.crawl(seeds=site.url())
    before = (project.out / "pages.tsv").read_bytes()
    site["/"] = links("/a", "/b", title="new")
    arrived, _ = hold(site, "/a")
    process = project.start(*project.crawl_words(seeds=site.url()))
    assert arrived.wait(60)
    for _ in range(2):
        process.terminate()
        time.sleep(0.5)
    assert process.wait(50) == 1
    assert (project.out / "pages.tsv").read_bytes() == before


def test_a_page_limit_exports_what_there_is_and_the_run_goes_on_later(project, site, job):
    arguments, expected = job(30)
    project.crawl("city", **arguments, settings={"CLOSESPIDER_PAGECOUNT": 12})
    assert 0 < len(project.rows("pages")) < len(expected["pages.tsv"])
    project.crawl("city", **arguments)
    assert notices.results(project.out) == expected


@pytest.mark.parametrize("largest_file", [1_500_000, 500_000], ids=["in a download", "in the store"])
def test_a_full_disk(project, site, job, largest_file):
    arguments, expected = job(100, {"/f/0.pdf": PDF * 2000} if largest_file > 10**6 else {})

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    process = project.start(*project.crawl_words("city", **arguments), preexec_fn=fill_disk)
    output = process.communicate()[0]
    assert process.returncode == 1 and "Traceback" not in output, output
    assert project.summary()["outcome"] == "failed"

    project.crawl("city", **arguments)

    assert notices.results(project.out) == expected


@pytest.mark.parametrize("returns", [True, False], ids=["briefly", "for long"])
def test_a_lost_network(project, site, job, returns):
    arguments, expected = job(30)
    arrived, released = hold(site, "/n/12")
    settings = {"WEBHARVEST_PATIENCE": 30 if returns else 0.5, "WEBHARVEST_BACKOFF": 0.1}
    process = project.start(*project.crawl_words("city", **arguments, settings=settings))
    assert arrived.wait(60)
    site.stop(), released.set()
    if returns:
        time.sleep(1.5)
    else:
        assert "the network or the site went away" in process.communicate()[0]
    site.start()
    assert process.wait() == (not returns)
    if not returns:
        assert "Resuming" in project.crawl("city", **arguments)
    assert notices.results(project.out) == expected


def test_other_seeds_start_a_new_run(project, site):
    site["/a/"], site["/a/1"], site["/b/"] = links("1", "2", "3"), links(), links(title="b")
    project.crawl(seeds=site.url("/a/"), settings={"CLOSESPIDER_PAGECOUNT": 2})
    project.crawl(seeds=site.url("/b/"))
    assert project.column("pages", "title") == ["b"] and project.rows("errors") == []


def test_a_repeat_run_asks_only_for_what_changed_and_keeps_what_fails(project, site):
    site["/"], site["/a"], site["/b"] = links("/a", "/b", "/gone"), links("/deep", title="a"), links(title="b")
    site["/deep"], site["/gone"] = links(title="deep"), links(title="gone")
    project.crawl(seeds=site.url())
    site["/a"], site["/b"] = Reply(status=500), links(title="b2")
    del site["/gone"]
    site.hits.clear()

    project.crawl(seeds=site.url())

    assert sorted(hit.path for hit in site.hits if hit.status == 304) == ["/", "/deep"]
    assert project.column("pages", "title") == ["list", "a", "b2", "deep"]
    assert project.column("errors", "url") == [site.url("/a"), site.url("/gone")]
