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
CHINESE = [
    "市议会周二同意在四条线路上恢复夜间电车，此前这项服务已经停运了将近六年，不少市民多次来信要求恢复。",
    "电车将每二十分钟发出一班，一直运行到凌晨三点，票价与白天相同，持有月票的乘客不需要另外付费。",
    "司机们要求在终点站增加工作人员，因为那里照明不足，夜间候车的人也很少，遇到问题时很难找到帮助。",
    "市议会将用一年时间统计乘客人数，然后决定是否再增加两条线路，有关结果将在明年春天向社会公布。",
]
JAPANESE = [
    "市議会は火曜日、およそ六年ぶりに四つの路線で深夜の路面電車を再開することを決めた。市民からの要望が多かった。",
    "電車は午前三時まで二十分ごとに走り、運賃は昼間と変わらない。定期券を持つ人は追加の料金なしで乗ることができる。",
    "市は一年かけて乗客の数を調べ、さらに二つの路線を加えるかどうかを判断する。結果は来年の春に公表する予定だ。",
]
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
MENU = "<ul>" + "".join(f'<li><a href="/{name}">{name}</a>' for name in ("Home", "City", "Sport", "Culture")) + "</ul>"
CHINESE_MENU = "".join(
    f'<li><a href="/{n}">{name}</a>' for n, name in enumerate(["首页", "机构概况", "通知公告", "政策法规", "联系我们"])
)
TEMPLATE = LIBRARY.parse('<template extends="article"/>')


def paragraphs(lines):
    return "".join(f"<p>{line}</p>" for line in lines)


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
