import re
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.applying import apply, field
from tests.support.project import ROOT
from webharvest.values.dates import to_datetime
from webharvest.values.numbers import to_decimal


def converted(text, kind, locale="", form=""):
    root, form = f'locale="{locale}"' if locale else "", f'format="{form}"' if form else ""
    return apply(f'<record name="r"><field name="f" css="p" type="{kind}" {form}/></record>', f"<p>{text}", root)


@pytest.mark.parametrize(
    ("text", "kind", "number"),
    [
        ("１，２８０円", "price", "1280"),
        ("１，２８０円", "int", "1280"),
        ("１，２８０円", "decimal", "1280"),
        ("1.299,00 €", "price", "1299.00"),
        ("$1,299.50", "price", "1299.50"),
        ("$9,970", "price", "9970"),
        ("1&nbsp;299,5 zł", "price", "1299.5"),
        ("CHF 1'299.-", "price", "1299"),
        ("￥１，２８０．－", "price", "1280"),
        ("₹1,23,456", "price", "123456"),
        ("2 for $5.00", "price", "5.00"),
        ("-$5", "price", "-5"),
        ("▲1,200円", "int", "-1200"),
        ("−0,5", "decimal", "-0.5"),
        ("0.299", "decimal", "0.299"),
        (".5", "decimal", "0.5"),
        ("1.234.567", "int", "1234567"),
        ("1,280 views", "int", "1280"),
        ("No.5", "int", "5"),
        ("SKU-12", "int", "12"),
        ("1.2万", "int", "12000"),
        ("1億2000万円", "price", "120000000"),
        ("3千万", "int", "30000000"),
        ("3万5千", "int", "35000"),
        ("1万2,800円", "price", "12800"),
        ("5千克", "int", "5"),
        ("1.5k", "int", "1500"),
        ("85.5 m²", "decimal", "85.5"),
        ("1.5e3", "int", "1500"),
        ("1,2\u200b80円", "price", "1280"),
        ("①100円", "price", "100"),
        ("100¹円", "int", "100"),
        ("¥12 .80", "price", "12.80"),
        ("¥ 12. 80", "price", "12.80"),
        ("12€99", "price", "12.99"),
        ("12元8角5分", "price", "12.85"),
        ("1.299,– €", "price", "1299.00"),
        ("US$1.2B", "price", "1200000000"),
        ("60W", "int", "60"),
        ("3 weeks", "int", "3"),
        ("0.1000000000000000055511151231257827", "decimal", "0.1000000000000000055511151231257827"),
    ],
)
def test_numbers_convert_exactly(text, kind, number):
    assert str(converted(text, kind).records[0]["f"]) == number


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026年3月5日", "2026-03-05T00:00:00"),
        ("令和8年3月5日", "2026-03-05T00:00:00"),
        ("令和元年５月１日（水）", "2019-05-01T00:00:00"),
        ("R8.3.5", "2026-03-05T00:00:00"),
        ("民國115年3月5日", "2026-03-05T00:00:00"),
        ("二〇二六年十二月二十五日", "2026-12-25T00:00:00"),
        ("发布时间：2026-03-05 14:07 来源：办公室", "2026-03-05T14:07:00"),
        ("2026年3月5日 午後3時5分", "2026-03-05T15:05:00"),
        ("2026年3月5日14时30分20秒", "2026-03-05T14:30:20"),
        ("2026. 3. 5. 오후 2:10", "2026-03-05T14:10:00"),
        ("2026/3/5 25:30", "2026-03-06T01:30:00"),
        ("2026-03-05T09:30:15.250+09:00", "2026-03-05T09:30:15.250000+09:00"),
        ("2026-03-05T09:30:00Z", "2026-03-05T09:30:00+00:00"),
        ("2026-03-05 10:00-12:00", "2026-03-05T10:00:00"),
        ("Thu, 05 Mar 2026 09:30:00 -0500", "2026-03-05T09:30:00-05:00"),
        ("Thu, 05 Mar 26 09:30:00 GMT", "2026-03-05T09:30:00+00:00"),
        ("March 5th, 2026 at 12:05 a.m. EST", "2026-03-05T00:05:00-05:00"),
        ("5 March 2026, 3pm", "2026-03-05T15:00:00"),
        ("25/03/2026", "2026-03-25T00:00:00"),
        ("03/25/2026", "2026-03-25T00:00:00"),
        ("20260305", "2026-03-05T00:00:00"),
        ("1772703000000", "2026-03-05T09:30:00+00:00"),
        ("5. März 2026", "2026-03-05T00:00:00"),
        ("令和8(2026)年3月5日", "2026-03-05T00:00:00"),
        ("2026年（令和8年）3月5日", "2026-03-05T00:00:00"),
        ("二Ｏ二六年三月廿五日", "2026-03-25T00:00:00"),
        ("民國一百一十五年三月五日", "2026-03-05T00:00:00"),
        ("\u200e2026\u200e年\u200e3\u200e月\u200e5\u200e日", "2026-03-05T00:00:00"),
        ("2026–03–05", "2026-03-05T00:00:00"),
        ("3月 5, 2026", "2026-03-05T00:00:00"),
        ("<b>05</b><i>2026-03</i>", "2026-03-05T00:00:00"),
        ("<b>2026</b><i>03-05</i>", "2026-03-05T00:00:00"),
        ("<b>2026-03-05</b><i>14:30</i>", "2026-03-05T14:30:00"),
        ("版本1.2.30 2026-03-05", "2026-03-05T00:00:00"),
        ("2026-03-05 浏览：12点击", "2026-03-05T00:00:00"),
        ("2026年3月5日 24時間営業", "2026-03-05T00:00:00"),
        ("2026年3月5日 午後3時半", "2026-03-05T15:30:00"),
        ("2026/3/5 PM3:30", "2026-03-05T15:30:00"),
        ("2026年3月5日 傍晚6:30", "2026-03-05T18:30:00"),
        ("2026年3月5日 晚上12点", "2026-03-06T00:00:00"),
        ("2026-03-05 14:30 GMT+5:30", "2026-03-05T14:30:00+05:30"),
        ("Thu Mar 05 14:30:00 CST 2026", "2026-03-05T14:30:00"),
        ("20260305143000", "2026-03-05T14:30:00"),
        ("946684800000", "2000-01-01T00:00:00+00:00"),
    ],
)
def test_dates_convert(text, moment):
    assert converted(text, "datetime").records[0]["f"].isoformat() == moment


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        ("03/04/2026", "date", "locale"),
        ("03/04/26", "date", "locale"),
        ("1.299", "decimal", "locale"),
        ("1.299", "int", "locale"),
        ("1,299 €", "price", "locale"),
        ("3小时前", "date", "no whole date"),
        ("March 2026", "date", "no whole date"),
        ("3月5日", "date", "no whole date"),
        ("2026-02-30", "date", "no such day"),
        ("0001-01-01T00:00:00Z", "date", "missing date"),
        ("115/03/05", "date", "no whole date"),
        ("10-20", "int", "several numbers"),
        ("1,280～2,000円", "price", "several numbers"),
        ("¥100-200", "price", "several numbers"),
        ("1、280円", "price", "several numbers"),
        ("1,2345元", "price", "not grouped"),
        ("10w+", "int", "万"),
        ("1.2.3", "decimal", "not grouped"),
        ("12.5", "int", "not a whole number"),
        ("9" * 30, "int", "too large"),
        ("面议", "price", "no number"),
        ("maybe", "bool", "neither"),
    ],
)
def test_what_cannot_be_read_for_certain_is_reported_with_field_and_value(text, kind, cause):
    found = converted(text, kind)
    assert found.records[0]["f"] is None
    (problem,) = found.problems
    assert 'field "f"' in problem and text in problem and cause in problem


@pytest.mark.parametrize(
    ("text", "kind", "settling", "value"),
    [
        ("03/04/2026", "date", {"locale": "en-US"}, date(2026, 3, 4)),
        ("03/04/2026", "date", {"locale": "en_GB"}, date(2026, 4, 3)),
        ("26/03/04", "date", {"locale": "ja"}, date(2026, 3, 4)),
        ("03/04/2026", "date", {"locale": "en-US", "form": "%d/%m/%Y"}, date(2026, 4, 3)),
        ("Posted 03/04/2026 10:00", "date", {"form": "%d/%m/%Y"}, date(2026, 4, 3)),
        ("115/03/05", "date", {"locale": "zh-TW"}, date(2026, 3, 5)),
        ("2026/3/5 25:30", "date", {}, date(2026, 3, 5)),
        ("1.299", "decimal", {"locale": "de"}, 1299),
        ("1.299", "decimal", {"locale": "en"}, Decimal("1.299")),
        ("1.299", "price", {"form": "#.##0,00"}, 1299),
        ("1,299", "decimal", {"form": "1,234"}, 1299),
    ],
)
def test_a_locale_or_format_settles_it(text, kind, settling, value):
    assert converted(text, kind, **settling).records[0]["f"] == value


def test_json_numbers_keep_their_digits_whatever_the_locale():
    body = '{"a": 1.299, "b": 19.90}'
    assert field('json="a" type="decimal"', body, root='locale="de"') == Decimal("1.299")
    assert str(field('json="max([a, b])" type="price"', body)) == "19.90"


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_reads_back_in_any_grouping(amount, marks):
    assert to_decimal(f"{amount:,}".translate(str.maketrans(",.", marks))) == amount


@given(st.datetimes().filter(lambda moment: moment.year > 999))
def test_any_moment_reads_back(moment):
    assert to_datetime(moment.isoformat()) == moment


@given(st.text("0123456789.,-/: 年月日万千時eT+", max_size=16), st.sampled_from(["int", "price", "datetime"]))
def test_any_text_gives_a_value_or_a_problem(text, kind):
    found = converted(text, kind)
    assert (found.records[0]["f"] is None) == bool(found.problems or not text.strip())


def test_common_dates_do_not_load_the_date_library():
    code = (
        "import sys; from webharvest.values.dates import to_date;"
        "[to_date(text) for text in ('2026-03-05', '令和8年3月5日', '5 Mar 2026')];"
        "sys.exit('dateparser' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("form", "text", "value"),
    [
        ("dd/MM/yyyy", "03/04/2026", "2026-04-03T00:00:00"),
        ("MM/DD/YY", "03/04/26", "2026-03-04T00:00:00"),
        ("dd.mm.yyyy hh:mm", "03.04.2026 17:05", "2026-04-03T17:05:00"),
        ("d MMM yyyy h:mm a", "3 Apr 2026 5:05 PM", "2026-04-03T17:05:00"),
        ("yyyy年M月d日", "2026年4月3日", "2026-04-03T00:00:00"),
        ("yyyyMMddHHmmss", "20260403170509", "2026-04-03T17:05:09"),
    ],
)
def test_a_date_format_may_be_written_in_letters(form, text, value):
    assert field(f'css="p" type="datetime" format="{form}"', f"<p>{text}").isoformat() == value


@pytest.mark.parametrize("text", ["1,299", "1.299"])
def test_the_formats_advised_for_an_ambiguous_number_do_what_is_said(text):
    (problem,) = apply('<record name="r"><field name="f" css="p" type="decimal"/></record>', f"<p>{text}").problems
    advised = re.search(r'format="(.+?)" for thousands and "(.+?)" for decimals', problem).groups()
    assert [str(field(f'css="p" type="decimal" format="{form}"', f"<p>{text}")) for form in advised] == [
        "1299",
        "1.299",
    ]


@pytest.mark.parametrize("text", ["1772640000", "1772640000000", "/Date(1772640000000+0800)/"])
@pytest.mark.parametrize(("root", "day"), [("", "2026-03-04"), ('locale="zh-CN"', "2026-03-05")])
def test_unix_time_falls_on_the_locales_day(text, root, day):
    assert field('css="p" type="date"', f"<p>{text}", root=root).isoformat() == day


@pytest.mark.parametrize(
    ("markup", "price"),
    [
        ('<u style="text-decoration: line-through">$9</u> $7', "7"),
        ("<del>100</del><b>80</b>円", "80"),
        ("<s>¥100</s> only", "100"),
        ("$12<sup>99</sup>", "12.99"),
    ],
)
def test_a_price_is_the_one_that_a_reader_sees(markup, price):
    assert str(field('css="p" type="price"', f"<p>{markup}")) == price


@pytest.mark.parametrize(
    ("locator", "markup"),
    [
        ('css="p"', '<time datetime="2026-03-05">yesterday</time>'),
        ('css="p"', '<time datetime="2026-03-04T23:00Z">2026年3月5日</time>'),
        ('css="time"', '<time datetime="10:00">2026年3月5日 10時</time>'),
        ('css="time" format="%d/%m/%Y"', '<time datetime="2026-03-05">05/03/2026</time>'),
    ],
)
def test_a_time_element_and_its_words_make_up_for_each_other(locator, markup):
    assert field(f'{locator} type="date"', f"<p>{markup}") == date(2026, 3, 5)


def test_files_are_chosen_by_words_and_never_are_the_page_or_a_mailbox():
    html = '<p><a href="#top">下载</a><a href="mailto:a@b.test">下载</a><a href="x">x</a><a href="a.pdf">下载</a>'
    found = apply('<record name="r"><field name="f" css="p" regex="下载" type="file" many="true"/></record>', html)
    assert found.document_urls == ["http://site.test/d/a.pdf"]


def test_a_file_behind_a_script_is_reported():
    found = apply('<record name="r"><field name="f" css="a" type="file"/></record>', '<a href="javascript:get(7)">')
    assert "javascript:get(7)" in found.problems[0]


@pytest.mark.parametrize(
    ("attributes", "steps", "value"),
    [
        ('css="p:first-child" many="true"', '<split on="\u3000"/>', ["山田 太郎", "佐藤 花子"]),
        ('css="div" many="true"', r'<split regex="\n"/>', ["山田 太郎 佐藤 花子", "広告1", "閲覧2"]),
        ('css="p" regex="太郎\u3000(..)"', "", "佐藤"),
        ('css="div" regex="佐藤 (.*)"', "", "花子 広告1 閲覧2"),
        (r'css="div" regex="\d+"', '<drop css=".ad"/>', "2"),
    ],
)
def test_patterns_and_steps_see_the_spaces_and_parts_that_they_name(attributes, steps, value):
    assert field(attributes, '<div><p>山田 太郎\u3000佐藤 花子<p class="ad">広告1<p>閲覧2</div>', steps) == value


def test_markdown_leaves_out_ruby_readings():
    assert field('css="p" type="markdown"', "<p><ruby>漢<rt>かん</rt></ruby>字") == "漢字"


@pytest.mark.parametrize(("currency", "price"), [("JPY", 1280), ("EUR", None)])
def test_the_currency_in_structured_data_settles_its_price(currency, price):
    offer = f'{{"@type": "Offer", "price": "1,280", "priceCurrency": "{currency}"}}'
    rules = '<record name="r"><field name="f" meta="Offer.price" type="price"/></record>'
    assert apply(rules, f'<script type="application/ld+json">{offer}</script>').records[0]["f"] == price
