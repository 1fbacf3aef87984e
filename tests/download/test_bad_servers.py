"""Whatever a server does, the crawl ends, and every URL is in the results or in errors.tsv."""

import gzip
import itertools
import socket
import struct
import time
import zlib
from urllib.parse import parse_qs, urlsplit

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.exceptions import ResponseDataLossError

from tests.support.samples import PDF, links
from tests.support.site import Reply, redirect
from webharvest.download.codings import CODINGS
from webharvest.store.codec import zstd

PAGE = b"<title>whole</title>" + b"<p>text</p>" * 200
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
LENGTH = b"Content-Length: %d\r\n" % len(PAGE)


def raw(*pieces, pause=0.0):
    def answer(hit):
        for piece in pieces:
            hit.handler.wfile.write(piece)
            time.sleep(pause)

    return answer


def reset(hit):
    hit.handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    hit.handler.connection.close()


def coded(body, coding="gzip"):
    return Reply(body, headers={"Content-Encoding": coding})


def test_old_servers_are_read_as_a_browser_reads_them(project, site):
    answers = {
        "/long-header": raw(OK + b"X-Long: " + b"x" * 70_000 + b"\r\n" + LENGTH + b"\r\n" + PAGE),
        "/two-lengths": raw(OK + LENGTH + LENGTH + b"\r\n" + PAGE),
        "/no-colon": raw(OK + b"no colon here\r\nX Y: z\r\n" + LENGTH + b"\r\n" + PAGE),
        "/bare-lf": raw((OK + LENGTH + b"\r\n").replace(b"\r", b"") + PAGE),
        "/folded": raw(OK + b"X-A: a\r\n  b\r\nX-Name: \xd6\xd0\r\n" + LENGTH + b"\r\n" + PAGE),
        "/in-pieces": raw(OK[:9], OK[9:], b"\r", b"\n" + PAGE, pause=0.02),
        "/both": raw(
            OK + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(PAGE), PAGE)
        ),
        "/early-hints": raw(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + LENGTH + b"\r\n" + PAGE),
        "/http-1.0": raw(b"HTTP/1.0 200\r\n\r\n" + PAGE),
        "/gzip": coded(gzip.compress(PAGE[:50]) + gzip.compress(PAGE[50:]) + b"\0\0"),
        "/deflate": coded(zlib.compress(PAGE, wbits=-15), "deflate"),
        "/mislabelled": Reply(PAGE, headers={"Content-Type": "application/octet-stream"}),
        "/brotli": coded(brotli.compress(PAGE), "br"),
        "/zstd": coded(zstd.compress(PAGE[:50]) + zstd.compress(PAGE[50:]), "zstd"),
        "/whole-range": Reply(PAGE, 206, {"Content-Range": f"bytes 0-{len(PAGE) - 1}/{len(PAGE)}"}),
        "/two-types": raw(
            b"HTTP/1.0 200\r\nContent-Type: text/html; charset=utf-16le\r\nContent-Type: text/html\r\n\r\n",
            PAGE.decode().encode("utf-16le"),
        ),
        "/backslashes": redirect("\\a\\b"),
        "/odd-coding": coded(PAGE, "UTF-8"),
    }
    site.answers.update({**answers, "/a/b": PAGE})
    project.crawl(seeds=" ".join(map(site.url, answers)))
    assert project.rows("errors") == []
    assert project.column("pages", "title") == ["whole"] * len(answers)


def test_every_failure_is_accounted_for(project, site):
    failures = {
        "/stall": (lambda hit: time.sleep(3), "timed out"),
        "/drip": (raw(OK + LENGTH + b"\r\n", *[b"x"] * 30, pause=0.1), "timed out"),
        "/reset": (reset, "closed the connection"),
        "/cut": (raw(OK + LENGTH + b"\r\n" + PAGE[:100]), "cut short"),
        "/cut.pdf": (raw(OK + b"Content-Length: 900000\r\n\r\n" + PDF * 500), "cut short"),
        "/cut-gzip": (coded(gzip.compress(PAGE)[:-12]), "cut short"),
        "/cut-brotli": (coded(brotli.compress(PAGE)[:-3], "br"), "cut short"),
        "/part.pdf": (Reply(PDF, 206, {"Content-Range": f"bytes 0-{len(PDF) - 1}/900000"}), "cut short"),
        "/to-nowhere": (redirect("http://[x/"), "which is no URL"),
        "/not-gzip": (coded(PAGE), "damaged"),
        "/not-http": (raw(b"SSH-2.0-x\r\n\r\n"), "not an HTTP response"),
        "/loop": (redirect("/loop2"), "too many redirects"),
        "/to-ftp": (redirect("ftp://127.0.0.1/x"), "not http or https"),
        "/busy": (Reply(status=429, headers={"Retry-After": "0"}), "HTTP 429"),
        "/broken": (Reply(status=500), "HTTP 500"),
        "/forbidden": (Reply(status=403), "HTTP 403"),
        "/huge": (PAGE * 100, "DOWNLOAD_MAXSIZE"),
        "/bomb": (coded(gzip.compress(b" " * 50_000_000)), "DOWNLOAD_MAXSIZE"),
        "/huge.pdf": (PDF * 2000, "WEBHARVEST_FILE_MAXSIZE"),
        "/" + "x" * 40_000: (PAGE, "over the limit of 32,768"),
    }
    site.answers.update({path: answer for path, (answer, _) in failures.items()})
    long = "/?q=" + "%E6%9C%AC" * 1000
    site["/"], site["/loop2"], site[long] = links(*failures, long), redirect("/loop"), PAGE
    limits = {"DOWNLOAD_TIMEOUT": 0.7, "DOWNLOAD_MAXSIZE": 100_000, "WEBHARVEST_FILE_MAXSIZE": 10**6, "RETRY_TIMES": 1}

    project.crawl(seeds=site.url(), settings={**limits, "CONCURRENT_REQUESTS_PER_DOMAIN": 4})

    reasons = {row["url"].removeprefix(site.origin): row["reason"] for row in project.rows("errors")}
    assert reasons.keys() == failures.keys()
    assert {path: reasons[path] for path, (_, part) in failures.items() if part not in reasons[path]} == {}
    assert project.column("pages", "url") == [site.url(), site.url(long)]
    assert [path for path in project.out.glob("files/**/*") if path.is_file()] == []
    assert project.summary()["errors"] == len(failures)


def test_a_slow_but_steady_file_outlasts_the_time_out(project, site):
    site["/a.pdf"] = raw(b"HTTP/1.1 200 OK\r\n\r\n", *[PDF * 4] * 25, pause=0.1)
    project.crawl(seeds=site.url("/a.pdf"), settings={"DOWNLOAD_TIMEOUT": 1.5})
    assert project.column("files", "bytes") == [str(len(PDF) * 100)]


def test_endless_url_spaces_are_cut_off_and_reported(project, site):
    tokens = itertools.count(10**9)

    def answer(hit):
        url = urlsplit(hit.path)
        if url.path == "/calendar":
            year, month = (int(parse_qs(url.query)[name][0]) for name in ("year", "month"))
            months = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
            days = " ".join(map(str, range(1, 29 + month % 4)))
            return f"<h1>{year}年{month}月</h1> {days} " + links(*(f"?year={y}&month={m + 1}" for y, m in months))
        if url.path.startswith("/visit"):
            return f"<p>{url.query}</p> " + links(*(f"/visit{n}?s=z{next(tokens)}" for n in range(3)))
        if url.path.startswith("/shop"):
            return links(*(f"/shop{n}?PHPSESSID={next(tokens)}" for n in range(3)))
        return links("more/", "else/") if url.path.startswith("/deep") else Reply(status=404)

    site.fallback = answer
    site["/"] = links("/calendar?year=2026&month=3", "/visit0", "/shop0", "/deep/")
    project.crawl(seeds=site.url())
    assert len(site.paths()) < 600
    assert sum(path.startswith("/shop") for path in site.paths()) == 3
    assert all(reason.startswith("endless URL space") for reason in project.column("errors", "reason"))
    assert {urlsplit(url).path[:5] for url in project.column("errors", "url")} == {"/cale", "/visi", "/deep"}


def test_a_long_chain_of_real_pages_is_not_cut(project, site):
    for day in range(150):
        site[f"/?date=2026-{day // 25 + 1}-{day % 25 + 1}"] = f"<p>{day * 7 + 100}.5 mm</p>" + links(
            f"/?date=2026-{(day + 1) // 25 + 1}-{(day + 1) % 25 + 1}"
        )
        site[f"/p{day}"] = links(f"/p{day + 1}", title=f"Page {day}")
    project.crawl(seeds=f"{site.url('/?date=2026-1-1')} {site.url('/p0')}")
    assert len(project.rows("pages")) == 300


def test_many_copies_of_a_site_are_not_cut(project, site):
    site["/"] = links(*(f"/a/b/c/d/v{n}/" for n in range(40)))
    for n in range(40):
        site[f"/a/b/c/d/v{n}/"], site[f"/a/b/c/d/v{n}/more/"] = links("more/"), links()
    project.crawl(seeds=site.url())
    assert len(project.rows("pages")) == 81


PACKERS = {
    "gzip": lambda parts: b"".join(map(gzip.compress, parts)),
    "deflate": lambda parts: zlib.compress(b"".join(parts), wbits=-15),
    "br": lambda parts: brotli.compress(b"".join(parts), quality=1),
    "zstd": lambda parts: b"".join(map(zstd.compress, parts)),
}


def decoded(coding, data, size):
    decoder, starts = CODINGS[coding](), range(0, len(data), size)
    return [piece for start in starts for piece in decoder.pieces(data[start : start + size], start == starts[-1])]


@pytest.mark.parametrize("coding", PACKERS)
@given(st.lists(st.binary(min_size=1, max_size=3000), min_size=1, max_size=3), st.integers(1, 50))
def test_a_coding_is_undone_however_it_is_split_and_a_cut_is_noticed(coding, parts, size):
    data = PACKERS[coding](parts)
    assert b"".join(decoded(coding, data, size)) == b"".join(parts)
    with pytest.raises(ResponseDataLossError):
        decoded(coding, data[:-1], size)


@pytest.mark.parametrize("coding", PACKERS)
def test_a_small_body_swells_only_piece_by_piece(coding):
    sizes = list(map(len, decoded(coding, PACKERS[coding]([bytes(2**25)]), 2**20)))
    assert sum(sizes) == 2**25 and max(sizes) <= 2**22
