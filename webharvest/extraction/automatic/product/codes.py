"""The product's SKU, GTIN and brand as the page shows them."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote, urlsplit

from webharvest.extraction.automatic.product import words
from webharvest.extraction.automatic.product.layout import Layout, name_of
from webharvest.web.dom import Element

# Between a label and its value. The label's last word must be whole.
_GAP = r"(?!(?<=[A-Za-z])[a-z])[\s:#.\u200e\u200f】\]-]*"
_CODE = re.compile(
    rf"{_GAP}((?=[\w./-]*\d|[A-Z]+-[A-Z]{{2}})[A-Za-z0-9][\w./-]{{1,38}}[A-Za-z0-9])(?![\w%]|,\d)", re.ASCII
)
_TOKEN = re.compile(r"(?<![\w./-])(?=[\w./-]*\d{3})[A-Za-z0-9][A-Za-z0-9./-]{3,}[A-Za-z0-9]")
_GTIN = re.compile(rf"{_GAP}(\d[\d-]{{6,16}}\d)(?!\d)")
_BRAND = re.compile(r"[ \u200e\u200f]*(?::\s?|\n|】)[ \u200e\u200f]*([^\n:|]{2,40}?)(?: ?\||$| \S+:)", re.MULTILINE)
# A word with digits in an address. The digits at its end may be a code by themselves, as in `p4781720`.
_URL_CODE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)[A-Za-z0-9]{5,40}(?![A-Za-z0-9])")
# What stands before a product's id in a form, an attribute or a script.
_ID_KEY = re.compile(
    r"(?i)(?:sku|asin|(?<![a-z])p?id|(?:prod(?:uct)?|item|goods|article|content|listing|ad|deal|lot|offer|style)"
    r"[_-]?(?:ids?|code|n[or]|number))\W{1,12}(?:value=.)?\Z"
)
_SKU_FIELDS = "input[name=sku i], [data-product-sku], [itemprop=sku]"
_ANY_LINE = range(-200, 1500)


def sku_of(layout: Layout, url: str, declared: str | None) -> str | None:
    """The code that customers know the product by.

    That is the declared one, unless the page does not show it and has another under a label such as "SKU". Without
    either, it is a code in an element of that name.
    """
    if declared and (label := words.SKU.match(declared)) and (code := _CODE.fullmatch(declared, label.end())):
        declared = code[1] if re.search("[ :#]", declared) else declared
    parts = urlsplit(url)
    address = _bare(unquote(f"{parts.path} {parts.query}"))
    labelled = list(_labelled(layout, words.SKU, _CODE))
    if declared and (declared in labelled or _bare(declared) in address):
        return declared
    if in_url := next((code for code in labelled if len(code) > 4 and _bare(code) in address), None):
        return in_url
    if declared:
        return labelled[0] if len(set(labelled)) == 1 and declared not in layout.text else declared
    if labelled:
        return labelled[0]
    for element in layout.document.select(_SKU_FIELDS):
        written = element.attr("data-product-sku") or element.attr("value") or element.attr("content") or element.text
        if (code := _CODE.fullmatch(written.strip())) and not layout.is_aside(element):
            return code[1]
    # Only an element that is plainly the SKU may have a code without digits.
    for element in layout.document.select("span.sku"):
        if re.fullmatch(r"[A-Za-z]+(?:[-_][A-Za-z]+)+", element.text.strip()) and not layout.is_aside(element):
            return element.text.strip()
    return next((code for code, element in _tokens(layout) if words.SKU_NAME.search(name_of(element))), None)


def _tokens(layout: Layout) -> Iterator[tuple[str, Element]]:
    """The words near the headline that look like codes, each with its element."""
    for _, offset, line in layout.lines_near(range(-3, 25)):
        for token in _TOKEN.finditer(line) if len(line) < 50 else ():
            if not layout.is_aside(element := layout.piece_at(offset + token.start()).element):
                yield token[0], element


def shown_model(layout: Layout) -> str | None:
    return next(_labelled(layout, words.MODEL, _CODE), None)


def shown_gtin(layout: Layout) -> str | None:
    return next(filter(None, map(valid_gtin, _labelled(layout, words.GTIN, _GTIN))), None)


def shown_brand(layout: Layout) -> str | None:
    return next(_labelled(layout, words.BRAND, _BRAND, starts_line=True), None)


def valid_gtin(written: str | None) -> str | None:
    """The digits of a GTIN (EAN, UPC, JAN or ISBN-13), or None if its length or check digit is wrong."""
    digits = re.sub(r"[\s-]", "", written or "")
    if not re.fullmatch(r"[0-9]{8}|[0-9]{12,14}", digits) or not int(digits):
        return None
    total = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(reversed(digits)))
    return None if total % 10 else digits


def _labelled(
    layout: Layout, label: re.Pattern[str], value: re.Pattern[str], *, starts_line: bool = False
) -> Iterator[str]:
    """The values after the label, from the headline down and then from above it."""
    lines = sorted(layout.lines_near(_ANY_LINE), key=lambda each: (layout.distance(each[0]) or 0) < -5)
    for _, offset, line in lines:
        for found in label.finditer(line) if len(line) < 120 else ():
            is_inside = starts_line and found.start() > 2 and not layout.starts_piece(offset + found.start())
            if is_inside or not (code := value.match(layout.text, offset + found.end())):
                continue
            piece = layout.piece_at(code.start(1))
            # A brand beside a check box is a search filter.
            is_filter = starts_line and (layout.is_hidden(piece.element) or piece.element.closest("label"))
            if not (is_filter or layout.is_aside(piece.element)):
                yield code[1]


def id_in_url(layout: Layout, url: str) -> str | None:
    """A code in the URL that the page shows near its headline, or that its form or data calls the product's id."""
    source, path = layout.document.source, unquote(" ".join(urlsplit(url)[2:4]))
    for token, _ in _tokens(layout):
        if len(bare := _bare(token)) > 5 and bare in _bare(path):
            return token
    for word in reversed(_URL_CODE.findall(path)[-8:]):
        for code in dict.fromkeys([word, *re.findall(r"\d{5,}$", word), *re.findall(r"^p(\w{8,})", word)]):
            places = (found.start() for found in islice(re.finditer(rf"{code}\b", source), 300))
            if any(_ID_KEY.search(source, max(place - 40, 0), place) for place in places):
                return str(code)
    return None


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
