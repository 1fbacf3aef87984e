"""Alerts from real crawls, to a real SMTP server and to stand-ins for the chat services."""

import email
import email.policy
import json
import socket
import threading

import pytest
from aiosmtpd.controller import Controller

from tests.support.rounds import DAY
from tests.support.site import Reply

GOODS = """<page name="list"><record name="goods" css="li" key="name">
  <field name="name" css="b"/><field name="price" css="i" type="price"/></record></page>"""
HOSTILE = "&lt;!channel&gt; &lt;at user_id=all&gt; @everyone &lt;script&gt;"
CHATS = {
    "dingtalk": ("NotifyDingTalk.notify_url", "dingtalk://abcdef0123456789"),
    "wecombot": ("NotifyWeComBot.notify_url", "wecombot://abcdef0123456789"),
    "feishu": ("NotifyFeishu.notify_url", "feishu://abcdef0123456789"),
    "line": ("NotifyLine.notify_url", "line://abcdef0123456789/U1234567890"),
    "slack": ("NotifySlack.webhook_url", "slack://T1JJ3T3L2/A1BRTD4JD/abcdef0123456789"),
}
ACCEPTED = Reply('{"errcode": 0, "code": 0, "ok": true}', headers={"Content-Type": "application/json"})


def fill(site, **prices):
    site["/"] = "".join(f"<li><b>{name}</b><i>{price}</i>" for name, price in prices.items())


@pytest.fixture
def mails(project):
    received = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(Inbox(), hostname="127.0.0.1", port=port, server_hostname="localhost")
    server.start()
    project.env["WEBHARVEST_ALERTS"] = f"mailto://127.0.0.1:{port}?from=harvest@example.org&to=me@example.org"
    yield received
    server.stop()


@pytest.fixture
def chat(project, make_site):
    """One server that stands in for each service, under a path of the service's name."""
    server = make_site()
    server.fallback = lambda hit: "ok" if hit.path.startswith("/slack") else ACCEPTED
    lines = [
        f"from apprise.plugins import {name}\n{name}.{CHATS[name][0]} = '{server.url(f'/{name}')}'" for name in CHATS
    ]
    project.write("myharvest/__init__.py", "")
    project.write("myharvest/settings.py", "\n".join(lines))
    project.env["WEBHARVEST_CHAT"] = " ".join(address for _, address in CHATS.values())
    return server


def texts(chat, name):
    return [
        json.dumps(json.loads(hit.body), ensure_ascii=False) for hit in chat.hits if hit.path.startswith(f"/{name}")
    ]


@pytest.mark.parametrize("shop", ["sqlite", "postgresql"], indirect=True)
def test_one_digest_a_run_reaches_every_service_once_and_stays_text(project, site, shop, mails, chat):
    rules = '<alert field="price" falls="10%"/><alert words="招标"/>'
    shop.template(GOODS + rules + rules.replace("/>", ' to="${WEBHARVEST_CHAT}"/>'))
    fill(site, tea="12.50", pot="100", cup="5")
    shop.crawl()
    fill(site, tea="9.90", pot="95", cup="5", **{f"招标 {HOSTILE}": "1"})
    shop.crawl()
    shop.crawl()
    (mail,) = mails
    assert mail["Subject"] == "shop: 1 changed, 1 new"
    messages = [mail.get_body(("plain",)).get_content(), *(text for name in CHATS for text in texts(chat, name))]
    assert len(messages) == 1 + len(CHATS)
    for text in messages:
        assert all(part in text for part in ("tea", "price: 12.50 → 9.90", "招标", site.url())), text
        assert not any(part in text for part in ("pot", "<!channel", "<at", "@everyone", "<script", "&lt;!")), text
    assert "abcdef0123456789" not in shop.log
    assert not any(b"abcdef0123456789" in path.read_bytes() for path in project.out.iterdir() if path.is_file())


def test_a_failure_and_a_silence_are_sent_when_they_begin_and_end(site, shop, mails):
    shop.template(GOODS + '<alert on="failure"/><alert silent="7d"/>')
    fill(site, tea=1)
    shop.crawl()
    site["/"] = Reply(status=403)
    for _ in range(2):
        shop.crawl(status=1)
    assert len(mails) == 1 and "(blocked): HTTP 403" in mails[0].get_body(("plain",)).get_content()
    fill(site, tea=1)
    shop.crawl()
    shop.crawl(8 * DAY)
    shop.crawl()
    fill(site, tea=2)
    shop.crawl()
    assert [mail["Subject"].split()[-1].rstrip("s") for mail in mails] == ["problem", "resolved"] * 2
    assert "no new or changed record since 2026-01-01" in mails[2].get_body(("plain",)).get_content()


def test_a_kill_or_an_error_code_loses_no_alert_and_repeats_none(project, site, shop, mails, chat):
    project.env["WEBHARVEST_ALERTS"] += f" {CHATS['wecombot'][1]}"
    shop.template(GOODS + "<alert/>")
    fill(site, tea=1)
    shop.crawl()
    fill(site, tea=1, **{f"关于第{number}号项目的公告": 1 for number in range(60)})
    asked, killed = threading.Event(), threading.Event()
    chat["/wecombot"] = lambda hit: (asked.set(), killed.wait(60), None)[-1]
    process = project.start("crawl", "shop", *shop.words())
    assert asked.wait(60)
    process.kill()
    process.wait()
    killed.set()
    chat["/wecombot"] = Reply('{"errcode": 45009, "errmsg": "busy"}', headers=ACCEPTED.headers)
    shop.crawl()
    assert "did not take an alert" in shop.log
    chat.hits.clear()
    del chat["/wecombot"]
    for _ in range(2):
        assert "No alert is waiting" in project.scrapy("alerts", "shop", *shop.words())
    parts = [json.loads(hit.body)["text"]["content"] for hit in chat.hits]
    assert (len(mails), "".join(parts).count("号项目的公告")) == (1, 60)
    assert len(parts) > 1 and all(len(part.encode()) <= 2048 for part in parts)


def test_the_changes_of_a_run_that_could_not_end_are_sent_once_by_the_next(project, site, shop, mails):
    shop.template(GOODS + "<alert/>")
    fill(site, tea=1)
    shop.crawl()
    fill(site, tea=1, rice=2)
    (project.out / "goods.tsv").unlink()
    (project.out / "goods.tsv").mkdir()
    shop.crawl(status=1)
    (project.out / "goods.tsv").rmdir()
    # With other seeds it is a new run.
    site["/other"] = "<p>Nothing is sold here.</p>"
    shop.template(GOODS + "<alert/>", seeds=("/", "/other"))
    fill(site, tea=1, rice=2, salt=3)
    for _ in range(2):
        shop.crawl()
    (mail,) = mails
    assert all(name in mail.get_body(("plain",)).get_content() for name in ("rice", "salt"))


def test_a_test_message_and_a_missing_address(project, site, shop, mails):
    shop.template(GOODS + "<alert/>")
    assert "Sent to E-Mail" in project.scrapy("alerts", "shop", "--test")
    assert mails[0]["Subject"] == "shop: test"
    for value, message in (("", "set WEBHARVEST_ALERTS"), ("nope://s3cret", "address 1 in WEBHARVEST_ALERTS")):
        project.env["WEBHARVEST_ALERTS"] = value
        assert shop.crawl(status=2) == []
        assert message in shop.log and "s3cret" not in shop.log
