"""`scrapy status`, `scrapy watch` and the webhook."""

import json
import re
import signal
import time

import pytest

from tests.support.rounds import DAY
from tests.support.shop_pages import details_template, item, on_both_stores, rows, rows_template, stock
from tests.support.site import Reply, redirect


@on_both_stores
def test_status_shows_runs_alarms_what_is_due_and_why_and_the_busiest_pages(shop, site, project):
    shop.template(details_template(follow='<revisit every="2h"/>'))
    for prices in ({"a": 1, "b": 1}, {"a": 2, "b": 1}):
        stock(site, prices)
        shop.crawl(DAY)
    site["/"] = "<p>closed</p>"
    shop.due(2 * 3600, status=1)
    sections = project.scrapy("status", "shop", *shop.words()).split("\n\n")
    runs, alarms, due, coming, busiest = (re.sub(" +", " ", section).splitlines() for section in sections[:5])
    assert [line.split()[3] for line in runs[2:]] == ["alarm", "finished", "finished"]
    assert runs[3].endswith(" 0 1 0")
    assert 'the <follow> to page "item" finds no links' in alarms[1]
    assert (due[2], due[-1]) == (" now 0 0", " in all 3 0")
    assert coming[2].endswith(f"2 hours an alarm stands {site.url('/')}")
    assert [(line.split()[0], line.split()[-1]) for line in busiest[2:]] == [("1", site.url("/a"))]


def test_status_without_a_harvest_says_so(project):
    assert "crawl first" in project.scrapy("status", "site", status=1)


def test_watch_sleeps_until_something_is_due_and_goes_on_after_a_kill(shop, site, project):
    def watch():
        process = project.start("watch", "shop", *shop.words())
        return process, lambda: next(line for line in process.stdout if "next round at" in line)

    shop.template(details_template(follow='<revisit every="1h"/>'))
    stock(site, {"a": 1})
    process, rest = watch()
    rest()
    stock(site, {"a": 1, "b": 2})
    shop.wait(3000)
    time.sleep(0.5)
    assert site.paths() == ["/", "/a"]
    shop.wait(600)
    rest()
    assert (site.paths()[2:], shop.changes()) == (["/", "/b"], [("added", "b")])
    process.kill()

    process, rest = watch()
    rest()
    assert (len(site.paths()), shop.prices()) == (4, {"a": "1", "b": "2"})
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 0


def test_watch_tries_a_failed_round_again_later(shop, site, project):
    shop.template(rows_template())
    process = project.start("watch", "shop", "--rounds=2", *shop.words())
    next(line for line in process.stdout if "trying again at" in line)
    site["/"] = rows({"a": 1})
    shop.wait(60)
    assert (process.wait(60), shop.prices()) == (0, {"a": "1"})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nope"], 'no spider or template is named "nope"'),
        (["site", "-avisit=all"], "only what is due"),
        (["site", "-adepth=deep"], "depth"),
        (["site", "other", "-aout=x"], "cannot share one folder"),
    ],
)
def test_watch_stops_at_bad_arguments(project, words, cause):
    assert cause in project.scrapy("watch", *words, status=2)


def posts(hook):
    return [json.loads(hit.body) for hit in hook.hits if hit.status == 200]


@on_both_stores
def test_the_webhook_gets_changes_in_batches_and_what_it_missed_with_the_next_run(shop, site, make_site):
    hook = make_site()
    settings = {"WEBHARVEST_WEBHOOK": hook.url("/T0KEN").replace("//", "//me:pa%40ss@")}
    shop.template(rows_template())
    site["/"] = rows(dict.fromkeys(range(600), 1))
    shop.crawl(settings=settings)
    assert hook.hits == []

    hook["/T0KEN"] = lambda _: "ok" if len(hook.hits) != 2 else Reply("", 503)
    site["/"] = rows(dict.fromkeys(range(600), 2))
    shop.crawl(settings=settings)
    assert "HTTP 503" in shop.log and "T0KEN" not in shop.log and "pa%40ss" not in shop.log
    site["/"] = "<p>closed</p>"
    shop.crawl(settings=settings, status=1)
    assert [(p["run"], p["batch"], p["last"], len(p["changes"]), len(p["alarms"])) for p in posts(hook)] == [
        (2, 1, False, 500, 0),
        (2, 2, True, 100, 0),
        (3, 1, True, 0, 1),
    ]
    changes = [change for post in posts(hook) for change in post["changes"]]
    assert changes[0] == {"change": "changed", "kind": "goods", "key": "0", "field": "price", "old": "1", "new": "2"}
    assert len({change["key"] for change in changes}) == 600
    assert hook.hits[0].headers["Authorization"] == "Basic bWU6cGFAc3M="


def test_a_webhook_that_redirects_has_not_received_anything(shop, site, make_site):
    hook = make_site()
    hook["/old"], hook["/new"] = redirect("/new"), "ok"
    shop.template(details_template())
    stock(site, {"a": 1})
    shop.crawl()
    site["/a"] = item("a", 2)
    for path in ("/old", "/new"):
        shop.crawl(settings={"WEBHARVEST_WEBHOOK": hook.url(path)})
    assert [(post["run"], len(post["changes"])) for post in posts(hook)] == [(2, 1)]


def test_the_webhook_hears_of_a_run_that_fails_before_its_end(shop, site, project, make_site):
    hook = make_site()
    hook["/"] = "ok"
    settings = {"WEBHARVEST_WEBHOOK": hook.url("/")}
    shop.template(rows_template())
    site["/"] = rows({"a": 1})
    shop.crawl()
    site["/"] = rows({"a": 2})
    (in_the_way := project.out / "goods.jsonl").mkdir()
    shop.crawl(settings=settings, status=1, format="jsonl")
    in_the_way.rmdir()
    shop.crawl(settings=settings, format="jsonl")
    told = [(post["run"], post["batch"], post["summary"]["outcome"], len(post["changes"])) for post in posts(hook)]
    assert told == [(2, 0, "failed", 0), (2, 1, "finished", 1)]


@pytest.mark.parametrize(
    ("name", "value"),
    [("WEBHARVEST_ALARMS", "off"), ("WEBHARVEST_HISTORY_DAYS", "30d"), ("WEBHARVEST_HISTORY_DAYS", -1)],
)
def test_a_bad_setting_for_the_end_of_a_run_stops_it_before_any_request(shop, name, value):
    shop.template(rows_template())
    assert shop.crawl(settings={name: value}, status=2) == []
    assert f'{name} is "{value}"' in shop.log
