"""The markup of common shop systems, modelled on their default themes, and the ways in which it is often broken."""

import json

import pytest

from tests.extraction.automatic.test_product import BUY, RELATED, kettle, offer, read

NAME = "<h1>Iron kettle</h1>"
SHOPIFY = {
    "title": "Iron kettle",
    "price": 2450,
    "variants": [
        {"title": "S", "sku": "K-S", "price": 2450, "compare_at_price": 3000, "available": True},
        {"title": "L", "sku": "K-L", "price": 3900, "compare_at_price": None, "available": False},
    ],
}
NEXT = {"props": {"others": [{"name": "Mug", "sku": "M-1"}], "item": {"name": "Iron kettle", "sku": "K-120"}}}
PAGES = {
    "Shopify": f"""{NAME}<p class="product__sku"><span class="visually-hidden">SKU:</span>K-120</p>
        <div class="price price--on-sale"><div class="price__regular"><span class="visually-hidden">Regular price</span>
        <span class="price-item price-item--regular">€24,50 EUR</span></div><div class="price__sale">
        <span class="visually-hidden">Regular price</span><s class="price-item price-item--regular">€30,00 EUR</s>
        <span class="visually-hidden">Sale price</span><span class="price-item price-item--sale">€24,50 EUR</span></div>
        </div><form action="/cart/add"><button type="submit">Lisa</button></form>""",
    "Magento": f"""{NAME}<div class="price-box price-final_price"><span class="special-price"><span class="price-label">
        Special Price</span><span data-price-type="finalPrice" class="price-wrapper"><span class="price">€24.50</span>
        </span></span><span class="old-price"><span class="price-label">Regular Price</span><span class="price">€30.00
        </span></span></div><div class="stock available"><span>In stock</span></div>
        <div class="product attribute sku"><strong>SKU</strong><div class="value">K-120</div></div>""",
    "WooCommerce": f"""<div class="product shipping-taxable sale">{NAME}<p class="price"><del>
        <bdi>30,00&nbsp;<span>€</span>
        </bdi></del><span class="screen-reader-text">Original price was: 30,00&nbsp;€.</span><ins><bdi>24,50&nbsp;
        <span>€</span></bdi></ins><span class="screen-reader-text">Current price is: 24,50&nbsp;€.</span></p>{BUY}
        <div class="product_meta"><span class="sku_wrapper">Τεμάχιο: <span class="sku">K-120</span></span></div>
        </div>""",
    "PrestaShop": f"""{NAME}<p id="product_reference"><label>Référence : </label><span>K-120</span></p>
        <div class="product-prices"><div class="product-discount"><span class="regular-price">30,00 €</span></div>
        <div class="product-price has-discount"><div class="current-price"><span>24,50 €</span>
        <span class="discount">Économisez 5,50 €</span></div></div>
        <div class="tax-shipping-delivery-label">TTC</div></div>
        <button class="add-to-cart">Ajouter au panier</button>""",
    "BigCommerce": f"""{NAME}<div class="productView-price"><div class="price-section rrp-price--withoutTax">MSRP:
        <span class="price price--rrp">€30.00</span></div><div class="price-section price-section--withoutTax">
        <span class="price-now-label">Now:</span><span class="price price--withoutTax">€24.50</span></div>
        <div class="price-section price-section--saving">(You save <span class="price">€5.50</span>)</div></div>
        <dl><dt>SKU:</dt><dd>K-120</dd></dl><input type="submit" value="Add to Cart">""",
    "Salesforce": f"""{NAME}<div class="product-number">Item No. <span>K-120</span></div><div class="price"><del>
        <span class="strike-through list"><span class="sr-only">Price reduced from</span>€30.00
        <span class="sr-only">to</span></span></del><span class="sales"><span class="value">€24.50</span></span>
        </div>{BUY}""",
    "OpenCart": f"""{NAME}<ul><li>Product Code: K-120<li>Reward Points: 400<li>Availability: In Stock</ul><ul>
        <li><span style="text-decoration: line-through;">€30.00</span><li><h2>€24.50</h2><li>Ex Tax: €20.42
        <li>Price in reward points: 400<li>10 or more €22.00<li>20 or more €21.00</ul>
        <button id="button-cart">Add to Cart""",
    "Shopware": f"""{NAME}<div class="product--price price--default price--discount">
        <span class="price--content">24,50 € *
        </span><span class="content--discount"><span class="price--line-through">30,00 € *</span><span>(18,33% gespart)
        </span></span></div><div class="product--price price--unit">Inhalt: 0.5 Liter (49,00 € * / 1 Liter)</div>
        <p>Sofort versandfertig, Lieferzeit ca. 1-3 Werktage</p><button>In den Warenkorb</button>
        <ul><li><strong>Artikel-Nr.:</strong> <span>K-120</span></ul>""",
    "a wrapper named after the old price": f"""{NAME}<div class="has-old-price"><b>€30.00</b> <b>€24.50</b></div>{BUY}
        <p>Art.Nr. K-120</p>""",
    "a box with a footer": f"""<main><div>{NAME}<p>Kód: K-120</p>
        <div class="card-footer"><s>€30.00</s> €24.50 {BUY}</div>
        </div></main><footer>From €3.00</footer>""",
    "hidden until a script runs": f"""<div style="display:none">{NAME}<p><s>€30.00</s> €24.50</p>{BUY}
        <p hidden>Sold out</p></div><script type="application/json">{json.dumps(NEXT)}</script>""",
    "a data layer": f"""{NAME}<p><s>€30.00</s> €24.50</p>{BUY}<script>dataLayer.push({{event: 'view', items: [
        {{'item_name': 'Iron kettle', 'sku': 'K-120', 'price': 20.42}}]}});</script>""",
    "a name in a table": f"""<h1 id="logo"><a href="/">Shop</a></h1>
        <p>Basket: €3.00</p>{"<p>Menu entry</p>" * 60}<table>
        <tr><td><font size=4>Iron kettle</font><tr><td>Ref: K-120<tr><td><strike>€30.00</strike> <b>€24.50</b>
        <tr><td><a href="cart.php?action=add_to_cart"><img src="b.gif"></a></table>""",
}


@pytest.mark.parametrize("system", PAGES)
def test_the_same_product_is_read_from_each_system(system):
    product, _, problems = read(f"<div>{PAGES[system]}</div>{RELATED}")
    wanted = {"name": "Iron kettle", "price": "24.50", "list_price": "30.00", "currency": "EUR", "sku": "K-120"}
    assert {name: product[name] for name in wanted} == wanted
    assert (product["availability"], problems) == ("InStock", [])


def item(kind, inside):
    return f'<div itemscope itemtype="http://{kind}">{inside}</div>'


OFFER = '<meta itemprop="price" content="24.50"><link itemprop="availability" href="http://schema.org/OutOfStock">'
NAMED = '<h1 itemprop="name">Iron kettle</h1>'
DECLARATIONS = {
    "an offer outside its product": item("schema.org/Product", NAMED) + item("schema.org/Offer", OFFER),
    "no offer around the price": item("schema.org/Product", NAMED + OFFER),
    "other capitals": item("schema.org/product", NAMED + OFFER.replace("price", "Price").replace("avail", "Avail")),
    "words for the state": item(
        "schema.org/Product", f'{NAMED}<meta itemprop=price content=24.50><meta itemprop=availability content="Épuisé">'
    ),
    "data-vocabulary.org": item(
        "data-vocabulary.org/Product",
        f"""{NAMED}<span itemprop="offerDetails" itemscope itemtype="http://data-vocabulary.org/Offer">
        <meta itemprop="price" content="24.50"><meta itemprop="availability" content="out_of_stock"></span>""",
    ),
    "RDFa": """<div vocab="https://schema.org/" typeof="Product"><h1 property="name">Iron kettle</h1>
        <div property="offers" typeof="Offer"><span property="price" content="24.50"></span>
        <link property="availability" href="https://schema.org/OutOfStock"></div></div>""",
    "Open Graph": '<meta property=product:price:amount content="24,50"><meta property=og:availability content=oos>',
    "no item at all": f'{NAME}<p class="price">€24.50</p>{OFFER}',
    "two objects in one script": f"""<script type="application/ld+json">{{"@type": "WebSite"}},
        {json.dumps(kettle(offers=offer("24.50", "OutOfStock")))};</script>""",
    "quotes in a description": """<script type="application/ld+json">{"@type": "Product", "name": "Iron kettle",
        "description": "A 7" kettle, the "best" of all",
        "offers": {"price": "24.50", "availability": "SoldOut"}}</script>""",
}


@pytest.mark.parametrize("case", DECLARATIONS)
def test_broken_and_older_structured_data_is_read(case):
    product, _, _ = read(DECLARATIONS[case])
    assert (product["price"], product["availability"]) == ("24.50", "OutOfStock")


def test_variants_in_a_script_are_read_if_the_page_confirms_their_prices():
    script = f"<script>window.product = {json.dumps(SHOPIFY)};</script>"
    _, variants, _ = read(f'{NAME}<p class="price">€24.50</p>{BUY}{script}')
    assert [[each[name] for name in ("id", "price", "list_price", "availability")] for each in variants] == [
        ["K-S", "24.50", "30.00", "InStock"],
        ["K-L", "39.00", "", "OutOfStock"],
    ]
    assert read(f'{NAME}<p class="price">€29.40</p>{BUY}{script}')[1] == []


def test_a_price_that_only_a_script_has_is_not_trusted():
    product, _, problems = read(f"{NAME}{BUY}<script>var product = {json.dumps(SHOPIFY)}</script>")
    assert product["price"] == "" and "shows no price" in problems[0]


@pytest.mark.parametrize(("declared", "shown", "price"), [("24.990", "$24.990", "24990"), (2450, "$24.50", "24.50")])
def test_a_declared_price_in_the_wrong_unit_gives_way_to_the_shown_one(declared, shown, price):
    assert read(f"{NAME}<p>{shown}</p>", kettle(offers=offer(declared)))[0]["price"] == price


@pytest.mark.parametrize(
    ("box", "sku"),
    [
        ('<input type="hidden" name="product_id" value="4781720">', "4781720"),
        ("<script>track({productId: '4781720'})</script>", "4781720"),
        ("<script>track({categoryId: '4781720'})</script>", ""),
        ("<p>Ahorra con el código VERANO20</p>", ""),
    ],
)
def test_a_number_in_the_address_is_the_sku_only_if_the_page_calls_it_the_product_s_id(box, sku):
    product, _, _ = read(f'{NAME}<p class="price">€5</p>{BUY}{box}', url="https://shop.example/kettle/p4781720")
    assert product["sku"] == sku


@pytest.mark.parametrize(
    "box",
    [
        "<p>Pick up in store</p><p>Unavailable</p>",
        "<p>Is discontinued by manufacturer: No</p>",
        "<table><tr><td>Red<td>€31.00<td>Out of stock<tr><td>Blue<td>€32.00<td></table>",
    ],
)
def test_words_about_a_branch_or_another_offer_do_not_make_the_product_sold_out(box):
    assert read(f'{NAME}<p class="price">€24.50</p>{box}')[0]["availability"] == "InStock"


def test_the_cost_of_delivery_is_not_the_price_of_a_sold_out_product():
    product, _, _ = read(f"{NAME}<p>Sold out</p><p>Pristatymas: 3,00 €</p>", kettle())
    assert (product["price"], product["availability"]) == ("", "OutOfStock")
