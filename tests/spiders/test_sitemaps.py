"""Sitemaps as seeds, in the forms that servers send them."""

import gzip

import pytest

from tests.support.site import Reply

TEMPLATE = """<template {}>
  <page name="item" url="/item/"><record name="items"><field name="name" css="h1"/></record></page>
  <page name="home" url="/home/"><links/></page>
</template>"""
ATTACHMENT = {"Content-Type": "application/octet-stream", "Content-Disposition": "attachment; filename=a"}


def urlset(url):
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{url}</loc></url></urlset>'.encode()


@pytest.fixture
def shop(project, site):
    site.fallback = lambda hit: f"<h1>{hit.path[6:]}</h1>" if hit.path.startswith("/item/") else Reply(status=404)
    project.template("shop", TEMPLATE.format(""))
    return site


def test_each_form_of_sitemap_in_an_index_gives_its_pages_on_every_run(project, shop):
    item = [shop.url(f"/item/{number}") for number in range(7)]
    parts = {
        "/a.txt": f"\ufeff{item[0]}\r\n\r\n{item[1]}\r\nnot a URL\r\n",
        "/b.txt.gz": Reply(gzip.compress(item[2].encode()), headers={"Content-Type": "application/gzip"}),
        "/part4.gz": Reply(gzip.compress(urlset(item[3])), headers={"Content-Type": "application/x-gzip"}),
        "/get?id=5": Reply(urlset(item[4]), headers=ATTACHMENT),
        "/busy.xml": Reply("<html><h1>Busy</h1>", headers={"Content-Type": "text/html"}),
    }
    shop.answers |= parts
    index = "".join(f"<sitemap><loc>{shop.url(path)}</loc></sitemap>" for path in parts)
    shop["/index"] = Reply(f"<sitemapindex>{index}</sitemapindex>", headers=ATTACHMENT)
    shop["/all.gz"] = Reply(gzip.compress(urlset(item[5])), headers=ATTACHMENT)
    for _ in range(2):
        project.crawl("shop", seeds=f"{shop.url('/index')} {shop.url('/all.gz')}")
        assert sorted(project.column("items", "name")) == list("012345")
        assert sorted(project.column("errors", "url")) == [shop.url("/a.txt"), shop.url("/busy.xml")]
        assert project.rows("files") == []


@pytest.mark.parametrize(("attribute", "seed"), [('sitemaps="true" scope="host"', "/home/"), ("", "/robots.txt")])
def test_robots_txt_names_the_sitemaps(project, shop, attribute, seed):
    project.template("shop", TEMPLATE.format(attribute))
    shop["/home/"] = "<title>Home</title>"
    shop["/robots.txt"] = f"User-agent: *\nDisallow: /x\nSITEMAP : {shop.url('/m1')} # main\nsitemap:/m2\n"
    shop["/m1"], shop["/m2"] = urlset(shop.url("/item/1")), shop.url("/item/2")
    project.crawl("shop", seeds=shop.url(seed))
    assert (sorted(project.column("items", "name")), project.rows("errors")) == (["1", "2"], [])


def test_a_robots_txt_without_sitemaps_is_reported(project, shop):
    project.template("shop", TEMPLATE.format('sitemaps="true"'))
    shop["/robots.txt"] = "User-agent: *\n"
    project.crawl("shop", seeds=shop.url("/item/1"))
    assert "names no sitemap" in project.column("errors", "reason")[0]
