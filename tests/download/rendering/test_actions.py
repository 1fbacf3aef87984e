"""Scrolling, "load more", clicks and typing, in a real Chromium."""

import json
import shutil

import pytest

from tests.support.list_sites import Notice, System, framed
from tests.support.site import Reply

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")

NAMES = [f"Item {number}" for number in range(50)]
START = """<!doctype html><title>Shop</title><style>li { height: 100px } ul { margin: 0 }</style><script>
let from = 0, busy = false;
const row = name => `<li><a href="/item/${name.slice(5)}">${name}</a></li>`;
async function more(replace) {
  if (busy || from >= 50) return;
  busy = true;
  const names = await (await fetch(`/api?from=${from}`)).json(), list = document.querySelector("ul");
  if (replace) list.innerHTML = "";
  list.insertAdjacentHTML("beforeend", names.map(row).join(""));
  from += 10, busy = false;
  if (from >= 50) document.querySelector("button")?.remove();
}</script>"""
BUTTON = '<ul></ul><button onclick="more()">More</button><script>more()</script>'
ENDLESS = """<ul></ul><script>more();
onscroll = () => scrollY + innerHeight > document.body.offsetHeight - 50 && more()</script>"""
# Eight elements are filled again and again with the rows in view. The page removes any others at once.
RECYCLED = """<div id="box" style="height: 600px; overflow: auto"><div style="height: 5000px"><ul></ul></div></div>
<script>const list = document.querySelector("ul");
list.innerHTML = "<li></li>".repeat(8);
const trim = () => { while (list.children.length > 8) list.firstChild.remove(); };
new MutationObserver(trim).observe(list, {childList: true});
(box.onscroll = () => {
  const first = Math.min(Math.floor(box.scrollTop / 100), 42);
  list.style.paddingTop = `${first * 100}px`;
  [...list.children].forEach((item, index) => { item.textContent = `Item ${first + index}`; });
})()</script>"""
PAGES = {
    "button": (BUTTON, '<load-more css="button"/>'),
    "endless": (ENDLESS, "<scroll/>"),
    "recycled": (RECYCLED, "<scroll/>"),
    "replaced": (BUTTON.replace('"more()"', '"more(true)"'), '<load-more css="button" rows="li"/>'),
}


def harvest(project, site, pages, **options):
    for start in range(0, 50, 10):
        site[f"/api?from={start}"] = Reply(json.dumps(NAMES[start : start + 10]))
    rules = ""
    for name, (body, actions) in pages.items():
        site[f"/{name}"] = START + body
        record = f'<record name="{name}" css="li"><field name="name"/></record>'
        rules += f'<page name="{name}" url="/{name}$">{actions}{record}</page>'
    project.template("shop", f"<template>{rules}</template>")
    project.crawl("shop", seeds=" ".join(site.url(f"/{name}") for name in pages), **options)


def test_all_rows_are_loaded_and_those_that_the_page_removes_are_kept(project, site):
    harvest(project, site, PAGES)
    assert {name: project.column(name, "name") for name in PAGES} == dict.fromkeys(PAGES, NAMES)
    assert project.rows("errors") == []


def test_the_limit_is_reported_only_if_rows_were_still_coming(project, site):
    pages = {
        "cut": (BUTTON, '<load-more css="button" max="2"/>'),
        "whole": (BUTTON, '<load-more css="button" max="4"/>'),
    }
    harvest(project, site, pages)
    assert (project.column("cut", "name"), project.column("whole", "name")) == (NAMES[:30], NAMES)
    [error] = project.rows("errors")
    assert error["url"] == site.url("/cut")
    assert "limit of 2" in error["reason"]


def test_a_page_is_read_after_its_clicks_and_typing(project, site):
    site["/found?q=%E9%80%9A%E7%9F%A5&year=b"] = "<li>Found</li>"
    form = """<a onclick="f.hidden = false">Search</a><form id="f" hidden action="/found"><input name="q" value="old">
        <select name="year"><option value="a">2025<option value="b">2026</select></form>"""
    typing = '<click css=".cookies" optional="true"/><click css="a"/><type css="select" text="2026"/>'
    pages = {
        "search": (form, f'{typing}<type css="input" text="通知" enter="true"/>'),
        "tab": (BUTTON, '<click css="button:contains(More)"/>'),
    }
    harvest(project, site, pages)
    assert (project.column("search", "name"), project.column("tab", "name")) == (["Found"], NAMES[:20])


def test_a_wrong_selector_is_reported(project, site):
    pages = {"wrong": (BUTTON, '<load-more css="#absent"/>'), "lost": (BUTTON, '<click css="#absent"/>')}
    harvest(project, site, pages, settings={"DOWNLOAD_TIMEOUT": 5})
    assert project.column("wrong", "name") == NAMES[:10]
    assert ["#absent" in row["reason"] for row in project.rows("errors")] == [True, True]


def test_one_line_gives_the_lists_template_a_pager_that_only_a_browser_can_turn(project, site):
    system, notices = System(site), [Notice(number) for number in range(12, 0, -1)]
    for notice in notices:
        system.add_notice(notice)
    pages = ["".join(map(system.row, notices[start : start + 4])) for start in (0, 4, 8)]
    script = f"""const pages = {json.dumps(pages)}; let at = 0;
        function turn() {{ rows.innerHTML = pages[at++]; onward.disabled = at == 3 }} turn(); onward.onclick = turn"""
    site["/"] = framed("通知", f'<ul id="rows"></ul><button id="onward">下一页</button><script>{script}</script>')
    page = '<page name="list"><load-more css="#onward"/></page>'
    project.template("city", f'<template extends="lists" hosts="{site.origin[7:]}">{page}</template>')
    project.crawl("lists", seeds=site.url())
    assert sorted(project.column("articles", "title")) == sorted(notice.title for notice in notices)
    assert project.rows("errors") == []
