"""Proxies, as curl reads them. No traffic may go around one."""

import json
import shutil
import socket
import socketserver
import threading

import pytest

from tests.support.programs import certify, free_port, serving
from tests.support.samples import PDF, links
from tests.support.site import redirect

# The SOCKS server connects from this address, so a site can tell which requests came through it.
EXIT = "127.0.0.7"


@pytest.fixture
def socks():
    port = free_port()
    with serving("microsocks", "-i", "127.0.0.1", "-p", port, "-u", "me", "-P", "p@ss", "-b", EXIT, port=port):
        yield f"me:p%40ss@127.0.0.1:{port}"


def clients(site):
    return {hit.handler.client_address[0] for hit in site.hits}


@pytest.mark.parametrize(("variable", "scheme"), [("all_proxy", "socks5h"), ("ALL_PROXY", "socks5")])
def test_everything_goes_through_a_socks_proxy(project, site, make_site, socks, variable, scheme):
    certificate = certify(project.home / "site.pem")
    secure, hook = make_site(tls=certificate.server_context()), make_site("127.0.0.2")
    site["/"], site["/go"], site["/a.pdf"], secure["/"] = links("/go", "/a.pdf"), redirect("/b"), PDF, links()
    site["/b"], hook["/"] = links(), "thanks"
    project.env |= {variable: f"{scheme}://{socks}", "SSL_CERT_FILE": str(certificate.path)}
    seeds = f"{site.url()} {secure.url()}"
    for title in ("first", "second"):
        site["/b"] = links(title=title)
        output = project.crawl("site", "-LDEBUG", seeds=seeds, settings={"WEBHARVEST_WEBHOOK": hook.url()})
    assert (project.summary()["pages"], project.summary()["files"], project.rows("errors")) == (3, 1, [])
    assert clients(site) == clients(secure) == clients(hook) == {EXIT}
    assert not any("Proxy-Authorization" in hit.headers for hit in site.hits) and "p%40ss" not in output


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_browser_goes_through_a_templates_socks_proxy(project, site, socks):
    tuning = f'<tuning proxy="socks5h://{socks}" wait-for="b"/>'
    project.template("shop", f'<template>{tuning}<page name="any"/></template>')
    site["/"] = '<body><script>fetch("/api").then(r => r.text()).then(text => document.body.innerHTML = text)</script>'
    site["/api"] = "<b>tea</b>"
    project.crawl("shop", seeds=site.url())
    assert (site.paths(), clients(site)) == (["/", "/api"], {EXIT})


def test_a_proxy_that_fails_is_never_bypassed(project, site, make_site, socks):
    site["/"] = links()
    (stopped := make_site()).stop()
    for proxy, reason in [
        (stopped.origin, "cannot connect to the proxy"),
        (stopped.origin.replace("http", "socks5h"), "cannot connect to the proxy"),
        (f"socks5h://{socks.replace('p%40ss', 'wrong')}", "the SOCKS proxy"),
    ]:
        project.env["all_proxy"] = proxy
        assert reason in project.crawl(seeds=site.url(), status=1)
    project.env["all_proxy"] = "http://me:hush@a.test:1 http://b.test:2"
    output = project.crawl(seeds=site.url(), status=2)
    assert "the variable all_proxy is not the address of one proxy" in output and "hush" not in output
    assert site.hits == []


def test_a_proxy_without_a_scheme_is_http_and_no_proxy_is_read_at_each_redirect(project, site, make_site):
    certificate, port = certify(project.home / "site.pem"), free_port()
    secure, direct = make_site(tls=certificate.server_context()), make_site("127.0.0.2")
    direct["/"], secure["/"], secure["/moved"] = redirect(secure.url("/moved")), links(), links()
    config = project.write("tinyproxy.conf", f"Port {port}\nListen 127.0.0.1\nBind {EXIT}\nBasicAuth me word\n")
    address = f"me:word@127.0.0.1:{port}"
    project.env |= {"https_proxy": address, "http_proxy": address, "no_proxy": "a.test, 127.0.0.2/31"}
    project.env["SSL_CERT_FILE"] = str(certificate.path)
    with serving("tinyproxy", "-d", "-c", config, port=port):
        project.crawl(seeds=f"{direct.url()} {secure.url()}")
    assert sorted(secure.paths()) == ["/", "/moved"]
    assert (clients(secure), EXIT in clients(direct)) == ({EXIT}, False)
    assert not any("Proxy-Authorization" in hit.headers for hit in (*secure.hits, *direct.hits))


def test_a_middlewares_own_proxy_comes_first(project, site, make_site):
    unused = make_site()
    project.env["http_proxy"] = unused.origin
    proxy = json.dumps(site.origin.replace("//", "//me:word@"))
    project.write("mine.py", f"class Mine:\n def process_request(self, request):\n  request.meta['proxy'] = {proxy}\n")
    site["http://site.test/"] = links()
    project.crawl(seeds="http://site.test/", settings={"DOWNLOADER_MIDDLEWARES": {"mine.Mine": 350}})
    assert [hit.headers["Proxy-Authorization"] for hit in site.hits] == ["Basic bWU6d29yZA=="] * 2
    assert unused.hits == []


def test_two_addresses_in_a_templates_proxy_are_refused(project):
    project.template("two", '<template><tuning proxy="http://a.test:1 http://b.test:2"/></template>')
    assert "is not the address of one proxy" in project.scrapy("validate", "two", status=1)


def test_a_proxy_may_be_reached_over_tls(project, make_site):
    certificate = certify(project.home / "proxy.pem")
    proxy = make_site(tls=certificate.server_context())
    proxy["http://site.test/"] = links()
    project.env["http_proxy"] = proxy.origin
    assert "bad certificate" in project.crawl(seeds="http://site.test/", status=1)
    project.env["SSL_CERT_FILE"] = str(certificate.path)
    project.crawl(seeds="http://site.test/")
    assert proxy.paths() == ["http://site.test/robots.txt", "http://site.test/"]


class Socks4(socketserver.StreamRequestHandler):
    """Notes where a SOCKS 4 client wants to go, and then answers in the site's place."""

    def handle(self):
        message = self.request.recv(1024)
        self.server.asked_for = message[9:-1].decode() or socket.inet_ntoa(message[4:8])
        self.wfile.write(b"\0\x5a" + bytes(6))
        self.request.recv(4096)
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<title>through</title>")


@pytest.mark.parametrize(("scheme", "asked_for"), [("socks4", "127.0.0.1"), ("socks4a", "localhost")])
def test_the_scheme_says_who_looks_up_the_name(project, site, scheme, asked_for):
    with socketserver.TCPServer(("127.0.0.1", 0), Socks4) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        project.env["all_proxy"] = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
        project.crawl(seeds=site.url().replace("127.0.0.1", "localhost"), settings={"ROBOTSTXT_OBEY": 0})
    assert (proxy.asked_for, project.column("pages", "title"), site.hits) == (asked_for, ["through"], [])
