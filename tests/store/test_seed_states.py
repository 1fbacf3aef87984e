"""seeds.tsv, through real crawls."""

import pytest

from tests.support.project import read_tsv
from tests.support.site import Reply

TEMPLATE = """<template>
  <page name="list" url="/list/"><follow page="notice" css="li a"/></page>
  <page name="notice"><record name="{}"><field name="title" css="h1"/></record></page>
</template>"""


def fill(site, name, *notices):
    site[f"/list/{name}"] = "".join(f'<li><a href="/n/{notice}">{notice}</a>' for notice in notices) or "<p>None"
    for notice in notices:
        site[f"/n/{notice}"] = f"<h1>Notice {notice}</h1>"


@pytest.mark.parametrize("store", [None, "postgresql"])
def test_each_seed_has_its_state_counts_and_last_success(request, project, site, store):
    project.template("city", TEMPLATE.format("notices"))
    for name, notices in {"ok": "ab", "twin": "ab", "partial": "cde", "empty": "", "shut": "fgh", "gone": "i"}.items():
        fill(site, name, *notices)
    site["/list/blocked"], site["/n/e"] = Reply(status=403), Reply(status=404)
    names = ["ok", "twin", "partial", "empty", "blocked", "typo", "shut", "gone"]
    project.write("sites.csv", "Name,URL\n" + "".join(f"{n},{site.url(f'/list/{n}')}\n" for n in names) + "x,htp:/x\n")
    arguments = {"seeds": "sites.csv", **({"store": request.getfixturevalue(store)} if store else {})}

    def crawl():
        process = project.start(*project.crawl_words("city", settings={"RETRY_TIMES": 0}, **arguments))
        return process.communicate()[0], {row["name"]: row for row in project.rows("seeds")}

    output, first = crawl()
    states = {name: row["state"] for name, row in first.items()}
    expected = {"ok": "ok", "twin": "ok", "partial": "partial", "empty": "empty", "blocked": "blocked"}
    assert states == {"": "failed", **expected, "typo": "failed", "shut": "ok", "gone": "ok"}
    assert [first["partial"][name] for name in ("pages", "records", "files", "errors")] == ["3", "2", "0", "1"]
    assert first["partial"]["reason"] == f"{site.url('/n/e')}: HTTP 404 Not Found"
    assert [name for name, row in first.items() if row["last_success"]] == ["ok", "twin", "partial", "shut", "gone"]
    assert sum(int(row["records"]) for row in first.values()) == len(project.rows("notices"))
    assert project.summary()["seeds"] == {"ok": 4, "partial": 1, "empty": 1, "blocked": 1, "failed": 2}
    report = (project.out / "report.html").read_text()
    assert f"empty: empty {site.url('/list/empty')}" in output
    assert "Seeds that need care" in report and site.url("/list/empty") in report

    site["/list/gone"] = Reply(status=500)
    for notice in "fgh":
        site[f"/n/{notice}"] = Reply(status=403)
    _, second = crawl()
    for name, state in (("gone", "failed"), ("shut", "blocked")):
        assert (second[name]["state"], second[name]["last_success"]) == (state, first[name]["last_success"])


def test_a_run_that_harvests_nothing_has_the_file_too(project, site):
    project.crawl(seeds=site.url("/typo"), status=1)
    assert [(row["state"], row["reason"]) for row in project.rows("seeds")] == [("failed", "HTTP 404 Not Found")]


def test_records_named_seeds_keep_their_file(project, site):
    project.template("garden", TEMPLATE.format("seeds"))
    fill(site, "all", "a")
    project.crawl("garden", seeds=site.url("/list/all"))
    assert project.column("seeds", "title") == ["Notice a"]
    assert [row["state"] for row in read_tsv(project.out / "seeds_.tsv")] == ["ok"]


def test_a_record_can_hold_its_seed_and_follows_a_new_label(project, site):
    fields = '<field name="seed" from="seed"/><field name="agency" from="seed_name"/></record>'
    project.template("city", TEMPLATE.format("notices").replace("</record>", fields))
    fill(site, "all", "a")
    for label in ("市政府", "市人民政府"):
        project.write("sites.txt", f"{label} {site.url('/list/all')}")
        project.crawl("city", seeds="sites.txt")
        assert [(row["seed"], row["agency"]) for row in project.rows("notices")] == [(site.url("/list/all"), label)]
