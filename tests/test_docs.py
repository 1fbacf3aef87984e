"""The examples in the manual, run as a reader would run them."""

import re
import shlex

import pytest

from tests.support.applying import document_of, rows
from tests.support.project import ROOT, read_tsv
from tests.support.site import Reply
from webharvest import settings
from webharvest.crawl.options import NAMES
from webharvest.extraction.extract import extract
from webharvest.template.library import Library

EXAMPLE_SITE = ROOT / "examples/notices"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```({language})\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


def printed(page, word):
    return next(text for _, text in blocks(page, "xml|python") if word in text)


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors(path):
    """The anchors that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(path):
    """The file and anchor of each link and image that stays in the project."""
    text = re.sub(r"`[^`\n]*`", "code", prose(path))
    for target in re.findall(r"\]\((?!\w+:)([^)]+)\)", text):
        file, _, anchor = target.partition("#")
        yield (path.parent / file).resolve() if file else path, anchor


def source_text():
    return "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "webharvest").rglob("*.py"))


def test_every_relative_link_resolves():
    links = [(page.name, file, anchor) for page in PAGES for file, anchor in relative_links(page)]
    assert len(links) > 100
    assert [
        f"{page}: {file.name}#{anchor}"
        for page, file, anchor in links
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {file for file, _ in relative_links(PAGES[0])} == set()


def test_the_settings_page_has_every_argument_and_setting():
    listed = set(re.findall(r"`(\w+)`", prose(ROOT / "docs/settings.md")))
    ours = set(re.findall(r"\bWEBHARVEST_[A-Z_]+", source_text()))
    assigned = re.findall(r"^ *([A-Z][A-Z_]+)(?::.*?)? = ", (ROOT / "webharvest/settings.py").read_text("utf-8"), re.M)
    assert {"DOWNLOAD_DELAY", "WEBHARVEST_ACCEPT"} <= set(assigned)
    assert {*NAMES, *ours, *assigned} - listed == set()
    assert {name for name in listed if re.match("WEBHARVEST_(?!TEST_).", name)} - ours == set()


def test_the_settings_page_gives_the_real_defaults():
    stated = dict(re.findall(r"^\| `([A-Z_]+)` \| ([\d.,]+) \|", prose(ROOT / "docs/settings.md"), re.M))
    del stated["WEBHARVEST_CHROMIUM_SANDBOX"]  # The tests set it in the environment.
    assert len(stated) > 10
    numbers = {name: float(text.replace(",", "")) for name, text in stated.items()}
    assert numbers == {name: float(getattr(settings, name)) for name in stated}


def test_troubleshooting_quotes_real_messages():
    cells = re.findall(r"^\| (`.*?) \|", prose(ROOT / "docs/troubleshooting.md").split("\n## ", 1)[1], re.M)
    quoted = [message for cell in cells for message in re.findall(r"`(.*?)`", cell)]
    source = source_text()
    assert len(quoted) > 30
    assert [message for message in quoted if message not in source] == []


def test_every_printed_template_validates(project):
    project.write("templates/samples/notices/1.html", (EXAMPLE_SITE / "art/1.html").read_bytes())
    names = [
        project.template(f"{page.stem}_{number}", text).stem
        for page in PAGES
        for number, (_, text) in enumerate(blocks(page, "xml"))
        if text.startswith("<template")
    ]
    assert project.scrapy("validate", *names).count(": ok") == len(names) > 30


def test_the_tutorial(project, site):
    for path in EXAMPLE_SITE.glob("*/*"):
        site[f"/{path.parent.name}/{path.name}"] = path.read_bytes()
    for language, text in blocks("tutorial.md", "xml|console"):
        text = text.replace("http://127.0.0.1:8000", site.origin)
        if language == "xml":
            project.template("city", text)
            continue
        for command, shown in re.findall(r"\$ scrapy (.*)\n([^$]*)", text):
            output = project.scrapy(*shlex.split(command), "-sDOWNLOAD_DELAY=0")
            assert all(line in output for line in shown.splitlines()), output
    notices = sorted(read_tsv(project.home / "harvest/city/notices.tsv"), key=lambda row: row["page_url"])
    assert [(row["number"], row["views"], row["published"]) for row in notices] == [
        ("示政发〔2026〕12号", "1280", "2026-03-05"),
        ("示政发〔2026〕11号", "356", "2026-03-02"),
        ("示政发〔2026〕7号", "97", "2026-02-18"),
    ]
    assert notices[0]["body"] == "各单位应于三月底前完成消防安全自查。 自查结果请于四月十日前报送市应急办。"
    assert len(read_tsv(project.home / "harvest/city/files.tsv")) == 2


def test_the_records_example(tmp_path):
    template = Library(tmp_path).parse(printed("templates.md", "<like>"))
    html = '<li><a href="/1">A</a> new <b>$5</b></li><section><h2>S</h2><i class="tag">t</i></section>'
    found = extract(document_of(html), template, template.pages["list"], whitespace="collapse")
    assert rows(found) == [("http://site.test/1", "A", 5), ("S",), ("t", "S")]


def test_the_json_api_example(project, site):
    def search(hit):
        page = int(re.search(rb'"page": (\d+)', hit.body)[1]) if hit.method == "POST" else 1
        assert page == 1 or hit.headers["Content-Type"] == "application/json"
        body = f'{{"has_more": {str(page < 3).lower()}, "items": [{{"id": {page}}}]}}'
        return Reply(body, headers={"Content-Type": "application/json"})

    site["/api/search"] = search
    site.fallback = lambda hit: f"<h1>{hit.path}</h1>"
    project.template("api", printed("following.md", "has_more"))
    project.crawl("api", seeds=site.url("/api/search"))
    assert sorted((row["id"], row["name"]) for row in project.rows("items")) == [(n, f"/item/{n}") for n in "123"]
    assert site.paths().count("/api/search") == 3


def test_the_example_of_a_list_that_only_answers_post(project, site):
    def rows_of(hit):
        page = int(hit.body.removeprefix(b"column=7&pageNo="))
        return Reply(f'{{"rows": [{{"id": {page}}}]}}' if page < 4 else '{"rows": []}')

    site["/"], site["/api/list"] = "<title>Notices</title>", rows_of
    project.template("posted", printed("following.md", "pageNo").replace("https://notices.example", site.origin))
    project.crawl("posted")
    assert sorted(project.column("notices", "id")) == ["1", "2", "3"]
    assert site.paths().count("/api/list") == 11


def test_the_shop_example(project, site):
    site["/catalog/"] = '<div class="item"><a href="/kettle">a</a></div>'
    site["/kettle"] = (ROOT / "templates/samples/product/kettle.html").read_bytes()
    shop = printed("templates.md", 'extends="product"')
    project.template("shop", shop.replace("https://shop.example", site.origin).replace("shop.example", "127.0.0.1"))
    project.crawl("shop")
    assert [(row["price"], row["availability"]) for row in project.rows("products")] == [("12800", "InStock")]


@pytest.mark.parametrize(("password", "status"), [("p&ss wörd", 0), ("wrong-one", 1)])
def test_the_login_example(project, site, password, status):
    def login(hit):
        if hit.body == b"csrf=t&user=reader&password=p%26ss+w%C3%B6rd":
            return Reply(status=303, headers={"Location": "/", "Set-Cookie": "session=1"})
        return '<form method="post"><input type="hidden" name="csrf" value="t"><input name="user"></form>'

    site["/login"] = login
    site["/"] = lambda hit: '<title>Members</title><a class="logout">' if hit.headers["Cookie"] else Reply("no", 403)
    text = printed("tuning.md", "<login").replace("https://members.example", site.origin)
    project.template("members", text.replace("members.example", "127.0.0.1"))
    project.env |= {"WEBHARVEST_MEMBERS_USER": "reader", "WEBHARVEST_MEMBERS_PASSWORD": password}
    output = project.crawl(seeds=site.url(), status=status)
    assert password not in output
    assert "login" in output if status else project.column("pages", "title") == ["Members"]


def test_the_subclass_example(project):
    project.write("mine.py", printed("extending.md", "CountedNotices"))
    project.crawl("counted", settings={"SPIDER_MODULES": "mine"})
    assert project.column("notices", "paragraphs") == ["1"] * 3
