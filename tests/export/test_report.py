import json
import re
import shlex

import pytest
from lxml import html

from tests.export.stores import NOW, Filled, image
from tests.support.browser import assert_fits, launched
from tests.support.tea_shop import TeaShop
from webharvest.export.outputs import write_summary
from webharvest.store import schema
from webharvest.values.tables import PAGE_URL, Column, Table

SUMMARY = {
    "spider": "site",
    "run": 1,
    "outcome": "finished",
    "reason": "",
    "started_at": NOW,
    "seconds": 1.5,
    **dict.fromkeys(("pages", "files", "errors", "requests", "unchanged", "queued"), 0),
    "records": {},
    "changes": {},
    "alarms": [],
}
GIF = b"GIF89a\x01\x00\x01\x00\x80\x00\x00\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;"


def report(filled, **summary):
    write_summary(filled.store, filled.out, SUMMARY | summary)
    filled.store.close()
    return html.parse(filled.out / "report.html")


def table(page, heading):
    return [[cell.text_content() for cell in row] for row in page.xpath(f"//section[h2='{heading}']//tr")]


def test_errors_are_grouped_by_cause_and_host(tmp_path):
    filled = Filled(tmp_path)
    for number, host in enumerate("aaab"):
        filled.visit(f"http://{host}.test/{number}", error="HTTP 404", source=f"http://{host}.test/list")
    for value in ("昨日", "明日"):
        filled.visit(f"http://a.test/{value}", error=f'field "on": "{value}" is not a date')

    assert table(report(filled), "Errors")[1:] == [
        ["3", "HTTP 404", "http://a.test/0", "http://a.test/list"],
        ["2", 'field "on": "昨日" is not a date', "http://a.test/昨日", ""],
        ["1", "HTTP 404", "http://b.test/3", "http://b.test/list"],
    ]


def test_fill_rates_count_zero_and_false_as_values(tmp_path):
    filled = Filled(tmp_path, Table("books", (PAGE_URL, Column("title"), Column("stock", "int"), Column("note"))))
    filled.records("books", [{"title": "猫" * (n % 2), "stock": 0, "note": n or None} for n in range(400)])
    names, rates, *samples = table(report(filled), "books")
    assert dict(zip(names, rates, strict=True)) == {"page_url": "100%", "title": "50%", "stock": "100%", "note": "99%"}
    assert len(samples) == 5


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
def test_pages_are_counted_over_time(tmp_path, request, store):
    filled = Filled(tmp_path, shared=request.getfixturevalue(store) if store == "postgresql" else None)
    for at in (0.1, 0.9, 2.5):
        filled.page(f"http://a.test/{at}", checked_run=1, checked_at=1.8e9 + at)
    assert report(filled).xpath("//div[@class='chart']/i/@title") == ["2 pages", "0 pages", "1 page"]


def test_it_stays_small(tmp_path):
    filled = Filled(tmp_path)
    for number in range(300):
        long = f"http://host{number}.test/" + "長" * 2000
        filled.page(long, long, images=[image(f"{long}{n}", long, long) for n in range(3)], error=long[7:])
    report(filled)
    assert (tmp_path / "report.html").stat().st_size < 100_000


def test_a_store_with_no_run_still_gives_the_outcome(tmp_path):
    filled = Filled(tmp_path)
    filled.execute(schema.runs.delete())
    assert (
        report(filled, outcome="failed", reason="the disk is full").findtext(".//p[@class='alarm']")
        == "the disk is full"
    )


def test_a_browser_shows_the_images_and_runs_nothing_that_was_harvested(project, site):
    text = f"桜\"'></td><script>document.title=1</script><img src={site.url('/b')}>"
    escaped = text.replace("<", "&lt;").replace('"', "&quot;")
    site["/"] = f'<title>{escaped}</title><p>春の庭<img src="a%23.gif" alt="{escaped}"><a href="gone">{escaped}</a>'
    site["/a%23.gif"] = GIF
    project.crawl(seeds=site.url())
    hits = len(site.hits)

    with launched() as chromium:
        page = chromium.new_page(viewport={"width": 1200, "height": 3000})
        page.goto((project.out / "report.html").as_uri())
        assert page.title() == "site: finished with errors"
        assert page.locator("script").count() == 0
        assert page.locator("figure dd").all_text_contents()[0] == text
        assert "春の庭" in page.locator("figure").text_content()
        page.wait_for_function("() => document.images.length == 1 && document.images[0].naturalWidth == 1")
    assert len(site.hits) == hits


def test_a_browser_shows_changes_pictures_errors_and_a_command_that_works(shop, project, site, make_site):
    tea = TeaShop(shop, site, make_site())
    with launched() as chromium:
        page = chromium.new_page()

        def after(*days):
            for day in days:
                tea.harvest(day)
            page.goto((project.out / "report.html").as_uri())
            assert_fits(page)
            return page.inner_text("h1 .badge")

        assert after(1, 2) == "finished"
        changed, added = (page.locator(f".changes li:has-text('{name}')") for name in ("Iron kettle", "=Tray"))
        assert changed.locator("p").inner_text() == "price 12.50 → 9.90"
        path = project.rows("goods")[-1]["image"]
        assert added.locator("img").get_attribute("src") == path
        assert [json.loads(row["new"])["image"] for row in project.rows("changes") if row["key"] == "tray"] == [path]
        captions = page.locator("figure dd").all_inner_texts()
        assert [text[:50] for text in captions] == [name[:50] for name in project.column("goods", "name")]
        page.locator("figure img").first.scroll_into_view_if_needed()
        page.wait_for_function("() => document.querySelector('figure img').naturalWidth == 4")

        assert after(3) == "alarm"
        errors = [
            row.locator("td").all_inner_texts() for row in page.locator("section:has(h2:text('Errors')) tbody tr").all()
        ]
        assert ["1", "HTTP 404 Not Found", site.url("/gone"), site.url("/")] in errors
        assert any('"heavy"' in reason and url == site.url("/pot") for _, reason, url, _ in errors)
        program, *words = shlex.split(page.inner_text(".alarm code >> nth=0"))
    assert program == "scrapy" and 'field "price" would read "60.00"' in project.scrapy(*words)
    assert tea.outside.hits == []


def test_a_picture_that_is_only_linked_is_in_the_gallery(tmp_path):
    filled = Filled(tmp_path)
    filled.file("http://a.test/map.png", "files/map.png")
    assert report(filled).xpath("//figure//img/@src") == ["files/map.png"]


def test_a_large_table_is_profiled_from_a_sample_of_all_its_rows(tmp_path):
    filled = Filled(tmp_path, Table("books", (PAGE_URL, Column("title"))))
    filled.records("books", [{"title": "t" if number < 12_500 else None} for number in range(25_000)])
    page = report(filled, records={"books": 25_000})
    assert re.search(r"a sample of [45],\d{3} rows", page.xpath("string(//section[h2='books'])"))
    assert table(page, "books")[1] in [["100%", f"{share}%"] for share in range(48, 53)]
