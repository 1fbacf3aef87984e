"""Notice lists as the common content systems of Chinese and Japanese sites mark them up. Each serves any notices."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import parse_qs

from tests.documents.samples import pdf
from tests.support.site import Reply

TOPICS = ("安全生产专项检查", "高校毕业生就业服务", "科技计划项目申报", "食品抽检结果", "老旧小区改造工程")
COLUMNS = ("机构概况", "政策法规", "办事指南", "互动交流", "专题专栏", "联系我们", "领导信息", "统计数据")
MENU = "<ul>" + "".join(f'<li><a href="/menu/{n}/">{COLUMNS[n % 8]}{n}</a></li>' for n in range(60)) + "</ul>"
POPULAR = "".join(
    f'<li><a href="/menu/hot{n}.html">全市上半年经济运行情况新闻发布会第{n}场实录</a></li>' for n in range(6)
)
PAGE_SIZE = 5


@dataclass(frozen=True)
class Notice:
    number: int

    @property
    def title(self):
        return f"关于做好{TOPICS[self.number % 5]}有关工作的通知（第{self.number}号）"

    @property
    def day(self):
        return date(2025, 12, 20) + timedelta(days=2 * self.number)

    @property
    def file_name(self):
        return f"申报表{self.number}.pdf"

    @property
    def text(self):
        return f"各有关单位：现将第{self.number}项工作的安排通知如下，请结合实际认真组织落实，并按时报送有关材料。"


def framed(title, content, head=""):
    return (
        f'<!doctype html><html><head><title>{title}</title>{head}</head><body><div class="top">{MENU}</div>'
        f'<div class="wrap"><div class="l"><h3>热点</h3><ul>{POPULAR}</ul></div><div class="r">{content}</div></div>'
        '<div class="footer">主办单位：示例市人民政府 <a href="/menu/map.pdf">办公地点示意图</a></div></body></html>'
    )


def article(notice, files="", text=None, head=""):
    paragraphs = f"<p>{notice.text if text is None else text}</p>" + "<p>请各单位于月底前将落实情况书面报送我局。</p>"
    body = f'<div class="info">发布时间：{notice.day}</div><div class="content">{paragraphs}</div>{files}'
    return framed(f"{notice.title}-示例市", f"<h1>{notice.title}</h1>{body}", head)


class System:
    """`install` serves the notices, newest first. `files` then has the name and path of each notice's attachment."""

    seed = ""

    def __init__(self, site):
        self.site = site
        self.files = {}

    def install(self, notices):
        self.pages = [notices[start : start + PAGE_SIZE] for start in range(0, len(notices), PAGE_SIZE)]
        self.total = len(notices)
        for notice in notices:
            self.add_notice(notice)
        for index, page in enumerate(self.pages):
            self.add_list(index, "".join(map(self.row, page)))

    def path(self, notice):
        return f"/art/{notice.number}.html"

    def row(self, notice):
        return f'<li><a href="{self.path(notice)}">{notice.title}</a><span>{notice.day}</span></li>'

    def add_notice(self, notice):
        link = f'<p>附件：<a href="{self.attach(notice, f"/files/{notice.number}.pdf")}">{notice.file_name}</a></p>'
        self.site[self.path(notice)] = article(notice, link)

    def attach(self, notice, path, name=None):
        self.site[path] = Reply(pdf(f"The file at {path}"), headers={"Content-Type": "application/pdf"})
        self.files[notice] = (name or notice.file_name, path)
        return path

    def serve(self, path, content):
        self.site[path] = framed("通知公告-示例市", content)


class TrsCall(System):
    seed = "/tzgg/"

    def path(self, notice):
        return f"/tzgg/202601/t{notice.day:%Y%m%d}_{notice.number}.html"

    def row(self, notice):
        link = f'<a href=".{self.path(notice)[5:]}" title="{notice.title}">{notice.title[:12]}...</a>'
        return f'<tr><td>·</td><td>{link}</td><td>[{notice.day:%y-%m-%d}]</td></tr><tr><td colspan="3"></td></tr>'

    def pager(self, index):
        return f'createPageHTML({len(self.pages)}, {index}, "index", "html");'

    def add_list(self, index, rows):
        content = f"<table>{rows}</table><div><script>{self.pager(index)}</script></div>"
        self.serve(f"/tzgg/index_{index}.html" if index else self.seed, content)

    def add_notice(self, notice):
        name = self.attach(notice, f"/tzgg/202601/P0202601{notice.number:04}.pdf").rpartition("/")[2]
        script = f"""var hasFJ = '<a href="./{name}">{notice.file_name}</a>'; if (hasFJ) document.write(hasFJ);"""
        self.site[self.path(notice)] = article(notice, f"<script>{script}</script>")


class TrsVariables(TrsCall):
    def pager(self, index):
        return f"""var currentPage = {index}; //所在页从0开始
            var nextPage = currentPage + 1; var countPage = {len(self.pages)}//共多少页
            if (countPage > 1 && currentPage != countPage - 1)
                document.write("<a href=\\"index" + "_" + nextPage + "." + "html\\">下一页</a>");"""


class TrsObject(TrsCall):
    def pager(self, index):
        return f"Pager({{size: {len(self.pages)}, current: {index}, prefix: 'index', suffix: 'html'}});"


class TrsFromOne(TrsCall):
    def add_list(self, index, rows):
        content = f"<table>{rows}</table><script>{self.pager(index + 1)}</script>"
        self.serve(f"/tzgg/index_{index + 1}.html" if index else self.seed, content)


class Shtml(System):
    """Its notices come in two parts."""

    seed = "/c100494/list.shtml"

    def add_list(self, index, rows):
        call = f"createPageHTML('page_div', {len(self.pages)}, {index + 1}, 'list', 'shtml', {self.total});"
        path = f"/c100494/list_{index + 1}.shtml" if index else self.seed
        self.serve(path, f'<ul>{rows}</ul><div id="page_div"></div><script>{call}</script>')

    def add_notice(self, notice):
        second = f"/art/{notice.number}_2.html"
        onward = f'<a href="/art/{notice.number + 1}.html">下一篇</a>'
        pager = f'<div class="pages"><b>1</b> <a href="{second}">2</a> <a href="{second}">下一页</a></div>'
        self.site[self.path(notice)] = article(notice, pager + onward)
        link = f'<a href="{self.attach(notice, f"/files/{notice.number}.pdf")}">{notice.file_name}</a>'
        self.site[second] = article(notice, link + onward, "第二部分：本通知自发布之日起施行，由我局负责解释。")


class Hanweb(System):
    """The first answer repeats the page's own rows, and each later one begins with the last row of the one before."""

    seed = "/col/col7/index.html"
    proxy = "/module/web/jpage/dataproxy.jsp?page={}&columnid=7"

    def store(self, notices, following):
        records = "".join(f"<record><![CDATA[{self.row(notice)}]]></record>" for notice in notices)
        link = f'<a href="{self.proxy.format(following)}"></a>' if following <= len(self.pages) else ""
        return f"<datastore><nextgroup><![CDATA[{link}]]></nextgroup><recordset>{records}</recordset></datastore>"

    def add_list(self, index, rows):
        if not index:
            self.serve(self.seed, f'<div id="7"><script type="text/xml">{self.store(self.pages[0], 1)}</script></div>')
        notices = (self.pages[index - 1][-1:] if index else []) + self.pages[index]
        answer = Reply(self.store(notices, index + 2), headers={"Content-Type": "text/xml; charset=utf-8"})
        self.site[self.proxy.format(index + 1)] = answer

    def add_notice(self, notice):
        path = self.attach(notice, f"/module/download/downfile.jsp?classid=0&filename={notice.number}.pdf")
        head = f'<meta name="ArticleTitle" content="{notice.title}"><meta name="PubDate" content="{notice.day} 09:00">'
        self.site[self.path(notice)] = article(notice, f'<a href="{path}">{notice.file_name}</a>', head=head)


class Vsb(System):
    """Pages count down. Every third notice is only a PDF in a viewer."""

    seed = "/tzgg.htm"

    def row(self, notice):
        leaf = f"<div><p>{notice.day:%d}</p><span>{notice.day:%Y-%m}</span></div>"
        inside = f"{leaf}<div><h3>{notice.title}</h3><p>{notice.text}</p></div>"
        return f'<li id="line_u5_{notice.number}"><a href="{self.path(notice)}">{inside}</a></li>'

    def add_list(self, index, rows):
        left = len(self.pages) - index - 1
        links = f'<a href="/tzgg/{left}.htm" class="Next">下页</a><a href="/tzgg/1.htm" class="Next">尾页</a>'
        ended = '<span class="NextDisabled">下页</span><span class="NextDisabled">尾页</span>'
        back = (
            f'<a href="{self.seed}" class="Prev">首页</a><a href="{self.seed}" class="Prev">上页</a>' if index else ""
        )
        self.serve(f"/tzgg/{left + 1}.htm" if index else self.seed, f"<ul>{rows}</ul>{back}{links if left else ended}")

    def add_notice(self, notice):
        if notice.number % 3:
            path = self.attach(notice, f"/system/_content/download.jsp?urltype=news&wbfileid={notice.number}")
            self.site[self.path(notice)] = article(
                notice, f'<ul><li>附件【<a href="{path}">{notice.file_name}</a>】</li></ul>'
            )
        else:
            path = self.attach(notice, f"/__local/A/{notice.number}.pdf", f"{notice.number}.pdf")
            viewer = f'<div class="content"><script>showVsbpdfIframe("{path}", "100%", "600");</script></div>'
            self.site[self.path(notice)] = framed(notice.title, f"<h1>{notice.title}</h1>{viewer}")


class WebPlus(System):
    seed = "/tzgg/list.htm"

    def row(self, notice):
        parts = ('<img alt="">', notice.title, "详细")
        links = "".join(f'<span><a href="{self.path(notice)}">{part}</a></span>' for part in parts)
        return f'<li class="news n{notice.number}">{links}<span class="news_meta">{notice.day}</span></li>'

    def add_list(self, index, rows):
        onward = f"/tzgg/list{index + 2}.htm" if index + 1 < len(self.pages) else "javascript:void(0);"
        count = f"<em>{index + 1}</em>/<em>{len(self.pages)}</em>"
        pager = (
            f'<div id="wp_paging"><a class="next" href="{onward}"><span>下一页&gt;&gt;</span></a> 页码 {count}</div>'
        )
        other = '<ul><li class="news"><a href="/menu/a.htm">学院简介</a></li></ul>'
        self.serve(f"/tzgg/list{index + 1}.htm" if index else self.seed, f"{other}<div><ul>{rows}</ul></div>{pager}")


class AspNet(System):
    """Each answer has its own view state, and a postback with another one is refused."""

    seed = "/news/Default.aspx"

    def add_list(self, index, rows):
        link = f"""<a href="javascript:__doPostBack('ctl00$pager','{index + 2}')">下一页</a>"""
        pager = link if index + 1 < len(self.pages) else '<a disabled="disabled">下一页</a>'
        hidden = (
            f'<input type="hidden" name="__VIEWSTATE" value="v/{index}+"><input type="hidden" name="__EVENTTARGET">'
        )
        page = framed("通知", f'<form method="post" action="Default.aspx">{hidden}<div>{rows}</div>{pager}</form>')
        self.answers = {**(self.answers if index else {}), index: page}
        self.site[self.seed] = self.answer

    def row(self, notice):
        return f'<a href="{self.path(notice)}">{notice.title}</a> [{notice.day:%Y/%m/%d}]<br>'

    def answer(self, hit):
        if hit.method == "GET":
            return self.answers[0]
        form = {name: values[0] for name, values in parse_qs(hit.body.decode()).items()}
        index = int(form["__EVENTARGUMENT"]) - 1
        is_right = form["__VIEWSTATE"] == f"v/{index - 1}+" and form["__EVENTTARGET"] == "ctl00$pager"
        return self.answers[index] if is_right else Reply("Invalid view state", 400)


class Epoint(System):
    seed = "/jyxx/003001/moreinfo.html"

    def row(self, notice):
        link = f'<a href="{self.path(notice)}">{notice.title}</a>'
        cells = (notice.number, link, '<a href="/menu/1/">市辖区</a>', notice.day)
        return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"

    def add_list(self, index, rows):
        script = f"""$("#page").pagination({{pageIndex: pageIndex, pageSize: {PAGE_SIZE}, total: {self.total}}});
            $("#page").on("pageClicked", function (event, data) {{
                window.location.href = "/jyxx/003001/" + (data.pageIndex + 1) + ".html"; }});"""
        content = (
            f'<table><tr><th>序号</th><th>标题</th></tr>{rows}</table><div id="page"></div><script>{script}</script>'
        )
        self.serve(f"/jyxx/003001/{index + 1}.html" if index else self.seed, content)


class OnClick(System):
    seed = "/list.jsp"

    def row(self, notice):
        return f"""<tr onclick="window.open('{self.path(notice)}')"><td>{notice.title}</td><td>{notice.day}</td></tr>"""

    def add_list(self, index, rows):
        click = f"""onclick="location.href='list.jsp?at={index + 1}'" """ if index + 1 < len(self.pages) else "disabled"
        pager = f'<input type="button" value="下一页" {click}>'
        self.serve(f"/list.jsp?at={index}" if index else self.seed, f"<table>{rows}</table>{pager}")


class PageFunction(System):
    """Its pager has only numbers, and each calls a function of the page."""

    seed = "/gg.do"

    def add_list(self, index, rows):
        numbers = "".join(
            f"<b>{n}</b>" if n == index + 1 else f'<a href="#" onclick="go({n})">{n}</a>'
            for n in range(1, len(self.pages) + 1)
        )
        script = "function go(n) { window.location = 'gg.do?from=' + n; }"
        content = f"<ul>{rows}</ul><div>{numbers}</div><script>{script}</script>"
        self.serve(f"/gg.do?from={index + 1}" if index else self.seed, content)


class Downloads(System):
    """Each row is a document, and every link has the same words."""

    seed = "/xzzq/index.htm"

    def path(self, notice):
        return f"/docs/{notice.number}.pdf"

    def row(self, notice):
        return f'<li><p>{notice.title}</p><span>{notice.day}</span><a href="{self.path(notice)}">立即下载</a></li>'

    def add_notice(self, notice):
        self.attach(notice, self.path(notice), notice.title)

    def add_list(self, index, rows):
        numbers = "".join(
            f'<a href="index{n or ""}.htm" class="{"on" * (n == index)}">{n + 1}</a>' for n in range(len(self.pages))
        )
        self.serve(f"/xzzq/index{index or ''}.htm", f'<ul>{rows}</ul><div class="pages">{numbers}</div>')


class Ministry(System):
    """One page, with small lists under headings for year and day, a tab that repeats them, and month archives."""

    seed = "/press/index.html"

    def add_notice(self, notice):
        link = f'<a href="{self.attach(notice, f"/content/{notice.number}.pdf")}">{notice.file_name}</a>'
        self.site[self.path(notice)] = re.sub("发布时间：[0-9-]+", "", article(notice, link))

    def add_list(self, index, rows):
        tab, year = "", None
        for notice in (notice for page in self.pages for notice in page):
            if notice.day.year != year:
                year = notice.day.year
                tab += f"<h2>令和{year - 2018}年</h2>"
            item = f'<li><a href="{self.path(notice)}">{notice.title}</a></li>'
            tab += f"<h3>{notice.day.month}月{notice.day.day}日</h3><ul>{item}</ul>"
        months = (f'<li><a href="/menu/{y}{m}.html">{y}年{m}月</a></li>' for y in (2024, 2025) for m in range(1, 13))
        archive = f'<section><ul>{"".join(months)}</ul><a href="/menu/next.html">次の月</a></section>'
        self.serve(self.seed, f"<div>{tab}</div><div hidden>{tab}</div>{archive}")


SYSTEMS = (
    *(TrsCall, TrsVariables, TrsObject, TrsFromOne, Shtml, Hanweb, Vsb, WebPlus, AspNet, Epoint),
    *(OnClick, PageFunction, Downloads, Ministry),
)
