"""The page's product in the data of its scripts: the state of a shop's front end, or what it sends to analytics."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from webharvest.extraction.automatic.product.declared import Item, Offer, price_of, state_of, text_of
from webharvest.extraction.automatic.product.layout import name_fit
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import parse_json

_NAME = re.compile(
    r"""(?:name|Name|title|Title)["']?\s{0,9}:\s{0,9}("(?:[^"\\]|\\.){3,999}"|'(?:[^'\\]|\\.){3,999}')""",
)
_BRACE = re.compile("[{}]")
# Keys in lower case, without underscores. The first that an object has counts.
_PRICES = ("finalprice", "saleprice", "currentprice", "sellingprice", "price", "productprice", "current", "amount")
_LIST_PRICES = ("compareatprice", "listprice", "regularprice", "originalprice")
_STATES = ("available", "availableforsale", "instock", "isinstock", "availability", "stockstatus")
_SAME_NAME = 0.9
_MAX_OBJECTS = 12
# In characters: how far an object may reach before and after its name.
_BEFORE, _AFTER = 20_000, 200_000


def scripted_offers(document: Document, name: str) -> list[list[Offer]]:
    """For each object that has the product's name: its offer, or those of its variants.

    Scripts follow no standard. A price may be in cents, without tax or for a whole pack, so the page must confirm it.
    """
    found = []
    for item in islice(filter(None, islice(_named_objects(document, name), 3 * _MAX_OBJECTS)), _MAX_OBJECTS):
        listed = item.get("variants")
        variants = [_offer(_by_key(each)) for each in listed] if isinstance(listed, list) else []
        found.append([each for each in variants if each.price] or [_offer(item)])
    return found


def _named_objects(document: Document, name: str) -> Iterator[Item]:
    for script in document.select("script:not([src], [type*='ld+json' i])"):
        text = script.text
        if not ("rice" in text or "sku" in text):
            continue
        # JSON inside a string, as Next.js writes it.
        text = text.replace('\\"', '"').replace("\\\\", "\\") if 'rice\\"' in text else text
        for found in _NAME.finditer(text):
            if len(found[1]) < 0.8 * len(name):
                continue
            escaped = parse_json(f"[{found[1]}]") if "\\" in found[1] else None
            if name_fit(escaped.value[0] if escaped else found[1], name) >= _SAME_NAME:
                yield _object_around(text, found.start())


def _object_around(text: str, offset: int) -> Item:
    depth = 0
    for brace in reversed(list(_BRACE.finditer(text, max(offset - _BEFORE, 0), offset))):
        if (depth := depth + (1 if brace[0] == "}" else -1)) < 0:
            parsed = parse_json(text[brace.start() : offset + _AFTER])
            return _by_key(parsed and parsed.value)
    return {}


def _by_key(value: Any) -> Item:
    return {key.lower().replace("_", ""): inner for key, inner in value.items()} if isinstance(value, dict) else {}


def _offer(item: Item) -> Offer:
    state = next((item[key] for key in _STATES if key in item), None)
    price, former = _amount(item, _PRICES), _amount(item, _LIST_PRICES)
    return Offer(
        name=text_of(item.get("publictitle") or item.get("title") or item.get("name")),
        price=price,
        list_price=former if price and former and former > price else None,
        availability=("InStock" if state else "OutOfStock") if isinstance(state, bool) else state_of(text_of(state)),
        sku=text_of(item.get("sku") or item.get("productsku")),
    )


def _amount(item: Item, keys: Sequence[str]) -> Decimal | None:
    value = next(filter(None, map(item.get, keys)), None)
    if inner := _by_key(value):
        value = next(filter(None, map(inner.get, (*_PRICES, "value"))), None)
    return None if isinstance(value, dict) else price_of(value)
