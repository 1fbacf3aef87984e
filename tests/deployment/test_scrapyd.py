"""Deploying to a real Scrapyd, and harvesting there."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.deployment.server import LOGIN, Server, until
from tests.support.project import ROOT

SHOP = """<template><seed>{seed}</seed><revisit every="2s"/><page name="any">
<record name="goods" css="li"><field name="name" css="{css}"/></record></page></template>"""
GOODS = "<title>Shop</title><li><b>tea</b><i>茶</i>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # Neither folder is in the shipped configuration, and neither may do harm.
    server = Server(tmp_path_factory.mktemp("server"), "items_dir = items", "jobs_dir = jobs")
    server.start()
    yield server
    server.stop()


@pytest.fixture
def deploy(project, server):
    project.env.update(LOGIN)
    return lambda *words, status=0: project.scrapy("deploy", server.url, *words, status=status)


def test_templates_and_lists_travel_and_results_outlive_versions(project, server, site, deploy):
    site["/"], site["/listed"] = GOODS, "<title>Listed</title>"
    project.template("shop", SHOP.format(seed="lists/shop.txt", css="b"))
    project.template("site", '<template extends="site" whitespace="remove"/>')
    project.write("templates/lists/shop.txt", site.url())
    project.write("templates/lists/種.txt", site.url("/listed"))
    assert "shop" in deploy()
    shipped = {path.stem for path in ROOT.glob("templates/*.xml")}
    assert set(server.client.get("listspiders")["spiders"]) == {"shop", *shipped}

    (server.home / "list.txt").write_text(site.url())
    jobs = [
        server.schedule("shop", format="tsv,jsonl", _version=server.versions()[-1]),
        server.schedule("site", seeds=f"{site.url()} {site.url('/listed')}", out="inline", depth="0", workers="2"),
        server.schedule("site", seeds="list.txt", out="on-server"),
        server.schedule("site", seeds="templates/lists/種.txt", out="in-egg"),
    ]
    for log in map(server.wait, jobs):
        assert "Job ended with exit status 0" in log and "Traceback" not in log, log
    assert server.column("harvest/shop", "goods", "name") == ["tea"]
    assert sorted(server.column("inline", "pages", "title")) == ["Listed", "Shop"]
    assert server.column("on-server", "pages", "title") == ["Shop"]
    assert server.column("in-egg", "pages", "title") == ["Listed"]
    assert "tea" in next(server.folder.glob(f"items/*/shop/{jobs[0]}.jl")).read_text()

    project.write("templates/lists/other.txt", site.url())
    deploy()
    server.run("shop")
    assert site.hits[-1].status == 304
    assert server.column("harvest/shop", "goods", "name") == ["tea"]

    project.template("shop", SHOP.format(seed="lists/shop.txt", css="i"))
    deploy()
    server.run("shop")
    assert server.column("harvest/shop", "goods", "name") == ["茶"]


def test_a_cancelled_job_resumes_in_a_later_version(project, server, site, deploy):
    reached, cancelled = threading.Event(), threading.Event()

    def chain(hit):
        number = int(hit.path[1:])
        if number == 3:
            reached.set()
            cancelled.wait(120)
        return f'<title>{number}</title><a href="/{min(number + 1, 30)}">next</a>'

    site["/robots.txt"], site.fallback = "", chain
    deploy()
    job = server.schedule("site", seeds=site.url("/1"), out="chain", setting="DOWNLOAD_DELAY=0.2")
    assert reached.wait(120)
    server.client.post("cancel", {"job": job})
    cancelled.set()
    assert "next round" not in server.wait(job)
    assert len(site.paths()) < 30
    deploy()
    server.run("site", seeds=site.url("/1"), out="chain")
    assert server.column("chain", "pages", "title") == [str(number) for number in range(1, 31)]
    assert site.paths().count("/1") == 1


def test_plain_scrapyd_deploy_ships_the_checkout_and_workers_run_it(checkout, server, site):
    site["/"] = GOODS
    (checkout / "templates/plain.xml").write_text(SHOP.format(seed=site.url(), css="b"))
    (checkout / "scrapy.cfg").write_text(
        (ROOT / "scrapy.cfg").read_text().replace("http://127.0.0.1:6800/", server.url)
    )
    with (checkout / "webharvest/settings.py").open("a") as settings:
        settings.write('ITEM_PIPELINES = {"webharvest.mine.Mine": 1}\n')
    (checkout / "webharvest/mine.py").write_text(
        "import os\nclass Mine:\n    def open_spider(self):\n"
        "        open(f\"{os.environ['WEBHARVEST_HOME']}/process-{os.getpid()}\", 'w').close()\n"
    )
    command = [Path(sys.executable).with_name("scrapyd-deploy"), "--project", "plain"]
    done = subprocess.run(command, cwd=checkout, env={**os.environ, **LOGIN}, capture_output=True, text=True)
    assert '"status": "ok"' in done.stdout, done.stderr
    site["/"] = lambda hit: until(lambda: len(list(server.home.glob("process-*"))) == 2) and GOODS
    job = server.schedule("plain", project="plain", workers="2")
    until(lambda: server.client.get("status", job=job, project="plain")["currstate"] == "finished")
    assert server.column("harvest/plain", "goods", "name") == ["tea"]


def test_nothing_broken_stays_deployed(project, server, deploy):
    deploy()
    versions = server.versions()
    project.template("typo", '<template><page name="a"><lynks/></page></template>')
    assert deploy(status=1).startswith("Error: nothing was deployed: typo.xml:1: ")
    (project.home / "templates/typo.xml").unlink()

    assert "which sorts later" in deploy("--version", "1", status=1)

    # As on a server that lacks a library.
    (server.folder / "turbohtml.py").write_text("raise ImportError('no turbohtml here')")
    try:
        assert re.search(r"no turbohtml here; version \d+ was withdrawn", deploy(status=1))
    finally:
        (server.folder / "turbohtml.py").unlink()
    assert server.versions() == versions


def test_a_wrong_target_or_login_is_one_line(project, server, site):
    project.env.update(LOGIN, SCRAPYD_PASSWORD="wrong")
    assert "refuses the login; set SCRAPYD_USERNAME" in project.scrapy("deploy", server.url, status=1)
    assert "has no [deploy:staging]" in project.scrapy("deploy", "staging", status=2)
    site.stop()
    assert "cannot reach Scrapyd" in project.scrapy("deploy", site.url(), status=1)


def test_watch_schedules_rounds_when_due_and_never_beside_another_job(project, server, site, deploy):
    release = threading.Event()
    site["/"] = lambda hit: release.wait(120) and GOODS
    project.template("watched", SHOP.format(seed=site.url(), css="b"))
    deploy()
    server.schedule("watched")
    until(site.paths)
    asked = server.log().count("listjobs.json")
    watch = project.start("watch", "watched", "--scrapyd", server.url, "--rounds", "2", "-s", "USER_AGENT=watcher")
    until(lambda: server.log().count("listjobs.json") >= asked + 2)
    jobs = server.client.get("listjobs")
    assert len(jobs["running"] + jobs["pending"]) == 1
    release.set()
    output = watch.communicate(timeout=120)[0]
    assert (watch.returncode, output.count("scheduled"), output.count("next round at")) == (0, 2, 1), output
    assert site.hits[-1].headers["User-Agent"] == "watcher"

    secret = "postgresql://me:hunter22@127.0.0.1/harvest"
    words = ("watch", "watched", "--scrapyd", server.url, "-a", "template=none.xml", "-a", f"db={secret}")
    assert "none.xml: cannot be read" in project.scrapy(*words, "--rounds", "1", status=1)
    assert "none.xml" in server.log() and "hunter22" not in server.log()


def test_the_shipped_configuration_needs_a_password(tmp_path):
    server = Server(tmp_path)
    del server.env["SCRAPYD_PASSWORD"]
    server.spawn()
    assert server.process.wait(60) == 1
    assert "set SCRAPYD_USERNAME and SCRAPYD_PASSWORD" in server.log()


def test_a_job_that_crashes_says_so_in_its_own_log(server, site, deploy):
    deploy()
    log = server.wait(server.schedule("site", seeds=site.url(), out="crash", setting='EXTENSIONS={"absent.Part": 0}'))
    assert re.search("ERROR: the job crashed: .*absent", log)
    assert log.endswith("Job ended with exit status 1\n")
