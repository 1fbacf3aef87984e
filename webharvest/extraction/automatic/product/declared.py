"""The page's own product, as its structured data declares it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from webharvest.extraction.automatic.product import words
from webharvest.extraction.automatic.product.currencies import iso_code
from webharvest.extraction.automatic.product.layout import name_fit
from webharvest.extraction.automatic.product.prices import parse_price
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import Json, parse_json
from webharvest.extraction.page.structured import StructuredData, is_standard_number
from webharvest.extraction.records import matches
from webharvest.web.dom import unescape

Item = dict[str, Any]

_PRODUCT = re.compile(r"(?i)Product(?:Group|Model)?|IndividualProduct|SomeProducts|Vehicle|Car")
# Properties whose items are other products than the page's.
_ABOUT_OTHERS = re.compile(
    r"is(?:RelatedTo|SimilarTo|AccessoryOr\w+|ConsumableFor|PartOf)|itemListElement|review|mentions"
)
_OFFER = re.compile(r"(?i)(?:Aggregate)?Offer")
_SELLER = re.compile(r".*(?:Page|Site|Organization|Store|Business|Offer)")
_OLD_PRICE = re.compile(r"(?i)List|Strikethrough|MSRP|SRP|MinimumAdvertised")
_STATES = {
    "InStock": r"instock|limited|onlineonly|instoreonly|available$|availablefororder|madetoorder",
    "OutOfStock": r"outofstock|oos$|soldout|discontinued|unavailable|notavailable",
    "PreOrder": r"preorder|presale",
    "BackOrder": r"backorder",
}
_GTINS = ("gtin", "gtin13", "gtin14", "gtin12", "gtin8", "isbn")
# Shops write these properties in any case. data-vocabulary.org and GoodRelations have their own names for some.
_NAMES = "name sku mpn productID brand image offers price lowPrice priceCurrency availability priceSpecification"
_PROPERTIES = {name.lower(): name for name in (*_NAMES.split(), *_GTINS)} | {
    "offer": "offers",
    "offerdetails": "offers",
    "currency": "priceCurrency",
    "haspricespecification": "priceSpecification",
    "hascurrencyvalue": "price",
    "hascurrency": "priceCurrency",
    "hasstockkeepingunit": "sku",
}
_MAX_DEPTH = 12
# Of several products, the page's own has at least this score.
_MIN_FIT = 0.55


@dataclass(frozen=True, slots=True)
class Offer:
    """One offer of the product or of a variant. Its members are the columns of the table `variants`."""

    name: str | None = None
    price: Decimal | None = None
    list_price: Decimal | None = None
    currency: str | None = None
    availability: str | None = None
    sku: str | None = None
    gtin: str | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Declared:
    """What the structured data and the <meta> tags say. `offers` has one for each variant or seller."""

    exists: bool
    # Whether it has a rating but no offer, as services and categories have to get stars in search results.
    is_only_rated: bool
    name: str | None
    sku: str | None
    # The maker's code.
    mpn: str | None
    gtin: str | None
    brand: str | None
    image: str | None
    offers: tuple[Offer, ...]
    # The offer of the <meta> tags, which shops often keep apart from the rest.
    tagged: Offer


def declared_of(document: Document, structured: StructuredData, url: str, titles: list[str]) -> Declared:
    """`url` is the page's own address, and `titles` are its title and headlines."""
    roots = _linked(structured.roots)
    items = _main_product(roots, url, titles)

    def tag(*names: str) -> str | None:
        keys = (prefix + name for name in names for prefix in ("product:", "og:", "og:product:"))
        return next((structured.tags[key][0].strip() for key in keys if key in structured.tags), None)

    def agreed(*names: str) -> str | None:
        """The value of the first property that has one, unless the product's items differ in it."""
        found = next(filter(None, ({text_of(item.get(name)) for item in items} - {None} for name in names)), set())
        return found.pop() if len(found) == 1 else None

    currency, amount, sale = tag("price:currency"), price_of(tag("price:amount")), price_of(tag("sale_price:amount"))
    old = amount if sale else price_of(tag("price:standard_amount", "original_price:amount"))
    tagged = Offer(
        None, sale or amount, old, iso_code(currency), state_of(tag("availability") or _loose_state(document))
    )
    offers = _distinct([offer for item in items for offer in _offers(item, Offer())])
    # Microdata often closes the product before its offer.
    if not offers and len(loose := [each for each in _items(roots) if _is_a(each, _OFFER)]) == 1:
        offers = [] if "itemOffered" in loose[0] else _offers(loose[0], Offer())
    if len(offers) < 2 and (listed := _form_variants(document, next(iter(offers), tagged).currency)):
        offers = listed
    return Declared(
        bool(items or tagged.price),
        any("aggregateRating" in item for item in items) and not (offers or tagged.price),
        next(filter(None, (text_of(item.get("name")) for item in items)), None),
        agreed("sku", "productGroupID", "inProductGroupWithID")
        or tag("sku", "retailer_item_id")
        or agreed("productID"),
        agreed("mpn") or tag("mfr_part_no"),
        agreed(*_GTINS) or tag("ean", "upc", "gtin", "isbn"),
        agreed("brand", "manufacturer") or tag("brand"),
        next(filter(None, (text_of(item.get("image"), "url", "contentUrl") for item in items)), None) or tag("image"),
        tuple(offers),
        tagged,
    )


def _loose_state(document: Document) -> str | None:
    """The page's one availability in microdata, if it is in no item."""
    found = document.select("[itemprop=availability i]")
    if len(found) != 1 or found[0].closest("[itemtype*=product i]"):
        return None
    return found[0].attr("href") or found[0].attr("content")


def _main_product(roots: list[Any], url: str, titles: list[str]) -> list[Item]:
    """The items of the page's product: one, or one for each variant or syntax. A list of products has none."""
    found = [pair for root in roots for pair in _products(root, False, set())]

    def score(item: Item, is_main: bool) -> float:
        links = (text_of(each, "@id", "url") for each in (item.get("url"), item.get("mainEntityOfPage")))
        paths = [_path(link) for link in links if link]
        fit = max(name_fit(text_of(item.get("name")) or "", title) for title in titles)
        return fit + 1.0 * is_main + (0.0 if not paths else 0.6 if _path(url) in paths else -0.3)

    scored = sorted(((score(*pair), pair[0]) for pair in found[:200]), key=lambda pair: -pair[0])
    names = {text_of(item.get("name")) for _, item in scored} - {None}
    if len(names) < 2:
        return [item for _, item in scored]
    best, name = scored[0][0], text_of(scored[0][1].get("name"))
    if best < _MIN_FIT:
        return []
    return [item for each, item in scored if each > best - (0.7 if text_of(item.get("name")) == name else 0.03)]


def _path(url: str) -> str:
    return re.sub(r"^(?:\w+:)?//[^/]*|/?(?:[?#].*)?$", "", url)


def _linked(roots: list[Any]) -> list[Any]:
    """A copy of the data in which the nodes with the same `@id` are one, and each reference is that node."""
    nodes: dict[str, Item] = {}

    def copy(value: Any, depth: int) -> Any:
        if isinstance(value, list):
            return [copy(each, depth + 1) for each in value] if depth < _MAX_DEPTH else []
        if not isinstance(value, dict):
            return value
        key = value.get("@id")
        # Some shops give all variants the page's address as their id.
        node = nodes.setdefault(key, {}) if isinstance(key, str) else {}
        if any(name in node and name in value and node[name] != value[name] for name in ("sku", "price")):
            node = {}
        for written, inner in value.items() if depth < _MAX_DEPTH else ():
            name, copied = _PROPERTIES.get(re.split("[/:]", written)[-1].lower()) or written, copy(inner, depth + 1)
            node[name] = _list(node.get(name)) + _list(copied) if name == "@type" else node.get(name) or copied
        return node

    return [copy(root, 0) for root in roots]


def _products(value: Any, is_main: bool, seen: set[int]) -> Iterator[tuple[Item, bool]]:
    """The outermost products in the data, each with whether the data calls it the page's main entity."""
    if isinstance(value, list):
        yield from (pair for each in value for pair in _products(each, is_main, seen))
    elif isinstance(value, dict) and len(seen) < 500 and id(value) not in seen:
        seen.add(id(value))
        if offered := _items(value.get("itemOffered")):
            own = {**value, "itemOffered": None} if len(offered) == 1 else None
            yield from (({**each, "offers": each.get("offers") or own}, is_main and bool(own)) for each in offered)
        elif _is_a(value, _PRODUCT) or (_items(value.get("offers")) and not _is_a(value, _SELLER)):
            page = value.get("mainEntityOfPage")
            yield value, is_main or page is True or bool(page and not text_of(page, "@id", "url"))
        else:
            for name, inner in value.items():
                if not _ABOUT_OTHERS.fullmatch(name):
                    yield from _products(inner, name in ("mainEntity", "mainEntityOfPage"), seen)


def _offers(item: Item, outer: Offer, depth: int = 0) -> list[Offer]:
    """The innermost offers under a product, a variant or an aggregate offer. Each inherits what it does not say."""
    specified = [each for each in _items(item.get("priceSpecification")) if not _is_conditional(each)]
    old = [each for each in specified if _OLD_PRICE.search(text_of(each.get("priceType")) or "")]
    sources = [item, *(each for each in specified if not any(each is other for other in old))]
    prices = (price_of(each.get(name)) for name in ("price", "lowPrice", "minPrice") for each in sources)
    offered = next(iter(_items(item.get("itemOffered"))), {})
    options = " / ".join(filter(None, (text_of((offered or item).get(name)) for name in ("color", "size"))))
    name = text_of(item.get("name")) or text_of(offered.get("name"))
    currency = next(filter(None, (text_of(each.get("priceCurrency")) for each in (*sources, *old))), None)
    own = Offer(
        options if depth and options and name in (None, outer.name) else name or outer.name,
        next(filter(None, prices), None) or outer.price,
        next(filter(None, (price_of(each.get("price")) for each in old)), None),
        iso_code(currency) or outer.currency,
        state_of(text_of(item.get("availability"), "@id", "name")) or outer.availability,
        text_of(item.get("sku")) or text_of(offered.get("sku")) or outer.sku,
        next(filter(None, (text_of(each.get(key)) for each in (item, offered) for key in _GTINS)), outer.gtin),
        text_of(item.get("url")) or outer.url,
    )
    for key in ("hasVariant", "offers") if depth < 3 else ():
        inner = [offer for each in _items(item.get(key)) for offer in _offers(each, own, depth + 1)]
        if any(offer.price or offer.availability for offer in inner):
            return inner
    return [own] if own.price or own.availability else []


def _form_variants(document: Document, currency: str | None) -> list[Offer]:
    """The variants in the order form of a WooCommerce shop, whose structured data has only their range of prices."""
    forms = document.select("form[data-product_variations]")
    data = parse_json(forms[0].attr("data-product_variations") or "") if len(forms) == 1 else None
    offers = []
    for each in _items(data.value if data else None):
        options = (text_of(value) for chosen in _items(each.get("attributes")) for value in chosen.values())
        price, regular = price_of(each.get("display_price")), price_of(each.get("display_regular_price"))
        state = "InStock" if each.get("is_in_stock") else "OutOfStock"
        name = " / ".join(filter(None, options)) or None
        offers.append(
            Offer(name, price, regular if regular != price else None, currency, state, text_of(each.get("sku")))
        )
    return offers


def _distinct(offers: list[Offer]) -> list[Offer]:
    """Without the repeats of a page that declares an offer twice, or in two syntaxes."""
    with_list_price_last = sorted(offers, key=lambda each: each.list_price is not None)
    fullest = {(each.sku, each.name, each.price, each.availability): each for each in with_list_price_last}
    return list(dict.fromkeys(fullest[each.sku, each.name, each.price, each.availability] for each in offers))


def _is_conditional(specification: Item) -> bool:
    """Whether it is a price for members, for a unit of weight, for delivery or for an instalment."""
    if "validForMemberTier" in specification or _is_a(specification, re.compile("Delivery.*|Payment.*")):
        return True
    units = (each.get("unitCode") for each in _items(specification.get("referenceQuantity")))
    return any(unit not in (None, "C62", "H87", "EA") for unit in units) or "Installment" in str(
        specification.get("priceComponentType")
    )


def price_of(value: Any) -> Decimal | None:
    value = next(iter(_list(value)), None)
    if (text := text_of(value)) is None:
        return None
    if is_standard_number(Json(value, structured=True)) or re.fullmatch(r"\d+\.\d{4,}", text):
        number = Decimal(text)
        if not 0 < number < 10**15:
            return None
        # A price such as 67.8400 or 19.989999 was a database's or a binary number.
        return round(number, 2) if re.search(r"\.\d{4}", text) and number > 1 else number
    return parse_price(text)


def state_of(written: str | None) -> str | None:
    word = re.sub(r"^.*[/:]|[\W_]", "", written or "").lower()
    if state := next((state for state, pattern in _STATES.items() if re.match(pattern, word)), None):
        return state
    # Microdata often has the words that the page shows.
    said = (("OutOfStock", words.OUT_OF_STOCK), ("InStock", words.IN_STOCK))
    return next((state for state, pattern in said if pattern.search((written or "")[:60])), None)


def text_of(value: Any, *keys: str) -> str | None:
    """A property's first value as text. Of an item, that is its name or one of its `keys`."""
    for each in _list(value):
        if isinstance(each, dict):
            each = next(filter(None, map(each.get, keys or ("name", "@value"))), None)
            each = next(iter(_list(each)), None)
        if isinstance(each, str | int | float) and not isinstance(each, bool):
            text = " ".join(matches.text(Json(each)).split())
            if text.lower() not in ("", "null", "none", "n/a", "undefined"):
                return unescape(unescape(text)) if ";" in text else text
    return None


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _items(value: Any) -> list[Item]:
    return [item for each in _list(value) for item in _list(each) if isinstance(item, dict)]


def _is_a(item: Item, types: re.Pattern[str]) -> bool:
    return any(
        isinstance(name, str) and types.fullmatch(re.split("[/#:]", name)[-1]) for name in _list(item.get("@type"))
    )
