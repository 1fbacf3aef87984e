import pytest

from tests.extraction.automatic.lists.test_rows import ROW, items
from tests.support.applying import apply, document_of
from tests.support.list_sites import Notice, article, framed
from webharvest.extraction.automatic.lists.listing import find_listing
from webharvest.extraction.automatic.lists.parts import find_next_part

RULES = '<page name="list"><follow page="list" from="next"/></page>'
SITE = "http://site.test"
MENU = '<select><option value="a.html">第1页<option value="b.html">第2页<option value="c.html">第3页</select>'
SHIFTED = '<script>page({count: 12, limit: 5, curr: N, jump: o => go("index_" + (o.curr - 1) + ".html")})</script>'


SCRIPT = '<script src="/js/site.js"></script>'
RANGES = '<p><a href="?o=0">1～10件</a> <a href="?o=10">11～20件</a> <a href="?o=20">21～25件</a></p>'


def page_with(pager):
    """The rows stand before the pager, or in the place of an @."""
    return framed("通知", (pager if "@" in pager else f"@{pager}").replace("@", f"<ul>{items(ROW)}</ul>"))


def follow(pager, path="/news/"):
    found = apply(RULES, page_with(pager), url=SITE + path)
    return [(spec.url.removeprefix(SITE), spec.body) for spec in found.requests], found.problems


@pytest.mark.parametrize(
    ("pager", "path", "following"),
    [
        ('<a href="b.html">下 一 页</a><a href="z.html">尾页</a>', "/news/", "/news/b.html"),
        ('<a href="?o=20">次の20件</a>', "/news/", "/news/?o=20"),
        ('<a href="b"><img src="r.gif" alt="Next page"></a>', "/news/", "/news/b"),
        ('<div><a href="a">1</a> | <b>2</b> | <a href="c">3</a><a href="z">»</a></div>', "/news/b", "/news/c"),
        ('<div class="pager"><a href="c">&gt;</a><a href="z">&gt;&gt;</a></div>', "/news/b", "/news/c"),
        ('<a href="/news/page/2/">Újabb</a><a href="/news/page/4/">Régebbi</a>', "/news/page/3/", "/news/page/4/"),
        (
            '<a href="/news/page/4/">Older posts</a><a class="next" href="/news/page/2/">Newer</a>',
            "/news/page/3/",
            "/news/page/4/",
        ),
        ('<a href="index_1.html"><img src="/i/next.gif"></a>', "/news/index.html", "/news/index_1.html"),
        ('<a href="old.html">過去のお知らせ</a>', "/news/", "/news/old.html"),
        ('<button data-url="index_1.html">Load more</button>', "/news/index.html", "/news/index_1.html"),
        ('<a href="?page=2">2</a><a href="?page=3">3</a>', "/news/", "/news/?page=2"),
        ('<button hx-get="?page=2">Show more</button>', "/news/", "/news/?page=2"),
        ('<a href="/2.html">2</a>', "/", "/2.html"),
        ('<a href="2.html"><img src="a.gif"></a>', "/news/", "/news/2.html"),
        ('<a href="/news/">1</a> <a href="3.html">3</a>', "/news/2.html", "/news/3.html"),
        ('<a href="a.html">[1]</a><a href="b.html">[2]</a><a href="c.html">[3]</a>', "/news/", "/news/b.html"),
        ('<a href="?id=12&start=9">2</a>', "/list?id=12", "/list?id=12&start=9"),
        ('<b>1-10</b> | <a href="?o=10">11-20</a> | <a href="?o=20">21-25</a>', "/news/", "/news/?o=10"),
        (RANGES, "/news/?o=10", "/news/?o=20"),
        ('<a href="?p=9">9</a><span>10</span><a href="?p=11">...</a>', "/news/?p=10", "/news/?p=11"),
        ('<a href="b.html">第二页</a>', "/news/", "/news/b.html"),
        ('<a href="b.html">次のページ（2）へ</a>', "/news/", "/news/b.html"),
        ('<a href="b.html" class="next"></a>', "/news/", "/news/b.html"),
        ('<a href="b.html">Show more</a>', "/news/", "/news/b.html"),
        ('<map><area href="b.html" alt="下一页"></map>', "/news/", "/news/b.html"),
        ('<div data-next-url="b.html"></div>', "/news/", "/news/b.html"),
        ('<div hx-get="?page=2" hx-trigger="revealed"></div>', "/news/", "/news/?page=2"),
        ("<form><input type=hidden name=page value=2><button>Show more</button></form>", "/news/", "/news/?page=2"),
        ("""<a onclick="query(this, '/news/c-2.html')">下一页</a>""", "/news/", "/news/c-2.html"),
        ("""<script>document.write('<a href="b.html">下一页</a>')</script>""", "/news/", "/news/b.html"),
        (
            '<script>pager(function (n) { location.href = "?pageIndex=" + (n + 1) }, {pageCount: 3})</script>',
            "/news/?pageIndex=2",
            "/news/?pageIndex=3",
        ),
        (MENU, "/news/", "/news/b.html"),
        (MENU, "/news/b.html", "/news/c.html"),
        (SHIFTED.replace("N", "1"), "/news/", "/news/index_1.html"),
        (SHIFTED.replace("N", "2"), "/news/index_1.html", "/news/index_2.html"),
        ('<a href="?after=77">Load more</a>', "/news/", "/news/?after=77"),
        ('<script>createPageHTML(3, 1, "index", "htm")</script>', "/news/index_1.htm", "/news/index_2.htm"),
        ('<script>createPageHTML(3, 1, "index", "htm")</script>', "/news/", "/news/index_2.htm"),
        (
            '<a href="javascript:go(2)">下页</a>'
            '<script>var go = function (p) { location = "l_" + (p - 1) + ".htm" }</script>',
            "/news/",
            "/news/l_1.htm",
        ),
    ],
)
def test_the_next_page_is_found(pager, path, following):
    assert follow(pager, path) == ([(following, None)], [])


@pytest.mark.parametrize(
    ("pager", "body"),
    [
        ('<input type="submit" name="on" value="下一页">', "q=a&no=1&on=%E4%B8%8B%E4%B8%80%E9%A1%B5"),
        ('<a onclick="go(2)">下一页</a><script>function go(n) { f.no.value = n; f.submit() }</script>', "q=a&no=2"),
        ("<a onclick=\"$('#no').val(2); $('#f').submit()\">下一页</a>", "q=a&no=2"),
    ],
)
def test_a_form_that_turns_the_page_is_submitted(pager, body):
    inputs = '<input type="hidden" name="q" value="a"><input type="hidden" name="no" id="no" value="1">'
    assert follow(f'<form name="f" method="post" action="/find">{inputs}{pager}</form>') == ([("/find", body)], [])


@pytest.mark.parametrize(
    "pager",
    [
        "",
        '<a href="javascript:void(0)">下一页</a>',
        '<div>第3/3页 <a href="javascript:go(3)">下一页</a></div>',
        '<li class="disabled"><a href="?page=2">Next</a></li>',
        '<div class="calendar"><b>1</b><a href="/d/2">2</a><a href="/m/2">»</a></div>',
        '<div class="carousel"><a href="#" class="next" onclick="slide(1)">Next</a></div>',
        '<a href="/art/2.html" rel="next">Next article</a>',
        '<a href="http://other.test/">Next</a>',
        MENU.replace('"c.html"', '"c.html" selected'),
        SHIFTED.replace("N", "3"),
        '<select name="month"><option>1<option>2</select>',
        "<p>Page 3 of 3</p>",
        "<p>Updated 1/3</p>",
        "<p>共9条记录</p>",
        '<a href="2024/">2024</a> <a href="2025/">2025</a> <a href="11.html">11月</a> <a href="12.html">12月</a>',
        "<p>访问量：共 23500 次</p>",
        '<div class="more">没有更多了</div>',
        "<button disabled>Show more</button>",
        "<nav><button>More</button></nav>",
        '<div class="pagination"></div>',
        f'<div class="pagetop"></div><div id="page-footer"></div>{SCRIPT}',
        f'<div id="page"></div><input type="hidden" id="totalPage" value="1">{SCRIPT}',
        f'<div class="pages"><a href="javascript:;">上一页</a><b>1</b><a href="javascript:;">下一页</a></div>{SCRIPT}',
        '<script>createPageHTML(1, 0, "index", "html")</script>',
    ],
)
def test_there_is_no_next_page(pager):
    assert follow(pager) == ([], [])


@pytest.mark.parametrize(
    "pager",
    [
        '<a href="javascript:void(0)" onclick="toPage(2)">下一页</a>',
        """<a href="#" onclick="load(2, 15, '/servlet/News?id=7')">下一页</a>""",
        '<div class="pages"><b>1</b><a href="javascript:;">2</a></div>',
        "<button>加载更多</button>",
        "<button>Show more</button>",
        '<a href="javascript:;">更多</a>',
        '<span class="btn">もっと表示する</span>',
        "<div>加载中...</div>",
        '<a href="javascript:next()">Next</a>',
        '<a href="index_9.html">尾页</a>',
        '<a href="http://other.test/2.html">下一页</a>',
        '<ul><li class="active">1</li><li>2</li></ul>',
        '<a href="#">1</a><a href="#">2</a><a href="#">3</a>',
        '<form>转到第<input name="p">页</form>',
        f'<div id="kkpager"></div>{SCRIPT}',
        f"<el-pagination></el-pagination>{SCRIPT}",
        f'<div class="infinite-scroll-trigger"></div>{SCRIPT}',
        '<script src="/js/pager.js"></script>',
        "<script>showPage(235, 20, 1)</script>",
        "<script>onscroll = function () { page++; load(page) }</script>",
        '<input type="hidden" id="totalPage" value="12">',
        '<div data-total="235"></div>',
        "<p>共 10 条</p>",
        "<p>共<b>235</b>筆資料</p>@",
        "<p>該当件数：235件</p>@",
        "<p>235 results</p>@",
        "<p>Page 1 of 12</p>@",
        "<p>共12页</p>",
        "<p>1/12</p>",
        "<p>共45条 第1/3页</p>",
        "<p>共 120 条记录</p>",
        "<p>120件中 1～9件を表示</p>",
        "<p>Showing 1-9 of 1,200</p>",
        '<a href="#/page/2">下一页</a>',
        '<div class="more">点击加载更多</div>',
        '<select name="pageNo" onchange="turn(this)"><option>1<option>2</select>',
        '<div id="p"></div><script>laypage.render({elem: "p", count: 70, limit: 10})</script>',
    ],
)
def test_a_pager_that_needs_a_browser_is_reported(pager):
    requests, problems = follow(pager)
    assert requests == []
    assert len(problems) == 1
    assert "only a script leads there" in problems[0]


@pytest.mark.parametrize(
    ("pager", "goes_on"),
    [
        ("<p>Showing 19 to 27 of 235 entries</p>", True),
        ("<p>Showing 19 to 27 of 27 entries</p>", False),
        ("<p>共12页</p>", True),
        ("<p>共3页</p>", False),
        ("<p>共 235 条</p>", True),
        ("<p>共 49 条</p>", False),
        (RANGES, False),
        ('<a href="/news/">1</a> <a href="?o=10">2</a>', False),
    ],
)
def test_the_third_page_tells_whether_it_is_the_last(pager, goes_on):
    listing = find_listing(document_of(page_with(pager), f"{SITE}/news/?o=20"), pages_before=2)
    assert (listing.next_page is not None) == goes_on


def test_a_second_list_in_the_content_is_reported():
    other = items('<p><a href="/buy/{n}/">{t}</a><em>{d}</em></p>', [Notice(number) for number in range(30, 35)])
    [problem] = follow(f"<h2>采购公告</h2><div>{other}</div>")[1]
    assert "second list" in problem and Notice(30).title in problem
    assert follow(f"<h2>热门文章</h2><div>{other}</div>") == ([], [])


@pytest.mark.parametrize("words", ["更多&gt;&gt;", "お知らせ一覧", "もっと見る", "View all news"])
def test_a_box_on_a_front_page_is_reported_with_the_address_of_its_whole_list(words):
    link = f'<a href="/news/">{words}</a>'
    [problem] = follow(link, "/")[1]
    assert "only the newest rows" in problem and problem.endswith(f"{SITE}/news/")
    assert follow(link, "/news/index.html") == ([], [])


@pytest.mark.parametrize(
    ("path", "link", "is_part"),
    [
        ("/a/771.html", "/a/771_2.html", True),
        ("/a/771_2.html", "/a/771_3.html", True),
        ("/a/t2026_77.html", "/a/t2026_77_1.html", True),
        ("/show?id=7", "/show?id=7&page=2", True),
        ("/story/", "/story/2/", True),
        ("/a/771.html", "/a/772.html", False),
        ("/a/71.html", "/a/72.html", False),
        ("/a/content_71.html", "/a/content_72.html", False),
        ("/?p=71", "/?p=72", False),
        ("/story/", "/story/comment-page-2/", False),
    ],
)
def test_only_a_numbered_part_continues_an_article(path, link, is_part):
    back = '<a href="/a/771.html">上一页</a>'
    found = find_next_part(document_of(article(Notice(1), f'{back}<a href="{link}">下一页</a>'), SITE + path))
    assert (found and found.url) == (SITE + link if is_part else None)
