"""What a remote page must not reach, and where credentials must not go."""

import base64
import os
import ssl
import subprocess

import pytest

from tests.support.samples import PDF, links, png
from tests.support.site import Reply, redirect
from webharvest.crawl.logs import redact
from webharvest.download.guard import is_public

SECRET = "tok-9f8e7d6c"


def everything_written(project):
    return b"".join(path.read_bytes() for path in project.out.rglob("*") if path.is_file())


def test_a_remote_page_reaches_no_other_private_address(project, site, make_site):
    inner = make_site()
    inner.fallback = png()
    by_name = inner.url("/name.png").replace("127.0.0.1", "localhost")
    by_number = inner.url("/number.png").replace("127.0.0.1", "2130706433")
    site["/"] = links(inner.url("/page"), inner.url("/a.pdf"), "/go", "/refresh") + "".join(
        f'<img src="{url}">' for url in (by_name, by_number, "/go.png")
    )
    site["/go"], site["/go.png"] = redirect(inner.url("/x")), redirect(inner.url("/y.png"))
    site["/refresh"] = f'<meta http-equiv="refresh" content="0;url={inner.url("/z")}">'
    site["/robots.txt"] = redirect(inner.url("/robots.txt"))

    project.crawl(seeds=site.url(), scope="domain")

    assert inner.hits == []
    reasons = project.column("errors", "reason")
    assert len(reasons) == 7 and all("private address" in reason for reason in reasons)


def test_a_seeds_refresh_opens_no_other_port_but_its_own_server_may_have_another_name(project, site, make_site):
    inner = make_site()
    site["/a/"] = f'<meta http-equiv="refresh" content="0;url={inner.url("/z")}">'
    site["/b/"] = redirect(site.url("/home/").replace("127.0.0.1", "localhost"))
    site["/home/"], site["/home/x"] = links("x"), links()
    project.crawl(seeds=f"{site.url('/a/')} {site.url('/b/')}")
    assert inner.hits == [] and project.column("errors", "url") == [inner.url("/z")]
    assert "/home/x" in site.paths()


def test_a_proxy_is_not_asked_for_private_addresses(project, site, make_site):
    inner = make_site()
    site["http://site.test/"] = f'<img src="{inner.url("/a.png")}">'
    project.template("site", f'<template extends="site"><tuning proxy="{site.origin}"/></template>')
    project.crawl(seeds="http://site.test/")
    assert site.paths() == ["http://site.test/robots.txt", "http://site.test/"]
    assert "private address" in project.column("errors", "reason")[0]


@pytest.mark.parametrize(
    "address",
    ["10.0.0.1", "169.254.0.9", "100.64.0.1", "0.0.0.0", "::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "fd00::1"],
)
def test_private_addresses(address):
    assert not is_public(address)


def test_a_remote_page_reads_no_local_file_even_in_a_seed_folder(project, site):
    secret = project.write("saved/secret.pdf", PDF)
    project.write("saved/a.html", "<title>saved</title>")
    site["/"] = f'<img src="{secret.as_uri()}">' + links(secret.as_uri(), "/go")
    site["/go"] = redirect(secret.as_uri())
    project.crawl(seeds=f"{site.url()} saved")
    assert project.rows("files") == []
    assert set(project.column("errors", "url")) == {secret.as_uri(), site.url("/go")}


def test_credentials_stay_with_their_origin_and_out_of_logs_and_results(project, site, make_site):
    other = make_site()
    site["/"] = links("/go", "/a.pdf") + f'<img src="{other.url("/i.png")}">'
    site["/go"], site["/a.pdf"] = redirect(other.url("/landing")), redirect(other.url("/a.pdf"))
    other["/"], other["/landing"], other["/a.pdf"], other["/i.png"] = links(), links(), PDF, png()
    project.env["WEBHARVEST_TOKEN"] = SECRET
    project.template(
        "mine",
        f"""<template extends="site" hosts="{site.origin[7:]}"><tuning>
          <header name="X-Token">${{WEBHARVEST_TOKEN}}</header><cookie name="key">${{WEBHARVEST_TOKEN}}</cookie>
        </tuning></template>""",
    )
    seed = site.url().replace("//", "//reader:pa%24%24word@")

    output = project.crawl("site", "-LDEBUG", seeds=f"{seed} {other.url()}")

    basic = "Basic " + base64.b64encode(b"reader:pa$$word").decode()
    for hit in site.hits:
        assert (hit.headers["X-Token"], hit.headers["Cookie"], hit.headers["Authorization"]) == (
            SECRET,
            f"key={SECRET}",
            basic,
        )
    assert sorted(other.paths()) == ["/", "/a.pdf", "/i.png", "/landing"]
    assert not any(name in hit.headers for hit in other.hits for name in ("X-Token", "Cookie", "Authorization"))
    written = output.encode() + everything_written(project)
    assert not any(secret.encode() in written for secret in (SECRET, "pa$$word", "pa%24%24word", basic))


def test_a_default_authorization_header_goes_to_the_seeds_alone(project, site, make_site):
    other = make_site("127.0.0.2")
    site["/"], other["/"] = redirect(other.url()), links()
    headers = {"Authorization": SECRET, "Accept-Language": "ja"}
    project.crawl(
        seeds=site.url(), settings={"DEFAULT_REQUEST_HEADERS": headers, "WEBHARVEST_PRIVATE_HOSTS": "127.0.0.2"}
    )
    assert site.hits[-1].headers["Authorization"] == SECRET
    assert (other.hits[-1].headers["Authorization"], other.hits[-1].headers["Accept-Language"]) == (None, "ja")


def test_cookies_are_kept_but_not_for_a_public_suffix(project, site):
    site["http://a.site.co.jp/"] = Reply(links("/b"), headers={"Set-Cookie": "wide=1; Domain=co.jp"})
    site["http://a.site.co.jp/b"] = Reply(links("/c"), headers={"Set-Cookie": "own=1; Domain=site.co.jp"})
    site["http://a.site.co.jp/c"] = links()
    project.template("site", f'<template extends="site"><tuning proxy="{site.origin}"/></template>')
    project.crawl(seeds="http://a.site.co.jp/")
    assert site.hits[-1].headers["Cookie"] == "own=1"


@pytest.fixture
def secure_site(make_site, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def make():
        site = make_site(tls=context)
        site["/"], site.certificate = links(), certificate
        return site

    return make


def test_certificates_are_verified_with_an_exception_for_one_site(project, secure_site):
    excepted, other = secure_site(), secure_site()
    project.template(
        "old", f'<template extends="site" hosts="{excepted.origin[8:]}"><tuning verify="false"/></template>'
    )
    project.crawl(seeds=f"{excepted.url()} {other.url()}")
    assert project.column("pages", "url") == [excepted.url()] and other.hits == []
    assert "bad certificate" in project.column("errors", "reason")[0]
    project.env["SSL_CERT_FILE"] = str(other.certificate)
    project.crawl(seeds=other.url())
    assert project.column("pages", "url") == [other.url()]


def test_a_crawl_listens_on_no_port(project, site):
    def look(hit):
        with open("/proc/net/tcp") as table:
            listening = {f"socket:[{row.split()[9]}]" for row in table if row.split()[3] == "0A"}
        folder = f"/proc/{project.processes[0].pid}/fd"
        own = {os.readlink(f"{folder}/{name}") for name in os.listdir(folder)}
        return links(title=f"{len(own & listening)} of {bool(listening)}")

    site["/"] = look
    project.crawl(seeds=site.url())
    assert project.column("pages", "title") == ["0 of True"]


def test_logs_hide_passwords_and_tokens_in_urls():
    line = "GET https://me:p@ss@site.test/a?id=3&access_token=abc&api_key=def failed"
    assert redact(line) == "GET https://***@site.test/a?id=3&access_token=***&api_key=*** failed"
