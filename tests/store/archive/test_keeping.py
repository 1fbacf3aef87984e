"""The pages that crawls keep."""

import random
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from tests.support.rounds import DAY, HOUR, START
from tests.support.shop_pages import on_both_stores
from tests.support.site import Reply, redirect
from webharvest.store import schema
from webharvest.store.archive import blocks, writing
from webharvest.store.archive.page import KeptPage, address_of, encode
from webharvest.store.archive.reading import Archive
from webharvest.store.database import Store

PAGE = '<page name="all"><follow/><record name="goods"><field name="price" css="b"/></record></page>'


def kept(shop, project, url=None):
    with closing(Store(project.out, "shop", shop.store)) as store, store.read() as connection:
        return Archive(connection).versions(url) if url else list(Archive(connection).everything())


@on_both_stores
def test_each_distinct_body_is_kept_with_its_time_status_and_headers(shop, project, site):
    shop.template(PAGE)
    site.etags = False
    site["/"], site["/old"] = '<a href="/old">a</a><a href="/b">b</a>', redirect("/a", 301)
    site["/b"] = "<b>5</b>"
    for answer in ("<b>1</b>", "<b>1</b>", "<b>2</b>", Reply("busy", 500), Reply("gone", 404)):
        site["/a"] = answer
        shop.crawl(settings={"WEBHARVEST_ALARMS": False})

    versions = kept(shop, project, site.url("/a"))
    hours = [(page.body, page.status, (page.fetched_at - START) / HOUR) for page in versions]
    assert hours == [(b"<b>1</b>", 200, 1), (b"<b>2</b>", 200, 3), (b"", 404, 5)]
    assert versions[0].header(b"Content-Type") == b"text/html; charset=utf-8"
    [moved] = kept(shop, project, site.url("/old"))
    assert (moved.status, moved.header(b"Location")) == (301, site.url("/a").encode())


def test_cookies_and_credentials_are_not_kept(shop, project, site):
    secret = "5f1c0ffee0ddba11deadbeef"
    headers = {"Set-Cookie": f"app_session={secret}; Path=/", "X-Auth-Token": "t0ps3cret", "X-Echo": secret}
    site["/"] = Reply(f'<a href="/a">a</a><input value="{secret}">', headers=headers)
    site["/a"] = lambda hit: f"<b>1</b><!-- {hit.headers['Cookie']} -->"
    shop.template(PAGE)
    shop.crawl(seeds=site.url().replace("://", "://ann:pa55word@"))
    everything = b"".join(map(encode, kept(shop, project)))
    assert b"<b>1</b><!-- app_session=000" in everything
    assert not [word for word in (secret, "t0ps3cret", "pa55word", "Set-Cookie") if word.encode() in everything]


@pytest.mark.parametrize(("archive", "bodies"), [("latest", [b"<b>3</b>"]), ("none", [])])
def test_less_can_be_kept(shop, project, site, archive, bodies):
    shop.template(PAGE)
    for price in (1, 2, 3):
        site["/"] = f"<b>{price}</b>"
        shop.crawl(archive=archive)
    assert [page.body for page in kept(shop, project)] == bodies


@on_both_stores
def test_old_versions_and_unlinked_pages_are_pruned_with_the_history(shop, project, site):
    shop.template(PAGE)
    site["/a"] = "<b>9</b>"
    for price in range(1, 6):
        site["/"] = f"<b>{price}</b>" + '<a href="/a">a</a>' * (price == 1)
        shop.crawl(DAY, settings={"WEBHARVEST_HISTORY_DAYS": 1.5, "WEBHARVEST_ALARMS": False})
    assert [page.body for page in kept(shop, project)] == [b"<b>3</b>", b"<b>4</b>", b"<b>5</b>"]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(st.integers(0, 4), st.integers(0, 5)) | st.integers(0, 4), max_size=14))
def test_any_sequence_of_changes_and_pruning_keeps_what_a_plain_list_would(tmp_path, monkeypatch, steps):
    monkeypatch.setattr(blocks, "FULL", 3000)
    monkeypatch.setattr(writing, "_MOST_VERSIONS", 3)
    model = {f"http://{number % 2}.test/{number}": [] for number in range(5)}
    with closing(Store(tmp_path, "shop", create=True)) as store, store.engine.connect() as connection:
        connection.exec_driver_sql("BEGIN")
        for run, step in enumerate(steps, 1):
            if isinstance(step, int):
                writing.prune_versions(connection, run - step)
                for pages in model.values():
                    while len(pages) > 1 and pages[1].fetched_at <= run - step:
                        del pages[0]
                continue
            # Bodies with the same half are alike, and others have nothing in common.
            bodies = {[*model][n]: random.Random(kind // 2).randbytes(900) + bytes([kind]) for n, kind in step.items()}
            pages = [KeptPage(url, run, 200, [], body, "html") for url, body in bodies.items()]
            writing.keep_pages(connection, run, pages)
            for page in pages:
                if not model[page.url] or model[page.url][-1].body != page.body:
                    model[page.url].append(page)

        archive = Archive(connection)
        assert {url: archive.versions(url) for url in model} == model
        for run in range(1, len(steps) + 1):
            then = {address_of(url): page for url, pages in model.items() for page in pages if page.fetched_at <= run}
            assert {address: archive.read(found) for address, found in archive.in_run(model, run).items()} == then
        stored, used = (connection.scalar(select(func.sum(t.c.size))) for t in (schema.page_blocks, schema.kept_pages))
        assert stored == used


def test_a_session_id_in_links_is_not_kept(shop, project, site):
    shop.template(PAGE)
    site.fallback = lambda hit: '<b>1</b><a href="/a;jsessionid=0A1B2C3D4E5F6A7B8C9D">a</a>'
    shop.crawl()
    pages = kept(shop, project)
    assert len(pages) == 2 and b"0A1B2C3D4E5F6A7B8C9D" not in b"".join(map(encode, pages))
