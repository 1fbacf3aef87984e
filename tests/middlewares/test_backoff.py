"""robots.txt, pace and pauses."""

import itertools
import threading
import time
from email.utils import formatdate

import pytest

from tests.support.samples import links, wait_until
from tests.support.site import Reply

# A server's thread can start late, which shortens the gap to the next request.
SLACK = 0.75


def fill(site, pages):
    site["/"] = links(*(f"/{n}" for n in range(pages)))
    site.answers.update({f"/{n}": links() for n in range(pages)})


def mean_gap(site):
    return (site.hits[-1].time - site.hits[0].time) / (len(site.hits) - 1)


def test_by_default_a_host_gets_four_requests_a_second_and_two_at_a_time(project, site):
    fill(site, 6)
    active, most, lock = set(), [], threading.Lock()

    def slow(hit):
        with lock:
            active.add(hit.path)
            most.append(len(active))
        time.sleep(0.8)
        active.remove(hit.path)
        return links()

    site.answers.update(dict.fromkeys(["/2", "/3", "/4", "/5"], slow))
    project.crawl(seeds=site.url(), settings={"DOWNLOAD_DELAY": None})
    assert site.hits[0].path == "/robots.txt"
    assert site.hits[4].time - site.hits[0].time > 4 * 0.25 * SLACK
    assert max(most) == 2


def test_robots_txt_and_its_crawl_delay_are_obeyed(project, site):
    fill(site, 4)
    site["/robots.txt"] = "\ufeffUser-agent: webharvest\nDisallow: /2\nCrawl-delay: 0.4\n\nUser-agent: *\nDisallow: /"
    project.crawl(seeds=site.url())
    assert site.paths() == ["/", "/0", "/1", "/3"]
    assert [(row["url"], row["reason"]) for row in project.rows("errors")] == [
        (site.url("/2"), "forbidden by robots.txt")
    ]
    assert mean_gap(site) > 0.4 * SLACK


def test_a_server_error_for_robots_txt_disallows_the_host_while_it_lasts(project, site, make_site):
    recovering = make_site()
    fill(site, 1), fill(recovering, 1)
    site["/robots.txt"] = Reply(status=503)
    recovering["/robots.txt"] = lambda hit: Reply(status=503 if len(recovering.hits) == 1 else 404)
    project.crawl(seeds=f"{site.url()} {recovering.url()}")
    assert site.paths() == [] and recovering.paths() == ["/", "/0"]
    assert "robots.txt answers HTTP 503" in project.column("errors", "reason")[0]


@pytest.mark.parametrize("when", [lambda: "2", lambda: formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_pauses_that_host_alone(project, site, make_site, when):
    other = make_site()
    fill(site, 3), fill(other, 20)
    answers = itertools.chain([None], itertools.repeat(links()))
    site["/0"] = lambda hit: next(answers) or Reply(status=429, headers={"Retry-After": when()})
    project.crawl(seeds=f"{site.url()} {other.url()}", settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 1})
    refused = next(n for n, hit in enumerate(site.hits) if hit.status == 429)
    assert site.hits[refused + 1].time - site.hits[refused].time > 1.9
    assert other.hits[-1].time < site.hits[refused + 1].time
    assert len(project.rows("pages")) == 25 and project.rows("errors") == []


def test_a_host_that_asks_for_a_very_long_pause_is_left_for_the_next_run(project, site, make_site):
    other = make_site()
    fill(other, 1)
    site.fallback = Reply(status=503, headers={"Retry-After": "86400"})
    project.crawl(seeds=f"{site.url('/a')} {site.url('/b')} {other.url()}")
    assert len(site.hits) == 1
    assert all("pause of 86400 seconds" in reason for reason in project.column("errors", "reason"))


def test_a_crawl_delay_past_the_limit_is_reported_for_each_page(project, site):
    site["/robots.txt"] = "User-agent: *\nCrawl-delay: 86400"
    project.crawl(seeds=" ".join(site.url(f"/{n}") for n in range(3)), status=1)
    assert len(site.hits) == 1
    assert [reason[:33] for reason in project.column("errors", "reason")] == ["robots.txt asks for 86400 seconds"] * 3


def test_stalled_and_dead_hosts_hold_up_no_other(project, site, make_site):
    stalled, dead = [make_site() for _ in range(10)], make_site()
    fill(site, 30)
    for slow in stalled:
        slow["/robots.txt"] = ""
        slow.fallback = lambda hit: wait_until(lambda: len(site.paths()) == 31) or links()
    dead.stop()
    seeds = [slow.url(f"/{n}") for slow in stalled for n in range(4)] + [dead.url(f"/{n}") for n in range(300)]
    project.write("list.txt", "\n".join([*seeds, site.url()]))
    project.crawl(seeds="list.txt")
    assert len(project.rows("pages")) == 71
    assert set(project.column("errors", "reason")) == {f"cannot connect to {dead.origin[7:]}: refused"}
    assert len(project.rows("errors")) == 300


def test_autothrottle_and_download_slots_keep_their_meaning(project, site, make_site):
    other = make_site("127.0.0.2")
    fill(site, 3), fill(other, 3)
    project.crawl(seeds=site.url(), settings={"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 1})
    assert site.hits[1].time - site.hits[0].time > SLACK
    project.crawl(seeds=other.url(), settings={"DOWNLOAD_SLOTS": {"127.0.0.2": {"delay": 0.3}}})
    assert mean_gap(other) > 0.3 * SLACK
