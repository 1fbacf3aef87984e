"""Images and linked binaries."""

import gzip
import hashlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import PDF, links, png
from tests.support.site import Reply, redirect
from webharvest.download.errors import RefusedError
from webharvest.download.naming import identify


def stored(project):
    return {row["url"].split("/", 3)[3]: project.out / row["path"] for row in project.rows("files")}


def test_files_are_judged_by_headers_and_leading_bytes(project, site):
    pdf = {"Content-Type": "application/pdf"}
    site["/"] = links("/a.pdf?v=1.2", "/get?id=7", "/dl.php?id=3", "/setup.exe", "/login.pdf", "/mute", "/empty.zip")
    site["/a.pdf?v=1.2"] = site["/get?id=7"] = Reply(PDF, headers=pdf)
    site["/dl.php?id=3"] = Reply(PDF, headers={"Content-Type": "text/html"})
    site["/setup.exe"] = b"MZ\x90\0" + bytes(100)
    site["/login.pdf"] = Reply("<!DOCTYPE html><title>Sign in</title>", headers={"Content-Type": "text/html"})
    site["/mute"] = Reply(png(), headers={"Content-Type": None})
    site["/empty.zip"] = b""

    project.crawl(seeds=site.url())

    files = stored(project)
    assert {name: path.suffix for name, path in files.items()} == {
        "a.pdf?v=1.2": ".pdf",
        "get?id=7": ".pdf",
        "dl.php?id=3": ".pdf",
        "setup.exe": ".exe",
        "mute": ".png",
    }
    assert len(list(project.out.glob("files/**/*.pdf"))) == 3
    assert not any(path.stat().st_mode & 0o111 for path in files.values())
    assert project.column("errors", "url") == [site.url("/login.pdf"), site.url("/empty.zip")]
    assert project.column("errors", "page_url") == [site.url()] * 2
    assert len(project.rows("pages")) == 1


@pytest.mark.parametrize(
    ("name", "media_type", "head", "extension"),
    [
        ("a.png", "application/json", b'{"error": "expired"}', None),
        ("a.zip", "application/zip", b"<html><title>Sign in", None),
        ("a.doc", "text/html", b"\xef\xbb\xbf\r\n<center>Sign in", None),
        ("a.doc", "application/msword", b"<html xmlns:w>", ".doc"),
        ("a.webp", "text/plain", b"RIFF\0\0\0\0WEBP", ".webp"),
        ("a.html", "text/html", b"<html>", ".html"),
    ],
)
def test_a_page_or_message_does_not_pass_for_the_file(name, media_type, head, extension):
    if extension:
        assert identify(f"http://site.test/{name}", media_type, None, head).extension == extension
    else:
        with pytest.raises(RefusedError, match="in place of the file"):
            identify(f"http://site.test/{name}", media_type, None, head)


def test_a_redirected_file_is_stored_under_its_original_url(project, site, make_site):
    cdn = make_site("127.0.0.2")
    site["/"] = f'<img src="/a.png"><img src="{cdn.url("/b.png")}"><a href="/get">x</a>'
    site["/a.png"], site["/cdn/a.png"] = redirect("/cdn/a.png"), png(1)
    site["/get"], cdn["/b.png"], cdn["/x.pdf"] = redirect(cdn.url("/x.pdf")), png(2), PDF
    for _ in range(2):
        project.crawl(seeds=site.url(), settings={"WEBHARVEST_PRIVATE_HOSTS": "127.0.0.2"})
        assert {name: path.read_bytes() for name, path in stored(project).items()} == {
            "a.png": png(1),
            "b.png": png(2),
            "get": PDF,
        }
    assert project.summary()["unchanged"] == 4


def test_an_image_is_fetched_once_and_stored_once(project, site):
    site["/"] = '<img src="a.png"><img src="b.png"><a href="a.png">a</a><a href="next">n</a>'
    site["/next"] = '<img src="a.png#x">'
    site["/a.png"] = site["/b.png"] = png()
    project.crawl(seeds=site.url())
    assert sorted(site.paths()) == ["/", "/a.png", "/b.png", "/next"]
    assert len(set(project.column("images", "path"))) == len(list(project.out.glob("files/**/*.png"))) == 1


@pytest.mark.parametrize(
    ("files", "expected"), [("images", {"i.png", "pic"}), ("documents", {"a.pdf", "get"}), ("none", set())]
)
def test_files_argument(project, site, files, expected):
    site["/"] = links("a.pdf", "get", "pic") + '<img src="i.png">'
    site["/a.pdf"], site["/get"], site["/i.png"], site["/pic"] = PDF, PDF, png(), png(1)
    project.crawl(seeds=site.url(), files=files)
    assert set(stored(project)) == expected
    assert project.rows("errors") == []


def test_a_large_file_arrives_whole_and_leaves_nothing_behind(project, site):
    content = b"PK\x03\x04" + random.Random(1).randbytes(3_000_000)
    archive = gzip.compress(b"tar")
    site["/"] = links("big.zip", "squeezed.zip", "a.tar.gz")
    site["/big.zip"] = content
    site["/squeezed.zip"] = Reply(gzip.compress(content), headers={"Content-Encoding": "gzip"})
    site["/a.tar.gz"] = Reply(archive, headers={"Content-Encoding": "gzip"})
    project.crawl(seeds=site.url(), settings={"DOWNLOAD_MAXSIZE": 10_000, "FILES_STORE": "elsewhere"})
    assert [path.read_bytes() for path in stored(project).values()] == [content, content, archive]
    assert project.column("files", "sha256")[0] == hashlib.sha256(content).hexdigest()
    assert project.column("files", "path")[0].startswith("../elsewhere/")
    assert not (project.out / ".incoming").exists()


def test_a_repeat_run_restores_a_deleted_file_and_takes_a_changed_one(project, site):
    site["/"] = links("a.pdf", "b.pdf", "c.pdf")
    site["/a.pdf"] = site["/b.pdf"] = site["/c.pdf"] = PDF
    project.crawl(seeds=site.url())
    stored(project)["a.pdf"].unlink()
    site["/b.pdf"] = PDF + b"new"
    site.hits.clear()
    project.crawl(seeds=site.url())
    assert {hit.path: hit.status for hit in site.hits if hit.path != "/robots.txt"} == {
        "/": 304,
        "/a.pdf": 200,
        "/b.pdf": 200,
        "/c.pdf": 304,
    }
    assert [path.read_bytes() for path in stored(project).values()] == [PDF, PDF + b"new", PDF]


def test_a_url_may_give_a_page_in_one_run_and_a_file_in_the_next(project, site):
    site["/"] = links("/get")
    for answer, changes in (
        (links(), []),
        (PDF, [("removed", "pages"), ("added", "files")]),
        (links(), [("removed", "files"), ("added", "pages")]),
    ):
        site["/get"] = answer
        project.crawl(seeds=site.url())
        assert [(row["change"], row["kind"]) for row in project.rows("changes")] == changes
        assert len(project.rows("files")) == (answer == PDF) == 2 - len(project.rows("pages"))


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        (b'attachment; filename="../../x.doc"', "x.doc"),
        (b"attachment; filename=x.doc; filename*=UTF-8''%E5%A0%B1%E5%91%8A.doc", "報告.doc"),
        ('attachment; filename="关于开展安全检查的通知.doc"'.encode("gbk"), "关于开展安全检查的通知.doc"),
        ('attachment; filename="お知らせの一覧表.doc"'.encode("shift_jis"), "お知らせの一覧表.doc"),
        (b"attachment; filename=%E9%80%9A%E7%9F%A5.doc", "通知.doc"),
        (b'attachment; filename="=?UTF-8?B?6YCa55+lLmRvYw==?="', "通知.doc"),
        (b'attachment; filename="=?GBK?Q?=CD=A8=D6=AA.doc?="', "通知.doc"),
        *((f'attachment; filename="{name}"'.encode(), name) for name in ("résumé.doc", "Отчёт.doc", "תיק.doc")),
    ],
)
def test_the_server_names_a_file(disposition, name):
    identity = identify("http://site.test/dl.php?id=3", "application/octet-stream", disposition, b"\xd0\xcf\x11\xe0")
    assert (identity.name, identity.extension) == (name, ".doc")


@given(st.binary(max_size=400), st.text(max_size=30))
def test_no_name_leads_out_of_the_files_folder(name, media_type):
    disposition = b'attachment; filename="' + name.replace(b"\n", b"").replace(b"\r", b"") + b'"'
    path = identify("http://site.test/x", media_type, disposition, b"\0\1\2").path("http://site.test/x", "ab" * 32)
    kind, _, file = path.split("/")
    assert kind in ("documents", "images") and len(file.encode()) < 255
    assert not file.startswith((".", "-")) and not set(file) & set("\\\0:")


SUBCLASS = """
from scrapy.exceptions import DropItem
from webharvest.pipelines.files import DownloadsPipeline

class Named(DownloadsPipeline):
    def get_media_requests(self, item, info):
        return [request for request in super().get_media_requests(item, info) if "spacer" not in request.url]

    def file_path(self, request, response=None, info=None, *, item=None):
        folder = request.meta["page_url"].rpartition("/")[2]
        return "../out.png" if item.name == "escape.png" else f"{folder}/{item.name}"

    def item_completed(self, results, item, info):
        [(succeeded, result)] = results
        if item.width == 3:
            raise DropItem("too small")
        item.name = f"{succeeded} {result['path']}"
        return item
"""


def test_a_subclass_chooses_the_files_and_their_paths(project, site):
    project.write("mine.py", SUBCLASS)
    images = ["a.png", "other/a.png", "escape.png", "spacer.png", "small.png"]
    site["/news"] = '<a href="big.pdf">x</a>' + "".join(f'<img src="{name}">' for name in images)
    site.answers.update({f"/{name}": png(n) for n, name in enumerate(images)})
    site["/big.pdf"], site["/small.png"] = PDF + bytes(400_000), png(9, width=3)
    settings = {"ITEM_PIPELINES": {"mine.Named": 1010}, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}

    project.crawl(seeds=site.url("/news"), settings=settings)

    assert {row["path"]: row["name"] for row in project.rows("files")} == {
        f"files/news/{name}": f"True files/news/{name}" for name in ("a.png", "big.pdf")
    }
    assert (project.out / "files/news/a.png").read_bytes() == png(0)
    assert (project.out / "files/news/big.pdf").read_bytes() == site.answers["/big.pdf"]
    assert "/spacer.png" not in site.paths() and not (project.out / "out.png").exists()
    reasons = {row["url"]: row["reason"] for row in project.rows("errors")}
    assert "for two different files" in reasons.pop(site.url("/other/a.png"))
    assert "inside FILES_STORE" in reasons.pop(site.url("/escape.png"))
    assert not reasons


def test_a_raw_name_is_read_in_the_encoding_of_the_linking_page(project, site):
    cases = [
        ("shift_jis", "shift_jis", "予算表示"),
        ("gbk", "gbk", "通知"),
        ("big5", "big5", "公告"),
        ("utf-8", "gbk", "报表"),
    ]
    for number, (page, server, name) in enumerate(cases):
        markup = f'<html lang="zh-CN"><meta charset="{page}"><a href="/{number}.pdf">{name}</a>'
        site[f"/{number}"] = Reply(markup.encode(page), headers={"Content-Type": f"text/html; charset={page}"})
        disposition = f'attachment; filename="{name}.pdf"'.encode(server).decode("latin-1")
        site[f"/{number}.pdf"] = Reply(b"%PDF-" + bytes([48 + number]), headers={"Content-Disposition": disposition})
    site["/"] = "".join(f'<a href="/{number}">page</a>' for number in range(len(cases)))
    project.crawl("site", seeds=site.url("/"), files="all")
    assert sorted(project.column("files", "name")) == sorted(f"{name}.pdf" for *_, name in cases)
