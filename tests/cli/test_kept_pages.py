"""The commands that look at one page can read a kept one."""

import json

from tests.support.rounds import DAY

PAGE = """<page name="item"><record name="goods">
  <field name="name" css="h1"/><field name="price" css="span.price" type="price"/>
</record></page>"""


def old_design(price):
    return f'<h1>Tea bowl</h1><p>Made in Mino</p><span class="price">${price}</span><p>Delivery in 3 days</p>'


def test_extract_and_learn_read_a_version_without_a_request(shop, project, site):
    shop.template(PAGE)
    for price in ("10.50", "12.00"):
        site["/"] = old_design(price)
        shop.crawl(3 * DAY, out="harvest/shop")
    site.hits.clear()

    def price(address, *words):
        return json.loads(project.scrapy("extract", "shop", address, "--json", *words))["records"]["goods"][0]["price"]

    assert (price(f"kept:{site.url()}"), price(f"kept@2026-01-05:{site.url()}")) == ("12.00", "10.50")
    assert "span" in project.scrapy("learn", f"kept:{site.url()}", "--field", "cost=$12.00")
    assert "first kept on 2026-01-0" in project.scrapy("extract", "shop", f"kept@2025-01-01:{site.url()}", status=2)
    (project.home / "harvest/shop").rename(project.home / "elsewhere")
    assert "no page is kept" in project.scrapy("extract", "shop", f"kept:{site.url()}", status=2)
    assert price(f"kept:{site.url()}", "-aout=elsewhere") == "12.00"
    assert site.hits == []


def test_repair_finds_a_value_that_changed_with_the_redesign(shop, project, site):
    shop.template(PAGE)
    site["/"] = old_design("10.50")
    shop.crawl()
    site["/"] = (
        '<header>Free delivery over $50</header><h1>Tea bowl</h1><p>Made in Mino</p><del>$15.00</del><div class="cost">'
        '$12.25</div><p>Delivery in 3 days</p><aside><a href="/cup">Cup</a> <em>$4.00</em></aside>'
    )
    shop.crawl(status=1)
    site.hits.clear()

    assert "12.25" in project.scrapy(
        "learn", "--repair", "shop", f"kept:{site.url()}", "--apply", f"-aout={project.out}"
    )

    project.scrapy("reextract", "shop", *shop.words())
    project.scrapy("export", "shop", "--history", *shop.words())
    assert (project.column("goods_history", "price"), site.hits) == (["10.50", "12.25"], [])
    assert project.summary()["alarms"] == []
