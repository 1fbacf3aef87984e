"""Lists of several pages give all their rows, in the first run and in later ones."""

import pytest

from tests.support.rounds import DAY, HOUR
from tests.support.samples import PDF, png
from tests.support.shop_pages import (
    details_template,
    index,
    item,
    on_both_stores,
    paged_template,
    paginate,
    rows,
    stock,
)
from tests.support.site import Reply

STOP = '<follow page="list" css="a.next" stop="known"/>'
NAMES = [f"n{n:02}" for n in range(40)]


def test_a_category_that_repeats_its_parents_preview_goes_on(shop, site, project):
    shop.template(details_template(follow='<follow page="list" css="a.next, a.sub"/>'))
    stock(site, dict.fromkeys(NAMES[:16], 1))
    site["/"] = index(NAMES[:4]) + '<a class="sub" href="/list-a"></a><a class="sub" href="/list-b"></a>'
    site["/list-a"], site["/list-a2"] = index(NAMES[:4], "/list-a2"), index(NAMES[4:8], "/list-a3")
    site["/list-a3"], site["/list-b"] = index(NAMES[8:12]), index(NAMES[12:16])
    shop.crawl()
    assert (sorted(shop.prices()), project.rows("errors")) == (NAMES[:16], [])


def test_a_gallery_goes_on_while_its_pictures_are_new(shop, site, project):
    shop.template('<page name="list"><images/><follow css="a.next"/></page>', ["/?page=1"])
    for page in range(1, 21):
        pictures = "".join(f'<img src="/{page}-{n}.png">' for n in range(6))
        site[f"/?page={page}"] = f"<h1>Gallery</h1>{pictures}" + f'<a class="next" href="?page={page + 1}">' * (
            page < 20
        )
    site.fallback = png()
    shop.crawl()
    assert (len(project.rows("images")), project.rows("errors")) == (120, [])


def test_a_gap_past_the_limit_is_named_and_the_limit_can_be_raised(shop, site, project):
    for page in range(1, 10):
        site[f"/{page}"] = rows({f"p{page}": 1} if page in (1, 9) else {}, f"/{page + 1}" if page < 9 else None)
    shop.template(paged_template(), ["/1"])
    shop.crawl()
    assert list(shop.prices()) == ["p1"]
    assert ["max-empty" in reason for reason in project.column("errors", "reason")] == [True]
    shop.template(paged_template('max-empty="8"'), ["/1"])
    shop.crawl()
    assert (list(shop.prices()), project.rows("errors")) == (["p1", "p9"], [])


@pytest.mark.parametrize("busy", ["<p>The server is busy</p>", Reply("", 500)], ids=["200", "500"])
def test_a_stop_at_known_entries_does_not_hide_a_page_that_gave_nothing(shop, site, project, busy):
    shop.template(paged_template('stop="known"'))
    paginate(site, NAMES, 5)
    site["/list3"] = busy
    shop.crawl()
    assert (len(shop.prices()), project.column("errors", "url")) == (10, [site.url("/list3")])
    paginate(site, NAMES, 5)
    shop.crawl()
    assert (sorted(shop.prices()), project.rows("errors")) == (NAMES, [])
    assert shop.crawl() == ["/"]


def stopping_list(shop, site, details):
    """Writes a template that stops at known entries. Returns a function that puts names on its list."""
    shop.template(details_template(follow=STOP) if details else paged_template('stop="known"'))
    stock(site, dict.fromkeys("abcdefghstuvwxyz", 1))
    return lambda names: paginate(site, names, **({"page": index} if details else {}))


@pytest.mark.parametrize("details", [False, True], ids=["rows", "links"])
@pytest.mark.parametrize(
    ("fault", "newest", "visit"),
    [
        (Reply("", 500), "", "all"),
        (Reply("", 500), "st", "all"),
        (Reply("", 500), "stuv", "due"),
        ("<ul>", "st", "all"),
    ],
    ids=["in place", "shifted", "shifted and due", "shifted from an empty page"],
)
def test_a_stop_at_known_entries_does_not_hide_news_on_a_page_that_failed(shop, site, details, fault, newest, visit):
    publish = stopping_list(shop, site, details)
    publish("abcdefgh")
    shop.crawl()
    publish("wxyzabcdefgh")
    site["/list2"] = fault
    # A page that has gone empty raises an alarm.
    shop.crawl(status=0 if isinstance(fault, Reply) else 1)
    publish(f"{newest}wxyzabcdefgh")
    shop.crawl(90 * DAY if visit == "due" else HOUR, visit=visit)
    assert sorted(shop.prices()) == sorted(f"{newest}wxyzabcdefgh")
    assert "/list2" not in shop.crawl()


@on_both_stores
@pytest.mark.parametrize("details", [False, True], ids=["rows", "links"])
@pytest.mark.parametrize("etags", [False, True], ids=["read again", "not modified"])
def test_a_stop_at_known_entries_does_not_hide_what_an_abandoned_run_left(shop, site, details, etags):
    site.etags = etags
    publish = stopping_list(shop, site, details)
    publish("abcd")
    shop.crawl()
    publish("stuvwxyzabcd")
    shop.crawl(status=None, settings={"CLOSESPIDER_PAGECOUNT": 4 if details else 1, "DOWNLOAD_DELAY": 0.1})
    assert "/list4" not in site.paths()
    site["/list-old"] = site.answers["/list6"]
    shop.crawl(seeds=f"{site.url('/')} {site.url('/list-old')}")
    assert sorted(shop.prices()) == sorted("stuvwxyzabcd")


def test_a_counter_goes_on_past_a_page_that_gave_nothing(shop, site, project):
    shop.template(paged_template().replace('css="a.next" />', 'url="/list{n}"><counter name="n" start="2"/></follow>'))
    paginate(site, "abcdef")
    site["/list2"], site.fallback = "<ul></ul>", "<ul></ul>"
    shop.crawl()
    assert sorted(shop.prices()) == [*"abef"]
    (reason,) = project.column("errors", "reason")
    assert reason.startswith(
        "the page before this one was missing or had no rows of its own, although the list goes on"
    )


@pytest.mark.parametrize("visit", ["all", "due"])
def test_a_counter_finds_the_pages_behind_a_gap_as_its_list_grows(shop, site, project, visit):
    counter = 'url="/list{n}"><counter name="n" start="2"/></follow>'
    shop.template(paged_template(revisit='<revisit every="1h"/>').replace('css="a.next" />', counter))
    site.fallback = '<a href="/">Start</a><p>Koniec listy</p>'
    for size, gap in ((3, ()), (30, ()), (38, range(31, 35))):
        paginate(site, NAMES[:size], 1)
        for number in gap:
            del site.answers[f"/list{number}"]
        shop.crawl(DAY, visit=visit)
        assert sorted(shop.prices()) == [name for n, name in enumerate(NAMES[:size], 1) if n not in gap]
        assert project.column("errors", "url") == [site.url("/list35")] * bool(gap)


@on_both_stores
def test_a_full_run_reads_the_entries_behind_a_stop_at_known_ones(shop, site):
    shop.template(details_template(follow=STOP))
    for price, names in enumerate((NAMES[3:], NAMES[3:], NAMES, NAMES)):
        stock(site, dict.fromkeys(names, price))
        paginate(site, names, 5, index)
        fetched = shop.crawl(visit="all")
        assert shop.prices() == dict.fromkeys(names, str(price))
        assert ("/list3" in fetched) == (price == 0)


@on_both_stores
@pytest.mark.parametrize("details", [False, True], ids=["rows", "links"])
def test_an_entry_that_shifts_to_a_page_already_read_is_not_removed(shop, site, details):
    shop.template(details_template(follow='<follow page="list" css="a.next"/>') if details else paged_template())
    layout = {"page": index} if details else {}
    stock(site, dict.fromkeys("abcdefgh", 1))
    paginate(site, "abcdefgh", **layout)
    shop.crawl()

    def withdraw(hit):
        paginate(site, "bcdefgh", **layout)
        return site.answers["/list3"]

    site["/list3"] = withdraw
    changes = []
    for _ in range(2):
        shop.crawl()
        changes += shop.changes()
    assert (changes, sorted(shop.prices())) == ([("removed", "a")], [*"bcdefgh"])


@pytest.mark.parametrize("files", ["all", "none"])
def test_a_row_that_links_to_a_file_gives_a_record(shop, site, project, files):
    shop.template("""<page name="list"><follow page="item" css="li"><field name="title" css="a"/></follow></page>
        <page name="item"><record name="goods"><field name="title" css="h1"/>
          <field name="text" css="b" required="true"/><field name="paper" css="a" type="file"/></record></page>""")
    site["/"] = '<li><a href="/a.pdf">Budget</a><li><a href="/get?id=2">Plan</a><li><a href="/page">News</a>'
    site["/a.pdf"], site["/page"] = PDF, item("words", 1)
    site["/get?id=2"] = Reply(PDF + b" ", headers={"Content-Type": "application/pdf"})
    for _ in range(2):
        shop.crawl(files=files)
        found = project.rows("goods")
        assert [(row["title"], row["text"], row["paper_url"]) for row in found] == [
            ("Budget", "", site.url("/a.pdf")),
            ("Plan", "", site.url("/get?id=2")),
            ("News", "words", ""),
        ]
        stored = [(project.out / row["paper"]).read_bytes() for row in found if row["paper"]]
        assert stored == ([PDF, PDF + b" "] if files == "all" else [])
        assert project.rows("errors") == shop.changes(None) == []
    site["/"] = site.answers["/"].replace("Budget", "New budget")
    shop.crawl(files=files)
    assert shop.changes() == [("changed", "/a.pdf", "title", "Budget", "New budget")]


def counting(site, names, total, page=lambda names, next_page: rows(dict.fromkeys(names, 1), next_page)):
    paginate(site, names, 5, lambda *parts: page(*parts) + total.format(len(names)))


@on_both_stores
@pytest.mark.parametrize("total", ["共<u>{}</u>条", "Showing 1-5 of {}"])
def test_a_first_run_reads_a_list_again_whose_total_has_changed(shop, site, project, total):
    shop.template(paged_template())
    counting(site, NAMES[:20], total)
    site["/list3"] = lambda hit: counting(site, NAMES[1:20], total) or site.answers["/list3"]
    assert len(shop.crawl()) == 8
    assert (sorted(shop.prices()), project.rows("errors")) == (NAMES[1:20], [])
    assert (len(shop.crawl()), shop.changes()) == (4, [])


def test_a_list_that_keeps_changing_is_reported(shop, site, project):
    names = NAMES[:20]

    def withdraw(hit):
        del names[0]
        counting(site, names, "{} results")
        answer, site["/list3"] = site.answers["/list3"], withdraw
        return answer

    shop.template(paged_template())
    counting(site, names, "{} results")
    site["/list3"] = withdraw
    shop.crawl(settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 1})
    (reason,) = project.column("errors", "reason")
    assert "from 19 to 18 entries" in reason


def test_the_count_of_one_page_is_no_total(shop, site):
    shop.template(paged_template())
    paginate(site, NAMES[:9], 5, lambda names, link: rows(dict.fromkeys(names, 1), link) + f"{len(names)} items")
    assert shop.crawl() == ["/", "/list2"]


@on_both_stores
def test_a_first_run_reads_a_list_of_links_again_that_took_long(shop, site, project):
    shop.template(details_template(follow=STOP))
    stock(site, dict.fromkeys(NAMES[:20], 1))
    counting(site, NAMES[:20], "", index)
    site["/list3"] = lambda hit: shop.wait(90) or counting(site, NAMES[1:20], "", index) or site.answers["/list3"]
    assert len(shop.crawl()) == 8 + 20
    assert (sorted(shop.prices()), project.rows("errors")) == (NAMES[:20], [])
