import itertools

import pytest

from tests.support.samples import PDF, png
from tests.support.site import Reply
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
