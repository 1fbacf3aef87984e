"""The shops that release 0.1.0 harvested for format_1.zip.

A store's keys are digests of URLs, so the URLs must never change. The shops have names under `.test`, and a loopback
site on any free port serves them as the crawl's proxy.
"""

from base64 import b64decode

from tests.support.site import Reply, redirect

SHOP, OTHER = "http://shop.test", "http://other.test"
LAST_DAY = 4
# The fourth run is killed while it waits for this page.
STUCK = f"{SHOP}/item/5"
PICTURE = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")

SHOP_TEMPLATE = f"""<template>
  <seed>{SHOP}/</seed>
  <seed>{OTHER}/start</seed>
  <page name="list" url="/$|/list|/start">
    <links/>
    <follow page="list" css="a.next"/>
    <follow page="item" css="li"><field name="price" css="i" type="decimal"/></follow>
    <record name="news" css="p.news"><field name="text" css="span"/></record>
  </page>
  <page name="item">
    <images download="true"/>
    <record name="goods" key="id">
      <field name="id" css="b" type="int"/>
      <field name="name" css="h1"/>
      <field name="manual" css="a.manual" type="file"/>
      <record name="sizes" css="option" key="size"><field name="size" xpath="."/></record>
    </record>
  </page>
</template>"""

# Both shops have a product 1. Release 0.1.0 kept only one of the two.
TWINS_TEMPLATE = f"""<template>
  <seed>{SHOP}/twins</seed>
  <seed>{OTHER}/twins</seed>
  <page name="list">
    <record name="goods" css="li" key="id"><field name="id" css="b"/><field name="name" css="i"/></record>
  </page>
</template>"""

_PRICES = {
    1: {1: "10.50", 2: "20", 3: "30", 4: "40"},
    2: {1: "9.90", 2: "20", 3: "30", 4: "40"},
    3: {1: "8.00", 2: "20", 4: "40", 5: "50"},
    4: {1: "8.00", 2: "21", 4: "40", 5: "50"},
}


def serve(site, day):
    """Makes `site` answer as the shops did on that day, from 1 to LAST_DAY."""
    prices = list(_PRICES[day].items())
    site.answers.clear()
    site[f"{SHOP}/"] = _list(prices[:2], '<p class="news"><span>営業中</span></p><a class="next" href="/list/2">2</a>')
    site[f"{SHOP}/list/2"] = _list([*prices[2:], (404, "1")], f'<p class="news"><span>Day {min(day, 3)}</span></p>')
    site[f"{OTHER}/start"] = redirect("/list/1")
    site[f"{OTHER}/list/1"] = _list([(7, "70"), (8, "80" if day < 3 else "75")])
    for origin, number in [*((SHOP, number) for number, _ in prices), (OTHER, 7), (OTHER, 8)]:
        site[f"{origin}/item/{number}"] = (
            f'<title>Item {number}</title><h1>茶碗 {number}</h1><b>{number}</b><img src="/{number}.gif" alt="Bowl">'
            f'<a class="manual" href="/{number}.pdf">Manual</a><select><option>S<option>L</select>'
        )
        site[f"{origin}/{number}.gif"] = Reply(PICTURE + bytes([number]))
        site[f"{origin}/{number}.pdf"] = Reply(b"%%PDF-1.4 manual %d" % number)
    site[f"{SHOP}/twins"] = "<li><b>1</b><i>Bowl</i><li><b>2</b><i>Cup</i>"
    site[f"{OTHER}/twins"] = "<li><b>1</b><i>Hammer</i><li><b>3</b><i>Saw</i>"


def _list(prices, more=""):
    rows = "".join(f'<li><a href="/item/{number}">Item {number}</a><i>{price}</i></li>' for number, price in prices)
    return f"<title>Goods</title><ul>{rows}</ul>{more}"
