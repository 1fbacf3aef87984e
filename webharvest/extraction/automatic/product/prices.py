"""Finds the amounts of money that a page shows, and scores each as the price of the page's own product."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice, takewhile
from unicodedata import normalize

from webharvest.extraction.automatic.product import currencies, words
from webharvest.extraction.automatic.product.layout import MONEY, Layout, Piece, lineage, name_of
from webharvest.extraction.page.text import tidy
from webharvest.values.numbers import to_decimal
from webharvest.web.dom import Element

_NUMBER = r"(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d\d?)?|\d+(?:[.,]\d+)*)(?:万(?:\d,?\d{3})?)?"
# A sign that is written in letters must be a whole word.
_SIGN = rf"(?<![A-Za-z](?=[A-Za-z]))(?:{currencies.SIGN})(?!(?<=[A-Za-z])[A-Za-z])"
# A dash stands for no cents, as in "499,-". In "49€90" the sign stands for the decimal mark.
_AMOUNT = re.compile(rf"(?<![\d.,]\d)(?<!\d)({_NUMBER})([.,:][-–—]+)?")
_CENTS_AFTER_SIGN = re.compile(r" ?€(\d\d)(?!\d|[.,]\d| ?[%€])")
_SIGN_BEFORE = re.compile(rf"({_SIGN})\.?(\s?)\Z")
_SIGN_AFTER = re.compile(rf"(\s?)({_SIGN})(?:(?! ?\d+[.,]\d| ?\d+$|\d)|(?= ?{_NUMBER} ?{_SIGN}))", re.MULTILINE)
# Nothing, or what may be a currency that is not known here.
_OTHER_SIGN = re.compile(r"[ *]*(?:[A-Z][A-Za-z]{0,2}\.?|[\u0400-\u0eff\u20a0-\u20cf.]{1,5})?[ *]*")
_ONLY_AMOUNTS = re.compile(rf"(?:[\d.,\s*]|{currencies.SIGN})*+")
# What can stand between an amount and a note about it.
_BEFORE_NOTE = re.compile(r"(?:\W|[A-Z]{3}\b|税込|for\b|(?i:plus))*")
_UNIT_BELOW = re.compile(r"\n(/ ?[^\W\d].*)")
_RANGE_END = re.compile(rf"\A ?[-–—~〜] ?(?:{_SIGN})? ?{_NUMBER}(?:{_SIGN})?")
_QUANTITIES = re.compile(r"(\d+) ?(?:[-–~〜] ?\d+ ?\D{0,6}|\+|\D以上)")
_MAX_WITH_TAX = Decimal("1.28")
_LEVELS = 4
# A list price is in the same box as the price.
_LIST_LINES = 4
_REQUEST_LINES = range(-2, 20)


@dataclass(frozen=True, slots=True)
class Amount:
    """An amount on the page. The higher its `score`, the more likely it is the product's price."""

    value: Decimal
    sign: str
    # The ISO code beside the sign, or else the sign.
    currency: str
    line: int
    score: float
    # Struck out, or called a former or recommended price.
    is_old: bool
    # Named `regular` or `original`, as both a list price and the only price may be.
    is_regular: bool
    # Only for members, subscribers, holders of a coupon or large orders.
    is_conditional: bool
    # Said to be without tax.
    is_net: bool
    is_in_sentence: bool
    # How many elements part it from the headline.
    levels: int
    element: Element

    def is_net_of(self, other: "Amount") -> bool:
        """Whether this amount is without tax, and the other one beside it is the same price with tax."""
        is_beside = abs(other.line - self.line) < 3 and other.sign == self.sign
        return self.is_net and not other.is_net and is_beside and 1 < other.value / self.value <= _MAX_WITH_TAX


def parse_price(text: str, code: str | None = None) -> Decimal | None:
    """The amount above zero that the text writes for people, or None. Three last digits are thousands."""
    mark = "," if re.search(r"[1-9]\d{0,2}\.\d{3}(?![\d.,])", text) and code not in currencies.THOUSANDTHS else "."
    try:
        value = to_decimal(text, mark, money=True)
    except (ValueError, ArithmeticError):
        return None
    return value if value > 0 else None


def amounts_of(layout: Layout, known: Collection[Decimal]) -> list[Amount]:
    """The amounts outside menus and other products, the best first. `known` are prices in the page's data."""
    found = list(_amounts(layout, known))
    repeats = Counter(value for value, _ in {(a.value, a.line) for a in found if a.score > 0 and not a.is_old})
    closest = min((each.levels for each in found if each.score > 0), default=0)
    for index, each in enumerate(found):
        nearby = found[max(index - 3, 0) : index + 4]
        beside = [other for other in nearby if abs(other.line - each.line) <= 2 and other.sign == each.sign]
        beside = [other for other in beside if not (other.is_conditional or other.is_net_of(each))]
        is_old = each.is_old or _is_replaced(each, beside, layout)
        is_reduced = any(other.is_old and other.value > each.value for other in beside)
        score = each.score + 0.8 * is_reduced + 0.5 * (repeats[each.value] > 1) + 0.7 * (each.levels <= closest)
        score -= 1.5 * any(each.is_net_of(other) and not other.is_old for other in beside)
        # In "was 50, now 40 without tax" the words are about both.
        is_net = each.is_net or (is_old and any(o.is_net and o.line == each.line for o in found[index + 1 : index + 2]))
        found[index] = replace(each, is_old=is_old, is_net=is_net, score=score)
    return sorted(found, key=lambda each: -each.score)


def list_price_of(price: Decimal, amounts: list[Amount]) -> Decimal | None:
    """The higher, former price that stands beside the price."""
    for own in islice((each for each in amounts if each.value == price and not each.is_old), 3):
        for each in amounts:
            is_comparable = own.is_net or not each.is_net
            is_near = abs(each.line - own.line) <= _LIST_LINES
            if each.is_old and is_comparable and is_near and price < each.value < 20 * price:
                return each.value
    return None


def parallel_to(amount: Amount, others: list[Amount]) -> Amount | None:
    """A different amount in the same markup, as in the next column of a table of models."""

    def path(each: Amount) -> list[tuple[str, list[str]]]:
        return [(element.tag, (element.attr("class") or "").split()[:1]) for element in lineage(each.element)]

    rivals = (each for each in others[:10] if each.value != amount.value and each.score > 1)
    apart = (each for each in rivals if each.levels == amount.levels and each.element.parent != amount.element.parent)
    cells = (each for each in others[:10] if each.value != amount.value and each.element.tag == "td")
    return next((each for each in (*apart, *cells) if path(each) == path(amount)), None)


def price_request(layout: Layout) -> str:
    """The line near the headline that tells customers to ask for the price, or "" if there is none."""
    for number, offset, line in layout.lines_near(_REQUEST_LINES) if layout.headline else ():
        # A label can have a cell of its own.
        text = " ".join(layout.lines[number : number + 2]) if len(line) < 8 else line
        if len(text) < 80 and (found := words.ON_REQUEST.search(text)):
            element = layout.piece_at(offset + found.start()).element
            is_for_some = words.LARGE_ORDER.search(text) or words.CONDITIONAL.search(text)
            if not (is_for_some or layout.is_hidden(element) or layout.is_aside(element)):
                return text
    return ""


def _is_replaced(amount: Amount, beside: list[Amount], layout: Layout) -> bool:
    """Whether a lower price stands beside this one, and names, places, labels or a rate show that this is former."""
    lower = [each for each in beside if each.value < amount.value and not each.is_old and each.score > amount.score - 2]
    if not lower or amount.is_regular:
        return bool(lower)
    if any(words.SALE_PRICE.search(line) for each in lower for line in layout.lines[amount.line + 1 : each.line + 1]):
        return True
    # Of two prices with nothing else on their lines, a style sheet strikes out the higher.
    pair = [each for each in beside if abs(each.line - amount.line) < 2 and abs(each.score - amount.score) < 1]
    is_bare = all(_ONLY_AMOUNTS.fullmatch(layout.lines[each.line][:80]) for each in pair)
    if is_bare and len(values := {each.value for each in pair}) == 2 and 0.3 < min(values) / amount.value < 1:
        return True
    lines = layout.lines[max(amount.line - 1, 0) : amount.line + 3]
    rates = [int(rate) for line in lines for rate in re.findall(r"(\d\d?) ?%", line[:200])]
    return any(abs(100 - 100 * each.value / amount.value - rate) < 1 for each in lower for rate in rates)


def _amounts(layout: Layout, known: Collection[Decimal]) -> Iterator[Amount]:
    text, previous_end, previous = layout.text, 0, Decimal(0)
    buttons = [layout.places[each] for each in layout.buy_buttons[:20]]
    for number in _AMOUNT.finditer(text):
        if number.start() < previous_end:
            continue
        sign, start, end = _with_sign(text, number, previous_end)
        is_whole = not (sign or re.search(r"[.,]\d\d?$", number[0]))
        if cents := is_whole and _CENTS_AFTER_SIGN.match(text, end):
            sign, end = "€", cents.end()
        before, after = layout.around(start, end)
        # The unit of a rate can have a line of its own.
        if unit := _UNIT_BELOW.match(text, end, end + 20):
            after = unit[1]
        is_alone = _OTHER_SIGN.fullmatch(after) and (_OTHER_SIGN.fullmatch(before) or words.PRICE.search(before[-12:]))
        if not (sign or is_alone):
            continue
        piece = layout.piece_at(number.start())
        if (value := parse_price(number[1], sign)) is None or layout.is_aside(piece.element):
            continue
        value += Decimal(f"0.{cents[1]}") if cents else 0
        names = _names(layout, piece)
        is_priced = words.PRICE_NAME.search(names[0]) or words.PRICE.search(before)
        if not (sign or value in known or (is_priced and (not number[0].isdecimal() or names[0].endswith("price")))):
            continue
        # Only the words since the last amount are about this one.
        label = before[max(len(before) - (start - previous_end), 0) :] if before else _label_above(layout, piece)
        label = re.split(r"\d[.,]\d\d", label)[-1]
        # "De 29,99 € por 19,99 €" names the former price first.
        is_former = bool(words.FROM_TO.fullmatch(f"{label[-12:]}|{after[:5]}"))
        is_upper_end = label != before and 0 < previous < value and re.fullmatch(" ?(?:[-–—~〜]|to|through) ?", label)
        previous_end, previous, near = end, value, " ".join(names[:3])
        # The words after a range are about its lower end too.
        after = _RANGE_END.sub("", after)
        is_named_old = bool(words.OLD_NAME.search(near)) and not re.search("sale|current|final", names[0])
        is_conditional = _is_conditional(label, after, near) or _is_for_large_orders(layout, piece)
        is_called_regular = bool(words.REGULAR_PRICE.search(label)) or _precedes_conditional_price(layout, piece, label)
        is_old = piece.struck or is_former or bool(words.LIST_PRICE.search(label[-25:]) and not is_called_regular)
        is_regular = is_named_old or is_called_regular or bool(words.REGULAR_NAME.search(near))
        # An amount with an element of its own is no part of a sentence.
        in_sentence = min(max(len(before) + len(after) - 25, 0) / 15, 1.0 if len(piece.element.text) < 25 else 3.0)
        score = _wording(label, after) - in_sentence - (not sign) - 1.5 * is_named_old - 3.0 * bool(is_upper_end)
        score += _markup(layout, piece, names) + _place(layout, piece, buttons)
        is_net = _tax(label, after) < 0 or bool(words.NET_NAME.search(near))
        currency = currencies.code_beside(sign, before, after) or sign
        flags = is_old, is_regular, is_conditional, is_net, in_sentence > 1
        yield Amount(value, sign, currency, piece.line, score, *flags, layout.levels_to(piece.element), piece.element)


def _is_conditional(label: str, after: str, name: str) -> bool:
    """Words after an amount count only if they are a short note, and not the label of the next amount."""
    note = _BEFORE_NOTE.sub("", after, count=1)
    is_noted = len(note) < 25 and _names_condition(words.CONDITIONAL.match(note))
    is_named = not words.PRICE.search(label) and words.CONDITIONAL_NAME.search(name)
    return bool(is_noted or is_named or words.CONDITIONAL.search(label[-25:]))


def _names_condition(found: re.Match[str] | None) -> bool:
    """Whether the words that were found have no amount or benefit of their own, as "Members save 10%" has."""
    return found is not None and not (MONEY.search(found.string) or words.BENEFIT.search(found.string, found.end()))


def _is_for_large_orders(layout: Layout, piece: Piece) -> bool:
    """Whether it follows a quantity such as "10 - 49", in a table that begins with one piece."""
    above = [_QUANTITIES.fullmatch(line) for line in layout.lines[max(piece.line - 12, 0) : piece.line]]
    return bool(above and above[-1] and above[-1][1] != "1") and any(each and each[1] == "1" for each in above)


def _precedes_conditional_price(layout: Layout, piece: Piece, label: str) -> bool:
    """Whether it is an "original" price whose discount has a condition."""
    below = layout.lines[piece.line : piece.line + 3]
    return bool(words.BEFORE_DISCOUNT.search(label)) and any(words.CONDITIONAL.search(line[:60]) for line in below)


def _label_above(layout: Layout, piece: Piece) -> str:
    """The label of an amount that begins its own line: its column's heading, or the line above."""
    if heading := _column_heading(piece.element):
        return heading
    above = layout.lines[piece.line - 1] if piece.line else ""
    if len(above) < 30 and _names_condition(words.CONDITIONAL.search(above)):
        # It may also be an advertisement, so it must share a small box with the amount.
        boxes = (tidy(each.text) for each in islice(lineage(piece.element), 3) if not layout.is_around_headline(each))
        if any(len(box) < 60 and normalize("NFKC", box).startswith(above) for box in boxes):
            return above
    if len(above) >= 30 or re.search(r"\d", above):
        return ""
    return above if above.endswith(":") or piece.element.closest("td, dd") or words.PRICE.search(above) else ""


def _column_heading(element: Element) -> str:
    """In the second row of a table: the text of the cell above, if the first row has only headings."""
    cell = element.closest("td")
    table = cell and cell.closest("table")
    rows = table.select("tr")[:3] if table else []
    if len(rows) != 2 or rows[0].select_one("td") or cell not in (cells := rows[1].select("td, th")):
        return ""
    headings = rows[0].select("th")
    return normalize("NFKC", tidy(headings[cells.index(cell)].text)) if len(headings) == len(cells) else ""


def _with_sign(text: str, number: re.Match[str], previous_end: int) -> tuple[str, int, int]:
    """The number's currency sign, if any, and the span of both. A sign on another line must be alone there."""
    start, end = number.span()
    before = _SIGN_BEFORE.search(text, max(start - 6, previous_end), start)
    if before and (before[2] != "\n" or text[before.start() - 1 : before.start()] in "\n"):
        return before[1], before.start(), end
    after = _SIGN_AFTER.match(text, end)
    if after and (after[1] != "\n" or text[after.end() : after.end() + 1] in "\n*"):
        return after[2], start, after.end()
    return "", start, end


def _names(layout: Layout, piece: Piece) -> list[str]:
    """The names of the nearest elements around the piece. Those that hold the headline too are about the product."""
    inner = takewhile(lambda each: not layout.is_around_headline(each), islice(lineage(piece.element), _LEVELS + 1))
    return [*filter(None, map(name_of, inner)), ""][:_LEVELS]


def _wording(label: str, after: str) -> float:
    """The score for the words before and after an amount."""
    is_labelled = words.PRICE.search(label[-20:]) or re.match(r"(?i) ?\([^()\d]*price\)", after)
    is_added = re.search(r"(?:^|\s)[-+−] ?$", label)
    is_other = is_added or words.NOT_PRICE_BEFORE.search(label[-25:]) or words.NOT_PRICE_AFTER.match(after)
    is_other = is_other or (words.LOWEST_PRICE.search(label) and words.PRICE_NAME.search(label.lower()))
    score = 1.0 if is_labelled else -1.0 * (label.rstrip().endswith(":") and not words.PRICE.search(label))
    return score - 5.0 * bool(is_other) + _tax(label, after)


def _tax(label: str, after: str) -> float:
    """The score for what the words around an amount say about tax. Customers pay the price with tax."""
    # In "12,000円(税込13,200円)" the words on tax are about the second amount.
    if second := re.match(r"(?: ?\(| (?=税込\d))([^()\d]*)\d(?!\d? ?%)", after[:18]):
        if words.WITH_TAX.search(second[1]):
            return -1.5
        notes = [label[-14:]]
    else:
        # Words between two amounts may be about either, so they come last.
        notes = [label[-14:], re.split(r"[\d()]", after[:16].lstrip(" ("), maxsplit=1)[0]]
        notes = notes if MONEY.search(after[:24]) else notes[::-1]
    scores = (-1.5 if words.WITHOUT_TAX.search(note) else 1.2 * bool(words.WITH_TAX.search(note)) for note in notes)
    return next(filter(None, scores), 0.0)


def _markup(layout: Layout, piece: Piece, names: list[str]) -> float:
    """The score for the elements around an amount. One in a link or a choice is another offer's."""
    priced = [name for name in names if words.PRICE_NAME.search(name)]
    score = 2.0 * bool(priced) + 0.8 * any(map(words.CURRENT_NAME.search, priced[:2]))
    score -= 3.0 * any(map(words.OTHER_AMOUNT_NAME.search, names[:3])) + 2.5 * layout.is_hidden(piece.element)
    link = piece.element.closest("a[href]:not([href^='#'], [href^=javascript]), label")
    return score - 2.5 * (link is not None)


def _place(layout: Layout, piece: Piece, buttons: list[int]) -> float:
    """A price is most often a few lines below the headline, and a few above the buy button."""
    distance = layout.distance(piece.line)
    if distance is None:
        score = 0.5
    elif distance >= 0:
        score = max(3.0 - distance / 12, 1.0 - distance / 80, -2.0) + 0.4 * (distance < 3)
    else:
        score = max(2.6 + distance / 3, distance / 60, -2.0)
    return score + max((1.5 - (line - piece.line) / 20 for line in buttons if -2 <= line - piece.line < 20), default=0)
