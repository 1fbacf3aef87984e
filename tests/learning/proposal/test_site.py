"""A template that is proposed from a few pages, with no values, must read the site's other pages."""

from datetime import date
from decimal import Decimal

import pytest

from benchmarks.learn import measure_without_values
from tests.learning.lessons import LIBRARY, document
from tests.learning.test_fields import PAIRS
from webharvest.errors import HarvestError
from webharvest.learning.proposal.site import propose_template
from webharvest.learning.writing import read_page, template_text

SITE = "https://site.example"
MENU = "<nav>" + "".join(f'<a href="/c/{n}">Section {n}</a>' for n in range(8)) + "</nav>"
NAMES = ("Iron kettle", "Blue teapot with lid", "Large copper pan", "Bread knife and board", "Glass water jug")


def name(n):
    return f"{NAMES[n % 5]}, model {n}"


def item(n, layout="table", **more):
    outer, pair = PAIRS[layout]
    values = {"Maker": f"Works {'ABCDEFG'[n % 7]}", "Price": f"£{n}.50", "Stock": 10 + n, "Origin": "Wales", **more}
    related = "".join(f'<li><a href="/p/{n + k}">{name(n + k)}</a> <b>£{n + k}.50</b></li>' for k in (1, 2, 3))
    properties = outer.format("".join(pair.format(*each) for each in values.items()))
    return f'<title>{name(n)} | Shop</title>{MENU}<h1>{name(n)}</h1>{properties}<ul class="related">{related}</ul>'


def shop_list(numbers, pager='<a class="next" href="/list/2">Next</a>', link="/p/{}"):
    rows = (
        f'<li><a href="{link.format(n)}">{name(n)}</a><span class="day">2026-03-{n:02}</span></li>' for n in numbers
    )
    return f'<title>All goods</title>{MENU}<ul class="goods">{"".join(rows)}</ul><div class="pager">{pager}</div>'


class Proposed:
    def __init__(self, *given, linked=None, **options):
        """Pages are (path, HTML). `linked` has those that can be fetched."""
        self.asked = []

        def fetch(urls):
            self.asked += urls
            found = {url: linked.get(url.removeprefix(SITE)) for url in urls}
            return {url: document(html, url) if html else "HTTP 404" for url, html in found.items()}

        pages = [document(html, SITE + path) for path, html in given]
        proposal = propose_template(pages, fetch if linked else None, **options)
        self.text, self.notes = template_text(proposal.pages), "\n".join(proposal.notes)
        self.template = LIBRARY.parse(self.text)

    def read(self, page, html):
        found = read_page(self.template, self.template.pages[page], document(html, f"{SITE}/x/"))
        assert found.problems == []
        return found

    def record(self, html):
        [record] = self.read("item", html).records
        return {key: value for key, value in record.items() if key != "page_url"}


@pytest.mark.parametrize("layout", PAIRS)
def test_each_labelled_value_gets_a_named_and_typed_field_and_related_items_get_none(layout):
    proposed = Proposed(*((f"/p/{n}", item(n, layout)) for n in (1, 2, 3)))
    record = proposed.record(item(20, layout, Origin="Peru"))
    wanted = {"title": name(20), "maker": "Works G", "price": Decimal("20.50"), "stock": 30}
    assert {key: record[key] for key in wanted} == wanted
    assert set(record) <= {*wanted, "origin"}
    assert "reads only its seeds" in proposed.notes


def test_a_labelled_value_that_the_samples_share_or_that_the_first_lacks_gets_a_field():
    proposed = Proposed(("/p/1", item(1)), ("/p/2", item(2, Colour="Red")), ("/p/3", item(3, Colour="Green")))
    record = proposed.record(item(9, Origin="Peru", Colour="Blue"))
    assert (record["origin"], record["colour"]) == ("Peru", "Blue")
    assert proposed.record(item(9))["colour"] is None


def test_a_price_in_several_elements_is_one_field():
    def page(n):
        price = f'<div class="price"><span>$</span><span>{n}9</span><sup>95</sup></div><button>Add to cart</button>'
        return f"<title>{name(n)}</title>{MENU}<h1>{name(n)}</h1>{price}"

    assert Proposed(*((f"/p/{n}", page(n)) for n in (1, 2, 3))).record(page(7))["price"] == Decimal("79.95")


def notice(n, parts="", files=""):
    text = "".join(
        f"<p>第{n}号通知的第{k}段：请各单位结合实际认真组织落实，并于月底前报送有关材料。</p>" for k in range(n % 3 + 2)
    )
    info = f"发布时间：2026-03-{n:02}　来源：第{n}办公室　浏览次数：{n * 111}"
    head = f"<title>关于第{n}项工作的通知_示例市</title>{MENU}<h2>关于第{n}项工作的通知</h2>"
    following = f'<p>下一篇：<a href="{n + 1}.html">第{n + 1}项</a>'
    return f'{head}<div class="info">{info}</div><div id="content">{text}</div>{files}{following}'


def test_a_chinese_notice_gets_its_title_its_labelled_line_its_text_and_files_that_no_sample_had():
    proposed = Proposed(*((f"/art/{n}.html", notice(n)) for n in (1, 2, 3)))
    record = proposed.record(notice(14, files='<p>附件：<a href="/f/14.pdf">申报表.pdf</a></p>'))
    assert list(record) == ["title", "发布时间", "来源", "浏览次数", "text", "attachments", "attachments_url"]
    assert list(record.values())[:4] == ["关于第14项工作的通知", date(2026, 3, 14), "第14办公室", 1554]
    assert record["text"].count("第14号通知") == 4 and "下一篇" not in record["text"]
    assert record["attachments_url"] == [f"{SITE}/f/14.pdf"]
    assert [field.name for field in proposed.template.pages["item"].records[0].fields if field.volatile] == ["浏览次数"]


SHOP = {f"/p/{n}": item(n) for n in range(1, 21)} | {"/list/2": shop_list(range(11, 21), "")}


def test_a_list_gets_explicit_rows_and_pager_and_passes_on_only_what_the_details_lack():
    proposed = Proposed(("/list/1", shop_list(range(1, 11))), linked=SHOP)
    assert "from=" not in proposed.text and 'key="page_url"' in proposed.text
    assert len(proposed.asked) == 6
    requests = proposed.read("list", shop_list(range(21, 24), '<a class="next" href="/list/4">Next</a>')).requests
    assert [(each.page, each.url.removeprefix(SITE)) for each in requests] == [
        *(("item", f"/p/{n}") for n in (21, 22, 23)),
        ("list", "/list/4"),
    ]
    assert dict(requests[0].state.fields) == {"date": ["date", "2026-03-21"]}
    assert proposed.notes == ""


def test_detail_pages_can_be_given_after_the_list():
    proposed = Proposed(("/list/1", shop_list(range(1, 11), "")), *((f"/p/{n}", item(n)) for n in (1, 2, 3)))
    assert list(proposed.template.pages) == ["list", "item"]
    assert proposed.record(item(7))["stock"] == 17
    assert "No link to a next page" in proposed.notes


def test_one_detail_page_is_compared_with_similar_ones_that_it_links_to():
    proposed = Proposed(("/p/1", item(1)), linked=SHOP, rows=False)
    assert proposed.asked == [f"{SITE}/p/2", f"{SITE}/p/3"]
    assert proposed.record(item(7))["maker"] == "Works A"


def test_where_no_detail_page_can_be_read_the_rows_are_the_records_and_the_notes_say_why():
    proposed = Proposed(("/list/1", shop_list(range(1, 11))), linked={"/other": "x"})
    [first, _] = proposed.read("list", shop_list([21, 22])).records
    assert (first["title"], first["date"], first["link"]) == (name(21), date(2026, 3, 21), f"{SITE}/p/21")
    assert f"{SITE}/p/1 was not used: HTTP 404" in proposed.notes and "only the rows are kept" in proposed.notes


def test_a_list_with_some_rows_that_are_files_passes_on_their_titles():
    mixed = shop_list(range(1, 11), "").replace('"/p/4"', '"/f/4.pdf"')
    proposed = Proposed(("/list/1", mixed), linked=SHOP)
    assert proposed.read("list", mixed).requests[3].state.fields["title"] == ["text", name(4)]
    assert "attachments_url" in proposed.record(item(7))


def test_the_titles_of_other_articles_and_captions_get_no_fields():
    def page(n):
        text = f"<p>Report {n} says that the {NAMES[n % 5].lower()} sold well in every shop that was asked.</p>"
        more = f'<div><h3>Read more</h3><a href="/a/{n + 9}"><h4>Why the {name(n + 9)} is in the news</h4></a></div>'
        figure = f'<figure><img src="{n}.jpg"><figcaption>Photo: Agency {n}</figcaption></figure>'
        return f"<title>{name(n)}</title>{MENU}<h1>{name(n)}</h1><article>{figure}{text * 4}</article>{more}"

    proposed = Proposed(*((f"/a/{n}", page(n)) for n in (1, 2, 3)))
    assert list(proposed.record(page(8))) == ["title", "text", "attachments", "attachments_url"]


def test_rows_that_are_files_are_downloaded_and_not_sampled():
    proposed = Proposed(("/list/1", shop_list(range(1, 11), "", "/f/{}.pdf")), linked=SHOP)
    assert proposed.asked == []
    assert proposed.read("list", shop_list([21, 22], "", "/f/{}.pdf")).document_urls == [
        f"{SITE}/f/{n}.pdf" for n in (21, 22)
    ]


@pytest.mark.parametrize(
    ("html", "options", "message"),
    [('<div id="app"></div><script src="a.js"></script>', {}, "render"), (item(1)[:-220], {"rows": True}, "no list")],
)
def test_a_page_with_nothing_to_take_is_refused_with_a_remedy(html, options, message):
    with pytest.raises(HarvestError, match=message):
        Proposed(("/", html), **options)


def test_the_labelled_sites(test_data):
    results = [
        measure_without_values(site, 0, 2, False)[0] for site in sorted((test_data / "corpus/labelled").iterdir())
    ]
    right, total = sum(counts["right"] for counts in results), sum(counts.total() for counts in results)
    assert total > 350
    assert right / total >= 0.95


def test_a_numbered_paragraph_with_a_colon_stays_in_the_text_and_gets_no_field():
    def notice(n):
        text = f"<p>{f'为做好第{n}批项目的申报工作，现将有关事项通知如下。' * 4}</p><p>二、联系电话：0571-888800{n}</p>"
        return f'<title>第{n}批申报通知</title>{MENU}<h1>第{n}批申报通知</h1><div id="zoom">{text}</div>'

    record = Proposed(*((f"/a/{n}", notice(n)) for n in (1, 2, 3))).record(notice(4))
    assert [key for key, value in record.items() if "8888004" in str(value)] == ["text"]


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("<ul><li><span>Height</span>{a}</li><li><span>Weight</span>{b}</li></ul>", ("height", "weight")),
        ("<p>Height: {a} &nbsp; Weight: {b}</p>", ("height", "weight")),
        ("<p>Height: {a} / Weight: {b}</p>", ("height", "weight")),
        ("<h2>場所</h2><p>{a}</p><h2>定員</h2><p>{b}</p><h2>内容</h2>{text}", ("場所", "定員")),
        ("<p>一、项目编号：{a}</p><p>二、限价（含税）：{b}</p>{text}", ("项目编号", "限价_含税")),
        ('{reviews}<div class="addr">{a}</div><div class="phone">{b}</div>', ("addr", "phone")),
    ],
)
def test_values_are_named_by_plain_labels_headings_and_classes(body, fields):
    def page(n):
        text = f"<p>{f'为做好第{n}批项目的申报工作，现将有关事项通知如下。' * 4}</p>"
        reviews = "".join(f"<div><b>Guest {n}{k}</b><p>Good {k}</p></div>" for k in range(60))
        content = body.format(a=f"A{n}-{n}", b=f"B{n}0{n}", text=text, reviews=f"<div>{reviews}</div>")
        return f"<title>{name(n)}</title>{MENU}<h1>{name(n)}</h1><div>{content}</div>"

    record = Proposed(*((f"/a/{n}", page(n)) for n in (1, 2, 3))).record(page(4))
    assert [record.get(field) for field in fields] == ["A4-4", "B404"]
