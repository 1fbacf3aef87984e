"""Recognises pages that show prices but are not about one product: carts, comparisons, categories and articles."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from webharvest.extraction.automatic.product import words
from webharvest.extraction.automatic.product.declared import Declared
from webharvest.extraction.automatic.product.layout import MONEY, Layout, label_of, lineage, name_fit
from webharvest.extraction.automatic.product.prices import Amount, parallel_to
from webharvest.extraction.page.text import tidy
from webharvest.web.dom import Element
from webharvest.web.urls import host_of

_ARTICLE = re.compile(r"\w*Article|\w+Posting|QAPage")
_TITLE_PARTS = re.compile(r"\s[-–—/]\s|[|:·»_]|(?<=[^\x00-\x7f])-")
# In characters: more running text than this above the price is an article's.
_PROSE = 300
_SAME_NAME = 0.85


def other_kind(
    layout: Layout, declared: Declared, amounts: list[Amount], types: Sequence[str], url: str, *, has_sku: bool
) -> str | None:
    """What the page is, as a reason for errors.tsv; or None if it may be about one product.

    `types` are those in its structured data, and `url` is its own address.
    """
    # The headline may be the name of a declared product that the page only mentions, so an <h1> comes first.
    first = layout.headline
    if first is None or first.tag != "h1":
        first = next((each for each in layout.document.select("h1") if not layout.is_hidden(each)), first)
    headline, title = (normalize("NFKC", tidy(each)) for each in (first.text if first else "", layout.document.title))
    offered = [each for each in amounts if each.score > 1 and not each.is_old]
    if _is_cart(layout, declared, amounts, headline, title):
        return "the page is a cart or a checkout"
    if words.SHOP_PAGE.fullmatch(headline) and not declared.exists:
        return f'the page "{headline}" is not about one product'
    if has_sku:
        return None
    twin = parallel_to(offered[0], offered) if offered and not declared.offers else None
    if twin and words.COMPARISON.search(title):
        return "the page compares several products"
    is_range = "AggregateOffer" in types and not (offered or layout.buy_buttons) and _other_prices(layout) > 2
    if is_range or (twin and _link_to_own_pages(offered[0], twin, layout)):
        return "the page is a list of products"
    if any(_is_order_button(each, layout, url) for each in layout.buy_buttons):
        return None
    is_titled = declared.name and max(name_fit(text, declared.name) for text in (headline, title)) >= _SAME_NAME
    if not is_titled and (any(map(_ARTICLE.fullmatch, types)) or _refers_to_shop(layout, offered, url)):
        return "the page is an article, and does not sell a product itself"
    return None


def _is_cart(layout: Layout, declared: Declared, amounts: list[Amount], headline: str, title: str) -> bool:
    """A product can have a cart's name, and its page can show a small cart. Its buy button tells them apart."""
    buttons = [label for label in map(label_of, layout.buy_buttons) if not words.CHECKOUT.search(label)]
    labelled = (line for each in amounts for line in layout.lines[max(each.line - 1, 0) : each.line + 1])
    has_total = any(words.TOTAL.search(line[:40]) for line in labelled)
    # A part of the title may also be the category of a shop that sells baskets.
    names = [headline, *(_TITLE_PARTS.split(title) if has_total and headline != declared.name else ())]
    is_named = any(words.CART_PAGE.fullmatch(name.strip()) for name in names)
    if not is_named and (buttons or declared.exists):
        return False
    can_pay = has_total and any(words.CHECKOUT.search(label_of(each)[:40]) for each in layout.controls)
    if is_named:
        return can_pay or not any(map(words.CART.search, buttons))
    return can_pay and not any(words.OUT_OF_STOCK.search(line) for _, _, line in layout.lines_near(range(10)))


def _link_to_own_pages(one: Amount, other: Amount, layout: Layout) -> bool:
    """Whether each of two amounts is in an entry of its own, which links to another page."""
    paths = zip(lineage(one.element), lineage(other.element), strict=False)
    entries = [pair for pair in paths if pair[0] != pair[1]]
    if not entries or any(map(layout.is_around_headline, entries[-1])):
        return False
    links = (each.select_one("a[href]:not([href^='#'], [href^=javascript])") for each in entries[-1])
    return len({(link.attr("href") or "").partition("?")[0] for link in links if link is not None}) == 2


def _other_prices(layout: Layout) -> int:
    """How many amounts the page shows for other products."""
    return sum(layout.is_aside(layout.piece_at(found.start()).element) for found in MONEY.finditer(layout.text))


def _is_order_button(button: Element, layout: Layout, url: str) -> bool:
    """Whether a buy button orders from this site. One with other words may be that of a paywall."""
    label = label_of(button)
    return bool(not label or words.BUY.search(label)) and not _leaves(button, layout, url)


def _refers_to_shop(layout: Layout, offered: list[Amount], url: str) -> bool:
    """Whether the price comes after running text, and each buy button is a link to another site."""
    if not (layout.headline and offered and layout.buy_buttons):
        return False
    prose = sum(len(line) for line in layout.lines[layout.places[layout.headline] : offered[0].line] if len(line) > 40)
    return prose > _PROSE and all(_leaves(each, layout, url) for each in layout.buy_buttons)


def _leaves(button: Element, layout: Layout, url: str) -> bool:
    target = layout.document.resolve(button.attr("href") or "") or ""
    own = host_of(url).removeprefix("www.")
    return target.startswith("http") and not (own and f".{host_of(target)}".endswith(f".{own}"))
