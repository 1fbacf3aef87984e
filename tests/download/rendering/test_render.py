"""Pages that scripts build, in a real Chromium."""

import asyncio
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from itertools import pairwise
from pathlib import Path

import pytest
from aiohttp import web
from scrapy.settings import Settings

from tests.support.site import Reply, redirect
from webharvest.crawl.fetch import fetch
from webharvest.errors import HarvestError
from webharvest.template.library import Library

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")

ADD = """const add = name => document.querySelector("ul").insertAdjacentHTML("beforeend", `<li>${name}</li>`);
const load = (url, options) => fetch(url, options).then(r => r.json()).then(names => names.forEach(add));"""


def page(script, more=""):
    return f"<!doctype html><title>Shop</title><ul></ul>{more}<script>{ADD}{script}</script>"


def names(*values, **headers):
    return Reply(json.dumps(values), headers={"Content-Type": "application/json", **headers})


def shop(project, tuning='<tuning render="true"/>', rules=""):
    record = '<record name="goods" css="li"><field name="name" xpath="."/></record>'
    project.template("shop", f'<template>{tuning}<page name="any"><links/>{rules}{record}</page></template>')


def goods(project):
    return project.column("goods", "name")


def errors(project):
    return {row["url"]: row["reason"] for row in project.rows("errors")}


def descendants(pid):
    children = [int(c) for file in Path(f"/proc/{pid}/task").glob("*/children") for c in file.read_text().split()]
    return children + [further for child in children for further in descendants(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_rows_built_by_script_are_harvested_and_follow_their_data(project, site):
    shop(project)
    site["/"] = page('load("/api").then(() => setTimeout(add, 900, "late"))', "<noscript><li>enable</li></noscript>")
    site["/api"] = names("茶", "米")
    project.crawl("shop", seeds=site.url())
    assert goods(project) == ["茶", "米", "late"]
    assert site.paths() == ["/", "/api"]

    site["/api"] = names("酒")
    project.crawl("shop", seeds=site.url())
    assert goods(project) == ["酒", "late"]

    site["/api"] = Reply(status=503)
    project.crawl("shop", seeds=site.url(), settings={"RETRY_TIMES": 1}, status=1)
    assert site.paths()[4:] == ["/", "/api"] * 2
    assert "酒" in goods(project)


def test_only_the_pages_that_ask_are_rendered_and_they_share_scripts(project, site):
    project.template(
        "shop",
        """<template><page name="list"><follow page="item" css="a"/><record name="lists" css="li">
        <field name="name" xpath="."/></record></page>
        <page name="item" wait-for="li:contains('item')"><continue css="a"/>
        <record name="goods"><field name="name" css="li" many="true"/></record></page></template>""",
    )
    site["/"] = page('add("unseen")', '<a href="/1">1</a>')
    site["/1"] = page("", '<script src="/app.js" defer></script><img src="/a.png"><a href="/2">next</a>')
    site["/2"] = page("", '<script src="/app.js" defer></script>')
    site["/app.js"] = 'add("item" + location.pathname)'
    project.crawl("shop", seeds=site.url())
    assert project.rows("lists") == []
    assert json.loads(goods(project)[0]) == ["item/1", "item/2"]
    assert site.paths() == ["/", "/1", "/app.js", "/2"]


def test_each_page_that_cannot_be_rendered_is_a_row_in_errors(project, site):
    shop(project, '<tuning wait-for="li" timeout="4" concurrency="8"/>')
    stop = threading.Event()
    site["/never"] = page("")
    site["/busy"] = page("while (true) {}")
    site["/huge"] = page('add("x".repeat(200000))')
    site["/polls"] = page('add("tea"); fetch("/long"); setInterval(() => document.title = Date.now(), 50)')
    site["/long"] = lambda hit: stop.wait(60) and None
    seeds = " ".join(map(site.url, ["/never", "/busy", "/huge", "/polls", "/gone"]))
    project.crawl("shop", seeds=seeds, settings={"DOWNLOAD_MAXSIZE": 100_000})
    stop.set()
    assert goods(project) == ["tea"]
    assert errors(project) == {
        site.url("/never"): '"li" did not appear in 4 seconds; check wait-for',
        site.url("/busy"): "a script has kept the page busy for over 4 seconds",
        site.url("/huge"): "larger than the limit of 100,000 bytes (DOWNLOAD_MAXSIZE)",
        site.url("/gone"): "HTTP 404 Not Found",
    }


def test_a_failure_beside_the_awaited_rows_is_noted_and_other_ports_get_no_template_cookie(project, site, make_site):
    neighbour = make_site()
    shop(project, '<tuning wait-for="li"><cookie name="key">s3cret</cookie></tuning>')
    site["/"] = page(f'add("tea"); load("/more"); load("{neighbour.url("/api")}", {{credentials: "include"}})')
    site["/more"] = Reply(status=500)
    project.crawl("shop", seeds=site.url(), settings={"WEBHARVEST_PRIVATE_HOSTS": "127.0.0.1"})
    assert goods(project) == ["tea"]
    assert errors(project) == {site.url("/more"): "not loaded by the browser: HTTP 500"}
    assert [hit.headers["Cookie"] for hit in neighbour.hits if hit.path == "/api"] == [None]


def test_redirects_by_server_and_by_script_and_changed_addresses(project, site):
    shop(project)
    site["/old"] = redirect("/hop")
    site["/hop"] = page('location.replace("/new")')
    site["/new"] = page('load("/moved"); history.pushState(0, "", "/deep/er")', '<a href="x.html">x</a>')
    site["/moved"] = redirect("/api")
    site["/api"] = names("tea")
    project.crawl("shop", seeds=site.url("/old"))
    assert project.rows("goods") == [{"page_url": site.url("/new"), "name": "tea"}]
    assert project.column("links", "url") == [site.url("/deep/x.html")]


def test_a_legacy_page_keeps_its_text_and_the_encoding_of_its_queries(project, site):
    shop(project)
    script = """add("日本語の商品の一覧です"); add("\\u{20BB7}野家"); add('<a href="/本?q=本#本">検索</a>')"""
    site["/"] = page(script).encode("shift_jis")
    project.crawl("shop", seeds=site.url())
    assert goods(project) == ["日本語の商品の一覧です", "𠮷野家", "検索"]
    assert project.column("links", "url") == [site.url("/%E6%9C%AC?q=%96%7B#%E6%9C%AC")]


def test_robots_and_the_delay_hold_for_what_scripts_ask(project, site):
    shop(project)
    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    site["/"] = page('["/a", "/b", "/c", "/private"].forEach(url => load(url))')
    site.fallback = lambda hit: names(hit.path)
    project.crawl("shop", seeds=site.url(), settings={"DOWNLOAD_DELAY": 0.5})
    assert sorted(goods(project)) == ["/a", "/b", "/c"]
    assert errors(project) == {site.url("/private"): "not loaded by the browser: forbidden by robots.txt"}
    assert min(later.time - earlier.time for earlier, later in pairwise(site.hits)) > 0.3


def test_nothing_that_the_browser_loads_reaches_another_private_address(project, site):
    shop(project)
    secret = project.write("secret.js", 'add("secret")')
    with socket.create_server(("127.0.0.1", 0)) as inner, socket.socket(type=socket.SOCK_DGRAM) as inner_udp:
        inner_udp.bind(("127.0.0.1", 0))
        there = f"127.0.0.1:{inner.getsockname()[1]}"
        site["/bounce"] = redirect(f"http://{there}/redirected")
        site["/worker.js"] = f'fetch("http://{there}/worker"); new WebSocket("ws://{there}/worker-socket")'
        site["/away"] = page(f'location = "http://{there}/navigated"')
        site["/"] = page(
            f"""add("tea"); fetch("http://{there}/fetch"); fetch("https://{there}/tls"); fetch("/bounce");
            new WebSocket("ws://{there}/socket"); new Worker("/worker.js"); new SharedWorker("/worker.js");
            navigator.serviceWorker.register("/worker.js"); navigator.sendBeacon("http://{there}/beacon", "x");
            open("http://{there}/popup");
            const peer = new RTCPeerConnection({{iceServers: [
                {{urls: "stun:127.0.0.1:{inner_udp.getsockname()[1]}"}},
                {{urls: "turn:{there}?transport=tcp", username: "a", credential: "b"}}]}});
            peer.createDataChannel("x"); peer.setLocalDescription(); setTimeout(() => 0, 1000)""",
            f"""<iframe src="http://{there}/frame"></iframe><img src="http://{there}/image">
            <link rel="preconnect" href="http://{there}"><script src="{secret.as_uri()}" defer></script>""",
        )
        project.crawl("shop", seeds=f"{site.url()} {site.url('/away')}")
        for listener, take in ((inner, inner.accept), (inner_udp, lambda: inner_udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()
    assert goods(project) == ["tea"]
    refused = {url for url, reason in errors(project).items() if "is a private address" in reason}
    assert {f"http://{there}/{path}" for path in ("fetch", "redirected", "frame", "socket", "worker")} <= refused
    assert site.url("/away") in refused


def test_login_and_headers_go_to_the_site_alone_and_origins_stay_apart(project, site, make_site):
    other = make_site("127.0.0.2")
    shop(
        project,
        f"""<tuning render="true"><header name="X-Token">t0ken</header><cookie name="lang">ja</cookie></tuning>
        <login url="{site.url("/login")}"><param name="user">me</param></login>""",
        '<follow css="a"/>',
    )
    site["/login"] = '<form action="/enter" method="post"><input name="user"></form>'
    site["/enter"] = Reply("welcome", headers={"Set-Cookie": "session=one; HttpOnly"})
    site["/"] = page(
        f"""add(document.cookie); load("/api", {{method: "POST", body: "q"}}).then(() => load("/out"))
        .then(() => load("{other.url("/closed")}")).catch(() => add("blocked"))""",
        '<a href="/next">next</a>',
    )
    site["/api"] = names("tea", **{"Set-Cookie": "session=two; HttpOnly"})
    site["/out"] = redirect(other.url("/open"))
    site["/next"] = "<p>end"
    other["/open"] = names("rice", **{"Access-Control-Allow-Origin": "*"})
    other["/closed"] = names("private")
    project.crawl("shop", seeds=site.url(), settings={"WEBHARVEST_PRIVATE_HOSTS": "127.0.0.2"})
    assert goods(project) == ["lang=ja", "tea", "rice", "blocked"]
    hits = {hit.path: hit for hit in site.hits}
    assert (hits["/api"].body, hits["/api"].headers["X-Token"]) == (b"q", "t0ken")
    assert set(hits["/api"].headers["Cookie"].split("; ")) == {"session=one", "lang=ja"}
    assert set(hits["/next"].headers["Cookie"].split("; ")) == {"session=two", "lang=ja"}
    assert not any(name in hit.headers for hit in other.hits for name in ("X-Token", "Cookie", "Proxy-Authorization"))


def test_the_templates_proxy_carries_what_scripts_ask(project, site):
    shop(project, f'<tuning render="true" proxy="{site.origin.replace("//", "//me:pass@")}"/>')
    site["http://127.0.0.9:81/"] = page('load("/a%2Fb?c=%2F")')
    site["http://127.0.0.9:81/a%2Fb?c=%2F"] = names("tea")
    project.crawl("shop", seeds="http://127.0.0.9:81/")
    assert goods(project) == ["tea"]
    assert {hit.headers["Proxy-Authorization"] for hit in site.hits} == {"Basic bWU6cGFzcw=="}


def test_certificates_are_checked_for_what_scripts_ask(project, make_site):
    def secure_site(name):
        pem = project.home / name
        request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-keyout", f"{pem}.key", "-out", pem], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem, f"{pem}.key")
        return make_site(tls=context)

    shop(project)
    site, forged = secure_site("known"), secure_site("forged")
    project.env["SSL_CERT_FILE"] = str(project.home / "known")
    site["/"] = page(f'load("/api"); load("{forged.url("/api")}")')
    site["/api"] = names("tea")
    project.crawl("shop", seeds=site.url(), settings={"WEBHARVEST_PRIVATE_HOSTS": "127.0.0.1"})
    assert goods(project) == ["tea"]
    assert "bad certificate" in errors(project)[forged.url("/api")]
    assert forged.hits == []


@pytest.fixture
def socket_site():
    async def answer(request):
        if request.path != "/live":
            script = """const live = new WebSocket(`ws://${location.host}/live`, "shop");
            live.onopen = () => live.send("tea"); live.onmessage = message => add(message.data)"""
            return web.Response(text=page(script), content_type="text/html")
        live = web.WebSocketResponse(protocols=["shop"])
        await live.prepare(request)
        async for message in live:
            await live.send_str(f"{message.data} for {request.headers['X-Token']}")
        return live

    async def serve():
        return await loop.create_server(web.Server(answer), "127.0.0.1", 0)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(serve())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    server.close()
    loop.close()


def test_rows_may_come_through_a_websocket(project, socket_site):
    shop(project, '<tuning wait-for="li" timeout="20"><header name="X-Token">t0ken</header></tuning>')
    project.crawl("shop", seeds=socket_site)
    assert goods(project) == ["tea for t0ken"]


def test_a_saved_page_runs_the_scripts_of_its_folder_and_reads_no_file(project):
    shop(project)
    project.write("outside.js", 'add("outside")')
    project.write("saved/data.json", '["read"]')
    project.write("saved/app.js", """add(`<a href="${new URL("b.html", location)}">inside</a>`)""")
    scripts = '<script src="app.js" defer></script><script src="../outside.js" defer></script>'
    saved = project.write("saved/a.html", page('load("data.json")', scripts))
    project.crawl("shop", seeds=saved)
    assert goods(project) == ["inside"]
    assert project.column("links", "url") == [saved.with_name("b.html").as_uri()]


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="reads Linux's /proc")
def test_a_browser_that_dies_is_replaced_and_a_killed_crawl_leaves_none(project, site):
    shop(project, '<tuning wait-for="li"/>')
    site["/"] = page('fetch("/started")')
    crawl = project.start(*project.crawl_words("shop", seeds=site.url()))
    until(lambda: "/started" in site.paths())
    # Idle workers are children too, but have none of their own.
    driver = next(filter(descendants, descendants(crawl.pid)))
    os.kill(descendants(driver)[0], 9)
    until(lambda: site.paths().count("/started") == 2)
    browser = descendants(crawl.pid)
    assert len(browser) > 2
    crawl.kill()
    until(lambda: not any(map(is_running, browser)))


def test_a_missing_chromium_is_one_line_before_any_request(project, site):
    shop(project)
    project.env["PATH"] = str(project.home)
    output = project.crawl("shop", seeds=site.url(), status=1)
    assert output.startswith("Error: shop.xml: rendering needs Chromium; run apt install chromium")
    assert (output.count("\n"), site.hits) == (1, [])


def test_a_browser_that_does_not_start_stops_the_run(project, site):
    shop(project)
    site["/"] = page("")
    output = project.crawl("shop", seeds=site.url(), settings={"WEBHARVEST_CHROMIUM": "false"}, status=1)
    assert "false does not start" in output


def test_other_crawls_never_import_playwright(project, site):
    site["/"] = page("")
    project.fresh_processes = True
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    output = project.crawl(seeds=site.url())
    assert "webharvest.download.rendering.setup" in output
    assert "playwright" not in output


def test_single_pages_are_rendered_again_and_again(tmp_path, site):
    settings = Settings({"WEBHARVEST_HOME": str(tmp_path), "DOWNLOAD_DELAY": 0})
    settings.setmodule("webharvest.settings", priority="default")
    template = Library(tmp_path).parse('<template><tuning wait-for="li" timeout="3"/><page name="any"/></template>')
    site["/"] = page('load("/api")')
    site["/api"] = names("tea")
    assert "<li>tea</li>" in fetch([site.url()], template, settings)[0].source
    site["/api"] = names()
    with pytest.raises(HarvestError, match='"li" did not appear'):
        fetch([site.url()], template, settings)


def test_the_sandbox_is_only_left_by_choice(project, site):
    shop(project)
    site["/"] = page("")
    del project.env["WEBHARVEST_CHROMIUM_SANDBOX"]
    browser = project.write("chromium", '#!/bin/sh\necho "$@" >> "$0.log"\necho "No usable sandbox!" >&2\nexit 1\n')
    browser.chmod(0o755)
    settings = {"WEBHARVEST_CHROMIUM": browser}
    # An extension is built before the middleware that looks for the browser.
    for user, cause in ((0, "cannot run as root"), (1000, "its sandbox cannot run here")):
        project.write(f"user{user}.py", f"import os\nos.geteuid = lambda: {user}\nclass Install: pass\n")
        settings["EXTENSIONS"] = {f"user{user}.Install": 0}
        output = project.crawl("shop", seeds=site.url(), settings=settings, status=1)
        assert cause in output and "WEBHARVEST_CHROMIUM_SANDBOX=0" in output
        assert bool(site.hits) == bool(user)
    assert "--no-sandbox" not in (project.home / "chromium.log").read_text()
