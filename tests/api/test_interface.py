"""`webharvest.run`, `open` and `extract`."""

import asyncio
import re
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest
from jupyter_client.manager import run_kernel

import webharvest
from tests.support.project import ENVIRONMENT, QUICK, ROOT
from tests.support.site import Reply

SHOP = """<template><page name="list"><record name="goods" css="li" key="name">
  <field name="name" css="b"/><field name="price" css="i" type="price"/><field name="day" css="u" type="date"/>
</record></page></template>"""
PAGE = "<li><b>梅  干</b><i>¥1,280.50</i><u>2026-03-05</u><li><b>tea</b>"
GOODS = [("梅 干", Decimal("1280.50"), date(2026, 3, 5)), ("tea", None, None)]


@pytest.fixture(autouse=True)
def working_folder(project, monkeypatch):
    monkeypatch.setenv("WEBHARVEST_HOME", str(project.home))
    monkeypatch.syspath_prepend(ROOT / "tests/support/startup")
    project.template("shop", SHOP)


def goods(result):
    return [(row["name"], row["price"], row["day"]) for row in result.rows("goods")]


def test_a_crawl_runs_again_and_inside_an_event_loop_and_its_rows_are_typed(project, site, capsys):
    site["/"] = PAGE
    saved = project.write("saved pages/a.html", "<p>nothing")
    harvest = webharvest.run("shop", [site.url(), saved], out="my out", settings=QUICK)
    assert (harvest.outcome, harvest.ok, goods(harvest)) == ("finished", True, GOODS)
    assert [row["state"] for row in harvest.rows("seeds")] == ["ok", "empty"]
    assert "Finished" in capsys.readouterr().err
    frame = harvest.to_pandas("goods")
    assert (frame["price"].sum(), frame["day"].dt.year.max(), len(harvest.to_pandas("files"))) == (1280.5, 2026, 0)
    assert all(len(harvest.to_pandas(name)) == len(harvest.rows(name)) for name in harvest.tables())

    async def again():
        return webharvest.run("shop", [site.url(), saved], out="my out", settings=QUICK, quiet=True)

    site["/"] = PAGE.replace("1,280", "980")
    assert asyncio.run(again()).summary["changes"]["changed"] == 1
    assert capsys.readouterr().err == ""
    assert goods(webharvest.open("my out"))[0][1] == Decimal("980.50")
    with pytest.raises(webharvest.ArgumentError, match='did you mean "goods"'):
        harvest.rows("good")


def test_a_run_that_cannot_start_raises_and_one_that_fails_says_so(site):
    with pytest.raises(webharvest.ArgumentError, match=r'^unknown argument "dept"; did you mean "depth"'):
        webharvest.run("shop", site.url(), dept=1)
    with pytest.raises(webharvest.HarvestError, match="does not exist"):
        webharvest.open("harvest/shop")
    with pytest.raises(webharvest.ArgumentError, match="cannot import"):
        webharvest.run(
            "shop", site.url(), settings={"ITEM_PIPELINES": {type("Mine", (), {"__module__": "__main__"}): 1}}
        )
    site["/"] = Reply(status=404)
    harvest = webharvest.run("shop", site.url(), settings=QUICK)
    assert (harvest.outcome, harvest.ok, harvest.rows("errors")[0]["reason"]) == ("failed", False, "HTTP 404 Not Found")


@pytest.mark.parametrize("template", ["shop", "templates/shop.xml", SHOP], ids=["name", "path", "text"])
@pytest.mark.parametrize("html", ['<meta charset="gbk">' + PAGE, ('<meta charset="gb18030">' + PAGE).encode("gb18030")])
def test_one_page_is_read_from_text_or_bytes(template, html):
    assert goods(webharvest.extract(template, html, url="https://shop.example/")) == GOODS


def test_a_page_without_records_has_an_empty_table_and_says_why():
    found = webharvest.extract("shop", "<p>Closed")
    assert (found.rows("goods"), found.empty[0]["rule"]) == ([], "goods")


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ('{"id": 1, "cost": 5}', 'the row has no "price", only id, cost'),
        ('{"id": 1, "price": null}', 'the row has no value for "price"'),
    ],
)
def test_a_field_that_no_row_of_json_has_says_why(row, reason):
    record = '<record name="goods" json="[*]"><field name="id"/><field name="price"/></record>'
    found = webharvest.extract(f'<template><page name="list">{record}</page></template>', f"[{row}]")
    assert [(each["rule"], each["reason"]) for each in found.empty] == [("goods.price", reason)]


def test_scrapys_own_runner_can_crawl_twice_in_one_process(project, site):
    site["/"] = PAGE
    script = f"""
import asyncio
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.utils.project import get_project_settings

async def main():
    settings = get_project_settings()
    settings.set("TWISTED_REACTOR_ENABLED", False)
    runner = AsyncCrawlerRunner(settings)
    for _ in range(2):
        await runner.crawl("shop", seeds="{site.url()}", out="out")

asyncio.run(main())"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=ENVIRONMENT | project.env, check=True)
    assert (project.summary()["run"], project.summary()["outcome"]) == (2, "finished")


def test_the_manuals_examples_run_in_a_jupyter_kernel(project):
    project.scrapy("init", ".")
    manual = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    cells = re.findall(r"```python\n(.*?)```\s*```text\n(.*?)```", manual, re.S)
    assert len(cells) == manual.count("```python") > 2
    with run_kernel(cwd=project.home, env=ENVIRONMENT | project.env) as kernel:
        for code, shown in cells:
            messages = []
            reply = kernel.execute_interactive(code, output_hook=messages.append, timeout=120)["content"]
            assert reply["status"] == "ok", reply
            assert "".join(m["content"]["text"] for m in messages if m["content"].get("name") == "stdout") == shown
