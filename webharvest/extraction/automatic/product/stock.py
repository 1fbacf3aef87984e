"""Whether a page says that its product can be bought."""

import re
from collections.abc import Iterator
from itertools import islice

from webharvest.extraction.automatic.product import words
from webharvest.extraction.automatic.product.layout import MONEY, Layout, lineage, name_of
from webharvest.web.dom import Element

# In lines from the headline.
_NEAR = range(-12, 30)
_NAMED = range(-80, 120)
_BESIDE = 20
_MAX_LINE = 60
_CHOICES = "label, [class*=swatch i], [class^=size i], [class*=sizes i], [class*=variant i] li"
_CONDITION = re.compile(
    r"(?i)\b(?:if|when|once|notify|wenn|si|some|sizes?|by manufacturer)\b|場合|際は?|次第|[时時如若]|[?？]"
)
# The stock of a branch is not that of the web shop.
_BRANCH = re.compile(
    r"(?i)\b(?:in[- ]store|pick ?up|collect|filiale|abholung|en magasin|en tienda|in negozio)|店舗|[门門][店市]"
)


def shown_stock(layout: Layout) -> tuple[str | None, bool]:
    """The availability or None, and whether words say so. Without words, the buttons tell."""
    buttons = [each for each in layout.buy_buttons if not words.OUT_OF_STOCK.search(each.text)]
    can_buy = any(not each.matches("[disabled], .disabled") for each in buttons)
    gone = min(_statements(layout, words.OUT_OF_STOCK), default=None)
    there = min(_statements(layout, words.IN_STOCK), default=None)
    # Beside a working button, such words are most often about one size or one shop.
    if gone is not None and (there is None or gone <= there) and not (can_buy and (gone > 8 or there is not None)):
        return "OutOfStock", not can_buy and gone <= _BESIDE
    if there is not None:
        return "InStock", there <= _BESIDE and can_buy
    for state, pattern in (("PreOrder", words.PRE_SALE), ("BackOrder", words.BACK_ORDER)):
        if any(each <= _BESIDE for each in _statements(layout, pattern, in_links=False)):
            return state, False
    if not buttons:
        alerts = (line for _, _, line in layout.lines_near(range(_BESIDE)) if len(line) < _MAX_LINE)
        return "OutOfStock" if any(map(words.RESTOCK_ALERT.search, alerts)) else None, False
    if all(words.PRE_ORDER.search(each.text or each.attr("value") or "") for each in buttons):
        return "PreOrder", False
    return "InStock", False


def _statements(layout: Layout, pattern: re.Pattern[str], *, in_links: bool = True) -> Iterator[int]:
    """The distance from the headline of each short, visible line about this product that has the pattern."""
    for number, offset, line in layout.lines_near(_NAMED):
        if words.STOCK_LABEL.fullmatch(line):
            line = " ".join(layout.lines[number : number + 2])
        if len(line) < _MAX_LINE and (found := pattern.search(line)) and not _CONDITION.search(line):
            if _BRANCH.search(line) or (len(line) < 15 and _BRANCH.search(layout.lines[number - 1][-25:])):
                continue
            piece, distance = layout.piece_at(offset + found.start()), layout.distance(number) or 0
            is_named = any(words.STOCK_NAME.search(name_of(each)) for each in islice(lineage(piece.element), 3))
            is_about_product = is_named or (distance in _NEAR and not piece.element.closest(_CHOICES))
            is_about_product = is_about_product and not _is_in_offer_row(layout, piece.element)
            is_about_product = is_about_product and (in_links or not piece.element.closest("a[href]"))
            is_denied = pattern is words.IN_STOCK and words.OUT_OF_STOCK.search(line)
            is_hidden = layout.is_hidden(piece.element) or _is_spare_badge(piece.element)
            if is_about_product and not (is_denied or is_hidden or layout.is_aside(piece.element)):
                yield abs(distance)


def _is_in_offer_row(layout: Layout, element: Element) -> bool:
    """Whether it is in a table with a row and a price for each variant or seller."""
    row = element.closest("tr")
    if row is None or row.parent is None or layout.is_around_headline(row) or not MONEY.search(row.text):
        return False
    rows = (each for each in islice(row.parent, 40) if type(each) is Element)
    return sum(bool(MONEY.search(each.text)) for each in rows) > 1


def _is_spare_badge(element: Element) -> bool:
    """Many themes write both "Sale" and "Sold out" on every page. A class around them shows the one that applies."""
    before = next((each for each in element.previous_siblings if type(each) is Element), None)
    if before is None or not ("badge" in name_of(element) and re.search(r"badge.* sale\b", name_of(before))):
        return False
    return not any(re.search("sold ?out", name_of(each)) for each in islice(lineage(element), 1, 4))
