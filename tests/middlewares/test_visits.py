"""Every item takes one path, with the pipelines and signals that a Scrapy user expects."""

import json

from tests.support.samples import links

TEMPLATE = """<template><page name="list"><follow/>
  <record name="rows" css="li" key="name"><field name="name"/></record>
</page></template>"""

COMPONENTS = """
import asyncio, json, os
from collections import Counter
from scrapy import signals
from scrapy.exceptions import DropItem
from twisted.internet.defer import succeed

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.crawler, self.seen = crawler, Counter()
        crawler.signals.connect(self.opened, signals.spider_opened)
        crawler.signals.connect(self.closed, signals.spider_closed)
        return self

    def opened(self):
        for name in ("item_scraped", "item_dropped", "item_error", "request_scheduled", "response_received"):
            self.crawler.signals.connect(getattr(self, name), getattr(signals, name))

    async def item_scraped(self, item, response, spider):
        await asyncio.sleep(0)
        self.seen[f"{type(item).__name__} {response.status} {spider.name}"] += 1

    def item_dropped(self, item, exception):
        self.seen[f"dropped {item['name']}: {exception}"] += 1

    def item_error(self, item, failure):
        self.seen[f"error {item['name']}: {failure.value}"] += 1

    def request_scheduled(self, request):
        self.seen["scheduled " + request.url.rpartition("/")[2]] += 1

    def response_received(self, response):
        self.seen["received " + response.url.rpartition("/")[2]] += 1

    def closed(self):
        self.seen[self.crawler.settings["ITEM_PROCESSOR"]] = 1
        self.seen["counted"] = self.crawler.stats.get_value("item_scraped_count")
        with open(os.path.join(os.environ["WEBHARVEST_HOME"], "seen.json"), "w") as file:
            json.dump(self.seen, file)

class Awaiting:
    async def process_item(self, item):
        await asyncio.sleep(0.001)
        if isinstance(item, dict) and item["name"] == "1":
            raise DropItem("unwanted")
        if isinstance(item, dict) and item["name"] == "2":
            raise ValueError("broken")
        return item

class Old:
    def process_item(self, item, spider):
        if isinstance(item, dict):
            item["spider"] = spider.name
        return succeed(item)

class Modest:
    needs_one_process = False
    needs_unchanged_pages = False

    def process_item(self, item):
        if isinstance(item, dict):
            item["edition"] = 1
        return item
"""


def prepare(project, site):
    project.write("mine.py", COMPONENTS)
    project.template("rows", TEMPLATE)
    site["/"], site["/a"] = links("a"), "".join(f"<li>{n}" for n in range(50))


def seen(project):
    return json.loads((project.home / "seen.json").read_text())


def test_an_extension_that_connects_when_the_spider_opens_sees_everything(project, site):
    prepare(project, site)
    project.write("saved/a", site.answers["/a"].replace("<li>", "<html><li>", 1))
    project.write("saved/index.html", site.answers["/"])
    for seed in (site.url(), project.home / "saved/index.html"):
        project.crawl("rows", seeds=seed, settings={"EXTENSIONS": {"mine.Listener": 0}})
        wanted = {"Page 200 rows": 2, "Record 200 rows": 50, "counted": 52, "scheduled a": 1, "received a": 1}
        assert "webharvest.pipelines.processor.ItemProcessor" in seen(project)
        assert wanted.items() <= seen(project).items()


def test_pipelines_may_await_drop_and_raise(project, site):
    prepare(project, site)
    settings = {"EXTENSIONS": {"mine.Listener": 0}, "ITEM_PIPELINES": {"mine.Awaiting": 5, "mine.Old": 6}}
    process = project.start(*project.crawl_words("rows", seeds=site.url(), settings=settings))
    assert "ValueError: broken" in process.communicate()[0] and process.returncode == 0
    assert {"Record 200 rows": 48, "dropped 1: unwanted": 1, "error 2: broken": 1}.items() <= seen(project).items()
    assert project.column("rows", "name") == [str(n) for n in range(50) if n not in (1, 2)]
    assert set(project.column("rows", "spider")) == {"rows"}
    assert project.column("errors", "reason") == ["an item pipeline raised ValueError: broken"]


def test_a_pipeline_can_do_without_unchanged_pages_until_it_is_edited(project, site):
    prepare(project, site)
    # The edited pipeline gets the items of the kept page, so the site need not send it again.
    for edition, status in ((1, 200), (1, 304), (22, 304)):
        project.write("mine.py", COMPONENTS.replace('["edition"] = 1', f'["edition"] = {edition}'))
        site.hits.clear()
        project.crawl("rows", seeds=site.url(), settings={"ITEM_PIPELINES": {"mine.Modest": 5}})
        assert [hit.status for hit in site.hits if hit.path == "/a"] == [status]
        assert project.column("rows", "edition") == [str(edition)] * 50
