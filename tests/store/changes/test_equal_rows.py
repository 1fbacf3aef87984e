"""Rows with neither a key nor a link."""

from collections import Counter

import pytest

from tests.support.shop_pages import on_both_stores
from tests.support.site import Reply

RECORD = '<record name="goods" css="li"><field name="name"/></record>'
PAGED = f'<page name="list"><follow css="a.next"/>{RECORD}</page>'


def listing(names, following=None):
    pager = f'<a class="next" href="{following}">next</a>' if following else ""
    return "<ul>" + "".join(f"<li>{name}</li>" for name in names) + f"</ul>{pager}"


def publish(site, pages):
    for number, names in enumerate(pages, 1):
        following = f"/?page={number + 1}" if number < len(pages) else None
        site["/" if number == 1 else f"/?page={number}"] = listing(names, following)


def exported(project):
    return "".join(sorted(project.column("goods", "name")))


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        (["ab", "ab", "c"], "aabbc"),
        (["a", "b", "b", "c", "d"], "abbcd"),
        (["abc", "cde"], "abccde"),
        (["aab", "caa"], "aaaabc"),
        (["pab", "pcd", "pef"], "abcdefp"),
        (["ab", "cd", "cd", "cd"], "abcd"),
    ],
    ids=["equal first pages", "equal pages", "an equal row", "equal rows", "a pinned row", "past the end"],
)
def test_each_row_of_a_list_is_a_record(shop, site, project, pages, expected):
    shop.template(PAGED)
    publish(site, pages)
    site.etags = False
    for _ in range(2):
        shop.crawl()
        assert (exported(project), shop.changes(), project.rows("errors")) == (expected, [], [])


def test_a_last_page_that_equals_the_one_before_is_named(shop, site, project):
    shop.template(PAGED)
    publish(site, ["ab", "c", "c"])
    shop.crawl()
    assert (exported(project), project.column("errors", "url")) == ("abc", [site.url("/?page=3")])


@on_both_stores
def test_the_changes_count_equal_rows_as_they_come_shift_and_go(shop, site, project):
    shop.template(PAGED)
    before = None
    for pages in (["ab", "ca"], ["xa", "bc", "a"], ["ax", "ab", "ca"], ["xb", "ca"], ["xb", "ca"]):
        publish(site, pages)
        shop.crawl()
        now = Counter("".join(pages))
        assert Counter(exported(project)) == now
        if before:
            changes = Counter((change, key[0]) for change, key in shop.changes())
            assert changes == {("added", n): c for n, c in (now - before).items()} | {
                ("removed", n): c for n, c in (before - now).items()
            }
        before = now


@on_both_stores
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["ba", "ca", "d"], ["xa", "aca", "d"], "aaabcdx"),
        (["ba", "ca", "da"], ["xb", "ac", "ada"], "aaabcdx"),
        (["ab", "cd", "e"], ["pab", "pcd", "pe"], "abcdep"),
    ],
    ids=["a new equal row", "shifted rows", "a new pinned row"],
)
def test_equal_rows_of_the_pages_that_were_read_count_while_another_fails(shop, site, project, before, after, expected):
    shop.template(PAGED)
    publish(site, before)
    shop.crawl()
    publish(site, after)
    site["/?page=3"] = Reply("<h1>Internal Server Error</h1>", 500)
    shop.crawl()
    assert exported(project) == expected
    assert {change for change, _ in shop.changes()} == {"added"}


@pytest.mark.parametrize("failing", "xy")
def test_a_failed_page_takes_no_equal_row_from_another_list(shop, site, project, failing):
    shop.template(PAGED, seeds=["/x", "/y"])
    for name in "xy":
        site[f"/{name}"], site[f"/{name}?page=2"] = listing(f"{name}a", f"/{name}?page=2"), listing("a" + name.upper())
    shop.crawl()
    site[f"/{failing}"] = listing(f"n{failing}", f"/{failing}?page=2")
    site[f"/{failing}?page=2"] = Reply("<h1>Internal Server Error</h1>", 500)
    shop.crawl()
    assert (exported(project), shop.changes()) == ("XYaaaanxy", [("added", "n")])


def test_other_addresses_of_a_page_and_rows_with_links_add_no_records(shop, site, project):
    shop.template(f'<page name="list"><follow deny="item"/>{RECORD}</page>')
    site["/"] = site["/index.html"] = listing("ab") + '<a href="/index.html"></a><a href="/1"></a><a href="/2"></a>'
    site["/1"], site["/2"] = (listing([name, '<a href="/item">z</a>']) for name in "xy")
    shop.crawl()
    assert exported(project) == "abxyz"


def test_each_detail_page_keeps_its_rows(shop, site, project):
    shop.template(f'<page name="list"><follow page="item" css="a"/></page><page name="item">{RECORD}</page>')
    site["/"] = '<a href="/coat"></a><a href="/hat"></a>'
    site["/coat"] = site["/hat"] = listing("ab")
    shop.crawl()
    assert Counter(project.column("goods", "page_url")) == {site.url("/coat"): 2, site.url("/hat"): 2}
