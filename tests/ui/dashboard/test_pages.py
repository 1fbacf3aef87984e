"""One harvest with a history, as a user sees it in Chromium."""

import csv
import io
import shutil
from urllib.parse import urlencode

import openpyxl
import pytest

from tests.support.browser import assert_fits
from tests.support.samples import PDF


def open_tab(page, tea, name, waits_for="main"):
    page.goto(tea.url)
    page.click(".cards h2 a")
    page.click(f".tabs a:text-is('{name}')")
    page.wait_for_selector(waits_for)


def follow(page, selector):
    with page.expect_navigation():
        page.click(selector)


def submit(page, name, text):
    page.fill(f"input[type=search][name={name}]", text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def column(page, name):
    return page.locator(f"td[data-name='{name}']").all_inner_texts()


def address(tea, path, **query):
    return f"{tea.url.replace('/?', f'{path}?')}&{urlencode({'harvest': 'out', **query})}"


def test_health_names_the_alarm_and_leads_to_the_site_and_its_errors(page, tea):
    page.goto(tea.url)
    assert page.inner_text("h1") == "1 of 1 site needs care"
    assert column(page, "state")[0].split("\n")[0] == "alarm"
    assert column(page, "lowest fill rate")[0].split() == ["0%", "price"]
    assert [column(page, name) for name in ("records", "last success", "age of data")] == [
        ["8"],
        ["just now"],
        ["unknown"],
    ]
    assert column(page, "next visit")[0].startswith("in ")
    assert_fits(page)
    follow(page, ".sites td[data-name=site] a")
    assert "goods.maker" in page.inner_text(".rates") and "goods.image\n" not in page.inner_text(".rates")
    assert_fits(page)
    follow(page, ".actions a:text-is('errors')")
    page.wait_for_selector("table")
    assert any("HTTP 404" in reason for reason in column(page, "reason"))


def test_a_table_sorts_numbers_as_numbers_and_filters_by_words_and_conditions(page, tea):
    open_tab(page, tea, "goods", "table")
    assert_fits(page)
    follow(page, "th a:text('price')")
    assert column(page, "price") == ["9.90", *(f"{n}.00" for n in range(20, 160, 20))]
    follow(page, "th a:text('price')")
    for words, skus in {
        "急須": ["pot"],
        "KETT": ["kettle"],
        "cup price < 100": ["cup1", "cup0"],
        'name="iron kettle"': ["kettle"],
        "maker!=": ["kettle"],
        "price>=120 maker=": ["tray", "cup3"],
        "nothing": [],
    }.items():
        submit(page, "filter", words)
        assert column(page, "sku") == skus, words
    submit(page, "filter", "price<cheap")
    assert 'price holds numbers, and "cheap" is none' in page.inner_text(".alarm")


def test_a_download_has_the_chosen_rows_in_their_order(page, tea):
    page.goto(address(tea, "/table", table="goods", filter="price>100", sort="-price"))

    def download(text):
        with page.expect_download() as started:
            page.click(f"a:text-is('{text}')")
        return started.value.suggested_filename, started.value.path().read_bytes()

    name, content = download("CSV")
    assert name == "goods.csv"
    assert [row["name"] for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))] == ["'=Tray", "Cup 3"]
    sheet = openpyxl.load_workbook(io.BytesIO(download("Excel")[1])).active
    assert [row[3] for row in sheet.values] == ["price", 140, 120]


def test_deleted_copies_are_made_again(page, tea):
    open_tab(page, tea, "goods", "table")
    shutil.rmtree(tea.project.out / ".dashboard")
    page.reload()
    page.wait_for_selector("table")
    assert len(column(page, "sku")) == 8


def test_changes_lead_to_a_records_history_and_its_chart(page, tea):
    open_tab(page, tea, "Changes")
    assert page.locator(".changes p:has(del)").all_inner_texts()[-2:] == ["price 12.50 → 9.90", "price 14.00 → 12.50"]
    assert_fits(page)
    follow(page, ".changes a:text-is('Iron kettle') >> nth=0")
    assert page.locator(".changes li > div").all_inner_texts() == [
        "price 12.50 → 9.90",
        "price 14.00 → 12.50",
        "First seen",
    ]
    assert page.get_attribute(".plot svg", "aria-label") == "Latest 9.90 · lowest 9.90 · highest 14.00"
    assert page.get_attribute(".plot path", "d") == "M0.00 0.00H33.33L33.33 36.59H66.67L66.67 100.00H100.00"
    assert_fits(page)
    with page.expect_download() as started:
        page.click(".fields a:text('manual-')")
    assert started.value.path().read_bytes() == PDF


def test_any_two_kept_versions_can_be_compared(page, tea):
    page.goto(address(tea, "/page", url=tea.site.url("/kettle")))
    assert page.inner_text(".empty") == "These two versions have the same text"
    follow(page, "text=Differences in the source")
    assert page.locator(".differences :is(del, ins)").all_inner_texts() == ["price", "amount"]
    assert_fits(page)
    follow(page, ".chips a:text-is('Differences')")
    page.select_option("[name=against]", "1")
    follow(page, "button:text('Show')")
    assert page.locator(".differences :is(del, ins)").all_inner_texts() == ["14.00", "9.90"]


def test_a_kept_page_shows_its_stored_picture_and_runs_and_loads_nothing(page, tea):
    hits = len(tea.site.hits)
    page.goto(address(tea, "/page", url=tea.site.url("/odd"), show="page"), wait_until="networkidle")
    frame = page.frames[1]
    assert (frame.inner_text("h1"), frame.title()) == (tea.odd_name, "")
    assert frame.eval_on_selector(".photo", "image => image.naturalWidth") == 4
    assert_fits(page)
    frame.click("#away")
    page.goto(address(tea, "/frame", url=tea.site.url("/odd")), wait_until="networkidle")
    assert (page.title(), tea.outside.hits, len(tea.site.hits)) == ("", [], hits)


def test_harvested_text_stays_text_on_every_page(page, tea):
    def check(selector):
        page.wait_for_selector(selector)
        assert any("<script>document.title" in text for text in page.locator(selector).all_inner_texts()), page.url
        assert page.locator("script").count() == 1 and page.title() != "ran"
        assert_fits(page)

    for tab, selector in (("Gallery", "figure dd"), ("pages", "td"), ("goods", "td")):
        open_tab(page, tea, tab)
        check(selector)
    follow(page, "td a:text('梅')")
    check("h2.title")
    follow(page, "text=Kept pages")
    follow(page, "text=Differences in the source")
    assert page.locator("script").count() == 1
    submit(page, "q", tea.odd_name)
    check(".hits .name")
    assert page.input_value("[name=q]") == tea.odd_name
    assert tea.outside.hits == []


def test_the_gallery_shows_the_records_pictures_and_is_filtered_by_their_names(page, tea):
    open_tab(page, tea, "Gallery", "figure")
    assert page.locator("figure").count() == 8
    submit(page, "filter", "鉄器")
    assert page.eval_on_selector_all("figure img", "images => images.length") == 1
    page.wait_for_function("() => document.querySelector('figure img').naturalWidth == 4")
    follow(page, "figure a")
    assert page.inner_text("h2.title").strip() == "南部鉄器の急須"


def test_search_marks_the_word_and_leads_to_the_record(page, tea):
    page.goto(tea.url)
    submit(page, "q", "急須")
    page.wait_for_selector("h1:text('2 hits')")
    assert set(page.locator("mark").all_inner_texts()) == {"急須"}
    follow(page, ".chips a:text('records')")
    follow(page, ".hits .name")
    assert page.inner_text("h2.title").strip() == "南部鉄器の急須"


def test_one_click_opens_the_workbench_with_the_repair_and_saves_nothing(page, tea):
    template = tea.project.home / "templates/shop.xml"
    before, hits = template.read_text("utf-8"), len(tea.site.hits)
    page.goto(tea.url)
    with page.context.expect_page() as opened:
        page.click("a:text-is('Repair')")
    workbench = opened.value
    workbench.wait_for_selector("#table :text('60.00')")
    assert workbench.input_value("#xml") != before
    assert (template.read_text("utf-8"), len(tea.site.hits)) == (before, hits)


@pytest.mark.parametrize(
    ("path", "query", "said"),
    [
        ("/harvest", {"harvest": "../other"}, "There is no harvest"),
        ("/table", {"table": "good"}, 'did you mean "goods"'),
        ("/record", {"key": "zz"}, "no longer has this record"),
        ("/site", {"site": "x"}, "has no site"),
        ("/search", {"q": "  "}, "nothing to search for"),
        ("/download", {"table": "goods", "format": "exe"}, "Unknown format"),
        ("/download", {"table": "none", "format": "csv"}, "has no table"),
        ("/repair", {"alarm": "x"}, "no longer stands"),
        ("/page", {"url": "http://a.test/"}, "This page is not kept"),
        ("/file", {"url": "harvest.db"}, "not stored"),
        ("/table", {"table": "goods", "page": "9" * 30, "sort": "none"}, "goods"),
    ],
)
def test_an_address_with_a_mistake_gets_a_plain_answer(page, tea, path, query, said):
    response = page.request.get(address(tea, path, **query))
    assert response.status < 500 and said in response.text()
    assert page.request.get(address(tea, path, **query).replace("token=", "token=x")).status == 403
