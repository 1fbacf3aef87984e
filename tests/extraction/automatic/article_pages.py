"""Pages made for the tests of articles, and what the shipped template reads in them."""

from tests.support.applying import LIBRARY, URL
from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document
from webharvest.extraction.request_spec import FollowState

PARAGRAPHS = [
    "The city council agreed on Tuesday to bring back night trams on four lines, after a pause of almost six years.",
    "Trams will run every twenty minutes until three in the morning, and a ticket will cost the same as by day.",
    "Drivers have asked for more staff at the last stops, where the lighting is poor and few people wait at night.",
    "The council will count the passengers for one year, and will then decide whether two more lines should follow.",
]
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
MENU = "<ul>" + "".join(f'<li><a href="/{name}">{name}</a>' for name in ("Home", "City", "Sport", "Culture")) + "</ul>"
CHINESE_MENU = "".join(
    f'<li><a href="/{n}">{name}</a>' for n, name in enumerate(["首页", "机构概况", "通知公告", "政策法规", "联系我们"])
)
TEMPLATE = LIBRARY.parse('<template extends="article"/>')


def news(inside, after="", before="", head=""):
    return (
        f"<html lang=en><title>Night trams return | City Post</title>{head}{before}<div>{MENU}</div>"
        f"<div>{inside}</div>{after}<footer>© 2026 City Post. All rights reserved.</footer>"
    )


def notice(inside, head="<title>关于开展年度检查的通知-示例市教育局</title>"):
    return (
        f"{head}<div><h1>示例市教育局</h1><span>今天是2026年12月1日</span></div>"
        f"<ul>{CHINESE_MENU}</ul>"
        f'<div>当前位置：<a href="/">首页</a> &gt; <a href="/t">通知公告</a></div><div>{inside}'
        '<div>上一篇：<a href="1.html">关于举办教师培训班的通知</a> 2026-08-01</div></div>'
        "<div><p>主办单位：示例市教育局　地址：示例市人民路一号　邮编：100000</p>"
        "<p>版权所有 示例ICP备00000000号</p></div>"
    )


def extraction(html, url=URL, whitespace="collapse", **hints):
    state = FollowState({name: ["text", value] for name, value in hints.items()})
    document = Document(url, html.encode(), "text/html; charset=utf-8")
    return extract(document, TEMPLATE, TEMPLATE.pages["article"], whitespace=whitespace, state=state)


def read(html, **options):
    """The article's record, with its date as text."""
    record = extraction(html, **options).records[0]
    return {**record, "date": record["date"] and record["date"].isoformat()}
