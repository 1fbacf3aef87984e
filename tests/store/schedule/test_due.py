"""Timing, through real crawls."""

from collections import Counter
from contextlib import closing

from tests.support.rounds import DAY, HOUR, START
from tests.support.shop_pages import details_template, index, item, on_both_stores, stock
from tests.support.site import Reply
from webharvest.store.database import Store
from webharvest.store.schedule import status
from webharvest.store.schedule.due import intervals, next_due

PRICES = dict.fromkeys("abcdefghij", "1")


def read(project, query, *args):
    with closing(Store(project.out, "shop")) as store, store.read() as connection:
        return query(connection, *args)


def plan(project):
    return {page.url.rpartition("/")[2]: page for page in read(project, status.soonest, 100)}


def test_intervals_converge_and_no_change_goes_unreported(shop, site, project):
    """Three weeks, with a round whenever something is due. To save rounds, the hourly page goes after a day."""
    periods = {"hourly": HOUR, "daily": DAY, "weekly": 7 * DAY, "static": 1000 * DAY}
    shop.template(details_template())
    site["/"] = index(periods)
    for name, period in periods.items():
        site[f"/{name}"] = lambda _, n=name, p=period: item(n, int((shop.now - START) // p))
    shop.crawl()
    reported = {name: [int(price)] for name, price in shop.prices().items()}

    def watch(until, gap):
        while shop.now < START + until:
            shop.due(max(read(project, next_due) - shop.now, gap))
            for _, name, _, old, new in (change for change in shop.changes() if change[0] == "changed"):
                assert int(old) == reported[name][-1]
                reported[name].append(int(new))
            assert all(int(price) == reported[name][-1] for name, price in shop.prices().items())

    watch(DAY, HOUR)
    assert plan(project)["hourly"].wait == HOUR
    assert reported["hourly"][-4:] == [21, 22, 23, 24]
    site["/hourly"] = Reply("", 410)
    watch(23 * DAY, 10 * HOUR)
    waits = {name: page.wait for name, page in plan(project).items()}
    assert 2 * HOUR < waits["daily"] < DAY < waits["weekly"] < 7 * DAY < waits["static"]
    for name in ("daily", "weekly"):
        assert reported[name] == list(range(len(reported[name])))
    assert len(reported["daily"]) >= 23 and len(reported["weekly"]) >= 3 and reported["static"] == [0]


@on_both_stores
def test_only_what_is_due_or_new_is_fetched_and_everything_is_exported_in_order(shop, site):
    shop.template(details_template(follow='<revisit every="1h"/>'))
    stock(site, PRICES)
    shop.crawl()
    stock(site, {"new": "5", **PRICES, "c": "2"})
    assert shop.due(60) == []
    assert shop.due() == ["/", "/new"]
    assert list(shop.prices().items()) == [*PRICES.items(), ("new", "5")]
    assert len(shop.due(5 * HOUR)) == 11
    assert shop.changes() == [("changed", "c", "price", "1", "2")]
    assert list(shop.prices()) == [*PRICES, "new"]


def test_a_daily_job_that_starts_a_moment_early_does_not_skip_a_day(shop, site):
    shop.template(details_template(revisit='<revisit every="1d"/>'))
    stock(site, {"a": 1})
    shop.crawl()
    assert [len(shop.due(after)) for after in (DAY - 5, DAY / 2, DAY / 2)] == [2, 0, 2]


@on_both_stores
def test_a_budget_caps_the_fetches_of_seeds_too_and_favours_pages_that_change(shop, site):
    template = (
        '<revisit budget="3"/><page name="item"><record name="goods"><field name="name" css="b"/></record></page>'
    )
    shop.template(template, [f"/{name}" for name in PRICES])
    stock(site, PRICES)
    site["/j"] = lambda _: item(shop.now, 1)
    shop.crawl()
    days = [shop.due(DAY) for _ in range(8)]
    assert shop.due(60) == []
    assert max(map(len, days)) == 3
    fetches = Counter(path for day in days for path in day)
    assert len(fetches) == 10 and fetches.most_common(1)[0][0] == "/j"


def test_a_boost_begins_on_time_and_new_bounds_count_at_once(shop, site, project):
    boost = '<boost factor="24" from="2026-01-03" to="2026-01-04"/>'
    shop.template(details_template(revisit=f'<revisit every="10d">{boost}</revisit>'))
    stock(site, {"a": 1})
    shop.crawl()
    assert read(project, next_due) == START + 2 * DAY
    assert len(shop.due(2 * DAY)) == 2
    assert (plan(project)["a"].wait, plan(project)["a"].why) == (10 * HOUR, "a boost")
    shop.template(details_template(revisit='<revisit min="1m" max="5m"/>'))
    assert len(shop.due(400)) == 2
    assert read(project, intervals) == [("up to 2 hours", 2)]


def test_a_page_that_fails_is_tried_again_ever_more_slowly(shop, site, project):
    shop.template(details_template(revisit='<revisit min="1h" max="30d"/>'))
    stock(site, {"a": 1})
    site["/a"] = Reply("", 500)
    shop.crawl()
    assert [("/a" in shop.due()) for _ in range(4)] == [True, False, True, False]
    site["/a"] = item("a", 1)
    shop.due(3 * HOUR)
    assert shop.changes() == [("added", "a")]
    assert plan(project)["a"].why != "the last attempt failed"


def test_a_list_is_due_before_its_entries_scroll_off(shop, site, project):
    shop.template(details_template(revisit='<revisit importance="0.01"/>'))
    stock(site, PRICES)
    site["/"] = index("abcd")
    shop.crawl()
    site["/"] = index("efab")
    shop.crawl(DAY)
    assert (plan(project)[""].wait, plan(project)[""].why) == (DAY, "before entries scroll off")
    assert plan(project)["a"].wait > 30 * DAY


def test_a_sitemap_s_old_lastmod_earns_a_long_wait_and_a_new_one_a_fetch(shop, site):
    def sitemap(**lastmods):
        urls = (f"<url><loc>{site.url('/' + n)}</loc><lastmod>{day}</lastmod></url>" for n, day in lastmods.items())
        site["/sitemap.xml"] = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(urls)}</urlset>'

    shop.template(details_template(), ["/sitemap.xml"])
    stock(site, PRICES)
    sitemap(a="2020-01-01", b="2020-01-01", c="2026-01-01")
    shop.crawl()
    sitemap(a="2020-01-01", b="2026-01-02", c="2026-01-01")
    assert sorted(shop.due(2 * DAY)) == ["/b", "/c", "/sitemap.xml"]


def test_a_page_s_change_brings_its_sibling_forward(shop, site, project):
    shop.template(details_template())
    stock(site, {"a": 1})
    shop.crawl()
    stock(site, {"a": 1, "b": 1})
    shop.crawl(30 * DAY)
    site["/b"] = item("b", 2)
    assert shop.due(plan(project)["b"].due_at - shop.now).count("/a") == 0
    assert plan(project)["a"].why == "a similar page changed"
    assert "/a" in shop.due(60)
