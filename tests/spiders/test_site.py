"""The main job: `scrapy crawl site -a seeds=...`."""

import json
import os
import pty
import subprocess

import pytest

from tests.support.project import read_tsv
from tests.support.samples import PDF, links, png, wait_until
from tests.support.site import Reply, redirect


def test_harvests_titles_links_images_and_files(project, site):
    site["/d/p.html"] = """<title> 春の
        庭 </title><p>春の庭<img src="blank.gif" data-src="sakura.png" alt="桜"></p>
        <a href="a.pdf" rel="nofollow">報告</a> <a href="http://[name]/">a</a><a href=" ok.html#top ">b</a>"""
    site["/d/ok.html"] = "<title>ok</title>"
    site["/d/sakura.png"], site["/d/a.pdf"] = png(), PDF
    project.write("list.txt", f"\ufeff# mine\r\n{site.url('/d/p.html')}\r\n\r\n{site.url('/d/p.html')}\r\n")

    output = project.crawl(seeds="list.txt")

    assert [(row["url"], row["status"], row["title"]) for row in project.rows("pages")] == [
        (site.url("/d/p.html"), "200", "春の庭"),
        (site.url("/d/ok.html"), "200", "ok"),
    ]
    assert {"page_url": site.url("/d/p.html"), "url": site.url("/d/a.pdf"), "text": "報告", "rel": "nofollow"} in (
        project.rows("links")
    )
    [image] = project.rows("images")
    assert (image["url"], image["alt"], image["parent_text"]) == (site.url("/d/sakura.png"), "桜", "春の庭")
    assert (project.out / image["path"]).read_bytes() == png()
    assert {row["name"]: row["media_type"] for row in project.rows("files")} == {
        "sakura.png": "image/png",
        "a.pdf": "application/pdf",
    }
    assert sorted(site.paths()) == ["/d/a.pdf", "/d/ok.html", "/d/p.html", "/d/sakura.png"]
    assert project.rows("errors") == []
    assert project.summary()["outcome"] == "finished"
    assert site.hits[0].headers["User-Agent"].startswith("webharvest/")
    assert len(output.splitlines()) == 3 and str(project.out) in output


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, ["/d/", "/d/a.html", "/d/sub/b.html"]),
        ({"depth": 0}, ["/d/"]),
        ({"depth": 1}, ["/d/", "/d/a.html"]),
        ({"scope": "Host"}, ["/d/", "/d/a.html", "/d/sub/b.html", "/d2/x.html"]),
    ],
)
def test_scope_and_depth_bound_the_crawl(project, site, arguments, expected):
    site["/d/"] = links("a.html", "/d2/x.html", "mailto:a@site.test", "javascript:void(0)")
    site["/d/a.html"] = '<frameset><frame src="sub/b.html"></frameset>'
    site["/d/sub/b.html"] = site["/d2/x.html"] = links("/d/")
    project.crawl(seeds=site.url("/d/"), **arguments)
    assert sorted(site.paths()) == expected


def test_domain_scope_follows_subdomains(project, site):
    site["http://www.site.test/"] = links("http://news.site.test/a", "http://other.test/b")
    site["http://news.site.test/a"] = site["http://other.test/b"] = "<title>x</title>"
    project.template("site", f'<template extends="site"><tuning proxy="{site.origin}"/></template>')
    project.crawl(seeds="http://www.site.test/", scope="domain")
    assert project.column("pages", "url") == ["http://www.site.test/", "http://news.site.test/a"]


def test_a_page_found_late_by_a_shorter_way_reaches_as_far_as_depth_allows(project, site):
    def slow(hit):
        wait_until(lambda: "/c" in site.paths())
        return links("/c")

    site["/"], site["/slow"], site["/a"] = links("/slow", "/a"), slow, links("/b")
    site["/b"], site["/c"], site["/d"], site["/e"] = links("/c"), links("/d"), links("/e"), links()
    project.crawl(seeds=site.url(), depth=3)
    assert sorted(site.paths()) == ["/", "/a", "/b", "/c", "/d", "/slow"]
    assert len(project.rows("pages")) == 6


def test_the_crawl_goes_on_where_a_seed_redirects_to(project, site):
    site["http://site.test/start/"] = redirect("http://www.site.test/home/")
    site["http://www.site.test/home/"] = links("a.html", "/other/b.html")
    site["http://www.site.test/home/a.html"] = links()
    project.template("site", f'<template extends="site"><tuning proxy="{site.origin}"/></template>')
    for _ in range(2):
        project.crawl(seeds="http://site.test/start/")
        assert project.column("pages", "url") == ["http://www.site.test/home/", "http://www.site.test/home/a.html"]
    assert project.summary()["unchanged"] == 2


@pytest.mark.parametrize(
    "answer", ['<meta http-equiv="refresh" content="0; url=/home/">', Reply(headers={"Refresh": "0; url=/home/"})]
)
def test_a_seed_that_refreshes_leads_on(project, site, answer):
    site["/d/"] = answer
    site["/home/"], site["/home/a"] = links("a"), links()
    project.crawl(seeds=site.url("/d/"))
    assert site.paths() == ["/d/", "/home/", "/home/a"]


def test_a_page_is_listed_once_however_many_urls_redirect_to_it(project, site):
    site["/d/"] = links("a", "b", "c", "out")
    site["/d/a"], site["/d/b"], site["/d/c"] = redirect("c"), redirect("/d/c#x", 301), links(title="c")
    site["/d/out"], site["/x"] = redirect("/x"), links()
    project.crawl(seeds=site.url("/d/"))
    assert project.column("pages", "url") == [site.url("/d/"), site.url("/d/c")]
    assert [(row["url"], row["reason"]) for row in project.rows("errors")] == [
        (site.url("/d/out"), f"redirects out of scope, to {site.url('/x')}")
    ]


def test_legacy_pages_send_queries_in_their_own_encoding(project, site):
    page = '<a href="/本?q=本">本</a><img src="/本.png?q=本"><a href="/x?next=%2Fa%2fb&c=[1]|~">'
    site["/"] = Reply(page.encode("shift_jis"), headers={"Content-Type": "text/html; charset=Shift_JIS"})
    project.crawl(seeds=site.url())
    assert sorted(site.paths()) == ["/", "/%E6%9C%AC.png?q=%96%7B", "/%E6%9C%AC?q=%96%7B", "/x?next=%2Fa%2fb&c=[1]|~"]


@pytest.mark.parametrize(("mode", "title"), [("collapse", "a 春の庭"), ("remove", "a春の庭"), ("keep", " a  春の\n庭")])
def test_white_space(project, site, mode, title):
    site["/"] = "<title> a  春の\n庭</title>"
    project.crawl(seeds=site.url(), whitespace=mode, format="jsonl")
    assert json.loads((project.out / "pages.jsonl").read_text())["title"] == title


def test_editing_site_xml_changes_the_crawl(project, site):
    site["/"], site["/a"], site["/get"] = links("/a", "/get") + '<img src="/i.png">', links(), PDF
    project.crawl(seeds=site.url())
    project.template("site", '<template><page name="any"><follow/></page></template>')
    project.crawl(seeds=site.url())
    assert (len(project.rows("pages")), project.rows("links"), project.rows("files")) == (2, [], [])
    project.template("site", '<template><page name="any"><links/></page></template>')
    project.crawl(seeds=site.url())
    assert (len(project.rows("pages")), len(project.rows("links")), project.rows("images")) == (1, 2, [])


@pytest.mark.parametrize("settings", [{}, {"DOWNLOADER_STATS": True}], ids=["by default", "with statistics"])
def test_saved_pages_are_read_where_they_are(project, settings):
    project.write(
        "data/a.html", '<title>A</title><p>戻 る<img src="images/p.png" alt="前"></p><img src="../secret.png">'
    )
    project.write("data/sub/b.htm", '<title>B</title><a href="../../outside.html">x</a><img src="../link.png">')
    project.write("data/images/p.png", png())
    project.write("outside.html", "<title>outside</title>")
    (project.home / "data/link.png").symlink_to(project.write("secret.png", png(1)))

    project.crawl(seeds="data", format="tsv,image_and_text", settings=settings)

    assert project.column("pages", "title") == ["A", "B"]
    assert project.column("images", "path") == ["../data/images/p.png", "", ""]
    assert project.column("errors", "reason") == ["refused: outside the seed's folder"] * 2
    assert (project.out / "a.image_and_text").read_text().splitlines()[0] == "data/images/p.png\t前\t戻る"
    assert (project.out / "sub/b.image_and_text").exists()


def test_a_saved_page_leads_to_its_neighbours_and_a_repeat_sees_edits(project):
    project.write("data/index.html", links("次 へ.html", "%E6%AC%A1%20%E3%81%B8.html?x=1", "gone.html"))
    project.write("data/次 へ.html", "<title>one</title>")
    project.crawl(seeds="data/index.html")
    assert project.column("pages", "title") == ["list", "one"]
    assert len(project.rows("errors")) == 1
    project.write("data/次 へ.html", "<title>two</title>")
    project.crawl(seeds="data/index.html")
    assert project.column("pages", "title") == ["list", "two"]


def test_an_article_in_saved_parts_is_joined(project):
    project.crawl("notices")
    direct = project.rows("notices")
    project.crawl("notices", out=project.home / "other")
    assert len(direct) == 3 and direct == read_tsv(project.home / "other/notices.tsv")


def test_a_bad_line_of_a_list_is_reported_and_the_rest_harvested(project, site):
    site["/a"] = site["/b"] = links()
    project.write("list.txt", f"{site.url('/a')}\nhttp://[oops\n{site.url('/b').replace('http', 'HTTP')}\n")
    project.crawl(seeds="list.txt")
    assert len(project.rows("pages")) == 2
    assert "list.txt:2" in project.column("errors", "reason")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dpeth": 1}, 'unknown argument "dpeth"; did you mean "depth"?'),
        ({"depth": -1}, 'depth: "-1" is not a whole number'),
        ({"files": "image"}, 'did you mean "images"?'),
        ({"format": "tsv,jsno"}, "jsno"),
        ({"seeds": "lsit.txt"}, "lsit.txt"),
        ({"seeds": ""}, "no seeds"),
        ({"settings": {"WEBHARVEST_LEASE": "30s"}}, 'WEBHARVEST_LEASE is "30s"; give a number'),
    ],
)
def test_a_bad_argument_stops_the_run_before_any_request(project, site, arguments, message):
    output = project.crawl(**{"seeds": site.url(), **arguments}, status=2)
    assert message in output and len(output.splitlines()) == 1
    assert site.hits == []


def test_an_unknown_spider_is_one_line(project):
    assert 'did you mean "site"?' in project.scrapy("crawl", "siet", status=2)


def test_nothing_harvested_is_a_failure_that_keeps_earlier_results(project, site):
    site["/"] = links()
    project.crawl(seeds=site.url())
    before = (project.out / "pages.tsv").read_bytes()
    site["/"] = Reply(status=500)
    assert "nothing was harvested" in project.crawl(seeds=site.url(), status=1)
    assert (project.out / "pages.tsv").read_bytes() == before
    assert project.column("errors", "reason") == ["HTTP 500 Internal Server Error"]
    assert project.summary()["outcome"] == "failed"


def test_an_output_folder_that_cannot_be_made_is_one_line(project, site):
    blocker = project.write("blocker", "")
    output = project.crawl(seeds=site.url(), out=blocker / "out", status=1)
    assert len(output.splitlines()) == 1 and site.hits == []


def test_a_terminal_gets_a_progress_line_and_a_summary(project, site):
    site["/"] = links(*(f"/{n}" for n in range(4)), "/lost")
    site["/lost"], site.fallback = Reply(status=404), links()
    ours, theirs = pty.openpty()
    words = project.crawl_words(seeds=site.url(), settings={"DOWNLOAD_DELAY": 0.2})
    process = project.start(*words, stdout=theirs, stderr=subprocess.STDOUT)
    assert process.wait() == 0
    screen = os.read(ours, 65536).decode()
    assert " done, " in screen and " queued, 0 files, 0 errors, " in screen
    lines = [line.rpartition("\r")[2] for line in screen.split("\r\n") if line]
    assert lines[1] == f"WARNING: {site.url('/lost')}: HTTP 404 Not Found"
    assert len(lines) == 6 and "5 pages" in lines[2] and str(project.out) in lines[3]
    assert lines[4] == "Seeds: 1 partial; see seeds.tsv" and lines[5].startswith(f"  partial: {site.url()}")


def test_values_that_json_libraries_refuse_cost_no_row(project, site):
    site["/a.json"] = '[{"n": "1%s", "t": "a\\ud800b\\u0000"}, {"n": 7, "t": "fine"}]' % ("0" * 30)
    record = '<record name="odd" json="[*]"><field name="n" json="n" type="int"/><field name="t" json="t"/></record>'
    project.template("odd", f'<template><page name="p">{record}</page></template>')
    project.crawl("odd", seeds=site.url("/a.json"))
    assert [(row["n"], row["t"]) for row in project.rows("odd")] == [("", "a?b\0"), ("7", "fine")]
    assert "1" + "0" * 30 in project.column("errors", "reason")[0]
