"""Weighs what a page declares against what it shows, and gives the product that `from="product"` reads."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from webharvest.extraction.automatic.product import codes, currencies
from webharvest.extraction.automatic.product.declared import Declared, Offer, declared_of
from webharvest.extraction.automatic.product.layout import Layout
from webharvest.extraction.automatic.product.prices import Amount, amounts_of, list_price_of
from webharvest.extraction.automatic.product.stock import shown_stock
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import StructuredData
from webharvest.extraction.page.text import tidy

# The score at which an amount is the price by itself, and that at which it overrules a declared price.
_LIKELY = 3.3
_SURE = 5.0
# A declared price is confirmed by an amount that scores at most this much less than the best.
_CONFIRMS = 3.5
# Two amounts whose scores are closer than this are equally likely.
_MARGIN = 0.3
_NEAR_LINES = 30
_MAX_WITH_TAX = Decimal("1.28")
_REMEDY = "give the field a locator in a template that extends this one"
_NO_PRODUCT = "the page declares no product, and shows no price with a buy button beside its headline"
_NO_PRICE = 'the page shows no price for the product; if a script writes it, add render="true" to the <page>'


@dataclass(frozen=True, slots=True)
class _Doubt:
    reason: str


def product_of(document: Document, structured: StructuredData) -> tuple[dict[str, Any], dict[str, str]]:
    """The product's values by name, as JSON; and for each value that was held back, the reason.

    A page that is not about one product has no values, and a reason for `name`.
    """
    if document.kind != "html":
        return {}, {"name": "the page is not HTML"}
    url = _own_url(document, structured)
    titles = [*structured.tags.get("og:title", ())[:1], tidy(document.title)]
    declared = declared_of(document, structured, url, titles + [tidy(h1.text) for h1 in document.select("h1")[:5]])
    layout = Layout(document, [declared.name] if declared.name else titles)
    offers = [*declared.offers, declared.tagged]
    amounts = amounts_of(layout, {offer.price for offer in offers if offer.price})
    price, sign = _price(declared, amounts, url)
    showing = [each for each in amounts if each.value == price]
    is_near = any(abs(layout.distance(each.line) or 0) < _NEAR_LINES for each in showing)
    stock, is_stated = shown_stock(layout)
    sku = codes.sku_of(layout, url, declared.sku or _agreed(offer.sku for offer in declared.offers))
    kind = "".join(structured.tags.get("og:type", ())).lower()
    signs = (is_near, any(each.score >= _SURE for each in showing), stock, sku, sku and sku in url, "product" in kind)
    name = declared.name or (layout.best_text(layout.headline)[1] if layout.headline else titles[0])
    if not name or not (declared.exists or sum(map(bool, signs)) >= (3 if kind == "article" else 2)):
        return {}, {"name": _NO_PRODUCT}
    # A shop that shows a price beside the headline, and does not call the product sold out, offers it.
    availability = _availability(declared, stock or ("InStock" if is_near else None), is_stated)
    gtin = codes.valid_gtin(declared.gtin or _agreed(each.gtin for each in declared.offers))
    product = {
        "name": name,
        "price": price if isinstance(price, Decimal) else None,
        "availability": availability,
        "sku": sku,
        "brand": declared.brand or codes.shown_brand(layout),
        "gtin": gtin or codes.shown_gtin(layout),
        "image": declared.image or layout.picture,
        "variants": _variants(declared),
    }
    if isinstance(price, Decimal):
        offer = next((each for each in offers if each.price == price), Offer())
        stated = (offer.currency, *(each.currency for each in offers), currencies.iso_code(structured.currency))
        currency = next((code for code in stated if code and currencies.may_mean(sign, code)), None)
        product["currency"] = currency or currencies.code_of(sign, document, url)
        former = (list_price_of(price, amounts), offer.list_price)
        product["list_price"] = next((each for each in former if each and each > price), None)
    elif price or availability != "OutOfStock":
        return product, {"price": price.reason if price else _NO_PRICE}
    return _plain(product), {}


def _price(declared: Declared, amounts: list[Amount], url: str) -> tuple[Decimal | _Doubt | None, str]:
    """The current price, and the currency sign that the page writes beside it."""
    current = [each for each in amounts if not each.is_old]
    best = current[0] if current else None

    def preference(offer: Offer) -> tuple[bool, bool, Decimal | None]:
        """The variant that the URL names comes first, and then the cheapest that can be bought."""
        return not (offer.url == url and "?" in url), offer.availability == "OutOfStock", offer.price

    offers = sorted((each for each in declared.offers if each.price), key=preference)
    if offers := offers + ([declared.tagged] if declared.tagged.price else []):
        first, values = offers[0], {each.price for each in offers}
        same = next((each for each in current if each.value in values), None)
        if best and same and _adds_tax(same, best):
            return best.value, best.sign
        if best and same and same.score >= best.score - _CONFIRMS and not _is_reduced(same, best):
            return same.value, same.sign
        is_past = not same and any(each.is_old and each.value == first.price for each in amounts[:4])
        if best is None or (first.currency and not currencies.may_mean(best.sign, first.currency)):
            return (
                _Doubt(f"the declared price {first.price} is a former one; {_REMEDY}") if is_past else first.price
            ), ""
        if not is_past and best.score < _LIKELY:
            return first.price, ""
        if not is_past and best.score < _SURE:
            return _Doubt(f"the page declares the price {first.price} but shows {best.value}; {_REMEDY}"), ""
    if best is None or best.score < 1:
        return None, ""
    if best.score < _LIKELY:
        return _Doubt(f"{best.value} may be the price, but nothing on the page marks it as such; {_REMEDY}"), ""
    rival = next((each for each in current if each.value != best.value and each.sign == best.sign), None)
    if rival and rival.score > best.score - _MARGIN and not _is_reduced(rival, best):
        return _Doubt(f"the price may be {best.value} or {rival.value}; {_REMEDY}"), ""
    return best.value, best.sign


def _adds_tax(amount: Amount, best: Amount) -> bool:
    """Whether the amount is without tax, and the best one beside it is the same price with tax."""
    is_beside = abs(best.line - amount.line) < 3 and best.sign == amount.sign and best.score >= _SURE
    return amount.is_net and not best.is_net and is_beside and 1 < best.value / amount.value <= _MAX_WITH_TAX


def _is_reduced(amount: Amount, best: Amount) -> bool:
    """Whether the best amount is a lower price in the same box."""
    return best.value < amount.value and abs(best.line - amount.line) < 2 and best.score >= _SURE


def _availability(declared: Declared, shown: str | None, is_stated: bool) -> str | None:
    """A product is in stock if any variant is. Only plain words on the page overrule what it declares."""
    states = {offer.availability for offer in declared.offers} - {None} or {declared.tagged.availability}
    state = next((each for each in ("InStock", "PreOrder", "BackOrder", "OutOfStock") if each in states), None)
    is_overruled = is_stated and len(states) == 1 and state in ("InStock", "OutOfStock")
    return shown if state is None or is_overruled else state


def _variants(declared: Declared) -> list[dict[str, Any]]:
    """The offers, if there are several. `id` is the SKU, GTIN, name or URL that tells one from the others."""
    offers = declared.offers
    for key in ("sku", "gtin", "name", "url") if len(offers) > 1 else ():
        ids = Counter(getattr(offer, key) for offer in offers)
        if len(ids) == len(offers) and None not in ids:
            return [_plain({"id": getattr(offer, key), **asdict(offer)}) for offer in offers]
    if len({(each.price, each.availability) for each in offers if each.price and each.availability}) < 2:
        return []
    return [_plain({"id": str(number), **asdict(offer)}) for number, offer in enumerate(offers, 1)]


def _agreed(values: Iterable[str | None]) -> str | None:
    distinct = set(values) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _own_url(document: Document, structured: StructuredData) -> str:
    """The page's address; for a saved file, the one that it gives for itself."""
    links = (each.attr("href") or "" for each in document.select("link[rel=canonical]"))
    named = (document.resolve(each) or "" for each in (*structured.tags.get("og:url", ()), *links))
    return next((url for url in (document.url, *named) if url.startswith("http")), document.url)


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    return {name: format(value, "f") if isinstance(value, Decimal) else value for name, value in values.items()}
