"""The text of documents in the outputs of real crawls."""

import shutil
import sqlite3
from contextlib import closing

from tests.documents.samples import docx, pdf, zipped
from tests.export.readers import READERS
from tests.support.samples import links
from tests.support.site import Reply, redirect


def test_the_table_documents_in_every_output(project, site):
    files = {
        "/a.docx": docx("招标公告", "第二段"),
        "/b.zip": zipped({"附件.pdf": pdf("Tender")}, "gbk"),
        "/scan.pdf": pdf(None),
        "/locked.pdf": pdf("Secret", locked=True),
    }
    site.answers |= files | {"/": links(*files)}
    expected = [
        {"url": site.url("/a.docx"), "name": "a.docx", "text": "招标公告\n第二段"},
        {"url": site.url("/b.zip"), "name": "b.zip", "text": "附件.pdf\nTender"},
    ]
    project.crawl(seeds=site.url())
    assert not (project.out / "documents.tsv").exists() and not project.rows("errors")

    project.crawl(seeds=site.url(), documents="yes")
    assert project.rows("documents") == expected
    assert (project.summary()["documents"], project.summary()["records"]) == (2, {})
    assert [tuple(row.values()) for row in project.rows("errors")] == [
        (
            site.url("/scan.pdf"),
            site.url(),
            "text not read: it is a scan, with pictures in place of text; it needs OCR",
        ),
        (site.url("/locked.pdf"), site.url(), "text not read: it is locked with a password"),
    ]

    # The text is in the store now, so the files are not needed again.
    shutil.rmtree(project.out / "files")
    formats = ",".join(READERS)
    project.scrapy("export", "site", f"-aout={project.out}", f"-aformat={formats}", "-adb=sqlite:///results.db")
    for name, read in READERS.items():
        assert read(project.out / f"documents.{name}") == expected, name
    with closing(sqlite3.connect(project.home / "results.db")) as database:
        assert sorted(database.execute("SELECT url, name, text FROM documents")) == [
            tuple(r.values()) for r in expected
        ]


def test_a_missing_file_is_named_and_read_when_it_is_back(project, site):
    site["/"], site["/a.pdf"] = links("/a.pdf"), pdf("Tender")
    project.template(
        "own",
        '<template><page name="p"><links download="documents"/>'
        '<record name="documents"><field name="n" css="a"/></record></page></template>',
    )
    project.crawl("own", seeds=site.url())
    export = ("export", "own", f"-aout={project.out}", "-adocuments=yes")
    (project.out / "files").rename(project.out / "away")
    project.scrapy(*export)
    assert "the stored file cannot be opened" in project.column("errors", "reason")[0]
    (project.out / "away").rename(project.out / "files")
    project.scrapy(*export)
    assert (project.column("documents_", "text"), project.rows("errors")) == (["Tender"], [])
    assert project.column("documents", "page_url") == [site.url()]


def test_a_notice_that_is_only_a_document_has_its_text(project, site):
    paths = ["/art/1.html", "/art/2.pdf", "/art/3.html", "/art/4.pdf", "/art/5.html"]
    rows = (
        f'<li><a href="{path}">关于开展第{n}次安全检查的通知</a><span>2026-03-0{n}</span></li>'
        for n, path in enumerate(paths, 1)
    )
    site["/"] = f"<html><ul>{''.join(rows)}</ul></html>"
    site["/art/1.html"] = (
        '<html><h1>通知</h1><p>各单位应于三月底前完成消防安全自查。</p><a href="/other.pdf">附件</a></html>'
    )
    site["/art/2.pdf"], site["/art/4.pdf"], site["/other.pdf"] = pdf("Second notice"), pdf(None), pdf(None, None)
    site["/art/3.html"], site["/get?3"] = (
        redirect("/get?3"),
        Reply(docx("第三份"), headers={"Content-Type": "application/octet-stream"}),
    )
    site["/art/5.html"] = Reply(pdf("Fifth notice"), headers={"Content-Type": "application/pdf"})
    for _ in range(2):
        project.crawl("lists", seeds=site.url())
        texts = {row["date"][-1]: row["text"] for row in project.rows("articles")}
        assert "消防安全自查" in texts.pop("1")
        assert texts == {"2": "Second notice", "3": "第三份", "4": "", "5": "Fifth notice"}
        assert [row["url"] for row in project.rows("errors") if "scan" in row["reason"]] == [site.url("/art/4.pdf")]
    assert not (project.out / "documents.tsv").exists()
