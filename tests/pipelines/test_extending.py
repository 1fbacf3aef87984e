"""It is an ordinary Scrapy project: users' own components and spiders work."""

import json

import pytest

from tests.support.samples import PDF, links, png
from tests.support.site import Reply
from webharvest.crawl.options import Options

COMPONENTS = """
import os
from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.exceptions import DropItem

def note(text):
    with open(os.path.join(os.environ["WEBHARVEST_HOME"], "seen.txt"), "a") as file:
        print(text, file=file)

class Pipeline:
    def process_item(self, item):
        adapter = ItemAdapter(item)
        note(f"item {type(item).__name__} {adapter['url'].rpartition('/')[2]}")
        if adapter.get("title") == "drop":
            raise DropItem("unwanted")
        if "images" in adapter:
            adapter["title"] = adapter["title"].upper()
            adapter["images"] = [image for image in adapter["images"] if image["alt"]]
        return item

class Broken:
    def process_item(self, item):
        if item.title != "fine":
            raise KeyError("price")
        return item

class Downloader:
    def process_request(self, request):
        note(f"request {request.url.rpartition('/')[2]}")

class Spider:
    async def process_spider_output(self, response, result):
        async for output in result:
            if not (isinstance(output, Request) and output.url.endswith("/skip")):
                yield output
"""

SPIDERS = """
from dataclasses import dataclass
import scrapy
from webharvest.spiders import generated

@dataclass
class Price:
    name: str
    yen: int

class Shop(generated("site")):
    name = "shop"
    unit = "1"

    def parse(self, response):
        yield from super().parse(response)
        for path in response.css("[data-api]::attr(data-api)").getall():
            yield response.follow(path, self.parse_api, cb_kwargs={"name": response.css("h1::text").get()})
        yield response.follow("/private", self.parse_private, headers={"X-Key": "secret-key"})

    def parse_api(self, response, name):
        yield Price(name, response.json()["yen"] * int(self.unit))

    def parse_private(self, response):
        yield {"note": f"  {response.text} ", "file_urls": [response.urljoin("/a.pdf")]}

class Search(generated("site")):
    name = "search"
    url = None

    async def start(self):
        for word in ("茶", "米"):
            yield scrapy.Request(self.url, self.parse_hits, "POST", body=word, cb_kwargs={"word": word})

    def parse_hits(self, response, word):
        yield {"word": word, "hits": response.text}

class Plain(scrapy.Spider):
    name = "plain"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"title": response.css("title::text").get()}
"""


def test_own_pipelines_and_middlewares_see_everything_in_every_run(project, site):
    project.write("mine.py", COMPONENTS)
    site["/"] = links("a", "skip", "drop") + '<img src="i.png" alt="x"><img src="spacer.png">'
    site["/a"], site["/drop"], site["/i.png"] = links(title="a"), links(title="drop"), png()
    settings = {
        "ITEM_PIPELINES": {"mine.Pipeline": 999},
        "DOWNLOADER_MIDDLEWARES": {"mine.Downloader": 543},
        "SPIDER_MIDDLEWARES": {"mine.Spider": 543},
    }
    pages = {"item Page ", "item Page a", "item Page drop"}
    requests = {f"request {name}" for name in ("robots.txt", "", "a", "drop", "i.png")}
    for files in ({"item File i.png"}, set()):
        seen = project.write("seen.txt", "")
        project.crawl(seeds=site.url(), settings=settings)
        assert set(seen.read_text().splitlines()) == pages | requests | files
        assert project.column("pages", "title") == ["LIST", "A"]
    project.crawl(seeds=site.url())
    assert project.column("pages", "title") == ["list", "a", "drop"]


def test_a_pipeline_that_raises_is_reported_and_fails_the_run_if_nothing_survives(project, site):
    project.write("mine.py", COMPONENTS)
    site["/"], site["/a"] = links("/a"), links(title="fine")
    for depth, status in ((0, 1), (1, 0)):
        words = project.crawl_words(seeds=site.url(), depth=depth, settings={"ITEM_PIPELINES": {"mine.Broken": 1}})
        process = project.start(*words)
        assert "KeyError" in process.communicate()[0] and process.returncode == status
        assert project.column("errors", "reason") == ["an item pipeline raised KeyError: 'price'"]
    assert project.column("pages", "title") == ["fine"]


def test_a_subclass_adds_requests_items_and_arguments(project, site):
    project.write("shops.py", SPIDERS)
    site["/"] = Reply('<meta charset="gbk"><h1>绿茶</h1><div data-api="/api.json"></div>'.encode("gbk"))
    site["/api.json"], site["/a.pdf"] = '{"yen": 50}', PDF
    site["/private"] = lambda hit: str(len(hit.headers["X-Key"]))
    for _ in range(2):
        project.crawl("shop", seeds=site.url(), unit=10, settings={"SPIDER_MODULES": "shops"})
        assert project.rows("price") == [{"page_url": site.url("/api.json"), "name": "绿茶", "yen": "500"}]
        assert project.column("items", "note") == ["10"]
    assert next(project.out.glob("files/**/*.pdf")).read_bytes() == PDF
    assert b"secret-key" not in (project.out / "harvest.db").read_bytes()


def test_a_subclass_may_start_with_requests_of_its_own(project, site):
    project.write("shops.py", SPIDERS)
    site["/find"] = lambda hit: f"{hit.method} {hit.body.decode()}"
    for _ in range(2):
        project.crawl("search", url=site.url("/find"), settings={"SPIDER_MODULES": "shops"})
        assert [(row["word"], row["hits"]) for row in project.rows("items")] == [("茶", "POST 茶"), ("米", "POST 米")]


def test_a_plain_scrapy_spider_works_as_anywhere(project, site):
    project.write("shops.py", SPIDERS)
    site["/"] = links(title="plain")
    feed = project.home / "items.json"
    project.scrapy("crawl", "plain", f"-aurl={site.url()}", f"-O{feed}", "-sSPIDER_MODULES=shops")
    assert json.loads(feed.read_text()) == [{"title": "plain"}]


@pytest.mark.parametrize("command", ["fetch", "parse", "shell", "view"])
def test_scrapys_one_page_commands_leave_a_harvest_alone(project, site, command):
    assert "`scrapy extract site URL`" in project.scrapy(command, "--spider", "site", site.url(), status=2)
    assert (site.hits, list(project.home.iterdir())) == ([], [])


def test_fetch_takes_no_spider_for_the_host_of_its_name(project, site):
    project.template("localhost", '<template><page name="any"/></template>')
    site["/"] = "fetched"
    assert project.scrapy("fetch", "--nolog", site.url().replace("127.0.0.1", "localhost")) == "fetched\n"


def test_a_script_may_give_lists(tmp_path):
    options = Options.parse("site", {"seeds": ["a.example", "b.example"], "format": ("json", "xml")}, tmp_path)
    assert (options.seeds, options.formats) == ("a.example\nb.example", ("json", "xml"))
