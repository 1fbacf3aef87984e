"""A session that ends in the middle of a run."""

import threading
from itertools import count

import pytest

from tests.support.shop_pages import details_template, stock
from tests.support.site import Reply, redirect

FORM = '<h1>Sign in</h1><form method="post"><input name="user"><input name="word" type="password"></form>'
PRICES = {f"n{n:02}": str(n) for n in range(12)}


def protect(shop, site, refusal, lasts=5, closed=()):
    """Each session answers `lasts` requests. Returns the sessions."""
    params = '<param name="user">me</param><param name="word">secret</param>'
    shop.template(f'<login url="{site.url("/login")}">{params}</login>{details_template()}')
    site.answers.clear()
    stock(site, PRICES)
    pages, sessions, numbers, lock = dict(site.answers), {}, count(), threading.Lock()

    def log_in(hit):
        if hit.method == "GET":
            return FORM
        sessions[cookie := f"s={next(numbers)}"] = lasts
        return Reply("welcome", headers={"Set-Cookie": cookie})

    def page(hit):
        with lock:
            if sessions.get(hit.headers["Cookie"], 0) <= 0 or hit.path in closed:
                return refusal
            sessions[hit.headers["Cookie"]] -= 1
        return pages[hit.path]

    site.answers = {"/login": log_in, "/login?next=x": FORM, "/sso": redirect("/login"), **dict.fromkeys(pages, page)}
    return sessions


@pytest.mark.parametrize("refusal", [redirect("/login?next=x"), redirect("/sso"), Reply(status=401), FORM])
def test_the_crawl_logs_in_again(shop, site, project, refusal):
    sessions = protect(shop, site, refusal)
    for _ in range(2):
        shop.crawl()
        assert (shop.prices(), shop.changes(None), project.rows("errors")) == (PRICES, [], [])
    assert len(sessions) == 6


def test_pages_that_stay_closed_keep_their_rows_and_cause_few_logins(shop, site, project):
    protect(shop, site, redirect("/login"))
    shop.crawl()
    sessions = protect(shop, site, redirect("/login"), lasts=100, closed=[f"/{name}" for name in PRICES][:5])
    shop.crawl()
    assert (shop.prices(), shop.changes(None), len(project.rows("errors"))) == (PRICES, [], 5)
    assert len(sessions) <= 8 and "asks for a login" in project.column("errors", "reason")[0]
