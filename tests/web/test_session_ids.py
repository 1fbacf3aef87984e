import itertools

import pytest

from tests.support.samples import PDF, png
from tests.support.site import Reply
from webharvest.web.post_seeds import split_seed
from webharvest.web.session_ids import without_session_id, without_session_ids

TEMPLATE = """<page name="list" url="/$"><links/><images download="true"/><follow page="item" css="li a"/></page>
  <page name="item"><record name="goods"><field name="name" css="b"/><field name="paper" css="a" type="file"/>
    <field name="href" css="a::attr(href)"/><field name="body" css="p" type="html"/></record></page>"""


@pytest.mark.parametrize(
    ("url", "plain"),
    [
        ("/a;jsessionid=A1.node?x=1#top", "/a?x=1#top"),
        ("/a?PHPSESSID=1#top", "/a#top"),
        ("/a?x=1&CFID=2&CFTOKEN=3&y=4", "/a?x=1&y=4"),
        ("/a?sid=1&myphpsessid=2", "/a?sid=1&myphpsessid=2"),
    ],
)
def test_only_reserved_names_are_session_ids(url, plain):
    assert without_session_id(url) == plain


def test_text_loses_the_session_ids_of_its_urls_and_nothing_else():
    html = '<a href="/a?x=1&amp;PHPSESSID=2&amp;y=3">a=b &amp; c</a> /b;jsessionid=4'
    assert without_session_ids(html) == '<a href="/a?x=1&amp;y=3">a=b &amp; c</a> /b'


@pytest.mark.parametrize("cookies", [True, False], ids=["until it sees its cookie", "without cookies"])
def test_a_session_id_in_links_is_neither_stored_nor_a_change(shop, site, project, cookies):
    ids = (f"SECRET{number}X" for number in itertools.count())

    def answer(hit):
        path, _, given = hit.path.partition(";jsessionid=")
        known = given or hit.headers["Cookie"]
        if path != "/" and not known:
            return Reply(status=403)
        session = given or next(ids)
        tail = "" if hit.headers["Cookie"] else f";jsessionid={session}"
        body = {
            "/": f'<img src="/i.png{tail}">' + "".join(f'<li><a href="/{n}{tail}">{n}</a>' for n in "ab"),
            "/i.png": png(),
            "/paper.pdf": PDF,
        }.get(path, f'<b>{path}</b><p><a href="/paper.pdf{tail}">paper</a></p>')
        headers = {"Set-Cookie": f"JSESSIONID={session}"} if cookies and not known else {}
        return Reply(body, headers=headers)

    site.fallback, site["/robots.txt"] = answer, ""
    shop.template(TEMPLATE)
    for _ in range(2):
        shop.crawl()
        assert (len(project.rows("goods")), len(project.rows("files")), project.rows("errors")) == (2, 2, [])
        assert shop.changes(None) == []
    assert [path.name for path in project.out.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()] == []


def test_sid_is_a_session_id_only_if_a_session_cookie_has_its_value(shop, site, project):
    ids = (f"SECRET{number:026}" for number in itertools.count())
    stories = [letter * 32 for letter in "abc"]

    def answer(hit):
        if hit.path == "/":
            session = next(ids)
            tails = [*(f"n={n}&sid={session}" for n in (1, 2)), *(f"sid={story}" for story in stories)]
            body = "".join(f'<li><a href="/item?{tail}">go</a>' for tail in tails)
            return Reply(body, headers={"Set-Cookie": f"forum_sid={session}; path=/"})
        return Reply(f"<b>{hit.path}</b>", headers={"Set-Cookie": f"last_sid={hit.path.partition('=')[2]}"})

    site.fallback, site["/robots.txt"] = answer, ""
    record = '<record name="goods"><field name="name" css="b"/></record>'
    shop.template(f'<page name="list" url="/$"><follow css="li a"/></page><page name="item">{record}</page>')
    for _ in range(2):
        shop.crawl()
        paths = sorted(url.removeprefix(site.origin) for url in project.column("goods", "page_url"))
        assert paths == ["/item?n=1", "/item?n=2", *(f"/item?sid={story}" for story in stories)]
        assert shop.changes(None) == project.rows("errors") == []
    assert [path.name for path in project.out.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()] == []


@pytest.mark.parametrize("name", ["PHPSESSID", "sid"])
def test_a_session_id_in_a_form_is_sent_but_not_stored(shop, site, project, name):
    sessions = []

    def start(hit):
        sessions.append(f"SECRET{len(sessions):026}")
        form = (
            f'<form method="post" action="/find"><input name="{name}" value="{sessions[-1]}"><input name="q" value="a">'
        )
        return Reply(form, headers={"Set-Cookie": f"sid={sessions[-1]}"} if name == "sid" else {})

    site["/"], site["/find"] = (
        start,
        lambda hit: "<b>tea</b>" if sessions[-1].encode() in hit.body else Reply(status=403),
    )
    record = '<record name="goods"><field name="name" css="b"/></record>'
    rules = f'<page name="start"><follow page="found" form="form"/></page><page name="found">{record}</page>'
    shop.template(rules)
    for _ in range(2):
        shop.crawl()
        assert (project.column("goods", "name"), shop.changes(None), project.rows("errors")) == (["tea"], [], [])
    shop.template(rules.replace('"name" css', '"title" css'))
    project.scrapy("reextract", "shop", *shop.words())
    assert project.column("goods", "title") == ["tea"]
    assert [path.name for path in project.out.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()] == []


def test_a_posted_seed_loses_its_session_id():
    assert split_seed("http://a.test/#post=PHPSESSID=1&page=2") == ("http://a.test/", "page=2")
