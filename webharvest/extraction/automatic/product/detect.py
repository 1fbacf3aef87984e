"""Weighs what a page declares against what it shows, and gives the product that `from="product"` reads."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Any

from webharvest.extraction.automatic.product import codes, currencies, words
from webharvest.extraction.automatic.product.declared import Declared, Offer, declared_of
from webharvest.extraction.automatic.product.layout import Layout
from webharvest.extraction.automatic.product.other_pages import other_kind
from webharvest.extraction.automatic.product.prices import Amount, amounts_of, list_price_of, parallel_to, price_request
from webharvest.extraction.automatic.product.scripts import scripted_offers
from webharvest.extraction.automatic.product.stock import shown_stock
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import StructuredData
from webharvest.extraction.page.text import tidy

# The score at which an amount is the price by itself, and that at which it overrules a declared price.
_LIKELY = 4.0
_SURE = 5.7
# A weaker amount is the price if it scores this much more than any other.
_CLEAR_LEAD = 2.0
# A price with this score is itself a sign that the page is about a product.
_MARKED = 5.0
# A declared price is confirmed by an amount that scores at most this much less than the best.
_CONFIRMS = 3.5
# Two amounts whose scores are closer than this are equally likely.
_MARGIN = 0.3
_NEAR_LINES = 30
# Prices in the same markup, this many lines apart, are those of models with descriptions of their own.
_MODEL_LINES = 4
# Open Graph types of pages that need one more sign of a product.
_OTHER_TYPE = re.compile("article|blog|restaurant|place|profile|video")
_REMEDY = "give the field a locator in a template that extends this one"
_NO_PRODUCT = "the page has no product offer in its structured data, and too few signs of one beside its headline"
_NO_PRICE = 'the page shows no price for the product; if a script writes it, add render="true" to the <page>'


@dataclass(frozen=True, slots=True)
class _Doubt:
    reason: str
    # The likeliest amount, if it would be the price but for its rivals.
    value: Decimal | None = None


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
    name = declared.name or (layout.best_text(layout.headline)[1] if layout.headline else titles[0])
    scripted = scripted_offers(document, name)
    in_scripts = [offer for each in scripted for offer in each]
    amounts = amounts_of(layout, {offer.price for offer in (*offers, *in_scripts) if offer.price})
    stock, is_stated = shown_stock(layout)
    availability = _availability(declared, stock, is_stated) or _best_state(in_scripts)
    price, sign = _price(declared, amounts, url, availability == "OutOfStock")
    request = price_request(layout)
    # Services offer quotes too, and so do shops that show a price.
    is_plain = bool(words.PRICE.search(request)) or "pricing" in request.lower()
    if is_asked_for := bool(request) and (price is None or (is_plain and not any(map(_is_firm, amounts)))):
        price = _Doubt(f'the shop gives the price only on request ("{request}")')
    showing = [each for each in amounts if each.value == (price.value if isinstance(price, _Doubt) else price)]
    is_near = any(abs(layout.distance(each.line) or 0) < _NEAR_LINES for each in showing)
    own_sku = codes.sku_of(layout, url, declared.sku or _agreed(offer.sku for offer in declared.offers))
    sku = own_sku or codes.id_in_url(layout, url) or _agreed(offer.sku for offer in in_scripts)
    sku = sku or declared.mpn or codes.shown_model(layout)
    if reason := other_kind(layout, declared, amounts, structured.types, url, has_sku=bool(own_sku)):
        return {}, {"name": reason}
    kind = "".join(structured.tags.get("og:type", ())).lower()
    is_marked = any(each.score >= _MARKED for each in showing) or _conditional_price(amounts)
    # Articles have ids too, so an id is a sign of a product only together with another.
    signs = [is_near, is_marked, stock, own_sku or (sku and (is_near or stock or is_asked_for))]
    signs += [own_sku and own_sku in url, "product" in kind, any(offer.price for offer in in_scripts)]
    signs += [is_asked_for, is_asked_for and is_plain]
    is_declared = declared.exists and (own_sku or layout.buy_buttons or not declared.is_only_rated)
    if not name or not (is_declared or sum(map(bool, signs)) >= (3 if _OTHER_TYPE.match(kind) else 2)):
        return {}, {"name": _NO_PRODUCT}
    # A shop that names a price, and does not call the product sold out, offers it.
    availability = availability or ("InStock" if price and not is_asked_for else None)
    gtin = codes.valid_gtin(declared.gtin or _agreed(each.gtin for each in declared.offers))
    product = {
        "name": name,
        "price": price if isinstance(price, Decimal) else None,
        "availability": availability,
        "sku": sku,
        "brand": declared.brand or codes.shown_brand(layout),
        "gtin": gtin or codes.shown_gtin(layout),
        "image": declared.image or layout.picture,
        "variants": _variants(declared.offers),
    }
    if isinstance(price, Decimal):
        offer = next((each for each in offers if each.price == price), Offer())
        stated = (offer.currency, *(each.currency for each in offers), currencies.iso_code(structured.currency))
        currency = next((code for code in stated if code and currencies.may_mean(sign, code)), None)
        sign = next((each.currency for each in showing if each.sign == sign != each.currency), sign)
        product["currency"] = currency = currency or currencies.code_of(sign, document, url)
        former = (list_price_of(price, amounts), offer.list_price)
        product["variants"] = product["variants"] or _scripted_variants(scripted, price, currency)
        product["list_price"] = next((each for each in former if each and each > price), None)
    elif price or availability != "OutOfStock":
        return product, {"price": price.reason if price else _NO_PRICE}
    return _plain(product), {}


def _price(declared: Declared, amounts: list[Amount], url: str, is_gone: bool) -> tuple[Decimal | _Doubt | None, str]:
    """The current price, and the currency sign or code that the page writes beside it."""
    current = [each for each in amounts if not (each.is_old or each.is_conditional)]
    best = current[0] if current else None

    def preference(offer: Offer) -> tuple[bool, bool, Decimal | None]:
        """The variant that the URL names comes first, and then the cheapest that can be bought."""
        return not (offer.url == url and "?" in url), offer.availability == "OutOfStock", offer.price

    offers = sorted((each for each in declared.offers if each.price), key=preference)
    if offers := offers + ([declared.tagged] if declared.tagged.price else []):
        first, values = offers[0], {each.price for each in offers}
        same = next((each for each in current if each.value in values), None)
        # Shops also declare 24.990 for 24990, and prices in cents.
        same = same or next((each for each in current[:1] if {each.value / 1000, each.value * 100} & values), None)
        if best and same and best.score >= _SURE and same.is_net_of(best):
            return best.value, best.currency
        if best and same and same.score >= best.score - _CONFIRMS and not _is_reduced(same, best):
            return same.value, same.currency
        others = {each.value for each in amounts[:4] if each.is_old or each.is_conditional}
        is_past = not same and first.price in others
        if best is None or (first.currency and not currencies.may_mean(best.currency, first.currency)):
            doubt = _Doubt(f"the declared price {first.price} is a former one or has a condition; {_REMEDY}")
            return doubt if is_past else first.price, ""
        if not is_past and best.score < _LIKELY:
            return first.price, ""
        if not is_past and (best.score < _SURE or (best.is_regular and best.value > min(filter(None, values)))):
            return _Doubt(f"the page declares the price {first.price} but shows {best.value}; {_REMEDY}"), ""
    if (conditional := _conditional_price(amounts)) and (best is None or best.score < 1):
        return _Doubt(f"the page shows only {conditional}, a price for members or with a condition; {_REMEDY}"), ""
    # A sold-out product often has no price, and the best amount is then some other one.
    if best is None or best.score < (_LIKELY if is_gone else 1):
        return None, ""
    rival = next((each for each in current if each.value != best.value and each.sign == best.sign), None)
    lead = best.score - max(rival.score if rival else 0, 0)
    if best.score < _LIKELY and (lead < _CLEAR_LEAD or best.is_in_sentence):
        return _Doubt(f"{best.value} may be the price, but nothing on the page marks it as such; {_REMEDY}"), ""
    if rival and lead < _MARGIN and not _is_reduced(rival, best):
        return _Doubt(f"the price may be {best.value} or {rival.value}; {_REMEDY}", best.value), ""
    if (twin := parallel_to(best, current)) and twin.line - best.line >= _MODEL_LINES:
        reason = f"the page shows offers side by side, for {best.value} and {twin.value}; {_REMEDY}"
        return _Doubt(reason, best.value), ""
    return best.value, best.currency


def _conditional_price(amounts: list[Amount]) -> Decimal | None:
    return next((each.value for each in amounts if each.is_conditional and each.score > _LIKELY - 1), None)


def _is_firm(amount: Amount) -> bool:
    """Whether it is likely a price to pay, and not one that the maker recommends."""
    return amount.score >= _LIKELY and not (amount.is_old or amount.is_regular)


def _is_reduced(amount: Amount, best: Amount) -> bool:
    """Whether the best amount is a lower price in the same box."""
    return best.value < amount.value and abs(best.line - amount.line) < 2 and best.score >= _SURE


def _availability(declared: Declared, shown: str | None, is_stated: bool) -> str | None:
    """A product is in stock if any variant is. Only plain words on the page overrule what it declares."""
    state = _best_state(declared.offers) or declared.tagged.availability
    is_agreed = len({offer.availability for offer in declared.offers} - {None}) < 2
    return shown if state is None or (is_stated and is_agreed and state in ("InStock", "OutOfStock")) else state


def _best_state(offers: Iterable[Offer]) -> str | None:
    states = {offer.availability for offer in offers}
    return next((each for each in ("InStock", "PreOrder", "BackOrder", "OutOfStock") if each in states), None)


def _scripted_variants(scripted: list[list[Offer]], price: Decimal, currency: str | None) -> list[dict[str, Any]]:
    """The variants that a script lists, if one of them has the product's price, in whole units or in cents."""
    for offers in sorted(scripted, key=lambda offers: not offers[0].availability):
        for places in (0, -2) if len(offers) > 1 else ():
            scaled = [
                replace(each, price=_shifted(each.price, places), list_price=_shifted(each.list_price, places))
                for each in offers
            ]
            if any(each.price == price for each in scaled):
                return _variants([replace(each, currency=currency) for each in scaled])
    return []


def _shifted(amount: Decimal | None, places: int) -> Decimal | None:
    return amount and amount.scaleb(places)


def _variants(offers: Sequence[Offer]) -> list[dict[str, Any]]:
    """The offers, if there are several. `id` is the SKU, GTIN, name or URL that tells one from the others."""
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
