"""Endless URL spaces end, and finite ones that look like them are read whole."""

import itertools
import random
from datetime import date, timedelta
from urllib.parse import parse_qs, parse_qsl, quote, urlencode, urlsplit

import pytest

from tests.support.samples import links
from tests.support.site import Reply

FIRST_DAY = date(2025, 1, 1)
TOPICS = ["harbour", "budget", "school", "bridge", "festival", "library", "election", "market", "forest", "railway"]


def query(hit):
    return {name: values[0] for name, values in parse_qs(urlsplit(hit.path).query).items()}


def diary(site, days, body, path="/diary"):
    """A page for each day, with links to the day before and the day after."""
    for number in range(days):
        around = [FIRST_DAY + timedelta(n) for n in (number - 1, number + 1) if 0 <= n < days]
        site[f"{path}?date={FIRST_DAY + timedelta(number)}"] = body(number) + links(*(f"?date={d}" for d in around))
    return f"{path}?date={FIRST_DAY}"


def fetched(project, part):
    return [url for url in project.column("pages", "url") if part in url]


def test_finite_chains_that_look_alike_are_read_to_their_end(project, site):
    for n in range(100):
        site[f"/view.php?id={n}"] = f'<p>Document</p><iframe src="/doc/{n}"></iframe>' + links(f"?id={min(n + 1, 99)}")
    starts = [
        "/view.php?id=0",
        diary(site, 365, lambda n: "<p>No events</p>" if n % 3 else f'<a href="/event/{n}">Meeting</a>'),
        diary(site, 100, lambda n: f'<p>Paper</p><a href="/paper/{n}">Read</a>', "/papers"),
        diary(site, 365, lambda n: f"<p>Gold {2000 + n * 37 % 300} USD</p>", "/gold"),
    ]
    site["/"], site.fallback = links(*starts), "<p>text"

    project.crawl(seeds=site.url())

    counts = [len(fetched(project, part)) for part in ("/event/", "/doc/", "/paper/", "/gold")]
    assert (counts, project.rows("errors")) == ([122, 100, 100, 365], [])


def test_daily_values_keep_a_chain_going_past_the_limit(project, site):
    start = diary(site, 60, lambda n: f"<b>{2000 + n * 37 % 300}</b>")
    record = '<record name="gold"><field name="usd" css="b" type="int"/></record>'
    project.template("t", f'<template><page><follow max-empty="5"/>{record}</page></template>')
    project.crawl("t", seeds=site.url(start))
    assert (len(project.rows("gold")), project.rows("errors")) == (60, [])


def calendar(footer, with_days):
    def answer(hit):
        asked = query(hit)
        if "month" not in asked:
            return "<p>Nothing is planned.</p>" + footer()
        year, month = int(asked["year"]), int(asked["month"])
        months = (
            divmod(year * 12 + month - 1 + step, 12) for step in (-12, -1, 1, 12)[not with_days :][: 2 + 2 * with_days]
        )
        days = [f"/day/{year}-{month:02}-{day:02}" for day in range(1, 29)] * with_days
        back = f"/login?next={quote(hit.path, safe='')}"
        return links(*(f"?year={y}&month={m + 1}" for y, m in months), *days, back, title=f"{year}/{month}") + footer()

    return answer


def test_endless_calendars_end_whatever_their_footers_say(project, make_site):
    visitors, chance = itertools.count(10_000), random.Random(1)

    def teasers():
        chosen = chance.sample(list(itertools.permutations(TOPICS[:6], 2)), 3)
        return "".join(f'<p><a href="/news/{a}-{b}">The {a} and the {b}</a></p>' for a, b in chosen)

    sites = [make_site(), make_site()]
    sites[0].fallback = calendar(lambda: f"<p>Visitor {next(visitors)}, request f{next(visitors):x}", with_days=True)
    sites[1].fallback = calendar(teasers, with_days=False)
    seeds = " ".join(site.url("/?year=2026&month=3") for site in sites)

    project.crawl(seeds=seeds, workers=1)

    first = [len(site.paths()) for site in sites]
    assert max(first) < 1500
    assert all(
        reason.startswith("endless URL space") and "max-empty" in reason
        for reason in project.column("errors", "reason")
    )
    assert {urlsplit(url).netloc for url in project.column("errors", "url")} == {s.origin[7:] for s in sites}


@pytest.mark.parametrize("visit", ["all", "due"])
def test_a_later_run_goes_no_further_into_a_calendar_unless_the_limit_is_raised(shop, site, visit):
    visitors = itertools.count()
    site.fallback = calendar(lambda: f"<p>Visitor {next(visitors)}", with_days=False)
    shop.template('<page><follow max-empty="10" deny="login"/></page>', ["/?year=2026&amp;month=3"])
    first = shop.crawl()
    assert 10 < len(first) < 20
    assert sorted(shop.crawl(400 * 86400, visit=visit)) == sorted(first)
    shop.template('<page><follow max-empty="30" deny="login"/></page>', ["/?year=2026&amp;month=3"])
    assert 20 < len(shop.crawl(visit=visit)) < 60


def faceted_shop(head, rel):
    requests = itertools.count()

    def answer(hit):
        if next(requests) > 2000:
            return Reply(status=404)
        url = urlsplit(hit.path)
        if url.path != "/":
            return f"<title>{url.path}</title>"
        chosen = {int(value) for name, value in parse_qsl(url.query) if name == "f"}
        page = int(query(hit).get("page", 0))
        products = [n for n in range(60) if all((n + facet) % 7 for facet in chosen)]
        rows = "".join(f'<a href="/product/{n}">Product {n}</a>' for n in products[page * 20 :][:20])
        queries = (urlencode([("f", each) for each in sorted(chosen ^ {facet})]) for facet in range(20))
        facets = "".join(f'<a rel="{rel}" href="/{"?" * bool(each)}{each}">Filter</a>' for each in queries)
        following = urlencode([*(("f", each) for each in sorted(chosen)), ("page", page + 1)])
        pager = f'<a href="/?{following}">Next</a>' if len(products) > page * 20 + 20 else ""
        return (head if url.query else "") + rows + facets + pager

    return answer


@pytest.mark.parametrize(
    ("head", "rel", "most"),
    [
        ('<meta name="robots" content="noindex"><link rel="canonical" href="/">', "nofollow", 250),
        ('<link rel="canonical" href="/">', "", 250),
        ("", "", 1500),
    ],
    ids=["noindex", "canonical", "unmarked"],
)
def test_a_faceted_shop_ends_with_all_its_products(project, site, head, rel, most):
    site.fallback = faceted_shop(head, rel)
    project.crawl(seeds=site.url())
    assert len(site.paths()) < most
    assert len(fetched(project, "/product/")) == 60
    reasons = project.column("errors", "reason")
    assert reasons and all("max-empty" in reason for reason in reasons)
    assert len(reasons) <= 2 and project.column("seeds", "errors") == [str(len(reasons))]
    assert head or reasons[0].endswith("such URLs were left)")


def test_items_that_add_a_parameter_to_their_list_are_no_filters(project, site):
    site["/list?category=1"] = links(*(f"?category=1&id={n}" for n in range(300)))
    site.fallback = lambda hit: f"<p>{query(hit)['id']}</p>" if "id=" in hit.path else Reply(status=404)
    project.crawl(seeds=site.url("/list?category=1"))
    assert (len(project.rows("pages")), project.rows("errors")) == (301, [])


def test_filters_in_the_path_and_shuffled_headlines_are_nothing_new(project, site):
    chance = random.Random(1)
    headlines = [" ".join(chance.choices(TOPICS, k=12)) for _ in range(8)]
    months = calendar(lambda: f"<p>{' '.join(chance.sample(headlines, 3))}</p>", with_days=False)

    def answer(hit):
        if "month=" in hit.path:
            return months(hit)
        chosen = set(filter(None, hit.path.split("/")))
        head = '<meta name="robots" content="noindex">' if chosen else ""
        return head + links(*(f"/{'/'.join(sorted(chosen | {topic}))}/" for topic in TOPICS))

    site.fallback = answer
    rule = '<page name="any"><follow max-empty="20" deny="login"/></page>'
    project.template("mine", f'<template extends="site" hosts="127.0.0.1">{rule}</template>')
    project.crawl(seeds=f"{site.url()} {site.url('/?year=2026&month=3')}")
    assert len(site.paths()) < 200
    assert {reason.split()[12] for reason in project.column("errors", "reason")} == {"dates", "filters"}
