"""A session that ends in the middle of a run."""

import threading
from itertools import count

import pytest

from tests.support.samples import links
from tests.support.shop_pages import details_template, stock
from tests.support.site import Reply, redirect

FORM = '<h1>Sign in</h1><form method="post"><input name="user"><input name="word" type="password"></form>'
PRICES = {f"n{n:02}": str(n) for n in range(12)}


def protect(shop, site, refusal, lasts=5, closed=(), menu="", success=""):
    """Each session answers `lasts` requests. Returns the sessions."""
    params = '<param name="user">me</param><param name="word">secret</param>'
    shop.template(f'<login url="{site.url("/login")}">{params}{success}</login>{details_template()}')
    site.answers.clear()
    stock(site, PRICES)
    pages, sessions, numbers, lock = dict(site.answers), {}, count(), threading.Lock()

    def log_in(hit):
        if hit.method == "GET":
            return FORM
        sessions[cookie := f"s={next(numbers)}"] = lasts
        return Reply(f"welcome{menu}", headers={"Set-Cookie": cookie})

    def page(hit):
        with lock:
            if sessions.get(hit.headers["Cookie"], 0) <= 0 or hit.path in closed:
                return refusal
            sessions[hit.headers["Cookie"]] -= 1
        return pages[hit.path] + menu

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


@pytest.mark.parametrize(
    ("guest_view", "success"),
    [('<b>Sitzung abgelaufen</b><a href="/login?next=x">Anmelden</a>', ""), ("<b>Gast</b>", '<success css="u"/>')],
    ids=["link", "no success"],
)
def test_a_page_for_guests_is_fetched_again_after_a_login(shop, site, project, guest_view, success):
    protect(shop, site, guest_view, menu="<u>me</u>", success=success)
    shop.crawl()
    assert (shop.prices(), project.rows("errors")) == (PRICES, [])


def test_a_login_link_that_members_see_too_refuses_no_page(shop, site, project):
    sessions = protect(shop, site, FORM, lasts=100, menu='<a href="/login">Sign in</a>')
    shop.crawl()
    assert (shop.prices(), project.rows("errors"), len(sessions)) == (PRICES, [], 4)


def test_a_page_for_guests_fails_if_the_login_no_longer_works(shop, site, project):
    sessions = protect(shop, site, '<b>Guest</b><a href="/login">Sign in</a>', lasts=10)
    log_in = site.answers["/login"]
    site["/login"] = lambda hit: FORM if sessions else log_in(hit)
    shop.crawl()
    assert len(shop.prices()) == 9 and shop.prices().items() < PRICES.items() and len(project.rows("errors")) == 3


def test_links_that_log_out_are_not_followed(shop, site):
    site["/login"] = lambda hit: FORM if hit.method == "GET" else "welcome"
    site["/"] = links("/logout", "/user/sign_out/", "/?do=Logoff&t=1", "/logout.php?t=1", "/logout-help", "/blogout")
    site.fallback = lambda hit: f"<title>{hit.path}</title>"
    shop.template(f'<login url="{site.url("/login")}"><param name="user">me</param></login><page><follow/></page>')
    assert {*shop.crawl()} - {"/", "/login"} == {"/logout-help", "/blogout"}
