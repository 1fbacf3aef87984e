import gzip

import pytest

from tests.support.applying import document_of, template_of
from webharvest.extraction.error_pages import ShortPage, may_be_error
from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document

ANY = "<links/><follow/>"
NOTICE = '<record name="n"><field name="title" css="h1"/><field name="date" css="time"/></record>'
MENU = "".join(f'<a href="/{n}">Section {n}</a>' for n in range(40))


def suspicion(document, rules):
    page = ShortPage.of(document)
    if page is None or not may_be_error(document):
        return None
    template = template_of(rules)
    rule = next(iter(template.pages.values()))
    return page.suspicion(rule, extract(document, template, rule, whitespace="collapse", alone=True), None)


@pytest.mark.parametrize(
    ("rules", "body"),
    [
        (ANY, f"<title>Just a moment...</title><script>{'x' * 9000}</script>"),
        (ANY, "<h1>Access Denied</h1>You don't have permission. Reference #18.2f"),
        (ANY, "<h1>Error establishing a database connection</h1>"),
        (ANY, "您的访问过于频繁，请稍后再试"),
        (ANY, "<p>只今メンテナンス中です。</p><a href='/'>トップ</a>"),
        (ANY, f"{MENU}<h1>Are you a robot?</h1>"),
        (NOTICE, f"{MENU}<h1>Service Unavailable</h1>"),
        (NOTICE, "<h1>Please verify you are a human</h1><time>12:00</time>"),
        (NOTICE, "Database error 1040"),
    ],
)
def test_error_pages(rules, body):
    assert suspicion(document_of(body), rules).by_wording


@pytest.mark.parametrize(
    ("rules", "body"),
    [
        (ANY, "<h1>Water works</h1>The pool will be closed for maintenance on 5 March."),
        (ANY, "<h1>系统升级通知</h1>系统正在升级，3月5日恢复。"),
        (ANY, f"<h1>Why sites ask you to verify you are human</h1><p>{'A long essay. ' * 60}"),
        (ANY, f"{MENU}<h1>Access denied</h1>This error means that the key is wrong."),
        (ANY, "A busy week"),
        (NOTICE, "<h1>Library under maintenance</h1><time>2026-03-05</time>"),
        ('<record name="n" css="li"><field name="title"/></record>', "<li>Server busy<li>Access denied"),
    ],
)
def test_real_pages_with_such_words(rules, body):
    assert suspicion(document_of(body), rules) is None


def test_copies_have_one_id_and_other_pages_have_their_own():
    def id_of(body):
        return ShortPage.of(document_of(body)).id

    assert id_of("Ray 8f3a2b1c9d4e5f60") == id_of("Ray 7e1d0c2b3a4f5e61")
    pages = ["Gold 2143 USD", "Gold 2144 USD", 'View<iframe src="1"></iframe>', 'View<iframe src="2"></iframe>']
    assert len(set(map(id_of, pages))) == 4


def test_no_real_page_is_taken_for_an_error_page(test_data):
    paths = [*(test_data / "corpus/pages").iterdir(), *(test_data / "corpus/sets").glob("*/*.html.gz")]
    assert len(paths) > 900
    flagged = []
    for path in paths:
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        document = Document("http://site.test/", body, "text/html")
        flagged += [(path.name, found.reason) for rules in (ANY, NOTICE) if (found := suspicion(document, rules))]
    assert flagged == []
