"""Chinese government notices: every kind of body in every kind of page."""

import pytest

from tests.extraction.automatic.article_pages import extraction, read
from webharvest.extraction.page.paragraphs import paragraphs_of
from webharvest.web.dom import parse_fragment

TITLE = "示例市人力资源局关于2026年度职称评审结果的公示"
SENTENCE = "根据评审规定，现将通过人员名单予以公示，公示期为2026年9月26日至10月2日。"
SIGNATURE = "<p>示例市人力资源局</p><p>2026年9月25日</p>"
CELLS = "".join(
    f'<td><a href="/{name}">{name}</a>' for name in ("首页", "新闻中心", "政务公开", "办事服务", "互动交流")
)
MENU = f"<table><tr>{CELLS}</table>"
ROWS = "".join(
    f'<li><a href="{n}.html">关于做好第{n}批项目申报工作的通知</a><span>2026-0{n}-11</span>' for n in range(1, 8)
)
SIDE = f"<div><h2>通知公告</h2><ul>{ROWS}</ul></div>"
FOOTER = """<div><p><a href=/a>网站地图</a> | <a href=/b>联系我们</a><p>主办：示例市人民政府办公室
    <p>地址：示例市人民中路一百号行政中心三号楼 电话：0123-4567890<p>网站标识码：0000000000 示ICP备00000000号
    <p>建议使用较新的浏览器访问本站，以获得最佳浏览效果。</div>"""

BODIES = {
    "sentence": f"<p>{SENTENCE}</p>",
    "attachment": f'<p><a href="P020260926.pdf">{TITLE}.pdf</a></p>',
    "letter": f"""<p>各有关单位：<p>{SENTENCE}<p>一、评审范围<p>全市企事业单位。<p>联系人：王老师
        <p>附件：1.<a href="a.doc">通过人员名单</a><p>2.<a href="b.xls">异议登记表</a></p>{SIGNATURE}""",
    "long letter": "".join(f"<p><b>{n}、工作要求</b><p>{n}是{SENTENCE * 2}</p>" for n in "一二三四五")
    + f'<p>附件：<a href="a.doc">通过人员名单</a></p>{SIGNATURE}',
    "table": "<table>"
    + "".join(f"<tr><td><p>{n}<td><p>张{n}<td><p>示例市第{n}建筑工程有限公司<td><p>工程师" for n in range(30))
    + "</table>",
    "details": f"<p>{SENTENCE}</p><table><tr><td>预算金额<td>120万元<tr><td>开标时间<td>2026年10月20日 09:00</table>",
    "breaks": f"各单位：<br>{SENTENCE}<br>特此通知。<br><br>人力资源局<br>2026年9月25日",
}
PAGES = {
    "blocks": f"""<title>{TITLE}_通知公告_示例市人民政府</title>{MENU}<div><div>当前位置：<a href=/>首页</a></div>
        <div><h1>{TITLE}</h1><div><span>发布日期：2026-09-26 10:30</span><span>字号：<a href=#>大</a></span></div>
        <div>BODY</div><div>扫一扫在手机打开当前页</div><div><a href=#>【打印本页】</a></div></div></div>{FOOTER}""",
    "tables": f"""<title>示例市人民政府</title>{MENU}<table><tr><td>{SIDE}<td><table>
        <tr><td>您的位置：<a href=/>首页</a>
        <tr><td><font size=5><b>{TITLE}</b></font><tr><td>作者：办公室 发布时间：2026-09-26 点击数：12
        <tr><td>BODY<tr><td><a href=#>关闭窗口</a></table></table>{FOOTER}""",
    "meta tags": f"""<title>示例市人民政府 通知公告 {TITLE}</title><meta name=ArticleTitle content="{TITLE}">
        <meta name=PubDate content="2026-09-26 10:30">{MENU}<div><table><tr><td>索引号<td>00000/2026-00012
        <tr><td>成文日期<td>2026-09-20<tr><td>名称<td>{TITLE}</table><div class=tit>{TITLE}</div><div>BODY</div></div>
        {FOOTER}""",
    "bare": f"<title>{TITLE}</title><div>{TITLE}</div><ul><li>来源：办公室<li>2026-09-26</ul><div>BODY</div>",
}


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("body", BODIES)
def test_a_notice_has_its_title_its_date_and_exactly_its_body(page, body):
    record = read(PAGES[page].replace("BODY", BODIES[body]))
    assert (record["title"], record["date"]) == (TITLE, "2026-09-26")
    assert record["text"] == paragraphs_of(parse_fragment(BODIES[body]))


def test_a_list_of_notices_has_no_main_text():
    assert read(f"<title>通知公告</title>{MENU}{SIDE}{FOOTER}")["text"] is None


def test_a_row_that_leads_to_a_further_list_is_reported_unless_that_lists_files():
    rows = ROWS.replace("</a>", "</a> ")
    page = PAGES["blocks"].replace("BODY", f'<div class="TRS_Editor"><ul>{rows}</ul></div>')
    found = extraction(page, title=TITLE)
    assert found.records[0]["text"] is None
    assert found.problems == [
        'field "text" is empty: the page is itself a list, of 7 entries; to get them, add it to the seeds'
    ]
    assert "第7批" in read(page.replace(".html", ".pdf"), title=TITLE)["text"]


def test_the_date_above_an_embedded_document_is_not_the_text():
    page = f'<title>{TITLE}</title>{MENU}<h1>{TITLE}</h1><div>时间：2026-09-26</div><iframe src="a.pdf"></iframe>'
    record = read(page)
    assert (record["date"], record["text"]) == ("2026-09-26", None)


def test_a_message_that_the_notice_is_gone_is_not_its_text():
    found = extraction(PAGES["blocks"].replace("BODY", "<p>对不起，您访问的信息不存在或已被删除。</p>"))
    assert found.records[0]["text"] is None
    assert found.problems == ['field "text" is empty: the site says that the page does not exist']
