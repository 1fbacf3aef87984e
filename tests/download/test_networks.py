"""Many hosts, slow names, unusual headers, and Scrapy's settings."""

import asyncio
import gzip
import resource
import shutil
import threading
import zlib
from contextlib import contextmanager

import brotli
import pytest

from tests.support.samples import links
from tests.support.site import Reply
from webharvest.crawl.checks import UNSUPPORTED

PAGE = links(title="whole").encode()


@contextmanager
def many_hosts(count):
    """The URLs of `count` loopback hosts, which keep their connections open."""

    async def answer(reader, writer):
        try:
            while await reader.readuntil(b"\r\n\r\n"):
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(PAGE) + PAGE
                )
        except (EOFError, OSError):
            writer.close()

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], min(limits[1], 3 * count)), limits[1]))
    loop = asyncio.new_event_loop()
    addresses = [f"127.1.{number // 250}.{number % 250 + 1}" for number in range(count)]
    server = loop.run_until_complete(asyncio.start_server(answer, addresses, 0))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield ["http://{}:{}/".format(*listener.getsockname()) for listener in server.sockets]
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_2000_hosts_are_harvested_with_256_open_files(project):
    with many_hosts(2000) as urls:
        words = project.crawl_words(seeds=project.write("seeds.txt", "\n".join(urls)), settings={"RETRY_TIMES": 0})
        crawl = project.start(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
        output = crawl.communicate(timeout=240)[0]
    assert crawl.returncode == 0, output
    assert (project.rows("errors"), project.summary()["pages"]) == ([], 2000)


SLOW_RESOLVER = """
import socket, threading

real, healthy, all_asked = socket.getaddrinfo, set(), threading.Event()

def getaddrinfo(host, *arguments):
    if host.startswith("dead"):
        # Only ends once every healthy name has been looked up. `dead0` never does.
        (threading.Event() if host.startswith("dead0.") else all_asked).wait()
        raise socket.gaierror(socket.EAI_AGAIN, "no answer")
    healthy.add(host)
    if len(healthy) == 5:
        all_asked.set()
    return real("127.0.0.1", *arguments)

class Install:
    def __init__(self):
        socket.getaddrinfo = getaddrinfo
"""


def test_slow_names_hold_up_only_their_own_hosts(project, site):
    project.write("slow.py", SLOW_RESOLVER)
    site["/"] = links()
    dead, healthy = (
        [site.url().replace("127.0.0.1", f"{name}{n}.test") for n in range(count)]
        for name, count in (("dead", 40), ("well", 5))
    )
    settings = {"EXTENSIONS": {"slow.Install": 0}, "DNS_TIMEOUT": 4, "RETRY_TIMES": 0}
    project.crawl(seeds=" ".join(dead + healthy), settings=settings)
    assert sorted(project.column("pages", "url")) == healthy
    timed_out = [row["reason"] for row in project.rows("errors") if "DNS_TIMEOUT" in row["reason"]]
    assert timed_out == ["cannot find the host dead0.test: no answer in 4 seconds (DNS_TIMEOUT)"]
    assert len(project.rows("errors")) == 40


@pytest.mark.parametrize("render", ["false", "true"])
def test_header_bytes_go_back_unchanged(project, site, render):
    if render == "true" and not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    # http.server reads and writes headers as Latin-1.
    gbk, utf8 = ("通知公告".encode(name).decode("latin-1") for name in ("gbk", "utf-8"))
    site.etags = False
    site["/"] = Reply(links("/next"), headers={"Set-Cookie": f"a={gbk}", "set-cookie": f"b={utf8}"})
    site["/next"] = Reply("<script>fetch('/api')</script>", headers={"ETag": f'"{gbk}"'})
    site["/api"] = "ok"
    page = f'<page name="any" render="{render}"><follow css="a"/></page>'
    project.template("gbk", f'<template><tuning><cookie name="c">1</cookie></tuning>{page}</template>')
    for _ in range(2):
        project.crawl("gbk", seeds=site.url())
    last = site.hits[-1]
    assert set(last.headers["Cookie"].split("; ")) == {f"a={gbk}", f"b={utf8}", "c=1"}
    assert (last.path, last.headers["If-None-Match"]) == (("/api", None) if render == "true" else ("/next", f'"{gbk}"'))


def test_several_codings_and_status_300(project, site):
    site["/identity"] = Reply(gzip.compress(PAGE), headers={"Content-Encoding": "gzip, identity"})
    site["/listed"] = Reply(brotli.compress(zlib.compress(PAGE)), headers={"Content-Encoding": "deflate,BR"})
    site["/lines"] = Reply(
        gzip.compress(gzip.compress(PAGE)), headers={"Content-Encoding": "gzip", "content-encoding": "gzip"}
    )
    site["/choices"], site["/chosen"] = Reply("choose", 300, {"Location": "/chosen"}), PAGE
    site["/cut"] = Reply(gzip.compress(gzip.compress(PAGE)[:-9]), headers={"Content-Encoding": "gzip, gzip"})
    site["/lzw"] = Reply(b"\x1f\x9d", headers={"Content-Encoding": "compress"})
    site["/305"] = Reply(status=305, headers={"Location": "/chosen"})
    project.crawl(seeds=" ".join(site.url(path) for path in site.answers if path != "/chosen"))
    assert project.column("pages", "title") == ["whole"] * 4
    assert {row["url"].removeprefix(site.origin): row["reason"] for row in project.rows("errors")} == {
        "/cut": "the compressed body is cut short",
        "/lzw": 'the content coding "compress" is not supported',
        "/305": "HTTP 305 Use Proxy",
    }


WATCHER = """
class Watcher:
    def process_request(self, request):
        if request.url.endswith("/next"):
            request.meta["bindaddress"] = ("127.0.0.5", 0)

    def process_response(self, request, response):
        print("SEEN", repr(response.ip_address), response.protocol)
        return response
"""


def test_scrapys_settings_and_meta_keys_apply(project, site):
    project.write("mine.py", WATCHER)
    site["/a/b"], site["/a/next"] = links("next"), links(title="x" * 3000)
    settings = {"REFERRER_POLICY": "origin", "DOWNLOAD_BIND_ADDRESS": "127.0.0.4", "DOWNLOAD_WARNSIZE": 2000}
    # A setting that is not supported may be given its default.
    settings |= {"HTTPCACHE_ENABLED": 0, "DEPTH_PRIORITY": 0, "DOWNLOADER_MIDDLEWARES": {"mine.Watcher": 800}}
    output = project.crawl(seeds=site.url("/a/b"), settings=settings)
    assert [hit.handler.client_address[0] for hit in site.hits] == ["127.0.0.4", "127.0.0.4", "127.0.0.5"]
    assert site.hits[-1].headers["Referer"] == site.url("/")
    assert output.count("SEEN IPv4Address('127.0.0.1') HTTP/1.1") == 3
    assert output.count("larger than DOWNLOAD_WARNSIZE") == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HTTPCACHE_ENABLED", 1),
        ("DOWNLOAD_FAIL_ON_DATALOSS", 0),
        ("DUPEFILTER_CLASS", "scrapy.dupefilters.BaseDupeFilter"),
        ("SCHEDULER", "scrapy.core.scheduler.Scheduler"),
        ("REFERRER_POLICY", "nobody"),
        ("DOWNLOAD_TLS_MIN_VERSION", "1.2"),
        ("DOWNLOADER_CLIENT_TLS_CIPHERS", "none"),
        ("CONNECTION_KEEPALIVE_TIMEOUT", "long"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_before_any_request(project, site, name, value):
    assert f"Error: {name}" in project.crawl(seeds=site.url(), settings={name: value}, status=2)
    project.template("own", f'<template><tuning><setting name="{name}">{value}</setting></tuning></template>')
    assert f"Error: {name}" in project.crawl("own", seeds=site.url(), status=2)
    assert site.hits == []


def test_the_manual_lists_every_unsupported_setting(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/networks.md").read_text("utf-8")
    assert [name for names in UNSUPPORTED.values() for name in names if f"`{name}`" not in manual] == []
