"""The `product` template reads the page's own product, or leaves a cell empty and says why."""

import json
import random
from decimal import Decimal
from pathlib import Path

import pytest

from webharvest.extraction.explain import Explanation
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.values import as_text
from webharvest.learning.examples import check_examples
from webharvest.template.library import Library

LIBRARY = Library(Path("nowhere"))
TEMPLATE = LIBRARY.get("product")
BUY = "<button>Add to cart</button>"
RELATED = "<ul>{}</ul>".format(
    "".join(f'<li><a href="/p/{n}"><img src="{n}.jpg">Mug {n}</a><p class="price">${n}.00</p>{BUY}' for n in (3, 4, 5))
)


def read(body, *data, title="Iron kettle", url="https://shop.example/kettle", template=TEMPLATE):
    """The product's values as text, its variants, and the problems."""
    scripts = "".join(f'<script type="application/ld+json">{json.dumps(each)}</script>' for each in data)
    document = Document(url, f"<title>{title}</title>{scripts}<body>{body}".encode(), "text/html; charset=utf-8")
    found = Explanation(document, template, template.pages["product"]).extraction
    rows = [(each.kind, {name: as_text(value) for name, value in each.items()}) for each in found.records]
    product = next((row for kind, row in rows if kind == "products"), None)
    return product, [row for kind, row in rows if kind == "variants"], found.problems


def kettle(**properties):
    return {"@type": "Product", "name": "Iron kettle", **properties}


def offer(price, state="InStock", **more):
    return {
        "@type": "Offer",
        "price": price,
        "priceCurrency": "USD",
        "availability": f"https://schema.org/{state}",
        **more,
    }


def specified(kind):
    return [{"price": 150, "priceType": f"https://schema.org/{kind}"}, {"price": 99, "priceCurrency": "USD"}]


MUG = {"@type": "Product", "name": "Blue mug", "sku": "MUG-1", "brand": "Other", "offers": offer(5)}
DECLARED = {
    "list price first": ([kettle(offers={"priceSpecification": specified("ListPrice")})], "150"),
    "strikethrough first": ([kettle(offers={"priceSpecification": specified("StrikethroughPrice")})], "150"),
    "main entity of a page": ([MUG, {"@type": "ItemPage", "mainEntity": kettle(offers=offer(99))}], ""),
    "under mainEntityOfPage": ([MUG, {"@type": "WebPage", "mainEntityOfPage": kettle(offers=offer(99))}], ""),
    "names its page": ([MUG, kettle(name="K", mainEntityOfPage="https://shop.example/kettle", offers=offer(99))], ""),
    "named as the title": ([[MUG, kettle(offers=offer(99))]], ""),
    "related inside": ([kettle(isRelatedTo=MUG, offers=offer(99))], ""),
    "variant's specification": ([kettle(hasVariant=[{"offers": {"priceSpecification": {"price": "99"}}}])], ""),
    "item offered": ([offer(99, itemOffered=kettle())], ""),
    "split node": ([kettle(**{"@id": "#p"}), {"@id": "#p", "offers": {"@id": "#o"}}, offer(99, **{"@id": "#o"})], ""),
    "aggregate": ([kettle(offers={"@type": "AggregateOffer", "lowPrice": "99", "highPrice": "120"})], ""),
    "members' price first": (
        [kettle(offers={"priceSpecification": [{"price": 80, "validForMemberTier": "#gold"}, {"price": 99}]})],
        "",
    ),
}


@pytest.mark.parametrize("case", DECLARED)
def test_the_declared_price_is_the_main_product_s_current_one(case):
    data, list_price = DECLARED[case]
    product, _, problems = read("", *data)
    assert (product["price"], product["list_price"], problems) == ("99", list_price, [])
    assert (product["sku"], product["brand"]) == ("", "")


def test_a_product_is_in_stock_if_any_variant_is_and_each_variant_has_a_row():
    def page(large):
        sizes = (("S", offer(40, "OutOfStock")), ("M", offer(50)), ("L", offer(large)))
        variants = [kettle(size=size, sku=f"K-{size}", offers=each) for size, each in sizes]
        return read("", kettle(productGroupID="K", hasVariant=variants))

    product, variants, _ = page(120)
    assert (product["availability"], product["price"], product["sku"]) == ("InStock", "50", "K")
    assert [(each["id"], each["name"], each["price"], each["availability"]) for each in variants] == [
        ("K-S", "S", "40", "OutOfStock"),
        ("K-M", "M", "50", "InStock"),
        ("K-L", "L", "120", "InStock"),
    ]
    assert page(60)[1] == [*variants[:2], {**variants[2], "price": "60"}]


def test_a_second_crawl_reports_the_variant_whose_price_has_halved(site, project):
    for large in (120, 60):
        data = kettle(hasVariant=[kettle(sku="K-S", offers=offer(40)), kettle(sku="K-L", offers=offer(large))])
        site["/kettle"] = f'<script type="application/ld+json">{json.dumps(data)}</script><h1>Iron kettle</h1>'
        project.crawl("product", seeds=site.url("/kettle"))
    assert project.column("variants", "price") == ["40", "60"]
    [change] = [row for row in project.rows("changes") if row["kind"] == "variants"]
    assert change["change"] == "changed" and "K-L" in change["key"]


def test_variants_are_read_from_an_order_form_where_the_data_has_only_their_range():
    sizes = [
        {"attributes": {"size": size}, "display_price": price, "display_regular_price": 60, "is_in_stock": price > 40}
        for size, price in (("S", 40), ("L", 60))
    ]
    form = f"<form data-product_variations='{json.dumps(sizes)}'></form>"
    _, variants, _ = read(form, kettle(offers={"lowPrice": 40, "highPrice": 60, "priceCurrency": "EUR"}))
    assert [
        [each[name] for name in ("id", "price", "list_price", "currency", "availability")] for each in variants
    ] == [
        ["S", "40", "60", "EUR", "OutOfStock"],
        ["L", "60", "", "EUR", "InStock"],
    ]


@pytest.mark.parametrize(
    ("box", "sku"),
    [("<p>Product code: 8381</p>", "8381"), ("<p>Product code: 8381</p><p>SKU: K-1</p>", "K-1"), ("", "K-1")],
)
def test_the_sku_that_the_page_shows_comes_before_one_that_it_only_declares(box, sku):
    assert read(f"<h1>Iron kettle</h1>{box}", kettle(sku="K-1"))[0]["sku"] == sku


@pytest.mark.parametrize(
    ("box", "price", "list_price", "currency"),
    [
        ('<p class="price"><del>£30.00</del> <ins>£24.50</ins></p>', "24.50", "30.00", "GBP"),
        ('<p class="price">24,50 € <span class="old-price">30,00 €</span></p>', "24.50", "30.00", "EUR"),
        ("<p>RRP: £30.00</p><p>Price: £24.50</p><p>You save: £5.50</p>", "24.50", "30.00", "GBP"),
        ('<p class="price">EUR 220.00 <b>-50%</b></p><p class="price">EUR 110.00</p>', "110.00", "220.00", "EUR"),
        ('<p class="price-regular">£30</p><p class="price-sale">£24</p>', "24", "30", "GBP"),
        ('<p class="price-regular">£30</p>', "30", "", "GBP"),
        ('<p>Ships free over £50<p class="price">£1,249<sup>99</sup><p>or £52/month', "1249.99", "", "GBP"),
        ('<div class="price"><div>1.299</div><div class="cents">95</div><div>€</div></div>', "1299.95", "", "EUR"),
        ('<p class="price">1 299,00 zł</p><p>12,99 zł / kg</p>', "1299.00", "", "PLN"),
        ('<p class="price">£20.00 ex VAT</p><p class="price">£24.00 inc VAT</p>', "24.00", "", "GBP"),
        ('<p class="price" hidden>£9.00</p><p class="price">£24.00</p>', "24.00", "", "GBP"),
        ('<p class="price">£24.00 - £31.00</p>', "24.00", "", "GBP"),
    ],
)
def test_the_price_is_read_from_the_page_beside_the_headline(box, price, list_price, currency):
    product, _, problems = read(f"<nav>Cart: £0.99</nav><div><h1>Iron kettle</h1>{box}{BUY}</div>{RELATED}")
    assert (product["price"], product["list_price"], product["currency"]) == (price, list_price, currency)
    assert (product["name"], product["availability"], problems) == ("Iron kettle", "InStock", [])


CJK = {
    "table of a Japanese shop": (
        "<table><tr><th>商品番号<td>K-120<tr><th>メーカー<td>岩手工房<tr><th>メーカー希望小売価格<td>１６，５００円"
        "<tr><th>販売価格<td>12,000円（税込13,200円）<tr><th>送料<td>660円<tr><th>JANコード<td>4901234567894"
        "<tr><th>在庫<td>在庫あり</table><p>132ポイント</p><input type=image alt=カートに入れる>",
        {"price": "13200", "list_price": "16500", "currency": "JPY", "sku": "K-120", "gtin": "4901234567894"}
        | {"brand": "岩手工房", "availability": "InStock"},
    ),
    "Japanese, with tax first": (
        '<p>通常価格：<span>￥16,500</span> 税込</p><p class="price">￥13,200<span>税込</span>（税抜 ￥12,000）</p>'
        "<p>5,000円以上で送料無料</p><p>品番：K-120</p><button disabled>ただいま品切れ中です。</button>",
        {"price": "13200", "list_price": "16500", "currency": "JPY", "sku": "K-120", "availability": "OutOfStock"},
    ),
    "Chinese list": (
        "<ul><li>商品货号：ECS000009<li>商品品牌：<a href=b>铁匠</a><li>市场价格：<font class=market>￥1653元</font>"
        "<li>本店售价：<font class=shop>￥1378元</font><li>满1000元减50元<li>运费：10元</ul>"
        "<a href='javascript:buy()'>加入购物车</a>",
        {"price": "1378", "list_price": "1653", "currency": "CNY", "sku": "ECS000009", "availability": "InStock"}
        | {"brand": "铁匠"},
    ),
    "Chinese boxes": (
        '<div>促 销 价</div><div class="p-price"><span>¥</span><span>45.<small>80</small></span></div>'
        "<div>定价 <span>¥</span>68.00</div><div>领券 ¥5</div><div>该商品已售罄</div><div>商品编号：100012043978</div>",
        {
            "price": "45.80",
            "list_price": "68.00",
            "currency": "CNY",
            "sku": "100012043978",
            "availability": "OutOfStock",
        },
    ),
    "Taiwanese": (
        "<p>原價 NT$1,680</p><p>特價 NT$1,280</p><p>滿 NT$990 免運</p><button>加入購物車</button>",
        {"price": "1280", "list_price": "1680", "currency": "TWD", "availability": "InStock"},
    ),
}


@pytest.mark.parametrize("case", CJK)
def test_chinese_and_japanese_shops_without_structured_data(case):
    box, wanted = CJK[case]
    product, _, problems = read(f"<h1>商店</h1><div><h2>南部鉄瓶 1.2L</h2>{box}</div>", title="南部鉄瓶 1.2L | 商店")
    assert ({name: product[name] for name in wanted}, problems) == (wanted, [])
    assert product["name"] == "南部鉄瓶 1.2L"


@pytest.mark.parametrize(
    ("box", "price", "list_price"),
    [
        ('<p class="price"><s>$99.00</s> $79.00</p>', "79.00", "99.00"),
        ('<p class="price">$118.80</p>', "118.80", ""),
        ('<p class="price">€91.00</p>', "99", ""),
        ('<p class="price"></p>', "99", ""),
    ],
)
def test_a_plainly_shown_price_in_the_same_currency_overrules_the_declared_one(box, price, list_price):
    product, _, _ = read(f"<h1>Iron kettle</h1>{box}{BUY}{RELATED}", kettle(offers=offer(99)))
    assert (product["price"], product["list_price"], product["currency"]) == (price, list_price, "USD")


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ('<p><b class="price">$31.00</b> <b class="price">$24.00</b> <b class="price">$19.00</b></p>', "may be"),
        ("<p>One reader paid $24.00 for a kettle like this one many years ago, and still uses it.</p>", "24.00 may be"),
        ("", "shows no price"),
    ],
)
def test_a_doubtful_price_stays_empty_with_a_reason(box, reason):
    product, _, [problem] = read(f"<div><h1>Iron kettle</h1>{box}{BUY}</div>{RELATED}", kettle())
    assert (product["name"], product["price"]) == ("Iron kettle", "")
    assert problem.startswith('field "price" is empty: ') and reason in problem


def test_a_list_price_that_stands_alone_does_not_replace_the_declared_price():
    product, _, [problem] = read(f'<h1>Iron kettle</h1><p class="list-price">$150</p>{BUY}', kettle(offers=offer(99)))
    assert product["price"] == "" and "declares the price 99 but shows 150" in problem


@pytest.mark.parametrize(
    ("box", "declared", "wanted"),
    [
        ("<p>Sold out</p>", "InStock", "OutOfStock"),
        (f"<p>In stock</p>{BUY}", "OutOfStock", "InStock"),
        (BUY, "SoldOut", "OutOfStock"),
        (f"<label>S: sold out</label>{BUY}", "InStock", "InStock"),
        (f"<p hidden>Sold out</p><p>If it is out of stock, we call you.</p>{BUY}", "LimitedAvailability", "InStock"),
        (BUY, "PreOrder", "PreOrder"),
    ],
)
def test_only_plain_words_overrule_the_declared_availability(box, declared, wanted):
    assert read(f"<h1>Iron kettle</h1>{box}", kettle(offers=offer(99, declared)))[0]["availability"] == wanted


@pytest.mark.parametrize("data", [[], [MUG, {**MUG, "name": "Red jug"}]])
def test_a_list_of_products_gives_no_record_and_says_so(data):
    product, variants, [problem] = read(f"<h1>Tableware</h1>{RELATED}", *data, title="Tableware")
    assert (product, variants) == (None, [])
    assert '"products" was left out: the page ' in problem


def test_a_gtin_must_have_its_check_digit_and_the_image_is_a_whole_address():
    product, _, _ = read("", kettle(gtin13="4901234567894", image=[{"url": "/k.jpg"}], brand={"name": "Iwate"}))
    assert (product["gtin"], product["image"], product["brand"]) == (
        "4901234567894",
        "https://shop.example/k.jpg",
        "Iwate",
    )
    assert read("", kettle(gtin13="4901234567890"))[0]["gtin"] == ""


def test_a_template_that_extends_it_has_its_own_locator_and_no_report_about_the_replaced_one():
    text = """<template extends="product"><page name="product"><record name="products">
      <field name="price" css="u"/></record></page>
      <example file="samples/product/kettle.html"><expect field="sku">K-120</expect></example></template>"""
    template = LIBRARY.parse(text)
    product, _, problems = read("<h1>Iron kettle</h1><u>7</u>", kettle(), template=template)
    assert (product["price"], problems) == ("7", [])
    assert template.examples[0].expectations[0].record == "products"


def test_the_first_columns_keep_their_order_and_pages_are_revisited_daily():
    assert list(TEMPLATE.tables[0].names[:6]) == ["page_url", "name", "price", "currency", "availability", "sku"]
    assert TEMPLATE.pages["product"].revisit.max == 86400
    assert list(check_examples(TEMPLATE)) == []


def test_any_structured_data_gives_a_positive_price_or_none():
    rng = random.Random(4)
    keys = ["@id", "@type", "@graph", "name", "offers", "price", "priceSpecification", "hasVariant", "itemOffered"]
    keys += ["url", "sku", "image", "mainEntity"]
    leaves = ["Product", "Offer", "#a", "#b", "9.5", -1, 1e300, 0, True, None, "http://[", "1,2,3", "", "\ud800"]

    def value(depth):
        if depth > 4 or (kind := rng.random()) < 0.3:
            return rng.choice(leaves)
        if kind < 0.45:
            return [value(depth + 1) for _ in range(rng.randint(0, 3))]
        return {key: value(depth + 1) for key in rng.sample(keys, 5)}

    for _ in range(400):
        state = json.dumps(kettle(price=value(3), variants=value(2), available=value(3), sku=value(3)))
        body = f"<h1>Iron kettle</h1><script>state = {state}</script>"
        product, _, _ = read(body, kettle(offers=value(1), hasVariant=value(1)), value(0))
        assert not product or not product["price"] or Decimal(product["price"]) > 0


@pytest.mark.parametrize(
    ("lines", "price"),
    [
        (["49€90"], "49.90"),
        (["49<sup>€90</sup>"], "49.90"),
        (["1 049 €<sup>90</sup>"], "1049.90"),
        (["<del>€49</del>€39"], "39"),
        (["<del>49€</del>39€"], "39"),
        (["1.299,– € *"], "1299"),
        (["499:-"], "499"),
        (["€49,00", "€39,00"], "39.00"),
        (["Preis€39,00inkl. MwSt."], "39.00"),
        (["R 1,299.00"], "1299.00"),
        (["12,000円 税込13,200円"], "13200"),
        (["1万9,800円"], "19800"),
        (["\\1,980(税込)"], "1980"),
        (["1本あたり82円", "1,980円"], "1980"),
        (["月額 50円", "599円"], "599"),
        (["直降¥50", "¥199"], "199"),
        (["(1 kg = 29,96 €)", "7,49 €"], "7.49"),
        (["7,49 €", "zzgl. 0,25 € Pfand"], "7.49"),
        (["oder 12 Raten à 52,00 €", "599,00 €", "ab 18,20 € mtl."], "599.00"),
        (["Najniższa cena z 30 dni: 69,99 zł", "79,99 zł"], "79.99"),
        (["Letzter niedrigster Preis: 69,99 €", "79,99 €"], "79.99"),
        (["79,99 €", "Lowest price in 30 days: 69,99 €"], "79.99"),
        (["79,99 €", "30-Tage-Bestpreis: 69,99 €"], "79.99"),
        (["De R$ 29,99 por R$ 19,99"], "19.99"),
        (["Van € 29,99 voor € 19,99"], "19.99"),
    ],
)
def test_the_price_is_read_whole_and_is_no_other_amount_in_its_box(lines, price):
    box = "".join(f'<p class="price">{line}</p>' for line in lines)
    product, _, problems = read(f"<h1>Iron kettle</h1>{box}{BUY}")
    assert (product["price"], problems) == (price, [])


def test_a_declared_price_without_tax_gives_way_to_the_shown_one_with_tax():
    box = '<p class="price">$24.95 incl. tax</p><p class="price">$20.62 excl. tax</p>'
    assert read(f"<h1>Iron kettle</h1>{box}{BUY}", kettle(offers=offer(20.62)))[0]["price"] == "24.95"


BADGES = '<span class="badge badge-sale">Sale</span> <span class="badge badge-sold-out">Sold out</span>'


@pytest.mark.parametrize(
    ("box", "availability"),
    [
        ("<p>在庫 ×</p>", "OutOfStock"),
        ("<dl><dt>在庫数</dt><dd>0</dd></dl>", "OutOfStock"),
        ("<dl><dt>在庫数</dt><dd>10</dd></dl>", "InStock"),
        ("<p>库存：0件</p>", "OutOfStock"),
        ("<p>0 in stock</p>", "OutOfStock"),
        ("<button>再入荷お知らせ</button>", "OutOfStock"),
        ("<button>Notify me when available</button>", "OutOfStock"),
        (f"{BUY}<button>Notify me when available</button>", "InStock"),
        ("<button>Pre-order</button>", "PreOrder"),
        ("<button>予約する</button>", "PreOrder"),
        (f"<p>Available on backorder</p>{BUY}", "BackOrder"),
        (f"<div>{BADGES}</div>{BUY}", "InStock"),
        (f'<div class="price--sold-out">{BADGES}</div>', "OutOfStock"),
    ],
)
def test_counts_buttons_and_badges_tell_the_availability(box, availability):
    assert read(f'<h1>Iron kettle</h1><p class="price">€19.99</p>{box}')[0]["availability"] == availability


def test_a_page_with_no_product_is_not_blamed_for_being_no_json():
    product, _, problems = read("<h1>About us</h1>")
    assert product is None
    assert problems and not any("JSON" in each for each in problems)


@pytest.mark.parametrize(
    ("written", "currency"),
    [
        ("$25.00 USD", "USD"),
        ("$25.00 <small>CAD</small>", "CAD"),
        ("AUD $25.00", "AUD"),
        ("$25.00 (NZD)", "NZD"),
        ("<s>$30.00</s> $25.00 USD", "USD"),
        ("$25.00 – $30.00 USD", "USD"),
        ("¥25.00 CNY", "CNY"),
        ("25.00 kr SEK", "SEK"),
        ("$25.00 (about $34.00 CAD)", ""),
        ("$25.00 TRY IT", ""),
    ],
)
def test_a_code_beside_the_amount_tells_what_its_sign_means(written, currency):
    product, _, _ = read(f'<h1>Iron kettle</h1><p class="price">{written}</p>{BUY}')
    assert (product["price"], product["currency"]) == ("25.00", currency)


@pytest.mark.parametrize(
    ("box", "price"),
    [
        ("<p>Regular price: $30.00</p><p>Member price: $24.00</p>", "30.00"),
        ("<p>Members: $24.00</p><p>Non-members: $30.00</p>", "30.00"),
        ('<p class="price">$30.00</p><p class="price">$24.00 for members</p>', "30.00"),
        ('<p class="price">$30.00</p><p class="price member-price">$24.00</p>', "30.00"),
        ("<p>Was $40.00</p><p>Sale price $30.00</p><p>Club price $24.00</p>", "30.00"),
        ('<div><p>Members save 10%</p><p class="price">$30.00</p></div>', "30.00"),
        ('<p class="price">3,300円 会員なら送料無料</p>', "3300"),
        ('<p class="price">Golf club $30.00</p>', "30.00"),
        ("<p>通常価格 3,300円（税込）</p><p>会員価格 2,970円（税込）</p>", "3300"),
        ("<p>通常価格 3,300円 会員価格 2,970円</p>", "3300"),
        ("<table><tr><th>会員価格<td>2,970円<tr><th>非会員価格<td>3,300円</table>", "3300"),
        ("<table><tr><th>一般価格<th>会員価格<tr><td>3,300円<td>2,970円</table>", "3300"),
        ("<p>3,300円</p><p>2,970円（会員価格）</p>", "3300"),
        ("<p>售价：¥199.00</p><p>会员价：¥179.00</p>", "199.00"),
        ("<p>原价：¥199.00</p><p>会员价：¥179.00</p>", "199.00"),
        ("<p>原价：¥259.00</p><p>现价：¥199.00</p><p>会员价：¥179.00</p>", "199.00"),
        ('<p class="price">¥199.00 <span>¥179.00</span> PLUS会员专享价</p>', "199.00"),
    ],
)
@pytest.mark.parametrize("button", [BUY, ""])
def test_the_price_is_the_one_that_any_customer_pays(box, price, button):
    product, _, problems = read(f"<h1>Iron kettle</h1>{box}{button}")
    assert (product["price"], problems) == (price, [])


def test_a_declared_price_for_members_gives_way_to_the_one_for_all():
    box = "<p>Price: $30.00</p><p>Member price: $24.00</p>"
    assert read(f"<h1>Iron kettle</h1>{box}{BUY}", kettle(offers=offer(24)))[0]["price"] == "30.00"


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ('<p class="price">Call for price</p>', "on request"),
        ("<p>MSRP: $500.00</p><p>Price on request</p><p>Case: $20.00</p>", "on request"),
        ("<p>価格はお問い合わせください</p><p>型番：K-120</p>", "on request"),
        ("<table><tr><th>定価<td>55,000円<tr><th>販売価格<td>お問い合わせください</table>", "on request"),
        ("<p>价格面议</p><p>品牌：铁匠</p>", "on request"),
        ("<dl><dt>价格</dt><dd>面议</dd></dl>", "on request"),
        ("<p>SKU: K-120</p><a href=/quote>Request a quote</a>", "on request"),
        (f"<p>Member price: $24.00</p>{BUY}", "for members"),
        (f"<p>市场价：¥259.00</p><p>会员价：¥179.00</p>{BUY}", "for members"),
    ],
)
def test_a_product_with_no_public_price_has_a_record_and_the_reason(box, reason):
    product, _, [problem] = read(f"<div><h1>Iron kettle</h1>{box}</div>{RELATED}")
    assert (product["name"], product["price"]) == ("Iron kettle", "")
    assert problem.startswith('field "price" is empty: ') and reason in problem


@pytest.mark.parametrize("line", ["For 100 or more, call for price", "会員価格はお問い合わせ", "Request a quote"])
def test_an_invitation_to_ask_does_not_hide_a_shown_price(line):
    box = f'<p class="price">Regular price $24.00</p><p>{line}</p>'
    assert read(f"<h1>Iron kettle</h1>{box}{BUY}")[0]["price"] == "24.00"
