import gzip
import json

from tests.support.site import Reply

TITLES = '<page name="item" url="/item/"><record name="items"><field name="t" css="h1"/></record></page>'
ROWS = '<record name="rows" css="li"><field name="n"/></record>'


def test_the_notices_spider_harvests_its_example_site(project):
    project.crawl("notices")
    first = next(row for row in project.rows("notices") if row["page_url"].endswith("/1.html"))
    assert (first["published"], first["body"].count("。")) == ("2026-03-05", 2)
    assert [(project.out / path).read_text("gbk")[:2] for path in json.loads(first["attachments"])] == ["项目", "市应"]
    assert any("堃山" in body for body in project.column("notices", "body"))
    assert project.rows("errors") == []


def test_an_article_with_a_missing_part_is_an_error_and_no_record(project, site):
    site["/a"], site["/b"] = '<p>one</p><a href="/gone"></a>', "<p>whole</p>"
    record = '<record name="r"><field name="body" css="p" continued="true"/></record>'
    project.template("t", f'<template><page><continue css="a"/>{record}</page></template>')
    project.crawl("t", seeds=f"{site.url('/a')} {site.url('/b')}")
    assert project.column("r", "body") == ["whole"]
    assert "404" in project.column("errors", "reason")[0]


def test_a_form_pager_that_repeats_its_last_page_ends_on_every_run(project, site):
    site["/"] = lambda hit: f"<li>{min(int(hit.body.partition(b'=')[2] or 1), 3)}"
    follow = '<follow><param name="page">{n}</param><counter name="n" start="2"/></follow>'
    project.template("t", f"<template><seed>{site.url()}</seed><page>{follow}{ROWS}</page></template>")
    for run in (1, 2):
        project.crawl("t")
        assert sorted(project.column("rows", "n")) == ["1", "2", "3"]
        assert len(site.paths()) == 6 * run
    assert project.rows("changes") == []


def test_paging_stops_at_a_page_with_nothing_new(project, site):
    for n in (1, 2, 3):
        site[f"/{n}"] = f"<li>{n}</li>" + f'<a href="/{n + 1}"></a>' * (n < 3)
    project.template("t", f'<template><page><follow css="a" stop="known"/>{ROWS}</page></template>')
    project.crawl("t", seeds=site.url("/1"))
    site["/1"] = '<li>0</li><li>1</li><a href="/2"></a>'
    site.hits.clear()
    project.crawl("t", seeds=site.url("/1"))
    assert site.paths() == ["/1", "/2"]
    assert sorted(project.column("rows", "n")) == ["0", "1", "2", "3"]


def test_sitemaps_feeds_and_ranges_are_seeds(project, site):
    site["/sitemap.xml"] = f"<sitemapindex><sitemap><loc>{site.url('/s.xml.gz')}</loc></sitemap></sitemapindex>"
    urlset = f"<urlset><url><loc>{site.url('/item/a')}</loc></url></urlset>"
    site["/s.xml.gz"] = Reply(gzip.compress(urlset.encode()), headers={"Content-Type": "application/gzip"})
    site["/rss"] = "<rss><channel><item><link>/item/b</link></item></channel></rss>"
    site.fallback = lambda hit: f"<h1>{hit.path[6:]}</h1>"
    seeds = "".join(f"<seed>{site.url(path)}</seed>" for path in ("/sitemap.xml", "/rss", "/item/{09..10}"))
    project.template("t", f"<template>{seeds}{TITLES}</template>")
    project.crawl("t", depth=0)
    assert sorted(project.column("items", "t")) == ["09", "10", "a", "b"]
    assert project.rows("errors") == []


def test_pace_and_credentials_hold_per_host_when_site_mixes_templates(project, make_site):
    tuned, plain = make_site(), make_site("127.0.0.2")
    for each in (tuned, plain):
        each["/"] = "".join(f'<a href="/{n}"></a>' for n in range(3)) + f'<img src="{plain.url("/i.png")}">'
        each.fallback = "<p>"
    tuning = """<tuning delay="400ms" user-agent="mine"><header name="Authorization">${WEBHARVEST_T}</header>
      <cookie name="lang">zh</cookie></tuning>"""
    project.template("tuned", f'<template hosts="127.0.0.1">{tuning}</template>')
    project.template("broken", '<template hosts="other.test"><page')
    project.env["WEBHARVEST_T"] = "t0ken-value"
    output = project.crawl(seeds=f"{tuned.url()} {plain.url()}", settings={"DOWNLOAD_DELAY": None})

    pages = [hit for hit in tuned.hits if hit.path != "/robots.txt"]
    sent = {(hit.headers["Authorization"], hit.headers["Cookie"], hit.headers["User-Agent"]) for hit in pages}
    assert sent == {("t0ken-value", "lang=zh", "mine")}
    assert {(hit.headers["Authorization"], hit.headers["Cookie"]) for hit in plain.hits} == {(None, None)}
    assert pages[-1].time - pages[0].time > 0.35 * 3
    assert "t0ken-value" not in output


def test_problems_reach_errors_tsv_with_field_value_and_page(project, site):
    site["/item/1"], site["/item/2"] = "<h1>a</h1><p>03/04/2026", "<p>2026-03-05"
    fields = '<field name="t" css="h1" required="true"/><field name="day" css="p" type="date"/>'
    project.template("t", f'<template><page><record name="r">{fields}</record></page></template>')
    project.crawl("t", seeds=f"{site.url('/item/1')} {site.url('/item/2')}")
    reasons = {row["url"]: row["reason"] for row in project.rows("errors")}
    assert '"day": "03/04/2026"' in reasons[site.url("/item/1")] and '"t"' in reasons[site.url("/item/2")]
    assert project.column("r", "t") == ["a"]
