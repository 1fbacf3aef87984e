"""Several processes, on one machine or on several, share one run."""

import itertools
import os
import signal
import time
from pathlib import Path

import pytest

from tests.support import notices
from tests.support.databases import PASSWORD, PostgreSQL
from tests.support.samples import links, wait_until
from tests.support.site import Reply


def children(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


def test_workers_share_the_work_within_the_hosts_concurrency(project, site):
    project.write(
        "mine.py",
        "import os\nclass Sign:\n def process_request(self, request): request.headers['X-Pid'] = os.getpid()",
    )
    active, most = set(), []

    def page(hit):
        active.add(hit.path)
        most.append(len(active))
        # Slow until both processes are at work.
        time.sleep(0.002 if len({hit.headers["X-Pid"] for hit in site.hits}) > 1 else 0.2)
        active.remove(hit.path)
        return links()

    site["/"], site["/robots.txt"], site.fallback = links(*range(400)), "", page
    settings = {"DOWNLOADER_MIDDLEWARES": {"mine.Sign": 1}, "CONCURRENT_REQUESTS_PER_DOMAIN": 4}
    project.crawl(seeds=site.url(), workers=2, settings=settings)
    assert len({hit.headers["X-Pid"] for hit in site.hits}) == 2
    assert len(site.paths()) == len(set(project.column("pages", "url"))) == 401
    assert max(most) == 4


def test_a_polite_crawl_stays_one_process(project, site):
    site["/"], site.fallback = links(*range(2000)), links()
    process = project.start(*project.crawl_words(seeds=site.url(), settings={"DOWNLOAD_DELAY": 0.05}))
    wait_until(lambda: len(site.hits) > 30)
    assert children(process) == []


def test_saved_pages_are_shared_out_by_default_and_workers_die_with_their_parent(project):
    for n in range(3000):
        project.write(f"saved/{n}.html", links(title=n))
    words = project.crawl_words(seeds="saved")
    process = project.start(*words)
    if len(os.sched_getaffinity(0)) > 1:
        wait_until(lambda: children(process))
    started = children(process)
    process.kill()
    wait_until(lambda: not any(map(is_running, started)))
    project.scrapy(*words)
    assert sorted(map(int, project.column("pages", "title"))) == list(range(3000))


def test_three_machines_one_killed_one_stopped_and_the_database_restarted(project, make_site):
    delay, sites = 0.06, [make_site(f"127.0.0.{n}") for n in (1, 2, 3)]
    project.template("city", notices.TEMPLATE)
    seeds = " ".join(notices.fill(site, 60) for site in sites)
    project.crawl("city", seeds=seeds, out=project.home / "single")
    for site in sites:
        site.hits.clear()

    def after(hits):
        wait_until(lambda: sum(len(site.hits) for site in sites) >= hits)

    with PostgreSQL() as database:
        settings = {"DOWNLOAD_DELAY": delay, "WEBHARVEST_LEASE": 4}
        store = database.new_database()
        killed, stopped, steady = (
            project.start(*project.crawl_words("city", seeds=seeds, store=store, settings=settings)) for _ in range(3)
        )
        after(100)
        killed.kill()
        after(140)
        stopped.send_signal(signal.SIGSTOP)
        time.sleep(5)
        stopped.send_signal(signal.SIGCONT)
        after(350)
        database.stop()
        database.start()
        outputs = [process.communicate(timeout=200)[0] for process in (stopped, steady)]

    assert (stopped.returncode, steady.returncode) == (0, 0), outputs
    assert not any("Traceback" in output or PASSWORD in output for output in outputs)
    assert sum("Results are in" in output for output in outputs) == 1
    assert notices.results(project.out) == notices.results(project.home / "single")
    for site in sites:
        # Over three gaps, since a server's thread that starts late shortens the gap after it.
        times = sorted(hit.time for hit in site.hits)
        assert min(b - a for a, b in zip(times, times[3:], strict=False)) > 2 * delay
        assert sum(b - a < delay / 2 for a, b in itertools.pairwise(times)) <= 3


SIGN = """
import os, pathlib
class Sign:
    needs_one_process = False
    def process_request(self, request): request.headers["X-Pid"] = os.getpid()
    def process_item(self, item): return item
    def close_spider(self): pathlib.Path(os.environ["WEBHARVEST_HOME"], f"{os.getpid()}.closed").touch()
"""


@pytest.mark.parametrize("spider", ["site", "own"], ids=["forked", "spawned"])
def test_workers_share_every_cookie_and_begin_no_session_of_their_own(project, site, spider):
    project.write("mine.py", SIGN)
    project.write("spiders.py", "from webharvest.spiders import generated\nclass Own(generated('site')): name = 'own'")

    def pids(prefix):
        return {hit.headers["X-Pid"] for hit in site.hits if hit.path.startswith(prefix)}

    def page(hit):
        # Slow until both processes are at work.
        time.sleep(0.002 if len(pids(hit.path[:2])) > 1 else 0.2)
        return links(*["door"] * (hit.path == "/a399"))

    site["/"] = Reply(links(*(f"a{n}" for n in range(400))), headers={"Set-Cookie": "session=1"})
    site["/door"] = Reply(links(*(f"b{n}" for n in range(400))), headers={"Set-Cookie": "room=2"})
    site["/robots.txt"], site.fallback = "", page
    settings = {"DOWNLOADER_MIDDLEWARES": {"mine.Sign": 1}, "CONCURRENT_REQUESTS_PER_DOMAIN": 4}
    project.crawl(spider, seeds=site.url(), workers=2, settings={**settings, "SPIDER_MODULES": "spiders"})
    assert len(pids("/a")) == len(pids("/b")) == 2
    assert site.paths().count("/") == site.paths().count("/door") == 1
    assert all("session=1" in hit.headers["Cookie"] for hit in site.hits if hit.path.startswith("/a"))
    assert {hit.headers["Cookie"] for hit in site.hits if hit.path.startswith("/b")} == {"session=1; room=2"}


def test_a_pipeline_gets_workers_only_if_it_allows_them_and_each_closes_it(project):
    for n in range(1600):
        project.write(f"saved/{n}.html", links(title=n))
    settings, processes = {"ITEM_PIPELINES": {"mine.Sign": 1}}, min(2, len(os.sched_getaffinity(0)))
    project.write("mine.py", SIGN)
    log = project.crawl(seeds="saved", settings=settings)
    assert ("Working in 2 processes, because 1,600 saved pages are queued" in log) == (processes == 2)
    assert len(list(project.home.glob("*.closed"))) == processes
    project.write("mine.py", SIGN.replace("needs_one_process = False", ""))
    assert "Working in" not in project.crawl(seeds="saved", settings=settings)
    assert len(list(project.home.glob("*.closed"))) == processes + 1
