"""A page that is not about one product gives no record, and one reason."""

import pytest

from tests.extraction.automatic.test_product import BUY, RELATED, kettle, offer, read

PROSE = f"<p>{'We boiled water in it each morning for a month, and it has not begun to rust. ' * 3}</p>" * 4
ITEM = '<td><a href="/kettle"><img src="k.jpg">{}</a><td class="price">{}<td><input name="qty" value="2">'
STARS = {"aggregateRating": {"@type": "AggregateRating", "ratingValue": 4.8, "reviewCount": 120}}


def columns(*prices):
    features = "<ul><li>Cast iron<li>Enamel inside<li>For all stoves<li>Made in Iwate</ul>"
    return "".join(f'<div class="model"><p class="price">{each}</p>{features}{BUY}</div>' for each in prices)


# For each page: a word of the reason, the title, the body and the structured data.
PAGES = {
    "cart": (
        "cart",
        "Your Shopping Cart – Forge",
        f"""<h1>Your cart</h1><table><tr>{ITEM.format("Iron kettle", "$24.00")}<td>SKU: K-120<td>In stock</table>
        <p>Subtotal <b class="price">$48.00</b></p><button name="checkout">Check out</button>{RELATED}""",
    ),
    "cart that declares its item": (
        "cart",
        "Basket (1 item) | Forge",
        '<h1>Basket (1 item)</h1><p>Iron kettle</p><p class="price">£24.00</p><button>Buy now</button>',
        kettle(offers=offer(24)),
    ),
    "checkout": (
        "cart",
        "Checkout - Forge",
        '<h1>Forge</h1><h2>Order summary</h2><p>Total</p><p class="price">$53.00</p><button>Complete purchase</button>',
    ),
    "cart with no name": (
        "cart",
        "Forge",
        f"""<h1>Forge</h1><table><tr>{ITEM.format("Iron kettle", "$24.00")}<td>In stock</table>
        <p class="price">Order total: $48.00</p><a href="/pay">Proceed to checkout</a>""",
    ),
    "Japanese cart": (
        "cart",
        "鉄器屋 / ショッピングカート",
        f"""<h1>ショッピングカート</h1><table><tr>{ITEM.format("南部鉄瓶", "￥6,600")}</table>
        <p class="price">合計：￥13,200 税込</p><button>ご購入手続きへ</button>""",
    ),
    "Japanese order form": (
        "cart",
        "鉄器屋",
        """<h1>ご注文内容のご確認</h1><dl><dt>小計<dd>￥13,200<dt>送料<dd>￥660</dl>
        <p>お支払い合計 <span class="price">￥13,860</span>税込</p><button>注文する</button>""",
    ),
    "Chinese cart": (
        "cart",
        "我的购物车 - 铁匠商城",
        f"""<h1>我的购物车</h1><table><tr>{ITEM.format("铸铁壶", "¥199.00")}<td>有货</table>
        <p>总价：<em class="price">¥398.00</em></p><a class="btn">去结算</a>""",
    ),
    "Chinese order form": (
        "cart",
        "铁匠商城",
        '<h1>铁匠商城</h1><p>铸铁壶 x2 有货</p><p>应付总额：<b class="price">¥398.00</b></p><button>提交订单</button>',
    ),
    "news with an advertised product": (
        "article",
        "Tea makers meet in June",
        f"<h1>Tea makers meet in June</h1>{PROSE}<div><p>Iron kettle</p><p>$99</p></div>",
        {"@type": "NewsArticle"},
        kettle(offers=offer(99)),
    ),
    "news behind a paywall": (
        "article",
        "Tea makers meet in June",
        '<h1>Tea makers meet in June</h1><p class="price">€0.99</p><button class="buy-button">Read on</button>',
        {"@type": "NewsArticle"},
    ),
    "blog post with a link to a shop": (
        "article",
        "A month with an iron kettle",
        f"""<h1>A month with an iron kettle</h1>{PROSE}<p class="price">$99.00</p>
        <a class="buy-button" href="https://other.example/k"><img src="b.png"></a>""",
    ),
    "comparison": (
        "compares",
        "Iron kettle vs Steel kettle",
        f"""<h1>Iron kettle vs Steel kettle</h1><table><tr><th><th>Iron kettle<th>Steel kettle
        <tr><th>Price<td class="price">$99.00<td class="price">$45.00<tr><td><td>{BUY}<td>{BUY}</table>""",
    ),
    "Japanese comparison": ("compares", "鉄瓶3機種を比較", f"<h1>鉄瓶3機種を比較</h1>{columns('9,900円', '4,500円')}"),
    "Chinese comparison": ("compares", "商品对比", f"<h1>商品对比</h1>{columns('¥199.00', '¥299.00')}"),
    "category that declares a range of prices": (
        "list",
        "Mugs",
        f"<h1>Mugs</h1>{RELATED}",
        {"@type": "Product", "name": "Mugs", "offers": {"@type": "AggregateOffer", "lowPrice": 3, "highPrice": 5}},
    ),
    "category without pictures": (
        "list",
        "Mugs",
        "<h1>Mugs</h1>"
        + "".join(f'<div><a href="/{n}">Mug {n}</a><p class="price">${n}.00</p>{BUY}</div>' for n in (3, 4, 5)),
    ),
    "category with prices on request": (
        "no product",
        "Lathes",
        "<h1>Lathes</h1>"
        + "".join(f'<div><a href="/{n}"><img src="l.jpg">Lathe {n}</a><p>Call for price</p></div>' for n in range(3)),
    ),
    "service that declares a product for its stars": (
        "no product",
        "Removals in Leeds",
        f"<h1>Removals in Leeds</h1>{PROSE}",
        {"@type": "Product", "name": "Removals in Leeds", **STARS},
    ),
    "plan with a monthly fee": (
        "no product",
        "Mail for teams",
        '<h1>Mail for teams</h1><div>€17.00</div><div>/mo for a year</div><a class="buy-button">Try it</a>',
    ),
    "service that offers a quote": ("no product", "Plumbing", "<h1>Plumbing</h1><a href=/c>Call for a quote</a>"),
    "wish list": ("not about one", "Forge", f'<h1>My wishlist</h1><p>Iron kettle</p><p class="price">$24.00</p>{BUY}'),
    "post whose author is in the address": ("no product", "Post", "<h1>Post</h1><p>@forge1898</p><p>We are open.</p>"),
}


@pytest.mark.parametrize("case", PAGES)
def test_a_page_that_is_not_about_one_product_gives_no_record_and_one_reason(case):
    reason, title, body, *data = PAGES[case]
    product, variants, problems = read(body, *data, title=title, url="https://shop.example/forge1898")
    assert (product, variants, len(problems)) == (None, [], 1)
    assert reason in problems[0]


def test_a_rejected_page_has_one_row_in_the_errors(site, project):
    site["/cart"] = f"<title>Cart</title>{PAGES['cart'][2]}"
    site["/kettle"] = f'<h1>Iron kettle</h1><p class="price">$24.00</p>{BUY}'
    project.crawl("product", seeds=f"{site.url('/cart')} {site.url('/kettle')}")
    [reason] = project.column("errors", "reason")
    assert "cart" in reason and '"products" was left out' in reason


MINI_CART = '<div><h2>Your cart</h2><p>Subtotal: $48.00</p><a href="/pay">Checkout</a></div>'


@pytest.mark.parametrize(
    ("name", "rest", "data"),
    [
        ("Shopping cart", BUY, []),
        ("ショッピングカート", "<p>合計 $24.00</p><button>カートに入れる</button>", []),
        ("Iron kettle", BUY + MINI_CART, []),
        ("Iron kettle", f"<p>Sold out</p>{MINI_CART}", []),
        ("Iron kettle", "<p>Total: $24.00</p><button>Buy now</button><button>Checkout with PayPal</button>", []),
        ("Plants vs Robots", BUY + RELATED, []),
        ("Iron kettle", f"{BUY}<h2>Compare</h2>{columns('$45.00', '$99.00')}", []),
        ("Iron kettle", BUY, [{"@type": "Article"}]),
        ("Iron kettle", "", [{"@type": "Article"}, kettle(offers=offer(24))]),
        ("Iron kettle", BUY, [kettle(**STARS)]),
    ],
)
def test_a_product_page_that_resembles_another_kind_gives_its_record(name, rest, data):
    product, _, problems = read(f'<h1>{name}</h1><p class="price">$24.00</p>{rest}', *data, title=f"{name} | Forge")
    assert (product["name"], product["price"], problems) == (name, "24.00", [])


def test_a_category_in_the_title_does_not_make_a_page_a_cart():
    body = '<h1>Hamper</h1><p class="price">$24.00</p><button>Buy now</button>'
    assert read(body, title="Hamper | Basket | Forge")[0]["price"] == "24.00"


def test_the_first_of_several_models_side_by_side_does_not_give_the_price():
    product, _, [problem] = read(f"<h1>Iron kettle</h1><div>{columns('$45.00', '$99.00', '$120.00')}</div>")
    assert product["price"] == "" and "side by side" in problem
