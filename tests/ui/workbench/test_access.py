"""Who is answered, and what a page can make the workbench fetch."""

import socket
from urllib.parse import quote

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import png
from webharvest.extraction.page.document import Document
from webharvest.ui.workbench.outline import Outline
from webharvest.ui.workbench.sanitize import sanitize_html


def asset(client, url):
    return client.request(f"/pages/{client.page['key']}/asset?url={quote(url, safe='')}")


def test_only_the_token_from_this_origin_is_answered(client):
    token, own = client.access.token, f"http://127.0.0.1:{client.access.port}"

    def status(**headers):
        return client.request("/api/start", "{}", **{"Authorization": f"Bearer {token}", **headers}).status

    assert status() == status(Origin=own) == client.request(f"/?token={token}").status == 200
    assert {status(Authorization=wrong) for wrong in ("", f"Bearer {token[:-1]}", "Bearer é")} == {403}
    assert {status(Origin=other) for other in ("null", "http://127.0.0.1:1", "https://shop.example")} == {403}
    assert {status(Host=host) for host in (f"shop.example:{client.access.port}", "127.0.0.1")} == {403}
    assert {client.request(path).status for path in ("/", "/?token=", "/?ticket=", "/?token=%E6%9C%AC")} == {403}
    assert {client.request(path).status for path in ("/static/../api/start", "/static/..%2Fapi.py")} == {404}


def test_the_ticket_that_starts_a_browser_works_once(client):
    path = f"/?ticket={client.access.ticket}"
    assert client.request(path).headers["Location"] == client.url
    assert client.request(path).status == 403


@pytest.mark.parametrize("body", ["", "[]", '{"text": 1}', '{"other": "x"}', '{"what": 1}', '{"key": "gone"}'])
def test_a_call_that_makes_no_sense_is_refused(client, body):
    assert client.request(f"/api/edit?token={client.access.token}", body).status in (400, 422)


def test_a_port_that_is_taken_gets_one_line(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        output = project.scrapy("workbench", "--no-browser", "--port", taken.getsockname()[1], status=2)
    assert output.startswith("Error: cannot listen on port")


def test_a_web_page_gets_no_local_file_and_no_asset_becomes_a_document(client, site, project):
    site["/"], site["/a.html"] = "<p>text", "<script>alert(1)</script>"
    client.open(site.url("/"))
    assert asset(client, project.write("secret.png", png()).as_uri()).status == 422
    headers = asset(client, site.url("/a.html")).headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Security-Policy"].startswith("sandbox;")
    assert client.request("/pages/guess/").status == 422


def test_a_saved_page_gets_the_files_of_its_folder_and_no_others(client, project):
    inside, outside = project.write("saved/a.png", png()), project.write("b.png", png())
    inside.with_name("link.png").symlink_to(outside)
    client.open(project.write("saved/p.html", "<img src=a.png>"))
    assert asset(client, inside.as_uri()).body == png()
    assert asset(client, outside.as_uri()).status == asset(client, inside.with_name("link.png").as_uri()).status == 422


def test_a_sample_asks_nothing_of_its_site_until_the_user_does(start, site, project):
    site["/a.png"] = png()
    project.write("templates/samples/1.html", "<img src=a.png>")
    text = f'<template><seed>{site.url()}</seed><example url="{site.url()}" file="samples/1.html"/></template>'
    project.template("shop", text)
    client = start("shop")
    address = client.call("start")["address"]
    assert client.open(address)["page"]["offline"]
    assert (asset(client, site.url("/a.png")).status, site.hits) == (422, [])
    client.open(address, online=True)
    assert asset(client, site.url("/a.png")).body == png()


def test_page_and_assets_are_fetched_with_the_templates_tuning(client, site):
    site["/"], site["/s.css"] = "<p>text", '@charset "gbk"; p { font-family: 宋体 }'.encode("gbk")
    client.open(site.url("/"), '<template><tuning><header name="X-Key">open</header></tuning></template>')
    assert "宋体" in asset(client, site.url("/s.css")).body.decode()
    assert {hit.headers["X-Key"] for hit in site.hits} == {"open"}


PIECES = [
    *(f"<{end}{tag}>" for tag in ("svg", "math", "mtext", "mglyph", "table", "form", "select") for end in ("", "/")),
    *(f"<{end}{tag}>" for tag in ("style", "noscript", "xmp", "textarea", "title", "iframe") for end in ("", "/")),
    *("<plaintext>", "<template>", "<frameset>", "<!--", "-->", "<![CDATA[", '"', ">", "&lt;script>", "<script>"),
    *(f"<{tag} src=//x.test href=//x.test onerror=x>" for tag in ("img", "base", "embed", "frame", "iframe", "a")),
    *("<meta http-equiv=refresh>", "<link rel=preconnect>", '<a title="'),
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_the_copy_of_any_markup_has_nothing_active_when_parsed_again(pieces):
    document = Document("http://shop.test/", "".join(pieces).encode(), "text/html")
    copy = turbohtml.parse(sanitize_html(document, Outline(document).numbers, "/assets/"))
    assert not copy.select("script, meta, base, link, embed, frame, iframe[src], [onerror]")
    addresses = [each.attr("src") or each.attr("href") for each in copy.select("[src], [href]")]
    assert all(address.startswith(("/assets/", "#", "data:")) for address in addresses)
