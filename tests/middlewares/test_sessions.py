"""A site that wants the cookies of its first pages gives the same results to a run that starts midway."""

import time

import pytest

from tests.support.samples import links
from tests.support.site import Reply

SECRET = "visitor-1f2e3d"


@pytest.fixture
def guarded(site):
    """The front page begins a session, the terms add to it, and the notices need both."""

    def needing(cookies, answer):
        return lambda hit: answer if all(c in hit.headers.get("Cookie", "") for c in cookies) else links(title="denied")

    site.etags = False
    site["/"] = Reply(links("/terms"), headers={"Set-Cookie": f"visit={SECRET}"})
    site["/terms"] = needing([SECRET], Reply(links("/1"), headers={"Set-Cookie": "agreed=yes"}))
    for n in range(1, 6):
        site[f"/{n}"] = needing([SECRET, "agreed=yes"], links(*[f"/{n + 1}"] * (n < 5), title=n))
    return site


def test_a_resumed_run_begins_the_session_again(project, guarded):
    project.crawl(seeds=guarded.url(), settings={"CLOSESPIDER_PAGECOUNT": 4})
    guarded.hits.clear()
    assert "Resuming run 1" in project.crawl(seeds=guarded.url())
    assert project.column("pages", "title")[2:] == list("12345")
    assert guarded.paths()[:2] == ["/", "/terms"] and "/1" not in guarded.paths()
    assert not any(SECRET.encode() in path.read_bytes() for path in project.out.iterdir() if path.is_file())


def test_a_run_of_what_is_due_does_too_and_a_full_run_asks_for_nothing_more(project, guarded):
    pages = '<page name="notice" url="/3"><revisit every="1s"/><follow/></page><page name="any"><follow/></page>'
    project.template("city", f"<template>{pages}</template>")
    project.crawl("city", seeds=guarded.url())
    time.sleep(1)
    for visit, expected in (("due", ["/", "/terms", "/3"]), ("all", ["/", "/terms", "/1", "/2", "/3", "/4", "/5"])):
        guarded.hits.clear()
        project.crawl("city", seeds=guarded.url(), visit=visit)
        assert (guarded.paths(), project.column("pages", "title")[2:]) == (expected, list("12345"))
