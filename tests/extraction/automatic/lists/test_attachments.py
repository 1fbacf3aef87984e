import pytest

from tests.support.applying import document_of, walk
from tests.support.list_sites import Notice, article
from webharvest.extraction.automatic.lists.attachments import find_attachments


@pytest.mark.parametrize(
    ("markup", "files"),
    [
        ('<a href="a.docx">附件1：申报表</a><a href="a.docx">下载</a>', {"a.docx": "附件1：申报表"}),
        ('<ul><li>评分细则 <a href="b.xls">点击下载</a></li></ul>', {"b.xls": "评分细则"}),
        ('<a href="0b7e-4c">名单.xlsx</a>', {"0b7e-4c": "名单.xlsx"}),
        ('<a href="download.jsp?id=7">名单</a>', {"download.jsp?id=7": "名单"}),
        ("""<a href="#" onclick="window.open('c.pdf')">全文</a>""", {"c.pdf": "全文"}),
        (
            '<div pdfsrc="e.pdf"></div><iframe src="viewer.html?file=f.pdf"></iframe>',
            {"e.pdf": "e.pdf", "f.pdf": "f.pdf"},
        ),
        (
            '<script>var a = "./P01.pdf,./P02.doc", b = "甲.pdf,乙.doc"</script>',
            {"P01.pdf": "甲.pdf", "P02.doc": "乙.doc"},
        ),
        ("""<script>// document.write('<a href="old.pdf">旧</a>')\n</script>""", {}),
        (
            '<a href="big.jpg"><img src="small.jpg"></a><a href="download/">下载中心</a><a href="next.html">下一篇</a>',
            {},
        ),
    ],
)
def test_files_are_found_with_their_names(markup, files):
    found = find_attachments(document_of(article(Notice(1), markup)))
    assert {each.url.removeprefix("http://site.test/d/"): each.name for each in found} == files


def test_names_stay_in_step_with_the_files_of_an_article_in_parts():
    fields = """<field name="files" from="attachments" type="url" many="true"/>
        <field name="names" from="attachments" many="true"/>"""
    first = '<a href="a.pdf">Form</a><a href="p_2.html">Next page</a>'
    second = '<a href="a.pdf">Form</a><a href="b.pdf">Rules</a>'
    rules = f'<continue from="next-part"/><record name="r">{fields}</record>'
    [record], _, _ = walk(rules, lambda url, _: second if "_2" in url else first)
    assert (len(record["files"]), record["names"]) == (2, ["Form", "Rules"])
