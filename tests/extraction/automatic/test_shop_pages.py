"""Whole product boxes in the styles of common shop systems, with the promotions and options that surround a price."""

import json

import pytest

from tests.extraction.automatic.test_product import RELATED, kettle, offer, read

EN, JA, ZH = "Iron kettle", "南部鉄瓶 あられ 1.2L", "铁匠 铸铁茶壶 1.2L 无涂层"
COLUMNS = ("price", "list_price", "currency", "availability", "sku", "brand")


def data(**properties):
    return f'<script type="application/ld+json">{json.dumps(kettle(**properties))}</script>'


def money(amount):
    return f'<span class="woocommerce-Price-amount amount"><bdi><span>£</span>{amount}</bdi></span>'


# For each page: the product's name, the page's title, its body, and the values of COLUMNS. "-" is an empty cell.
PAGES = {
    "Shopify, sold out": (
        EN,
        f"{EN} – Forge",
        f"""<div class="announcement-bar">Free shipping on orders over $75</div><div class="product__info">
        <h1>{EN}</h1><div class="price price--sold-out"><div class="price__regular"><span class="visually-hidden">
        Regular price</span><span class="price-item price-item--regular">$89.00 CAD</span></div>
        <div class="price__sale"><s class="price-item"></s><span class="visually-hidden">Sale price</span>
        <span class="price-item price-item--sale">$89.00 CAD</span></div><span class="badge price__badge-sale">Sale
        </span><span class="badge price__badge-sold-out">Sold out</span></div>
        <p>Pay in 4 interest-free installments of $22.25</p>
        <form action="/cart/add"><button type="submit" disabled>Sold out</button></form></div>""",
        "89.00 - CAD OutOfStock - -",
    ),
    "Shopify, with a subscription": (
        EN,
        f"{EN} – Forge",
        f"""<h1>{EN}</h1><fieldset><div class="plan"><span>Subscribe &amp; save 15%</span>
        <div class="plan-price">£34.00</div></div><div class="plan"><span>One-time purchase</span>
        <div class="plan-price">£40.00</div></div></fieldset><button>Add to cart</button>""",
        "40.00 - GBP InStock - -",
    ),
    "Shopify, with a price that needs a code": (
        EN,
        f"{EN} – Forge",
        f"""<h1>{EN}</h1><div class="product-price"><span class="money">$60.00 USD</span></div>
        <div class="promo-price"><span class="money">$48.00 USD</span> with code TEA20</div>
        <p>Brand: Iwate</p><button>Add to cart</button>""",
        "60.00 - USD InStock - Iwate",
    ),
    "Shopify, Japanese": (
        JA,
        f"{JA} – 鉄器屋",
        f"""<h1>{JA}</h1><div class="price price--on-sale"><div class="price__regular"><span class="visually-hidden">
        通常価格</span><span class="price-item price-item--regular">¥9,900 JPY</span></div><div class="price__sale">
        <span class="visually-hidden">通常価格</span><s class="price-item price-item--regular">¥13,200 JPY</s>
        <span class="visually-hidden">セール価格</span><span class="price-item price-item--sale">¥9,900 JPY</span></div>
        <span class="badge price__badge-sale">セール</span><span class="badge price__badge-sold-out">売り切れ</span>
        </div><p>税込み。配送料はチェックアウト時に計算されます。</p><button>カートに追加する</button>""",
        "9900 13200 JPY InStock - -",
    ),
    "WooCommerce, with a range": (
        EN,
        f"{EN} - Forge",
        f"""<div class="summary"><h1>{EN}</h1><p class="price">{money("18.00")} – {money("42.00")}
        <span class="screen-reader-text">Price range: £18.00 through £42.00</span></p>
        <button class="single_add_to_cart_button disabled">Add to basket</button><div class="product_meta">
        <span>SKU: <span class="sku">N/A</span></span> <span>Category: <a href="/c">Kettles</a></span>
        <span>Brand: <a href="/b">Iwate</a></span></div></div>""",
        "18.00 - GBP InStock - Iwate",
    ),
    "WooCommerce, with a tax suffix": (
        EN,
        f"{EN} - Forge",
        f"""<div class="summary"><h1>{EN}</h1><p class="price"><del>{money("50.00")}</del> <ins>{money("40.00")}</ins>
        <small class="woocommerce-price-suffix">ex. VAT ({money("48.00")} inc. VAT)</small></p>
        <p class="stock in-stock">3 in stock (can be backordered)</p><button>Add to basket</button>
        <span>SKU: <span class="sku">kettle-black</span></span></div>""",
        "48.00 - GBP InStock kettle-black -",
    ),
    "WooCommerce, with options": (
        EN,
        f"{EN} - Forge",
        f"""<div class="summary"><h1>{EN}</h1><p class="price">{money("40.00")}</p>
        <p class="stock available-on-backorder">Available on backorder</p><p>Gift wrap (+{money("3.00")})</p>
        <dl><dt>Options total<dd>{money("0.00")}<dt>Grand total<dd>{money("40.00")}</dl>
        <button>Add to basket</button></div>{data(sku=1187)}""",
        "40.00 - GBP BackOrder 1187 -",
    ),
    "Magento, with options": (
        EN,
        EN,
        f"""<h1 class="page-title"><span>{EN}</span></h1><div class="product-info-price"><div class="price-box">
        <span class="normal-price"><span class="price-label">As low as</span><span class="price-wrapper"
        data-price-type="finalPrice"><span class="price">€52.00</span></span></span></div>
        <div class="stock available"><span>In stock</span></div><div class="product attribute sku">
        <strong>SKU</strong><div class="value">MH01</div></div></div><button>Add to Cart</button>""",
        "52.00 - EUR InStock MH01 -",
    ),
    "Magento, with tier prices": (
        EN,
        EN,
        f"""<h1>{EN}</h1><div class="price-box price-final_price"><span class="price-wrapper price-including-tax"
        data-label="Incl. Tax"><span class="price">£36.00</span></span> <span class="price-wrapper price-excluding-tax"
        data-label="Excl. Tax"><span class="price">£30.00</span></span></div><ul class="prices-tier">
        <li>Buy 5 for <span class="price">£32.40</span> each and save 10%</ul><button>Add to Basket</button>
        <table><tr><th>Manufacturer<td>Iwate<tr><th>SKU<td>24-MB01</table>""",
        "36.00 - GBP InStock 24-MB01 Iwate",
    ),
    "a wholesaler's table of quantities": (
        EN,
        f"{EN} | Forge",
        f"""<h1>{EN}</h1><p>Item #: 55-1020</p><table class="prices"><tr><th>Quantity<th>Price<tr><td>1 - 9<td>£12.50
        <tr><td>10 - 49<td>£11.00<tr><td>50+<td>£9.75</table><p>Ships in 2 days</p><button>Add to cart</button>""",
        "12.50 - GBP InStock 55-1020 -",
    ),
    "EC-CUBE 4": (
        JA,
        f"鉄器屋 / {JA}",
        f"""<h1><a href="/">鉄器屋</a></h1><div class="ec-cartNavi">0 <div class="ec-cartNavi__price">￥0</div></div>
        <div class="ec-productRole__profile"><h2 class="ec-headingTitle">{JA}</h2><span class=
        "ec-productRole__priceRegular">通常価格：<span class="price01-default">￥16,500 ～ ￥22,000</span>税込</span>
        <div class="ec-productRole__price"><span class="ec-price__price price02-default">￥13,200 ～ ￥18,700</span>
        <span class="ec-price__tax">税込</span></div><div class="ec-productRole__code">商品コード：
        <span class="product-code-default">tetsu-01 ～ tetsu-03</span></div><button>カートに入れる</button></div>""",
        "13200 16500 JPY InStock tetsu-01 -",
    ),
    "EC-CUBE 2": (
        JA,
        f"鉄器屋 / {JA}",
        f"""<div id="detailrightbloc"><dl class="product_code"><dt>商品コード：<dd>K-120</dl><h2>{JA}</h2>
        <dl class="normal_price"><dt>通常価格(税込)：<dd class="price"><span>16,500</span>円</dl>
        <dl class="sale_price"><dt>販売価格(税込)：<dd class="price"><span>13,200</span>円</dl>
        <div class="point">ポイント：<span>120</span>Pt</div><dl class="maker"><dt>メーカー：<dd>岩手工房</dl>
        <div class="attention">申し訳ございませんが、只今品切れ中です。</div></div>""",
        "13200 16500 JPY OutOfStock K-120 岩手工房",
    ),
    "a Japanese mall, with a coupon": (
        f"【最大2,000円OFFクーポン】{JA} 送料無料",
        f"【市場】【最大2,000円OFFクーポン】{JA} 送料無料：鉄器屋",
        f"""<p>3,980円以上で送料無料</p><table><tr><td><span class="catch_copy">クーポン利用で11,200円！</span><br>
        <span class="item_name"><b>【最大2,000円OFFクーポン】{JA} 送料無料</b></span><tr><td>商品番号：
        <span class="item_number">k120</span><tr><td>当店通常価格 <span class="double_price">16,500円</span> (税込)
        <tr><td>価格 <span class="price2">13,200円</span> <span>(税込) 送料込</span><tr><td>132ポイント(1倍)
        <tr><td><button>商品をかごに追加</button><button>ご購入手続きへ</button></table>""",
        "13200 16500 JPY InStock k120 -",
    ),
    "a Japanese mall, with a price after points": (
        JA,
        f"{JA} : k120 : 鉄器屋 - 通販",
        f"""<div class="mdItemName"><p class="elName">{JA}</p></div><div class="mdItemPrice"><p>メーカー希望小売価格
        16,500円</p><p class="elPrice"><span class="elPriceNumber">13,200</span><span>円</span></p><p>20%OFF</p>
        <p class="elRealPrice">実質 <span>12,540</span>円</p><p>5%獲得（660円相当）</p></div><p>送料無料（東京都）</p>
        <p>お取り寄せ</p><button>カートに入れる</button><dl><dt>商品コード<dd>k120</dl>""",
        "13200 16500 JPY BackOrder k120 -",
    ),
    "a small Japanese shop, with tax in brackets": (
        JA,
        f"{JA} - 鉄器屋",
        f"""<h2 class="product_name">{JA}</h2><table><tr><th>型番<td>K-120<tr><th>定価<td>16,500円(税1,500円)
        <tr><th>販売価格<td>13,200円(税1,200円)<tr><th>在庫状況<td>残り3個</table>
        <input type="submit" value="カートに入れる">""",
        "13200 16500 JPY InStock K-120 -",
    ),
    "a Japanese shop, before the release": (
        JA,
        f"{JA} | 鉄器屋",
        f"""<h1>{JA}</h1><p>予約受付中</p><p class="price">本体価格 12,000円＋税</p>
        <p class="price">税込価格 13,200円</p>
        <p>ブランド：岩手工房</p><button>カートに入れる</button>""",
        "13200 - JPY PreOrder - 岩手工房",
    ),
    "a Chinese mall": (
        ZH,
        f"【铁匠茶壶】{ZH}【行情 报价 价格 评测】-商城",
        f"""<div class="itemInfo-wrap"><div class="sku-name">{ZH}</div><div class="summary-price"><div class="dt">
        秒 杀 价</div><div class="dd"><span class="p-price"><span>￥</span><span class="price">199.00</span></span>
        <span class="pricing">[<del>￥299.00</del>]</span><a href="#">降价通知</a></div></div><div class="plus-price">
        <span class="p-price-plus">￥189.00</span> PLUS会员专享价</div><div>优惠券 满199减20</div>
        <div>累计评价 2万+</div>
        <div class="store-prompt"><strong>有货</strong></div><div>白条分期 ￥66.33 x 3期</div>
        <a class="btn-special1" href="/gate">加入购物车</a></div><ul><li>品牌： <a href="/b">铁匠</a>
        <li>商品编号：100012043978</ul>""",
        "199.00 299.00 CNY InStock 100012043978 铁匠",
    ),
    "a Chinese marketplace, with a promotion": (
        ZH,
        f"{ZH}-集市",
        f"""<h3 class="tb-main-title">{ZH}</h3><ul class="tb-meta"><li><span>价格</span><div><strong id="J_StrPrice">
        <em>¥</em><em class="tb-rmb-num">299.00</em></strong></div><li><span>促销价</span><div><strong
        class="tb-promo-price"><em>¥</em><em class="tb-rmb-num">199.00 - 259.00</em></strong></div></ul>
        <p>月销量 2000+</p><p>运费 快递 ¥8.00</p><p>数量 (库存586件)</p><a href="#">立即购买</a>
        <a href="#">加入购物车</a>
        <ul><li>品牌:&nbsp;铁匠<li>货号:&nbsp;TJ-120</ul>""",
        "199.00 299.00 CNY InStock TJ-120 铁匠",
    ),
    "a Chinese marketplace, with a price after coupons": (
        ZH,
        f"{ZH}-集市",
        f"""<h1 class="mainTitle--a1">{ZH}</h1><p>已售 1万+</p><div class="priceWrap--b2">
        <div class="highlightPrice--c3">
        <span>券后</span><span>¥</span><span class="text--d4">179</span></div><div class="subPrice--e5">
        <span>优惠前</span><span>¥</span><span>199</span></div></div><p>预计明天发货</p><button>领券购买</button>""",
        "199 - CNY InStock - -",
    ),
    "a Chinese presale": (
        ZH,
        f"{ZH} - 铁匠商城",
        f"""<h1>{ZH}</h1><div class="price-box"><p>预售价 <b class="price">¥1,299</b></p>
        <p>定金 <b class="price">¥100</b>
        可抵¥200</p><p>尾款 <b class="price">¥1,099</b></p></div><p>型号：TJ-120</p><button>支付定金</button>""",
        "1299 - CNY PreOrder TJ-120 -",
    ),
    "a Taiwanese shop": (
        "鑄鐵茶壺 1.2L",
        "鑄鐵茶壺 1.2L - 鐵匠購物網",
        """<html lang="zh-TW"><h1>鑄鐵茶壺 1.2L</h1><p>品號：8812345</p><ul class="prdPrice">
        <li>市售價 <del>2,980</del>元
        <li class="special">促銷價 <span class="price">1,680</span>元</ul><p>3期0利率 每期560元</p>
        <p>品牌名稱：鐵匠</p><a href="#">直接購買</a><a href="#">放入購物車</a>""",
        "1680 2980 TWD InStock 8812345 鐵匠",
    ),
    "a declared price, and an accessory in the box": (
        EN,
        f"Forge: {EN}",
        f"""<h1>{EN}</h1><p>by <a href="/b">Iwate</a></p><div class="price-box"><span class="a-price">$99.00</span>
        <p>Typical price: <span class="a-price">$120.00</span></p></div><p>Only 4 left in stock - order soon.</p>
        <p>Add a trivet for <span class="price">$15.00</span></p><button>Add to Cart</button>
        {data(brand="Iwate", offers=offer(99))}""",
        "99.00 120.00 USD InStock - Iwate",
    ),
}


@pytest.mark.parametrize("case", PAGES)
def test_each_value_of_the_page_is_right(case):
    name, title, body, values = PAGES[case]
    product, _, problems = read(f"<main>{body}</main>{RELATED}", title=title)
    assert problems == []
    assert " ".join(product[column] or "-" for column in COLUMNS) == values
    assert product["name"] == name
