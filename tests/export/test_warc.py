"""WARC files: the export, and archives as seeds."""

import gzip
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.project import read_tsv
from tests.support.samples import png
from tests.support.site import Reply, redirect

GIMP = Path("/usr/share/gimp/2.0/help/ja")
TEMPLATE = """
    <page name="list" url="/$"><follow page="item" css="li"><field name="offer" css="i"/></follow></page>
    <page name="item"><images download="true"/>
      <record name="goods" key="name"><field name="name" css="h1"/><field name="price" css="b"/></record>
    </page>"""


def table(out, name, without=()):
    return sorted(tuple(v for n, v in row.items() if n not in without) for row in read_tsv(out / f"{name}.tsv"))


def write_archive(path, pages, *, packed=True):
    """`pages` has a URL, headers and a body for each. Returns the position of each record, and then the size."""
    starts = []
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=packed)
        for url, headers, body in pages:
            starts.append(file.tell())
            http = StatusAndHeaders("200 OK", [("Content-Type", "text/html"), *headers], protocol="HTTP/1.1")
            fields = {"WARC-Date": "2019-05-06T07:08:09Z"}
            writer.write_record(
                writer.create_warc_record(url, "response", BytesIO(body), len(body), "", fields, http_headers=http)
            )
        return [*starts, file.tell()]


def numbered(count):
    text = " ".join(map(str, range(400)))
    return [(f"http://news.test/{n}", [], f"<title>{n}</title>{text}".encode()) for n in range(count)]


def test_the_export_holds_every_version_and_download_and_can_be_harvested_again(shop, project, site):
    shop.template(TEMPLATE)
    site["/"] = '<li><a href="/a">a</a><i>5</i></li><li><a href="/old">b</a><i>6</i></li>'
    site["/old"], site["/a.png"] = redirect("/b"), Reply(png(1))
    site["/b"] = Reply("<h1>茶</h1><b>2</b>".encode("gbk"), headers={"Content-Type": "text/html; charset=gbk"})
    for price in (10, 11):
        site["/a"] = Reply(f'<h1>a</h1><b>{price}</b><img src="/a.png">', headers={"Set-Cookie": "id=1"})
        shop.crawl(format="tsv,warc")

    archive = project.out / "pages.warc.gz"
    check = subprocess.run([sys.executable, "-m", "warcio.cli", "check", archive], capture_output=True, check=False)
    assert (check.returncode, check.stdout) == (0, b"")
    with archive.open("rb") as file:
        responses = [
            (
                r.rec_headers["WARC-Target-URI"].removeprefix(site.origin),
                r.rec_headers["WARC-Date"],
                r.raw_stream.read(),
            )
            for r in ArchiveIterator(file)
            if r.rec_type == "response" and r.rec_headers.protocol == "WARC/1.1"
        ]
    assert sorted(path for path, _, _ in responses) == ["/", "/a", "/a", "/a.png", "/b", "/old"]
    assert [time for path, time, _ in responses if path == "/a"] == ["2026-01-01T01:00:00Z", "2026-01-01T02:00:00Z"]
    assert responses[-1][2] == png(1) and b"id=1" not in gzip.decompress(archive.read_bytes())

    assert shop.crawl(seeds=archive, out="again") == []
    for name in ("goods", "pages", "images", "files", "errors"):
        assert table(project.home / "again", name) == table(project.out, name), name


@pytest.mark.skipif(not (GIMP.is_dir() and shutil.which("wget")), reason="needs Debian's wget and gimp-help-ja")
def test_an_archive_from_wget_gives_the_tables_of_a_crawl(project, site):
    def serve(hit):
        file = GIMP / hit.path.lstrip("/")
        return Reply(file.read_bytes()) if file.is_file() else Reply(status=404)

    site.fallback, seed = serve, site.url("/index.html")
    options = ["--quiet", "--no-proxy", "--recursive", "--level=inf", "--ignore-tags=img,link", "--delete-after"]
    subprocess.run(["wget", *options, "--warc-file=gimp", seed], cwd=project.home, check=False)
    project.crawl(seeds=seed, files="none")
    site.hits.clear()

    project.crawl(seeds="gimp.warc.gz", files="none", out="archive")

    assert site.hits == [] and len(project.rows("pages")) > 600
    for name in ("pages", "links", "images", "errors"):
        assert table(project.home / "archive", name, ["fetched_at"]) == table(project.out, name, ["fetched_at"]), name


@pytest.mark.parametrize("form", ["records", "plain", "whole"])
def test_pages_keep_their_urls_and_dates_and_the_network_is_never_asked(project, site, form):
    body = gzip.compress(f'<title>packed</title><a href="{site.url("/b")}">b</a><img src="/a.png">'.encode())
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    headers = [("Content-Encoding", "gzip"), ("Transfer-Encoding", "chunked")]
    path = project.home / ("a.warc" if form == "plain" else "a.warc.gz")
    write_archive(path, [(f"<{site.url('/a')}>", headers, chunked), *numbered(2)], packed=form == "records")
    if form == "whole":
        path.write_bytes(gzip.compress(path.read_bytes()))

    project.crawl(seeds=path.name)

    pages = {row["url"]: (row["title"], row["fetched_at"]) for row in project.rows("pages")}
    assert len(pages) == 3 and pages[site.url("/a")] == ("packed", "2019-05-06T07:08:09+00:00")
    errors = {row["url"]: row["reason"] for row in project.rows("errors")}
    assert errors == dict.fromkeys([site.url("/b"), site.url("/a.png")], "not in the archive") and site.hits == []


@pytest.mark.parametrize("packed", [True, False])
def test_a_cut_or_damaged_archive_gives_what_is_whole_and_names_the_rest(project, packed):
    path = project.home / ("a.warc.gz" if packed else "a.warc")
    starts = write_archive(path, numbered(7), packed=packed)
    content = bytearray(path.read_bytes())
    content[starts[1] : starts[1] + 20] = bytes(20)
    content[starts[4] - 60 : starts[4] - 40] = b"?" * 20
    path.write_bytes(content[: starts[7] - 100])

    project.crawl(seeds=path.name)

    assert sorted(project.column("pages", "title")) == ["0", "2", "4", "5"]
    reasons = project.column("errors", "reason")
    assert len(reasons) == 3 and all(reason.startswith(path.name) for reason in reasons)
    assert f"bytes {starts[1]:,} to {starts[2]:,} are damaged" in reasons[0]
    assert f"cut short or damaged from byte {starts[6]:,} on" in reasons[2]


def test_a_file_that_is_no_archive_and_a_mix_of_seeds_are_refused(project, site):
    project.write("a.warc.gz", "<html>Not found</html>")
    assert "holds no HTML page" in project.crawl(seeds="a.warc.gz", status=2)
    assert "in a run of its own" in project.crawl(seeds=f"a.warc.gz {site.url()}", status=2)
