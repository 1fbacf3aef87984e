import json
import re

import pytest

from tests.support.applying import LIBRARY, document_of
from tests.support.project import ROOT
from webharvest.extraction.extract import extract

SHIPPED = ["article", "contacts", "feed", "lists", "notices", "product", "site"]


def test_the_shipped_templates_pass_their_examples(project):
    assert re.findall(r"(\w+): ok", project.scrapy("validate")) == SHIPPED


def test_validate_reports_each_template_and_each_wrong_value(project):
    project.write("templates/a.html", "<h1>New</h1><p class='prices'>5</p>")
    project.template("broken", "<template>\n<page></template>")
    project.template("secret", '<template><output db="${WEBHARVEST_UNSET}"/></template>')
    project.template(
        "stale",
        """<template><page><record name="r"><field name="t" css="h1"/><field name="p" css=".price"/></record></page>
        <example file="a.html"><expect field="t">Old</expect>
        <expect field="p">5</expect></example>
        <example file="gone.html"/></template>""",
    )
    output = project.scrapy("validate", status=1)
    assert 'stale.xml:2: r.t: expected "Old", found "New"' in output
    assert re.search(r'stale.xml:3: r.p: expected "5", found nothing.*did you mean "prices"', output)
    assert "stale.xml:4: the example's file" in output and "broken.xml:2: " in output and "secret: ok" in output
    assert project.scrapy("list").split() == sorted([*SHIPPED, "broken", "secret", "stale"])


def test_extract_prints_json_for_a_saved_page(project):
    page = ROOT / "examples/notices/list/index.html"
    shown = json.loads(project.scrapy("extract", "notices", page, "--json", "--url", "https://n.example/list/"))
    assert shown["follow"][1] == {
        "url": "https://n.example/art/1.html",
        "page": "notice",
        "body": None,
        "fields": {"published": "2026-03-05"},
    }


def test_extract_shows_a_pages_text_as_text(project, site):
    site["/"] = "<h1>[bold]a\x1b[2Jb</h1>"
    path = project.write(
        "t.xml", '<template><page><record name="r"><field name="t" css="h1"/></record></page></template>'
    )
    assert "[bold]a[2Jb" in project.scrapy("extract", path, site.url())
    assert "404" in project.scrapy("extract", path, site.url("/gone"), status=1)


def test_extract_needs_no_variable_of_the_output(project, site):
    site["/"] = "<title>Here</title>"
    project.template("t", '<template><output db="${WEBHARVEST_UNSET}"/></template>')
    assert "Here" in project.scrapy("extract", "t", site.url())


def test_extract_shows_wide_records_one_below_the_other_in_a_terminal(project):
    item = f"<item><guid>%d</guid><title>春の庭</title><description>{'桜が咲いた。' * 80}</description></item>"
    path = project.write("rss.xml", f"<rss><channel>{''.join(item % n for n in range(8))}</channel></rss>")
    project.env |= {"FORCE_COLOR": "1", "TERM": "dumb", "COLUMNS": "80"}
    output = project.scrapy("extract", "feed", path)
    assert "entries: record 5 of 8" in output and "and 3 more" in output
    assert output.count("春の庭") >= 5 and len(output.splitlines()) < 120


@pytest.mark.parametrize(
    ("name", "html", "values"),
    [
        (
            "article",
            '<meta property="og:title" content="夜间有轨电车四月恢复运行_示例网"><h1>夜间有轨电车四月恢复运行</h1>'
            "<p><span>作者：交通组</span><span>分享到：</span>",
            {"title": "夜间有轨电车四月恢复运行", "author": "交通组"},
        ),
        (
            "article",
            '<div class="comments"><b class="c_author">Reader</b></div>'
            '<h2>Trams</h2><b class="top_author">Transport desk</b><i class="top_date">5 MAR 2026</i>',
            {"author": "Transport desk", "date": "2026-03-05"},
        ),
        (
            "contacts",
            '<a href="mailto:info%40office.example">Write</a> FAX 03(1234)5679, Paris 01 23 45 67 89',
            {"emails": "['info@office.example']", "phones": "['03(1234)5679', '01 23 45 67 89']"},
        ),
    ],
)
def test_a_shipped_template_reads_a_page_without_structured_data(name, html, values):
    template = LIBRARY.get(name)
    (record,) = extract(document_of(html), template, template.page_for("http://a.test/"), whitespace="collapse").records
    assert {field: str(record[field]) for field in values} == values


def test_extract_works_where_the_output_is_ascii(project):
    project.fresh_processes = True
    project.env["PYTHONIOENCODING"] = "ascii"
    assert "\\u5173\\u4e8e" in project.scrapy("extract", "notices", ROOT / "examples/notices/art/2.html")


def test_the_feed_template_reads_every_entry_of_real_feeds(test_data):
    template = LIBRARY.get("feed")
    web_pages = 0
    for path in (test_data / "corpus/feeds").glob("*.xml"):
        document = document_of(path.read_bytes())
        found = extract(document, template, template.pages["feed"], whitespace="collapse", seed=True)
        assert len(found.records) == len(re.findall(r"<(?:item|entry)[\s>]", document.source)), path.name
        assert "\ufffd" not in str(found.records), path.name
        if document.kind == "html":
            web_pages += 1
            assert "was not found" in found.problems[0]
    assert web_pages == 3
