"""What is learned from one page must read pages that the lesson never saw."""

import json
import random

import pytest

from benchmarks.learn import measure
from tests.learning.lessons import Taught
from webharvest.learning.type_inference import infer_type

PAIRS = {
    "table": ("<table>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"),
    "plain cells": ("<table>{}</table>", "<tr><td>{}</td><td><font>{}</font></td></tr>"),
    "definitions": ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "sibling texts": ("<p>{}</p>", "<b>{}:</b> {}<br>"),
    "colon outside": ("<p>{}</p>", "<b>{}</b>: {}<br>"),
    "one text": ("<ul>{}</ul>", "<li>{}：{}</li>"),
    "lines": ("<div>{}</div>", "{}: {}<br>"),
    "one class for all": ("{}", '<div class="row"><span class="k">{}</span><span class="v">{}</span></div>'),
}


def properties(layout, **values):
    outer, pair = PAIRS[layout]
    return "<h1>Book</h1>" + outer.format("".join(pair.format(*each) for each in values.items()))


@pytest.mark.parametrize("layout", PAIRS)
def test_a_label_finds_its_value_wherever_it_moves_and_an_absent_one_stays_empty(layout):
    taught = Taught(
        properties(layout, Author="Ann Lee", Editor="Bob Ray", Publisher="North Press"),
        properties(layout, Author="Cy Fox", Editor="Di Poe", Publisher="West Books"),
        properties(layout, Author="Ed Orr", Editor="Flo Kay", Publisher="East House"),
        writer="Ann Lee",
        second="Bob Ray",
    )
    assert taught.values(properties(layout, Series="Old Tales", Editor="G. O'Day", Author="Hal")) == ("Hal", "G. O'Day")
    assert taught.values(properties(layout, Author="Ida Wu", Publisher="South Ltd")) == ("Ida Wu", "")


@pytest.mark.parametrize("layout", PAIRS)
def test_what_moves_into_the_place_of_an_absent_value_teaches_nothing(layout):
    lacking = [properties(layout, Author=name, Publisher=f"{name} Press") for name in ("Cy Fox", "Ed Orr")]
    first = properties(layout, Author="Ann Lee", Editor="Bob Ray", Publisher="North Press")
    assert Taught(first, *lacking, second="Bob Ray").values(lacking[0]) == ("",)


@pytest.mark.parametrize("layout", PAIRS)
def test_a_labelled_value_is_written_as_a_label_locator(layout):
    pages = [properties(layout, Author=f"Writer {name}", Price=f"${n}.50") for n, name in enumerate("ABC", 3)]
    assert Taught(*pages, cost="$3.50").fields["cost"].locator == {"label": "Price"}


def test_a_value_under_a_column_heading_is_found_when_the_columns_move():
    def page(**cells):
        return f"<h1>Car</h1><table><tr><th>{'<th>'.join(cells)}<tr><td>{'<td>'.join(cells.values())}</table>"

    pages = [page(Doors="4", Engine=engine, Colour="Red") for engine in ("2.0 litre", "1.6 litre")]
    assert Taught(*pages, motor="2.0 litre").values(page(Engine="3.0 litre", Seats="5", Doors="2")) == ("3.0 litre",)


def test_a_value_that_includes_its_label_is_found_by_it():
    pages = [properties("lines", Height=f"6-{n}", Weight=f"20{n}") for n in range(3)]
    assert Taught(*pages, w="Weight: 200").values(properties("lines", Age=3, Height=7, Weight=9)) == ("Weight: 9",)


def test_structured_data_comes_first_and_the_visible_value_is_its_fallback():
    def page(name, data=True):
        item = json.dumps({"@type": "Product", "name": name})
        return f'<script type="application/ld+json">{item}</script>' * data + f"<h1>{name}</h1>"

    taught = Taught(page("Kettle"), page("Teapot"), name="Kettle")
    assert taught.fields["name"].attributes == {"meta": "Product.name"}
    assert taught.values(page("Mug", data=False)) == ("Mug",)


def test_a_value_that_is_also_in_the_menu_is_read_where_it_varies():
    def page(brand):
        return f'<div id="brands"><a>Acme</a><a>Bolt</a><a>Cog</a></div><div><p>{brand}</p></div>'

    assert Taught(page("Acme"), page("Cog"), page("Bolt"), brand="Acme").values(page("Dyn")) == ("Dyn",)


def test_ids_and_classes_that_belong_to_one_page_are_passed_over():
    def page(number, title):
        return f'<div id="post-{number}"><h2 class="css-1x{number}a entry-title">{title}</h2><h2>More</h2></div>'

    assert Taught(page(1234, "First post"), title="First post").values(page(99, "Other")) == ("Other",)


def test_parts_of_one_chinese_line():
    def page(day, source, views):
        return f'<h1>通知</h1><div class="info">发布时间：{day}　来源：{source}&nbsp;&nbsp;浏览次数：{views}次</div>'

    pages = page("2026年3月5日", "市应急局", 120), page("2026年11月15日", "办公室", 7)
    taught = Taught(*pages, day="2026年3月5日", source="市应急局", views="120")
    assert taught.values(page("2025年1月2日", "区 教育局", 12345)) == ("2025-01-02", "区 教育局", "12345")


def test_a_title_is_cut_from_the_name_of_the_site():
    pages = [f"<title>{title} | Daily News</title>" for title in ("Rain", "Snow in May", "Sun")]
    assert Taught(*pages, title="Rain").values("<title>Wind - and hail | Daily News</title>") == ("Wind - and hail",)


def test_a_value_is_found_despite_width_case_and_quotes_and_is_read_as_the_page_has_it():
    page = "<h1>Ｌｙｄｉａ’s　CHARM</h1>"
    assert Taught(page, title="Lydia's charm").values(page) == ("Ｌｙｄｉａ’s CHARM",)


def test_a_long_text_is_given_by_its_first_and_last_words():
    def page(body):
        return f'<h1>Title</h1><div class="body">{body}</div><p>Footer</p>'

    taught = Taught(page("<p>It was a dark night.</p><p>They all went home.</p>"), body="It was a ... went home.")
    assert taught.values(page("<p>One</p><p>Two</p><p>Three</p>")) == ("One Two Three",)


def test_several_values_make_a_list():
    def page(*genres):
        links = " | ".join(f"<a>{genre}</a>" for genre in genres)
        return f"<h1>Film</h1><div><h4>Genres:</h4>{links}</div><div><h4>Cast:</h4><a>Al</a></div>"

    taught = Taught(page("Crime", "Drama"), genre=["Crime", "Drama"])
    assert taught.extract(page("War", "Epic", "Noir")).records[0]["genre"] == ["War", "Epic", "Noir"]


def test_links_images_and_attributes():
    def page(n):
        return f'<img src="logo.png"><img class="cover" src="{n}.jpg"><time datetime="2026-03-0{n}">today</time>'

    taught = Taught(page(1), cover="https://site.example/a/1.jpg", day="2026-03-01")
    assert taught.values(page(2)) == ("https://site.example/a/2.jpg", "2026-03-02")


def test_a_value_that_is_a_link_on_the_taught_pages_only():
    pages = [properties("definitions", Company=f"<a href=/c>{name}</a>", City="Rome") for name in ("Acme", "Bolt")]
    assert Taught(*pages, firm="Acme").values(properties("definitions", Company="Secret")) == ("Secret",)


def test_a_missing_value_is_answered_with_the_nearest_text_and_the_others_are_learned():
    taught = Taught("<h1>Safety notice</h1><p>City office of works</p>", title="Safety notice", by="City ofice")
    assert list(taught.fields) == ["title"]
    assert taught.learned.failures == (
        'by: "City ofice" is not on the first page; the nearest text is "City office of works"',
    )


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("views", ["7", "1,234"], "int"),
        ("rating", ["4.5", "3.0"], "decimal"),
        ("day", ["2026年3月5日", "令和8年3月5日", "2026/03/05"], "date"),
        ("time", ["2026-03-05 10:30"], "datetime"),
        ("day", ["March 5, 2026"] * 5, "date"),
        ("day", ["March 5, 2026", "June 2026"] * 5, "text"),
        ("day", ["03/04/2026", "13/04/2026"], "text"),
        ("area", ["02886", "7"], "text"),
        ("area", ["99503", "10115"], "text"),
        ("isbn", ["9781602600157"], "text"),
        ("item_id", ["12", "345"], "text"),
        ("weight", ["205 lbs"], "text"),
        ("price", ["$9,970"], "text"),
        ("price", ["1.299"], "text"),
        ("section", ["5.1", "5.14"], "text"),
    ],
)
def test_a_type_is_given_only_where_nothing_is_lost(name, values, kind):
    assert infer_type(name, values) == kind


def test_any_characters_in_labels_and_values_give_a_template_that_reads_them():
    rng = random.Random(9)

    def words():
        return "w" + "".join(rng.choices("ab7 '\"<>&[](){}.*+?\\|$^=;日本é\xa0", k=rng.randint(1, 8))) + "z"

    def escaped(text):
        return text.replace("&", "&amp;").replace("<", "&lt;")

    for _ in range(120):
        label, value, layout = words(), "V" + words(), rng.choice(list(PAIRS))
        page = properties(layout, **{escaped(label): escaped(value), "Other": "thing"})
        assert Taught(page, it=value).values(page) == (" ".join(value.split()),), page


def test_the_labelled_sites(test_data):
    results = [measure(site, 0, 2, False)[0] for site in sorted((test_data / "corpus/labelled").iterdir())]
    right, total = sum(counts["right"] for counts in results), sum(counts.total() for counts in results)
    assert total > 400
    assert right / total >= 0.95


def test_a_label_is_found_though_no_space_parts_it_from_the_value_before():
    pages = [f"<p>作者：{author}来源：{source}</p>" for author, source in (("张三", "新华网"), ("李小四", "人民日报"))]
    assert Taught(*pages, by="张三", source="新华网").values("<p>作者：王五来源：本站</p>") == ("王五", "本站")


@pytest.mark.parametrize("before", ["<b>{}</b><br>", "<h2>{}</h2>"])
def test_a_stressed_name_before_the_value_is_no_label(before):
    def page(name, street):
        return f"<div><div>Menu</div><div><div><div>{before.format(name)}<span>{street}</span></div></div></div></div>"

    pages = page("Blue Door", "12 Elm St."), page("Chez Nous", "7 Oak Ave."), page("Luigi", "301 Main St.")
    assert Taught(*pages, street="12 Elm St.").values(page("Zen", "9 Bay Rd.")) == ("9 Bay Rd.",)


def test_a_web_address_that_every_page_spells_out_is_read_as_it_is_shown():
    def page(address):
        return f'<h1>College</h1><p><a href="{address}">{address}</a></p>'

    taught = Taught(page("http://www.a.example"), page("http://www.b.example/"), site="http://www.a.example")
    assert taught.values(page("http://www.Oak.example")) == ("http://www.Oak.example",)


def test_a_label_may_change_but_for_the_word_that_names_the_field():
    def page(label, price):
        return f"<table><tr><td>Shipping:<td><b>$4.00</b><tr><td>{label}:<td><b>{price}</b></table>"

    taught = Taught(
        page("Our Price", "$10.50"), page("Sale Price", "$7.25"), page("Our Price", "$9.00"), price="$10.50"
    )
    assert taught.values(page("Club Price", "$3.10")) == ("$3.10",)


def test_a_labelled_line_does_not_depend_on_the_line_before():
    def page(binding, publisher, edition=""):
        return f"<ul><li><b>{binding}:</b> 90 pages<li><b>Publisher:</b> {publisher}{edition} (May 2, 2010)</ul>"

    pages = (
        page("Hardcover", "Oak", "; 1 edition"),
        page("Hardcover", "Elm & Sons"),
        page("Hardcover", "Ash", "; Reprint"),
    )
    assert Taught(*pages, publisher="Oak").values("<ul><li>New</li>" + page("Paperback", "Fir")[4:]) == ("Fir",)


def test_a_note_before_the_value_need_not_be_on_every_page():
    def page(street, note="<i>Editors pick</i><br>"):
        return f"<div><h1>Grill</h1>{note}{street}<br>Reno</div>"

    taught = Taught(page("12 Elm St."), page("7 Oak Ave."), page("301 Main St."), street="12 Elm St.")
    assert taught.values(page("9 Bay Rd.", note="")) == ("9 Bay Rd.",)


def test_a_value_that_a_related_item_shares_is_read_from_the_page_s_own():
    def page(own, *related):
        items = "".join(f'<li><a href="b">Other book</a> <b class="author">{name}</b></li>' for name in related)
        return f'<div id="top"><h2>Book</h2><p><em>{own}</em></p></div><ul>{items}</ul>'

    pages = [page(name, name, name) for name in ("Ann Lee", "Bob Ray", "Cy Fox")]
    assert Taught(*pages, author="Ann Lee").values(page("Di Poe", "Ed Orr", "Flo Kay")) == ("Di Poe",)


def test_parts_between_bars_end_at_the_next_bar():
    pages = [f"<p>Maker: {maker} | Part: X1 | SKU: 12</p>" for maker in ("Kodak", "Sony", "Casio")]
    assert Taught(*pages, maker="Kodak").values("<p>Maker: General Electric | SKU: 9</p>") == ("General Electric",)


def test_a_code_keeps_its_check_letter():
    pages = [f"<p>ISBN: {code} (cloth)</p>" for code in ("0778327922", "0778328708")]
    assert Taught(*pages, isbn="0778327922").values("<p>ISBN: 031612558X (paper)</p>") == ("031612558X",)
